import { removePath } from '../../base/disk.js';
import { parseCheckpoint } from './checkpoint.js';
import { hasEmbeddedDatabase, type Ledger, ledgerDatabasePath } from './ledger.js';
import { rootAt } from './proofs.js';
import { readMeta } from './schema.js';
import { openSqlite } from './sqlite.js';

// `ledger move` leaves ledger.db behind. Pruning would append to its log, which must not grow, so it is deleted instead.

async function readHeadIfMoved(data: string): Promise<string | undefined> {
  const store = await openSqlite(ledgerDatabasePath(data));
  try {
    return (await readMeta(store.db, 'moved')) && (await readMeta(store.db, 'head'));
  } finally {
    await store.close();
  }
}

/** The size of the log in ledger.db, if that file was left by a move and this ledger holds every entry of it. */
export async function sizeOfMovedCopy({ store, log }: Ledger, data: string): Promise<number | undefined> {
  if (!hasEmbeddedDatabase(data) || (await readMeta(store.db, 'moved'))) return undefined;
  const head = await readHeadIfMoved(data);
  const copy = head && parseCheckpoint(head);
  if (!copy) return undefined;
  const { note, frontier } = await store.read((db) => log.head(db));
  if (parseCheckpoint(note)?.origin !== copy.origin || frontier.size < copy.size) return undefined;
  return (await rootAt(store.db, copy.size)) === copy.root ? copy.size : undefined;
}

/** Deletes the ledger.db that a move left, if anything was pruned or erased from this PostgreSQL ledger since then. */
export async function removeMovedCopy(ledger: Ledger, data: string): Promise<void> {
  const size = await sizeOfMovedCopy(ledger, data);
  if (size === undefined) return;
  const removal = await ledger.store.db
    .selectFrom('entries')
    .select('idx')
    .where('idx', '>=', size)
    .where((row) => row.or([row('id', 'like', '%:pruned#%'), row('id', 'like', '%:erased#%')]))
    .limit(1)
    .executeTakeFirst();
  if (removal)
    for (const suffix of ['-wal', '-shm', '']) removePath(ledgerDatabasePath(data) + suffix, { force: true });
}
