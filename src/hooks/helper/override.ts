import { overrideAfterFailure, verdictAfterFailure } from '../../prove/gate/failure.js';
import type { Session } from './session.js';

/** The notices that the user has had, each with its prompt. */
const shown = new Set<string>();

/**
 * Runs one of the gate's decisions. If that fails while an override is in force, the answer is `unchanged`, and the use
 * of the override is recorded. Otherwise the error goes to the mod, which withholds the text.
 */
export function decideOrOverride<Answer>(session: Session, unchanged: Answer, decision: () => Answer): Answer {
  try {
    return decision();
  } catch (error) {
    const { call } = session;
    if (!overrideAfterFailure(call).override) throw error;
    const { message } = verdictAfterFailure(call, 'enforce', 'prompt', error);
    const key = `${call.payload.prompt_id} ${message}`;
    if (!shown.has(key)) session.notify(message);
    shown.add(key);
    return unchanged;
  }
}
