import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BriefedError, causeOf } from '../config/errors.js';
import type { Trust } from './trust.js';

const SYSTEM_PROGRAMS = ['/usr/bin/ssh-keygen', 'C:\\Windows\\System32\\OpenSSH\\ssh-keygen.exe'];

/** The system's own where there is one, as a repository can set a hook's PATH. */
export function sshKeygen(): string {
  return SYSTEM_PROGRAMS.find((path) => existsSync(path)) ?? 'ssh-keygen';
}

export type Verified = { signer: string } | { fault: string };

export interface Signed {
  text: string;
  signature: string;
  namespace: string;
}

/**
 * Checks a signature with `ssh-keygen -Y`, for a key that was allowed at the time `at` and is not revoked now.
 * @throws {BriefedError} when `ssh-keygen` cannot be run.
 */
export function verifySignature(
  { text, signature, namespace }: Signed,
  trust: Pick<Trust, 'signers' | 'revoked'>,
  at: string,
): Verified {
  if (!/^\s*[^#\s]/m.test(trust.signers)) return { fault: 'no signer is trusted here' };
  // The very bytes that were read are checked, whatever has happened to their files since.
  const folder = mkdtempSync(join(tmpdir(), 'briefed-verify-'));
  const file = (name: string, content: string): string => {
    writeFileSync(join(folder, name), `${content.trim()}\n`);
    return join(folder, name);
  };
  try {
    const common = [
      '-s',
      file('sig', signature),
      '-f',
      file('signers', trust.signers),
      `-Overify-time=${at.replace(/\D/g, '').slice(0, 14)}`,
    ];
    const run = (...args: string[]): { ok: boolean; output: string; complaint: string } => {
      const env = {
        PATH: process.env.PATH,
        SystemRoot: process.env.SystemRoot,
        ProgramData: process.env.ProgramData,
        TZ: 'UTC0',
      };
      const result = spawnSync(sshKeygen(), ['-Y', ...args, ...common], {
        input: text,
        env,
        encoding: 'utf8',
        timeout: 10_000,
      });
      if (result.status === null)
        throw new BriefedError(
          `ssh-keygen cannot be run (${causeOf(result.error ?? new Error('killed'))}). Install OpenSSH 8.9 or later.`,
        );
      return { ok: result.status === 0, output: result.stdout, complaint: result.stderr };
    };
    const found = run('find-principals');
    const revoked = trust.revoked ? ['-r', file('revoked', trust.revoked)] : [];
    let complaint = found.complaint;
    for (const signer of found.ok ? found.output.split('\n').filter(Boolean) : []) {
      const result = run('verify', '-vvv', '-I', signer, '-n', namespace, ...revoked);
      if (result.ok) return { signer };
      complaint = result.complaint;
    }
    return { fault: faultIn(complaint, found.ok) };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function faultIn(complaint: string, isKnownKey: boolean): string {
  if (/expired|not yet valid/.test(complaint)) return 'its key was not valid at the time';
  if (/parse signature|sshsig_dearmor|invalid format/i.test(complaint) && !isKnownKey)
    return 'its signature file is damaged';
  if (!isKnownKey) return 'its key is not among the trusted signers';
  // Only the third level of its debugging output gives this cause.
  if (/key is revoked/i.test(complaint)) return 'its key is revoked';
  if (/not permitted for use in signature namespace/.test(complaint)) return 'its key may not sign for this project';
  return /namespace does not match/.test(complaint)
    ? 'it was signed for another project'
    : 'it was changed after it was signed';
}
