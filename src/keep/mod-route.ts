import { getOrCreate } from '../base/collections.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { type HookProject, loaderBundle } from '../observe/sessions/hook-project.js';
import { filterThroughGate } from '../prove/gate/decision.js';
import { Enforcer } from '../prove/gate/enforce/enforcer.js';
import { LiveAgent } from './live-agent.js';
import type * as LoaderExports from './loader-exports.js';
import type { DeliveryLimits, GatedFiles, KeepRoute } from './route.js';
import type { DeliverableFile } from './rule.js';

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

/** Gives each changed file its signed text, and removes those that have none. */
function withSignedTexts(call: HookCall, project: HookProject, files: DeliverableFile[]): GatedFiles {
  if (files.length === 0) return { files };
  const enforcer = new Enforcer(call, project);
  const rulings = enforcer.decideAll(
    files.map(({ path, scope, source }) => ({ path, scope, reason: 'reinjected', lazy: true, source })),
  );
  const signed = files.flatMap((file, index) => {
    const ruling = rulings[index];
    if (ruling?.action !== 'replace') return ruling?.action === 'send' ? file : [];
    return loaderBundle<typeof LoaderExports>().deliverableWithSource(project.loader(), file, ruling.source);
  });
  return { files: signed, notice: enforcer.finish('keep') };
}

/** keep in the mod's helper. */
export function modRoute(isEnforcing: boolean): KeepRoute {
  return {
    limits: MOD_LIMITS,
    agentOf: liveAgentOf,
    compactingAgentOf: liveAgentOf,
    share(_call, _outputs, plan) {
      const { outputs, problems } = plan(true);
      return { context: outputs[0], notices: problems };
    },
    gate: isEnforcing ? withSignedTexts : filterThroughGate,
  };
}
