import { existsSync, writeFileSync } from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { CompiledQuery, Kysely, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import type Database from 'libsql';
import { BriefedError } from '../../base/errors.js';
import { conflictClause, DamagedLedgerError, type LedgerDb, type LedgerStore, type TableRows } from './store.js';

const LOCK_WAIT_MS = 120_000;
const BUSY_TIMEOUT = 'pragma busy_timeout = 10000';
const FINALIZE_PAUSES_MS = [0, 10, 40, 100];
const MAX_CACHED_STATEMENTS = 100;
const MAX_ROWS_PER_STATEMENT = 256;
/** Primary result codes, from sqlite.org/rescode.html. */
const SQLITE = { PERM: 3, BUSY: 5, READONLY: 8, IOERR: 10, CORRUPT: 11, FULL: 13, CANTOPEN: 14, NOTADB: 26 };

function resultCode(error: unknown): number {
  return ((error as { rawCode?: number }).rawCode ?? 0) & 0xff;
}

function explainSqliteError(error: unknown, path: string): unknown {
  const { message } = error as Error;
  const code = resultCode(error);
  const cannotBe = (problem: string): BriefedError => new BriefedError('file-access', `${path} cannot be ${problem}.`);
  if (code === SQLITE.CORRUPT || code === SQLITE.NOTADB || /^no such (?:table|column)/.test(message))
    return new DamagedLedgerError(`${path} cannot be read (${message})`);
  if (code === SQLITE.FULL || code === SQLITE.IOERR)
    return cannotBe(`written (${message}). Free some space on its disk and try again`);
  if (code === SQLITE.BUSY)
    return new BriefedError('ledger-unavailable', `Another process keeps ${path} locked. Try again when it has ended.`);
  if ([SQLITE.PERM, SQLITE.READONLY, SQLITE.CANTOPEN].includes(code) || /^ConnectionFailed/.test(message))
    return cannotBe('opened for writing. Check its permissions and those of its folder');
  return error;
}

/**
 * Each prepared statement shares ownership of libsql's connection, and libsql has no call that finalizes one. The file
 * therefore stays open until the statements are garbage-collected, and Windows cannot remove or rename an open file.
 */
async function finalizeStatements(path: string): Promise<void> {
  process.getBuiltinModule('node:v8').setFlagsFromString('--expose-gc');
  const collectGarbage: () => void = process.getBuiltinModule('node:vm').runInNewContext('gc');
  // One collection can miss a statement that V8 still refers to, so it is repeated.
  for (const pauseMs of FINALIZE_PAUSES_MS) {
    await setTimeout(pauseMs);
    collectGarbage();
    // Node runs the finalizers of native objects in the next turn of the event loop.
    await setImmediate();
    // SQLite removes this file as the last connection closes. It stays if another process has the ledger open.
    if (!existsSync(`${path}-wal`)) return;
  }
}

/** Adapts a libsql connection for Kysely. libsql aborts the process on a boolean parameter, so the tables use 0 and 1. */
class Connection {
  private readonly statements = new Map<string, SqliteStatement>();

  constructor(
    private readonly native: Database.Database,
    private readonly path: string,
  ) {}

  prepare(text: string): SqliteStatement {
    const cached = this.statements.get(text);
    if (cached) return cached;
    const native = this.explainErrors(() => this.native.prepare(text));
    const statement: SqliteStatement = {
      reader: native.reader,
      all: (parameters) => this.explainErrors(() => native.all(parameters)),
      run: (parameters) => this.explainErrors(() => native.run(parameters)),
      iterate: (parameters) => native.iterate(parameters),
    };
    if (this.statements.size >= MAX_CACHED_STATEMENTS) this.statements.clear();
    this.statements.set(text, statement);
    return statement;
  }

  exec(text: string): void {
    this.explainErrors(() => this.native.exec(text));
  }

  /** Retries until the lock is free. SQLite's own busy timeout would block the event loop while it waits. */
  async execWhenFree(text: string): Promise<void> {
    for (const deadline = Date.now() + LOCK_WAIT_MS; ; await setTimeout(1 + Math.random() * 20)) {
      try {
        this.native.exec(`pragma busy_timeout = 0; ${text}`);
        return;
      } catch (error) {
        if (resultCode(error) !== SQLITE.BUSY || Date.now() > deadline) throw explainSqliteError(error, this.path);
      } finally {
        this.native.exec(BUSY_TIMEOUT);
      }
    }
  }

  /** SQLite has already rolled back after some errors, such as a full disk. */
  rollBack(): void {
    if (this.native.inTransaction) this.exec('rollback');
  }

  /** Moves the write-ahead log into the database and empties it, unless another process is using it. */
  truncateWal(): boolean {
    const [result] = this.prepare('pragma wal_checkpoint(truncate)').all([]) as { busy: number }[];
    return result?.busy === 0;
  }

  close(): void {
    if (!this.native.open) return;
    // libsql closes only after its statements are garbage-collected, which would leave the next run a long WAL to read.
    try {
      this.exec('pragma busy_timeout = 0');
      this.truncateWal();
    } catch {
      // Committed data is safe in the write-ahead log.
    }
    this.statements.clear();
    this.native.close();
  }

  private explainErrors<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw explainSqliteError(error, this.path);
    }
  }
}

