import type { ReportedLoad } from '../helper/record.js';
import type { Engine, On } from './engine.js';
import { installedFeatures } from './features.js';
import { flush, tell } from './relay.js';

// Records the loads that Claude Code reports, and the control that runs during each prompt.

/** Claude Code reports each file by itself, so the reports of this long are sent as one message. */
const BATCH_DELAY_MS = 50;

const startedAtMs = Date.now();
let loads: ReportedLoad[] = [];

async function hasWork($: Engine): Promise<boolean> {
  const { enforce, keep } = await installedFeatures($);
  return enforce || keep;
}

function sendLoads($: Engine): void {
  if (loads.length > 0) tell($, 'recordLoads', loads);
  loads = [];
}

async function sendControl($: Engine, { prompt_id }: { prompt_id?: string }): Promise<void> {
  if (prompt_id && (await hasWork($))) tell($, 'recordControl', { startedAtMs }, { payload: { prompt_id } });
}

export function registerRecord(on: On): void {
  on<ReportedLoad['payload'], unknown>('classic.InstructionsLoaded', {}, async ($, event, next) => {
    const load = { payload: event, atMs: Date.now() };
    if ((await hasWork($)) && loads.push(load) === 1) $.clock.after(BATCH_DELAY_MS, () => sendLoads($));
    return next(event);
  });
  on<object, unknown>('classic.UserPromptSubmit', {}, async ($, event, next) => {
    await sendControl($, event);
    return next(event);
  });
  // `/compact` is a prompt that raises no UserPromptSubmit.
  on<object, unknown>('classic.PreCompact', {}, async ($, event, next) => {
    await sendControl($, event);
    await flush($);
    return next(event);
  });
  // The hook that sends the turn's records to a collector runs next.
  on<object, unknown>('classic.Stop', {}, async ($, event, next) => {
    await sendControl($, event);
    sendLoads($);
    await flush($);
    return next(event);
  });
  on('turn.complete', {}, async ($, event, next) => {
    sendLoads($);
    await flush($);
    return next(event);
  });
}
