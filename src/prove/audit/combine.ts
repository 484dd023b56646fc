import { compareText, uniqueBy } from '../../base/collections.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { addCounts } from '../../observe/sessions/summary.js';
import type { Audit, AuditFindings, AuditGap, SessionAudit, Violation } from './types.js';

const NO_EVIDENCE: AuditGap = {
  kind: 'no-evidence',
  sessionId: NO_SESSION,
  message: 'No recorded session reached the model, so there is nothing to audit.',
  fails: true,
};

export function emptyFindings(): AuditFindings {
  return { judged: 0, authorised: 0, exempt: {}, notJudged: {}, violations: [], pending: [], gaps: [], manifests: [] };
}

export function uniqueByJson<T>(items: T[]): T[] {
  return uniqueBy(items, (item) => JSON.stringify(item));
}

export function isClean({ violations, pending, gaps }: AuditFindings): boolean {
  return violations.length === 0 && pending.length === 0 && !gaps.some(({ fails }) => fails);
}

/** Lower is more urgent. Nested files come first, because a file planted in a dependency loads that way. */
export function urgencyOf({ reason, policy }: Violation): number {
  if (reason !== 'nested_traversal') return 2;
  return policy ? 1 : 0;
}

function byUrgency(a: Violation, b: Violation): number {
  return urgencyOf(a) - urgencyOf(b) || compareText(a.at, b.at);
}

/** Combines the audits of single sessions. The result does not depend on their order. */
export function combineAudits(results: SessionAudit[], sessionlessGaps: AuditGap[] = []): Audit {
  const ordered = results.toSorted(
    (a, b) => compareText(a.started, b.started) || compareText(a.sessionId, b.sessionId),
  );
  const audited = new Set<string | undefined>(ordered.flatMap((each) => (each.isEvidence ? [each.sessionId] : [])));
  const parts = ordered.flatMap((each): AuditFindings[] =>
    each.inherited && !audited.has(each.inherited.parent) ? [each, each.inherited] : [each],
  );
  const total = emptyFindings();
  for (const { judged, authorised, exempt, notJudged } of parts) {
    total.judged += judged;
    total.authorised += authorised;
    addCounts(total.exempt, exempt);
    addCounts(total.notJudged, notJudged);
  }
  const violations = parts.flatMap((each) => each.violations).sort(byUrgency);
  const gaps = uniqueByJson([...parts.flatMap((each) => each.gaps), ...sessionlessGaps]);
  if (audited.size === 0) gaps.push(NO_EVIDENCE);
  return {
    schema: 1,
    passed: violations.length === 0 && !gaps.some(({ fails }) => fails),
    sessions: audited.size,
    ...total,
    violations,
    gaps,
    pending: parts.flatMap((each) => each.pending).sort(byUrgency),
    manifests: uniqueByJson(parts.flatMap((each) => each.manifests)),
    gate: ordered.flatMap((each) => each.gate),
    controls: ordered.flatMap((each) => (each.isEvidence ? [each.controls] : [])),
  };
}
