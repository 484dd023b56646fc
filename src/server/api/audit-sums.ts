import { type Expression, type SqlBool, sql } from 'kysely';
import { groupBy, unique } from '../../base/collections.js';
import {
  ALL,
  type AuditSums,
  COUNTER,
  COVERED,
  type Counters,
  countersOfAudits,
  isCounted,
  occurrenceCounter,
  parseFindingId,
  SUMMED_COLUMNS,
} from '../../observe/ledger/audit-counters.js';
import { readLatestOfSubjects } from '../../observe/ledger/audit-totals.js';
import type { HistoryFilter } from '../../observe/ledger/queries.js';
import { type LedgerDb, queryInChunks } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { addCounts } from '../../observe/sessions/summary.js';
import { ANY_PROJECT, projectKey } from '../jobs/findings.js';

// Adds up the stored audits that a filter selects. Whole days come from the running totals. The rest is summed from the
// sessions' own rows: the first day of a period, what a fork inherited from a parent that the filter leaves out, and
// everything of one machine.

export type AuditFilter = HistoryFilter & { machine?: string };

export interface FindingCount {
  id: string;
  count: number;
  sessions: number;
  /** When its latest session ended. */
  ended: string;
}

/** Sorts after every time of the day. */
function endOfDay(time: string): string {
  return `${time.slice(0, 10)}U`;
}

export class StoredAuditSums {
  readonly counters: Counters = {};
  /** The counters that came from the running totals, for each project key or for `ALL`. */
  private readonly totals = new Map<string, Counters>();
  /** The findings that were summed from the sessions' own rows. */
  private readonly summed = new Map<string, FindingCount>();
  private readonly projectKeys?: string[];
  /** The running totals are used for the sessions that ended after this. */
  private readonly boundary?: string;

  private constructor(
    private readonly db: LedgerDb,
    private readonly filter: AuditFilter,
  ) {
    this.projectKeys = filter.projects && unique([...filter.projects.map(projectKey), ANY_PROJECT]);
    this.boundary = filter.since && endOfDay(filter.since);
  }

  /** `db` must be a transaction, so that all queries see the same audits. */
  static async read(db: LedgerDb, filter: AuditFilter): Promise<StoredAuditSums> {
    const sums = new StoredAuditSums(db, filter);
    if (filter.machine === undefined) await sums.addTotals();
    for (const condition of sums.rowsOutsideTotals()) await sums.addRows(condition);
    await sums.addSessionlessGaps();
    await sums.countSummedFindings();
    return sums;
  }

  private inProjectAndPeriod(table: string): Expression<SqlBool> {
    const { projectKeys, filter } = this;
    const project = projectKeys ? sql`${sql.ref(`${table}.project`)} in (${sql.join(projectKeys)})` : sql`true`;
    return sql`${project} and ${filter.since ? sql`${sql.ref(`${table}.ended`)} >= ${filter.since}` : sql`true`}`;
  }

  private matches(audits: string): Expression<SqlBool> {
    const { machine } = this.filter;
    const ofMachine = machine === undefined ? sql`true` : sql`${sql.ref(`${audits}.machine`)} = ${machine}`;
    return sql`${this.inProjectAndPeriod(audits)} and ${ofMachine}`;
  }

  private isSelected(table: 'audits' | 'findings'): Expression<SqlBool> {
    const matches = table === 'audits' ? this.matches(table) : this.inProjectAndPeriod(table);
    return sql`${matches} and ${isCounted(table, this.matches('origin'))}`;
  }

  private async addTotals(): Promise<void> {
    const { db, boundary, projectKeys = [ALL] } = this;
    const rows = await db
      .selectFrom('audit_totals')
      .select(({ fn }) => ['project', 'name', fn.sum('amount').as('amount')])
      .where('project', 'in', projectKeys)
      .where('day', boundary ? '>' : '=', boundary ?? ALL)
      .groupBy(['project', 'name'])
      .execute();
    for (const [project, own] of groupBy(rows, (row) => row.project)) {
      const counters = Object.fromEntries(own.map(({ name, amount }) => [name, Number(amount)]));
      this.totals.set(project, counters);
      addCounts(this.counters, counters);
    }
  }

  /** Conditions on `audits` that do not overlap, and that each match an index. */
  private rowsOutsideTotals(): Expression<SqlBool>[] {
    const { boundary, projectKeys } = this;
    if (this.filter.machine !== undefined) return [sql`true`];
    const covered = (value: number) => sql<SqlBool>`audits.covered = ${sql.lit(value)}`;
    const conditions: Expression<SqlBool>[] = [];
    if (boundary) conditions.push(sql`${covered(COVERED.no)} and audits.ended <= ${boundary}`);
    if (boundary) conditions.push(covered(COVERED.inSameProject));
    if (boundary || projectKeys) conditions.push(covered(COVERED.inOtherProject));
    return conditions;
  }

  private async addRows(condition: Expression<SqlBool>): Promise<void> {
    const selected = sql<SqlBool>`${condition} and ${this.isSelected('audits')}`;
    const groups = await this.db
      .selectFrom('audits')
      .select(({ fn }) => ['not_judged', fn.countAll().as('audits')])
      .select(({ fn }) => SUMMED_COLUMNS.map((name) => fn.sum(name).as(name)))
      .where(selected)
      .groupBy('not_judged')
      .execute();
    for (const group of groups) addCounts(this.counters, countersOfAudits(group as AuditSums, Number(group.audits)));
    if (groups.length > 0)
      await this.addFindings(sql`(session, parent) in (select session, parent from audits where ${selected})`);
  }

