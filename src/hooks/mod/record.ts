import type { ReportedLoad } from '../helper/record.js';
import type { Engine, On } from './engine.js';
import { installedFeatures } from './features.js';
import { flush, tell } from './relay.js';

// Records the loads that Claude Code reports, and the control that runs during each prompt.

interface PromptEvent {
  session_id: string;
  prompt_id?: string;
}

/** Claude Code reports each file by itself, so the reports of this long are sent as one message. */
const BATCH_DELAY_MS = 50;

const startedAtMs = Date.now();
let loads: ReportedLoad[] = [];
let isSendScheduled = false;
let promptedSession: string | undefined;

async function hasWork($: Engine): Promise<boolean> {
  const { enforce, keep } = await installedFeatures($);
  return enforce || keep;
}

/** At a resume, 2.1.358 first reports the launch files under an id that no session keeps. So they wait for a prompt. */
function isOfPromptedSession({ payload }: ReportedLoad): boolean {
  return payload.prompt_id !== undefined || payload.session_id === promptedSession;
}

function sendLoads($: Engine): void {
  const due = loads.filter(isOfPromptedSession);
  loads = loads.filter((load) => !isOfPromptedSession(load));
  isSendScheduled = false;
  if (due.length > 0) tell($, 'recordLoads', due);
}

async function recordPrompt($: Engine, { session_id, prompt_id }: PromptEvent): Promise<void> {
  promptedSession = session_id;
  loads = loads.filter(isOfPromptedSession);
  if (!(await hasWork($))) return;
  if (prompt_id) tell($, 'recordControl', { startedAtMs }, { payload: { prompt_id } });
  sendLoads($);
}

export function registerRecord(on: On): void {
  on<ReportedLoad['payload'], unknown>('classic.InstructionsLoaded', {}, async ($, event, next) => {
    const load = { payload: event, atMs: Date.now() };
    if (!(await hasWork($))) return next(event);
    loads.push(load);
    if (!isSendScheduled) $.clock.after(BATCH_DELAY_MS, () => sendLoads($));
    isSendScheduled = true;
    return next(event);
  });
  on<PromptEvent, unknown>('classic.UserPromptSubmit', {}, async ($, event, next) => {
    await recordPrompt($, event);
    return next(event);
  });
  // `/compact` is a prompt that raises no UserPromptSubmit.
  on<PromptEvent, unknown>('classic.PreCompact', {}, async ($, event, next) => {
    await recordPrompt($, event);
    await flush($);
    return next(event);
  });
  // The hook that sends the turn's records to a collector runs next.
  on<PromptEvent, unknown>('classic.Stop', {}, async ($, event, next) => {
    await recordPrompt($, event);
    await flush($);
    return next(event);
  });
  on('turn.complete', {}, async ($, event, next) => {
    sendLoads($);
    await flush($);
    return next(event);
  });
}
