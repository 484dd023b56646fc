import { sql } from 'kysely';
import { BriefedError } from '../../base/errors.js';
import { discardDerived } from './derived.js';
import { Ledger } from './ledger.js';
import { migrateSchema } from './migrations.js';
import { type LedgerTables, readMeta, writeMeta } from './schema.js';
import { type LedgerDb, type LedgerStore, type OnProgress, yieldToEventLoop } from './store.js';
import { type LedgerVerification, LedgerVerifier, verifyLedger } from './verify.js';

/** How many rows are copied at a time. Entries are small and numerous, whereas a text may be a whole file. */
const PAGE_SIZES: Partial<Record<keyof LedgerTables, number>> = { entries: 2000, texts: 20 };
const TABLES_KEYED_BY_PROJECT: (keyof LedgerTables)[] = ['sessions', 'days', 'months', 'dirty_days'];

/** Reads a SQLite table one page of rows at a time. */
async function* readPages(db: LedgerDb, table: keyof LedgerTables): AsyncGenerator<object[]> {
  const pageSize = PAGE_SIZES[table] ?? 200;
  for (let lastRowId = -1; ; await yieldToEventLoop()) {
    const query = sql<{ _row: number }>`
      select rowid as _row, * from ${sql.table(table)} where rowid > ${lastRowId} order by rowid limit ${pageSize}`;
    const { rows } = await query.execute(db);
    yield rows.map(({ _row, ...row }) => row);
    if (rows.length < pageSize) return;
    lastRowId = rows.at(-1)?._row ?? lastRowId;
  }
}

async function copyTables(
  source: LedgerStore,
  from: LedgerDb,
  target: LedgerStore,
  to: LedgerDb,
  onProgress?: OnProgress,
): Promise<void> {
  const all = (await source.tables(from)) as (keyof LedgerTables)[];
  const known = await target.tables(to);
  const foreign = all.find((table) => !known.includes(table));
  if (foreign)
    throw new BriefedError('refused', `The ledger has a table "${foreign}" that briefed did not make. Drop it first.`);
  // A project name that is too long for the target's indexes is shortened by deriving the sessions again there.
  const tooLong = from.selectFrom('sessions').select('id').where(sql`octet_length(project)`, '>', target.maxKeyBytes);
  const mustDerive = (await tooLong.limit(1).execute()).length > 0;
  // The target's triggers count the rows that are copied.
  const skipped = ['row_counts', ...(mustDerive ? TABLES_KEYED_BY_PROJECT : [])];
  const tables = all.filter((table) => !skipped.includes(table));
  let total = 0;
  for (const table of tables)
    total += (await from.selectFrom(table).select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow()).count;
  await to.deleteFrom('meta').execute();
  let done = 0;
  for (const table of tables)
    for await (const rows of readPages(from, table)) {
      await target.insert(to, [{ table, rows }]);
      done += rows.length;
      onProgress?.({ task: 'Copying', done, total });
    }
  await to.deleteFrom('meta').where('name', '=', 'moved').execute();
  if (mustDerive) await discardDerived(to);
}

function requireIntact(result: LedgerVerification): LedgerVerification {
  if (!result.fault) return result;
  throw new BriefedError('ledger-damaged', `The ledger is not intact, so nothing was copied. ${result.fault.message}`);
}

/** Runs before the copy is committed, so that the two logs can never both grow. If the commit fails, the move can be repeated. */
function markAsMoved({ store }: Ledger, head: string): Promise<void> {
  return store.write(async (db) => {
    if (head !== (await readMeta(db, 'head')))
      throw new BriefedError(
        'refused',
        'The ledger grew during the move, so nothing was copied. Stop whatever writes to it, and try again.',
      );
    await writeMeta(db, 'moved', new Date().toISOString());
  });
}

/**
 * Copies a SQLite ledger into an empty database, in one transaction that is committed only if the copy verifies.
 * The source is verified first, because the driver cannot safely read a damaged value as a string.
 */
export async function moveLedger(
  source: Ledger,
  target: LedgerStore,
  onProgress?: OnProgress,
): Promise<LedgerVerification> {
  const refuseUnlessEmpty = async (db: LedgerDb): Promise<void> => {
    if ((await target.tables(db)).length > 0)
      throw new BriefedError('refused', 'The database already holds a ledger. Use an empty database.');
  };
  await refuseUnlessEmpty(target.db);
  requireIntact(await verifyLedger(source, [], onProgress));
  return target.write(async (to) => {
    await refuseUnlessEmpty(to);
    await migrateSchema(target, to, 0);
    const head = await source.store.read(async (from) => {
      await copyTables(source.store, from, target, to, onProgress);
      return (await readMeta(from, 'head')) as string;
    });
    // Without statistics, PostgreSQL would plan the checks, and the first views, as if the tables were empty.
    for (const table of await target.tables(to)) await sql`analyze ${sql.table(table)}`.execute(to);
    const result = requireIntact(await new LedgerVerifier(new Ledger(target, source.key), to).run([head], onProgress));
    await markAsMoved(source, head);
    return result;
  });
}
