import { realpathSync } from 'node:fs';
import { orUndefined } from './or-undefined.js';

// The launchers include this file, so it uses nothing newer than Node 12.

/**
 * The folder that Windows is installed in. It comes from the kernel's link, because a repository's `env` can set
 * `SystemRoot`. Where that link cannot be followed, as under Wine, this is the usual folder.
 */
export function windowsFolder(): string {
  return orUndefined(() => realpathSync.native('\\\\?\\GLOBALROOT\\SystemRoot')) ?? 'C:\\Windows';
}
