import { sumBy } from '../../base/collections.js';
import { combineAudits } from '../../prove/audit/combine.js';
import type { AuditGap, Violation } from '../../prove/audit/types.js';
import type { WaiverStatus } from '../../prove/waiver/log.js';
import type { WaivableFinding } from '../../prove/waiver/propose.js';
import type { WaiverStatement } from '../../prove/waiver/statement.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { formatNumber, plural } from '../terminal/text.js';
import { auditOutline, partsView } from './audit.js';

/** A waiver in the log, as `--json` prints it. */
export interface ListedWaiver extends Omit<WaiverStatement, 'waiver'> {
  sha256: string;
  state: WaiverStatus['state'];
  signer?: string;
  fault?: string;
}

const LISTED_SUBJECTS = 3;

export function splitFindings(waivable: WaivableFinding[]): { violations: Violation[]; gaps: AuditGap[] } {
  const findings = waivable.map(({ finding: { waiver: _, waiverFault: __, ...finding } }) => finding);
  return { violations: findings.filter((each) => 'verdict' in each), gaps: findings.filter((each) => 'kind' in each) };
}

/** Such as "2 violations and 1 gap". */
export function findingCounts(waivable: WaivableFinding[]): string {
  const { violations, gaps } = splitFindings(waivable);
  const counts = [plural(violations.length, 'violation'), plural(gaps.length, 'gap')];
  return counts.filter((_, index) => [violations, gaps][index]?.length).join(' and ');
}

/** Everything that the signer is about to accept, with whole diffs. */
export function proposalView(waivable: WaivableFinding[], screen: Screen): string[] {
  const audit = { ...combineAudits([]), ...splitFindings(waivable) };
  const viewer = { ...screen, verbose: true, isProposal: true };
  return partsView(auditOutline(audit, viewer).parts, screen);
}

function waiverView(waiver: ListedWaiver, screen: Screen): string[] {
  const { sha256, state, signer, fault, project, reason, at, until, accepts } = waiver;
  const subjects = [...new Set(accepts.map(({ gap, path }) => (gap ? `the gap ${gap}` : path)))];
  const hidden = subjects.length - LISTED_SUBJECTS;
  const named = subjects.slice(0, LISTED_SUBJECTS).join(', ') + (hidden > 0 ? ` and ${formatNumber(hidden)} more` : '');
  const findings = plural(
    sumBy(accepts, ({ times }) => times.length),
    'finding',
  );
  const sessions = plural(new Set(accepts.map(({ session }) => session)).size, 'session');
  const facts = [
    `Accepts ${findings} in ${sessions}: ${named}.`,
    `Signed${signer ? ` by ${signer}` : ''} on ${at.slice(0, 10)}, ${until ? `until ${until.slice(0, 16)}Z` : 'with no expiry'}.`,
    `Reason: ${reason}`,
    ...(state === 'untrusted' ? [`It does not count: ${fault}.`] : []),
  ];
  return [
    ...paragraph(
      screen,
      `${sha256.slice(0, 12)} ${state} ${project ?? ''}`.trimEnd(),
      0,
      state === 'valid' ? 'green' : 'red',
    ),
    ...facts.flatMap((fact) => paragraph(screen, fact, 2)),
  ];
}

export function waiverListView(waivers: ListedWaiver[], screen: Screen): string[] {
  return waivers.length > 0
    ? sections(...waivers.map((each) => waiverView(each, screen)))
    : ['The ledger holds no waiver.'];
}
