import { posix, win32 } from 'node:path';

/** A disk in memory with these paths. `aliases` are short names and mapped drives. `asked` lists the paths looked up. */
export function spellingDisk(platform, paths, { isCaseSensitive = false, links = {}, aliases = {} } = {}) {
  const { basename, dirname, join } = platform === 'win32' ? win32 : posix;
  const entries = new Set(paths);
  for (const path of entries) entries.add(dirname(path));
  const asked = [];
  const isSame = (a, b) => (isCaseSensitive ? a === b : a.toLowerCase() === b.toLowerCase());

  function entryAt(path) {
    asked.push(path);
    const named = dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
    const found = aliases[named] ?? [...entries].find((each) => isSame(each, named));
    if (!found) throw new Error(`${path} does not exist`);
    return found;
  }

  function realPath(path) {
    const entry = entryAt(path);
    return links[entry] ?? entry;
  }

  const list = (folder) =>
    [...entries].filter((each) => dirname(each) === realPath(folder)).map((each) => basename(each));
  return { platform, realPath, isLink: (path) => entryAt(path) in links, list, asked };
}
