import { compareText } from '../../base/collections.js';
import type { LedgerDb } from '../../observe/ledger/store.js';
import { type Occurrence, SECTION_PREFIXES, type StoredFinding } from '../jobs/findings.js';

// What the stored audit says about single sessions.

export const MARKED_SECTIONS = ['violations', 'pending', 'waived'] as const;
export type MarkedSection = (typeof MARKED_SECTIONS)[number];

export interface SessionMarks {
  /** The name of the token that sent the session to a collector. */
  machine?: string;
  /** The number of findings in each section. Absent until the session has been audited. */
  findings?: Record<MarkedSection, number>;
  /** True if the policy's `outOfScope` kept the audit from judging its project's files. */
  isOutOfScope?: true;
}

export type SessionFinding = Extract<StoredFinding, { of: 'load' }> &
  Pick<Occurrence, 'at' | 'promptId' | 'agentId'> & { section: MarkedSection; count: number; isDefinition: boolean };

function sectionOf(findingId: string): MarkedSection | undefined {
  return MARKED_SECTIONS.find((section) => findingId.startsWith(`${SECTION_PREFIXES[section]}.`));
}

/** Selects the sessions with a finding in this section. A range is used, so that the index applies. */
export function sessionsWithFindings(db: LedgerDb, section: MarkedSection) {
  const prefix = SECTION_PREFIXES[section];
  return db
    .selectFrom('findings')
    .select('session')
    .where((row) => row.between('finding', `${prefix}.`, `${prefix}/`));
}

/** A fork's marks include what it inherited, because its model got those texts too. */
export async function readMarks(db: LedgerDb, ids: string[]): Promise<Map<string, SessionMarks>> {
  const marks = new Map<string, SessionMarks>(ids.map((id) => [id, {}]));
  if (ids.length === 0) return marks;
  const marksOf = (id: string): SessionMarks => marks.get(id) as SessionMarks;
  for (const { session, name } of await db.selectFrom('owners').selectAll().where('session', 'in', ids).execute())
    marksOf(session).machine = name;
  const audits = db.selectFrom('audits').select(['session', 'loads_left_out']).where('session', 'in', ids);
  for (const { session, loads_left_out: leftOut } of await audits.execute()) {
    marksOf(session).findings = { violations: 0, pending: 0, waived: 0 };
    if (leftOut > 0) marksOf(session).isOutOfScope = true;
  }
  const rows = db.selectFrom('findings').select(['session', 'finding', 'count']).where('session', 'in', ids);
  for (const { session, finding, count } of await rows.execute()) {
    const section = sectionOf(finding);
    const { findings } = marksOf(session);
    if (section && findings) findings[section] += count;
  }
  return marks;
}

/** A session's findings about files: the violations first, and each section in order of time. */
export async function readSessionFindings(db: LedgerDb, id: string): Promise<SessionFinding[]> {
  const rows = await db
    .selectFrom('findings')
    .innerJoin('finding_texts', 'finding_texts.finding', 'findings.finding')
    .select(['findings.finding', 'count', 'findings.json as occurrence', 'finding_texts.json as text'])
    .where('session', '=', id)
    .orderBy('findings.finding')
    .execute();
  const findings = rows.flatMap(({ finding: findingId, count, occurrence, text }): SessionFinding[] => {
    const section = sectionOf(findingId);
    const finding: StoredFinding = JSON.parse(text);
    if (!section || finding.of !== 'load') return [];
    const { at, promptId, agentId, routes }: Occurrence = JSON.parse(occurrence);
    return [{ ...finding, section, count, at, promptId, agentId, isDefinition: routes?.[0]?.reason === 'definition' }];
  });
  const rank = ({ section }: SessionFinding): number => MARKED_SECTIONS.indexOf(section);
  return findings.sort((a, b) => rank(a) - rank(b) || compareText(a.at ?? '', b.at ?? ''));
}
