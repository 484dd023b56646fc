import { join, resolve } from 'node:path';
import { findGitDirs, mainCheckoutOf } from '../base/git/git-dir.js';
import { foldersDownTo } from '../base/paths.js';
import type { HostFiles } from './host-files.js';
import { withCapitalDrive, withDriveSpelledAs } from './windows-paths.js';

export interface Repository {
  /** The nearest folder that holds `.git`. */
  root: string;
  /** For a linked worktree the main checkout, or the bare repository; otherwise `root`. */
  main: string;
  /** The git directory that all worktrees share. */
  commonDir: string;
}

export function findRepository(files: HostFiles, cwd: string): Repository | undefined {
  const root = foldersDownTo(cwd).findLast((folder) => files.stat(join(folder, '.git')));
  if (root === undefined) return undefined;
  const { gitDir, commonDir } = findGitDirs(root, (path) => files.read(path));
  // A submodule has no separate common directory, and a worktree's git directory must point back to its `.git` file.
  const backLink = commonDir !== gitDir && files.read(join(gitDir, 'gitdir'))?.trim();
  const linked = backLink && files.realPath(resolve(gitDir, backLink));
  const isWorktree = linked && withCapitalDrive(linked) === withCapitalDrive(join(root, '.git'));
  if (!isWorktree) return { root, main: root, commonDir: gitDir };
  return { root, main: withDriveSpelledAs(root, mainCheckoutOf(commonDir) ?? commonDir), commonDir };
}
