import { sql } from 'kysely';
import { unique } from '../../base/collections.js';
import { pathBelow } from '../../base/paths.js';
import { readLogSize } from '../../observe/ledger/read.js';
import { readMeta, writeMeta } from '../../observe/ledger/schema.js';
import { chunks, type LedgerDb, type LedgerStore } from '../../observe/ledger/store.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import { isManifestEntry, isProjectNameEntry } from '../../prove/audit/entries.js';
import type { BackgroundAuditContext, ManifestFollower } from '../../prove/audit/manifest-follower.js';
import type { LoggedWaiver, WaiverLog } from '../../prove/waiver/log.js';
import { projectKey } from './findings.js';

// Maintains `stale_audits`, the queue of sessions whose stored audit is missing or out of date. A row's `mark` is
// the log's size when the session last became stale, so a changed mark shows that an audit in progress is outdated.

const ENTRIES_PER_TRANSACTION = 5000;

export async function scannedEntryCount(db: LedgerDb): Promise<number> {
  return Number((await readMeta(db, 'audited')) ?? 0);
}

/** Selects every audited session as a row for `stale_audits`. Rank 1 puts it after sessions with new entries. */
function storedAudits(db: LedgerDb, mark: number) {
  const constants = [sql.lit(mark).as('mark'), sql.lit(1).as('rank'), sql.lit(new Date().toISOString()).as('since')];
  return db.selectFrom('audits').select('session').select(constants).where('parent', '=', '');
}

type AuditsQuery = ReturnType<typeof storedAudits>;

