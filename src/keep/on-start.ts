import { orUndefined } from '../base/or-undefined.js';
import { readSessionState, writeSessionState } from '../base/session-state.js';
import { agentStateKey, type HookCall } from '../observe/sessions/hook-call.js';
import { nonEmptyString } from '../observe/sessions/hook-event.js';
import { loaderBundle } from '../observe/sessions/hook-project.js';
import { recordLeftOut } from '../observe/sessions/record-rewrites.js';
import type { DeliverySettings } from './configured.js';
import type * as LoaderExports from './loader-exports.js';
import { saveOverflow } from './overflow.js';
import { type HookReply, recordDelivery } from './reply.js';
import type { KeepDelivery, KeepRoute } from './route.js';
import type { KeepRun } from './settings.js';

export function recordResume(call: HookCall): HookReply {
  writeSessionState(agentStateKey(call, 'resumed'), call.at.getTime());
  return {};
}

function deliverySettings({ settings, route, gate, lacksApproval, signedRuleFinder }: KeepRun): DeliverySettings {
  return { ...settings, limits: route.limits, gate, lacksApproval, signedRuleFinder };
}

function record(
  { call, settings }: KeepRun,
  agent: string | undefined,
  occasion: 'compaction' | 'subagent',
  delivery: KeepDelivery,
): void {
  recordDelivery(call, agent, occasion, delivery.files);
  // The delivery goes ahead even if the disk is full.
  orUndefined(() => {
    recordLeftOut({ ...call, agent }, occasion, delivery.overBudget, delivery.budget);
    saveOverflow(call.data, settings.path, delivery);
  });
}

/** @param prepare Reads the settings. Only a run that plans calls it. */
export function deliverAfterCompaction(call: HookCall, route: KeepRoute, prepare: () => KeepRun): HookReply {
  return route.share(call, route.limits.outputs.compaction, (isFirst) => {
    const run = prepare();
    const loader = run.project.loader();
    const { planCompactionDelivery } = loaderBundle<typeof LoaderExports>();
    const agent = route.compactingAgentOf(call);
    const agentType = agent.id && (nonEmptyString(call.payload.agent_type) ?? '');
    const resumedAt = readSessionState<number>(agentStateKey(call, 'resumed')) ?? 0;
    const input = { ...agent.beforeCompaction(), resumedAt, agentType };
    const delivery = planCompactionDelivery(loader, deliverySettings(run), input);
    if (isFirst) {
      agent.noteCompaction(delivery);
      record(run, agent.id, 'compaction', delivery);
    }
    return delivery;
  });
}

export function deliverToSubagent(run: KeepRun): HookReply {
  const { call, project, route } = run;
  return route.share(call, route.limits.outputs.subagent, (isFirst) => {
    const { planSubagentDelivery } = loaderBundle<typeof LoaderExports>();
    const agentType = nonEmptyString(call.payload.agent_type) ?? '';
    const delivery = planSubagentDelivery(project.loader(), deliverySettings(run), agentType);
    if (isFirst) {
      route.agentOf(call).noteDelivery(delivery.files);
      record(run, call.agent, 'subagent', delivery);
    }
    return delivery;
  });
}
