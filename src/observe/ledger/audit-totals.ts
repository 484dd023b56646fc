import { sql } from 'kysely';
import { getOrCreate, unique } from '../../base/collections.js';
import { NO_SESSION } from '../sessions/manifest-item.js';
import {
  ALL,
  COUNTER,
  COVERED,
  type Counters,
  countersOfAudits,
  isCounted,
  occurrenceCounter,
  parseFindingId,
} from './audit-counters.js';
import type { LedgerTables } from './schema.js';
import { chunks, type LedgerDb, queryInChunks } from './store.js';

// Keeps the running totals of the stored audits. A change reads the rows that it affects before and after it, and adds
// the difference to the totals in the same transaction.

const SESSIONS_PER_STEP = 200;

type FindingRow = Pick<LedgerTables['findings'], 'finding' | 'project' | 'ended' | 'count'>;
type CountedRows = { audits: LedgerTables['audits'][]; findings: FindingRow[] };
type FindingChange = LedgerTables['finding_days'] & { project: string };

/** Sessions without a time are put before all days. */
function dayOf(ended: string): string {
  return ended.slice(0, 10) || '0';
}

class CounterChanges {
  private readonly rows = new Map<string, LedgerTables['audit_totals']>();

  add({ project, ended }: { project: string; ended: string }, counters: Counters, sign: number): void {
    for (const [name, amount] of Object.entries(counters))
      for (const scope of [project, ALL])
        for (const day of [dayOf(ended), ALL])
          getOrCreate(this.rows, `${scope} ${day} ${name}`, () => ({ project: scope, day, name, amount: 0 })).amount +=
            sign * amount;
  }

  async save(db: LedgerDb): Promise<void> {
    for (const chunk of chunks([...this.rows.values()].filter(({ amount }) => amount !== 0))) {
      const saved = await db
        .insertInto('audit_totals')
        .values(chunk)
        .onConflict((conflict) =>
          conflict
            .columns(['project', 'day', 'name'])
            .doUpdateSet({ amount: sql`audit_totals.amount + excluded.amount` }),
        )
        .returningAll()
        .execute();
      for (const emptied of saved.filter(({ amount }) => amount === 0))
        await db
          .deleteFrom('audit_totals')
          .where((row) => row.and(emptied))
          .execute();
    }
  }
}

async function readCountedRows(db: LedgerDb, sessions: string[]): Promise<CountedRows> {
  const audits = db.selectFrom('audits').selectAll().where('session', 'in', sessions).where(isCounted('audits'));
  const findings = db.selectFrom('findings').select(['finding', 'project', 'ended', 'count']);
  return {
    audits: await audits.execute(),
    findings: await findings.where('session', 'in', sessions).where(isCounted('findings')).execute(),
  };
}

/** Drops the rows that are the same before and after, as most are when a session is audited again. */
function changedFindings(before: FindingRow[], after: FindingRow[]): (FindingRow & { sessions: number })[] {
  const changes = new Map<string, FindingRow & { sessions: number }>();
  const add = (row: FindingRow, sign: number): void => {
    const key = `${row.finding} ${row.project} ${row.ended}`;
    const change = getOrCreate(changes, key, () => ({ ...row, count: 0, sessions: 0 }));
    change.count += sign * row.count;
    change.sessions += sign;
  };
  for (const row of before) add(row, -1);
  for (const row of after) add(row, 1);
  return [...changes.values()].filter(({ count, sessions }) => count !== 0 || sessions !== 0);
}

function sumChanges(changes: FindingChange[], keyOf: (change: FindingChange) => string): FindingChange[] {
  const sums = new Map<string, FindingChange>();
  for (const change of changes) {
    const sum = getOrCreate(sums, keyOf(change), () => ({ ...change, count: 0, sessions: 0 }));
    sum.count += change.count;
    sum.sessions += change.sessions;
  }
  return [...sums.values()];
}

/** Adds or subtracts one for each of these findings, and for each of their files, on the day of its latest session. */
async function countDistinct(db: LedgerDb, ids: string[], counters: CounterChanges, sign: number): Promise<void> {
  const totals = db.selectFrom('finding_totals').select(['finding', 'project', 'ended']);
  for (const row of await queryInChunks(ids, (chunk) => totals.where('finding', 'in', chunk).execute()))
    counters.add(row, { [COUNTER.findings + parseFindingId(row.finding).rank]: 1 }, sign);
  const files = unique(ids.map(parseFindingId).flatMap(({ subject, isOfFile }) => (isOfFile ? [subject] : [])));
  for (const row of await readLatestOfSubjects(db, files))
    counters.add(row, { [COUNTER.files + parseFindingId(row.finding).section]: 1 }, sign);
}

/** For each subject, the finding that occurred last. */
export function readLatestOfSubjects(db: LedgerDb, subjects: string[]): Promise<LedgerTables['finding_totals'][]> {
  return queryInChunks(subjects, async (chunk) => {
    const query = sql<LedgerTables['finding_totals']>`
      with wanted (subject) as (values ${sql.join(chunk.map((subject) => sql`(${subject})`))})
      select * from finding_totals where finding in (select (select finding from finding_totals as latest
        where latest.subject = wanted.subject order by ended desc limit 1) from wanted)`;
    return (await query.execute(db)).rows;
  });
}

