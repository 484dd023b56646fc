import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { identifyProject } from '../../../src/base/git/project-identity.js';
import { openLedger } from '../../../src/observe/ledger/ledger.js';
import { buildReport } from '../../../src/observe/reports/report.js';
import { parseSince } from '../../../src/observe/reports/time.js';
import { fixture, scoped } from '../../support/fixture.js';
import { Transcript, uuidOf } from '../../support/transcript.js';

const ROOT = 'Use tabs, and run the tests.';
const API = '.claude/rules/api.md';
const FILES = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'CLAUDE.md': ROOT,
  [API]: scoped('src/api/**', 'Return typed errors.'),
  '.claude/rules/ui.md': scoped('src/ui/**'),
  '.claude/rules/old.md': scoped('legacy/**'),
  'src/api/orders.ts': '',
  'src/ui/Price.tsx': '',
};

/** A project whose files are older than its sessions. */
function project(files = FILES) {
  const machine = fixture(files);
  const touch = (name, time) => utimesSync(machine.path(name), new Date(time), new Date(time));
  for (const name of readdirSync(machine.cwd, { recursive: true })) touch(name, '2026-01-01');
  const run = (...args) => machine.run(['report', ...args], { env: { TZ: 'UTC' } });
  return {
    ...machine,
    touch,
    run,
    json: (...args) => JSON.parse(run('--json', ...args).stdout),
    record(name, start, work, cwd = machine.cwd) {
      machine.write(work(new Transcript({ cwd, id: uuidOf(name), start }).prompt()).files());
    },
  };
}

const launched = (session) => session.launch({ 'CLAUDE.md': ROOT });
const withApi = (session) => session.read('src/api/orders.ts').lazy(API, 'Return typed errors.', ['src/api']);

function projectWithSessions() {
  const machine = project();
  machine.record('a', '2026-03-02T10:00:00Z', (session) => {
    withApi(launched(session)).edit('src/api/orders.ts');
    return launched(session.compact()).edit('src/api/orders.ts').edit('src/api/orders.ts').answer();
  });
  machine.record('b', '2026-03-04T10:00:00Z', (session) => launched(session).answer());
  return machine;
}

