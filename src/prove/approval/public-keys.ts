import { hash } from 'node:crypto';
import { revokedSince } from './revocations.js';

const PUBLIC_KEY = /(?:^|\s)((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+)\s+(AAAA[A-Za-z0-9+/]+=*)(?:[ \t]+(.*))?/;

export interface PublicKey {
  /** The key's type and its Base64 data, as OpenSSH writes them. */
  key: string;
  comment: string;
  /** The text before the key on its line. In `allowed_signers`, that is the name and the options. */
  prefix: string;
}

export function parseKeyLine(line: string): PublicKey | undefined {
  const match = /^\s*#/.test(line) ? null : PUBLIC_KEY.exec(line);
  if (!match) return undefined;
  return { key: `${match[1]} ${match[2]}`, comment: match[3]?.trim() ?? '', prefix: line.slice(0, match.index).trim() };
}

export function parsePublicKeys(text: string): PublicKey[] {
  return text.split('\n').flatMap((line) => parseKeyLine(line) ?? []);
}

/** The fingerprint that `ssh-keygen -l` prints for a key. The key is not checked. */
export function hashPublicKey(key: string): string {
  return `SHA256:${hash('sha256', Buffer.from(key.split(' ')[1] ?? '', 'base64'), 'base64').replace(/=+$/, '')}`;
}

/** For each revoked key, the earliest time from which a line revokes it. That is empty if no signature is spared. */
export function revokedKeys(revoked: string): Map<string, string> {
  const times = new Map<string, string>();
  for (const line of revoked.split('\n')) {
    const key = parseKeyLine(line)?.key;
    const since = revokedSince(line) ?? '';
    if (key && since <= (times.get(key) ?? since)) times.set(key, since);
  }
  return times;
}
