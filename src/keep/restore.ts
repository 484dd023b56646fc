import { basename, dirname, relative } from 'node:path';
import { DELIVERY_HOOK_COUNTS } from '../base/hook-entry.js';
import { isInside, isSamePath } from '../base/paths.js';
import { compactionFates } from '../loader/compaction.js';
import type { InstructionNode } from '../loader/load-pass.js';
import type { Loader } from '../loader/loader.js';
import type { OnDemandCandidate } from '../loader/on-demand.js';
import { restoredSkills } from '../loader/skills/compaction.js';
import { readFrontmatter } from '../loader/text/frontmatter.js';
import { type AgentContext, type ContextFile, hasFileInContext } from '../observe/sessions/agent-context.js';
import {
  configuredFiles,
  type DeliverySettings,
  type KeepDelivery,
  packDelivery,
  subagentFileNames,
} from './configured.js';
import { deliverableFromNode, onDemandCandidates, toDeliverable, toOnDemandRule } from './on-demand-rules.js';
import { type AgentRead, heldTargets } from './pointer-targets.js';
import { type DeliverableFile, isTriggeredBy, type OnDemandRule } from './rule.js';

const AFTER_COMPACTION = 'The conversation was summarised. These instructions still apply. Parts come in any order.';

/** The files that will certainly be in context after the compaction without keep's help. */
function pathsThatReturn(
  { context }: Loader,
  { agentContext, resumedAt, agentType }: CompactionInput,
  nodes: Map<string, InstructionNode>,
  targets: InstructionNode[],
): Set<string> {
  const launch = new Set(agentContext.files.flatMap(({ path, origin }) => (origin === 'launch' ? [path] : [])));
  const isInTail = ({ afterMessage, origin }: ContextFile): boolean =>
    origin !== 'named' && afterMessage !== undefined && afterMessage === agentContext.lastMessage;
  // The main agent keeps the records after its last answer. A subagent keeps none.
  const tail = new Set((agentType === undefined ? agentContext.files : []).filter(isInTail).map(({ path }) => path));
  const onDemand = agentContext.files.filter(({ path, origin }) => origin === 'lazy' && !tail.has(path));
  const loaded = onDemand.filter((file) => file === onDemand.findLast(({ path }) => path === file.path));
  // An on-demand file that the last compaction only referred to may have loaded again since.
  const restored = agentContext.restoredFiles.filter(({ path }) => !loaded.some((file) => file.path === path));
  const touches = [...restored.map(({ path, at }) => ({ path, openedAt: at })), ...agentContext.touches].filter(
    ({ path, openedAt }) => openedAt !== undefined && !launch.has(path),
  );
  const isEdited = ({ path, at }: ContextFile): boolean => {
    const { mtimeMs = 0 } = context.files.stat(path) ?? {};
    return mtimeMs > at && mtimeMs <= Date.now();
  };
  const treatedAsOpened = loaded.filter((file) => isEdited(file) || !nodes.has(file.path));
  const opened = new Set([...touches, ...treatedAsOpened].map(({ path }) => path));
  const readTimes = new Map<string, number>();
  for (const { path, openedAt = 0 } of touches) if (openedAt < resumedAt) readTimes.set(path, openedAt);
  const lazy = loaded.flatMap(({ path }) => nodes.get(path) ?? []);
  const restorable = [...lazy, ...targets.filter(({ path }) => opened.has(path))];
  const fates = compactionFates(context, restorable, opened, readTimes);
  const returning = restorable.filter((_, index) => fates[index]?.fate === 'returns');
  return new Set([...launch, ...tail, ...returning.map(({ path }) => path)]);
}

/** The invoked skills that Claude Code will shorten or drop, read from disk, each with the time when it was invoked. */
function lostSkills({ context }: Loader, { skills }: AgentContext, resumedAt: number): [DeliverableFile, number][] {
  const known = skills.filter(({ at, restoredAt = Infinity }) => at > resumedAt || restoredAt < resumedAt);
  const restoredWhole = restoredSkills(known);
  return skills.flatMap((skill): [DeliverableFile, number][] => {
    const { path, at } = skill;
    const isExcluded = [...context.excludes, ...context.denials].some(({ covers }) => covers(path));
    const source = restoredWhole.includes(skill) || isExcluded ? undefined : context.files.read(path);
    if (source === undefined) return [];
    const text = source.slice(readFrontmatter(source, context.claudeCode)?.end ?? 0);
    return [[toDeliverable(context, { path, scope: skillScope(context, path), text, source }), at]];
  });
}

function skillScope({ managedDir, configDir }: Loader['context'], path: string): DeliverableFile['scope'] {
  if (isInside(path, managedDir)) return 'Managed';
  return isInside(path, configDir) ? 'User' : 'Project';
}

export interface CompactionInput {
  agentContext: AgentContext;
  resumedAt: number;
  /** The type of the subagent that compacts. */
  agentType?: string;
  listReads(): AgentRead[];
}

