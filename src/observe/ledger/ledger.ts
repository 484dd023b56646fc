import { existsSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { renamePath } from '../../base/disk.js';
import { BriefedError, causeOf, isSystemError } from '../../base/errors.js';
import type { ObservationItem } from '../sessions/observation.js';
import { rebuildAuditTotals } from './audit-totals.js';
import { discardDerived, refreshDerived } from './derived.js';
import { confirmPendingKey, createPendingKey, type LedgerKey, readLedgerKey } from './key.js';
import { type AppendResult, type EntrySource, LedgerLog } from './log.js';
import { MerkleFrontier } from './merkle.js';
import { migrateSchema, readSchemaVersion, SCHEMA_VERSION } from './migrations.js';
import { openPostgres } from './postgres.js';
import { readMeta } from './schema.js';
import { openSqlite } from './sqlite.js';
import type { LedgerDb, LedgerStore, OnProgress, Pace } from './store.js';

export interface LedgerOptions {
  /** The folder that holds the key and the SQLite database. */
  data: string;
  /** The URL of a PostgreSQL database to use instead of SQLite. */
  database?: string;
  /** Refuses to start a new ledger. */
  existing?: boolean;
  /** Starts a new log to replace a lost one. The key of the lost log is kept under another name. */
  replace?: boolean;
}

export class Ledger {
  readonly log: LedgerLog;

  constructor(
    readonly store: LedgerStore,
    readonly key: LedgerKey,
  ) {
    this.log = new LedgerLog(store, key);
  }

  /** Logs the items whose ids are new. They are durable when the promise resolves. */
  append(items: ObservationItem[], source: EntrySource): Promise<AppendResult> {
    return this.store.write((db) => this.log.append(db, [{ items, source }]));
  }

  /** Brings the derived tables up to date with the log. */
  refresh(onProgress?: OnProgress, pace?: Pace): Promise<void> {
    return refreshDerived(this.store, onProgress, pace);
  }

  /** Recomputes everything but the log. The next ingestion reads every transcript again, and skips the known ids. */
  async rebuild(onProgress?: OnProgress): Promise<void> {
    await this.store.write(async (db) => {
      await this.store.reindex(db);
      await discardDerived(db);
      await rebuildAuditTotals(db);
      await db.deleteFrom('cursors').execute();
    });
    await this.refresh(onProgress);
  }

  /** Returns the signed head of the log, and stores a copy in the `checkpoints` table. */
  checkpoint(): Promise<string> {
    return this.store.write(async (db) => {
      const { note, frontier } = await this.log.head(db);
      const { size } = frontier;
      const at = new Date().toISOString();
      await db
        .insertInto('checkpoints')
        .values({ size, at, note, seal: this.key.seal(size, at, note) })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      return note;
    });
  }

  close(): Promise<void> {
    return this.store.close();
  }
}

export function ledgerDatabasePath(data: string): string {
  return join(data, 'ledger.db');
}

export function ledgerKeyPath(data: string): string {
  return join(data, 'ledger.key');
}

/** Every process that shares a PostgreSQL database must have the key that its log was started with. */
async function readMatchingKey(db: LedgerDb, data: string): Promise<LedgerKey> {
  const path = ledgerKeyPath(data);
  const [origin] = ((await readMeta(db, 'head')) ?? '').split('\n');
  const key = existsSync(path) ? readLedgerKey(path) : undefined;
  if (key && key.origin === origin) return key;
  const found = key ? `${path} is the key of ${key.origin}` : `its key, ${path}, is missing`;
  throw new BriefedError(
    'ledger-unavailable',
    `The database holds the log ${origin}, and ${found}. Set BRIEFED_HOME to a folder with a copy of the ledger.key that started it.`,
  );
}

export function hasEmbeddedDatabase(data: string): boolean {
  return Boolean(statSync(ledgerDatabasePath(data), { throwIfNoEntry: false })?.size);
}

/** Refuses to start a second log under one key. Each would look like a forgery of the other, and the loss would be hidden. */
export function assertNoEarlierLog({ data, database }: LedgerOptions): void {
  if (!existsSync(ledgerKeyPath(data))) return;
  const found = database ? 'The database is empty' : `${ledgerDatabasePath(data)} is missing or empty`;
  const elsewhere = database ? 'Check the URL' : 'If it is in PostgreSQL, give --database';
  throw new BriefedError(
    'ledger-unavailable',
    `${found}, but ${ledgerKeyPath(data)} shows that a ledger was started. ${elsewhere}. Otherwise restore the ledger from a backup, or start a new log under a new key with \`briefed ledger new\`.`,
  );
}

function createFirstKey(options: LedgerOptions): LedgerKey {
  const { data, database, replace } = options;
  const path = ledgerKeyPath(data);
  if (database && hasEmbeddedDatabase(data))
    throw new BriefedError(
      'refused',
      `The database is empty, and ${data} has a ledger already. Copy it with \`briefed ledger move\`, or set BRIEFED_HOME to a new folder.`,
    );
  if (replace && existsSync(path)) renamePath(path, `${path}.replaced-${Date.now()}`);
  assertNoEarlierLog(options);
  return createPendingKey(path);
}

async function migrateAndLoadKey(store: LedgerStore, options: LedgerOptions): Promise<LedgerKey> {
  const { data, database, existing, replace } = options;
  const loadExistingKey = async (db: LedgerDb): Promise<LedgerKey> => {
    if (replace)
      throw new BriefedError(
        'refused',
        'The database holds a ledger, so no new log was started. To abandon that ledger, move it aside first.',
      );
    confirmPendingKey(ledgerKeyPath(data));
    return database ? readMatchingKey(db, data) : readLedgerKey(ledgerKeyPath(data));
  };
  const found = await readSchemaVersion(store, store.db);
  if (found === SCHEMA_VERSION) return loadExistingKey(store.db);
  if (found === 0 && existing) {
    if (!database || !hasEmbeddedDatabase(data)) assertNoEarlierLog(options);
    throw new BriefedError(
      'not-found',
      'The database holds no ledger. `briefed serve` or `briefed ledger move` starts one.',
    );
  }
  const key = await store.write(async (db) => {
    // Another process may have created or migrated the ledger before this one got the lock.
    const version = await readSchemaVersion(store, db);
    const key = version === 0 ? createFirstKey(options) : await loadExistingKey(db);
    await migrateSchema(store, db, version);
    if (version === 0) await new LedgerLog(store, key).writeHead(db, new MerkleFrontier());
    return key;
  });
  confirmPendingKey(ledgerKeyPath(data));
  return key;
}

/** Opens the ledger, and creates or migrates it first if necessary. */
export async function openLedger(options: LedgerOptions): Promise<Ledger> {
  const { data, database } = options;
  let store: LedgerStore | undefined;
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    // Opening a lost database would create the file, and discard a write-ahead log that may be the only data left.
    if (!database && !hasEmbeddedDatabase(data) && !options.replace) assertNoEarlierLog(options);
    store = await (database ? openPostgres(database) : openSqlite(ledgerDatabasePath(data)));
    return new Ledger(store, await migrateAndLoadKey(store, options));
  } catch (error) {
    await store?.close();
    if (!isSystemError(error)) throw error;
    const remedy = causeOf(error) === 'ENOSPC' ? 'Free some space on its disk' : 'Check the folder and its permissions';
    throw new BriefedError(
      'ledger-unavailable',
      `The ledger in ${data} cannot be opened (${causeOf(error)}). ${remedy}, and try again.`,
    );
  }
}
