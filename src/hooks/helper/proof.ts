import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { proofFolder, proofName, type StandbyHook } from '../../base/mod-proof.js';
import { privateFolder, socketPath } from './address.js';
import type { Session } from './session.js';

// Writes the files that tell the standby hooks to do nothing. `../standby.ts` reads them.

const claudeCode = process.ppid;
const written = new Set<string>();

/** A rename does not follow a link that another user has put in the shared folder. */
function writeProof({ call }: Session, hook: StandbyHook, firstWord: string): void {
  const path = join(proofFolder(), proofName(claudeCode, call.via, hook));
  const draft = join(privateFolder(), 'proof');
  writeFileSync(draft, `${firstWord} ${call.session} ${socketPath()}\n`, { mode: 0o600 });
  renameSync(draft, path);
  written.add(path);
}

export function removeProofs(): void {
  for (const path of written) rmSync(path, { force: true });
}

export const proofHandlers = {
  /** The mod sends this before each prompt, and after the helper has been restarted. */
  prove(session: Session): void {
    const { enforce, keep } = session.features;
    if (keep) writeProof(session, 'keep', String(process.pid));
    if (enforce) writeProof(session, 'gate', String(process.pid));
  },
};
