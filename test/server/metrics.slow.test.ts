import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { DATABASES } from '../support/database.js';
import { PACKAGE } from '../support/fixture.js';
import { needs } from '../support/needs.js';
import { serve } from '../support/server.js';
import { item, payload, tokensFor, withLedger } from './collector/support.js';
import { approved, prepareCollector, receiver, until } from './jobs/support.js';

needs('ssh-keygen');

const [SQLITE] = DATABASES;

/** A map from each series, without the prefix `briefed_`, to its value. */
async function scrape(server, token, query = '') {
  const { text } = await server.ask(`/metrics${query}`, { token });
  return Object.fromEntries(
    [...text.matchAll(/^briefed_(.+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test("two collectors report the database's figures alike, and count their own requests", async () => {
    const dev = approved();
    for (const name of 'ab') dev.record(name, (it) => it.launch({ 'CLAUDE.md': 'Changed.' }));
    const otlp = await receiver([503, { 'retry-after': '600' }]);
    const { start, send, audit, tokens, machine } = await prepareCollector(database, { trusts: dev });
    const seen = new Date(Date.now() - 10 * 86_400_000).toISOString();
    await withLedger(machine, ({ store }) =>
      store.write((db) => db.updateTable('tokens').set({ seen }).where('name', '=', 'b').execute()),
    );
    const idle = await start('--otlp', otlp.url);
    const busy = await start('--otlp', otlp.url);
    const refusal = { kind: 'gate', action: 'refused', occasion: 'prompt', files: [], name: undefined };
    await send([...(await dev.items()), item('refused', 'gate', refusal)]);
    await busy.ask('/v1/hook', { token: tokens.a, body: payload('http') });
    await busy.ask('/v1/hook', { token: 'wrong', body: payload('http') });
    await busy.ask('/v1/batch', { token: tokens.a, body: { items: [{}] } });
    await until(async () => expect((await audit()).ledger.outputs[0].problem).toBeDefined());
    const { ledger } = await audit();

    const shared = {
      log_entries: ledger.size,
      audit_lag_entries: 0,
      audit_lag_sessions: 0,
      audit_lag_seconds: 0,
      'audit_outcome{outcome="failed"}': 1,
      'audit_outcome{outcome="passed"}': 0,
      'audit_trust{state="current"}': 1,
      audit_sessions: 3,
      open_violations: 2,
      failing_gaps: 2,
      waived_findings: 0,
      'gate_actions{action="refused"}': 1,
      'gate_actions{action="withheld"}': 0,
      machines: 2,
      silent_machines: 1,
      'output_waiting_records{output="otlp"}': 6,
      'output_failing{output="otlp"}': 1,
      'output_disabled{output="otlp"}': 0,
    };
    const requests = (count) => ({
      'ingest_requests_total{route="/v1/batch",status="200"}': count,
      'ingest_requests_total{route="/v1/batch",status="400"}': count,
      'ingest_requests_total{route="/v1/hook",status="200"}': count,
      'ingest_requests_total{route="/v1/hook",status="401"}': count,
    });
    expect(await scrape(busy, tokens.reader)).toMatchObject({ ...shared, ...requests(1) });
    expect(await scrape(idle, tokens.reader)).toMatchObject({ ...shared, ...requests(0) });
    expect(await scrape(idle, tokens.reader, '?silent=11')).toMatchObject({ silent_machines: 0 });
  });
});

test('a failing job shows until it recovers, and the documentation names exactly the metrics that exist', async () => {
  const { start, tokens, machine } = await prepareCollector(SQLITE);
  const server = await start('--otlp', (await receiver()).url);
  machine.write({ '../data/config.json': '{' });
  const failing = { 'job_failing{task="audit"}': 1, 'audit_trust{state="unreadable"}': 1 };
  await until(async () => expect(await scrape(server, tokens.reader)).toMatchObject(failing));
  machine.write({ '../data/config.json': '{}' });
  await until(async () =>
    expect(await scrape(server, tokens.reader)).toMatchObject({ 'job_failing{task="audit"}': 0 }),
  );
  expect((await scrape(server, tokens.reader))['job_failures_total{task="audit"}']).toBeGreaterThan(0);

  const { text, headers } = await server.ask('/metrics', { token: tokens.reader });
  const namesIn = (source) => [...new Set(source.match(/\bbriefed_\w+/g))].sort();
  expect(namesIn(readFileSync(`${PACKAGE}docs/metrics.md`, 'utf8'))).toEqual(namesIn(text));
  expect(headers.get('content-type')).toBe('text/plain; version=0.0.4; charset=utf-8');
});

test("a local dashboard's metrics are for its owner alone", async () => {
  const dev = approved();
  const server = await serve(dev);
  const { reader } = await tokensFor(dev, { reader: 'read' });
  const statuses = [server.secret, reader, ''].map(async (token) => (await server.ask('/metrics', { token })).status);
  expect(await Promise.all(statuses)).toEqual([200, 403, 401]);
});
