import { describe, expect, test } from 'vitest';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { DATABASES } from '../../support/database.js';
import { needs } from '../../support/needs.js';
import { serve } from '../../support/server.js';
import { uuidOf } from '../../support/transcript.js';
import { item, withLedger } from '../collector/support.js';
import { approved, PROJECT, prepareCollector, receiver, until } from '../jobs/support.js';

needs('ssh-keygen');

const [SQLITE] = DATABASES;
const env = { BRIEFED_WEBHOOK_SECRET: Buffer.alloc(32, 7).toString('base64') };

const fromNow = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const untilSent = (audit) => until(async () => expect((await audit()).ledger.outputs).toMatchObject([{ waiting: 0 }]));
const summaryOf = ({ requests }) =>
  requests
    .map(({ json: { type, data } }) => `${type} ${data.kind ?? data.action ?? data.verdict ?? data.machine}`)
    .sort();

/** The hook's report of a launch file. Without a transcript it is a failing gap. */
const hookLoad = (session, path, at) =>
  item(session, 'load', { at, name: 'InstructionsLoaded', scope: 'Project', reason: 'session_start', path });

function refusal(session, at) {
  const files = [{ path: '/repo/CLAUDE.md', verdict: 'changed' }];
  const observation = { kind: 'gate', session, at, via: 'user', action: 'refused', occasion: 'prompt', files };
  return { v: 1, id: `${session}:gate:${at}`, observation: { ...observation, note: 'PRIVATE-NOTE' } };
}

async function stop(server) {
  server.child.kill('SIGTERM');
  await server.exited;
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('a webhook gets the chosen events once, from two collectors, and none from before they were chosen', async () => {
    const webhook = await receiver();
    const config = { outputs: { webhook: webhook.url, holdSeconds: 0 } };
    const { start, send, audit, machine } = await prepareCollector(database, { config, env });
    const lastSeen = (name, secondsAgo) =>
      withLedger(machine, ({ store }) =>
        store.write((db) =>
          db
            .updateTable('tokens')
            .set({ seen: fromNow(-secondsAgo) })
            .where('name', '=', name)
            .execute(),
        ),
      );
    const withDefaults = await start();
    await send([hookLoad('old', '/repo/CLAUDE.md', fromNow(3600)), refusal('old-refused', fromNow(3600))]);
    await untilSent(audit);
    await stop(withDefaults);
    await lastSeen('b', 30 * 86_400);

    await start('--webhook-events', 'all');
    await until(async () => expect(await audit().then(({ machines }) => machines.silent)).toBe(1));
    machine.write({ '../data/config.json': { json: { ...config, policy: { memory: 'refuse' } } } });
    await untilSent(audit);
    expect(webhook.requests).toEqual([]);

    await lastSeen('b', 7 * 86_400);
    await start('--webhook-events', 'all');
    // The sender's clock was an hour ahead before, and is now an hour behind.
    const lost = { kind: 'lost', session: '-', at: fromNow(-3600), cause: 'it is not JSON' };
    await send([
      hookLoad('new', '/repo/CLAUDE.md', fromNow(-3600)),
      refusal('old-refused', fromNow(-3600)),
      { v: 1, id: `-:lost:${'0'.repeat(32)}`, observation: lost },
    ]);
    await until(() => expect(webhook.requests.length).toBeGreaterThanOrEqual(5));
    await start('--webhook-events', 'all');
    await send([item('new', 'stop', { at: fromNow(2) })]);
    await untilSent(audit);
    expect(summaryOf(webhook)).toEqual([
      'briefed.gap no-project',
      'briefed.gap no-transcript',
      'briefed.gap unreadable-record',
      'briefed.gate refused',
      'briefed.silent_machine b',
    ]);
    expect(webhook.requests.filter(({ json }) => json.data.at > fromNow(60))).toEqual([]);
    expect(JSON.stringify(webhook.requests)).not.toMatch(/PRIVATE-NOTE|arrivedAt/);
  });
});

test('a gap that its transcript closes during the wait is never sent', async () => {
  const dev = approved();
  dev.record('a', (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }), { start: fromNow(60) });
  const webhook = await receiver();
  const config = { outputs: { webhook: webhook.url, webhookEvents: ['gap'] } };
  const { start, send, audit } = await prepareCollector(SQLITE, { trusts: dev, config, env });
  await start();
  await send([hookLoad(uuidOf('a'), dev.path('CLAUDE.md'), fromNow(55))]);
  await until(async () => expect((await audit()).ledger.outputs).toMatchObject([{ waiting: 2 }]));
  await send(await dev.items());
  expect(await audit()).toMatchObject({ outcome: 'passed', ledger: { outputs: [{ waiting: 0 }] } });
  expect(webhook.requests).toEqual([]);
});

