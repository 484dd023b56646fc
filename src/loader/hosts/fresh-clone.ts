import { basename, dirname, extname, join, parse, resolve, sep } from 'node:path';
import { compareText } from '../../base/collections.js';
import { foldersDownTo, isInside, pathKey } from '../../base/paths.js';
import { isGitIgnored } from '../gitignore.js';
import type { FileStat, Host, Machine } from '../host.js';
import { HostFiles } from '../host-files.js';
import { findRepository } from '../repository.js';

const FOLDER: FileStat = { kind: 'directory', size: 0, mtimeMs: 0 };
const EMPTY_FILE: FileStat = { kind: 'file', size: 0, mtimeMs: 0 };

function isLocalFile(path: string): boolean {
  return basename(path) === 'CLAUDE.local.md' || path.endsWith(`${sep}.claude${sep}settings.local.json`);
}

/**
 * Shows the repository as a fresh clone on any machine would have it. There is no environment, no home folder, nothing
 * outside the repository and no git-ignored local file, and folders are listed in name order. The target of a symlink
 * that leaves the repository exists, but is empty. `cwd` is the real path of the starting folder.
 */
export function asFreshClone({ host, cache }: Machine, cwd: string): Machine {
  const files = new HostFiles(host);
  const root = findRepository(files, cwd)?.root ?? cwd;
  const placeholders = new Map<string, FileStat>(
    [parse(root).root, ...foldersDownTo(dirname(root))].map((folder) => [pathKey(folder), FOLDER]),
  );

  const confined: Host = {
    lstat(path) {
      if (!isInside(path, root)) return placeholders.get(pathKey(path));
      const stat = host.lstat(path);
      return stat && isLocalFile(path) && isGitIgnored(files, root, path) ? undefined : stat;
    },
    read: (path) => (isInside(path, root) ? host.read(path) : ''),
    list(path, diskOrder) {
      const entries = isInside(path, root) ? host.list(path, false) : [];
      return diskOrder ? entries.toSorted((a, b) => compareText(a.name, b.name)) : entries;
    },
    readLink(path) {
      const written = host.readLink(path);
      const target = resolve(dirname(path), written);
      if (isInside(target, root)) return written;
      // An absolute link may come back into the repository by way of another link.
      const real = files.realPath(target);
      if (real && isInside(real, root)) return real;
      for (const folder of foldersDownTo(dirname(target))) placeholders.set(pathKey(folder), FOLDER);
      const key = pathKey(target);
      if (!placeholders.has(key)) placeholders.set(key, extname(path) ? EMPTY_FILE : FOLDER);
      return target;
    },
  };
  const nowhere = join(parse(root).root, '~');
  return {
    host: confined,
    env: {},
    home: nowhere,
    managedDir: join(nowhere, 'managed'),
    isFreshClone: true,
    cache,
  };
}
