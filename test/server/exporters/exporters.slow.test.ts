import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { DATABASES } from '../../support/database.js';
import { fixture } from '../../support/fixture.js';
import { needs } from '../../support/needs.js';
import { uuidOf } from '../../support/transcript.js';
import { item, payload } from '../collector/support.js';
import { approved, PROJECT, prepareCollector, receiver, recordsIn, until } from '../jobs/support.js';

needs('ssh-keygen');

const [SQLITE] = DATABASES;
const KEY = Buffer.alloc(32, 7);
const env = { BRIEFED_WEBHOOK_SECRET: `whsec_${KEY.toString('base64')}` };

function withChangedInstructions(...names) {
  const dev = approved();
  for (const name of names) dev.record(name, (it) => it.launch({ 'CLAUDE.md': 'PRIVATE-TEXT' }));
  return dev;
}

const acceptedBodies = ({ requests }) => requests.filter(({ status }) => status === 200).map(({ json }) => json);
const untilQueuesEmpty = (audit) =>
  until(async () => expect((await audit()).ledger.outputs.filter(({ waiting }) => waiting > 0)).toEqual([]));

async function kill(server) {
  server.child.kill('SIGKILL');
  await server.exited;
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('two collectors send each load and violation once, however often its session is audited', async () => {
    const names = [...'abcdefgh'];
    const dev = withChangedInstructions(...names);
    const [otlp, webhook] = [await receiver(), await receiver()];
    const { start, send, audit, machine } = await prepareCollector(database, { trusts: dev, env });
    const items = await dev.items();
    for (const half of [items.slice(-20), items]) {
      await start('--otlp', otlp.url, '--webhook', webhook.url);
      await send(half);
    }
    await untilQueuesEmpty(audit);
    machine.write({ '../data/config.json': { json: { policy: { memory: 'refuse' } } } });
    await untilQueuesEmpty(audit);
    const sessions = names.map(uuidOf).sort();
    const records = recordsIn(acceptedBodies(otlp));
    for (const name of ['briefed.load', 'briefed.violation'])
      expect(records.flatMap((each) => (each['event.name'] === name ? each['session.id'] : [])).sort()).toEqual(
        sessions,
      );
    expect(
      acceptedBodies(webhook)
        .map(({ data }) => data.sessionId)
        .sort(),
    ).toEqual(sessions);
    expect(JSON.stringify([otlp.requests, webhook.requests])).not.toContain('PRIVATE-TEXT');
  });
});

test('OTLP requests follow the JSON encoding, with the headers from OTEL_EXPORTER_OTLP_HEADERS', async () => {
  const dev = withChangedInstructions('a');
  const otlp = await receiver([200, {}, '{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"Too old"}}']);
  const headers = { OTEL_EXPORTER_OTLP_HEADERS: ' Authorization = Basic%20YQ== ,x-team=a%2Cb,' };
  const { start, send, audit } = await prepareCollector(SQLITE, { trusts: dev, env: headers });
  const server = await start('--otlp', `${otlp.url}/base/`);
  await send(await dev.items());
  await untilQueuesEmpty(audit);
  const sent = { authorization: 'Basic YQ==', 'x-team': 'a,b', 'content-type': 'application/json' };
  expect(otlp.requests).toMatchObject([{ url: '/base/v1/logs', headers: sent }]);
  const { logRecords } = otlp.requests[0].json.resourceLogs[0].scopeLogs[0];
  const timeUnixNano = `${Date.parse('2026-03-02T10:00:01Z')}000000`;
  expect(logRecords.sort((a, b) => a.severityNumber - b.severityNumber)).toMatchObject([
    { timeUnixNano, severityNumber: 9, eventName: 'briefed.load' },
    { timeUnixNano, severityNumber: 13, eventName: 'briefed.violation' },
  ]);
  expect(recordsIn(acceptedBodies(otlp))[0]).toEqual({
    'event.name': 'briefed.load',
    'log.record.uid': expect.stringMatching(/^[0-9a-f]{32}$/),
    'session.id': uuidOf('a'),
    'prompt.id': uuidOf('prompt a'),
    'file.path': dev.path('CLAUDE.md'),
    'briefed.machine': 'a',
    'briefed.project': PROJECT,
    'briefed.scope': 'Project',
    'briefed.reason': 'session_start',
    'briefed.sha256': sha256Of('PRIVATE-TEXT'),
    'briefed.witnesses': ['transcript'],
    'briefed.estimated_tokens': expect.stringMatching(/^[1-9]\d*$/),
  });
  expect(server.log).toContain('rejected 1 of its records, and said "Too old"');
});

