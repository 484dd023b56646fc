import { dirname } from 'node:path';
import { foldersDownTo, isInsideAsSpelled } from '../base/paths.js';
import { asInMainCheckout, isAroundWorktree, nestedFolders, skipsHomeDotClaude } from './folders.js';
import type { LaunchContext } from './launch-context.js';
import { type InstructionNode, isUnscoped, LoadPass } from './load-pass.js';
import { matchesPatterns, pathForPatterns } from './patterns/match.js';
import type { SkippedFile } from './types.js';

/** A file that a trigger can load. */
export interface OnDemandCandidate {
  node: InstructionNode;
  /** The folder that the trigger must be in. */
  base: string;
  /** True when the trigger must also match the file's patterns. */
  scoped: boolean;
  /** True when a trigger in `.claude/worktrees/NAME` is matched as if it were in the main checkout. */
  matchesAsMainCheckout?: boolean;
}

export interface TriggeredCandidate extends OnDemandCandidate {
  /** The trigger's path as it was matched against the patterns. */
  relativePath?: string;
}

/** On demand, only the user's files may import from outside the starting folder, even if external imports are approved. */
export function onDemandPass(context: LaunchContext, skipped: SkippedFile[] = []): LoadPass {
  return new LoadPass(context, () => false, skipped);
}

function scopedCandidates(nodes: InstructionNode[], base: string): OnDemandCandidate[] {
  return nodes.filter((node) => !isUnscoped(node)).map((node) => ({ node, base, scoped: true }));
}

/** The managed and user rules that have `paths`. */
export function globalCandidates({ sources, cwd }: LaunchContext, pass: LoadPass): OnDemandCandidate[] {
  return scopedCandidates([...pass.readManagedRules(), ...(sources.has('user') ? pass.readUserRules() : [])], cwd);
}

/** The CLAUDE.md files and rules of a folder below the starting folder. */
export function nestedCandidates({ sources }: LaunchContext, pass: LoadPass, folder: string): OnDemandCandidate[] {
  const claudeMds = sources.has('project') ? pass.readClaudeMds(folder) : [];
  const localMd = sources.has('local') ? pass.readLocalMd(folder) : [];
  const rules = sources.has('project') ? pass.readProjectRules(folder) : [];
  const unscoped = [...claudeMds, ...localMd, ...rules.filter(isUnscoped)];
  return [...unscoped.map((node) => ({ node, base: folder, scoped: false })), ...scopedCandidates(rules, folder)];
}

/** The rules with `paths` in the starting folder and its ancestors. */
export function ancestorCandidates(context: LaunchContext, pass: LoadPass): OnDemandCandidate[] {
  return (context.sources.has('project') ? foldersDownTo(context.cwd) : [])
    .filter((folder) => !isAroundWorktree(context, folder) && !skipsHomeDotClaude(context, folder))
    .flatMap((folder) => scopedCandidates(pass.readProjectRules(folder), folder));
}

/** Every file except AGENTS.md that a trigger in `folder` can load, in order. */
export function candidatesIn(context: LaunchContext, folder: string): OnDemandCandidate[] {
  const pass = onDemandPass(context);
  const inMain = (candidate: OnDemandCandidate): OnDemandCandidate => ({ ...candidate, matchesAsMainCheckout: true });
  return [
    ...globalCandidates(context, pass).map(inMain),
    ...nestedFolders(context.cwd, folder).flatMap((nested) => nestedCandidates(context, pass, nested)),
    ...ancestorCandidates(context, pass).map(inMain),
  ];
}

/** The candidates that a trigger matches, including those that are already in context. */
export function filesTriggeredBy(context: LaunchContext, trigger: string): TriggeredCandidate[] {
  const pathInMain = isInsideAsSpelled(trigger, context.cwd) ? asInMainCheckout(context.cwd, trigger) : trigger;
  return candidatesIn(context, dirname(trigger)).flatMap((candidate) => {
    const { node, base, scoped, matchesAsMainCheckout } = candidate;
    const relativePath = pathForPatterns(base, matchesAsMainCheckout ? pathInMain : trigger);
    return !scoped || matchesPatterns(node.document.globs ?? [], relativePath) ? [{ ...candidate, relativePath }] : [];
  });
}
