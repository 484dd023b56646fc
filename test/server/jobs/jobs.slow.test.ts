import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { manifestItem } from '../../../src/observe/sessions/manifest-item.js';
import { checkpointHourly } from '../../../src/server/jobs/start.js';
import { appendAt, event, query, SOURCE, withLedger as withOpenLedger } from '../../observe/ledger/support.js';
import { DATABASES, needsPostgres, ownCluster } from '../../support/database.js';
import { fixture } from '../../support/fixture.js';
import { needs } from '../../support/needs.js';
import { serve } from '../../support/server.js';
import { uuidOf } from '../../support/transcript.js';
import { item, withLedger } from '../collector/support.js';
import { approved, failuresOf, laptop, PROJECT, prepareCollector, receiver, until } from './support.js';

needs('ssh-keygen');

const launching = (text) => (it) => it.launch({ 'CLAUDE.md': text });
const isManifest = ({ observation }) => observation.kind === 'manifest';
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('the stored audit is updated for new sessions, a late manifest and a newly trusted key', async () => {
    const dev = approved();
    dev.record('good', launching('Use tabs.'));
    const items = await dev.items();
    const { start, send, audit, machine } = await prepareCollector(database);
    await start();
    expect((await audit()).outcome).toBe('no-evidence');
    await send(items.filter((each) => !isManifest(each)));
    expect(failuresOf(await audit())).toEqual(['no-manifest: a']);
    await send(items.filter(isManifest));
    expect(failuresOf(await audit())).toEqual(['no-valid-manifest: a']);
    machine.run(['trust', dev.publicKey]);
    expect(await audit()).toMatchObject({ outcome: 'passed', sessions: 1, judged: 1, authorised: 1 });

    dev.record('bad', launching('Use spaces.'), { start: '2026-04-02' });
    await send(await dev.items());
    expect((await audit(`project=${PROJECT}`)).sections.violations).toMatchObject({
      count: 1,
      items: [
        {
          finding: { verdict: 'changed', path: 'CLAUDE.md', diff: '@@ -1,1 +1,1 @@\n-Use tabs.\n+Use spaces.' },
          latest: [{ sessionId: uuidOf('bad'), promptId: uuidOf('prompt bad'), machine: 'a' }],
        },
      ],
    });
    expect((await audit('since=2026-04-01')).sessions).toBe(1);
    expect((await audit('project=other')).outcome).toBe('no-evidence');
  });

  test("another machine's manifest counts only if it is signed, and is a project or managed manifest", async () => {
    const files = { 'CLAUDE.md': 'Use tabs.\n', 'CLAUDE.local.md': 'Mine.', '%/CLAUDE.md': 'Policy.' };
    const [a, b] = [laptop({ ...files, '~/.claude/CLAUDE.md': 'Personal.' }), laptop({ 'CLAUDE.md': 'Use tabs.\n' })];
    for (const dev of [a, b])
      dev.record(
        dev.cwd,
        (it) => {
          const user = { path: dev.path('~/.claude/CLAUDE.md'), type: 'User', content: 'Personal.' };
          launching('Use tabs.')(it).attach({ type: 'instructions', files: [user] }, 'Personal.');
        },
        { start: daysAgo(-0.01) },
      );
    const config = { policy: { unsigned: 'allow', user: 'approve' } };
    const { start, send, audit } = await prepareCollector(database, { trusts: a, config });
    await start();
    await send(await b.items(), 'b');
    const sendApproved = async (...approvals) => {
      for (const args of approvals) expect(a.run(['approve', '--yes', ...args]).status).toBe(0);
      await send(await a.items());
      return failuresOf(await audit());
    };
    expect(await sendApproved([], ['--managed'], ['--user', '--key', a.key])).toEqual([
      'missing /etc/claude-code/CLAUDE.md: a',
      'no-manifest: b',
      'unlisted ~/.claude/CLAUDE.md: b',
    ]);
    expect(await sendApproved(['--key', a.key], ['--managed', '--key', a.key])).toEqual([
      'missing /etc/claude-code/CLAUDE.md: a',
      'unlisted ~/.claude/CLAUDE.md: b',
    ]);
  });

  test('retention removes a session with its diffs and queued records, and keeps the manifest', async () => {
    const dev = approved();
    dev.record('old', launching('OLD-TEXT'), { start: daysAgo(40) });
    const config = { outputs: { diffs: true } };
    const { start, send, audit, rows, machine } = await prepareCollector(database, { trusts: dev, config });
    const down = await receiver(...Array(50).fill([503]));
    const tablesContaining = async (text) => {
      const found = [];
      for (const table of ['texts', 'finding_texts', 'outputs'])
        if (JSON.stringify(await rows(table)).includes(text)) found.push(table);
      return found;
    };
    const first = await start('--otlp', down.url);
    await send(await dev.items());
    // Retention measures time by the entries that arrive.
    await withLedger(machine, async (ledger) => {
      for (let days = 40; days >= 0; days -= 5)
        await appendAt(ledger, Date.parse(daysAgo(days)), [
          manifestItem({ scope: 'project', project: 'other', text: `${days}` }, [], daysAgo(days)),
        ]);
    });
    dev.record('new', launching('NEW-TEXT'), { start: daysAgo(20) });
    await send(await dev.items());
    await audit();
    expect(await tablesContaining('OLD-TEXT')).toEqual(['texts', 'finding_texts', 'outputs']);
    first.child.kill('SIGTERM');
    expect(await first.exited).toEqual([0, null]);

    await start('--otlp', down.url, '--retain', '30');
    await until(async () => expect(await tablesContaining('OLD-TEXT')).toEqual([]));
    expect(await tablesContaining('NEW-TEXT')).toEqual(['texts', 'finding_texts', 'outputs']);
    expect(failuresOf(await audit())).toEqual(['changed CLAUDE.md: a', 'pruned: a']);
    expect(failuresOf(await audit('since=30d'))).toEqual(['changed CLAUDE.md: a']);
    expect(machine.run(['ledger', 'verify']).status).toBe(0);
  });

  test('a checkpoint is kept each hour in which the log grew', async () => {
    const { ledger } = await withOpenLedger({}, database);
    const sizes = [];
    for (const [name, minutes] of [
      [null, 0],
      ['a', 0],
      ['b', 59],
      [null, 61],
      [null, 200],
    ]) {
      if (name) await ledger.append([event('s', name)], SOURCE);
      await checkpointHourly(ledger, Date.now() + minutes * 60_000);
      sizes.push((await query(ledger, 'select size from checkpoints order by size')).map(({ size }) => size));
    }
    expect(sizes).toEqual([[], [1], [1], [1, 2], [1, 2]]);
  });

  test('a lost spool line fails the audit of every project, and a silent machine is listed', async () => {
    const { start, send, audit, machine, tokens } = await prepareCollector(database);
    const { ask } = await start();
    await send([item('-', `lost:${'0'.repeat(32)}`, { kind: 'lost', cause: 'it is torn' })]);
    await withLedger(machine, ({ store }) =>
      store.db
        .updateTable('tokens')
        .set({ created: daysAgo(10) })
        .execute(),
    );
    const found = await audit('project=any');
    expect([found.outcome, failuresOf(found)]).toEqual(['failed', ['unreadable-record: ']]);
    expect(found.machines).toMatchObject({ days: 7, total: 2, listed: [{ name: 'b' }] });
    expect((await audit('silent=14&since=2026-02-01')).machines.listed).toEqual([]);
    for (const bad of ['since=soon', 'silent=0', 'gaps=x', 'project=%00'])
      expect((await ask(`/api/audit?${bad}`, { token: tokens.reader })).status).toBe(400);
  });
});

