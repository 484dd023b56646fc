import { type ExpressionBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { compareText, unique } from '../../base/collections.js';
import type { Session } from '../sessions/session.js';
import type { SessionsSummary } from '../sessions/summary.js';
import { costsOfDay, type PeriodCosts } from './costs.js';
import { endOfPeriod, sumSessionsOfDay, unpackSummary, utcDay, utcMonth } from './days.js';
import { SessionDeriver } from './deriver.js';
import type { Ledger } from './ledger.js';
import { readTexts } from './read.js';
import type { LedgerTables } from './schema.js';

type SessionCounts = Pick<LedgerTables['sessions'], 'requests' | 'prompts' | 'loads' | 'compactions' | 'gaps'>;

/** The counts leave out what a fork inherited. */
export interface SessionRow
  extends Pick<Session, 'id' | 'project' | 'root' | 'cwd' | 'started' | 'ended'>,
    SessionCounts {
  /** True if the session sent a request to the model and has not been pruned since. */
  used: boolean;
}

export interface HistoryFilter {
  /** An empty name selects the sessions whose project is unknown. */
  projects?: string[];
  /** Selects the sessions that ended at this time or later. It is in the format of `toISOString`. */
  since?: string;
}

export interface SessionScope extends HistoryFilter {
  /** Selects the sessions that started at this time or earlier. With `since`, those are all that ran in the period. */
  until?: string;
  /** The name of the token that sent the sessions to a collector. */
  machine?: string;
}

interface SessionFilter extends SessionScope {
  prefix?: string;
  used?: boolean;
  /** A subquery that selects the ids to choose from. */
  among?: SelectQueryBuilder<LedgerTables, 'findings', { session: string }>;
  /** For paging: selects the sessions that follow this one in the newest-first order. */
  before?: Pick<SessionRow, 'ended' | 'id'>;
  limit?: number;
}

export interface DaySummary {
  project: string;
  /** In UTC, such as `2026-03-14`. */
  day: string;
  summary: SessionsSummary;
}

/** `costs` is JSON if it comes from a stored row. */
type CostRow = { project: string; costs: string | PeriodCosts };

/** Git never abbreviates a hash to fewer digits. */
const MIN_SHA_LENGTH = 4;

/** Uses a range rather than LIKE, so that the index applies and no character is a wildcard. Ids are usually lower case. */
function idStartsWith(row: ExpressionBuilder<LedgerTables, 'sessions' | 'prompts'>, prefix: string) {
  const spellings = unique([prefix, prefix.toLowerCase()]);
  return row.or(spellings.map((spelling) => row.between('id', spelling, `${spelling}\u{10ffff}`)));
}

function newestSessions({ store }: Ledger) {
  return store.db
    .selectFrom('sessions')
    .select(['id', 'project', 'root', 'cwd', 'started', 'ended'])
    .select(['requests', 'prompts', 'loads', 'compactions', 'gaps', 'used'])
    .orderBy('ended', 'desc')
    .orderBy('id', 'desc');
}

async function fetchSessionRows(query: ReturnType<typeof newestSessions>): Promise<SessionRow[]> {
  return (await query.execute()).map((row) => ({
    ...row,
    project: row.project || undefined,
    root: row.root ?? undefined,
    cwd: row.cwd ?? undefined,
    used: row.used === 1,
  }));
}

/** Derives a whole session from the log. The derived tables hold only its totals. */
export async function readSession({ store }: Ledger, id: string): Promise<Session | undefined> {
  const { session, observations } = await store.read((db) => new SessionDeriver(store).derive(db, id));
  return observations.length > 0 ? session : undefined;
}

/** Lists the matching sessions, newest first. */
export async function listSessions(
  ledger: Ledger,
  { projects, since, until, machine, prefix, used, among, before, limit }: SessionFilter = {},
): Promise<SessionRow[]> {
  if (projects?.length === 0) return [];
  let query = newestSessions(ledger);
  if (projects) query = query.where('project', 'in', projects);
  if (since) query = query.where('ended', '>=', since);
  if (until) query = query.where('started', '<=', until);
  if (machine)
    query = query.where('id', 'in', ledger.store.db.selectFrom('owners').select('session').where('name', '=', machine));
  if (prefix) query = query.where((row) => idStartsWith(row, prefix));
  if (used !== undefined) query = query.where('used', '=', Number(used));
  if (among) query = query.where('id', 'in', among);
  if (before) query = query.where((row) => row(row.refTuple('ended', 'id'), '<', row.tuple(before.ended, before.id)));
  return fetchSessionRows(limit === undefined ? query : query.limit(limit));
}

/** Reads the totals of each project and day, oldest first. */
export async function readDaySummaries(
  { store }: Ledger,
  { projects, since }: HistoryFilter = {},
): Promise<DaySummary[]> {
  if (projects?.length === 0) return [];
  return store.read(async (db) => {
    let query = db.selectFrom('days').select(['project', 'day', 'summary']).orderBy('day').orderBy('project');
    if (projects) query = query.where('project', 'in', projects);
    if (since) query = query.where('day', '>=', utcDay(since));
    const days: DaySummary[] = [];
    for (const { project, day, summary: stored } of await query.execute()) {
      const isPartialDay = since && day === utcDay(since);
      const summary = isPartialDay ? await sumSessionsOfDay(db, { project, day }, since) : unpackSummary(stored);
      if (summary) days.push({ project, day, summary });
    }
    return days;
  });
}

/**
 * Reads the sessions of the day of `since`, daily rows for the rest of its month, and monthly rows after that. So it never
 * reads more than one day's sessions. Each stored row is parsed only when the caller reaches it.
 */
export async function readCostRows(
  { store }: Ledger,
  { projects, since }: HistoryFilter,
): Promise<Iterable<PeriodCosts & { project: string }>> {
  if (projects?.length === 0) return [];
  const rows = await store.read(async (db): Promise<CostRow[]> => {
    let days = db.selectFrom('days');
    let months = db.selectFrom('months').select(['project', 'costs']);
    if (projects) days = days.where('project', 'in', projects);
    if (projects) months = months.where('project', 'in', projects);
    if (!since) return months.execute();
    const day = utcDay(since);
    const firstDay: CostRow[] = [];
    for (const { project } of await days.select('project').where('day', '=', day).execute()) {
      const summary = await sumSessionsOfDay(db, { project, day }, since);
      if (summary) firstDay.push({ project, costs: costsOfDay(day, summary) });
    }
    const restOfMonth = days.where('day', '>', day).where('day', '<', endOfPeriod(utcMonth(since)));
    return [
      ...firstDay,
      ...(await restOfMonth.select(['project', 'costs']).execute()),
      ...(await months.where('month', '>', utcMonth(since)).execute()),
    ];
  });
  // Sorting makes ties resolve alike in every database. It is done here, because SQL would sort the large rows on disk.
  rows.sort((a, b) => compareText(a.project, b.project));
  return (function* () {
    for (const { project, costs } of rows)
      yield { project, ...(typeof costs === 'string' ? JSON.parse(costs) : costs) };
  })();
}

/** Lists each project with the folders of its latest session that recorded any. */
export async function listProjectRoots({ store }: Ledger): Promise<{ project: string; root: string; cwd: string }[]> {
  const { db } = store;
  return db
    .selectFrom(db.selectFrom('days').select('project').distinct().as('known'))
    .innerJoin('sessions', (join) =>
      join.on('sessions.id', '=', (row) =>
        row
          .selectFrom('sessions as latest')
          .select('latest.id')
          .whereRef('latest.project', '=', 'known.project')
          .where('latest.root', 'is not', null)
          .orderBy('latest.ended', 'desc')
          .orderBy('latest.id', 'desc')
          .limit(1),
      ),
    )
    .select(['sessions.project', 'sessions.root', 'sessions.cwd'])
    .orderBy('sessions.project')
    .$narrowType<{ root: string; cwd: string }>()
    .execute();
}

/** The latest unpruned session of each project in each root. SQLite steps through an index from one root to the next. */
export async function listLatestInEachRoot({ store }: Ledger): Promise<{ id: string; root: string }[]> {
  if (store.dialect === 'postgres') {
    const query = sql<{ id: string; root: string }>`select distinct on (project, root) id, root from sessions
      where pruned = 0 and root is not null order by project, root, ended desc, id desc`;
    return (await query.execute(store.db)).rows;
  }
  const last = (condition: string) =>
    sql.raw(`(select id from sessions where pruned = 0 and root is not null and ${condition}
      order by project desc, root desc, ended desc, id desc limit 1)`);
  const query = sql<{ id: string; root: string }>`
    with recursive latest (id, project, root) as (
      select id, project, root from sessions where id = ${last('true')}
      union all
      select next.id, next.project, next.root from latest join sessions as next on next.id = coalesce(
        ${last('project = latest.project and root < latest.root')}, ${last('project < latest.project')}))
    select id, root from latest order by project, root`;
  return (await query.execute(store.db)).rows;
}

/** Lists each project that has sessions, with the latest one that reached the model and has not been pruned. */
export async function listLastSessions({
  store: { db },
}: Ledger): Promise<{ project: string; session?: { id: string; ended: string; machine?: string } }[]> {
  const rows = await db
    .selectFrom(db.selectFrom('months').select('project').distinct().where('project', '!=', '').as('known'))
    .leftJoin('sessions', (join) =>
      join.on('sessions.id', '=', (row) =>
        row
          .selectFrom('sessions as latest')
          .select('latest.id')
          .whereRef('latest.project', '=', 'known.project')
          .where('latest.used', '=', 1)
          .orderBy('latest.ended', 'desc')
          .orderBy('latest.id', 'desc')
          .limit(1),
      ),
    )
    .leftJoin('owners', 'owners.session', 'sessions.id')
    .select(['known.project', 'sessions.id', 'sessions.ended', 'owners.name'])
    .execute();
  return rows.map(({ project, id, ended, name }) => ({
    project,
    session: id === null ? undefined : { id, ended: ended as string, machine: name ?? undefined },
  }));
}

/** The sessions that made a commit, newest first. Either the given hash or the recorded one may be abbreviated. */
export function sessionsWithCommit(ledger: Ledger, sha: string): Promise<SessionRow[]> {
  const hash = sha.toLowerCase().slice(0, 64);
  const prefixes = [...hash].map((_, index) => hash.slice(0, index)).slice(MIN_SHA_LENGTH);
  const commits = ledger.store.db
    .selectFrom('commits')
    .select('session')
    .where((row) => row.or([row.between('sha', hash, `${hash}g`), row('sha', 'in', [hash, ...prefixes])]));
  return fetchSessionRows(newestSessions(ledger).where('id', 'in', commits));
}

/** The sessions in which a prompt was given, newest first. */
export function sessionsWithPrompt(ledger: Ledger, idOrPrefix: string): Promise<SessionRow[]> {
  const prompts = ledger.store.db
    .selectFrom('prompts')
    .select('session')
    .where((row) => idStartsWith(row, idOrPrefix));
  return fetchSessionRows(newestSessions(ledger).where('id', 'in', prompts));
}

/** Reads texts by their hashes. A text that was pruned or never arrived is left out. */
export function readLedgerTexts({ store }: Ledger, hashes: Iterable<string>): Promise<Map<string, string>> {
  return readTexts(store, store.db, hashes);
}
