import { writeSync } from 'node:fs';
import { causeOf } from '../base/errors.js';
import { hookArgument } from '../base/hook-argument.js';
import { printHookJson, sendHookReply } from '../keep/reply.js';
import { type HookCall, readHookCall } from '../observe/sessions/hook-call.js';
import type { GateDecision, GateMode } from '../prove/gate/decision.js';
import { blocksAfterFailure, verdictAfterFailure } from '../prove/gate/failure.js';
import { Gate } from '../prove/gate/gate.js';
import { debugLog } from './debug.js';
import { standbyNotice } from './standby-notice.js';

// The gate's hook. It asks the gate about an event, and answers in the form that Claude Code expects for that event.

/** The events that can be refused, with the name that the ledger has for each. */
const OCCASIONS: Record<string, string> = { UserPromptSubmit: 'prompt', PreToolUse: 'tool', PreCompact: 'compaction' };

const mode: GateMode = (['warn', 'enforce'] as const).find((name) => name === hookArgument('mode')) ?? 'block';

/** Exit code 2 refuses any event, so this works even when the event is unknown. */
function refuseByExit(message: string): void {
  process.exitCode = 2;
  writeSync(2, `briefed: ${message}\n`);
}

function printVerdict(call: HookCall, { isRefused, message, stops }: GateDecision): void {
  const event = String(call.payload.hook_event_name);
  const text = `briefed: ${message}`;
  if (event === 'PreCompact') {
    // What a PreCompact hook prints on stdout goes to the model.
    if (isRefused) refuseByExit(message ?? '');
  } else if (!isRefused || !OCCASIONS[event]) {
    sendHookReply(call, { notices: [message] });
  } else if (event === 'UserPromptSubmit') {
    printHookJson({ decision: 'block', reason: text });
  } else {
    const hookSpecificOutput = { hookEventName: event, permissionDecision: 'deny', permissionDecisionReason: text };
    printHookJson({ hookSpecificOutput, systemMessage: text, ...(stops && { continue: false, stopReason: text }) });
  }
}

function decide(call: HookCall): GateDecision {
  try {
    return new Gate(call, mode).handleEvent();
  } catch (error) {
    debugLog(call, error);
    return verdictAfterFailure(call, mode, OCCASIONS[String(call.payload.hook_event_name)], error);
  }
}

let call: HookCall | undefined;
try {
  call = readHookCall();
  const verdict = decide(call);
  const message = [standbyNotice(call, 'gate'), verdict.message].filter(Boolean).join('\n') || undefined;
  printVerdict(call, { ...verdict, message });
  debugLog(call, verdict.isRefused ? 'refused' : 'allowed');
} catch (error) {
  debugLog(call, error);
  // At the end of a turn, exit code 2 would make the model continue.
  const isEndOfTurn = ['Stop', 'SubagentStop'].includes(String(call?.payload.hook_event_name));
  if (!isEndOfTurn && blocksAfterFailure(mode, call?.data ?? hookArgument('data')))
    refuseByExit(`The gate failed (${causeOf(error)}), so it refuses. Run briefed doctor.`);
}