test('a violation that a fork inherited counts only if its parent is not selected', async () => {
  const dev = approved();
  dev.record('parent', launching('Use spaces.'));
  const items = await dev.items();
  const [parent, fork, at] = [uuidOf('parent'), uuidOf('fork'), '2026-04-02T10:00:00.000Z'];
  const copies = items
    .filter((each) => !isManifest(each))
    .map(({ id, observation, ...rest }) => ({
      ...rest,
      id: id.replace(parent, fork),
      observation: { ...observation, session: fork, ...(observation.kind === 'request' && { from: parent }) },
    }));
  const { usage } = items.find(({ observation }) => observation.kind === 'request').observation;
  const line = (name, offset, more) => item(fork, name, { at, offset, extractor: 1, uuid: name, ...more });
  const { start, send, audit } = await prepareCollector(DATABASES[0], { trusts: dev });
  await start();
  await send([
    ...[...items, ...copies, line('own-prompt', 90_000, { kind: 'prompt', promptId: 'own' })],
    line('own-request', 91_000, { kind: 'request', message: 'own', model: 'claude', usage }),
  ]);
  const sessionsWithViolations = async (chosen) =>
    (await audit(chosen)).sections.violations.items.flatMap(({ latest }) => latest);
  expect([await sessionsWithViolations(''), await sessionsWithViolations('since=2026-04-01')]).toMatchObject([
    [{ sessionId: parent }],
    [{ sessionId: fork }],
  ]);
});