async function connect(path: string): Promise<Connection> {
  const { default: Native } = await import('libsql');
  let connection: Connection | undefined;
  try {
    // SQLite gives its -wal and -shm files the permissions of the database file.
    if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    connection = new Connection(new Native(path), path);
    await connection.execWhenFree(
      'pragma page_size = 16384; pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = on;' +
        'pragma temp_store = file; pragma cache_size = -32000; pragma wal_autocheckpoint = 4000',
    );
    return connection;
  } catch (error) {
    connection?.close();
    if (process.platform === 'win32') await finalizeStatements(path);
    throw explainSqliteError(error, path);
  }
}

/**
 * Each statement inserts a power of two of rows, so that few distinct statements have to be prepared. `or fail` saves
 * SQLite a statement journal, which is not needed because a failure ends the whole transaction.
 */
async function insertRows(db: LedgerDb, tables: TableRows[]): Promise<void> {
  for (const { table, rows, replaceBy } of tables) {
    const columns = Object.keys(rows[0] ?? {});
    const insert = `insert or fail into "${table}" ("${columns.join('","')}")`;
    const placeholders = `(${columns.map(() => '?').join()})`;
    let count = MAX_ROWS_PER_STATEMENT;
    for (let done = 0; done < rows.length; done += count) {
      while (count > rows.length - done) count /= 2;
      const parameters: unknown[] = [];
      for (const row of rows.slice(done, done + count))
        for (const column of columns) parameters.push((row as Record<string, unknown>)[column]);
      const values = `values ${Array(count).fill(placeholders).join()}`;
      await db.executeQuery(CompiledQuery.raw(`${insert} ${values} ${conflictClause(columns, replaceBy)}`, parameters));
    }
  }
}

async function listTables(db: LedgerDb): Promise<string[]> {
  const query = sql<{ name: string }>`select name from sqlite_master where type = 'table' and name not glob 'sqlite_*'`;
  return (await query.execute(db)).rows.map(({ name }) => name);
}

export async function openSqlite(path: string): Promise<LedgerStore> {
  const connection = await connect(path);
  const db: LedgerDb = new Kysely({ dialect: new SqliteDialect({ database: connection }) });
  const runTransaction = <T>(begin: string, work: (db: LedgerDb) => Promise<T>): Promise<T> =>
    db.connection().execute(async (transaction) => {
      await connection.execWhenFree(begin);
      try {
        const result = await work(transaction);
        connection.exec('commit');
        return result;
      } finally {
        connection.rollBack();
      }
    });
  return {
    db,
    dialect: 'sqlite',
    types: { integer: sql`integer`, text: sql`text` },
    bytesOf: (text) => sql`cast(${text} as blob)`,
    maxKeyBytes: Infinity,
    isAmong: (texts) => sql`in (select value from json_each(${JSON.stringify(texts)}))`,
    insert: insertRows,
    tables: listTables,
    read: (work) => runTransaction('begin', work),
    write: (work) => runTransaction('begin immediate', work),
    async findIndexDamage(transaction) {
      const check = sql<{ result: string }>`select integrity_check as result from pragma_integrity_check(1)`;
      const result = (await check.execute(transaction)).rows[0]?.result;
      return result === 'ok' ? undefined : result?.replaceAll('\n', ' ');
    },
    reindex: async () => connection.exec('reindex'),
    scrub: () =>
      db.connection().execute(async () => {
        connection.truncateWal();
        await connection.execWhenFree('vacuum');
        return connection.truncateWal();
      }),
    async close() {
      await db.destroy();
      // Kysely closes only a connection that it has used.
      connection.close();
      if (process.platform === 'win32') await finalizeStatements(path);
    },
  };
}
