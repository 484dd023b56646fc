import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { foldersDownTo, isSamePath, pathBelow } from '../../base/paths.js';
import type { JudgedFile } from './judge.js';
import { isFolderProject, type ResolvedBases } from './manifest-paths.js';
import { isRootedInHome, pathInHome } from './ownership.js';

// A session that starts in the home folder, or in a folder such as ~/code, loads the files of the repositories below
// it. Each of those files is judged by its own repository's manifest.

/** A project's name is its absolute path, but a collector stores the root with `~` for the home folder. */
function isNamedAfterRoot(project: string, root: string): boolean {
  if (!root.startsWith('~/')) return isSamePath(project, root);
  return isFolderProject(project) && project.replaceAll('\\', '/').endsWith(root.slice(1));
}

/** Whether a session's root is a plain folder or the home folder. Only then do the manifests below it count. */
export function isOutsideRepositories(project: string | undefined, bases: ResolvedBases): boolean {
  return bases.root !== undefined && (isNamedAfterRoot(project ?? '', bases.root) || isRootedInHome(bases));
}

/** Whether a file has a scope that a repository's manifest can approve. */
export function mayBelongToCheckout({ scope }: Pick<JudgedFile, 'scope'>): boolean {
  return scope === 'Project' || scope === 'Local';
}

/** The roots of the checkouts that have a manifest and lie between a session's root and a file, innermost first. */
export function checkoutsAround(path: string, sessionRoot: string | undefined): string[] {
  return foldersDownTo(dirname(path))
    .filter((folder) => pathBelow(sessionRoot, folder))
    .filter((folder) => existsSync(join(folder, '.git')) && existsSync(join(folder, '.claude', 'briefed.lock')))
    .reverse();
}

/** A path with slashes and with `~` for the home folder, so that it reads the same on a collector. */
export function portablePath(path: string, bases: ResolvedBases): string {
  const name = pathInHome(path, bases);
  return name === undefined ? path.replaceAll('\\', '/') : `~/${name}`;
}

/** The part of `path` that is the checkout with this portable path. Undefined if `path` is outside that checkout. */
export function rootOfCheckout(checkout: string, path: string, bases: ResolvedBases): string | undefined {
  const rest = pathBelow(checkout, portablePath(path, bases));
  return rest ? path.slice(0, -rest.length - 1) : undefined;
}
