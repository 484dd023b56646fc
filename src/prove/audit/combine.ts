import { compareText, getOrCreate, uniqueBy } from '../../base/collections.js';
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
  return {
    judged: 0,
    authorised: 0,
    exempt: {},
    notJudged: {},
    violations: [],
    pending: [],
    gaps: [],
    waived: [],
    waivedGaps: [],
    outOfScope: {},
    manifests: [],
  };
}

export function uniqueByJson<T>(items: T[]): T[] {
  return uniqueBy(items, (item) => JSON.stringify(item));
}

/** Whether there is nothing that a further manifest could authorise. */
export function isClean({ violations, pending, gaps, waived, waivedGaps }: AuditFindings): boolean {
  return (
    [violations, pending, waived, waivedGaps].every(({ length }) => length === 0) && !gaps.some(({ fails }) => fails)
  );
}

/** Lower is more urgent. Nested files come first, because a file planted in a dependency loads that way. */
export function urgencyOf({ reason, policy }: Violation): number {
  if (reason !== 'nested_traversal') return 2;
  return policy ? 1 : 0;
}

function byUrgency(a: Violation, b: Violation): number {
  return urgencyOf(a) - urgencyOf(b) || compareText(a.at, b.at);
}

/** Sessions that were pruned or are out of scope are accounted for, so a selection of only those is not empty. */
export function lacksEvidence({ sessions, notJudged }: Pick<Audit, 'sessions' | 'notJudged'>): boolean {
  return sessions === 0 && !notJudged.pruned && !notJudged['out-of-scope'];
}

/** A sender chooses a project's name, which may be `__proto__`, so the sums are kept in a map. */
function sumOutOfScope(parts: AuditFindings[]): AuditFindings['outOfScope'] {
  const sums = new Map<string, { sessions: number; loads: number }>();
  for (const [project, { sessions, loads }] of parts.flatMap(({ outOfScope }) => Object.entries(outOfScope))) {
    const sum = getOrCreate(sums, project, () => ({ sessions: 0, loads: 0 }));
    sum.sessions += sessions;
    sum.loads += loads;
  }
  return Object.fromEntries(sums);
}

/** Combines the audits of single sessions. The result does not depend on their order. */
export function combineAudits(
  results: SessionAudit[],
  sessionless: Partial<Pick<AuditFindings, 'gaps' | 'waivedGaps'>> = {},
): Audit {
  const ordered = results.toSorted(
    (a, b) => compareText(a.started, b.started) || compareText(a.sessionId, b.sessionId),
  );
  const audited = new Set<string | undefined>(ordered.flatMap((each) => (each.isEvidence ? [each.sessionId] : [])));
  const parts = ordered.flatMap((each): AuditFindings[] =>
    each.inherited && !audited.has(each.inherited.parent) ? [each, each.inherited] : [each],
  );
  const total = { ...emptyFindings(), outOfScope: sumOutOfScope(parts) };
  for (const { judged, authorised, exempt, notJudged } of parts) {
    total.judged += judged;
    total.authorised += authorised;
    addCounts(total.exempt, exempt);
    addCounts(total.notJudged, notJudged);
  }
  const violations = parts.flatMap((each) => each.violations).sort(byUrgency);
  const gaps = uniqueByJson([...parts, sessionless].flatMap((each) => each.gaps ?? []));
  if (lacksEvidence({ sessions: audited.size, notJudged: total.notJudged })) gaps.push(NO_EVIDENCE);
  return {
    schema: 1,
    passed: violations.length === 0 && !gaps.some(({ fails }) => fails),
    sessions: audited.size,
    ...total,
    violations,
    gaps,
    pending: parts.flatMap((each) => each.pending).sort(byUrgency),
    waived: parts.flatMap((each) => each.waived).sort(byUrgency),
    waivedGaps: uniqueByJson([...parts, sessionless].flatMap((each) => each.waivedGaps ?? [])),
    manifests: uniqueByJson(parts.flatMap((each) => each.manifests)),
    gate: ordered.flatMap((each) => each.gate),
    controls: ordered.flatMap((each) => (each.isEvidence ? [each.controls] : [])),
  };
}
