import * as v from 'valibot';
import { groupBy } from '../../base/collections.js';
import { orUndefined } from '../../base/or-undefined.js';
import { pathBelow } from '../../base/paths.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Session } from '../../observe/sessions/session.js';
import { manifestPathOf, type ResolvedBases } from '../approval/manifest-paths.js';
import type { AuditGap, Violation } from '../audit/types.js';
import { ACCEPTED_SCHEMA } from './accepted.js';

// The text that `briefed waive` signs, as docs/waive.md describes it. It lists every finding that it accepts, so it
// cannot cover one that was recorded later, whatever time that one states.

export const MAX_REASON_LENGTH = 1000;
export const FINDINGS_PER_STATEMENT = 1000;

const time = v.pipe(v.string(), v.regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/));

// The objects are strict, because a field that this version ignored might narrow the waiver. Any sender can log
// a statement, and its project and sessions reach `ssh-keygen` and the database before its signature is checked.
const STATEMENT_SCHEMA = v.strictObject({
  waiver: v.literal(1),
  /** Absent for findings that belong to no project. */
  project: v.optional(v.pipe(v.string(), v.maxLength(8192), v.regex(/^\P{Cc}+$/u))),
  reason: v.pipe(v.string(), v.nonEmpty(), v.maxLength(MAX_REASON_LENGTH)),
  at: time,
  until: v.optional(time),
  accepts: v.array(ACCEPTED_SCHEMA),
});

export type WaiverStatement = v.InferOutput<typeof STATEMENT_SCHEMA>;

/** Identifies one violation or gap, in the same way on its own machine, on a collector and in a bundle. */
export type FindingName = Omit<WaiverStatement['accepts'][number], 'times'> & { at: string };

export function findingKey({ session, gap, path, sha256, prompts, at }: FindingName): string {
  return JSON.stringify([session, gap, path, sha256, prompts, at]);
}

/** A path relative to the session's checkout, or else with `~` for the home folder, which a collector does not know. */
export function waiverPathOf(path: string, place: ResolvedBases): string {
  const abbreviate = (each: string): string => manifestPathOf('user', each, place) ?? each;
  const short = abbreviate(path);
  const root = place.root && abbreviate(place.root);
  if (!short.startsWith('~/')) return pathBelow(root, short) ?? short;
  return (root?.startsWith('~/') ? pathBelow(root, short) : undefined) ?? short;
}

/** The verdict is no part of the name, because a later signature turns `changed` into `approved-later`. */
export function nameOfViolation(violation: Violation, place: ResolvedBases): FindingName {
  const { sessionId: session, path, sha256, sourceSha256, at } = violation;
  return { session, path: waiverPathOf(path, place), sha256: sha256 ?? sourceSha256, at };
}

/**
 * A session's gap is named by the session's end, so it is open again if the session is resumed. The number of prompts
 * shows that too, where a wrong clock keeps the end from moving.
 */
export function nameOfGap({ sessionId, kind, path }: AuditGap, session: Session): FindingName {
  const { prompts, ended } = session;
  return {
    session: sessionId,
    gap: kind,
    path: path && waiverPathOf(path, session),
    prompts: prompts.length,
    at: ended,
  };
}

/** For a gap that is not within the record of an audited session, such as a lost line of the spool. */
export function nameOfOutsideGap({ kind }: AuditGap, at: string): FindingName {
  return { session: NO_SESSION, gap: kind, at };
}

export function namesIn({ accepts }: Pick<WaiverStatement, 'accepts'>): FindingName[] {
  return accepts.flatMap(({ times, ...name }) => times.map((at) => ({ ...name, at })));
}

export function formatStatement(terms: Omit<WaiverStatement, 'waiver' | 'accepts'>, names: FindingName[]): string {
  const { project, reason, at, until } = terms;
  const accepts = [...groupBy(names, (name) => findingKey({ ...name, at: '' })).values()].map((same) => {
    const { at: _, ...shared } = same[0] as FindingName;
    return { ...shared, times: same.map((name) => name.at) };
  });
  return `${JSON.stringify({ waiver: 1, project, reason, at, until, accepts }, null, 2)}\n`;
}

export function parseStatement(text: string): WaiverStatement | undefined {
  return orUndefined(() => v.parse(STATEMENT_SCHEMA, JSON.parse(text)));
}
