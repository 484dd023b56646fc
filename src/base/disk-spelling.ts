import { lstatSync, readdirSync, realpathSync } from 'node:fs';
import { posix, win32 } from 'node:path';
import { mayLookAt } from './network-share.js';
import { orUndefined } from './or-undefined.js';
import { normalPath } from './paths.js';

// Asks the disk how it spells a path. Do this once, where a path comes in from a hook, a transcript, an editor or a user.

/** Each function throws if the path does not exist. */
export interface SpellingDisk {
  platform: string;
  realPath(path: string): string;
  isLink(path: string): boolean;
  list(folder: string): string[];
}

export const localSpellingDisk: SpellingDisk = {
  platform: process.platform,
  realPath: (path) => realpathSync.native(path),
  isLink: (path) => lstatSync(path).isSymbolicLink(),
  list: (folder) => readdirSync(folder),
};

/** Whether the platform's usual volumes accept several spellings of a name. */
export function hasOtherSpellings({ platform }: Pick<SpellingDisk, 'platform'> = localSpellingDisk): boolean {
  return platform === 'win32' || platform === 'darwin';
}

/** macOS also ignores the form of accents. */
function looseName(name: string): string {
  return name.normalize().toUpperCase();
}

function findAlike(disk: SpellingDisk, folder: string, name: string): string | undefined {
  const names = orUndefined(() => disk.list(folder)) ?? [];
  return names.includes(name) ? name : names.find((each) => looseName(each) === looseName(name));
}

/** The name under which `folder` lists the entry that `name` opens. Undefined if it opens none. */
function listedName(disk: SpellingDisk, folder: string, name: string): string | undefined {
  const { basename, join } = disk.platform === 'win32' ? win32 : posix;
  const path = join(folder, name);
  const isLink = orUndefined(() => disk.isLink(path));
  if (isLink === undefined) return undefined;
  // A link's real path has the name of its target.
  const real = isLink ? undefined : orUndefined(() => basename(disk.realPath(path)));
  const mayBeShortName = disk.platform === 'win32' && name.includes('~');
  return real && (mayBeShortName || looseName(real) === looseName(name)) ? real : findAlike(disk, folder, name);
}

/** Most Windows programs ignore the dots and spaces that end a name, and `::$DATA` names the file's own content. */
function withoutIgnoredEnding(name: string): string {
  return name.replace(/::\$DATA$/i, '').replace(/(?<![. ])[. ]+$/, '') || name;
}

function spellName(disk: SpellingDisk, folder: string, name: string): string {
  const plainName = disk.platform === 'win32' ? withoutIgnoredEnding(name) : name;
  // Some programs can create a name with such an ending, and it is then an entry of its own.
  const literal = plainName === name ? undefined : findAlike(disk, folder, name);
  return literal ?? listedName(disk, folder, plainName) ?? plainName;
}

/**
 * An absolute path as the disk spells it: with the stored letter case, long names for 8.3 names, and the target of a
 * mapped drive. Symlinks are not followed, and the part that does not exist keeps its spelling. On Linux this is `path`.
 * @param known The results of earlier calls, for a caller that asks about many paths at one time.
 */
export function diskSpelling(path: string, disk = localSpellingDisk, known = new Map<string, string>()): string {
  if (!hasOtherSpellings(disk)) return path;
  const isWindows = disk.platform === 'win32';
  const { isAbsolute, join, parse, sep } = isWindows ? win32 : posix;
  // On Windows, a path with one leading separator is not complete without the current drive.
  if (!isAbsolute(path) || (isWindows && /^[\\/](?![\\/])/.test(path))) return path;
  const normal = isWindows ? normalPath(path.replaceAll('/', '\\')) : path;
  if (!mayLookAt(normal, disk.platform)) return normal;
  const remembered = known.get(normal);
  if (remembered !== undefined) return remembered;
  if (known.size === 0 && orUndefined(() => disk.realPath(normal)) === normal) return normal;

  const { root } = parse(normal);
  let written = root;
  let spelled = known.get(root) ?? normalPath(orUndefined(() => disk.realPath(root)) ?? root);
  known.set(root, spelled);
  for (const name of normal.slice(root.length).split(sep).filter(Boolean)) {
    written = join(written, name);
    spelled = known.get(written) ?? join(spelled, spellName(disk, spelled, name));
    known.set(written, spelled);
  }
  return spelled;
}
