import { isBriefedError } from '../../base/errors.js';
import type { LedgerDb, OnProgress } from '../../observe/ledger/store.js';
import type { ReadingProgress, ReadingStatus, ServerContext } from '../server-context.js';

// Whether the server has counted its sessions yet, so that a part of them is never shown as the whole.

/** A collector nearly always has a few sessions waiting. A backlog matters from this size and share of all sessions. */
const LARGE_BACKLOG = { sessions: 50, share: 0.1 };

async function countRows(db: LedgerDb, table: 'sessions' | 'dirty_sessions'): Promise<number> {
  const rows = db.selectFrom(table).select(({ fn }) => fn.countAll().as('n'));
  return Number((await rows.executeTakeFirstOrThrow()).n);
}

async function largeBacklog(db: LedgerDb): Promise<ReadingProgress | undefined> {
  const waiting = await countRows(db, 'dirty_sessions');
  const isLarge =
    waiting >= LARGE_BACKLOG.sessions && waiting >= LARGE_BACKLOG.share * (await countRows(db, 'sessions'));
  return isLarge ? { task: 'Working out sessions', done: 0, total: waiting } : undefined;
}

export async function readReadingStatus(server: ServerContext): Promise<ReadingStatus> {
  if (server.local) return server.intake ?? { reading: { task: 'Looking for sessions', done: 0, total: 0 } };
  if (server.intake?.reading) return server.intake;
  const backlog = await largeBacklog(server.ledger.store.db);
  // The backlog is empty before the days are summed, so it is remembered until the job's round ends.
  server.intake ??= {};
  server.intake.reading ??= backlog;
  return server.intake;
}

/** Runs one round of the job that reads sessions, and records its progress and failure for the dashboard. */
export async function trackReading(
  server: ServerContext,
  read: (onProgress: OnProgress) => Promise<void>,
): Promise<void> {
  const intake = await readReadingStatus(server);
  server.intake = intake;
  try {
    await read((progress) => {
      if (intake.reading) intake.reading = progress;
    });
    server.intake = {};
  } catch (error) {
    // The message may name files or the database, so only the machine's owner gets it.
    intake.ingestProblem = server.local && isBriefedError(error) ? error.message : "The server's log says why.";
    throw error;
  }
}
