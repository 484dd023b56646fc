import type { Policy } from '../../base/config/policy.js';
import { spoolAndJournal } from './control-journal.js';
import type { HookCall } from './hook-call.js';
import { nonEmptyString } from './hook-event.js';
import { randomId } from './spool/writer.js';

export interface ControlFacts {
  route: 'mod' | 'hooks' | 'standby';
  /** The gate's mode as installed, and as it acts once the policy and the route are taken into account. */
  installed: string;
  acted: string;
  policy?: Policy;
  modStartedAt?: string;
}

/** Records the control that runs during the call's prompt. A prompt without such a record ran without the gate. */
export function recordControl(call: HookCall, facts: ControlFacts): void {
  const { session, via, payload } = call;
  const common = { session, at: call.at.toISOString(), via, promptId: nonEmptyString(payload.prompt_id) };
  const observation = { kind: 'control', ...common, ...facts, version: BRIEFED_VERSION } as const;
  spoolAndJournal(call, [{ id: `${session}:control:${randomId()}`, observation }]);
}
