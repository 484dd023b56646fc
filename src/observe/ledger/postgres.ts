import { CompiledQuery, Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from 'kysely';
import type { ClientConfig, Pool, PoolClient } from 'pg';
import { BriefedError } from '../../base/errors.js';
import { databaseName, explainPostgresError, isHandshakeFailure, isWrongTransport } from './postgres-errors.js';
import { conflictClause, type LedgerDb, type LedgerStore, type TableRows } from './store.js';

const MAX_CONNECTIONS = 10;
const BIGINT_TYPE_ID = 20;
/** "briefed" in ASCII. Each database has advisory locks of its own. */
const ADVISORY_LOCK_ID = "x'62726965666564'::bigint";

/** Turns `synchronous_commit` on if it is off. A stricter value, which waits for a standby, is left as it is. */
const SESSION_SETTINGS = `select set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false),
  set_config('lock_timeout', '120s', false), set_config('jit', 'off', false)`;

const BEGIN_READ = 'begin isolation level repeatable read read only';
/** At a stricter isolation level, a writer would see the state from before it got the lock. A hung writer loses the lock. */
const BEGIN_WRITE = `begin isolation level read committed; set local idle_in_transaction_session_timeout = '60s';
  select pg_advisory_xact_lock(${ADVISORY_LOCK_ID})`;

/** The indexes through which the log and its texts are read. */
const LOG_INDEXES = [
  { name: 'entries_key', table: 'entries', column: 'idx' },
  { name: 'entries_id', table: 'entries', column: 'id' },
  { name: 'texts_key', table: 'texts', column: 'sha256' },
];

/** PostgreSQL rejects NUL in text. No stored value contains one, but a value that a user searches for may. */
function withoutNul(value: unknown): unknown {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value;
}

/** Tries the pools in order, except that a fallback with open connections comes first. */
async function connectToAny(pools: Pool[]): Promise<PoolClient> {
  const [first, second] = (pools[1]?.totalCount ? pools.toReversed() : pools) as [Pool, Pool?];
  return first.connect().catch(async (error) => {
    if (!second || !(isWrongTransport(error) || isHandshakeFailure(error))) throw error;
    return second.connect().catch((later) => {
      throw isWrongTransport(later) && !isWrongTransport(error) ? error : later;
    });
  });
}

/** Wraps the pools so that their errors say what to do, and a connection that the server has closed is never reused. */
function wrapPools(pools: Pool[], name: string): PostgresPool {
  const configured = new WeakSet<PoolClient>();
  const fail = (error: unknown): never => {
    throw explainPostgresError(error, name);
  };
  // Without a listener, a dropped connection would crash the process. The next query on it reports the error.
  for (const pool of pools) pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  return {
    async end() {
      await Promise.all(pools.map((pool) => pool.end()));
    },
    async connect() {
      const client = await connectToAny(pools).catch(fail);
      let isLost = false;
      const query = (text: string, values: unknown[] = []) =>
        client.query(text, values.map(withoutNul)).catch((error) => {
          isLost ||= error.severity !== 'ERROR';
          return fail(error);
        });
      if (!configured.has(client))
        await query(SESSION_SETTINGS).catch((error) => {
          client.release(true);
          throw error;
        });
      configured.add(client);
      return { query, release: () => client.release(isLost) } as unknown as PostgresPoolClient;
    },
  };
}

function runTransaction<T>(db: LedgerDb, begin: string, work: (db: LedgerDb) => Promise<T>): Promise<T> {
  return db.connection().execute(async (transaction) => {
    try {
      await sql.raw(begin).execute(transaction);
      const result = await work(transaction);
      const { rows } = await sql<{ command: string }>`commit`.execute(transaction);
      if (rows[0]?.command !== 'COMMIT') throw new Error('A statement failed, so the transaction was rolled back.');
      return result;
    } catch (error) {
      await sql`rollback`.execute(transaction).catch(() => {});
      throw error;
    }
  });
}

/** Inserts into all tables with one statement that has an array parameter for each column, to save round trips. */
async function insertRows(db: LedgerDb, tables: TableRows[]): Promise<void> {
  const parameters: unknown[][] = [];
  const steps: string[] = [];
  for (const { table, rows, replaceBy } of tables) {
    const valuesOf = (column: string): unknown[] => rows.map((row) => (row as Record<string, unknown>)[column]);
    const columns = Object.keys(rows[0] ?? {});
    // The type of a column that is null in every row cannot be inferred. It is left out, and so defaults to null.
    const filled = columns.filter((column) => valuesOf(column).some((value) => value !== null));
    if (filled.length === 0) continue;
    const arrays = filled.map(valuesOf).map((values) => {
      parameters.push(values);
      return `unnest($${parameters.length}::${values.some((value) => typeof value === 'number') ? 'bigint' : 'text'}[])`;
    });
    const insert = `insert into "${table}" ("${filled.join('","')}") select ${arrays.join()}`;
    steps.push(`step${steps.length} as (${insert} ${conflictClause(columns, replaceBy)})`);
  }
  if (steps.length > 0) await db.executeQuery(CompiledQuery.raw(`with ${steps.join()} select`, parameters));
}

async function listTables(db: LedgerDb): Promise<string[]> {
  const query = sql<{ name: string }>`select tablename as name from pg_tables where schemaname = current_schema()`;
  return (await query.execute(db)).rows.map((table) => table.name);
}

async function assertSuitableDatabase(db: LedgerDb, name: string): Promise<void> {
  const refuse = (cause: string): BriefedError =>
    new BriefedError('ledger-unavailable', `The database ${name} ${cause}.`);
  const settings = sql<{ encoding: string; fsync: string }>`
    select current_setting('server_encoding') as encoding, current_setting('fsync') as fsync`;
  const [{ encoding, fsync } = {}] = (await settings.execute(db)).rows;
  if (encoding !== 'UTF8') throw refuse(`has the encoding ${encoding}. Create one with UTF8`);
  if (fsync !== 'on') throw refuse('has fsync off, so a power cut could lose the log. Turn it on');
  const tables = await listTables(db);
  if (tables.length > 0 && !(tables.includes('meta') && tables.includes('entries')))
    throw refuse('has tables that do not belong to a ledger. Use an empty database');
}

/** Looks up each row through each index. The amcheck extension would check more, but it needs a superuser. */
async function findIndexDamage(db: LedgerDb): Promise<string | undefined> {
  await sql`set local enable_seqscan = off`.execute(db);
  for (const { name, table, column } of LOG_INDEXES) {
    const from = sql.table(table);
    const key = sql.ref(column);
    // Asking for `ctid` with no condition makes the outer query read the table itself.
    const { rows } = await sql`select 1 from ${from} as stored where stored.ctid is distinct from
      (select found.ctid from ${from} as found where found.${key} = stored.${key} limit 1) limit 1`.execute(db);
    if (rows.length > 0) return `a row is missing from index ${name}`;
  }
  return undefined;
}

/** Creates a pool for each way to connect that the URL's sslmode allows. A pool opens no connection until it is used. */
async function createPools(url: string): Promise<Pool[]> {
  const { default: pg } = await import('pg');
  const { planConnection } = await import('./postgres-tls.js');
  const { connectionString, attempts } = planConnection(url, process.env);
  return attempts.map((tlsOptions) => {
    class Client extends pg.Client {
      constructor(config?: ClientConfig) {
        super({ ...config, ...tlsOptions() });
      }

      /** When the server asks for a password and there is none, pg fails but leaves the socket open, so the process hangs. */
      override connect(done?: CallableFunction): never {
        return super.connect((error: Error | null) => {
          if (error) this.connection.stream.destroy();
          done?.(error);
        }) as never;
      }
    }
    return new pg.Pool({
      Client,
      connectionString,
      max: MAX_CONNECTIONS,
      fallback_application_name: 'briefed',
      connectionTimeoutMillis: 30_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      types: { getTypeParser: (type) => (type === BIGINT_TYPE_ID ? Number : pg.types.getTypeParser(type)) },
    });
  });
}

export async function openPostgres(url: string): Promise<LedgerStore> {
  const name = databaseName(url);
  const db: LedgerDb = new Kysely({ dialect: new PostgresDialect({ pool: wrapPools(await createPools(url), name) }) });
  await assertSuitableDatabase(db, name).catch(async (error) => {
    await db.destroy();
    throw error;
  });
  // Writes are queued in this process, so that writers waiting for the lock do not use up the readers' connections.
  let lastWrite: Promise<unknown> = Promise.resolve();
  return {
    db,
    dialect: 'postgres',
    types: { integer: sql`bigint`, text: sql`text collate "C"` },
    bytesOf: (text) => sql`convert_to(${text}, 'UTF8')`,
    // A B-tree index row holds at most 2,704 bytes across all its columns.
    maxKeyBytes: 2000,
    isAmong: (texts) => sql`= any(${texts}::text[])`,
    insert: insertRows,
    tables: listTables,
    read: (work) => runTransaction(db, BEGIN_READ, work),
    write(work) {
      const result = lastWrite.then(() => runTransaction(db, BEGIN_WRITE, work));
      lastWrite = result.catch(() => {});
      return result;
    },
    findIndexDamage,
    async reindex(transaction) {
      for (const table of new Set(LOG_INDEXES.map((index) => index.table)))
        await sql`reindex table ${sql.table(table)}`.execute(transaction);
    },
    // Only `vacuum full` rewrites the files. It blocks every collector while it runs, so it is left to the administrator.
    scrub: async () => false,
    close: () => db.destroy(),
  };
}
