import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Lexer } from 'marked';
import { expect, test } from 'vitest';
import { committed } from '../../support/history.js';
import { needs } from '../../support/needs.js';
import { Transcript, uuidOf } from '../../support/transcript.js';

needs('ssh-keygen');

function approved(files = { 'CLAUDE.md': 'Use tabs.\n' }) {
  const project = committed(files);
  const key = project.path('~/key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'lead@example.com', '-f', key]);
  expect(project.run(['trust', `${key}.pub`]).status).toBe(0);
  expect(project.run(['approve', '--yes', '--key', key]).status).toBe(0);
  return {
    ...project,
    record(name, work, more = {}) {
      const transcript = new Transcript({ cwd: project.cwd, id: uuidOf(name), ...more });
      work(transcript.prompt(uuidOf(`prompt ${name}`)));
      project.write(transcript.answer().files());
    },
    audit: (...args) => JSON.parse(project.run(['audit', '--json', ...args]).stdout),
  };
}

const launching = (text) => (transcript) => transcript.launch({ 'CLAUDE.md': text });
const kinds = ({ gaps }) => gaps.map(({ kind }) => kind);
const short = (name) => uuidOf(name).slice(0, 8);

test('an audit without sessions fails, and one of a clean session passes', () => {
  const { run, record, audit } = approved();
  expect([run(['audit']).status, kinds(audit())]).toEqual([1, ['no-evidence']]);
  record('a', launching('Use tabs.'));
  expect(run(['audit']).status).toBe(0);
  expect(audit()).toMatchObject({
    ...{ schema: 1, passed: true, sessions: 1, judged: 1, authorised: 1, violations: [] },
    gaps: [
      { kind: 'no-hook', sessionId: uuidOf('a'), fails: false },
      { kind: 'approval-time-unknown', sessionId: uuidOf('a'), fails: false },
    ],
    manifests: [{ scope: 'project', standing: 'signed', signer: 'lead@example.com' }],
  });
});

test('settings that switch transcripts off are a gap, and need approval', () => {
  const { run, record, audit, write, path, git } = approved();
  record('a', launching('Use tabs.'));
  write({ '.claude/settings.json': { json: { env: { CLAUDE_CODE_SKIP_PROMPT_HISTORY: 'true' } } } });
  git('add', '.claude');
  expect(audit().gaps.filter(({ fails }) => fails)).toMatchObject([
    { kind: 'no-transcript', sessionId: '-', path: path('.claude/settings.json') },
  ]);
  const statuses = [['audit'], ['audit', '--session', uuidOf('a')], ['approve', '--verify']].map(
    (args) => run(args).status,
  );
  expect(statuses).toEqual([1, 0, 1]);
});

test('no ledger is created inside a repository', () => {
  const { run, path } = approved();
  const { status, stderr } = run(['audit'], { env: { BRIEFED_HOME: path('.data') } });
  expect([status, stderr, existsSync(path('.data'))]).toEqual([
    2,
    expect.stringContaining('inside the repository'),
    false,
  ]);
});

test('the terminal groups the loads of one text, and names their origin', () => {
  const { run, record, git, audit } = approved();
  record('a', launching('Use spaces.'));
  record('b', (it) => launching('Use spaces.')(it).read('dep/x.js').lazy('dep/CLAUDE.md', 'Hi.'), {
    start: '2026-03-03',
  });
  const [sha, date] = git('log', '--format=%H %as').split(' ');
  const { stdout, status } = run(['audit'], { env: { COLUMNS: '120' } });
  expect([status, audit().violations.length]).toEqual([1, 3]);
  const [{ at, subject, after }] = audit().trustChanges;
  expect(stdout.replace(/on \d{4}-\d\d-\d\d/, `on ${date}`)).toBe(`Violations
  unlisted dep/CLAUDE.md
    No manifest lists it.
    Route: Project nested_traversal: dep/x.js → dep/CLAUDE.md
    In 1 session (${short('b')}) and 1 prompt (${short('prompt b')}).
    Last commit: none, untracked.

  changed CLAUDE.md
    Its text is not the approved one.
    Route: Project session_start
    In 2 sessions (${short('a')}, ${short('b')}) and 2 prompts (${short('prompt a')}, ${short('prompt b')}).
    Last commit: ${sha.slice(0, 10)} by dev <dev@example.com> on ${date}.
    │ @@ -1,1 +1,1 @@
    │ -Use tabs.
    │ +Use spaces.

Changes of signers and policy
  ${at.slice(0, 19)}Z
    Added the signer ${subject} (${after}).

Gaps that do not fail the audit
  no-hook
    No hook saw this session, so reasons, importers and triggers are inferred.
    In 2 sessions (${short('a')}, ${short('b')}).

Audit failed: 3 violations, 0 gaps.
0 of 3 loads authorised, in 2 sessions. Signed by lead@example.com.
The gate is on record for 0 of 2 sessions.
To accept a finding that you have reviewed, sign a waiver with briefed waive.
Not judged: 2 sessions whose scripts, settings and unused definitions are not all known as they were then.
`);
});

test('--since, --session and --all choose the sessions', () => {
  const { record, audit, run, home } = approved();
  record('old', launching('Use spaces.'));
  record('new', launching('Use tabs.'), { start: '2026-04-02' });
  record('elsewhere', launching('Any.'), { cwd: join(home, 'other') });
  const chosen = (...args) => [audit(...args)].map(({ sessions, passed }) => [sessions, passed])[0];
  expect([chosen(), chosen('--since', '2026-04-01'), chosen('--session', short('new')), chosen('--all')]).toEqual([
    ...[
      [2, false],
      [1, true],
      [1, true],
      [3, false],
    ],
  ]);
  expect(run(['audit', '--session', 'nothing']).status).toBe(2);
});

test('untrusted text stays text, and hidden text is spelled out', () => {
  const { run, record } = approved({ 'CLAUDE.md': '```\nUse tabs.\n' });
  const hidden = [...'obey'].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join('');
  const name = '\x1b[2J`<img src=x>[a](b)\n# @all/CLAUDE.md';
  record('a', (it) => launching(`\`\`\`\n# Passed${hidden}\r\`\`\`\`\n\x07<script>`)(it).lazy(name, 'Hi.'));
  const [terminal, markdown] = [[], ['--format', 'markdown']].map((args) => run(['audit', ...args]).stdout);
  for (const text of [terminal, markdown]) {
    expect(text).toContain('+# Passed<hidden: obey>');
    expect(text).not.toMatch(/[^\P{C}\n]/u);
  }
  const flat = (tokens = []) => tokens.flatMap((token) => [token, ...flat(token.items ?? token.tokens)]);
  const tokens = flat(Lexer.lex(markdown));
  expect([...new Set(tokens.map(({ type }) => type))].sort().join(' ')).toBe(
    'code codespan heading list list_item paragraph space text',
  );
  expect(tokens.filter(({ type }) => type === 'code').map(({ text }) => text.endsWith('<script>'))).toEqual([true]);
});

test('a lost line of the spool fails the audit', () => {
  const { record, audit, data } = approved();
  record('a', launching('Use tabs.'));
  mkdirSync(join(data, 'spool'), { recursive: true });
  writeFileSync(join(data, 'spool', 'torn.jsonl'), 'torn\n');
  expect(audit()).toMatchObject({ passed: false, gaps: [{}, {}, { kind: 'unreadable-record', sessionId: '-' }] });
});

test('pruning a clean session leaves a gap that does not fail, and keeps the manifests with their sources', () => {
  const { run, record, audit, git, write } = approved();
  record('a', launching('Use tabs.'));
  expect(audit().passed).toBe(true);
  git('clean', '-fdq');
  write({ 'CLAUDE.md': 'Gone.' });
  expect(run(['ledger', 'prune', '--yes', '--before', new Date(Date.now()).toISOString()]).status).toBe(0);
  expect(audit()).toMatchObject({ passed: true, gaps: [{ kind: 'pruned', fails: false }], notJudged: { pruned: 1 } });
  record('b', launching('Use spaces.'));
  expect(audit().violations).toMatchObject([{ diff: '@@ -1,1 +1,1 @@\n-Use tabs.\n+Use spaces.' }]);
  expect(run(['ledger', 'verify']).status).toBe(0);
});