function addedTo(table: string) {
  return {
    count: sql<number>`${sql.ref(`${table}.count`)} + excluded.count`,
    sessions: sql<number>`${sql.ref(`${table}.sessions`)} + excluded.sessions`,
  };
}

async function updateFindingDays(db: LedgerDb, changes: FindingChange[]): Promise<void> {
  for (const chunk of chunks(sumChanges(changes, ({ finding, day }) => `${finding} ${day}`))) {
    await db
      .insertInto('finding_days')
      .values(chunk.map(({ project: _, ...row }) => row))
      .onConflict((conflict) => conflict.columns(['finding', 'day']).doUpdateSet(addedTo('finding_days')))
      .execute();
    const reduced = chunk.filter(({ sessions }) => sessions <= 0);
    if (reduced.length === 0) continue;
    await db
      .deleteFrom('finding_days')
      .where('finding', 'in', unique(reduced.map(({ finding }) => finding)))
      .where('day', 'in', unique(reduced.map(({ day }) => day)))
      .where('sessions', '=', 0)
      .execute();
  }
}

async function updateFindingTotals(db: LedgerDb, changes: FindingChange[]): Promise<void> {
  const latest = sql<string>`(select ended from findings
    where findings.finding = finding_totals.finding and ${isCounted('findings')} order by ended desc limit 1)`;
  for (const chunk of chunks(sumChanges(changes, ({ finding }) => finding))) {
    const rows = chunk.map(({ day: _, ...row }) => {
      const { subject, rank } = parseFindingId(row.finding);
      return { ...row, subject, rank, ended: '' };
    });
    await db
      .insertInto('finding_totals')
      .values(rows)
      .onConflict((conflict) => conflict.column('finding').doUpdateSet(addedTo('finding_totals')))
      .execute();
    const ids = chunk.map(({ finding }) => finding);
    await db.deleteFrom('finding_totals').where('finding', 'in', ids).where('sessions', '=', 0).execute();
    await db.updateTable('finding_totals').set({ ended: latest }).where('finding', 'in', ids).execute();
  }
}

async function addDifference(db: LedgerDb, before: CountedRows, after: CountedRows): Promise<void> {
  const counters = new CounterChanges();
  for (const row of before.audits) counters.add(row, countersOfAudits(row), -1);
  for (const row of after.audits) counters.add(row, countersOfAudits(row), 1);
  const changed = changedFindings(before.findings, after.findings);
  for (const row of changed) counters.add(row, { [occurrenceCounter(row.finding)]: row.count }, 1);

  const ids = unique(changed.map(({ finding }) => finding));
  const changes = changed.map(({ ended, ...row }) => ({ ...row, day: dayOf(ended) }));
  await countDistinct(db, ids, counters, -1);
  await updateFindingDays(db, changes);
  await updateFindingTotals(db, changes);
  await countDistinct(db, ids, counters, 1);
  await counters.save(db);
}

async function markCovered(db: LedgerDb, sessions: string[]): Promise<void> {
  const covered = sql<number>`coalesce((
    select case when origin.project = audits.project
      then ${sql.lit(COVERED.inSameProject)} else ${sql.lit(COVERED.inOtherProject)} end
    from audits as origin where origin.session = audits.parent and origin.evidence = 1), ${sql.lit(COVERED.no)})`;
  await db.updateTable('audits').set({ covered }).where('session', 'in', sessions).where('parent', '!=', '').execute();
}

/** Runs a change to the stored audits of up to one chunk of sessions, and updates the totals to match. */
export async function withTotalsUpdated(db: LedgerDb, sessions: string[], change: () => Promise<void>): Promise<void> {
  // Whether a fork's inherited rows count depends on its parent. A fork whose parent is unknown names no session.
  const parents = sessions.filter((session) => session !== NO_SESSION);
  const forksOf = db.selectFrom('audits').select('session').where(sql<boolean>`parent <> ''`);
  const forks = await queryInChunks(parents, (chunk) => forksOf.where('parent', 'in', chunk).execute());
  const affected = [...chunks(unique([...sessions, ...forks.map(({ session }) => session)]))];
  const read = async (): Promise<CountedRows> => {
    const parts: CountedRows[] = [];
    for (const chunk of affected) parts.push(await readCountedRows(db, chunk));
    return { audits: parts.flatMap(({ audits }) => audits), findings: parts.flatMap(({ findings }) => findings) };
  };
  const before = await read();
  await change();
  for (const chunk of affected) await markCovered(db, chunk);
  await addDifference(db, before, await read());
}

/** Computes the totals from the stored audits. */
export async function rebuildAuditTotals(db: LedgerDb): Promise<void> {
  for (const table of ['audit_totals', 'finding_totals', 'finding_days'] as const) await db.deleteFrom(table).execute();
  const audited = await db.selectFrom('audits').select('session').where('parent', '=', '').orderBy('ended').execute();
  for (const chunk of chunks(unique([NO_SESSION, ...audited.map(({ session }) => session)]), SESSIONS_PER_STEP)) {
    await markCovered(db, chunk);
    await addDifference(db, { audits: [], findings: [] }, await readCountedRows(db, chunk));
  }
}
