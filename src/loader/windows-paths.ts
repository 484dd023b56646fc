import { win32 } from 'node:path';
import { isInsideAsSpelled, isWindowsPath, relativeIfInside } from '../base/paths.js';

// How Claude Code reads and compares paths on Windows. See docs/loader/windows.md.

export function withCapitalDrive(path: string): string {
  return path.replace(/^[a-z](?=:(?:[\\/]|$))/, (letter) => letter.toUpperCase());
}

/** `path` with the drive letter in the case that `other` gives it, if both are on one drive. */
export function withDriveSpelledAs(other: string, path: string): string {
  const drive = /^[a-z]:/i.exec(other)?.[0];
  return drive && path.slice(0, 2).toUpperCase() === drive.toUpperCase() ? drive + path.slice(2) : path;
}

/** `/c/work` is `C:\work`. Any other path that starts with a separator gets no drive, so it lies in no working folder. */
export function expandRootedPath(name: string): string {
  return win32.normalize(name.replace(/^\/([a-z])\//i, (_, letter: string) => `${letter.toUpperCase()}:/`));
}

/** A Windows path without a drive letter, such as `\work\a.md`, is on the drive of the starting folder. */
export function withDriveOf(cwd: string, path: string): string {
  return /^\\[^\\]/.test(path) ? win32.resolve(cwd, path) : path;
}

/** Whether a Read of `path` is within a working folder. The case of the drive letter does not count, but that of names does. */
export function isInWorkingFolder(path: string, folder: string): boolean {
  return isInsideAsSpelled(withCapitalDrive(path), withCapitalDrive(folder));
}

/** A path inside `folder`, with that part spelled as `folder` is. Any other path is returned as it is. */
export function spelledFrom(folder: string, path: string): string {
  const rest = isWindowsPath(folder) ? relativeIfInside(folder, path) : undefined;
  return rest === undefined ? path : win32.join(folder, rest);
}

/** `c/work/a.md` for `C:\work\a.md`. A permission rule that starts with `//` is matched against this. */
export function belowAllDrives(path: string): string {
  return path
    .replaceAll('\\', '/')
    .replace(/^([a-z]):/i, '$1')
    .replace(/^\/+/, '');
}

/**
 * The pattern of a permission rule in its portable form. Backslashes are separators only after a leading drive, `~\` or `\`.
 * A final backslash escapes the rule's closing parenthesis.
 */
export function portableRulePattern(written: string): string {
  if (!/^(?:[a-z]:[\\/]|~?\\)/i.test(written) || /[^\\]\\$/.test(written)) return written;
  return written.replaceAll('\\', '/').replace(/^([a-z]):/i, '//$1');
}
