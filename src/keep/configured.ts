import { resolve } from 'node:path';
import type { KeepConfig } from '../config/keep.js';
import { DELIVERY_HOOKS } from '../config/own-hook.js';
import { Pass, type Visit } from '../loader/expand.js';
import type { Model } from '../loader/model.js';
import { type Packed, pack } from './pack.js';
import { sendableOf } from './rulebook.js';

export const DEFAULT_BUDGET = 12_000;
const FOR_SUBAGENT = "These are this project's instructions. Parts come in any order.";

export interface Delivery extends Packed {
  /** What the user should know, such as a configured file that cannot be sent. */
  problems: string[];
}

/** The project's `keep` section, and the folder that its paths start at. */
export interface KeepSetup {
  keep: KeepConfig;
  root: string;
}

/** Files that the configuration names. Each must pass as an import of the project's would. */
export function namedFiles(
  { context, launch }: Model,
  root: string,
  names: string[],
  key: string,
  problems: string[],
): Visit[] {
  if (context.disabled || !context.sources.has('project')) return [];
  return names.flatMap((name) => {
    const path = resolve(root, name.trim().replaceAll('\\', '/'));
    const pass = new Pass(context, () => context.externalApproved);
    // A launch file has passed already, even one from outside the starting folder.
    const isOwn = ({ path: own }: Visit): boolean => own === path;
    const visits = launch.visits.some(isOwn) ? withImports(launch.visits, path) : pass.asImport(path);
    const cause = pass.skipped.find((skip) => skip.path === path)?.cause ?? 'missing';
    if (visits.length === 0)
      problems.push(`"${key}" names ${name}, which Claude Code would not load (${cause}), so it is not sent.`);
    return visits;
  });
}

function withImports(visits: Visit[], path: string): Visit[] {
  const isUnder = (visit: Visit | undefined): boolean =>
    visit !== undefined && (visit.path === path || isUnder(visit.parent));
  return visits.filter(isUnder);
}

export function subagentNames({ subagents = [] }: KeepConfig, type: string): string[] {
  if (Array.isArray(subagents)) return type === 'Explore' || type === 'Plan' ? subagents : [];
  return Object.entries(subagents).flatMap(([name, files]) => (name.toLowerCase() === type.toLowerCase() ? files : []));
}

/** What `keep.subagents` hands to a subagent as it starts. */
export function forSubagent(model: Model, { keep, root }: KeepSetup, type: string): Delivery {
  const problems: string[] = [];
  const visits = namedFiles(model, root, subagentNames(keep, type), 'keep.subagents', problems);
  const files = visits.map((visit) => sendableOf(model.context, visit));
  return {
    ...pack(files, { lead: FOR_SUBAGENT, hooks: DELIVERY_HOOKS.subagent, budget: keep.budget ?? DEFAULT_BUDGET }),
    problems,
  };
}
