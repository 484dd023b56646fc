import { readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { BriefedError, causeOf } from '../config/errors.js';
import { managedDir } from '../config/places.js';
import { overrideIn } from '../gate/override.js';
import { attempt } from '../keep/forbid/disk.js';
import { placeOf } from '../witness/place.js';
import { argument, type HookCall, hookCall } from './call.js';
import { type Mode, recordGate, type Verdict } from './gate-verdict.js';
import { Gatekeeper } from './gatekeeper.js';
import { print, reply } from './reply.js';

const OCCASIONS: Record<string, string> = { UserPromptSubmit: 'prompt', PreToolUse: 'tool', PreCompact: 'compaction' };

const mode: Mode = argument('mode') === 'warn' ? 'warn' : 'block';

/** The one way to refuse that needs nothing else to work. */
function refuseByExit(message: string): void {
  process.exitCode = 2;
  writeSync(2, `briefed: ${message}\n`);
}

function answer(call: HookCall, { isRefused, message, stops }: Verdict & { stops?: boolean }): void {
  const event = String(call.payload.hook_event_name);
  const text = `briefed: ${message}`;
  // What a PreCompact hook prints goes to the model.
  if (event === 'PreCompact') {
    if (isRefused) refuseByExit(message ?? '');
  } else if (!isRefused || !OCCASIONS[event]) reply(call, { notices: [message] });
  else if (event === 'UserPromptSubmit') print({ decision: 'block', reason: text });
  else {
    const hookSpecificOutput = { hookEventName: event, permissionDecision: 'deny', permissionDecisionReason: text };
    print({ hookSpecificOutput, systemMessage: text, ...(stops && { continue: false, stopReason: text }) });
  }
}

/** Whether the user's or the organisation's policy turns `warn` into `block`. The file may be too damaged to parse. */
function blocksAfterFailure(data: string | undefined): boolean {
  const folders = [join(argument('managed') ?? managedDir({}), 'briefed'), ...(data ? [data] : [])];
  const texts = folders.map((folder) => attempt(() => readFileSync(join(folder, 'config.json'), 'utf8')));
  return mode === 'block' || texts.some((text = '') => /"gate"\s*:\s*"block"/.test(text));
}

/** `block` fails closed. A user's own gate can still be overridden; an organisation's policy is among what may be unread. */
function afterFailure(call: HookCall, error: unknown): Verdict {
  const cause = error instanceof BriefedError ? error.message.replace(/\.$/, '') : causeOf(error);
  const occasion = OCCASIONS[String(call.payload.hook_event_name)];
  const override = call.via === 'managed' ? undefined : overrideIn(call.data, placeOf(argument('cwd') ?? '.').project);
  const action = !blocksAfterFailure(call.data) ? 'warned' : override ? 'overridden' : 'refused';
  if (occasion)
    recordGate(call, {
      action,
      occasion,
      files: [],
      note: [cause, override?.reason].filter(Boolean).join('; ').slice(0, 1000),
    });
  const outcome = action === 'refused' && occasion ? 'so it refuses' : 'so nothing was checked';
  return { isRefused: action === 'refused', message: `The gate failed (${cause}), ${outcome}. Run briefed doctor.` };
}

let event: unknown;
let data = argument('data');
try {
  const call = hookCall();
  [event, data] = [call.payload.hook_event_name, call.data];
  let verdict: Verdict;
  try {
    verdict = new Gatekeeper(call, mode).answer();
  } catch (error) {
    verdict = afterFailure(call, error);
  }
  answer(call, verdict);
} catch (error) {
  // At the end of a turn, that exit code would make the model go on.
  if (blocksAfterFailure(data) && event !== 'Stop' && event !== 'SubagentStop')
    refuseByExit(`The gate failed (${causeOf(error)}), so it refuses. Run briefed doctor.`);
}
