import { createPrivateKey, createPublicKey, hash, type KeyObject, randomBytes, sign } from 'node:crypto';
import { closeSync, existsSync, fsyncSync, openSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { renamePath, replaceFile } from '../../base/disk.js';
import { BriefedError, causeOf } from '../../base/errors.js';
import { checkpointBody, ED25519, formatVerifierKey, parseNoteKey } from './checkpoint.js';
import type { TreeHead } from './merkle.js';

/** The bytes that precede an Ed25519 seed in PKCS #8 (RFC 8410). */
const PKCS8_SEED_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');
/** The key file has the format of a signer key of Go's sumdb/note. */
const KEY_FILE_PREFIX = 'PRIVATE+KEY+';

export class LedgerKey {
  readonly verifier: string;
  readonly id: string;
  private readonly key: KeyObject;
  private readonly sealSecret: string;

  constructor(
    readonly origin: string,
    seed: Buffer,
  ) {
    this.key = createPrivateKey({ key: Buffer.concat([PKCS8_SEED_PREFIX, seed]), format: 'der', type: 'pkcs8' });
    const { x = '' } = createPublicKey(this.key).export({ format: 'jwk' });
    this.verifier = formatVerifierKey(origin, Buffer.from(x, 'base64url'));
    this.id = this.verifier.split('+')[1] as string;
    this.sealSecret = hash('sha256', `briefed seal\n${seed.toString('hex')}`);
  }

  signCheckpoint(tree: TreeHead): string {
    return this.signNote(checkpointBody({ ...tree, origin: this.origin }));
  }

  /** Only a checkpoint may have the log's name as its first line, since a verifier would take any such body for one. */
  signNote(body: string): string {
    const signature = Buffer.concat([Buffer.from(this.id, 'hex'), sign(null, Buffer.from(body), this.key)]);
    return `${body}\n— ${this.origin} ${signature.toString('base64')}\n`;
  }

  /**
   * Returns a keyed hash of a row. The Merkle root shows only that some row changed, and the seal shows which one.
   * Truncating the hash prevents length extension.
   */
  seal(...fields: (string | number)[]): string {
    return hash('sha256', this.sealSecret + JSON.stringify(fields)).slice(0, 16);
  }
}

export function readLedgerKey(path: string): LedgerKey {
  const remedy = 'Restore it from a backup, or move it and ledger.db aside to start a new ledger.';
  if (!existsSync(path))
    throw new BriefedError('ledger-unavailable', `The ledger's key, ${path}, is missing. ${remedy}`);
  const line = readFileSync(path, 'utf8').trim();
  const parts = line.startsWith(KEY_FILE_PREFIX) ? parseNoteKey(line.slice(KEY_FILE_PREFIX.length)) : undefined;
  const key = parts && new LedgerKey(parts.name, parts.bytes);
  if (!key || key.id !== parts.id)
    throw new BriefedError('ledger-damaged', `The ledger's key, ${path}, is damaged. ${remedy}`);
  return key;
}

/** Flushes the folder that holds a file, so that the file's name survives a crash. Windows cannot open a folder. */
function syncFolderOf(path: string): void {
  if (process.platform === 'win32') return;
  const folder = openSync(dirname(path), 'r');
  fsyncSync(folder);
  closeSync(folder);
}

/**
 * A new key is written to this path, and gets its final name only after its log is committed. A key with the final name
 * therefore proves that a log existed, and a first start that crashes does not block the next one.
 */
function pendingPath(path: string): string {
  return `${path}.pending`;
}

/** Call this inside `store.write`. The key reaches the disk before anything that it signs. */
export function createPendingKey(path: string): LedgerKey {
  const seed = randomBytes(32);
  const key = new LedgerKey(`briefed/${randomBytes(12).toString('hex')}`, seed);
  const line = `${KEY_FILE_PREFIX}${key.origin}+${key.id}+${Buffer.concat([ED25519, seed]).toString('base64')}\n`;
  replaceFile(pendingPath(path), line, 0o600);
  syncFolderOf(path);
  return key;
}

/** Gives a pending key its final name, after the log is committed. Several processes may call this at the same time. */
export function confirmPendingKey(path: string): void {
  if (existsSync(path)) return;
  try {
    renamePath(pendingPath(path), path);
    syncFolderOf(path);
  } catch (error) {
    if (causeOf(error) !== 'ENOENT') throw error;
  }
}
