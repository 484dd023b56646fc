import { copyFileSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { BriefedError } from '../../../src/base/errors.js';
import { databaseName } from '../../../src/observe/ledger/postgres-errors.js';
import { verifyLedger } from '../../../src/observe/ledger/verify.js';
import { appendToSpool } from '../../../src/observe/sessions/spool/writer.js';
import { ask, emptyDatabase, needsPostgres, ownCluster } from '../../support/database.js';
import { event, idsIn, machine, opened, query, SOURCE } from './support.js';

test.each([
  ['postgres://me:secret@db:5433/app?sslmode=verify-full', 'postgres://db:5433/app'],
  ['postgresql://me:se@cret@db/app', 'postgresql://db/app'],
  ['postgres://db/app?user=me@corp&password=secret', 'postgres://db/app'],
  ['postgres://me@/app?host=/run/postgresql', 'postgres:///run/postgresql/app'],
])('%s is shown as %s', (url, name) => {
  expect(databaseName(url)).toBe(name);
});

test.each([
  ...['se/cret', '12/secret', '12?secret', '#secret', 'secret%'].map((password) => `postgres://me:${password}@db/app`),
  ...['mysql://me:secret@db/app', 'me:secret@db/app', 'host=db password=secret'],
])('%s is refused, and not shown', (url) => {
  expect(() => databaseName(url)).toThrow(/^Invalid PostgreSQL URL\.(?!.*cret)/);
});

describe('on a server', () => {
  needsPostgres();

  test('writers that start at once make one log, whatever the defaults of the server', async () => {
    const { url } = await ownCluster({ synchronous_commit: 'off', default_transaction_isolation: 'serializable' });
    const { data } = machine();
    const writers = await Promise.all([0, 1, 2].map(() => opened(data, url)));
    const appends = writers.flatMap((ledger, writer) =>
      Array.from({ length: 20 }, (_, step) =>
        ledger.append([event('s', `${writer}-${step}`), event('s', step)], SOURCE),
      ),
    );
    expect((await Promise.all(appends)).reduce((sum, { added }) => sum + added, 0)).toBe(80);
    expect(await verifyLedger(writers[0])).toMatchObject({ intact: true, checked: { entries: 80 } });
    expect(await query(writers[0], 'show synchronous_commit')).toEqual([{ synchronous_commit: 'on' }]);
  });

  test.each(['immediate', 'fast'])(
    'a stop (%s) loses nothing that was acknowledged, and appending resumes afterwards',
    async (mode) => {
      const cluster = await ownCluster({ synchronous_commit: 'off', wal_writer_delay: '10s' });
      const ledger = await opened(machine().data, cluster.url);
      await ledger.append([event('s', 'kept')], SOURCE);
      const cutOff = ledger.store.write(async (db) => {
        await ledger.log.append(db, [{ items: [event('s', 'cut')], source: SOURCE }]);
        await cluster.stop(mode);
      });
      await expect(cutOff).rejects.toThrow(BriefedError);
      await expect(ledger.append([event('s', 'refused')], SOURCE)).rejects.toThrow('Check that the server is running');
      await cluster.start();
      await ledger.append([event('s', 'later')], SOURCE);
      expect(await idsIn(ledger)).toEqual(['s:event:kept', 's:event:later']);
      expect((await verifyLedger(ledger)).intact).toBe(true);
    },
  );

  test('a connection that is closed during a statement is not reused', async () => {
    const ledger = await opened(machine().data, await emptyDatabase());
    await expect(query(ledger, 'select pg_terminate_backend(pg_backend_pid())')).rejects.toThrow(BriefedError);
    expect(await ledger.append([event('s', 'a')], SOURCE)).toEqual({ added: 1, size: 1 });
  });

  test('a write whose failed statement was caught is not acknowledged', async () => {
    const { store } = await opened(machine().data, await emptyDatabase());
    await expect(store.write((db) => sql`select 1 / 0`.execute(db).catch(() => {}))).rejects.toThrow(/rolled back/);
  });

  test('a collation of the database does not change the order', async () => {
    const url = await emptyDatabase("template template0 locale_provider icu icu_locale 'en'");
    const ledger = await opened(machine().data, url);
    await ledger.append(
      ['a', 'B', '_'].map((name) => event(name, 'x')),
      SOURCE,
    );
    expect(await query(ledger, 'select idx from entries order by id')).toEqual([{ idx: 1 }, { idx: 2 }, { idx: 0 }]);
  });

  test('each error names its cause and shows no password', async () => {
    const cluster = await ownCluster();
    const made = machine();
    await ask(cluster.url, "create user reader password 'secret-1'");
    await ask(cluster.url, "create database latin template template0 encoding 'LATIN1'");
    await ask(cluster.url, 'create database shop');
    await ask(cluster.url.replace('/postgres?', '/shop?'), 'create table orders (id int)');
    await cluster.stop('fast');
    writeFileSync(join(cluster.top, 'data', 'pg_hba.conf'), 'local all all scram-sha-256\n');
    await cluster.start();
    const url = (login, name) => cluster.url.replace('briefed@localhost/postgres', `${login}@localhost/${name}`);
    for (const [database, message] of [
      [url('reader:secret-2', 'postgres'), 'Check the user and the password.'],
      [url('reader', 'postgres'), 'Check the user and the password.'],
      [url('reader:secret-1', 'none'), 'Create it, or correct its name.'],
      [url('reader:secret-1', 'latin'), 'has the encoding LATIN1.'],
      [url('reader:secret-1', 'shop'), 'has tables that do not belong to a ledger.'],
      [`${url('reader:secret-1', 'postgres')}&sslmode=required`, 'Invalid sslmode "required"'],
      [`${url('reader:secret-1', 'postgres')}&port=1`, 'Check that the server is running'],
      [url('reader:secret-1', 'postgres'), 'The database holds no ledger.'],
      ['', '--database or BRIEFED_DATABASE is empty.'],
    ]) {
      const { status, stderr } = made.run(['ledger', 'verify'], { env: { BRIEFED_DATABASE: database }, timeout: 8000 });
      expect([status, stderr.replaceAll(/\s+/g, ' ')]).toEqual([2, expect.stringContaining(message)]);
      expect(stderr).not.toContain('secret');
    }
    await expect(
      opened(made.data, `${url('reader:secret-1', 'postgres')}&options=-csearch_path%3Dnone`),
    ).rejects.toThrow('Give its user a schema');
  });

  test('a server with fsync off is refused', async () => {
    await expect(opened(machine().data, (await ownCluster({ fsync: 'off' })).url)).rejects.toThrow('has fsync off');
  });

  test('every process on a database needs its key, and no key signs two logs', async () => {
    const url = await emptyDatabase();
    const first = machine();
    const second = machine();
    const other = machine();
    await opened(other.data);
    await expect(opened(other.data, url)).rejects.toThrow('has a ledger already. Copy it with `briefed ledger move`');
    const { key } = await opened(first.data, url);
    await expect(opened(other.data, url)).rejects.toThrow(
      /holds the log briefed\/\w+, and .*ledger\.key is the key of/,
    );
    await expect(opened(second.data, url)).rejects.toThrow(/its key, .*ledger\.key, is missing/);
    copyFileSync(join(first.data, 'ledger.key'), join(second.data, 'ledger.key'));
    expect((await opened(second.data, url)).key.verifier).toBe(key.verifier);
  });

  test("no command ingests this machine's spool", async () => {
    const url = await emptyDatabase();
    const { data, spool, run } = machine();
    const ledger = await opened(data, url);
    appendToSpool(spool, [event('mine', 'a')]);
    for (const command of [
      'report --all',
      'ledger checkpoint',
      'ledger key',
      'ledger rebuild',
      'ledger prune --before 2020-01-01 --yes',
    ])
      expect(run([...command.split(' '), '--database', url]), command).toMatchObject({ status: 0, stderr: '' });
    expect([await idsIn(ledger), readdirSync(spool).length, existsSync(join(data, 'ledger.db'))]).toEqual([
      [],
      1,
      false,
    ]);
  });
});
