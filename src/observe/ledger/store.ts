import { setImmediate } from 'node:timers/promises';
import type { Insertable, Kysely, RawBuilder } from 'kysely';
import { BriefedError } from '../../base/errors.js';
import type { LedgerTables } from './schema.js';

export type LedgerDb = Kysely<LedgerTables>;

/** Rows that all have the same columns. With `replaceBy`, a row replaces the one with the same value in that column. */
export interface TableRows {
  table: keyof LedgerTables;
  rows: object[];
  replaceBy?: string;
}

export function conflictClause(columns: string[], replaceBy: string | undefined): string {
  if (!replaceBy) return '';
  const others = columns.filter((column) => column !== replaceBy).map((column) => `"${column}" = excluded."${column}"`);
  return `on conflict ("${replaceBy}") do update set ${others.join()}`;
}

/** Everything that differs between SQLite and PostgreSQL. Errors that the user can fix are thrown as `BriefedError`. */
export interface LedgerStore {
  /** For single reads. Inside `read` and `write`, use only the handle that they pass to the callback. */
  db: LedgerDb;
  dialect: 'sqlite' | 'postgres';
  /** Column types: a 64-bit integer that is read as a number, and text that sorts by its bytes. */
  types: { integer: RawBuilder<unknown>; text: RawBuilder<unknown> };
  /** Selects text as its stored bytes. Read as a string, damaged text could be cut off at a NUL, or crash the driver. */
  bytesOf(text: RawBuilder<unknown>): RawBuilder<ArrayBuffer>;
  /** The size limit of an indexed value. */
  maxKeyBytes: number;
  /** Like SQL's `in (...)`, but with one parameter, so that the list may have any length. */
  isAmong(texts: string[]): RawBuilder<unknown>;
  /** Inserts many rows quickly, inside `write`. Table and column names are not escaped. */
  insert(db: LedgerDb, tables: TableRows[]): Promise<void>;
  tables(db: LedgerDb): Promise<string[]>;
  /** Runs a transaction that sees one snapshot of the database. */
  read<T>(work: (db: LedgerDb) => Promise<T>): Promise<T>;
  /** Runs a transaction that holds the ledger's write lock. Its changes are durable when the promise resolves. */
  write<T>(work: (db: LedgerDb) => Promise<T>): Promise<T>;
  /** Compares the indexes with their tables, inside a transaction, and describes the first damage found. */
  findIndexDamage(db: LedgerDb): Promise<string | undefined>;
  /** Rebuilds the indexes from their tables, inside `write`. */
  reindex(db: LedgerDb): Promise<void>;
  /** Removes deleted data from the database's files. Returns false on PostgreSQL, or if another process prevented it. */
  scrub(): Promise<boolean>;
  close(): Promise<void>;
}

export type OnProgress = (progress: { task: string; done: number; total: number }) => void;

export class DamagedLedgerError extends BriefedError {
  constructor(readonly damage: string) {
    super(
      'ledger-damaged',
      `The ledger is damaged: ${damage}. Restore it from a backup, or move it aside and run \`briefed ledger new\`.`,
    );
  }
}

/** Small enough that no statement exceeds either database's limit on parameters. */
const CHUNK_SIZE = 500;

export function* chunks<T>(all: readonly T[], size = CHUNK_SIZE): Generator<T[]> {
  for (let start = 0; start < all.length; start += size) yield all.slice(start, start + size);
}

/** Runs a query for each chunk of the keys, and concatenates the results. */
export async function queryInChunks<K, R>(keys: Iterable<K>, query: (some: K[]) => Promise<R[]>): Promise<R[]> {
  const results: R[][] = [];
  for (const chunk of chunks([...keys])) results.push(await query(chunk));
  return results.flat();
}

export async function insertAll<T extends keyof LedgerTables>(
  db: LedgerDb,
  table: T,
  rows: Insertable<LedgerTables[T]>[],
): Promise<void> {
  for (const chunk of chunks(rows)) await db.insertInto(table).values(chunk).execute();
}

/** Long-running work calls this between steps, because a driver may free memory only when the event loop runs. */
export function yieldToEventLoop(): Promise<void> {
  return setImmediate();
}

/** Lets long-running work pause between batches, so that it shares the process and the database with other work. */
export interface Pace {
  /** Returns true when the current batch should end. */
  shouldPause(): boolean;
  /** Is called between batches, outside any transaction. It may throw to stop the work. */
  pause(): Promise<void>;
}

export const FULL_SPEED: Pace = { shouldPause: () => false, pause: yieldToEventLoop };
