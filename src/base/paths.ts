import { dirname, isAbsolute, type PlatformPath, posix, relative, sep, win32 } from 'node:path';

// Decides whether two paths name the same file, from their text alone. The rules come from the shape of a path and not
// from the current platform, because a ledger can hold paths from any machine. A Windows path has many spellings. A POSIX
// path has one, so where a volume ignores case, as on macOS, `disk-spelling.ts` supplies that one first.

/** A drive, a network share or a device. A ledger entry has `~` in place of the home folder. */
const WINDOWS_PATH = /^(?:[A-Za-z]:(?:[\\/]|$)|\\\\|\/\/[?.]\/|~[a-z]*\\)/;
/** A path with none of these parts is already in its normal form. */
const ABNORMAL_PART = /^[a-z]:|^\\\\|\/|\\\\|\\\.\.?(?:\\|$)|[\\:]$/;
/** Below this share, the names are those of a Linux file system. */
const WSL_SHARE = /^\\\\wsl(?:\$|\.localhost)\\[^\\]+/i;

export function isWindowsPath(path: string): boolean {
  return WINDOWS_PATH.test(path);
}

export function pathModuleFor(path: string): PlatformPath {
  return isWindowsPath(path) ? win32 : posix;
}

/**
 * A Windows path with a capital drive letter and backslashes, and without `\\?\`, `.`, `..` or a final separator. Names
 * keep their case. Any other path is returned as it is.
 */
export function normalPath(path: string): string {
  if (!isWindowsPath(path) || !ABNORMAL_PART.test(path)) return path;
  const plain = path
    .replaceAll('/', '\\')
    .replace(/^\\\\[?.]\\UNC\\/i, '\\\\')
    .replace(/^\\\\[?.]\\(?=[A-Za-z]:)/, '')
    .replace(/^[A-Za-z]:/, (drive) => `${drive.toUpperCase()}\\`);
  const normal = win32.normalize(plain);
  return normal === win32.parse(normal).root ? normal : normal.replace(/\\$/, '');
}

/** Lower case as Windows has it: only letters that form a pair are equal, so `ß` is not `ss` and `ı` is not `i`. */
export function foldCase(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  return text.replace(/[A-Z\u00c0-\uffff]/g, (letter) => {
    const lower = letter.toLowerCase();
    return lower.length === 1 && lower.toUpperCase() === letter ? lower : letter;
  });
}

/** The same string for every spelling of a path, as long as its normal form. Use it as a key, and never show or store it. */
export function pathKey(path: string): string {
  if (!isWindowsPath(path)) return path;
  const normal = normalPath(path);
  const foldedLength = WSL_SHARE.exec(normal)?.[0].length ?? normal.length;
  return foldCase(normal.slice(0, foldedLength)) + normal.slice(foldedLength);
}

export function isSamePath(a: string | undefined, b: string | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && isWindowsPath(a) && pathKey(a) === pathKey(b));
}

/** Like `isInside`, but both paths must have the same spelling. This is for imitating a program that compares so. */
export function isInsideAsSpelled(path: string, folder: string): boolean {
  if (!path.startsWith(folder)) return false;
  const separator = path[0] !== '/' && isWindowsPath(path) && path.includes('\\') ? '\\' : sep;
  const isSeparator = (character: string | undefined): boolean => character === '/' || character === separator;
  return path.length === folder.length || isSeparator(path[folder.length]) || isSeparator(folder.at(-1));
}

/** Whether `path` is `folder` or is below it. A POSIX path must be normalised. */
export function isInside(path: string, folder: string | undefined): boolean {
  return folder !== undefined && isInsideAsSpelled(pathKey(path), pathKey(folder));
}

/** `path` relative to `folder`, with its platform's separators. Empty for the folder itself, and undefined outside it. */
export function relativeIfInside(folder: string | undefined, path: string): string | undefined {
  if (folder === undefined || !isInside(path, folder)) return undefined;
  const rest = normalPath(path).slice(normalPath(folder).length);
  return rest[0] === pathModuleFor(path).sep ? rest.slice(1) : rest;
}

/** `path` relative to `folder`, with forward slashes. Undefined unless `path` is strictly below `folder`. */
export function pathBelow(folder: string | undefined, path: string): string | undefined {
  const rest = relativeIfInside(folder, path) || undefined;
  return isWindowsPath(path) ? rest?.replaceAll('\\', '/') : rest;
}

/** Like `pathBelow`, but returns a path outside the folder unchanged. */
export function relativeInside(folder: string | undefined, path: string): string {
  return pathBelow(folder, path) ?? path;
}

/** The inverse of `relativeInside`. */
export function absoluteFrom(folder: string | undefined, path: string): string {
  const isAnchored = pathModuleFor(path).isAbsolute(path) || path.startsWith('~/');
  return folder === undefined || isAnchored ? path : pathModuleFor(folder).join(folder, path);
}

/**
 * The Windows path that Git Bash means by `/c/work`, `/cygdrive/c/work` or `//server/share`. Any other path is returned as
 * it is. Use this only where Git Bash reads the path: to other programs, `/c/work` is `\c\work` on the current drive.
 */
export function fromGitBashPath(path: string): string {
  const [, drive, rest = ''] = /^(?:(?:\/proc)?\/cygdrive)?\/([A-Za-z])(\/.*)?$/s.exec(path) ?? [];
  if (drive) return normalPath(`${drive}:/${rest}`);
  return /^\/\/[^/]+\/[^/]/.test(path) ? normalPath(path.replaceAll('/', '\\')) : path;
}

/** The ancestors of `folder` from the top down, then `folder`. The root is left out: Claude Code never reads it. */
export function foldersDownTo(folder: string): string[] {
  const parentOf = isWindowsPath(folder) ? win32.dirname : dirname;
  const folders: string[] = [];
  for (let current = folder; parentOf(current) !== current; current = parentOf(current)) folders.push(current);
  return folders.reverse();
}

/** Replaces the current platform's separator, so it also works on a relative path. */
export function withSlashes(path: string): string {
  return sep === '/' ? path : path.replaceAll(sep, '/');
}

/** A path for display: relative inside the repository, starting with `~` in the home folder, and otherwise absolute. */
export function shortPath(path: string, { cwd, root, home }: { cwd: string; root: string; home: string }): string {
  if (!isAbsolute(path)) return path;
  if (isInside(path, root)) return withSlashes(relative(normalPath(cwd), normalPath(path))) || '.';
  const inHome = relativeIfInside(home, path);
  return inHome === undefined ? path : withSlashes(`~/${inHome}`);
}
