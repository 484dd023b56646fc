import { sql } from 'kysely';
import type { LastAudit, Observation, ObservationItem, Pruning } from '../sessions/observation.js';
import { textsNamedBy } from '../sessions/texts.js';
import { deleteAuditsOfPruned } from './audit-tables.js';
import { eraseTexts } from './erased-texts.js';
import type { Ledger } from './ledger.js';
import { parseLeaf, pruningId } from './log.js';
import { leafHash } from './merkle.js';
import { findPrivateSources, readLoggedManifests, readStoredHashes } from './private-texts.js';
import { selectSessionEntries, selectUnprunedEntries } from './read.js';
import {
  chunks,
  DamagedLedgerError,
  FULL_SPEED,
  type LedgerDb,
  type LedgerStore,
  type OnProgress,
  type Pace,
} from './store.js';

const SESSIONS_PER_BATCH = 100;
const SESSIONS_PER_PACED_BATCH = 10;
const ENTRIES_PER_BATCH = 200;
const ENTRIES_PER_PAGE = 2000;
/** Besides earlier prunings. Verification needs the erasures, and the others decide the verdicts of remaining sessions. */
const KEPT_KINDS = new Set<Observation['kind']>(['erased', 'manifest', 'trust', 'waiver']);

/** Audits a session before it is pruned. The result covers the log's first `logSize` entries. */
export type AuditBeforePruning = (session: string) => Promise<{ found: LastAudit; logSize: number } | undefined>;

export interface PruneOptions {
  /** Selects the sessions that ended before this time, which is in the format of `toISOString`. */
  before: string;
  /** Instead selects the sessions whose entries all lie before this index, whatever times they state. */
  beforeIndex?: number;
  /** Instead selects these sessions, whatever their age. */
  sessions?: string[];
  /** Set for a ledger that is in use. It is then pruned in small batches, and its files are not rewritten. */
  pace?: Pace;
  /** Without it, every pruned session is a gap that fails the audit. */
  audit?: AuditBeforePruning;
}

export interface PruneResult {
  sessions: number;
  entries: number;
  texts: number;
  /** False when the removed bytes may still be in the database's files. */
  erased: boolean;
}

function toRanges(indexes: number[]): Pruning['ranges'] {
  const ranges: Pruning['ranges'] = [];
  for (const index of indexes) {
    const last = ranges.at(-1);
    if (last?.[1] === index - 1) last[1] = index;
    else ranges.push([index, index]);
  }
  return ranges;
}

/** A dirty session has entries that its row does not reflect yet, so it may still be running and is skipped. */
function dueSessions(db: LedgerDb, { before, beforeIndex, sessions }: PruneOptions) {
  const all = db.selectFrom('sessions').select(['id', 'project', 'started', 'ended']);
  if (sessions) return all;
  const settled = all
    .where('pruned', '=', 0)
    .where('id', 'not in', db.selectFrom('dirty_sessions').select('session'))
    .orderBy('ended');
  if (beforeIndex === undefined) return settled.where('ended', '<', before);
  // `+ 0` stops the planner from using the index on `idx`, since the range of ids is far narrower.
  return settled.where(sql<boolean>`not exists (select 1 from entries
    where entries.id >= sessions.id || ':' and entries.id < sessions.id || ';' and entries.idx + 0 >= ${beforeIndex})`);
}

/** Returns the sessions that `pruneLedger` would prune now. */
export async function sessionsToPrune({ store }: Ledger, options: PruneOptions): Promise<string[]> {
  return options.sessions ?? (await dueSessions(store.db, options).execute()).map(({ id }) => id);
}

/** Deletes the content of a session's entries. Returns their indexes, and how often the session was pruned before. */
async function dropContent(store: LedgerStore, db: LedgerDb, session: string) {
  const dropped: number[] = [];
  let earlierPrunings = 0;
  const rows = await selectSessionEntries(store, db, session).clearSelect().select('idx').execute();
  const indexes = rows.map(({ idx }) => idx);
  // The entries are read in batches, because a session may be larger than memory.
  for (const chunk of chunks(indexes, ENTRIES_PER_BATCH))
    for (const row of await selectUnprunedEntries(store, db).select('hash').where('idx', 'in', chunk).execute()) {
      // Dropping an altered leaf would hide that it was altered.
      if (leafHash(Buffer.from(row.leaf)) !== row.hash) throw new DamagedLedgerError(`entry ${row.idx} was altered`);
      const { kind } = parseLeaf(row).observation;
      if (kind === 'pruned') earlierPrunings++;
      else if (!KEPT_KINDS.has(kind)) dropped.push(row.idx);
    }
  for (const chunk of chunks(dropped))
    await db.updateTable('entries').set({ leaf: null }).where('idx', 'in', chunk).execute();
  return { dropped, earlierPrunings };
}

type SessionAudits = Map<string, Awaited<ReturnType<AuditBeforePruning>>>;

