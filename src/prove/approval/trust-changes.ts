import * as v from 'valibot';
import { groupBy, unique } from '../../base/collections.js';
import { effectivePolicy, type Policy, policySchema } from '../../base/config/policy.js';
import { hashPublicKey, parsePublicKeys, revokedKeys } from './public-keys.js';
import type { Trust } from './trust.js';

/** What decides verdicts, without anything that belongs to one machine or one log. */
export type TrustTerms = Pick<Trust, 'signers' | 'revoked' | 'retired' | 'policy' | 'outOfScope'>;

/** A later release may have more settings, which this one ignores. */
function knownSettings(policy: Record<string, unknown>): Policy {
  const known = Object.entries(policy).filter(([name, value]) => v.is(policySchema, { [name]: value }));
  return effectivePolicy(undefined, Object.fromEntries(known));
}

/** The terms as a log entry or a collector gives them. */
export const TRUST_TERMS_SCHEMA = v.object({
  signers: v.string(),
  revoked: v.string(),
  retired: v.record(v.string(), v.string()),
  policy: v.pipe(v.record(v.string(), v.unknown()), v.transform(knownSettings)),
  outOfScope: v.optional(v.array(v.string())),
});

export const NO_TRUST: TrustTerms = { signers: '', revoked: '', retired: {}, policy: effectivePolicy(undefined) };

export function termsOf({ signers, revoked, retired, policy, outOfScope }: TrustTerms): TrustTerms {
  return { signers, revoked, retired, policy, ...(outOfScope && { outOfScope }) };
}

/** One signer, revocation, retirement or setting that differs. `before` is absent if it was added, and `after` if removed. */
export interface TrustDifference {
  kind: 'signer' | 'revocation' | 'retirement' | 'policy';
  /** A key's fingerprint, a manifest's hash or a setting's name. */
  subject: string;
  /** A signer's name and options, the time from which a revocation (or `always`) or a retirement applies, or a value. */
  before?: string;
  after?: string;
}

const VALUES_BY_SUBJECT: Record<TrustDifference['kind'], (terms: TrustTerms) => [string, string][]> = {
  signer: ({ signers }) =>
    [...groupBy(parsePublicKeys(signers), ({ key }) => hashPublicKey(key))].map(([fingerprint, lines]) => [
      fingerprint,
      unique(lines.map(({ prefix }) => prefix).sort()).join('; '),
    ]),
  revocation: ({ revoked }) => [...revokedKeys(revoked)].map(([key, since]) => [hashPublicKey(key), since || 'always']),
  retirement: ({ retired }) => Object.entries(retired),
  policy: ({ policy, outOfScope }) =>
    Object.entries({ ...policy, ...(outOfScope && { outOfScope: outOfScope.toSorted().join(', ') }) }),
};

/** Comments and the order of lines make no difference. */
export function trustDifferences(earlier: TrustTerms, later: TrustTerms): TrustDifference[] {
  return (Object.keys(VALUES_BY_SUBJECT) as TrustDifference['kind'][]).flatMap((kind) => {
    const before = new Map(VALUES_BY_SUBJECT[kind](earlier));
    const after = new Map(VALUES_BY_SUBJECT[kind](later));
    return unique([...before.keys(), ...after.keys()])
      .sort()
      .filter((subject) => before.get(subject) !== after.get(subject))
      .map((subject) => ({ kind, subject, before: before.get(subject), after: after.get(subject) }));
  });
}