  /** These gaps have no row in `audits`. */
  private async addSessionlessGaps(): Promise<void> {
    const selected = sql<SqlBool>`session = ${NO_SESSION} and ${this.inProjectAndPeriod('findings')}`;
    if (this.filter.machine !== undefined) await this.addFindings(selected);
    else if (this.boundary) await this.addFindings(sql`${selected} and ended <= ${this.boundary}`);
  }

  private async addFindings(condition: Expression<SqlBool>): Promise<void> {
    // Grouping by an expression keeps the database from reading the whole index on `finding` for its order.
    const { rows } = await sql<FindingCount>`
      select finding || '' as id, sum(count) as count, count(*) as sessions, max(ended) as ended
      from findings where ${condition} group by 1`.execute(this.db);
    for (const { id, count, sessions, ended } of rows) {
      const sum = this.summed.get(id) ?? { id, count: 0, sessions: 0, ended };
      sum.count += Number(count);
      sum.sessions += Number(sessions);
      if (ended > sum.ended) sum.ended = ended;
      this.summed.set(id, sum);
      addCounts(this.counters, { [occurrenceCounter(id)]: Number(count) });
    }
  }

  private isInTotals({ ended }: { ended: string }): boolean {
    return this.filter.machine === undefined && (!this.boundary || ended > this.boundary);
  }

  /** Counts the findings and files that the running totals have not counted already. */
  private async countSummedFindings(): Promise<void> {
    const ids = this.filter.machine === undefined ? [...this.summed.keys()] : [];
    const query = this.db.selectFrom('finding_totals').select(['finding', 'ended']);
    const known = await queryInChunks(ids, (chunk) => query.where('finding', 'in', chunk).execute());
    const latest = new Map(known.filter((row) => this.isInTotals(row)).map(({ finding, ended }) => [finding, ended]));
    const files = new Set<string>();
    for (const finding of this.summed.values()) {
      const ended = latest.get(finding.id);
      const { rank, subject, isOfFile } = parseFindingId(finding.id);
      if (ended === undefined) addCounts(this.counters, { [COUNTER.findings + rank]: 1 });
      if (ended === undefined && isOfFile) files.add(subject);
      if (ended !== undefined && ended > finding.ended) finding.ended = ended;
    }
    for (const row of await readLatestOfSubjects(this.db, ids.length > 0 ? [...files] : []))
      if (this.isInTotals(row)) files.delete(row.subject);
    for (const subject of files) addCounts(this.counters, { [COUNTER.files + parseFindingId(subject).section]: 1 });
  }

  /** At least the `limit` findings of a rank that occurred last, in no order. */
  async latestOfRank(rank: string, limit: number): Promise<Pick<FindingCount, 'id' | 'ended'>[]> {
    const all: Pick<FindingCount, 'id' | 'ended'>[] = [...this.summed.values()].filter(
      ({ id }) => parseFindingId(id).rank === rank,
    );
    for (const [project, counters] of this.totals) {
      if (!counters[COUNTER.findings + rank]) continue;
      let query = this.db.selectFrom('finding_totals').select(['finding as id', 'ended']).where('rank', '=', rank);
      if (project !== ALL) query = query.where('project', '=', project);
      if (this.boundary) query = query.where('ended', '>', this.boundary);
      for (const row of await query.orderBy('ended', 'desc').orderBy('finding', 'desc').limit(limit).execute())
        if (!this.summed.has(row.id)) all.push(row);
    }
    return all;
  }

  /** How often a finding occurs in the selection, and in how many sessions. */
  async countOf(id: string): Promise<Pick<FindingCount, 'count' | 'sessions'>> {
    const { db, boundary } = this;
    const { count = 0, sessions = 0 } = this.summed.get(id) ?? {};
    if (this.filter.machine !== undefined) return { count, sessions };
    const table = sql.table(boundary ? 'finding_days' : 'finding_totals');
    const { rows } = await sql<FindingCount>`select sum(count) as count, sum(sessions) as sessions
      from ${table} where finding = ${id} and ${boundary ? sql`day > ${boundary}` : sql`true`}`.execute(db);
    return { count: count + Number(rows[0]?.count), sessions: sessions + Number(rows[0]?.sessions) };
  }

  /** The selected sessions in which a finding occurred last. */
  latestSessionsOf(id: string, limit: number) {
    const ofMachine = this.filter.machine !== undefined;
    // The table that is filtered and sorted decides which index the database starts from.
    const table = ofMachine ? 'audits' : 'findings';
    return this.db
      .selectFrom('findings')
      .innerJoin('audits', (join) =>
        join.onRef('audits.session', '=', 'findings.session').onRef('audits.parent', '=', 'findings.parent'),
      )
      .select(['findings.session', 'findings.ended', 'json', 'machine'])
      .where('finding', '=', id)
      .where(this.isSelected(table))
      .orderBy(`${table}.ended`, 'desc')
      .limit(limit)
      .execute();
  }
}
