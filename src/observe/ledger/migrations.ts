import {
  type ColumnDefinitionBuilder,
  type Compilable,
  CompiledQuery,
  type CreateIndexBuilder,
  type CreateTableBuilder,
  type SchemaModule,
} from 'kysely';
import { BriefedError } from '../../base/errors.js';
import { rebuildAuditTotals } from './audit-totals.js';
import { readMeta, writeMeta } from './schema.js';
import { DamagedLedgerError, type LedgerDb, type LedgerStore } from './store.js';

/** Returns the statements that bring the schema to the next version. */
type Migration = (schema: SchemaModule, types: LedgerStore['types'], dialect: LedgerStore['dialect']) => Compilable[];

const notNull = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();

function createTable(schema: SchemaModule, table: string, primaryKey: string[]): CreateTableBuilder<string, string> {
  return schema.createTable(table).addPrimaryKeyConstraint(`${table}_key`, primaryKey as never[]);
}

function createIndex(schema: SchemaModule, table: string, columns: string[]): CreateIndexBuilder<string> {
  return schema
    .createIndex(`${table}_${columns.join('_')}`)
    .on(table)
    .columns(columns);
}

const addFirstTables: Migration = (schema, { text, integer }) => [
  createTable(schema, 'meta', ['name']).addColumn('name', text, notNull).addColumn('value', text, notNull),
  createTable(schema, 'entries', ['idx'])
    .addColumn('idx', integer, notNull)
    .addColumn('id', text, notNull)
    .addColumn('session', text, notNull)
    .addColumn('hash', text, notNull)
    .addColumn('subtree', text, notNull)
    .addColumn('seal', text, notNull)
    .addColumn('leaf', text),
  createIndex(schema, 'entries', ['id']).unique(),
  createTable(schema, 'texts', ['sha256']).addColumn('sha256', text, notNull).addColumn('json', text, notNull),
  createTable(schema, 'checkpoints', ['size'])
    .addColumn('size', integer, notNull)
    .addColumn('at', text, notNull)
    .addColumn('note', text, notNull)
    .addColumn('seal', text, notNull),
  createTable(schema, 'cursors', ['path'])
    .addColumn('path', text, notNull)
    .addColumn('stamp', text, notNull)
    .addColumn('json', text, notNull),
  createTable(schema, 'dirty_sessions', ['session'])
    .addColumn('session', text, notNull)
    .addColumn('last', integer, notNull),
  createTable(schema, 'dirty_days', ['project', 'day'])
    .addColumn('project', text, notNull)
    .addColumn('day', text, notNull),
  createTable(schema, 'sessions', ['id'])
    .addColumn('id', text, notNull)
    .addColumn('project', text, notNull)
    .addColumn('root', text)
    .addColumn('cwd', text)
    .addColumn('started', text, notNull)
    .addColumn('ended', text, notNull)
    .addColumn('requests', integer, notNull)
    .addColumn('prompts', integer, notNull)
    .addColumn('loads', integer, notNull)
    .addColumn('compactions', integer, notNull)
    .addColumn('gaps', integer, notNull)
    .addColumn('used', integer, notNull)
    .addColumn('pruned', integer, notNull)
    .addColumn('summary', text, notNull),
  createIndex(schema, 'sessions', ['project', 'ended', 'id']),
  createIndex(schema, 'sessions', ['ended', 'id']),
  createTable(schema, 'days', ['project', 'day'])
    .addColumn('project', text, notNull)
    .addColumn('day', text, notNull)
    .addColumn('costs', text, notNull)
    .addColumn('summary', text, notNull),
  createIndex(schema, 'days', ['day']),
  createTable(schema, 'months', ['project', 'month'])
    .addColumn('project', text, notNull)
    .addColumn('month', text, notNull)
    .addColumn('costs', text, notNull),
  createTable(schema, 'commits', ['sha', 'session'])
    .addColumn('sha', text, notNull)
    .addColumn('session', text, notNull),
  createIndex(schema, 'commits', ['session']),
  createTable(schema, 'prompts', ['id', 'session']).addColumn('id', text, notNull).addColumn('session', text, notNull),
  createIndex(schema, 'prompts', ['session']),
];

