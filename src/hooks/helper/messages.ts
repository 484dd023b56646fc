import { approvalHandlers } from './approvals.js';
import { commandHandlers } from './command.js';
import { definitionHandlers } from './definitions.js';
import { instructionHandlers } from './instructions.js';
import { keepHandlers } from './keep.js';
import { proofHandlers } from './proof.js';
import { recordHandlers } from './record.js';
import type { Session } from './session.js';

/** Every message that the mod can send. Handlers are synchronous, so they run one at a time and in order. */
export const HANDLERS = {
  ...proofHandlers,
  ...approvalHandlers,
  ...instructionHandlers,
  ...definitionHandlers,
  ...keepHandlers,
  ...recordHandlers,
  ...commandHandlers,
} satisfies Record<string, (session: Session, input: never) => unknown>;

type Handlers = typeof HANDLERS;

export type MessageName = keyof Handlers;
export type Input<Name extends MessageName> =
  Parameters<Handlers[Name]> extends [unknown, infer Given] ? Given : Record<string, never>;
export type Output<Name extends MessageName> = ReturnType<Handlers[Name]>;
