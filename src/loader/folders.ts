import { join, sep } from 'node:path';
import { foldersDownTo, isInside, isInsideAsSpelled, isSamePath } from '../base/paths.js';
import type { LaunchContext } from './launch-context.js';

// The names of instruction files, and the folders in which Claude Code looks for them.

export const CLAUDE_MD_NAMES = ['CLAUDE.md', join('.claude', 'CLAUDE.md')];
export const AGENTS_MD_NAMES = ['AGENTS.md', join('.claude', 'AGENTS.md')];
export const LOCAL_MD_NAME = 'CLAUDE.local.md';

/** Whether a folder is in the main checkout but outside the worktree nested in it. Only its CLAUDE.local.md loads. */
export function isAroundWorktree({ repository }: LaunchContext, folder: string): boolean {
  if (!repository || isSamePath(repository.main, repository.root) || !isInside(repository.root, repository.main))
    return false;
  return isInside(folder, repository.main) && !isInside(folder, repository.root);
}

/** Whether `folder` is the home folder and its `.claude` is skipped, because CLAUDE_CONFIG_DIR points elsewhere. */
export function skipsHomeDotClaude(context: LaunchContext, folder: string): boolean {
  const { claudeCode, home, configDir, cwd, root } = context;
  if (claudeCode.readsHomeDespiteConfigDir || !isSamePath(folder, home)) return false;
  return !isSamePath(configDir, join(home, '.claude')) && !isSamePath(home, cwd) && !isSamePath(home, root);
}

const WORKTREE_SEGMENTS = sep === '/' ? /\/\.claude\/worktrees\/[^/]+(?=\/)/g : /\\\.claude\\worktrees\\[^\\]+(?=\\)/g;

/** The path without the segments `.claude/worktrees/NAME` below the starting folder. */
export function asInMainCheckout(cwd: string, path: string): string {
  return isInside(path, cwd) ? cwd + path.slice(cwd.length).replace(WORKTREE_SEGMENTS, '') : path;
}

/** The folders strictly below `cwd`, down to `folder`. */
export function foldersBelow(cwd: string, folder: string): string[] {
  return foldersDownTo(folder).filter((each) => isInside(each, cwd) && !isSamePath(each, cwd));
}

/** The folders that a Read in `folder` searches. There are none if `folder` spells `cwd` in another case. */
export function searchedFolders(cwd: string, folder: string): string[] {
  return isInsideAsSpelled(folder, cwd) ? foldersBelow(cwd, folder) : [];
}

/** Like `searchedFolders`, but without the three folders of each `.claude/worktrees/NAME`, which Claude Code skips. */
export function nestedFolders(cwd: string, folder: string): string[] {
  const worktrees = [...(folder.slice(cwd.length) + sep).matchAll(WORKTREE_SEGMENTS)];
  return searchedFolders(cwd, folder).filter((nested) => {
    const end = nested.length - cwd.length;
    return !worktrees.some((match) => end > match.index && end <= match.index + match[0].length);
  });
}
