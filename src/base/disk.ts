import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { orUndefined } from './or-undefined.js';

/** The text of a regular file of at most `maxBytes`. Undefined for anything else, such as a FIFO, which would block. */
export function readTextFile(path: string, maxBytes = Infinity): string | undefined {
  return orUndefined(() => {
    const stat = statSync(path);
    return stat.isFile() && stat.size <= maxBytes ? readFileSync(path, 'utf8') : undefined;
  });
}

const IN_USE_CODES = ['EPERM', 'EBUSY', 'EACCES'];
const IN_USE_WAIT_MS = 2000;

/**
 * Windows refuses to replace, rename or remove a file that another process has open, such as a parallel hook or a virus
 * scanner. That is usually over within milliseconds. Elsewhere these errors are permanent, and are thrown at once.
 */
export function retryWhileInUse(action: () => void, platform: string = process.platform): void {
  for (let waitedMs = 0; ; ) {
    try {
      action();
      return;
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      if (platform !== 'win32' || !IN_USE_CODES.includes(code) || waitedMs >= IN_USE_WAIT_MS) throw error;
    }
    const pauseMs = 1 + Math.random() * Math.min(waitedMs, 50);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    waitedMs += pauseMs;
  }
}

export function renamePath(from: string, to: string): void {
  retryWhileInUse(() => renameSync(from, to));
}

export function removePath(path: string, options?: { recursive?: boolean; force?: boolean }): void {
  retryWhileInUse(() => rmSync(path, options));
}

export function removeEmptyFolder(path: string): void {
  retryWhileInUse(() => rmdirSync(path));
}

interface ReplaceOptions {
  /** Whether to wait until the content is on the disk. The default is true; hooks turn it off to save time. */
  flush?: boolean;
  /** The temporary file to use, which must be in the same folder. */
  temporary?: string;
}

/**
 * Writes a file atomically: if this throws, the file is unchanged. A symlink is followed, unless it is broken. An
 * existing file keeps its owner and group where that is permitted, and keeps its mode unless `mode` is given.
 */
export function replaceFile(path: string, content: string | Buffer, mode?: number, options: ReplaceOptions = {}): void {
  const existing = orUndefined(() => statSync(path, { throwIfNoEntry: false }));
  const target = existing ? realpathSync(path) : path;
  const { flush = true, temporary = `${target}.${process.pid}${Math.floor(Math.random() * 1e9)}` } = options;
  const newMode = mode ?? existing?.mode;
  try {
    writeFileSync(temporary, content, { flag: 'wx', mode: newMode, flush });
    // Any member may set the group, but only root may set the owner. Some file systems have neither owners nor modes.
    if (existing) orUndefined(() => chownSync(temporary, -1, existing.gid));
    if (existing) orUndefined(() => chownSync(temporary, existing.uid, -1));
    // The umask may have removed some of the bits.
    if (newMode !== undefined) orUndefined(() => chmodSync(temporary, newMode));
    renamePath(temporary, target);
  } catch (error) {
    orUndefined(() => removePath(temporary));
    throw error;
  }
}

export function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
