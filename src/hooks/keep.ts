import { writeSync } from 'node:fs';
import { causeOf } from '../base/errors.js';
import { answerKeepEvent, refusalAfterCrash } from '../keep/answer.js';
import { HOOK_ROUTE } from '../keep/hook-route.js';
import { sendHookReply } from '../keep/reply.js';
import { type HookCall, readHookCall } from '../observe/sessions/hook-call.js';
import { KEEP_GATE } from '../prove/gate/keep-gate.js';
import { debugLog } from './debug.js';
import { standbyNotice } from './standby-notice.js';

// keep's command hook.

function handle(call: HookCall): void {
  const reply = answerKeepEvent(call, HOOK_ROUTE, KEEP_GATE);
  sendHookReply(call, { ...reply, notices: [standbyNotice(call, 'keep'), ...(reply.notices ?? [])] });
  debugLog(call, reply.error ?? (reply.refusal ? 'refused' : `delivered ${reply.context?.length ?? 0} characters`));
}

try {
  handle(readHookCall());
} catch (error) {
  debugLog(undefined, error);
  // The event is unknown here. Exit code 2 stops a tool call, and none of keep's other events.
  const refusal = refusalAfterCrash(causeOf(error));
  process.exitCode = refusal ? 2 : 1;
  writeSync(2, `briefed: ${refusal ?? `keep failed (${causeOf(error)}). Run briefed doctor.`}\n`);
}
// The answer is written. Returning to the event loop would only start a garbage collection.
process.exit();
