import { basename, dirname, relative } from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { isInside, isSamePath } from '../base/paths.js';
import { compactionFates } from '../loader/compaction.js';
import type { InstructionNode } from '../loader/load-pass.js';
import type { Loader } from '../loader/loader.js';
import type { OnDemandCandidate } from '../loader/on-demand.js';
import { restoredSkills } from '../loader/skills/compaction.js';
import { type AgentContext, type ContextFile, hasFileInContext } from '../observe/sessions/agent-context.js';
import { TextCollector } from '../observe/sessions/texts.js';
import { configuredFiles, type DeliverySettings, packDelivery, subagentFileNames } from './configured.js';
import type { RuleFinder } from './gate.js';
import {
  deliverableFromNode,
  onDemandCandidates,
  skillTextOf,
  toDeliverable,
  toOnDemandRule,
} from './on-demand-rules.js';
import { heldTargets } from './pointer-targets.js';
import type { AgentHistory, KeepDelivery } from './route.js';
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
  const isInTail = ({ afterMessage, origin, rewrite }: ContextFile): boolean =>
    origin !== 'named' &&
    rewrite !== 'removed' &&
    afterMessage !== undefined &&
    afterMessage === agentContext.lastMessage;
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
  // A file that the mod has changed still takes a slot, but its text does not return.
  const rewritten = new Set(loaded.flatMap(({ path, rewrite }) => (rewrite ? path : [])));
  const returning = restorable.filter(({ path }, index) => fates[index]?.fate === 'returns' && !rewritten.has(path));
  return new Set([...launch, ...tail, ...returning.map(({ path }) => path)]);
}

/** The invoked skills that Claude Code will shorten or drop, read from disk, each with the time when it was invoked. */
function lostSkills({ context }: Loader, { skills }: AgentContext, resumedAt: number): [DeliverableFile, Need][] {
  const known = skills.filter(({ at, restoredAt = Infinity }) => at > resumedAt || restoredAt < resumedAt);
  const restoredWhole = restoredSkills(known);
  return skills.flatMap((skill): [DeliverableFile, Need][] => {
    const { path, at } = skill;
    const isExcluded = [...context.excludes, ...context.denials].some(({ covers }) => covers(path));
    const source = restoredWhole.includes(skill) || isExcluded ? undefined : context.files.read(path);
    if (source === undefined) return [];
    const text = skillTextOf(context, source);
    return [[toDeliverable(context, { path, scope: skillScope(context, path), text, source }), { at }]];
  });
}

function skillScope({ managedDir, configDir }: Loader['context'], path: string): DeliverableFile['scope'] {
  if (isInside(path, managedDir)) return 'Managed';
  return isInside(path, configDir) ? 'User' : 'Project';
}

interface CompactionInput extends AgentHistory {
  resumedAt: number;
  /** The type of the subagent that compacts. */
  agentType?: string;
}

/** When a file was last needed, or 0 or -1 if that is unknown. */
interface Need {
  at: number;
  /** True if it applies to a file that the model has changed. `at` is then the time of that change. */
  isForChange?: boolean;
}

function byUrgency(a: Need, b: Need): number {
  return Number(b.isForChange ?? false) - Number(a.isForChange ?? false) || b.at - a.at;
}

