import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removePath, renamePath } from '../../base/disk.js';
import { POLICY_BLOCKS, proofFolder, proofName, type StandbyHook } from '../../base/mod-proof.js';
import { orUndefined } from '../../base/or-undefined.js';
import { Enforcer } from '../../prove/gate/enforce/enforcer.js';
import { privateFolder, socketPath } from './address.js';
import type { Session } from './session.js';

// Writes the files that tell the standby hooks to do nothing. `../standby.ts` reads them.

const claudeCode = process.ppid;
const written = new Set<string>();

/** A rename does not follow a link that another user has put in the shared folder. */
function writeProof(via: string, hook: StandbyHook, helper: number | string, session: string): void {
  const path = join(proofFolder(), proofName(claudeCode, via, hook));
  const draft = join(privateFolder(), 'proof');
  writeFileSync(draft, `${helper} ${session} ${socketPath()}\n`, { mode: 0o600 });
  renamePath(draft, path);
  written.add(path);
}

/** If the policy cannot be read, the mod withholds every text, so the gate need not refuse as well. */
function policyBlocks({ call, project }: Session): boolean {
  return orUndefined(() => new Enforcer(call, project).mode) === 'block';
}

/** A helper that was replaced while it hung leaves its successor's proofs alone. */
export function removeProofs(): void {
  for (const path of written)
    if (orUndefined(() => readFileSync(path, 'utf8'))?.includes(socketPath())) removePath(path, { force: true });
}

export const proofHandlers = {
  /**
   * The mod sends this when a session starts, before each prompt, and after the helper has been restarted. Until the mod
   * has been shown the launch files, the proof names no session, so it does not get a prompt past the standby hooks.
   */
  prove(session: Session, { isProvisional }: { isProvisional?: boolean }): void {
    const { call, features } = session;
    const named = isProvisional ? '-' : call.session;
    if (features.keep) writeProof(call.via, 'keep', process.pid, named);
    if (features.enforce) writeProof(call.via, 'gate', policyBlocks(session) ? POLICY_BLOCKS : process.pid, named);
  },
};