test('a webhook is signed, keeps its id, follows no redirect, and honours Retry-After across a restart', async () => {
  const dev = withChangedInstructions('a');
  const elsewhere = await receiver();
  const webhook = await receiver([307, { location: elsewhere.url }], ['drop'], [429, { 'retry-after': '12' }]);
  const config = { outputs: { webhook: `${webhook.url}/in?to=x`, webhookSecret: KEY.toString('base64'), diffs: true } };
  const { start, send, audit } = await prepareCollector(SQLITE, { trusts: dev, config });
  const first = await start();
  await send(await dev.items());
  await until(async () =>
    expect((await audit()).ledger.outputs).toMatchObject([{ waiting: 1, problem: 'The receiver answered 429.' }]),
  );
  await kill(first);
  await start();
  await untilQueuesEmpty(audit);

  const { requests } = webhook;
  expect([requests.map(({ status }) => status), elsewhere.requests]).toEqual([[307, 'drop', 429, 200], []]);
  expect(requests[3].at - requests[2].at).toBeGreaterThanOrEqual(12_000);
  for (const { url, headers, body } of requests) {
    const signed = `${requests[0].json.data.id}.${headers['webhook-timestamp']}.${body}`;
    const signature = `v1,${createHmac('sha256', KEY).update(signed).digest('base64')}`;
    expect([url, headers['webhook-id'], headers['webhook-signature']]).toEqual([
      '/in?to=x',
      requests[0].json.data.id,
      signature,
    ]);
  }
  expect(requests[3].json).toMatchObject({
    type: 'briefed.violation',
    timestamp: '2026-03-02T10:00:01.000Z',
    data: { verdict: 'changed', machine: 'a', diff: '@@ -1,1 +1,1 @@\n-Use tabs.\n+PRIVATE-TEXT' },
  });
});

test('records that OTLP refuses wait for `outputs resume`, and then lack diffs if those were turned off', async () => {
  const dev = withChangedInstructions('a');
  const otlp = await receiver([400, {}, '{"message":"No such tenant"}']);
  const { start, send, audit, machine } = await prepareCollector(SQLITE, {
    trusts: dev,
    config: { outputs: { diffs: true } },
  });
  const first = await start('--otlp', otlp.url);
  await send(await dev.items());
  await until(async () => expect((await audit()).ledger.outputs).toMatchObject([{ waiting: 0, refused: 2 }]));
  await until(() => expect(first.log).toContain('answered 400'));
  await kill(first);
  machine.write({ '../data/config.json': '{}' });
  expect(first.log).toContain('The receiver answered 400. It said "No such tenant". The records are kept.');
  await start('--otlp', `${otlp.url}/v1/logs`);
  // A later session goes through, so the exporter has run since the restart.
  dev.record('b', (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }));
  await send(await dev.items());
  await until(() => expect(recordsIn(acceptedBodies(otlp))).toMatchObject([{ 'session.id': uuidOf('b') }]));
  await until(async () => expect((await audit()).ledger.outputs).toEqual([{ name: 'otlp', waiting: 0, refused: 2 }]));
  expect(machine.run(['outputs', 'resume', 'otlp']).stdout).toBe('Resumed the otlp output, with 2 waiting.\n');
  await until(() => expect(recordsIn(acceptedBodies(otlp))).toHaveLength(3));
  expect(otlp.requests[0].headers['user-agent']).toMatch(/^briefed\/\d/);
  expect(otlp.requests.map(({ url, body }) => [url, body.includes('PRIVATE-TEXT')])).toEqual([
    ['/v1/logs', true],
    ['/v1/logs', false],
    ['/v1/logs', false],
  ]);
});