/** Marks the sessions of the selected audits, by default all of them. */
export async function markStale(db: LedgerDb, audits = storedAudits(db, 0)): Promise<void> {
  await db
    .insertInto('stale_audits')
    .columns(['session', 'mark', 'rank', 'since'])
    .expression(audits)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

interface NewManifest {
  manifest: ObservationOf<'manifest'>;
  machine?: string;
  affectsAllSessions: boolean;
}

async function markProjects(db: LedgerDb, audits: AuditsQuery, projects: string[]): Promise<void> {
  for (const chunk of chunks(unique(projects)))
    await markStale(db, audits.where('project', 'in', chunk.map(projectKey)));
}

/** Marks the sessions of the machines that sent these manifests, or all if one was not sent with a token. */
async function markSenders(db: LedgerDb, audits: AuditsQuery, manifests: NewManifest[]): Promise<void> {
  const senders = unique(manifests.map(({ machine }) => machine));
  if (senders.includes(undefined)) return markStale(db, audits);
  const owned = db.selectFrom('owners').select('session');
  for (const chunk of chunks(senders as string[]))
    await markStale(db, audits.where('session', 'in', owned.where('name', 'in', chunk)));
}

/**
 * Marks the sessions that may have started in a folder above one of these checkouts. A checkout's path has `~` for the
 * home folder, which the roots of this machine's own sessions do not, and a dirty session may have no root yet.
 */
async function markSessionsAbove(db: LedgerDb, audits: AuditsQuery, checkouts: string[]): Promise<void> {
  if (checkouts.length === 0) return;
  await markStale(db, audits.where('machine', '=', ''));
  await markStale(db, audits.where('session', 'in', db.selectFrom('dirty_sessions').select('session')));
  const roots = (await db.selectFrom('sessions').select('root').distinct().execute()).flatMap(({ root }) => root ?? []);
  const above = roots.filter((root) => checkouts.some((checkout) => pathBelow(root.replaceAll('\\', '/'), checkout)));
  const sessions = db.selectFrom('sessions').select('id');
  for (const chunk of chunks(above))
    await markStale(db, audits.where('session', 'in', sessions.where('root', 'in', chunk)));
}

/** A managed manifest, or one of a repository below a session's folder, can make a clean session fail. Others cannot. */
async function markAffectedByManifests(db: LedgerDb, all: AuditsQuery, manifests: NewManifest[]): Promise<void> {
  if (manifests.some(({ affectsAllSessions }) => affectsAllSessions)) return markStale(db, all);
  const notClean = all.where('clean', '=', 0);
  const projects = manifests.flatMap(({ manifest }) => manifest.project ?? []);
  const managed = manifests.filter(({ manifest }) => manifest.scope === 'managed');
  const personal = manifests.filter(({ manifest }) => manifest.scope === 'user');
  await markProjects(db, notClean, projects);
  await markSessionsAbove(db, all, unique(manifests.flatMap(({ manifest }) => manifest.checkout ?? [])));
  await markSenders(db, all, managed);
  await markSenders(db, notClean, personal);
}

async function markChangedSessions(db: LedgerDb, sessions: string[], mark: number): Promise<void> {
  const since = new Date().toISOString();
  for (const chunk of chunks(sessions))
    await db
      .insertInto('stale_audits')
      .values(chunk.map((session) => ({ session, mark, rank: 0, since })))
      .onConflict((conflict) => conflict.column('session').doUpdateSet({ mark, rank: 0 }))
      .execute();
}

/** Marks the sessions of the waivers that have expired since the last call, which may have been another process's. */
async function markExpiredWaivers(store: LedgerStore, { all }: WaiverLog, now: string): Promise<void> {
  const expiredBetween = (from: string, to: string): LoggedWaiver[] =>
    all.filter(({ statement: { until } }) => until !== undefined && until > from && until <= to);
  const lastCall = (await readMeta(store.db, 'waivers-expired')) ?? '';
  // If the clock was set back, the waivers in between count again.
  const changed = lastCall <= now ? expiredBetween(lastCall, now) : expiredBetween(now, lastCall);
  if (changed.length === 0) return;
  await store.write(async (db) => {
    // The log need not have grown, so its size would not show that an audit in progress is outdated.
    const mark = -1 - expiredBetween('', now).length;
    await markChangedSessions(db, unique(changed.flatMap(({ sessions }) => sessions)), mark);
    await writeMeta(db, 'waivers-expired', now);
  });
}

/** Scans the log's new entries, and marks the sessions whose audit they can change. */
export async function markStaleAudits(
  store: LedgerStore,
  manifests: ManifestFollower,
  context: BackgroundAuditContext,
): Promise<void> {
  const { pace } = context;
  const size = await readLogSize(store.db);
  await manifests.catchUp(pace);
  for (let from = await scannedEntryCount(store.db); from < size; from = await scannedEntryCount(store.db)) {
    const to = Math.min(size, from + ENTRIES_PER_TRANSACTION);
    const entries = store.db.selectFrom('entries').where('idx', '>=', from).where('idx', '<', to);
    const sessions = new Set((await entries.select('session').execute()).map(({ session }) => session));
    for (const waiver of manifests.log.waivers.all)
      if (waiver.index >= from && waiver.index < to) for (const session of waiver.sessions) sessions.add(session);
    const newManifests: NewManifest[] = [];
    const newEntries = manifests.entries.filter(({ index }) => index >= from && index < to);
    for (const entry of newEntries.filter(isManifestEntry)) {
      const affectsAllSessions = await manifests.affectsAllSessions(entry, context);
      newManifests.push({ manifest: entry.observation, machine: entry.machine, affectsAllSessions });
    }
    const linkedProjects = [...newEntries.filter(isManifestEntry), ...newEntries.filter(isProjectNameEntry)].flatMap(
      ({ observation }) => manifests.log.linkedOnAnyMachine(observation.project),
    );
    await store.write(async (db) => {
      if ((await scannedEntryCount(db)) !== from) return;
      await markChangedSessions(db, [...sessions], to);
      if (newManifests.length + linkedProjects.length > 0) {
        // Audits in progress have not seen the new entries. A changed mark makes them run again.
        await db.updateTable('stale_audits').set({ mark: to }).execute();
        await markAffectedByManifests(db, storedAudits(db, to), newManifests);
        await markProjects(db, storedAudits(db, to), linkedProjects);
      }
      await writeMeta(db, 'audited', String(to));
    });
    await pace.pause();
  }
  await markExpiredWaivers(store, manifests.log.waivers, new Date().toISOString());
}