const addTokens: Migration = (schema, { text }) => [
  createTable(schema, 'tokens', ['id'])
    .addColumn('id', text, notNull)
    .addColumn('name', text, notNull)
    .addColumn('role', text, notNull)
    .addColumn('hash', text, notNull)
    .addColumn('created', text, notNull)
    .addColumn('revoked', text)
    .addColumn('seen', text),
  createIndex(schema, 'tokens', ['hash']).unique(),
  createTable(schema, 'owners', ['session']).addColumn('session', text, notNull).addColumn('name', text, notNull),
];

const addAuditTables: Migration = (schema, { text, integer }) => [
  createTable(schema, 'stale_audits', ['session'])
    .addColumn('session', text, notNull)
    .addColumn('mark', integer, notNull)
    .addColumn('rank', integer, notNull)
    .addColumn('since', text, notNull),
  createIndex(schema, 'stale_audits', ['rank', 'since']),
  createTable(schema, 'audits', ['session', 'parent'])
    .addColumn('session', text, notNull)
    .addColumn('parent', text, notNull)
    .addColumn('project', text, notNull)
    .addColumn('ended', text, notNull)
    .addColumn('evidence', integer, notNull)
    .addColumn('judged', integer, notNull)
    .addColumn('authorised', integer, notNull)
    .addColumn('exempt', integer, notNull)
    .addColumn('clean', integer, notNull),
  createTable(schema, 'findings', ['session', 'parent', 'finding'])
    .addColumn('session', text, notNull)
    .addColumn('parent', text, notNull)
    .addColumn('finding', text, notNull)
    .addColumn('project', text, notNull)
    .addColumn('ended', text, notNull)
    .addColumn('count', integer, notNull)
    .addColumn('json', text, notNull),
  createIndex(schema, 'findings', ['finding', 'ended', 'project', 'parent', 'count']),
  createTable(schema, 'finding_texts', ['finding'])
    .addColumn('finding', text, notNull)
    .addColumn('json', text, notNull),
  createTable(schema, 'outputs', ['session', 'output', 'id'])
    .addColumn('session', text, notNull)
    .addColumn('output', text, notNull)
    .addColumn('id', text, notNull)
    .addColumn('state', text, notNull)
    .addColumn('due', text, notNull)
    .addColumn('attempts', integer, notNull)
    .addColumn('json', text),
  createIndex(schema, 'outputs', ['output', 'state', 'due']),
];

const addErasedTexts: Migration = (schema, { text }) => [
  createTable(schema, 'erased_texts', ['sha256'])
    .addColumn('sha256', text, notNull)
    .addColumn('until', text, notNull)
    .addColumn('info', text, notNull),
];

const addNotJudged: Migration = (schema, { text }) => [
  schema.alterTable('audits').addColumn('not_judged', text, (column) => column.notNull().defaultTo('{}')),
];

function rawStatement(text: string): Compilable {
  return { compile: () => CompiledQuery.raw(text) };
}

/**
 * Counts a table's rows in `row_counts`, under the name that `nameOf` gives as SQL for a row. PostgreSQL counts once for
 * each statement, because updating one row many times in a transaction takes quadratic time there.
 */
function rowCountTriggers(table: string, nameOf: (row: string) => string, dialect: LedgerStore['dialect']): string[] {
  const add = (select: string): string =>
    `insert into row_counts (name, amount) ${select}
      on conflict (name) do update set amount = row_counts.amount + excluded.amount;`;
  const addRows = (from: string, sign: string): string =>
    add(`select ${nameOf(from)}, ${sign}count(*) from ${from} where true group by 1`);
  const versions = { insert: ['new'], delete: ['old'], update: ['old', 'new'] };
  const signOf = (version: string): string => (version === 'old' ? '-' : '');
  const triggers = Object.entries(versions).flatMap(([event, rows]) => {
    const name = `${table}_count_${event}`;
    const trigger = `create trigger ${name} after ${event} on ${table}`;
    if (dialect === 'sqlite')
      return [`${trigger} begin ${rows.map((row) => add(`values (${nameOf(row)}, ${signOf(row)}1)`)).join(' ')} end`];
    const body = rows.map((row) => addRows(`${row}_rows`, signOf(row))).join(' ');
    return [
      `create or replace function ${name}() returns trigger language plpgsql as $$ begin ${body} return null; end $$`,
      `${trigger} referencing ${rows.map((row) => `${row} table as ${row}_rows`).join(' ')} execute function ${name}()`,
    ];
  });
  return [addRows(table, ''), ...triggers];
}

