import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { matchProjectName, suggestNames } from '../../../src/observe/reports/find-names.js';
import { parseUntil } from '../../../src/observe/reports/time.js';
import { approved, PROJECT, prepareCollector, until } from '../../server/jobs/support.js';
import { DATABASES } from '../../support/database.js';
import { needs } from '../../support/needs.js';
import { uuidOf } from '../../support/transcript.js';

needs('ssh-keygen');

const KNOWN = ['example.com/acme/app', 'example.com/other/app', 'github.com/acme/shop', 'C:\\work\\Tool\\.git'];

test.each([
  ['example.com/acme/app', 'example.com/acme/app'],
  ['Example.com/Acme/App.git/', 'example.com/acme/app'],
  ['https://user@example.com:8443/acme/app.git', 'example.com/acme/app'],
  ['git@ssh.github.com:acme/shop.git', 'github.com/acme/shop'],
  ['other/app', 'example.com/other/app'],
  ['SHOP', 'github.com/acme/shop'],
  ['tool', 'C:\\work\\Tool\\.git'],
  ['hop', undefined],
  ['https://gitlab.com/acme/shop', undefined],
])('the project %s is %s', (written, name) => {
  expect(matchProjectName(written, KNOWN)).toEqual(name ? [name] : []);
});

test('an ambiguous name is refused, and an unknown one gets suggestions', () => {
  expect(() => matchProjectName('app', KNOWN)).toThrow('Give one of: example.com/acme/app, example.com/other/app.');
  expect(suggestNames('acme/shpo', KNOWN)).toBe('Similar names: github.com/acme/shop.');
});

test('--until includes the whole day, minute or second that it names', () => {
  const end = (written) => parseUntil(written, Date.parse('2026-03-10T12:00:00Z'));
  expect(end('2026-03-01')).toBe(new Date(2026, 2, 1, 23, 59, 59, 999).toISOString());
  expect(['2026-03-01T14:30Z', '2026-03-01 14:30:05+01:00', '2d'].map(end)).toEqual([
    '2026-03-01T14:30:59.999Z',
    '2026-03-01T13:30:05.999Z',
    '2026-03-08T12:00:00.000Z',
  ]);
});

const on = (day) => ({ start: Date.parse(`${day}T12:00:00Z`) });
const json = (machine, args, options = {}) => JSON.parse(machine.run([...args, '--json'], options).stdout);
const audited = ({ controls }) => controls.map(({ sessionId }) => sessionId);

test('from another folder, --project reads the new sessions of a project, by name, URL or folder', () => {
  const dev = approved();
  const elsewhere = { cwd: dev.top };
  const names = [`git@example.com:acme/app.git`, 'app', dev.cwd];
  for (const [index, name] of names.entries()) {
    dev.record(name, (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }), on(`2026-03-0${index + 1}`));
    expect(json(dev, ['audit', '--project', name], elsewhere)).toMatchObject({
      passed: true,
      sessions: index + 1,
      selection: { project: PROJECT },
    });
  }
  expect(dev.run(['projects'], elsewhere).stdout).toMatch(
    /^Project +Manifest +Gate +Last session\nexample.com\/acme\/app +signed +none +2026-03-0\d \d\d:\d\d\n\n1 project: 1 signed, 0 not signed.\n$/,
  );
  dev.run(['trust', '--retire']);
  expect(json(dev, ['projects']).projects).toMatchObject([{ manifest: 'invalid' }]);
  expect(dev.run(['audit', '--machine', 'a'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Only a collector's ledger knows machines."),
  });
});

describe.each(DATABASES)('on a collector with $name', (database) => {
  database.needs();

  test('projects, machines and periods are selected without a checkout', async () => {
    const dev = approved();
    dev.record('good', (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }), on('2026-03-01'));
    dev.record('bad', (it) => it.launch({ 'CLAUDE.md': 'Use spaces.' }), on('2026-04-01'));
    const [good, bad, other] = ['good', 'bad', 'other'].map(uuidOf);
    const items = await dev.items();
    const of = (session) => items.filter(({ id }) => id.startsWith(`${session}:`));
    const unsigned = 'example.com/acme/lab';
    const config = { policy: { outOfScope: [unsigned] } };
    const { machine, tokens, start, send, audit } = await prepareCollector(database, { trusts: dev, config });
    const server = await start();
    const gateRan = (acted, at) => ({
      v: 1,
      id: `${bad}:control:${acted}`,
      observation: {
        kind: 'control',
        session: bad,
        at,
        via: 'user',
        route: 'hooks',
        installed: acted,
        acted,
        version: '1',
      },
    });
    await send([...of('-').filter(({ observation }) => observation.kind === 'manifest'), ...of(good)], 'a');
    await send(
      [...of(bad), gateRan('warn', '2026-04-01T12:00:01.000Z'), gateRan('block', '2026-04-01T12:00:00.000Z')],
      'b',
    );
    await send(JSON.parse(JSON.stringify(of(good)).replaceAll(good, other).replaceAll(PROJECT, unsigned)), 'b');

    expect(await audit('machine=a')).toMatchObject({ outcome: 'passed', sessions: 1, outOfScope: { sessions: 0 } });
    expect(await audit('machine=B')).toMatchObject({ outcome: 'failed', outOfScope: { sessions: 1, loads: 1 } });
    expect((await server.ask('/api/audit?machine=c', { token: tokens.reader })).status).toBe(404);
    const projects = await until(async () => {
      const { projects } = (await server.ask('/api/projects', { token: tokens.reader })).json;
      expect(projects).toMatchObject([
        {
          project: PROJECT,
          manifest: 'signed',
          outOfScope: false,
          lastSession: { id: bad, machine: 'b', gate: 'warn' },
        },
        { project: unsigned, manifest: 'none', outOfScope: true, lastSession: { id: other, gate: 'none' } },
      ]);
      return projects;
    });
    expect(json(machine, ['projects'])).toEqual({ schema: 1, projects });

    expect(audited(json(machine, ['audit', '--project', `https://${PROJECT}.git`]))).toEqual([good, bad]);
    expect(audited(json(machine, ['audit', '--machine', 'b']))).toEqual([bad]);
    expect(machine.run(['audit', '--project', 'app', '--until', '2026-03-31T10:00Z'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`Selected: project ${PROJECT}, until 2026-03-31T10:00:59.999Z.`),
    });
    expect(machine.run(['audit', '--project', 'acme/apq'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`Similar names: ${PROJECT}.`),
    });

    const folder = join(machine.top, 'bundle');
    const narrowed = ['--project', 'app', '--machine', 'a', '--until', '2026-04-02T00:00:00.000Z'];
    const { key, audit: exported } = json(machine, ['ledger', 'export', folder, ...narrowed]);
    const selection = { project: PROJECT, machine: 'a', until: '2026-04-02T00:00:00.000Z' };
    expect(audited(exported)).toEqual([good]);
    expect(readFileSync(join(folder, 'entries.jsonl'), 'utf8')).not.toContain(bad);
    expect(readFileSync(join(folder, 'SUMMARY.md'), 'utf8')).toContain(`\`${PROJECT}\`, on machine \`a\`, until `);
    const signers = join(machine.env.BRIEFED_HOME, 'allowed_signers');
    expect(json(machine, ['ledger', 'verify', folder, '--key', key, '--signers', signers])).toMatchObject({
      intact: true,
      selection,
    });
  }, 240_000);
});
