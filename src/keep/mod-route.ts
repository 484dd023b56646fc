import { getOrCreate } from '../base/collections.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { LiveAgent } from './live-agent.js';
import type { DeliveryLimits, KeepRoute } from './route.js';

/** Claude Code shows only a preview of a text of more than 100,000 characters. A refusal's reason adds no room. */
const MOD_LIMITS: DeliveryLimits = { context: 90_000, reason: 0, outputs: { compaction: 1, subagent: 1 } };

/** The agents of the session that this process serves now, and the time from which it has all their events. */
let current: { session?: string; since: number; agents: Map<string | undefined, LiveAgent> } = {
  since: 0,
  agents: new Map(),
};

/** All that happened before this event is then read from the transcripts, as it must be after a resume. */
export function restartTracking({ session, at }: HookCall): void {
  current = { session, since: at.getTime(), agents: new Map() };
}

export function liveAgentOf(call: HookCall): LiveAgent {
  if (current.session !== call.session) restartTracking(call);
  const agent = getOrCreate(current.agents, call.agent, () => new LiveAgent(call, current.since));
  agent.readEarlierRecords(call);
  return agent;
}

/** keep in the mod's helper. */
export const MOD_ROUTE: KeepRoute = {
  limits: MOD_LIMITS,
  agentOf: liveAgentOf,
  compactingAgentOf: liveAgentOf,
  share(_call, _outputs, plan) {
    const { outputs, problems } = plan(true);
    return { context: outputs[0], notices: problems };
  },
};
