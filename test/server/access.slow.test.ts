import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { openLedger } from '../../src/observe/ledger/ledger.js';
import { createApp } from '../../src/server/app.js';
import { ProcessMetrics } from '../../src/server/metrics/process.js';
import { DATABASES } from '../support/database.js';
import { fixture, PACKAGE } from '../support/fixture.js';
import { serve } from '../support/server.js';
import { collector, item, leavesOf, payload, tokensFor, withLedger } from './collector/support.js';

/** The roles that may use each route, besides admin. The dashboard's routes, under /api, all need `read`. */
const ROLES = {
  'GET /healthz': 'anyone',
  'POST /v1/hook': ['ingest'],
  'POST /v1/batch': ['ingest'],
  'GET /v1/checkpoint': ['ingest', 'read'],
  'GET /v1/key': ['ingest', 'read'],
  'GET /v1/trust': ['ingest', 'read'],
  'GET /v1/proof': ['ingest', 'read'],
  'GET /v1/openapi.json': ['ingest', 'read'],
  'POST /v1/enrol': ['enrol'],
  'GET /metrics': ['read'],
  'GET /v1/tokens': [],
  'POST /v1/tokens': [],
  'POST /v1/tokens/revoke': [],
};

const NOT_ENROLLED = { expires: null, maxUses: null, enrolledBy: null };

/** Lists the routes of an OpenAPI description, each with a function that requests it. */
function routesIn({ paths }, server?) {
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([lower, operation]) => {
      const method = lower.toUpperCase();
      const name = `${method} ${path}`;
      const body = method === 'GET' ? undefined : { ...payload('s'), items: [item('s', 1)], name: 'b', role: 'read' };
      const ask = (token) => server.ask(path.replace(/{\w+}/g, 'x'), { token, method, body });
      return { name, operation, ask, roles: path.startsWith('/api/') ? ['read'] : ROLES[name] };
    }),
  );
}

/** Sends a request's headers without its body. */
async function headOnly(server, method, path, headers) {
  const sent = request(server.origin + path, { method, headers });
  sent.on('error', () => {}).flushHeaders();
  const [response] = await once(sent, 'response');
  const body = await text(response);
  sent.destroy();
  return [response.statusCode, JSON.parse(body).error];
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('every route refuses a missing, wrong, revoked or under-privileged token', async () => {
    const { server, tokens, machine, ids } = await collector(database);
    const { gone, enrol } = await tokensFor(machine, { gone: 'admin', enrol: 'enrol' });
    const routes = routesIn((await server.ask('/v1/openapi.json', { token: gone })).json, server);
    expect(routes.map(({ name }) => name)).toEqual(expect.arrayContaining([...Object.keys(ROLES), 'GET /api/about']));
    machine.run(['token', 'revoke', 'gone']);
    const listed = machine.run(['token', 'list', '--json']).stdout;
    const byRole = { ingest: tokens.a, read: tokens.reader, admin: tokens.admin, enrol };
    const guarded = routes.filter(({ roles }) => roles !== 'anyone');
    const outcome = ({ status, json }) => [status, Object.keys(json)];

    for (const { name, ask, roles } of guarded) {
      for (const token of ['', `${tokens.admin}x`, gone])
        expect(outcome(await ask(token)), name).toEqual([401, ['error']]);
      for (const role of ['ingest', 'read', 'enrol'].filter((each) => !roles.includes(each)))
        expect(outcome(await ask(byRole[role])), `${name} as ${role}`).toEqual([403, ['error']]);
    }
    expect([await ids(), machine.run(['token', 'list', '--json']).stdout]).toEqual([[], listed]);
    expect((await server.ask('/healthz')).json).toEqual({ ok: true });
    expect((await server.ask('/v1/other')).status).toBe(401);

    const sameName = { ...byRole, admin: (await tokensFor(machine, { a: 'admin' })).a };
    for (const { name, ask, roles, operation } of guarded)
      for (const role of [...roles, 'admin']) {
        const { status } = await ask(sameName[role]);
        expect([200, 400, 404], `${name} as ${role}`).toContain(status);
        expect(operation.description).toBe(`Roles: ${[...roles, 'admin'].join(', ')}.`);
        expect(Object.keys(operation.responses), name).toContain(String(status));
      }
  });

  test('a wrong token, and a body that is too large, are refused before the body is sent', async () => {
    const { server, tokens } = await collector(database);
    const post = (path, token, length) =>
      headOnly(server, 'POST', path, { authorization: `Bearer ${token}`, 'content-length': length });
    expect([
      await post('/v1/batch', 'wrong', 100),
      await post('/v1/hook', tokens.a, 2 ** 23 + 1),
      await post('/v1/batch', tokens.a, 2 ** 24 + 1),
    ]).toEqual([
      [401, 'The token is missing or invalid. Send it as "Authorization: Bearer TOKEN".'],
      [413, 'The body may have at most 8388608 bytes.'],
      [413, 'The body may have at most 16777216 bytes.'],
    ]);
  });

  test('a revocation takes effect at once on another collector, even for a request that has begun', async () => {
    const { server, tokens, machine, hook, ids } = await collector(database);
    const other = await serve(machine);
    const begun = request(`${server.origin}/v1/hook`, {
      method: 'POST',
      headers: { authorization: `Bearer ${tokens.a}` },
    });
    begun.write(JSON.stringify(payload('s')));
    expect((await hook(payload('s'))).status).toBe(200);
    await other.ask('/v1/tokens/revoke', { token: tokens.admin, body: { name: 'a' } });
    const [response] = await once(begun.end(), 'response');
    expect([response.statusCode, (await hook(payload('s'))).status]).toEqual([401, 401]);
    expect(await ids()).toHaveLength(1);
  });

  test('briefed token creates, lists and revokes tokens, and stores only their hashes', async () => {
    const machine = await database.create(fixture());
    const token = (...args) => machine.run(['token', ...args]);
    const list = () => JSON.parse(token('list', '--json').stdout).tokens;
    const made = [token('create', 'Büro <1>'), token('create', ' BÜRO <1>', '--role', 'read')];
    for (const { stdout } of made) expect(stdout).toMatch(/^briefed_[\w-]{43}\n$/);
    expect(made.map(({ stderr }) => stderr.includes('first token'))).toEqual([!machine.database, false]);
    const row = (role) => ({
      id: expect.any(String),
      name: 'Büro <1>',
      role,
      created: expect.any(String),
      revoked: null,
      seen: null,
      ...NOT_ENROLLED,
    });
    const [first, second] = list();
    expect([first, second]).toEqual([row('ingest'), row('read')]);
    const stored = await withLedger(machine, ({ store }) => store.db.selectFrom('tokens').selectAll().execute());
    expect(JSON.stringify(stored)).not.toContain(made[0].stdout.slice(8, 28));

    expect(token('revoke', first.id).stdout).toBe(`Revoked the ingest token ${first.id} of Büro <1>.\n`);
    expect(token('list').stdout).toMatch(/^Name .*\nBüro <1> .* ingest .* revoked\nBüro <1> .* read +[\d-]+\n$/);
    expect(token('revoke', 'büro <1>').stdout).toBe(`Revoked the read token ${second.id} of Büro <1>.\n`);
    for (const args of [
      ['revoke', 'other'],
      ['create', ' '],
      ['create', 'a\x1b'],
      ['create', 'a', '--role', 'root'],
    ])
      expect(token(...args), args.join(' ')).toMatchObject({ status: 2, stdout: '' });
  });

  test('an admin creates, lists and revokes tokens over HTTP', async () => {
    const { server, tokens, hook } = await collector(database);
    const admin = (path, body?) => server.ask(`/v1/tokens${path}`, { token: tokens.admin, body });
    const { token } = (await admin('', { name: 'ci', role: 'ingest' })).json;
    expect((await hook(payload('s'), token)).status).toBe(200);
    const revoked = (await admin('/revoke', { name: 'ci' })).json.tokens;
    const time = expect.stringMatching(/Z$/);
    expect(revoked).toEqual([
      { id: expect.any(String), name: 'ci', role: 'ingest', created: time, revoked: time, seen: time, ...NOT_ENROLLED },
    ]);
    expect((await admin('')).json.tokens.filter((each) => each.revoked)).toEqual(revoked);
    const answers = [
      hook(payload('s'), token),
      admin('', { name: '', role: 'read' }),
      admin('', { name: 'x', role: 'root' }),
      admin('/revoke', { name: 'x' }),
    ];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([401, 400, 400, 404]);
  });
});

