import type { KeepConfig } from '../base/config/keep.js';
import { isSamePath } from '../base/paths.js';
import { type InstructionNode, LoadPass } from '../loader/load-pass.js';
import type { Loader } from '../loader/loader.js';
import { adviceForSkip } from '../loader/skip-advice.js';
import { resolveImport } from '../loader/text/import-path.js';
import type { SkippedFile } from '../loader/types.js';
import { deliverableFromNode } from './on-demand-rules.js';
import { type PackOptions, packFiles } from './pack.js';
import { type DeliveryLimits, HOOK_LIMITS, type KeepDelivery } from './route.js';
import type { DeliverableFile } from './rule.js';
import type { KeepRun, KeepSettings } from './settings.js';

export const DEFAULT_KEEP_BUDGET = 12_000;
const SUBAGENT_INTRODUCTION = "These are this project's instructions. Parts come in any order.";

/** A preview has no gate. */
export type DeliverySettings = KeepSettings &
  Partial<Pick<KeepRun, 'gate' | 'lacksApproval' | 'signedRuleFinder'>> & { limits?: DeliveryLimits };

/** Packs the files that the gate allows into the project's budget. */
export function packDelivery(
  wanted: DeliverableFile[],
  { keep, gate, limits = HOOK_LIMITS }: DeliverySettings,
  occasion: 'compaction' | 'subagent',
  options: Pick<PackOptions, 'introduction' | 'nameOnly'>,
  problems: string[],
): KeepDelivery {
  const isNameOnly = ({ path }: DeliverableFile): boolean => options.nameOnly?.includes(path) ?? false;
  const { files: allowed = wanted, notice } = gate?.(wanted.filter((file) => !isNameOnly(file))) ?? {};
  const files = wanted.flatMap((file) =>
    isNameOnly(file) ? file : (allowed.find(({ path }) => path === file.path) ?? []),
  );
  const budget = keep.budget ?? DEFAULT_KEEP_BUDGET;
  const packed = packFiles(files, { ...options, hooks: limits.outputs[occasion], maxLength: limits.context, budget });
  return { ...packed, budget, problems: notice ? [...problems, notice] : problems };
}

/** Resolves the files that the configuration names. Each is checked as if the project had imported it. */
export function configuredFiles(
  { context, launch }: Loader,
  root: string,
  names: string[],
  key: string,
  problems: string[],
): InstructionNode[] {
  if (context.disabled || !context.sources.has('project')) return [];
  return names.flatMap((name) => {
    const path = resolveImport(name.replaceAll('\\', '/'), root, context.home);
    const pass = new LoadPass(context, () => context.externalImportsApproved);
    // A launch file needs no check, even if it is outside the starting folder.
    const isLaunchFile = launch.nodes.some((node) => isSamePath(node.path, path));
    const nodes = isLaunchFile ? withImports(launch.nodes, path) : pass.readAsImport(path);
    const skip = pass.skipped.find((each) => each.path === path);
    if (nodes.length === 0) problems.push(`"${key}" names ${name}, which is not sent. ${whyNotSent(path, skip)}`);
    return nodes;
  });
}

function whyNotSent(path: string, skip: SkippedFile | undefined): string {
  if (!skip || skip.cause === 'missing' || skip.cause === 'not-a-file')
    return `There is no file ${path}. Name each file by its path from the folder that holds .claude.`;
  const { explanation, remedy } = adviceForSkip(skip, (shown) => shown);
  return `${explanation} ${remedy}`;
}

function withImports(nodes: InstructionNode[], path: string): InstructionNode[] {
  const isUnder = (node: InstructionNode | undefined): boolean =>
    node !== undefined && (isSamePath(node.path, path) || isUnder(node.parent));
  return nodes.filter(isUnder);
}

export function subagentFileNames({ subagents = [] }: KeepConfig, type: string): string[] {
  if (Array.isArray(subagents)) return type === 'Explore' || type === 'Plan' ? subagents : [];
  return Object.entries(subagents).flatMap(([name, files]) => (name.toLowerCase() === type.toLowerCase() ? files : []));
}

/** Why files that the configuration names, for any occasion, cannot be sent. */
export function unsendableFileProblems(loader: Loader, { keep, root }: KeepSettings): string[] {
  const { always = [], subagents = [] } = keep;
  const problems: string[] = [];
  configuredFiles(loader, root, always, 'keep.always', problems);
  configuredFiles(loader, root, [...new Set(Object.values(subagents).flat())], 'keep.subagents', problems);
  return problems;
}

/** Plans what `keep.subagents` sends to a subagent when it starts. */
export function planSubagentDelivery(loader: Loader, settings: DeliverySettings, type: string): KeepDelivery {
  const problems: string[] = [];
  const names = subagentFileNames(settings.keep, type);
  const nodes = configuredFiles(loader, settings.root, names, 'keep.subagents', problems);
  const files = nodes.map((node) => deliverableFromNode(loader.context, node));
  return packDelivery(files, settings, 'subagent', { introduction: SUBAGENT_INTRODUCTION }, problems);
}