/**
 * Plans what to send after a compaction: the configured files, the rules of changed files, and then the others. The
 * most recently needed come first.
 */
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
  const onDisk = candidatesFor(loader, withRealPaths);
  const signed = signedCandidatesFor(settings, onDisk, withRealPaths);
  // A file applies by its signed patterns, but the gate must get the text on disk to record the replacement.
  const candidates = [...signed, ...onDisk.filter(({ node }) => !signed.some((each) => each.node.path === node.path))];
  const nodes = new Map([...signed, ...onDisk].map(({ node }) => [node.path, node]));
  const needed = [...nodes.values()].flatMap((node): [DeliverableFile, Need][] => {
    const rules = candidates.filter((each) => each.node.path === node.path).map(toOnDemandRule);
    const need = needFor({ ...input, agentContext: withRealPaths }, node.path, rules, context.cwd);
    return need ? [[deliverableFromNode(context, node), need]] : [];
  });
  const instructions = [...needed, ...lostSkills(loader, agentContext, resumedAt)];
  const holders = [...loader.launch.nodes, ...configured, ...needed.flatMap(([{ path }]) => nodes.get(path) ?? [])];
  const known = new Set([...holders, ...instructions.map(([file]) => file)].map(({ path }) => path));
  const targets = heldTargets(context, holders, agentContext, listReads).filter(({ node }) => !known.has(node.path));
  const targetFiles = targets.map(({ node, lastNeeded }): [DeliverableFile, Need] => [
    deliverableFromNode(context, node),
    { at: lastNeeded },
  ]);
  const byNeed = [...instructions, ...targetFiles].sort(([, a], [, b]) => byUrgency(a, b));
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
  return packDelivery(lacking, settings, 'compaction', { introduction: AFTER_COMPACTION, nameOnly }, problems);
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

function candidatesNear(finder: RuleFinder, touches: AgentContext['touches']): OnDemandCandidate[] {
  const folders = new Set([finder.context.cwd, ...touches.map(({ path }) => dirname(path))]);
  return [...folders].flatMap((folder) => onDemandCandidates(finder, folder));
}

/** The candidates that the signed versions give. Empty unless the gate would replace one of those on disk. */
function signedCandidatesFor(
  { signedRuleFinder }: DeliverySettings,
  onDisk: OnDemandCandidate[],
  { touches }: AgentContext,
): OnDemandCandidate[] {
  const texts = new TextCollector();
  const versions = uniqueBy(onDisk, ({ node }) => node.path).map(({ node: { path, scope, document } }) => ({
    path,
    scope,
    sourceSha256: texts.addSource(document.source),
  }));
  const finder = signedRuleFinder?.(versions);
  return finder ? candidatesNear(finder, touches) : [];
}

/** The on-demand files that Claude Code could load now for the folders in which the agent has touched files. */
function candidatesFor(loader: Loader, { files, touches }: AgentContext): OnDemandCandidate[] {
  const nearTouches = candidatesNear(loader, touches);
  const isFound = ({ path, origin }: ContextFile): boolean =>
    origin === 'launch' || basename(path) === 'SKILL.md' || nearTouches.some(({ node }) => isSamePath(node.path, path));
  // A fork's transcript does not show what was touched before its last compaction.
  const elsewhere = files.every(isFound)
    ? []
    : loader.scan().waiting.map(({ node, file }) => ({ node, base: file.base, scoped: file.scoped }));
  return [...nearTouches, ...elsewhere];
}

/** How urgently the agent needs an on-demand file. Undefined if it is not in context. */
function needFor(
  { agentContext, includesUnsent }: CompactionInput,
  path: string,
  rules: OnDemandRule[],
  cwd: string,
): Need | undefined {
  const entries = agentContext.files.filter((file) => isSamePath(file.path, path));
  const isHeld = entries.length > 0 || hasFileInContext(agentContext, path);
  if (!isHeld && !includesUnsent) return undefined;
  const touches = agentContext.touches.filter((touch) => rules.some(isTriggeredBy(cwd, touch.path)));
  if (!isHeld && touches.every(({ openedAt }) => openedAt === undefined)) return undefined;
  const changeTimes = touches.flatMap(({ changedAt }) => changedAt ?? []);
  if (changeTimes.length > 0) return { at: Math.max(...changeTimes), isForChange: true };
  const latest = touches.at(-1);
  if (latest) return { at: latest.at };
  // A rule that the model only opened was perhaps being edited, not followed.
  if (entries.length === 0) return undefined;
  // A fork lacks the earlier touches, but the files that fitted in the last delivery were the most recently needed.
  return { at: entries.every(({ origin }) => origin === 'named') ? -1 : 0 };
}
