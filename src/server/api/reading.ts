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

export async function readReadingStatus({ ledger, local, intake }: ServerContext): Promise<ReadingStatus> {
  if (local) return intake ?? { reading: { task: 'Looking for sessions', done: 0, total: 0 } };
  return { ...intake, reading: intake?.reading ?? (await largeBacklog(ledger.store.db)) };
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