const addAuditTotals: Migration = (schema, { text, integer }, dialect) => [
  ...['violations', 'loads_left_out', 'covered'].map((name) =>
    schema.alterTable('audits').addColumn(name, integer, (column) => column.notNull().defaultTo(0)),
  ),
  schema.alterTable('audits').addColumn('machine', text, (column) => column.notNull().defaultTo('')),
  rawStatement(`update audits set machine = coalesce((select name from owners where session = audits.session), ''),
    violations = coalesce((select sum(count) from findings
      where session = audits.session and parent = audits.parent and finding like 'v.%'), 0)`),
  createIndex(schema, 'audits', ['covered', 'ended']),
  createIndex(schema, 'audits', ['machine', 'ended']),
  rawStatement("create index audits_forks on audits (parent) where parent <> ''"),
  rawStatement('create index audits_with_violations on audits (ended, session) where violations > 0'),
  createIndex(schema, 'owners', ['name']),
  rawStatement(
    'update stale_audits set rank = 0 where not exists (select 1 from audits where session = stale_audits.session)',
  ),
  // A folder's path can be too long for an index in PostgreSQL.
  ...(dialect === 'sqlite' ? [createIndex(schema, 'sessions', ['pruned', 'project', 'root', 'ended', 'id'])] : []),
  createTable(schema, 'audit_totals', ['project', 'day', 'name'])
    .addColumn('project', text, notNull)
    .addColumn('day', text, notNull)
    .addColumn('name', text, notNull)
    .addColumn('amount', integer, notNull),
  createTable(schema, 'finding_totals', ['finding'])
    .addColumn('finding', text, notNull)
    .addColumn('subject', text, notNull)
    .addColumn('rank', text, notNull)
    .addColumn('project', text, notNull)
    .addColumn('ended', text, notNull)
    .addColumn('count', integer, notNull)
    .addColumn('sessions', integer, notNull),
  createIndex(schema, 'finding_totals', ['subject', 'ended']),
  createIndex(schema, 'finding_totals', ['rank', 'ended', 'finding']),
  createIndex(schema, 'finding_totals', ['project', 'rank', 'ended', 'finding']),
  createTable(schema, 'finding_days', ['finding', 'day'])
    .addColumn('finding', text, notNull)
    .addColumn('day', text, notNull)
    .addColumn('count', integer, notNull)
    .addColumn('sessions', integer, notNull),
  createTable(schema, 'row_counts', ['name']).addColumn('name', text, notNull).addColumn('amount', integer, notNull),
  ...rowCountTriggers('stale_audits', () => "'stale_audits'", dialect).map(rawStatement),
  ...rowCountTriggers('outputs', (row) => `'outputs ' || ${row}.output || ' ' || ${row}.state`, dialect).map(
    rawStatement,
  ),
];

const addEnrolment: Migration = (schema, { text, integer }) => [
  schema.alterTable('tokens').addColumn('expires', text),
  schema.alterTable('tokens').addColumn('max_uses', integer),
  schema.alterTable('tokens').addColumn('enrolled_by', text),
];

/** A ledger's schema version is the number of these that it has had. Only add to the end, and never change one. */
const MIGRATIONS = [
  addFirstTables,
  addTokens,
  addAuditTables,
  addErasedTexts,
  addNotJudged,
  addAuditTotals,
  addEnrolment,
];

export const SCHEMA_VERSION = MIGRATIONS.length;

/** Returns 0 for an empty database. */
export async function readSchemaVersion(store: LedgerStore, db: LedgerDb): Promise<number> {
  if ((await store.tables(db)).length === 0) return 0;
  const version = Number(await readMeta(db, 'schema'));
  if (version > SCHEMA_VERSION)
    throw new BriefedError(
      'newer-format',
      `The ledger was written by a newer briefed (format ${version}; this one reads ${SCHEMA_VERSION}). Upgrade briefed.`,
    );
  if (!Number.isInteger(version) || version < 1) throw new DamagedLedgerError('its format version is missing');
  return version;
}

/** Kysely's own migrator is not used, because on SQLite it takes no lock and opens no transaction. */
export async function migrateSchema(store: LedgerStore, db: LedgerDb, fromVersion: number): Promise<void> {
  for (const migration of MIGRATIONS.slice(fromVersion))
    for (const statement of migration(db.schema, store.types, store.dialect))
      await db.executeQuery(statement.compile());
  if (fromVersion <= MIGRATIONS.indexOf(addAuditTotals)) await rebuildAuditTotals(db);
  await writeMeta(db, 'schema', String(SCHEMA_VERSION));
}
