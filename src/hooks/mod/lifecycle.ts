import type { Engine, On } from './engine.js';
import { installedFeatures, leaveKeepToStandby } from './features.js';
import { ask, flush, rememberSession, reportFailure, whenHelperEnds } from './relay.js';

// Follows the session's start, prompts and end, and has the helper prove to the standby hooks that the mod runs.

interface ClassicEvent {
  session_id: string;
  transcript_path: string;
  prompt_id?: string;
  agent_id?: string;
}

/** A helper that keeps ending is started again only when an event needs it. */
const MAX_RESTARTS_PER_PROMPT = 3;
/** When Claude Code exits, it ends the helper before it raises `session.end`. */
const RESTART_DELAY_MS = 50;

/** Under Claude Code's guard for managed machines, a user's mod is started but is shown no texts. */
let seesTexts = false;
let restarts = 0;
let isExiting = false;
let isProven = false;

/** Whether the standby hooks may have been told to do nothing. */
export function hasGivenProof(): boolean {
  return isProven;
}

async function prove($: Engine): Promise<void> {
  const { enforce, keep } = await installedFeatures($);
  if (isExiting || !(enforce || keep)) return;
  await ask($, 'prove', { isProvisional: !seesTexts });
  isProven = true;
  whenHelperEnds(() => {
    // This fails while Claude Code exits, so it is not reported. Otherwise the next event that needs the helper reports it.
    if (seesTexts && ++restarts <= MAX_RESTARTS_PER_PROMPT)
      $.clock.after(RESTART_DELAY_MS, () => void prove($).catch(() => {}));
  });
}

function proveOrReport($: Engine): Promise<void> {
  return prove($).catch((error: Error) => reportFailure($, 'the standby hooks do its work', error));
}

export function registerLifecycle(on: On): void {
  on<ClassicEvent, unknown>('classic.SessionStart', {}, async ($, event, next) => {
    if (event.agent_id) return next(event);
    rememberSession(event);
    await proveOrReport($);
    return next(event);
  });
  on<ClassicEvent, unknown>('classic.UserPromptSubmit', {}, (_, event, next) => {
    if (!event.agent_id) rememberSession(event);
    return next(event);
  });
  on('prompt.context', {}, async ($, event, next) => {
    const isFirst = !seesTexts;
    seesTexts = true;
    leaveKeepToStandby(false);
    if (isFirst) await proveOrReport($);
    return next(event);
  });
  on('prompt.submit', {}, async ($, event, next) => {
    restarts = 0;
    leaveKeepToStandby(!seesTexts);
    if (seesTexts) await proveOrReport($);
    return next(event);
  });
  on('turn.complete', {}, async ($, event, next) => {
    await flush($);
    return next(event);
  });
  on<{ reason: string }, unknown>('session.end', {}, (_, event, next) => {
    // After these two, the process goes on with another session.
    isExiting = event.reason !== 'clear' && event.reason !== 'resume';
    return next(event);
  });
}
