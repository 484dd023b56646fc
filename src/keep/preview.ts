import { sumBy } from '../base/collections.js';
import type { KeepReview } from '../base/config/keep.js';
import { readProjectConfig } from '../base/config/project-config.js';
import type { Explanation } from '../loader/explain.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { Loader } from '../loader/loader.js';
import { addContextFiles, emptyAgentContext } from '../observe/sessions/agent-context.js';
import { DEFAULT_KEEP_BUDGET, unsendableFileProblems } from './configured.js';
import { ForbidScope } from './forbid/scope.js';
import { recentOverflow } from './overflow.js';
import { planCompactionDelivery } from './restore.js';
import { readKeepSettings } from './settings.js';

/** What `briefed init --keep` would add after a compaction. */
export interface KeepPreview {
  files: { path: string; tokens: number }[];
  /** Those that do not fit, which the model is told to read. */
  named: { path: string; tokens: number }[];
  tokens: number;
  problems: string[];
}

/** Runs the hook's own planner on the files that an explanation loaded and touched. */
export function previewKeep(loader: Loader, { loaded, touches }: Explanation): KeepPreview {
  const { files, cwd, root } = loader.context;
  const settings = readKeepSettings(files, cwd, root);
  const now = Date.now();
  const agentContext = emptyAgentContext();
  for (const { path, trigger } of loaded) addContextFiles(agentContext, [{ path }], trigger ? 'lazy' : 'launch', now);
  agentContext.touches = touches.map(({ path, fails, none }, index) => ({
    path,
    at: index + 1,
    openedAt: fails || none === 'denied' ? undefined : now,
  }));
  const reads = agentContext.touches.map(({ path, at, openedAt }) => ({
    path,
    at,
    isInContext: openedAt !== undefined,
  }));
  const delivery = planCompactionDelivery(loader, settings, { agentContext, resumedAt: 0, listReads: () => reads });
  const sizeOf = ({ path, tokens }: KeepPreview['files'][number]) => ({ path, tokens });
  return {
    files: delivery.files.map(sizeOf),
    named: delivery.named.map(sizeOf),
    tokens: sumBy(delivery.files, ({ tokens }) => tokens),
    problems: [...(settings.problem ? [settings.problem] : []), ...delivery.problems],
  };
}

/** Reads the project's configuration as the hooks would, so that an error is found before it affects a session. */
export function reviewKeepConfig({ files, cwd, root, machine, options }: LaunchContext, data?: string): KeepReview {
  const settings = readKeepSettings(files, cwd, root);
  const { path, keep, problem } = settings;
  const sections = new ForbidScope(files, cwd, (folder) => readProjectConfig(files, folder)).sectionsAt(cwd);
  const damaged = sections.find((each) => each.problem !== undefined);
  const namesFiles = keep.always !== undefined || keep.subagents !== undefined;
  return {
    path: sections.at(-1)?.file ?? path,
    needsKeep: sections.length > 0 || (!problem && Object.keys(keep).length > 0),
    fault: damaged?.problem ?? problem,
    overflow: data === undefined ? undefined : recentOverflow(data, path, keep.budget ?? DEFAULT_KEEP_BUDGET),
    refusesAll: damaged !== undefined,
    unsendable: namesFiles ? unsendableFileProblems(new Loader(machine, options), settings) : [],
  };
}
