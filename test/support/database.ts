import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, onTestFinished } from 'vitest';
import { selfSignedCertificate } from './certificate.js';
import { postgresPrograms, startCluster, unprivileged } from './cluster.mjs';
import { needsThat } from './needs.js';

/** The test file's cluster, started when a test first asks for a database. */
let shared: ReturnType<typeof startCluster> | undefined;
afterAll(async () => (await shared)?.remove());

/** Skips the tests of the enclosing block without PostgreSQL, or fails them under CI=true. */
export function needsPostgres() {
  needsThat('PostgreSQL', postgresPrograms() !== undefined, { linuxOnly: true });
}

/** Runs one statement on a new connection, and returns its rows. */
export async function ask(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Creates a database, and returns its URL. */
export async function emptyDatabase(options = '') {
  shared ??= startCluster();
  const { url } = await shared;
  const name = `test_${randomBytes(6).toString('hex')}`;
  await ask(url, `create database ${name} ${options}`);
  return url.replace('/postgres?', `/${name}?`);
}

/** A cluster for this test alone: `{ url, stop(), start() }`. `stop()` is a crash, and `stop('fast')` a shutdown. */
export async function ownCluster(settings = {}) {
  const cluster = await startCluster(settings);
  onTestFinished(cluster.remove);
  return cluster;
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * A cluster for this test alone, on a port of 127.0.0.1, with a self-signed certificate for `localhost`. It accepts only
 * TLS there, unless `accepts` is another connection type of pg_hba.conf. `url` has `sslmode=require`, `address` has no
 * query, and `certificate` is the certificate's path.
 */
export async function tlsCluster({ accepts = 'hostssl', ...settings } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'briefed-pg-tls-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const { certificate, key } = selfSignedCertificate(folder, 'server');
  const rules = join(folder, 'pg_hba.conf');
  writeFileSync(rules, `local all all trust\n${accepts} all all 127.0.0.1/32 trust\n`);
  chmodSync(key, 0o600);
  const user = unprivileged();
  if (user) for (const path of [folder, certificate, key, rules]) chownSync(path, user.uid, user.gid);
  const port = await freePort();
  const tls = { ssl: 'on', ssl_cert_file: certificate, ssl_key_file: key, hba_file: rules };
  const cluster = await ownCluster({ listen_addresses: '127.0.0.1', port, ...tls, ...settings });
  const address = `postgres://briefed@localhost:${port}/postgres`;
  return {
    ...cluster,
    url: `${address}?sslmode=require`,
    address,
    socketUrl: `${cluster.url}&port=${port}`,
    certificate,
  };
}

/**
 * For `describe.each(DATABASES)('on $name', (database) => ...)`. Call `database.needs()` in the block, and in each test
 * `await database.create(fixture(...))`. That gives the fixture an empty database: its `env` names it, so that `run`
 * and `serve` use it, and its `database` is the URL, so that `openLedger(fixture)` does.
 */
export const DATABASES = [
  { name: 'SQLite', needs() {}, create: async (made) => made },
  {
    name: 'PostgreSQL',
    needs: needsPostgres,
    async create(made) {
      made.env.BRIEFED_DATABASE = await emptyDatabase();
      return Object.assign(made, { database: made.env.BRIEFED_DATABASE });
    },
  },
];
