import { type Policy, tightenPolicy } from '../../base/config/policy.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../../base/session-state.js';
import type { HookCall } from '../../observe/sessions/hook-call.js';

/** The gate that a session has. If it has several, `mode` is the strictest. */
export interface SessionGate {
  mode: Policy['gate'];
  isManaged: boolean;
  /** The mode of each installation, by `via`. It can change before a session is resumed. */
  modes?: Record<string, Policy['gate']>;
}

function markerKey({ data, session }: HookCall): SessionStateKey {
  return { data, session, owner: 'gated' };
}

export function sessionGate(call: HookCall): SessionGate | undefined {
  return readSessionState<SessionGate>(markerKey(call));
}

/** Records that this session has a gate, so that keep obeys it and every hook uses the same manifests. */
export function markGated(call: HookCall, mode: Policy['gate']): SessionGate {
  const before = sessionGate(call);
  if (before?.modes?.[call.via] === mode) return before;
  const modes = { ...before?.modes, [call.via]: mode };
  const strictest = Object.values(modes).reduce((a, b) => tightenPolicy({ gate: a }, { gate: b }).gate);
  const gate = { mode: strictest, isManaged: before?.isManaged || call.via === 'managed', modes };
  writeSessionState(markerKey(call), gate);
  return gate;
}