describe('report', () => {
  test('ranks files by their tokens times the requests that carried them', () => {
    const { json, path } = projectWithSessions();
    const { schema, sessions, requests, cost, files } = json();
    const [root, api] = files;
    expect({ schema, sessions, requests, cost }).toEqual({
      schema: 1,
      sessions: 2,
      requests: 6,
      cost: root.cost + api.cost,
    });
    expect(files).toMatchObject([
      { path: path('CLAUDE.md'), cost: root.tokens * 6, loads: 3, share: 1, reasons: { session_start: 2, compact: 1 } },
      {
        path: path(API),
        cost: api.tokens,
        share: 0.5,
        lost: 1,
        triggers: [{ path: path('src/api/orders.ts'), count: 1 }],
      },
    ]);
  });

  test('draws every part within 80 columns', () => {
    expect(projectWithSessions().run().stdout).toMatchInlineSnapshot(`
      "2 sessions
      Instruction files took ~67 tokens in 6 requests, 1% of all input.
      At the list prices of 2026-12-31, the requests cost under $0.01, and the
      set-up's share is estimated at under $0.01. A subscription is not billed in this
      way.

      Files                   ~cost  ~tokens  loads  sessions
        CLAUDE.md                60       10      3      100%  ██████████
          launch 2, relaunch 1
        .claude/rules/api.md      7        7      1       50%  █▏
          paths 1; most often for src/api/orders.ts
        Cost is a file's tokens times the requests that carried it.

      At launch     ~mean  ~most  sessions
        2026-03-02     10     10         1  ██████████
        2026-03-04     10     10         1  ██████████

      Never loaded, and cannot load
        .claude/rules/old.md
          No file matches legacy/**.

      Not touched yet in 2 sessions  ~tokens  files
        .claude/rules/ui.md                4      1

      Lost at compaction       times
        .claude/rules/api.md  1 of 1

      Edits made without their rule  edits
        .claude/rules/api.md             2
          src/api/orders.ts; last in session ca978112

      Nothing in the latest 2 sessions disagrees with today's prediction.

      2 sessions ran without hooks, so reasons are inferred (briefed init).

      This shows cost, not value: a file that seldom loads may matter the most.

      No advice yet: 2 sessions cannot show that something is seldom needed. That
      takes 20.
      "
    `);
  });

  test('says what to do when the history is empty, and cannot check a budget then', () => {
    const { run } = project();
    expect(run()).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('No session is on record for this project.'),
    });
    expect(run('--budget', '1k')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('No launch'),
    });
  });

  test('fails a budget if any launch in the period exceeds it', () => {
    const { run, json, record } = projectWithSessions();
    record('big', '2026-03-03T10:00:00Z', (session) => session.launch({ 'CLAUDE.md': ROOT.repeat(50) }).answer());
    expect(json('--budget', '100').budget).toMatchObject({
      passed: false,
      launches: 3,
      over: 1,
      worst: { sessionId: uuidOf('big') },
      latest: { sessionId: uuidOf('b') },
    });
    const status = (...args) => run('--budget', '100', ...args).status;
    const periods = ['2026-03-03T09:00', '2026-03-03T11:00', '2026-03-05'];
    expect([status('--csv'), ...periods.map((since) => status('--since', since))]).toEqual([1, 1, 0, 2]);
  });

  test('keeps the history of a project that gains a remote, separately from other projects', () => {
    const { json, record, write, top, path } = projectWithSessions();
    json();
    write({ '.git/config': '[remote "origin"]\n\turl = git@example.com:team/shop.git\n' });
    record('c', '2026-03-05T10:00:00Z', (session) => launched(session).answer());
    record('d', '2026-03-05T10:00:00Z', (session) => launched(session).answer(), join(top, 'gone'));
    expect(json('src/api')).toMatchObject({ project: 'example.com/team/shop', sessions: 3 });
    expect(json('--all').files.map((file) => [file.path, file.sessions])).toEqual([
      [path('CLAUDE.md'), 3],
      [join(top, 'gone', 'CLAUDE.md'), 1],
      [path(API), 1],
    ]);
  });

  test.each([
    ['2026-01-01', 3],
    ['2026-03-02T09:00:00Z', 3],
    ['2026-03-02T10:00:03Z', 1],
    ['2026-03-02T11:00:00Z', undefined],
  ])('counts only edits made after a rule written at %s', (written, edits) => {
    const { json, record, touch } = project();
    const edit = (session) => session.edit('src/ui/Price.tsx');
    record('a', '2026-03-02T10:00:00Z', (session) => edit(edit(edit(launched(session)))));
    touch('.claude/rules/ui.md', written);
    expect(json().editsWithoutRule.map((each) => each.edits)).toEqual(edits ? [edits] : []);
  });

  test('names the rules that a Read of the edited file would bring', () => {
    const { json, record, name } = project({
      ...FILES,
      '.claude/settings.json': { json: { permissions: { deny: ['Read(src/api/keys.ts)'] } } },
      'src/CLAUDE.md': '@style.md',
      'src/style.md': 'Short lines.',
      'src/.claude/rules/new.md': scoped('new/*.ts'),
    });
    const edited = ['src/new/gone.ts', 'src/api/keys.ts', 'src/logo.ico', 'README.md', '../src/outside.ts'];
    record('a', '2026-03-02T10:00:00Z', (session) => edited.reduce((each, file) => each.edit(file), launched(session)));
    expect(
      json().editsWithoutRule.map(({ rule, files }) => [name(rule), ...files.map(({ path }) => name(path))]),
    ).toEqual(['src/.claude/rules/new.md', 'src/CLAUDE.md', 'src/style.md'].map((rule) => [rule, 'src/new/gone.ts']));
  });

  test('finds disagreements, but none that a later change explains', () => {
    const extra = { 'CLAUDE.local.md': 'Mine.', 'notes.md': 'Notes.' };
    const { json, record, touch, name } = project({ ...FILES, ...extra });
    record('a', '2026-03-02T10:00:00Z', (session) =>
      session
        .launch({ 'CLAUDE.md': 'Other.', 'notes.md': 'Notes.', 'gone.md': 'Gone.' })
        .read('src/ui/Price.tsx')
        .lazy(API, 'Return typed errors.')
        .answer(),
    );
    const found = () => json().disagreements.map(({ kind, path }) => `${kind} ${name(path)}`);
    expect(found()).toEqual(['text CLAUDE.md', 'unexpected notes.md', 'missing CLAUDE.local.md', `unexpected ${API}`]);
    for (const file of ['CLAUDE.md', API, ...Object.keys(extra)]) touch(file, '2026-03-03');
    expect(found()).toEqual([]);
  });

  test.each([[[]], [['--json']], [['--csv']], [['--all']], [['--all', '--json']]])('redacts %j', (args) => {
    const { run, write } = projectWithSessions();
    write({ 'src/secret/CLAUDE.md': '@hidden.md' });
    const { stdout, stderr } = run('--redact', '--budget', '1', ...args);
    expect(stdout).toMatch(/claude-md-1[\s\S]*rule-1[\s\S]*file-1/);
    const names = ['briefed-', 'repo\\b', '\\.md', 'src', 'secret', 'hidden', 'legacy', 'orders', '[0-9a-f]{8}'];
    expect(stdout + stderr).not.toMatch(new RegExp(names.join('|')));
  });

  test('escapes names for spreadsheets and terminals', () => {
    const { run, record, cwd } = project();
    record('a', '2026-03-02T10:00:00Z', (session) => {
      session.attach(
        { type: 'instructions', files: [{ path: join(cwd, 'a,\x1b[2J.md'), type: '=1+1', content: 'A.' }] },
        '',
      );
      return session.answer();
    });
    expect(run('--csv').stdout.split('\n')[1]).toContain(`"${join(cwd, 'a,\x1b[2J.md')}",'=1+1,`);
    expect(run().stdout).toContain('a,\\x1b[2J.md');
  });

  test('omits only the predictions when it is given no machine', async () => {
    const { json, data, cwd } = projectWithSessions();
    const { neverLoaded: _, editsWithoutRule: __, readsWithoutRule: ___, sample: ____, ...observed } = json();
    const ledger = await openLedger({ data });
    const report = await buildReport(ledger, { place: identifyProject(cwd) }).finally(() => ledger.close());
    expect(report).toEqual({ ...observed, compared: 0 });
  });

  test('parses periods and dates, and rejects anything else', () => {
    const since = (written) => parseSince(written, Date.parse('2026-03-15T12:00:00Z'));
    expect(['12h', '7D', '2 weeks', '2026-03-01T9:30+01:00', '2026-03-01 09:30:00z'].map(since)).toEqual(
      ['15T00:00', '08T12:00', '01T12:00', '01T08:30', '01T09:30'].map((time) => `2026-03-${time}:00.000Z`),
    );
    for (const written of ['', '7', '3m', '2026-02-30', '2026-13-01', '1/2/2026'])
      expect(() => since(written)).toThrow('Invalid period or date');
  });
});