test('a finding that is waived or out of scope is not sent, even if an attempt has already failed', async () => {
  const dev = approved();
  dev.record('a', (it) => it.launch({ 'CLAUDE.md': 'Changed.' }));
  const webhook = await receiver([503, { 'retry-after': '600' }]);
  const outputs = { webhook: webhook.url, webhookEvents: ['all'], holdSeconds: 0 };
  const { start, send, audit, machine, tokens } = await prepareCollector(SQLITE, {
    trusts: dev,
    config: { outputs },
    env,
  });
  const server = await start();
  const unsent = async () => (await audit()).ledger.outputs[0].waiting;
  await send(await dev.items());
  await until(() => expect(webhook.requests).toHaveLength(1));
  expect(await unsent()).toBe(1);
  dev.run(['waive', 'CLAUDE.md', '--reason', 'Reviewed.', '--key', dev.key, '--yes']);
  await send(await dev.items());
  expect(await unsent()).toBe(0);
  expect((await server.ask('/metrics', { token: tokens.reader })).text).toContain('\nbriefed_waived_findings 1\n');

  dev.record('b', (it) => it.launch({ 'CLAUDE.md': 'Changed again.' }), { start: fromNow(60) });
  await send([...(await dev.items()), refusal(uuidOf('b'), fromNow(90))]);
  expect(await unsent()).toBe(2);
  machine.write({ '../data/config.json': { json: { outputs, policy: { outOfScope: [PROJECT] } } } });
  await until(async () => expect(await unsent()).toBe(0));
});

test('after a 410 the webhook gets nothing until it is resumed or moved, and no record is lost', async () => {
  const dev = approved();
  for (const name of 'ab') dev.record(name, (it) => it.launch({ 'CLAUDE.md': 'Changed.' }));
  const [webhook, moved] = [await receiver([410], [200], [410]), await receiver()];
  const { start, send, audit, machine, tokens } = await prepareCollector(SQLITE, { trusts: dev, env });
  const untilDisabled = (waiting) =>
    until(async () => expect((await audit()).ledger.outputs).toMatchObject([{ waiting, refused: 0, disabled: true }]));
  const first = await start('--webhook', webhook.url);
  await send(await dev.items());
  await untilDisabled(2);
  await stop(first);

  const second = await start('--webhook', webhook.url);
  await until(() => expect(second.log).toContain('The webhook output is disabled. The receiver answered 410.'));
  expect((await second.ask('/metrics', { token: tokens.reader })).text).toContain(
    'briefed_output_disabled{output="webhook"} 1',
  );
  expect(machine.run(['outputs', 'list']).stdout).toContain('webhook: disabled, 2 waiting, 0 refused.');
  expect(machine.run(['outputs', 'resume', 'otlp']).stderr).toContain('has no otlp output');
  expect(webhook.requests).toHaveLength(1);
  machine.run(['outputs', 'resume', 'webhook']);
  await untilDisabled(1);
  await stop(second);

  await start('--webhook', moved.url);
  await untilSent(audit);
  const delivered = [...webhook.requests, ...moved.requests].filter(({ status }) => status === 200);
  expect(delivered.map(({ json }) => json.data.sessionId).sort()).toEqual(['a', 'b'].map(uuidOf).sort());
});

test("a local server sends no diff of a text that `enforce` may have withheld, even without the gate's record", async () => {
  const dev = approved({ 'CLAUDE.md': 'Use tabs.\n', 'a/CLAUDE.md': 'Signed.\n' });
  const sessions = [
    ['enforce', '2.1.300', 'WITHHELD-TEXT'],
    ['enforce', '2.1.358', 'SENT-DESPITE-THE-GATE'],
    ['warn', '2.1.300', 'SENT-WITH-A-WARNING'],
  ];
  for (const [installed, version, text] of sessions) {
    dev.record(text, (it) => {
      it.launch({ 'CLAUDE.md': 'Use tabs.' }).lazy('a/CLAUDE.md', text);
      it.lines = it.lines.map((line) => line.replace('2.1.358', version));
    });
    const session = uuidOf(text);
    const control = {
      kind: 'control',
      session,
      at: '2026-03-02T10:00:00.000Z',
      via: 'user',
      route: 'mod',
      version: '1',
    };
    const observation = { ...control, installed, acted: installed };
    await withLedger(dev, (ledger) => ledger.append([{ id: `${session}:control`, observation }], { via: 'spool' }));
  }
  const [otlp, webhook] = [await receiver(), await receiver()];
  dev.write({ '../data/config.json': { json: { outputs: { otlp: otlp.url, webhook: webhook.url, diffs: true } } } });
  await serve({ ...dev, env: { ...dev.env, ...env } });
  for (const { requests } of [otlp, webhook]) {
    const sent = () => requests.map(({ body }) => body).join();
    await until(() => expect(sessions.filter(([, , text]) => !sent().includes(sha256Of(text)))).toEqual([]));
    expect(
      sent()
        .match(/WITHHELD-TEXT|SENT-[A-Z-]+/g)
        .sort(),
    ).toEqual(['SENT-DESPITE-THE-GATE', 'SENT-WITH-A-WARNING']);
  }
});
