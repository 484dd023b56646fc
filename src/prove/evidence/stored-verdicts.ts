import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { sumBy } from '../../base/collections.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { BundleFolder } from './folder.js';
import { BUNDLE_FILES, NotIntactError, parseJsonAs } from './format.js';

// Reads a bundle's verdicts.json. Any build may have written it, so only the fields that all builds write are read.

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const finding = v.object({ verdict: v.string(), path: v.string(), sessionId: v.string() });

const AUDIT_OUTCOME = v.object({
  passed: v.boolean(),
  sessions: count,
  judged: count,
  authorised: count,
  exempt: v.record(v.string(), count),
  violations: v.array(finding),
  pending: v.array(finding),
  waived: v.optional(v.array(finding), []),
  gaps: v.array(v.object({ kind: v.string(), sessionId: v.string(), fails: v.boolean() })),
});

/** What an audit found, without its wording. */
export type AuditOutcome = v.InferOutput<typeof AUDIT_OUTCOME>;

function isConsistent(outcome: AuditOutcome, sessions: ReadonlySet<string>): boolean {
  const { passed, judged, authorised, exempt, violations, pending, waived, gaps } = outcome;
  // `judged` counts loads, and a missing file is the only kind of violation that is not a load.
  const loads = [...violations, ...pending, ...waived].filter(({ verdict }) => verdict !== 'missing').length;
  const accountedFor = authorised + loads + sumBy(Object.values(exempt), (each) => each);
  const failures = violations.length + gaps.filter(({ fails }) => fails).length;
  return (
    passed === (failures === 0) &&
    accountedFor <= judged &&
    outcome.sessions <= [...sessions].filter((id) => id !== NO_SESSION).length &&
    [...violations, ...pending, ...waived, ...gaps].every(
      ({ sessionId }) => sessionId === NO_SESSION || sessions.has(sessionId),
    )
  );
}

/** Reads the stored verdicts, and checks that their counts add up and that they concern only the bundle's sessions. */
export function readStoredOutcome(folder: BundleFolder, sessions: ReadonlySet<string>): AuditOutcome {
  const file = BUNDLE_FILES.verdicts;
  const outcome = parseJsonAs(AUDIT_OUTCOME, folder.read(file));
  if (outcome && isConsistent(outcome, sessions)) return outcome;
  throw new NotIntactError('verdicts', file, `${file} contradicts itself or the entries.`);
}

/** Checks that the files have the bytes that this build writes for the entries. */
export function checkReproduced(folder: BundleFolder, files: [string, string][]): void {
  for (const [file, content] of files)
    if (!folder.read(file).equals(Buffer.from(content)))
      throw new NotIntactError('verdicts', file, `${file} does not follow from the entries.`);
}

function comparable({ passed, sessions, judged, authorised, violations, pending, gaps }: AuditOutcome): unknown {
  const findings = [
    ...[...violations, ...pending].map(({ sessionId, verdict, path }) => `${sessionId} ${verdict} ${path}`),
    ...gaps.filter(({ fails }) => fails).map(({ sessionId, kind }) => `${sessionId} ${kind}`),
  ];
  return [passed, sessions, judged, authorised, findings.sort()];
}

/** Whether two audits have the same counts, verdicts and failing gaps, however they are worded. */
export function isSameOutcome(a: AuditOutcome, b: AuditOutcome): boolean {
  return isDeepStrictEqual(comparable(a), comparable(b));
}
