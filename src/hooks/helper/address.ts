import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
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
  if (folder) rmSync(folder, { recursive: true, force: true });
}
