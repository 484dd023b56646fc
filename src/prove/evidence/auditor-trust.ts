import { effectivePolicy, type Policy, tightenPolicy } from '../../base/config/policy.js';
import { earliestRetirements } from '../approval/trust.js';
import type { TrustTerms } from '../approval/trust-changes.js';

/** What the auditor gives. Without a `policy`, the one in the log applies, with its `outOfScope`. */
export type AuditorTrust = Omit<TrustTerms, 'policy'> & { policy?: Policy };

/** The policy that a bundle was verified under. */
export interface AppliedPolicy {
  from: 'auditor' | 'log' | 'default';
  /** The settings that let through more than the default does. */
  looser: Partial<Policy> & Pick<TrustTerms, 'outOfScope'>;
  /** True if the log's policy lets unsigned manifests authorise, which was not applied. */
  ignoredUnsigned: boolean;
}

function looserThanDefault(policy: Policy): Partial<Policy> {
  const strict: Record<string, unknown> = tightenPolicy(policy, effectivePolicy(undefined));
  return Object.fromEntries(Object.entries(policy).filter(([name, value]) => `${value}` !== `${strict[name]}`));
}

/**
 * Signers come only from the auditor. The log adds its revocations and retirements, which can only make an audit
 * stricter, and supplies the policy unless the auditor gave one.
 * @param logged The latest terms that are proven to be in the log.
 * @param stated The policy in bundle.json. It is only the exporter's statement, so it can tighten but never loosen.
 */
export function trustForBundle(
  auditor: AuditorTrust,
  logged: TrustTerms | undefined,
  stated: Partial<Policy>,
): { trust: TrustTerms; policy: AppliedPolicy } {
  // `unsigned: allow` would let the exporter authorise files without any of the auditor's signers.
  const fromLog: Policy | undefined = logged && { ...logged.policy, unsigned: 'refuse' };
  const policy = tightenPolicy(auditor.policy ?? fromLog ?? effectivePolicy(undefined), stated);
  const revoked = [...new Set([auditor.revoked, logged?.revoked ?? ''])].join('\n').trim();
  const retired = earliestRetirements([auditor.retired, logged?.retired ?? {}].flatMap((each) => Object.entries(each)));
  const { outOfScope } = (auditor.policy ? auditor : logged) ?? {};
  const scope = outOfScope && { outOfScope };
  const from = auditor.policy ? 'auditor' : logged ? 'log' : 'default';
  const ignoredUnsigned = from === 'log' && logged?.policy.unsigned === 'allow';
  return {
    trust: { signers: auditor.signers, revoked, retired, policy, ...scope },
    policy: { from, looser: { ...looserThanDefault(policy), ...scope }, ignoredUnsigned },
  };
}
