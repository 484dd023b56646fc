import { mkdirSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { removePath } from '../../base/disk.js';
import { proofFolder } from '../../base/mod-proof.js';

let folder: string | undefined;

/** A new folder that only this user can enter. Its path is short, because a socket's may have about 100 bytes. */
export function privateFolder(): string {
  if (folder) return folder;
  mkdirSync(proofFolder(), { recursive: true });
  folder = mkdtempSync(join(proofFolder(), 'briefed-helper-'));
  return folder;
}

/** Where the helper listens. With pipes it takes no messages there, and a connection only shows that it is alive. */
export function socketPath(): string {
  return process.platform === 'win32' ? `\\\\.\\pipe\\${basename(privateFolder())}` : join(privateFolder(), 'socket');
}

export function removePrivateFolder(): void {
  if (folder) removePath(folder, { recursive: true, force: true });
}
