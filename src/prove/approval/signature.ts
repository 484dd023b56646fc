import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removePath } from '../../base/disk.js';
import { BriefedError, causeOf } from '../../base/errors.js';
import { revocationsFor } from './revocations.js';
import type { Trust } from './trust.js';

/** On Windows, `/usr/bin` would be a folder that any user can create. */
const SYSTEM_PROGRAM =
  process.platform === 'win32' ? 'C:\\Windows\\System32\\OpenSSH\\ssh-keygen.exe' : '/usr/bin/ssh-keygen';

interface SshKeygenResult {
  ok: boolean;
  output: string;
  stderr: string;
}

/**
 * Prefers the system's `ssh-keygen` to the one on the PATH, because a repository can set a hook's PATH.
 * @throws {BriefedError} if `ssh-keygen` cannot start, which says nothing about the key or the signature.
 */
export function runSshKeygen(args: string[], options: Omit<SpawnSyncOptions, 'encoding'>): SshKeygenResult {
  const program = existsSync(SYSTEM_PROGRAM) ? SYSTEM_PROGRAM : 'ssh-keygen';
  const { status, error, ...streams } = spawnSync(program, args, { ...options, encoding: 'utf8' });
  // On Windows, ssh-keygen ends its lines with CRLF.
  const stderr = (streams.stderr ?? '').replaceAll('\r', '');
  const uid = /^No user exists for uid (\d+)/m.exec(stderr)?.[1];
  if (uid)
    throw new BriefedError(
      'program-failed',
      `ssh-keygen cannot be run, as user ${uid} has no entry in /etc/passwd. Add one, or use another user.`,
    );
  const isTooOld = /^usage: ssh-keygen|^Invalid option "verify-time|^Unsupported operation for -Y/m.test(stderr);
  if (status === null || isTooOld) {
    const cause = status === null ? causeOf(error ?? new Error('killed')) : 'it is too old';
    throw new BriefedError('program-failed', `ssh-keygen cannot be run (${cause}). Install OpenSSH 8.9 or later.`);
  }
  return { ok: status === 0, output: (streams.stdout ?? '').replaceAll('\r\n', '\n'), stderr };
}

function withTemporaryFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'briefed-ssh-'));
  try {
    return work(folder);
  } finally {
    removePath(folder, { recursive: true, force: true });
  }
}

/** A time in OpenSSH's notation, YYYYMMDDHHMMSS. */
export function toSshTime(isoTime: string): string {
  return isoTime.replace(/\D/g, '').slice(0, 14);
}

/** `key` is the path of a private key, or of a public key whose private key is in ssh-agent. */
export function createSignature(text: string, key: string, namespace: string): string {
  return withTemporaryFolder((folder) => {
    const file = join(folder, 'briefed.lock');
    writeFileSync(file, text);
    // ssh-keygen needs the terminal to ask for a passphrase, or for a touch of a hardware key.
    const terminal = process.stdin.isTTY && process.stderr.isTTY ? 'inherit' : 'pipe';
    const args = ['-q', '-Y', 'sign', '-f', key, '-n', namespace, file];
    const { ok, stderr } = runSshKeygen(args, { stdio: [terminal, 'ignore', terminal] });
    if (ok) return readFileSync(`${file}.sig`, 'utf8').replaceAll('\r\n', '\n');
    const message = `Nothing was written, because ssh-keygen could not sign with ${key}. Give a private key, or a public key that ssh-agent holds.`;
    throw new BriefedError('program-failed', `${message}\n${stderr}`.trim());
  });
}

export type SignatureCheck = { signer: string } | { fault: string };

export interface SignedText {
  text: string;
  signature: string;
  namespace: string;
}

/**
 * Checks a signature with `ssh-keygen -Y`, for a key that was allowed at the time `at`, and is not revoked for this signature.
 * @throws {BriefedError} when `ssh-keygen` cannot be run.
 */
export function verifySignature(
  { text, signature, namespace }: SignedText,
  trust: Pick<Trust, 'signers' | 'revoked' | 'signaturesSeen'>,
  at: string,
): SignatureCheck {
  if (!/^\s*[^#\s]/m.test(trust.signers)) return { fault: 'no signer is trusted here' };
  // ssh-keygen gets copies, so that it checks the bytes that were read even if the files have changed since.
  return withTemporaryFolder((folder) => {
    const copy = (name: string, content: string): string => {
      writeFileSync(join(folder, name), `${content.trimEnd()}\n`);
      return join(folder, name);
    };
    const inputs = ['-s', copy('sig', signature.trimStart()), '-f', copy('signers', trust.signers)];
    const { PATH, SystemRoot, ProgramData } = process.env;
    const env = { PATH, SystemRoot, ProgramData, TZ: 'UTC0' };
    const run = (...args: string[]): SshKeygenResult =>
      runSshKeygen(['-Y', ...args, ...inputs, `-Overify-time=${toSshTime(at)}`], { input: text, env, timeout: 10_000 });
    const found = run('find-principals');
    const revocations = revocationsFor(signature, trust);
    const revoked = revocations ? ['-r', copy('revoked', revocations)] : [];
    let stderr = found.stderr;
    for (const signer of found.ok ? found.output.split('\n').filter(Boolean) : []) {
      const result = run('verify', '-vvv', '-I', signer, '-n', namespace, ...revoked);
      if (result.ok) return { signer };
      stderr = result.stderr;
    }
    return { fault: describeFailure(stderr, found.ok, trust.signers) };
  });
}

function describeFailure(stderr: string, isKnownKey: boolean, signers: string): string {
  if (/expired|not yet valid/.test(stderr)) return 'its key was not valid at the time';
  if (!isKnownKey) {
    if (/parse signature|sshsig_dearmor|invalid format/i.test(stderr)) return 'its signature file is damaged';
    // ssh-keygen also reports blank lines, which are harmless.
    const lines = signers.split('\n');
    const line = [...stderr.matchAll(/signers:(\d+): /g)]
      .map(([, number]) => Number(number))
      .find((number) => lines[number - 1]?.trim());
    const hint = line ? `, of which line ${line} does not have the form NAME [OPTIONS] KEY` : '';
    return `its key is not among the trusted signers${hint}`;
  }
  // ssh-keygen reports these two causes only with -vvv.
  if (/key is revoked/i.test(stderr)) return 'its key is revoked';
  if (/sshkey_check_revoked/.test(stderr)) return 'the list of revoked keys has a line that is not a public key';
  if (/not permitted for use in signature namespace/.test(stderr)) return 'its key may not sign for this project';
  return /namespace does not match/.test(stderr)
    ? 'it was signed for another project'
    : 'it was changed after it was signed';
}