/** Plans what to send after a compaction: the configured files, then the others with the most recently needed first. */
export function planCompactionDelivery(
  loader: Loader,
  settings: DeliverySettings,
  input: CompactionInput,
): KeepDelivery {
  const { keep, root } = settings;
  const { agentContext, resumedAt, agentType, listReads } = input;
  const { context } = loader;
  const problems: string[] = [];
  const configured = [
    ...configuredFiles(loader, root, keep.always ?? [], 'keep.always', problems),
    ...configuredFiles(loader, root, subagentFileNames(keep, agentType ?? ''), 'keep.subagents', problems),
  ];
  const withRealPaths = withRealTouchPaths(loader, agentContext);
  const candidates = candidatesFor(loader, withRealPaths);
  const nodes = new Map(candidates.map(({ node }) => [node.path, node]));
  const needed = [...nodes.values()].flatMap((node): [DeliverableFile, number][] => {
    const rules = candidates.filter((each) => each.node.path === node.path).map(toOnDemandRule);
    const time = lastNeeded(withRealPaths, node.path, rules, context.cwd);
    return time === undefined ? [] : [[deliverableFromNode(context, node), time]];
  });
  const instructions = [...needed, ...lostSkills(loader, agentContext, resumedAt)];
  const holders = [...loader.launch.nodes, ...configured, ...needed.flatMap(([{ path }]) => nodes.get(path) ?? [])];
  const known = new Set([...holders, ...instructions.map(([file]) => file)].map(({ path }) => path));
  const targets = heldTargets(context, holders, agentContext, listReads).filter(({ node }) => !known.has(node.path));
  const targetFiles = targets.map(({ node, lastNeeded }): [DeliverableFile, number] => [
    deliverableFromNode(context, node),
    lastNeeded,
  ]);
  const byNeed = [...instructions, ...targetFiles].sort(([, a], [, b]) => b - a);
  const returning = pathsThatReturn(
    loader,
    input,
    nodes,
    targets.map(({ node }) => node),
  );
  if (agentType === undefined) {
    for (const { path } of loader.launch.nodes) returning.add(path);
    for (const { node, isJustRead } of targets) if (isJustRead) returning.add(node.path);
  }
  const wanted = [...configured.map((node) => deliverableFromNode(context, node)), ...byNeed.map(([file]) => file)];
  const lacking = wanted.filter(({ path }) => !returning.has(path));
  // Reading a target needs no approval, but sending it does. So the model is told to read an unapproved one again.
  const nameOnly = targetFiles.flatMap(([file]) =>
    lacking.includes(file) && settings.lacksApproval?.(file) ? [file.path] : [],
  );
  for (const path of nameOnly) problems.push(unapprovedTargetNotice(relative(context.root, path)));
  const options = { introduction: AFTER_COMPACTION, hooks: DELIVERY_HOOK_COUNTS.compaction, nameOnly };
  return packDelivery(lacking, settings, options, problems);
}

function unapprovedTargetNotice(name: string): string {
  return `${name} is behind a pointer, and its text is not approved. keep did not send it, and told Claude to read it again. To have it sent, name it in briefed approve.`;
}

/** A file that was touched through a symlink from outside the project gets the rules of its real path. */
function withRealTouchPaths({ context: { cwd, files } }: Loader, agentContext: AgentContext): AgentContext {
  const touches = agentContext.touches.map((touch) =>
    isInside(touch.path, cwd) ? touch : { ...touch, path: files.realPathSoFar(touch.path) },
  );
  return { ...agentContext, touches };
}

/** The on-demand files that Claude Code could load now for the folders in which the agent has touched files. */
function candidatesFor(loader: Loader, { files, touches }: AgentContext): OnDemandCandidate[] {
  const folders = new Set([loader.context.cwd, ...touches.map(({ path }) => dirname(path))]);
  const nearTouches = [...folders].flatMap((folder) => onDemandCandidates(loader, folder));
  const isFound = ({ path, origin }: ContextFile): boolean =>
    origin === 'launch' || basename(path) === 'SKILL.md' || nearTouches.some(({ node }) => isSamePath(node.path, path));
  // A fork's transcript does not show what was touched before its last compaction.
  const elsewhere = files.every(isFound)
    ? []
    : loader.scan().waiting.map(({ node, file }) => ({ node, base: file.base, scoped: file.scoped }));
  return [...nearTouches, ...elsewhere];
}

/** When a file in context was last needed, or 0 or -1 if that is unknown. Undefined if it is not in context. */
function lastNeeded(agentContext: AgentContext, path: string, rules: OnDemandRule[], cwd: string): number | undefined {
  const entries = agentContext.files.filter((file) => isSamePath(file.path, path));
  if (entries.length === 0 && !hasFileInContext(agentContext, path)) return undefined;
  const touched = agentContext.touches.findLast((touch) => rules.some(isTriggeredBy(cwd, touch.path)));
  if (touched) return touched.at;
  // A rule that the model only opened was perhaps being edited, not followed.
  if (entries.length === 0) return undefined;
  // A fork lacks the earlier touches, but the files that fitted in the last delivery were the most recently needed.
  return entries.every(({ origin }) => origin === 'named') ? -1 : 0;
}
