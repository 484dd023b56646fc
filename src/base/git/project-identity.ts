import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { unique } from '../collections.js';
import { readTextFile } from '../disk.js';
import { diskSpelling } from '../disk-spelling.js';
import { orUndefined } from '../or-undefined.js';
import { findGitDirs } from './git-dir.js';
import { originProjectNames } from './remote.js';

// The recorder runs this on every event, so it reads files directly and does not start git.

export interface ProjectIdentity {
  /** The `origin` remote as host and path. The fallbacks are git's common directory, and then the folder. */
  project: string;
  /** Other spellings of `project` on this machine, such as one with an SSH host alias. */
  aliases?: string[];
  /** The root of the worktree. Outside git, the folder itself. */
  root: string;
  /** Git's common directory, which names the project for as long as it has no `origin`. */
  commonDir?: string;
}

export function findWorktreeRoot(cwd: string): string | undefined {
  if (existsSync(join(cwd, '.git'))) return cwd;
  return cwd === dirname(cwd) ? undefined : findWorktreeRoot(dirname(cwd));
}

/** The project that a folder belongs to. The folder need not exist, since a worktree may have been removed. */
export function identifyProject(folder: string): ProjectIdentity {
  const cwd = diskSpelling(folder);
  const root = findWorktreeRoot(cwd);
  if (root === undefined) return { project: cwd, root: cwd };
  const commonDir = diskSpelling(findGitDirs(root, readTextFile).commonDir);
  const config = readTextFile(join(commonDir, 'config')) ?? '';
  // `homedir` throws if HOME is unset and the user has no passwd entry, as in a container.
  const [project = commonDir, ...aliases] = originProjectNames(config, orUndefined(homedir));
  return { project, root, commonDir, ...(aliases.length > 0 && { aliases }) };
}

export function isLinkedWorktree(root: string): boolean {
  return /[\\/]worktrees[\\/]/.test(findGitDirs(root, readTextFile).pointer ?? '');
}

/** A project's names, including the ones that it had before it became a repository or gained a remote. */
export function currentProjectNames({ project, aliases = [], commonDir = project, root }: ProjectIdentity): string[] {
  return unique([project, ...aliases, commonDir, root]);
}
