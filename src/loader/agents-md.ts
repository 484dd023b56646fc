import { dirname, join, sep } from 'node:path';
import { addIfNew, groupBy } from '../base/collections.js';
import { foldersDownTo, isInside, isSamePath } from '../base/paths.js';
import { AGENTS_MD_NAMES, CLAUDE_MD_NAMES, isAroundWorktree, searchedFolders, skipsHomeDotClaude } from './folders.js';
import type { LaunchContext } from './launch-context.js';
import {
  asSkipped,
  type InstructionNode,
  importRootOf,
  type LaunchFiles,
  LoadPass,
  type SkipReason,
} from './load-pass.js';
import type { OnDemandCandidate } from './on-demand.js';
import type { SkippedFile } from './types.js';

// A built-in plugin loads AGENTS.md, with its own rules for order and duplicates. See docs/loader/launch.md.

function isProjectFile({ scope }: InstructionNode): boolean {
  return scope === 'Project' || scope === 'Local';
}

function globalClaudeMdPaths({ managedDir, configDir }: LaunchContext): string[] {
  return [managedDir, configDir].map((folder) => join(folder, 'CLAUDE.md'));
}

/** A rule that is named CLAUDE.md, or links to such a file, hides AGENTS.md as a real CLAUDE.md does. */
function isRuleNamedClaudeMd({ kind, scope, path }: InstructionNode): boolean {
  return kind === 'rule' && scope === 'Project' && /[\\/]CLAUDE(?:\.local)?\.md$/.test(path);
}

/** A folder's CLAUDE.md and CLAUDE.local.md files with their imports, even if `--setting-sources` leaves them out. */
function claudeMdsOfFolder(context: LaunchContext, folder: string, pass = new LoadPass(context)): InstructionNode[] {
  const holdsUserFiles = isSamePath(join(folder, '.claude'), context.configDir) && context.sources.has('user');
  const names = holdsUserFiles || skipsHomeDotClaude(context, folder) ? ['CLAUDE.md'] : CLAUDE_MD_NAMES;
  return [...pass.readClaudeMds(folder, isAroundWorktree(context, folder) ? [] : names), ...pass.readLocalMd(folder)];
}

function findHidingFile(context: LaunchContext, loaded: InstructionNode[]): string | undefined {
  if (context.agentsMode.value !== 'claude-md-or-agents-md') return undefined;
  const folders = foldersDownTo(context.cwd).reverse();
  const claudeMds = folders.flatMap((folder) => claudeMdsOfFolder(context, folder));
  const rules = loaded.filter((node) => isRuleNamedClaudeMd(node) && folders.includes(owningFolder(node, loaded)));
  // A link to the user's or the managed CLAUDE.md hides nothing, unless that file loads as a project file.
  const projectPaths = loaded.filter(isProjectFile).map(({ realPath }) => realPath);
  const exempt = globalClaudeMdPaths(context).filter((path) => !projectPaths.includes(path));
  return [...claudeMds, ...rules].find(({ parent, realPath }) => !parent && !exempt.includes(realPath))?.path;
}

/** Why no AGENTS.md loads, at launch or on demand. */
function agentsMdSkipReason(context: LaunchContext, hiddenBy: string | undefined): SkipReason | undefined {
  const { readsAgentsMd, version } = context.claudeCode;
  if (!readsAgentsMd) return { cause: 'old-version', by: version };
  const { value, by, source } = context.agentsMode;
  if (value === 'claude-md' || value === 'managed-only') return { cause: 'agents-md-off', by, source };
  if (!context.sources.has('project')) return { cause: 'source-off', by: 'project' };
  return hiddenBy ? { cause: 'hidden', by: hiddenBy } : undefined;
}

/** Drops each file that has the path of a loaded file or the text of a loaded project file, or links to a global CLAUDE.md. */
function withoutDuplicates(
  nodes: InstructionNode[],
  loaded: InstructionNode[],
  skipped: SkippedFile[],
): InstructionNode[] {
  return nodes.filter(({ path, realPath, scope, document }) => {
    const text = document.text.trim();
    const original = loaded.find((other) => {
      if (other.path === path) return true;
      if (isProjectFile(other)) return other.document.text.trim() === text;
      return other.kind === 'claude-md' && other.path === realPath;
    });
    if (original && original.path !== path) skipped.push({ path, cause: 'duplicate', by: original.path, scope });
    return !original;
  });
}

