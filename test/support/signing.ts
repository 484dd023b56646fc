import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Makes a key pair on a fixture's machine, outside its project, and gives the paths of both halves. */
export function signer({ top }, name = 'dev', passphrase = '') {
  const key = join(top, `${name}-key`);
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', `${name}@example.com`, '-f', key]);
  return { key, publicKey: `${key}.pub` };
}
