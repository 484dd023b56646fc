import { type Dirent, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { mayLookAt } from '../../base/network-share.js';
import { orUndefined } from '../../base/or-undefined.js';

const MAX_LINKS = 40;
/** These folders can be huge, and do not hold the project's own files. */
const SKIPPED_FOLDERS = new Set(['.git', 'node_modules']);

export function pathKind(path: string): 'folder' | 'file' | undefined {
  if (!mayLookAt(path)) return undefined;
  const stats = orUndefined(() => statSync(path, { throwIfNoEntry: false }));
  return stats && (stats.isDirectory() ? 'folder' : 'file');
}

/** The real path that a write would change, even if the file, its folders or a symlink's target do not exist yet. */
export function realWritePath(path: string, links = 0): string {
  if (!mayLookAt(path)) return path;
  const real = orUndefined(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const folder = realWritePath(dirname(path), links);
  const target = links < MAX_LINKS ? orUndefined(() => readlinkSync(path)) : undefined;
  return target === undefined ? join(folder, basename(path)) : realWritePath(resolve(folder, target), links + 1);
}

/** The real path of a directory entry itself, without following it if it is a link. */
export function entryPath(path: string): string {
  return join(realWritePath(dirname(path)), basename(path));
}

function listFolder(folder: string): Dirent[] {
  if (!mayLookAt(folder)) return [];
  return orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

function* entriesBelow(top: string): Iterable<{ path: string; isSearched: boolean }> {
  const folders = [top];
  for (const folder of folders) {
    for (const entry of listFolder(folder)) {
      const path = join(folder, entry.name);
      const isSearched = entry.isDirectory() && !SKIPPED_FOLDERS.has(entry.name);
      yield { path, isSearched };
      if (isSearched) folders.push(path);
    }
  }
}

/** Everything below a folder, nearest first, without following symlinks. */
export function* pathsBelow(top: string): Iterable<string> {
  if (!SKIPPED_FOLDERS.has(basename(top))) for (const { path } of entriesBelow(top)) yield path;
}

function foldersFrom(top: string): string[] {
  return [top, ...[...entriesBelow(top)].filter(({ isSearched }) => isSearched).map(({ path }) => path)];
}

/** The existing paths that a shell wildcard matches. A cmdlet's wildcards ignore letter case, and match a leading dot. */
export function expandWildcard(pattern: string, isOfCmdlet = false): string[] {
  const { root } = parse(pattern);
  let paths = [root];
  const names = pattern.slice(root.length).split('/');
  for (const [index, name] of names.entries()) {
    if (name === '**' && index < names.length - 1) paths = paths.flatMap(foldersFrom);
    else if (name === '**') paths = paths.flatMap((path) => [path, ...pathsBelow(path)]);
    else if (!/[*?[{]/.test(name)) paths = paths.map((path) => join(path, name.replace(/\\(.)/g, '$1')));
    else {
      // The library is loaded on demand, because most commands have no wildcard.
      const picomatch: typeof import('picomatch') = require('picomatch');
      const matches = picomatch(name, { posix: true, windows: false, nocase: isOfCmdlet, dot: isOfCmdlet });
      paths = paths.flatMap((path) =>
        listFolder(path).flatMap((each) => (matches(each.name) ? [join(path, each.name)] : [])),
      );
    }
  }
  return paths.filter(pathKind);
}
