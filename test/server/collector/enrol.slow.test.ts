import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { generateToken } from '../../../src/base/access-token.js';
import { selfSignedCertificate } from '../../support/certificate.js';
import { DATABASES } from '../../support/database.js';
import { CLI, fixture } from '../../support/fixture.js';
import { serve } from '../../support/server.js';
import { collector, payload, withLedger } from './support.js';

const flat = (output) => output.replaceAll(/\s+/g, ' ');
const inDays = (days) => new Date(Date.now() + days * 86_400_000).toISOString();
const savedBy = (laptop) => JSON.parse(readFileSync(laptop.path('%/briefed/collector.json'), 'utf8'));

async function enrolling(database = DATABASES[0], limits = {}) {
  const started = await collector(database);
  const asAdmin = (path, body?) => started.server.ask(path, { token: started.tokens.admin, body });
  const create = (more) => asAdmin('/v1/tokens', { name: 'fleet', role: 'enrol', ...more });
  const fleet = (await create(limits)).json.token;
  return {
    ...started,
    fleet,
    create,
    enrol: (name, token = generateToken()) => started.server.ask('/v1/enrol', { token: fleet, body: { name, token } }),
    revoke: (name, more = {}) => asAdmin('/v1/tokens/revoke', { name, ...more }),
    enrolled: async () =>
      (await asAdmin('/v1/tokens')).json.tokens.filter((each) => each.enrolledBy).map(({ name }) => name),
    expire: () =>
      withLedger(started.machine, ({ store }) =>
        store.db
          .updateTable('tokens')
          .set({ expires: inDays(-1) })
          .where('role', '=', 'enrol')
          .execute(),
      ),
  };
}

/** Does not block, so that a proxy in this process can answer. */
async function init({ cwd, env }, url, token, ...args) {
  const words = [CLI, 'init', '--managed', '--collector', url, ...args];
  const child = spawn(process.execPath, words, { cwd, env: { ...env, BRIEFED_TOKEN: token } });
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit'), text(child.stdout)]);
  return [status, flat(stderr)];
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('an enrolment never gets an existing name or its sessions, and a repeated one changes nothing', async () => {
    const { enrol, enrolled, hook, revoke } = await enrolling(database);
    await hook(payload('s'));
    await revoke('b');
    const token = generateToken();
    expect((await enrol(' A ', token)).json).toEqual({ name: 'A~2', created: true });
    expect((await enrol('other', token)).json).toEqual({ name: 'A~2', created: false });
    expect([(await hook(payload('s'), token)).status, (await hook(payload('t'), token)).status]).toEqual([403, 200]);
    await Promise.all(['b', 'reader', 'Büro', 'Bu\u0308ro', 'Büro'].map((name) => enrol(name)));
    expect((await enrolled()).sort()).toEqual(['A~2', 'Büro', 'Büro~2', 'Büro~3', 'b~2', 'reader~2']);
    await revoke('a~2');
    expect((await enrol('A', token)).status).toBe(409);
  });

  test('the limit on uses holds for machines that enrol at once, and a retry still passes', async () => {
    const { enrol, enrolled, revoke, hook, expire } = await enrolling(database, { maxUses: 3 });
    const first = generateToken();
    await enrol('first', first);
    const answers = await Promise.all([1, 2, 3, 4].map((n) => enrol(`m${n}`)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 403, 403]);
    expect([(await enrol('first', first)).status, (await enrolled()).length]).toEqual([200, 3]);
    await expire();
    expect((await enrol('first', first)).status).toBe(401);
    await revoke('fleet');
    expect((await hook(payload('s'), first)).status).toBe(200);
    expect((await revoke('fleet', { enrolled: true })).json.tokens).toHaveLength(3);
    expect([(await hook(payload('s'), first)).status, (await hook(payload('t'))).status]).toEqual([401, 200]);
  });
});

test('a token that is created under the name of an enrolled machine comes with a warning', async () => {
  const { enrol, machine, revoke } = await enrolling();
  await enrol('ci');
  const warning = flat(machine.run(['token', 'create', 'CI']).stderr);
  const [, id] = /A machine enrolled as ci .* token revoke (\w+)/.exec(warning);
  expect((await revoke(id)).json.tokens).toMatchObject([{ name: 'ci', enrolledBy: expect.any(String) }]);
  expect(machine.run(['token', 'create', 'ci']).stderr).toBe('');
});

test('bad names, tokens and limits are refused, and so is a flood', async () => {
  const { enrol, create, enrolled, fleet, tokens, revoke } = await enrolling();
  for (const name of ['', '-x', '=1+1', 'a~2', 'a#1', 'a\nb', '\u202Ea', 'x'.repeat(81)])
    expect((await enrol(name)).status, name).toBe(400);
  for (const token of ['short', fleet, tokens.admin]) expect((await enrol('x', token)).status).toBe(400);
  for (const limits of [{ expires: inDays(31) }, { expires: inDays(-1) }, { maxUses: 0 }, { role: 'read', maxUses: 1 }])
    expect((await create(limits)).status).toBe(400);
  expect(await enrolled()).toEqual([]);
  for (let count = 0; count < 120; count++) await enrol('');
  const { status, headers } = await enrol('x');
  expect([status, Number(headers.get('retry-after')) > 0]).toEqual([429, true]);
  await revoke('fleet');
  expect((await enrol('x')).status).toBe(401);
});

