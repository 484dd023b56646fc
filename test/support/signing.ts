import { join } from 'node:path';
import { runNeeded } from './needs.js';

/** Makes a key pair on a fixture's machine, outside its project, and gives the paths of both halves. */
export function signer({ top }, name = 'dev', passphrase = '') {
  const key = join(top, `${name}-key`);
  runNeeded('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-C', `${name}@example.com`, '-f', key]);
  return { key, publicKey: `${key}.pub` };
}