/** The file that Claude Code reports as an import's parent. Below an AGENTS.md it reports the AGENTS.md, at any depth. */
function reportedImporterOf(node: InstructionNode | undefined): string | undefined {
  const root = node?.parent && importRootOf(node);
  return (root?.kind === 'agents-md' ? root : node?.parent)?.path;
}

/**
 * The folder that a launch file belongs to. An import belongs with its topmost importer among `nodes`, and a file
 * inside `.claude` belongs to the folder that holds `.claude`.
 */
function owningFolder(node: InstructionNode, nodes: InstructionNode[]): string {
  let path = reportedImporterOf(node) ?? node.path;
  const seen = new Set<string>();
  while (addIfNew(seen, path)) {
    const importer = reportedImporterOf(nodes.find((other) => other.path === path));
    if (importer && !seen.has(importer)) path = importer;
  }
  const dotClaude = path.lastIndexOf(`${sep}.claude${sep}`);
  return dotClaude < 0 ? dirname(path) : path.slice(0, dotClaude);
}

/** Inserts each folder's AGENTS.md files and their imports before the first project file from a deeper folder. */
function interleave(agentsMds: InstructionNode[], others: InstructionNode[]): InstructionNode[] {
  const nodes = [...others];
  for (const [folder, group] of groupBy(agentsMds, (node) => owningFolder(node, []))) {
    const isDeeper = (other: string): boolean => other !== folder && isInside(other, folder);
    const index = nodes.findIndex((node) => isProjectFile(node) && isDeeper(owningFolder(node, nodes)));
    // At launch, Claude Code ignores the `paths` of these files.
    const unscoped = group.map((node) => ({ ...node, document: { ...node.document, globs: undefined } }));
    nodes.splice(index < 0 ? nodes.length : index, 0, ...unscoped);
  }
  return nodes;
}

/** Adds the AGENTS.md files of the starting folder and its ancestors to the other launch files. `memory` comes last. */
export function withAgentsMd(context: LaunchContext, others: LaunchFiles, memory: InstructionNode[]): LaunchFiles {
  const { nodes, skipped } = others;
  const agentsHiddenBy = findHidingFile(context, nodes);
  const isApproved = (): boolean => context.externalImportsApproved;
  const pass = new LoadPass(context, isApproved, skipped);

  const agentsMds = foldersDownTo(context.cwd).flatMap((folder) => {
    let reason = agentsMdSkipReason(context, agentsHiddenBy);
    if (isAroundWorktree(context, folder)) reason ??= { cause: 'worktree' };
    if (reason) {
      skipped.push(...asSkipped(new LoadPass(context, isApproved).readAgentsMds(folder), reason));
      return [];
    }
    const names = skipsHomeDotClaude(context, folder) ? ['AGENTS.md'] : AGENTS_MD_NAMES;
    return withoutDuplicates(pass.readAgentsMds(folder, names), [...nodes, ...memory], skipped);
  });
  return { nodes: [...interleave(agentsMds, nodes), ...memory], skipped, agentsHiddenBy };
}

/** The AGENTS.md files that a successful Read of a file in `folder` can load. */
export function nestedAgentsMds(
  context: LaunchContext,
  launch: LaunchFiles,
  folder: string,
  skipped: SkippedFile[] = [],
): OnDemandCandidate[] {
  const folders = searchedFolders(context.cwd, folder);
  if (!folders.some((base) => AGENTS_MD_NAMES.some((name) => context.files.stat(join(base, name))))) return [];
  // A CLAUDE.md counts only in the first folder that reaches it. The user's and the managed CLAUDE.md never count.
  const claudeMdPass = new LoadPass(context);
  for (const path of globalClaudeMdPaths(context)) claudeMdPass.markAsRead(path);
  const claudeMds = folders.map((base) => claudeMdsOfFolder(context, base, claudeMdPass));
  const loaded = [...launch.nodes, ...claudeMds.flat()];
  const pass = new LoadPass(context, () => context.externalImportsApproved);

  return folders.flatMap((base, index) => {
    // A hidden AGENTS.md is still read, so an import that it shares with a deeper AGENTS.md does not load there either.
    const nodes = pass.readAgentsMds(base);
    const failures = pass.skipped.splice(0);
    const hiddenBy = context.agentsMode.value === 'claude-md-or-agents-md' ? claudeMds[index]?.[0]?.path : undefined;
    const reason = agentsMdSkipReason(context, hiddenBy ?? launch.agentsHiddenBy);
    skipped.push(...(reason ? asSkipped(nodes, reason) : failures));
    return reason ? [] : withoutDuplicates(nodes, loaded, skipped).map((node) => ({ node, base, scoped: false }));
  });
}
