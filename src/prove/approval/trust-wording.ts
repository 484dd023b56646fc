import type { TrustDifference } from './trust-changes.js';

/** A short name for what differs, such as "the signer SHA256:…". */
export function differenceSubject({ kind, subject }: TrustDifference): string {
  if (kind === 'policy') return `the policy's "${subject}"`;
  if (kind === 'retirement') return `the retirement of manifest ${subject.slice(0, 12)}`;
  return kind === 'signer' ? `the signer ${subject}` : `the revocation of ${subject}`;
}

export function describeTrustChange(change: TrustDifference): string {
  const { kind, before, after } = change;
  const subject = differenceSubject(change);
  if (before !== undefined && after !== undefined) return `Changed ${subject} from ${before} to ${after}.`;
  const value = after ?? before;
  const hasTime = (kind === 'revocation' || kind === 'retirement') && value !== 'always';
  return `${after === undefined ? 'Removed' : 'Added'} ${subject} (${hasTime ? `since ${value}` : value}).`;
}
