import { unique } from '../../base/collections.js';
import { relativeInside } from '../../base/paths.js';
import type { ModelUsage } from './activity.js';
import { costOf, type Session } from './session.js';

/** `setUp` is the part of the input that the user's set-up made up, as an estimate in tokens. */
export type ModelSummary = ModelUsage & { setUp: number };

/** What one subagent did. */
interface AgentRun {
  type: string;
  requests: number;
  changedFiles: boolean;
}

/** The part of a session's stored summary that cannot be added up over sessions. */
export interface SessionActivity {
  /** The files that its agents read or changed, and that its prompts named with `@`. They are named as in a summary. */
  touched: string[];
  /** Those of them that were changed. */
  changed: string[];
  runs: AgentRun[];
}

export function addModelSummaries(sum: Record<string, ModelSummary>, more: Record<string, ModelSummary>): void {
  for (const [model, figures] of Object.entries(more)) {
    const known = sum[model];
    if (!known) sum[model] = { ...figures };
    else for (const key of Object.keys(figures) as (keyof ModelSummary)[]) known[key] += figures[key];
  }
}

/** If an agent changed its model, the cost of its set-up is shared among the models by their requests. */
export function summariseModels({ activity, loads, texts }: Session): Record<string, ModelSummary> {
  const costs = new Map<string | undefined, number>();
  for (const list of [loads, texts])
    for (const sent of list) costs.set(sent.agentId, (costs.get(sent.agentId) ?? 0) + costOf(sent));
  const models: Record<string, ModelSummary> = Object.create(null);
  for (const agent of activity) {
    const perRequest = (costs.get(agent.agentId) ?? 0) / agent.requests;
    for (const [model, usage] of agent.models)
      addModelSummaries(models, { [model]: { ...usage, setUp: Math.round(perRequest * usage.requests) } });
  }
  return models;
}

export function summariseActivity({ root, agents, activity }: Session): SessionActivity {
  const pathsIn = (list: 'touched' | 'changed'): string[] =>
    unique(activity.flatMap((agent) => [...agent[list]])).map((path) => relativeInside(root, path));
  const types = new Map<string | undefined, string | undefined>(agents.map(({ id, type }) => [id, type]));
  const runs = activity.flatMap(({ agentId, requests, changed }) => {
    const type = types.get(agentId);
    return type && requests > 0 ? [{ type, requests, changedFiles: changed.size > 0 }] : [];
  });
  return { touched: pathsIn('touched'), changed: pathsIn('changed'), runs };
}