/** Prunes those of the sessions that are still due, and logs a pruning entry for each. */
async function pruneSessions({ store, log }: Ledger, db: LedgerDb, audits: SessionAudits, options: PruneOptions) {
  const ids = [...audits.keys()];
  const { before } = options;
  const at = new Date().toISOString();
  const items: ObservationItem[] = [];
  let entries = 0;
  for (const { id: session, ...details } of await dueSessions(db, options).where('id', 'in', ids).execute()) {
    const { dropped, earlierPrunings } = await dropContent(store, db, session);
    if (dropped.length === 0) continue;
    const observation: Pruning = { kind: 'pruned', session, at, before, ranges: toRanges(dropped), ...details };
    const audit = audits.get(session);
    // The audit ran without the lock, and says nothing about an entry that arrived since.
    if (audit && (dropped.at(-1) as number) < audit.logSize) observation.audited = audit.found;
    items.push({ id: pruningId(session, earlierPrunings + 1), observation });
    entries += dropped.length;
  }
  const { added, size } = await log.append(db, [{ items, source: { via: 'prune' } }]);
  if (added < items.length) throw new DamagedLedgerError('an earlier pruning entry has lost its content');
  const sessions = items.map(({ observation }) => observation.session);
  await deleteAuditsOfPruned(db, sessions, size);
  return { sessions: sessions.length, entries };
}

/** Returns true if an entry's reference to a text is not a reason to keep that text. */
export type IgnoresReference = (idx: number, observation: Observation, sha256: string) => boolean;

/** Deletes from `hashes` those that unpruned entries refer to, starting at index `from`. Returns the index to resume at. */
export async function discardReferencedHashes(
  store: LedgerStore,
  db: LedgerDb,
  from: number,
  hashes: Set<string>,
  ignores: IgnoresReference,
  pace = FULL_SPEED,
): Promise<number> {
  for (let next = from; ; await pace.pause()) {
    const rows = await selectUnprunedEntries(store, db).where('idx', '>=', next).limit(ENTRIES_PER_PAGE).execute();
    for (const row of rows) {
      const { observation } = parseLeaf(row);
      for (const sha256 of textsNamedBy(observation)) if (!ignores(row.idx, observation, sha256)) hashes.delete(sha256);
      next = row.idx + 1;
    }
    if (rows.length < ENTRIES_PER_PAGE || hashes.size === 0) return next;
  }
}

/**
 * Deletes the texts that no entry refers to, and the private sources that only manifests from before the cutoff refer
 * to. The log is searched without the lock, and only the entries that arrived during the search are read under it.
 */
async function deleteUnreferencedTexts(ledger: Ledger, options: PruneOptions): Promise<number> {
  const { store } = ledger;
  const { before, beforeIndex, sessions, pace } = options;
  const oldManifests = (sessions ? [] : await readLoggedManifests(store)).filter(({ idx, observation }) =>
    beforeIndex === undefined ? observation.at < before : idx < beforeIndex,
  );
  const oldIndexes = new Set(oldManifests.map(({ idx }) => idx));
  const sources = new Set(await findPrivateSources(store, oldManifests, pace));
  const isOldPrivateSource: IgnoresReference = (idx, _, sha256) => oldIndexes.has(idx) && sources.has(sha256);
  const unused = await readStoredHashes(store);
  const next = await discardReferencedHashes(store, store.db, 0, unused, isOldPrivateSource, pace);
  return store.write(async (db) => {
    await discardReferencedHashes(store, db, next, unused, isOldPrivateSource);
    await eraseTexts(ledger, db, { texts: new Set([...sources].filter((sha256) => unused.has(sha256))) });
    for (const chunk of chunks([...unused])) await db.deleteFrom('texts').where('sha256', 'in', chunk).execute();
    return unused.size;
  });
}

/** Removes the content of the selected sessions. Running it again finishes an interrupted run. */
export async function pruneLedger(
  ledger: Ledger,
  options: PruneOptions,
  onProgress?: OnProgress,
): Promise<PruneResult> {
  const { store } = ledger;
  const { pace = FULL_SPEED } = options;
  await ledger.refresh(onProgress, pace);
  const due = await sessionsToPrune(ledger, options);
  const totals = { sessions: 0, entries: 0 };
  let done = 0;
  for (const chunk of chunks(due, options.pace ? SESSIONS_PER_PACED_BATCH : SESSIONS_PER_BATCH)) {
    const audits: SessionAudits = new Map();
    for (const id of chunk) {
      audits.set(id, await options.audit?.(id));
      if (pace.shouldPause()) await pace.pause();
    }
    const { sessions, entries } = await store.write((db) => pruneSessions(ledger, db, audits, options));
    totals.sessions += sessions;
    totals.entries += entries;
    done += chunk.length;
    onProgress?.({ task: 'Pruning', done, total: due.length });
    await pace.pause();
  }
  const texts = await deleteUnreferencedTexts(ledger, options);
  await ledger.refresh(onProgress, pace);
  return { ...totals, texts, erased: !options.pace && (await store.scrub()) };
}