test("init exchanges the enrolment token for the machine's own, once, and keeps no copy", async () => {
  const { server, fleet, enrolled, expire, revoke, create } = await enrolling();
  const [laptop, twin, late] = [fixture(), fixture(), fixture()];
  const name = hostname().replace(/\.local$/i, '');
  expect(await init(laptop, server.origin, fleet)).toEqual([0, expect.stringContaining(`enrolled as ${name}.`)]);
  expect(await init(twin, server.origin, fleet)).toEqual([0, expect.stringContaining(`enrolled as ${name}~2,`)]);
  const files = readdirSync(laptop.top, { recursive: true }).map((each) => join(laptop.top, each));
  expect(files.filter((path) => statSync(path).isFile() && readFileSync(path).includes(fleet))).toEqual([]);
  expect(readdirSync(laptop.path('%/briefed'))).toEqual(['collector.json', 'hooks']);
  expect(laptop.run(['sync']).status).toBe(0);

  const saved = savedBy(laptop);
  await expire();
  expect(await init(laptop, server.origin, fleet)).toEqual([0, expect.stringContaining('keeps the token')]);
  expect(await init(late, server.origin, fleet)).toEqual([2, expect.stringContaining('has expired')]);
  expect([savedBy(laptop), existsSync(late.path('%/managed-settings.d'))]).toEqual([saved, false]);

  const renewed = (await create()).json.token;
  await revoke(name);
  expect(await init(laptop, server.origin, renewed)).toEqual([2, expect.stringContaining('was revoked')]);
  rmSync(laptop.path('%/briefed/collector.json'));
  expect((await init(laptop, server.origin, renewed))[0]).toBe(0);
  expect(await enrolled()).toEqual([name, `${name}~2`, `${name}~3`]);

  server.child.kill('SIGKILL');
  await server.exited;
  expect(await init(twin, server.origin, renewed)).toEqual([0, expect.stringContaining('could not be tested')]);
});

test('init run again after a lost response gets the same name', async () => {
  const { server, fleet, enrolled, hook } = await enrolling(DATABASES[0], { maxUses: 1 });
  let isLosing = true;
  const proxy = createServer(async (request, response) => {
    const answer = await server.ask(request.url, { token: fleet, body: await text(request) });
    if (isLosing) request.socket.destroy();
    else response.writeHead(answer.status).end(answer.text);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const url = `http://127.0.0.1:${proxy.address().port}`;
  const laptop = fixture();
  expect(await init(laptop, url, fleet, '--machine', 'pc')).toEqual([
    2,
    expect.stringContaining('safe to run this again'),
  ]);
  isLosing = false;
  expect(await init(laptop, url, fleet, '--machine', 'pc')).toEqual([0, expect.stringContaining('enrolled as pc.')]);
  expect([await enrolled(), (await hook(payload('s'), savedBy(laptop).token)).status]).toEqual([['pc'], 200]);
});

test('an enrolment token that was deployed in collector.json is reported, and init exchanges it', async () => {
  const { server, fleet, enrolled } = await enrolling();
  const laptop = fixture({ '%/briefed/collector.json': { json: { url: `${server.origin}/`, token: fleet } } });
  expect(flat(laptop.run(['doctor']).stdout)).toContain('holds an enrolment token');
  expect((await init(laptop, server.origin, '', '--machine', 'pc'))[0]).toBe(0);
  expect([await enrolled(), savedBy(laptop).token === fleet]).toEqual([['pc'], false]);
});

test('init --print contacts nobody, and prints a collector.json with the certificate and without any secret', () => {
  const made = fixture();
  const { certificate, key } = selfSignedCertificate(made.home, 'collector');
  const pem = readFileSync(certificate, 'utf8');
  made.write({ 'both.pem': readFileSync(key, 'utf8') + pem });
  const token = generateToken(true);
  const args = ['init', '--managed', '--print', '--collector', 'https://localhost:1', '--ca', 'both.pem'];
  const { status, stdout, stderr } = made.run(args, { env: { BRIEFED_TOKEN: token } });
  expect([status, (stdout + stderr).includes(token), existsSync(made.path('%/'))]).toEqual([0, false, false]);
  expect(JSON.parse(stderr.trim().split('\n').at(-1))).toEqual({
    url: 'https://localhost:1',
    token: "THAT MACHINE'S INGEST TOKEN",
    ca: pem.trim(),
  });
});

test('the first token says that serve becomes a collector, and --local gives the dashboard back', async () => {
  const made = fixture();
  const first = made.run(['token', 'create', 'fleet', '--role', 'enrol', '--uses', '300', '--expires', '30D']);
  expect(first.stdout).toMatch(/^\S+\n$/);
  expect(flat(first.stderr)).toContain('run briefed serve --local');
  expect(made.run(['token', 'create', 'other']).stderr).toBe('');
  expect(made.run(['token', 'list']).stdout).toMatch(
    new RegExp(`fleet .* enrol [^]*fleet .* ${inDays(30).slice(0, 10)} .* 0 of 300`),
  );
  expect((await serve(made)).secret).toBeUndefined();
  expect((await (await serve(made, '--local')).ask('/api/about')).status).toBe(200);
  expect(made.run(['serve', '--local', '--host', '0.0.0.0']).stderr).toContain('--local needs a loopback');
});
