import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { replaceFile } from '../../base/disk.js';
import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { projectOfRemote } from '../../base/git/remote.js';
import type { HostFiles } from '../../loader/host-files.js';
import { parseManifest, readLockText } from './format.js';
import { isFolderProject, signatureNamespace } from './manifest-paths.js';
import { type PublicKey, parseKeyLine, parsePublicKeys, revokedKeys } from './public-keys.js';
import { runSshKeygen, toSshTime } from './signature.js';
import { readTrustFile, TRUST_FILES, type Trust } from './trust.js';

const MAX_KEY_BYTES = 1 << 20;

/** Undefined if OpenSSH does not accept the key. */
export function fingerprintOf(key: string): string | undefined {
  return /SHA256:\S+/.exec(runSshKeygen(['-l', '-f', '-'], { input: `${key}\n` }).output)?.[0];
}

/** Reads one public key from `path`, or else from the argument itself. Errors never quote it: it may be secret. */
export function readPublicKey(files: HostFiles, argument: string, path: string): PublicKey {
  const invalid = (message: string): BriefedError => invalidArgument(message);
  const size = files.stat(path)?.size;
  let text = argument;
  if (size !== undefined) text = size > MAX_KEY_BYTES ? '' : (files.read(path) ?? '');
  if (/PRIVATE KEY|^PuTTY-User-Key/.test(text))
    throw invalid('That is a private key. Give the public key, which is usually in the file that ends in .pub.');
  if (text.includes('\0')) throw invalid(`${path} is not UTF-8 text. Save it as UTF-8, or give the key's text.`);
  const [key, second] = parsePublicKeys(text);
  if (second) throw invalid('More than one key was given. Give one key at a time.');
  if (key && fingerprintOf(key.key)) return key;
  const problem = size === undefined ? 'That is neither a file nor an' : `${path} holds no`;
  throw invalid(`${problem} OpenSSH public key, such as "ssh-ed25519 AAAA…".`);
}

interface SignerOptions {
  name?: string;
  /** Patterns, remote URLs, or absolute paths of project folders. */
  projects?: string[];
  expires?: string;
}

export interface TrustedSigner {
  name: string;
  fingerprint?: string;
  /** The patterns of `namespaces=`. */
  namespaces: string[];
  expires?: string;
  state: 'trusted' | 'expired' | 'revoked';
}

/** Edits the trust files of one folder. Each edit returns whether it changed anything. */
export class TrustFolder {
  constructor(
    private readonly files: HostFiles,
    private readonly folder: string,
    private readonly isShared: boolean,
  ) {}

  pathOf(file: keyof typeof TRUST_FILES): string {
    return join(this.folder, TRUST_FILES[file]);
  }

  /** A key has only one line, so the new options replace any earlier ones. */
  allow({ key, comment }: PublicKey, { name, projects = ['*'], expires }: SignerOptions): boolean {
    if (name !== undefined && !/^[\p{L}\p{N}][\p{L}\p{N}\p{M}@._+-]*$/u.test(name))
      throw invalidArgument('--name takes letters, digits and @._+- only, as in an e-mail address.');
    const principal = name ?? (comment.replace(/[^\p{L}\p{N}\p{M}@._+-]+/gu, '-').replace(/^-|-$/g, '') || 'signer');
    const until = expires ? `,valid-before="${toSshTime(expires)}Z"` : '';
    const line = `${principal} namespaces="${projects.map(namespacePattern).join(',')}"${until} ${key}`;
    return this.setLine('signers', line, (other) => parseKeyLine(other)?.key === key);
  }

  /** With `since`, the signatures that were first recorded before that time stay valid. */
  revoke({ key }: PublicKey, since?: string): boolean {
    return this.setLine('revoked', since ? `${key} since=${since}` : key, (other) => parseKeyLine(other)?.key === key);
  }

  retire(sha256: string, since: string): boolean {
    return this.setLine('retired', `${sha256} ${since}`, (other) => other.trim().toLowerCase().startsWith(sha256));
  }

  private setLine(file: keyof typeof TRUST_FILES, line: string, replaces: (line: string) => boolean): boolean {
    const path = this.pathOf(file);
    const lines = (readTrustFile(this.files, path) ?? '').split('\n');
    if (lines.at(-1) === '') lines.pop();
    if (lines.filter(replaces).join('\n') === line) return false;
    try {
      // Every user must be able to read an organisation's files, while the data folder is private.
      mkdirSync(dirname(path), { recursive: true, mode: this.isShared ? 0o755 : 0o700 });
      replaceFile(path, `${[...lines.filter((other) => !replaces(other)), line].join('\n')}\n`);
    } catch (error) {
      throw new BriefedError(
        'file-access',
        `${path} cannot be written (${causeOf(error)}).${this.isShared ? ' Run this as an administrator.' : ''}`,
      );
    }
    return true;
  }
}

function namespacePattern(written: string): string {
  const [, waivesIn] = /^\s*briefed-waiver:(.*)$/s.exec(written) ?? [];
  if (waivesIn !== undefined) return namespacePattern(waivesIn).replace('briefed:', 'briefed-waiver:');
  if (isFolderProject(written)) return signatureNamespace('project', identifyProject(written).project);
  const pattern = written.trim().replace(/^briefed:/, '');
  if (!/^[^\s",!\\]+$/.test(pattern))
    throw invalidArgument(
      `Invalid project pattern "${written}". Expected a pattern such as 'github.com/acme/*'. Repeat --project to give several.`,
    );
  return `briefed:${projectOfRemote(pattern) ?? pattern.toLowerCase().replace(/(?:\.git)?\/*$/, '')}`;
}

/** The hash by which the manifest in a file is retired. */
export function hashManifestFile(files: HostFiles, path: string): string {
  const text = readLockText(files, path);
  if (text === undefined)
    throw new BriefedError('file-access', `${path} cannot be read. Give a briefed.lock or its SHA-256.`);
  const manifest = parseManifest(text);
  if (typeof manifest === 'string') throw invalidArgument(`${path} is not a valid manifest: ${manifest}.`);
  return hash('sha256', text);
}

export function listSigners({ signers, revoked }: Trust, now: string): TrustedSigner[] {
  const revocations = revokedKeys(revoked);
  return parsePublicKeys(signers).map(({ key, prefix }) => {
    const digits = /valid-before="(\d{8,14})/i.exec(prefix)?.[1]?.padEnd(14, '0');
    const expires = digits?.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6.000Z');
    const validity = expires && expires < now ? 'expired' : 'trusted';
    return {
      name: /^"[^"]*"|\S*/.exec(prefix)?.[0] ?? '',
      fingerprint: fingerprintOf(key),
      namespaces: (/namespaces="([^"]*)"/i.exec(prefix)?.[1] ?? '*').split(','),
      expires,
      state: revocations.has(key) ? 'revoked' : validity,
    };
  });
}