test('unreadable trust files stop the audit from passing, and it resumes once they are fixed', async () => {
  const dev = approved();
  dev.record('good', launching('Use tabs.'));
  const { start, send, audit, machine, tokens } = await prepareCollector(DATABASES[0], { trusts: dev });
  const server = await start();
  await send(await dev.items());
  await audit();
  const retired = join(machine.data, 'retired_manifests');
  writeFileSync(retired, 'nonsense\n');
  const { json } = await server.ask('/api/audit', { token: tokens.reader });
  expect([json.outcome, json.ledger.trust]).toEqual(['behind', 'unreadable']);
  await until(() => expect(server.log).toContain('a line must be a SHA-256'));
  writeFileSync(retired, '');
  await until(() => expect(server.log).toContain('The audit works again.'));
  expect((await audit()).outcome).toBe('passed');
});

test('if two collectors have different trust files, the later one audits and the other logs that', async () => {
  const dev = approved();
  dev.record('good', launching('Use tabs.'));
  const { start, send, audit, machine } = await prepareCollector(DATABASES[0]);
  const earlier = await start();
  await send(await dev.items());
  expect((await audit()).outcome).toBe('failed');
  const signers = readFileSync(join(dev.data, 'allowed_signers'), 'utf8');
  machine.env.BRIEFED_MANAGED_DIR = fixture({ 'briefed/allowed_signers': signers }).cwd;
  await start();
  await until(() => expect(earlier.log).toContain('audits instead of this one'));
  expect((await audit()).outcome).toBe('passed');
});

test('a local dashboard logs the manifest on disk, and agrees with briefed audit', async () => {
  const dev = approved();
  dev.record('good', launching('Use tabs.'));
  dev.record('bad', (it) => launching('Use spaces.')(it).read('dep/x.js').lazy('dep/CLAUDE.md', 'Hi.'));
  const { ask } = await serve(dev);
  await until(async () => expect((await ask('/api/audit')).json.sessions).toBe(2));
  const { json } = await ask(`/api/audit?project=${PROJECT}`);
  const { judged, authorised, violations } = JSON.parse(dev.run(['audit', '--json']).stdout);
  expect([json.judged, json.authorised, json.machines]).toEqual([judged, authorised, undefined]);
  expect(
    json.sections.violations.items.map(({ finding }) => [finding.verdict, dev.path(finding.path), finding.diff]),
  ).toEqual(violations.map(({ verdict, path, diff }) => [verdict, path, diff]));
  expect(violations).toHaveLength(2);
});

describe('PostgreSQL', () => {
  needsPostgres();
  test('the background jobs resume after a database outage', async () => {
    const cluster = await ownCluster();
    const create = (made) => ({ ...made, database: cluster.url, env: { ...made.env, BRIEFED_DATABASE: cluster.url } });
    const { start, send, audit } = await prepareCollector({ create });
    const server = await start();
    await audit();
    await cluster.stop();
    await until(() => expect(server.log).toContain('The audit failed, and will be tried again'));
    await cluster.start();
    await until(() => send([{ v: 1, ...event('s', 'a') }]));
    expect(failuresOf(await audit())).toEqual(['no-project: a', 'no-transcript: a']);
  });
});
