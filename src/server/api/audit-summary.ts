import { compareText, groupBy, sumBy } from '../../base/collections.js';
import type { LoaderNote } from '../../loader/types.js';
import { COUNTER, type Counters, countersWithPrefix } from '../../observe/ledger/audit-counters.js';
import { readMeta } from '../../observe/ledger/schema.js';
import type { LedgerDb } from '../../observe/ledger/store.js';
import type { AuditFindings } from '../../prove/audit/types.js';
import { type AuditSection, type Occurrence, SECTION_PREFIXES, type StoredFinding } from '../jobs/findings.js';
import { type AuditFilter, StoredAuditSums } from './audit-sums.js';

// The Audit view's figures and pages of findings. They must equal those that `briefed audit` computes in memory.

const FINDINGS_PER_PAGE = 20;
const LATEST_SESSIONS = 5;

export interface ListedFinding {
  id: string;
  /** The key that findings are grouped by. All findings of one file have the same subject. */
  subject: string;
  finding: StoredFinding;
  count: number;
  sessions: number;
  latest: (Occurrence & { sessionId: string; ended: string; machine?: string })[];
}

export interface FindingsPage {
  /** `count` is the number of occurrences and `subjects` the number of groups, both over all pages. */
  count: number;
  subjects: number;
  page: number;
  pages: number;
  items: ListedFinding[];
}

export interface StoredAuditTotals {
  sessions: number;
  judged: number;
  authorised: number;
  exempt: number;
  notJudged: AuditFindings['notJudged'];
  /** What the policy left out of the audit. */
  outOfScope: { sessions: number; loads: number };
  /** The files on this machine that could not be read, or that turn transcripts off. Each is a gap. */
  unread: LoaderNote[];
}

export interface StoredAuditSummary extends StoredAuditTotals {
  sections: Record<AuditSection, FindingsPage>;
}

/** The occurrences in a section: one figure if its subjects are files, and otherwise one for each subject. */
function occurrencesIn(counters: Counters, section: AuditSection): number[] {
  return Object.values(countersWithPrefix(counters, COUNTER.occurrences + SECTION_PREFIXES[section]));
}

export function countOccurrences(counters: Counters, section: AuditSection): number {
  return sumBy(occurrencesIn(counters, section), (count) => count);
}

export async function readTotals(db: LedgerDb, counters: Counters, machine?: string): Promise<StoredAuditTotals> {
  const { evidence = 0, judged = 0, authorised = 0, exempt = 0, loads_left_out = 0 } = counters;
  const notJudged = countersWithPrefix(counters, COUNTER.notJudged);
  return {
    sessions: evidence,
    judged,
    authorised,
    exempt,
    notJudged,
    outOfScope: { sessions: notJudged['out-of-scope'] ?? 0, loads: loads_left_out },
    unread: machine === undefined ? JSON.parse((await readMeta(db, 'unread')) ?? '[]') : [],
  };
}

async function readFinding(db: LedgerDb, sums: StoredAuditSums, id: string): Promise<ListedFinding> {
  const { json } = await db
    .selectFrom('finding_texts')
    .select('json')
    .where('finding', '=', id)
    .executeTakeFirstOrThrow();
  const latest = (await sums.latestSessionsOf(id, LATEST_SESSIONS)).map((row) => ({
    ...JSON.parse(row.json),
    sessionId: row.session,
    ended: row.ended,
    machine: row.machine || undefined,
  }));
  return { id, subject: id.split('.')[1] as string, finding: JSON.parse(json), ...(await sums.countOf(id)), latest };
}

/** The most urgent findings come first, and among those the latest. A page keeps the findings of one subject together. */
async function readFindingsPage(
  db: LedgerDb,
  sums: StoredAuditSums,
  section: AuditSection,
  requestedPage = 1,
): Promise<FindingsPage> {
  const { counters } = sums;
  const prefix = SECTION_PREFIXES[section];
  const byUrgency = Object.entries(countersWithPrefix(counters, COUNTER.findings + prefix)).sort();
  const pages = Math.ceil(sumBy(byUrgency, ([, findings]) => findings) / FINDINGS_PER_PAGE);
  const page = Math.max(1, Math.min(requestedPage, pages));
  const items: ListedFinding[] = [];
  let skip = (page - 1) * FINDINGS_PER_PAGE;
  for (const [urgency, findings] of byUrgency) {
    const end = skip + FINDINGS_PER_PAGE - items.length;
    const latest = skip < findings && skip < end ? await sums.latestOfRank(prefix + urgency, end) : [];
    latest.sort((a, b) => compareText(b.ended, a.ended) || compareText(b.id, a.id));
    for (const { id } of latest.slice(skip, end)) items.push(await readFinding(db, sums, id));
    skip = Math.max(0, skip - findings);
  }
  return {
    count: countOccurrences(counters, section),
    subjects: counters[COUNTER.files + prefix] ?? occurrencesIn(counters, section).length,
    page,
    pages,
    items: [...groupBy(items, ({ subject }) => subject).values()].flat(),
  };
}

export async function summariseStoredAudits(
  db: LedgerDb,
  filter: AuditFilter,
  pages: Partial<Record<AuditSection, number>>,
): Promise<StoredAuditSummary> {
  const sums = await StoredAuditSums.read(db, filter);
  const sections = {} as StoredAuditSummary['sections'];
  for (const name of Object.keys(SECTION_PREFIXES) as AuditSection[])
    sections[name] = await readFindingsPage(db, sums, name, pages[name]);
  return { ...(await readTotals(db, sums.counters, filter.machine)), sections };
}
