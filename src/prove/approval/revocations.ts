import { hash } from 'node:crypto';
import type { Trust } from './trust.js';

// A line of `revoked_keys` may end in `since=TIME`. OpenSSH and earlier releases read that as the key's comment, and so
// revoke all of the key's signatures. An SSH signature has no time of its own, and whoever holds the key could claim
// any, so a signature is dated by when it was first recorded.

const SINCE = /\ssince=(\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d(?:\.\d{3})?Z)?)\s*$/;

/** The time from which a line revokes its key. Undefined if it revokes every signature. */
export function revokedSince(line: string): string | undefined {
  const written = /^\s*#/.test(line) ? undefined : SINCE.exec(line)?.[1];
  return (written && new Date(written).toJSON()) || undefined;
}

/** The latest such time in a list. No revocation spares a signature that was first seen after it. */
export function latestRevocationTime(revoked: string): string | undefined {
  return revoked
    .split('\n')
    .flatMap((line) => revokedSince(line) ?? [])
    .sort()
    .at(-1);
}

/** The lines of `revoked_keys` that apply to a signature. One that is not on record is spared by none. */
export function revocationsFor(
  signature: string,
  { revoked, signaturesSeen }: Pick<Trust, 'revoked' | 'signaturesSeen'>,
): string {
  const seen = signaturesSeen?.[hash('sha256', signature)];
  if (seen === undefined) return revoked;
  return revoked
    .split('\n')
    .filter((line) => (revokedSince(line) ?? '') <= seen)
    .join('\n')
    .trim();
}
