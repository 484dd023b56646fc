import { writeFileSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { mayForbid } from '../base/config/unparsed.js';
import { hookArgument, readHookInput } from '../base/hook-argument.js';
import { orUndefined } from '../base/or-undefined.js';

// A launcher's answer to Claude Code when it cannot start its hook. This file uses nothing newer than Node 12.

interface Failure {
  cause: string;
  remedy: string;
  /** The shell commands that repair the failure. They are never refused. */
  repairs?: RegExp;
}

interface Payload {
  session_id?: string;
  hook_event_name?: string;
  cwd?: string;
  tool_input?: { command?: string; file_path?: string };
}

/** The events on which Claude Code shows a hook's `systemMessage` to the user, and not to the model. */
const EVENTS_WITH_NOTICE = ['SessionStart', 'UserPromptSubmit', 'PreToolUse'];
/** The empty name stands for a payload that could not be read. */
const GATED_EVENTS = ['UserPromptSubmit', 'PreToolUse', 'PreCompact', ''];

function readPayload(): Payload {
  return orUndefined(() => JSON.parse(readHookInput())) ?? {};
}

/** Whether this hook is a guard for the event, which must not pass what it cannot check. */
function isGuard(bundle: string, event: string, { cwd = '.', tool_input: input }: Payload): boolean {
  if (bundle === 'gate.cjs') return hookArgument('mode') !== 'warn' && GATED_EVENTS.includes(event);
  if (bundle !== 'keep.cjs' || event !== 'PreToolUse') return false;
  return mayForbid([hookArgument('cwd') ?? '.', String(cwd), dirname(String(input?.file_path))]);
}

/** The marker is in the temporary folder, because a machine without briefed has no data folder. */
function isFirstNotice({ session_id }: Payload): boolean {
  const { tmpdir }: typeof import('node:os') = require('node:os');
  try {
    writeFileSync(join(tmpdir(), `briefed-notice-${String(session_id).replace(/[^\w-]/g, '')}`), '', { flag: 'wx' });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EEXIST';
  }
}

function refuse(event: string, reason: string): void {
  const denial = { hookEventName: event, permissionDecision: 'deny', permissionDecisionReason: reason };
  if (event === 'UserPromptSubmit') writeSync(1, JSON.stringify({ decision: 'block', reason }));
  else if (event === 'PreToolUse') writeSync(1, JSON.stringify({ hookSpecificOutput: denial }));
  else process.exitCode = 2;
}

/** A guard refuses and gives the remedy. Any other hook tells the user once in a session, and lets it go on. */
export function reportUnavailable(bundle: string, { cause, remedy, repairs }: Failure): void {
  const payload = readPayload();
  const event = payload.hook_event_name ?? '';
  const isRepair = repairs?.test(String(payload.tool_input?.command).trim());
  const isRefused = isGuard(bundle, event, payload) && !isRepair;
  const effect = isRefused ? 'this was refused' : 'nothing is checked or recorded';
  const message = `briefed: The hooks cannot run, so ${effect}. ${cause} ${remedy}`;

  if (isRefused) refuse(event, message);
  else if (EVENTS_WITH_NOTICE.includes(event) && isFirstNotice(payload))
    writeSync(1, JSON.stringify({ systemMessage: message }));
  else if (event === 'SessionEnd' && isFirstNotice(payload)) process.exitCode = 1;
  // Claude Code shows this only with an exit code other than 0. `briefed doctor` always reads it.
  writeSync(2, `${message}\n`);
}
