import { registerApprovals } from './approvals.js';
import { registerCommand } from './command.js';
import { registerDefinitions } from './definitions.js';
import type { On } from './engine.js';
import { registerInstructions } from './instructions.js';
import { registerKeep } from './keep.js';
import { registerLifecycle } from './lifecycle.js';
import { registerLocation } from './location.js';
import { registerRecord } from './record.js';

// The entry point of briefed's mod, which runs inside Claude Code. It decides nothing: each handler passes an event to
// the helper and applies the answer.

/** Handlers of one event nest in this order, so an earlier one sees what a later one returns. */
export function register(on: On): void {
  registerLifecycle(on);
  registerLocation(on);
  registerApprovals(on);
  registerRecord(on);
  registerCommand(on);
  registerKeep(on);
  registerDefinitions(on);
  registerInstructions(on);
}
