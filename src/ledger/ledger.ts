import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { BriefedError, causeOf } from '../config/errors.js';
import type { Item } from '../witness/observation.js';
import { discardDerived, refreshDerived } from './derived.js';
import { ensureKey, type LedgerKey, readKey } from './key.js';
import { type Appended, Log, type Source } from './log.js';
import { Frontier } from './merkle.js';
import { migrate, SCHEMA, versionOf } from './schema.js';
import { openSqlite } from './sqlite.js';
import type { OnProgress, Store } from './store.js';

export interface LedgerOptions {
  /** The folder of the key, and of the embedded database. */
  data: string;
  /** Opens another database in place of the embedded one. */
  database?: () => Promise<Store>;
}

export class Ledger {
  readonly log: Log;

  constructor(
    readonly store: Store,
    readonly key: LedgerKey,
  ) {
    this.log = new Log(key);
  }

  /** Logs the items whose ids are new. They are durable when it returns. */
  append(items: Item[], source: Source): Promise<Appended> {
    return this.store.write((db) => this.log.append(db, [{ items, source }]));
  }

  /** Brings what is derived up to date with the log. */
  refresh(onProgress?: OnProgress): Promise<void> {
    return refreshDerived(this.store, onProgress);
  }

  /** Drops all but the log. The next ingestion reads every transcript again, and finds its ids known. */
  async rebuild(onProgress?: OnProgress): Promise<void> {
    await this.store.write(async (db) => {
      await discardDerived(db);
      await db.deleteFrom('cursors').execute();
    });
    await this.refresh(onProgress);
  }

  /** The signed head, which is also kept in the history. */
  checkpoint(): Promise<string> {
    return this.store.write(async (db) => {
      const { note, frontier } = await this.log.head(db);
      const [{ size }, at] = [frontier, new Date().toISOString()];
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

export function databasePath(data: string): string {
  return join(data, 'ledger.db');
}

async function upToDate(store: Store, keyPath: string): Promise<LedgerKey> {
  if ((await versionOf(store, store.db)) === SCHEMA) return readKey(keyPath);
  return store.write(async (db) => {
    const version = await versionOf(store, db);
    const key = version === 0 ? ensureKey(keyPath) : readKey(keyPath);
    await migrate(store, db, version);
    if (version === 0) await new Log(key).sign(db, new Frontier());
    return key;
  });
}

/** Opens the ledger, and first creates or migrates it if need be. */
export async function openLedger({ data, database }: LedgerOptions): Promise<Ledger> {
  let store: Store | undefined;
  try {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    store = await (database ? database() : openSqlite(databasePath(data)));
    return new Ledger(store, await upToDate(store, join(data, 'ledger.key')));
  } catch (error) {
    await store?.close();
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    const remedy = causeOf(error) === 'ENOSPC' ? 'Free some space on its disk' : 'Check the folder and its permissions';
    throw new BriefedError(`The ledger in ${data} cannot be opened (${causeOf(error)}). ${remedy}, and try again.`);
  }
}
