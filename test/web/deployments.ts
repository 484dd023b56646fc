import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { sql } from 'kysely';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { openLedger } from '../../src/observe/ledger/ledger.js';
import { tokensFor } from '../server/collector/support.js';
import { prepareCollector, until } from '../server/jobs/support.js';
import { selfSignedCertificate } from '../support/certificate.js';
import { needsPostgres, tlsCluster } from '../support/database.js';
import { needs } from '../support/needs.js';
import { serve } from '../support/server.js';

/** Starts a proxy that ends TLS, as a company's would, and returns its origin. Without a server it answers 502. */
async function tlsProxy(folder, target) {
  const { certificate, key } = selfSignedCertificate(folder, 'proxy');
  const proxy = createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, (incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const forwarded = request(target + url, { method, headers, agent: false }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    forwarded.on('error', () =>
      outgoing.headersSent
        ? outgoing.destroy()
        : outgoing.writeHead(502, { 'content-type': 'text/html' }).end('<h1>Bad Gateway</h1>'),
    );
    incoming.pipe(forwarded);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `https://localhost:${proxy.address().port}`;
}

const portOf = ({ origin }) => new URL(origin).port;

async function stop({ child, exited }) {
  child.kill('SIGKILL');
  await exited;
}

/** Takes the ledger's write lock, and resolves to a function that releases it. */
async function lockLedger(machine) {
  const ledger = await openLedger(machine);
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  let writing = null;
  await new Promise((locked) => {
    writing = ledger.store.write(async (db) => {
      locked(await sql`select 1`.execute(db));
      await released;
    });
  });
  return async () => {
    release();
    await writing;
    await ledger.close();
  };
}

async function personal(dev, { holdsReading = false } = {}) {
  const release = holdsReading ? await lockLedger(dev) : undefined;
  const made = {
    server: await serve(dev),
    release,
    async deliver() {},
    stop: () => stop(made.server),
    async start() {
      made.server = await serve(dev, '--port', portOf(made.server));
      return `The dashboard is at ${made.server.url}`;
    },
    async invalidateToken() {
      await made.stop();
      return made.start();
    },
  };
  return Object.assign(made, { origin: made.server.origin, token: made.server.secret });
}

async function collector(dev, { holdsReading = false } = {}) {
  const { url } = await tlsCluster();
  const create = (machine) => {
    machine.env.BRIEFED_DATABASE = url;
    return Object.assign(machine, { database: url });
  };
  const { machine, tokens, start, send, audit } = await prepareCollector({ create }, { trusts: dev });
  const made = {
    server: await start(),
    deliver: async () => send(await dev.items()),
    stop: () => stop(made.server),
    async start() {
      made.server = await start('--port', portOf(made.server));
    },
    async invalidateToken() {
      machine.run(['token', 'revoke', 'reader']);
      return (await tokensFor(machine, { successor: 'read' })).successor;
    },
  };
  if (holdsReading) {
    // Records are still accepted and sessions can still be read, but none can be added.
    await audit();
    const client = new pg.Client({ connectionString: url.split('?')[0], ssl: { rejectUnauthorized: false } });
    await client.connect();
    // A refresh that met the lock would hold up the records too.
    await until(async () =>
      expect((await client.query('select 1 from dirty_sessions union select 1 from dirty_days')).rowCount).toBe(0),
    );
    await client.query('begin; lock table sessions in exclusive mode');
    made.release = () => client.end();
  }
  return Object.assign(made, { origin: await tlsProxy(machine.cwd, made.server.origin), token: tokens.reader });
}

/**
 * The two ways to run the dashboard. `create(dev)` starts one that shows the sessions of the machine `dev`, once
 * `deliver()` has sent them. With `holdsReading`, the server cannot finish reading them until `release()`. `start()` and
 * `invalidateToken()` resolve to what the user must type to sign in again, if anything.
 */
export const DEPLOYMENTS = [
  { name: 'a personal dashboard', needs() {}, create: personal },
  {
    name: 'a collector with PostgreSQL behind TLS',
    needs() {
      needs('openssl');
      needsPostgres();
    },
    create: collector,
  },
];
