import { isInside, normalPath, pathModuleFor } from './paths.js';

// On Windows, looking at a network path contacts its server and offers it the user's credentials. The model can name any
// server in a call, and hooks run before the user is asked whether to allow that call.

/** Whether a path is on a network share that holds none of `ownFolders`. */
export function isOnOtherShare(path: string, ownFolders: string[], platform: string = process.platform): boolean {
  if (platform !== 'win32' || !/^(?:[\\/]{2}|[\\/]\?\?[\\/])/.test(path)) return false;
  const normal = normalPath(path.replaceAll('/', '\\').replace(/^\\\?\?\\/, '\\\\?\\'));
  const share = pathModuleFor(normal).parse(normal).root;
  return normal.startsWith('\\\\') && !ownFolders.some((folder) => isInside(folder, share));
}

/** Undefined in a command, where the paths come from the user. */
let sessionFolders: Set<string> | undefined;

/** Limits this process to the shares of the folders that its session uses. A hook's process serves one session. */
export function allowSharesOf(folders: string[]): void {
  sessionFolders = new Set([...(sessionFolders ?? []), ...folders]);
}

/** False for a path that a hook must treat as missing, without asking the disk. */
export function mayLookAt(path: string, platform: string = process.platform): boolean {
  return platform !== 'win32' || !sessionFolders || !isOnOtherShare(path, [...sessionFolders], platform);
}
