import { appendFileSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { HookCall } from '../observe/sessions/hook-call.js';

// A hook must not disturb a session, so it hides most errors. With BRIEFED_DEBUG=1 it logs each call and each error.

/** A longer log is started again, because a repository's settings can set the variable too. */
const MAX_LOG_BYTES = 5 << 20;

/**
 * Appends a line to `hooks.log` in the data folder, or writes it to stderr when that cannot be done.
 * @param startedAt When the work began, by `performance.now()`. By default, when the process started.
 */
export function debugLog(call: HookCall | undefined, outcome: unknown, startedAt = 0): void {
  if (process.env.BRIEFED_DEBUG !== '1') return;
  const { session_id: session, hook_event_name: event, tool_name: tool } = call?.payload ?? {};
  const result = outcome instanceof Error ? { error: outcome.stack } : { outcome };
  const ms = Math.round(performance.now() - startedAt);
  const line = `${JSON.stringify({ at: new Date(), hook: basename(__filename), session, event, tool, ms, ...result })}\n`;
  try {
    if (!call) throw new Error('The data folder is unknown.');
    const path = join(call.data, 'hooks.log');
    const isFull = (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
    (isFull ? writeFileSync : appendFileSync)(path, line, { mode: 0o600 });
  } catch {
    writeSync(2, line);
  }
}

/** Runs a step whose failure must affect neither the session nor the next step. */
export function logFailure<T>(call: HookCall | undefined, step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    debugLog(call, error);
    return undefined;
  }
}