test("the OpenAPI description lists every route except the dashboard's static files", async () => {
  const ledger = await openLedger(fixture());
  const real = [];
  const listen = ({ fastify }) => fastify.addHook('onRoute', (route) => real.push(route));
  subscribe('fastify.initialization', listen);
  vi.stubGlobal('BRIEFED_VERSION', '0');
  vi.stubGlobal('BRIEFED_BUILD', '0');
  const app = await createApp(
    { ledger, metrics: new ProcessMetrics(), log() {} },
    { web: `${PACKAGE}dist/web`, rate: 0 },
  );
  await app.ready();
  unsubscribe('fastify.initialization', listen);
  const described = routesIn(app.swagger());
  await app.close();
  await ledger.close();

  const isPage = ({ url, config }) => config?.roles === 'anyone' && !/^\/(?:v1\/|api\/|healthz)/.test(url);
  const names = real
    .filter((route) => route.method !== 'HEAD' && !isPage(route))
    .map(({ method, url }) => `${method} ${url.replace(/:(\w+)/g, '{$1}')}`);
  expect(described.map(({ name }) => name).sort()).toEqual(names.sort());
  expect(described.filter(({ roles, operation }) => !roles || !operation.summary)).toEqual([]);
});

describe('a local dashboard', () => {
  test('requires its read-only secret and a loopback Host header', async () => {
    const server = await serve(fixture());
    const routes = routesIn((await server.ask('/v1/openapi.json')).json, server).filter(
      ({ roles }) => roles !== 'anyone',
    );
    for (const { name, ask, roles } of routes) {
      expect([(await ask('')).status, (await ask(`${server.secret}x`)).status], name).toEqual([401, 401]);
      expect((await ask(server.secret)).status === 403, name).toBe(!roles.includes('read'));
    }
    for (const host of ['example.com', 'localhost.example.com', '127.0.0.1.example.com:7311'])
      for (const path of ['/', '/healthz', '/api/about'])
        expect(await headOnly(server, 'GET', path, { host, authorization: `Bearer ${server.secret}` })).toEqual([
          403,
          'Use the address that briefed serve printed.',
        ]);
  });

  test('accepts a token that is created while it runs', async () => {
    const machine = fixture();
    const server = await serve(machine);
    const token = machine.run(['token', 'create', 'first', '--role', 'ingest']).stdout.trim();
    expect((await server.ask('/v1/hook', { token, body: payload('s') })).status).toBe(200);
    expect(await leavesOf(machine)).toHaveLength(1);
  });
});