describe('a load that only a hook has seen', () => {
  async function sendHookEventsFirst(holdSeconds) {
    const dev = withChangedInstructions('a');
    const otlp = await receiver();
    const collector = await prepareCollector(SQLITE, { config: { outputs: { holdSeconds } } });
    await collector.start('--otlp', otlp.url);
    const load = {
      at: '2026-03-02T10:00:00.500Z',
      name: 'InstructionsLoaded',
      scope: 'Project',
      reason: 'session_start',
    };
    await collector.send(
      ['CLAUDE.md', 'false.md'].map((name) => item(uuidOf('a'), name, { ...load, path: dev.path(name) })),
    );
    const sent = () =>
      recordsIn(acceptedBodies(otlp))
        .map((each) => `${dev.name(each['file.path'])} ${each['briefed.witnesses']}`)
        .sort();
    const sendTranscript = async () => {
      await collector.send((await dev.items()).filter(({ observation }) => observation.kind !== 'manifest'));
      await untilQueuesEmpty(collector.audit);
    };
    return { ...collector, sent, sendTranscript };
  }

  test('waits, and is completed or withdrawn by the transcript', async () => {
    const { audit, sent, sendTranscript } = await sendHookEventsFirst(3600);
    expect((await audit()).ledger.outputs).toMatchObject([{ waiting: 2 }]);
    await sendTranscript();
    expect(sent()).toEqual(['CLAUDE.md hook,transcript']);
  });

  test('is sent when the wait is over, and not again when the transcript arrives', async () => {
    const { audit, sent, sendTranscript } = await sendHookEventsFirst(1);
    await untilQueuesEmpty(audit);
    await sendTranscript();
    expect(sent()).toEqual(['CLAUDE.md hook', 'false.md hook']);
  });

  test('is sent whatever characters its path contains', async () => {
    const otlp = await receiver();
    const { start, audit, tokens } = await prepareCollector(SQLITE, { config: { outputs: { holdSeconds: 0 } } });
    const { ask } = await start('--otlp', otlp.url);
    await ask('/v1/hook', { token: tokens.a, body: payload('s', { file_path: '/a"\r\n\u0000規則.md' }) });
    await untilQueuesEmpty(audit);
    expect(recordsIn(acceptedBodies(otlp))).toMatchObject([{ 'file.path': '/a"\r\n\uFFFD規則.md' }]);
  });
});

test.each([
  [['--retain', '0'], {}, 'Invalid --retain'],
  [['--retain', '1y'], {}, 'Invalid --retain'],
  [['--otlp', ''], {}, 'Invalid OTLP URL'],
  [['--otlp', 'localhost:4318'], {}, 'Invalid OTLP URL'],
  [['--otlp', 'http://me:SECRET-1@127.0.0.1'], {}, 'Remove the user name and password'],
  [['--otlp', 'http://127.0.0.1'], { OTEL_EXPORTER_OTLP_HEADERS: 'a=b,Bearer SECRET-1' }, 'Part 2 of'],
  [['--otlp', 'http://127.0.0.1'], { OTEL_EXPORTER_OTLP_LOGS_HEADERS: 'a=SECRET-1%0D%0Ab:c' }, 'Part 1 of'],
  [['--webhook', 'http://127.0.0.1'], {}, 'needs a secret'],
  [['--webhook', 'http://127.0.0.1'], { BRIEFED_WEBHOOK_SECRET: 'SECRET-1' }, 'must be at least 24 bytes'],
  [['--webhook', 'http://127.0.0.1', '--webhook-events', 'gap,load'], env, 'Invalid webhook event "load"'],
  [['--webhook-events', 'all'], {}, 'needs a webhook'],
])('serve %j with %j is refused', (args, more, message) => {
  const { status, stderr } = fixture().run(['serve', '--port', '0', ...args], { env: more, timeout: 30_000 });
  expect([status, stderr.includes('SECRET-1'), stderr]).toEqual([2, false, expect.stringContaining(message)]);
});
