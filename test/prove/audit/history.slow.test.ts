import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { briefed } from '../../../conformance/rig/product.mjs';
import { drive, PROJECTS, read } from '../../support/claude-code.js';
import { PACKAGE } from '../../support/fixture.js';
import { needs } from '../../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

const KEY = '/home/dev/key';
/** `ssh-keygen` does not run for a user who has no name. */
const setup = [
  'mkdir -p /etc && echo "dev:x:$(id -u):$(id -g)::/home/dev:/bin/sh" >/etc/passwd',
  `ssh-keygen -q -t ed25519 -N '' -C dev@example.com -f ${KEY}`,
  'cd /repo && git init -q -b main && git add -A && git commit -qm Start',
  'cd /repo && git remote add origin git@github.com:team/app.git',
];
const SIGN = `briefed approve --yes --key ${KEY}`;
const APPROVE = `briefed trust ${KEY}.pub && ${SIGN} && git add -A && git commit -qm Approve`;
/** Signs as CI does, with a separate data folder. */
const SIGN_ELSEWHERE = `(export BRIEFED_HOME=/home/dev/ci; ${SIGN})`;
const EDIT = 'echo Changed. >CLAUDE.md';
const files = { 'CLAUDE.md': 'Root.\n', 'b/CLAUDE.md': 'Nested.\n', 'b/x.ts': 'x' };

/** One session between two scripts. Claude Code is started again after the second, and gets a command that sends nothing. */
function sessionThen(before, after, { tools, ...more } = {}, version = undefined) {
  const steps = [{ tools }, { restart: [], shell: after, prompt: '/cost' }];
  return drive({ files, setup, before, steps, ...more }, version);
}

function outcome({ passed, violations, gaps }) {
  const kinds = gaps.map(({ kind }) => kind).filter((kind) => kind !== 'no-hook');
  return [passed, ...violations.map(({ verdict, path }) => `${verdict} ${path}`), ...kinds];
}

describe('a worktree that is removed before briefed reads its transcript', () => {
  const inWorktree = (root, start, change) => {
    const session = drive({
      files,
      setup: [...setup, `rm -rf ${root} && git -C /repo worktree add -q -b topic ${root}`],
      cwd: start,
      before: `(cd /repo && ${APPROVE}); cd ${root} && ${change}`,
      steps: [{}],
    });
    session.remove(root);
    session.remove('/repo/.git/worktrees');
    return session;
  };
  const inRepository = ({ path }, ...args) =>
    JSON.parse(briefed(PACKAGE, join(path('/'), '..'), {}, [...args, '--json']).stdout);

  test.each([
    ['/work/topic', '/work/topic/b'],
    ['/repo/.claude/worktrees/topic', '/repo/.claude/worktrees/topic'],
    ['/repo/trees/topic', '/repo/trees/topic'],
  ])('at %s is judged with its project', (root, start) => {
    const session = inWorktree(root, start, EDIT);
    expect(outcome(inRepository(session, 'audit'))).toEqual([false, `changed ${root}/CLAUDE.md`]);
    expect(outcome(inRepository(session, 'audit', '--all'))).toEqual([false, `changed ${root}/CLAUDE.md`]);
    expect(inRepository(session, 'report').files.map(({ path }) => path)).toContain('/repo/CLAUDE.md');
  });

  test('is still judged after a report on all projects has read it', () => {
    const session = inWorktree('/work/topic', '/work/topic', EDIT);
    expect(inRepository(session, 'report', '--all').sessions).toBe(1);
    expect(outcome(inRepository(session, 'audit'))).toEqual([false, 'changed /work/topic/CLAUDE.md']);
  });

  test("stays with its project, also in a bundle, once git has dropped the worktree's commits", () => {
    const session = inWorktree('/work/topic', '/work/topic', EDIT);
    expect(inRepository(session, 'report', '--all').sessions).toBe(1);
    session.remove('/repo/.git/objects');
    mkdirSync(session.path('/repo/.git/objects'));
    const changed = [false, 'changed /work/topic/CLAUDE.md'];
    expect(outcome(inRepository(session, 'audit'))).toEqual(changed);
    inRepository(session, 'ledger', 'export', '/repo/bundle');
    expect(outcome(JSON.parse(readFileSync(session.path('/repo/bundle/verdicts.json'), 'utf8')))).toEqual(changed);
  });

  test('is judged with its project when an earlier release stored it as a plain folder', () => {
    const session = inWorktree('/work/topic', '/work/topic', EDIT);
    // Without this field the session is stored as earlier releases stored it. A stored place never changes.
    rewriteTranscripts(session, (text) => text.replaceAll('"isGitRepo":true', '"isGitRepo":null'));
    expect(inRepository(session, 'audit', '--all').gaps.map(({ kind }) => kind)).toContain('no-manifest');
    rewriteTranscripts(session, (text) => text.replaceAll('"isGitRepo":null', '"isGitRepo":true'));
    expect(outcome(inRepository(session, 'audit'))).toEqual([false, 'changed /work/topic/CLAUDE.md']);
  });

  test('passes when it was unchanged, and is not counted for another repository', () => {
    const session = inWorktree('/work/topic', '/work/topic', 'true');
    expect(outcome(inRepository(session, 'audit'))).toEqual([true]);
    session.remove('/repo/.git');
    execFileSync('git', ['init', '-q', session.path('/repo')]);
    expect(inRepository(session, 'report').sessions).toBe(0);
  });

  test('is a gap when git has dropped its commits first', () => {
    const session = inWorktree('/work/topic', '/work/topic', EDIT);
    session.remove('/repo/.git/objects');
    mkdirSync(session.path('/repo/.git/objects'));
    expect(outcome(inRepository(session, 'audit'))).toEqual([false, 'no-project', 'no-evidence']);
  });

  test('is a gap when its transcript lists no commit', () => {
    const session = inWorktree('/work/topic', '/work/topic', EDIT);
    rewriteTranscripts(session, (text) => text.replaceAll('Recent commits', 'History'));
    expect(outcome(inRepository(session, 'audit'))).toEqual([false, 'no-project', 'no-evidence']);
  });
});

describe('a change of origin', () => {
  test.each([
    'git remote set-url origin git@github.com:team/renamed.git',
    'git remote rename origin upstream',
    'git remote remove origin',
  ])('keeps the violations and the history: %s', (change) => {
    const { json } = sessionThen(`${APPROVE} && ${EDIT}`, `! briefed audit; ${change} && ${SIGN}`);
    expect(outcome(json('audit'))).toEqual([false, 'approved-later /repo/CLAUDE.md']);
    expect(json('report').sessions).toBe(1);
  });

  test('keeps a violation whose transcript had not been read', () => {
    const { json } = sessionThen(
      `${APPROVE} && ${EDIT}`,
      `git remote set-url origin https://example.com/a/b && ${SIGN}`,
    );
    expect(outcome(json('audit'))).toEqual([false, 'approved-later /repo/CLAUDE.md']);
  });

  test('lets the first manifest judge the sessions from before the remote', () => {
    const after = `briefed report && git remote add origin https://example.com/a/b && ${APPROVE}`;
    const { json } = sessionThen('git remote remove origin', after);
    expect(outcome(json('audit'))).toEqual([true, 'approval-time-unknown']);
  });

  test('is not assumed when another repository takes over the folder', () => {
    const after = 'briefed report && rm -rf .git && git init -q && git remote add origin https://example.com/a/b';
    expect(sessionThen('true', after).json('report').sessions).toBe(0);
  });

  test.each([
    'git remote set-url origin ssh://git@ssh.github.com:443/team/app.git',
    "mkdir -p ~/.ssh && printf 'Host work\\n HostName github.com\\n' >~/.ssh/config && git remote set-url origin work:team/app",
    'git config --global url.https://github.com/.insteadOf gh: && git remote set-url origin gh:team/app',
  ])('to another URL of the same repository passes the gate: %s', (change) => {
    const before = `${APPROVE} && ${change} && briefed approve --verify && briefed init --gate block`;
    const { json, requests } = drive({ files, setup, before, steps: [{}] });
    expect([requests.length, ...outcome(json('audit'))]).toEqual([1, true]);
  });
});

describe('an edit that loads before it is signed', () => {
  const DRAFT = `${APPROVE} && ${EDIT} && briefed approve --yes`;
  const LATER = [false, 'approved-later /repo/CLAUDE.md'];

  test('is approved-later when hooks saw the unsigned lock, and the unchanged file is not', () => {
    const { json, run } = sessionThen(`${DRAFT} && briefed init`, SIGN_ELSEWHERE, { tools: [read('b/x.ts')] });
    const audit = json('audit');
    expect(outcome(audit)).toEqual(LATER);
    expect(audit.violations[0].diff).toBe('@@ -1,1 +1,1 @@\n-Root.\n+Changed.');
    expect(audit.violations[0].signatureSeenAt > audit.violations[0].at).toBe(true);
    expect(run('audit').stdout).toContain('approved-later CLAUDE.md');
    expect(run('audit', '--format', 'markdown').stdout).toContain('#### approved-later');
  });

  test.each([
    ['an audit saw the lock still unsigned', `! briefed audit; ${SIGN_ELSEWHERE}`],
    ['it is signed on this machine', SIGN],
  ])('is approved-later without hooks when %s', (_, after) => {
    expect(outcome(sessionThen(DRAFT, after).json('audit'))).toEqual(LATER);
  });

  test('does not fail when nothing shows when the signature came', () => {
    expect(outcome(sessionThen(DRAFT, SIGN_ELSEWHERE).json('audit'))).toEqual([true, 'approval-time-unknown']);
  });
});

function rewriteTranscripts({ path }, change) {
  for (const name of readdirSync(path(PROJECTS), { recursive: true }).filter((each) => each.endsWith('.jsonl'))) {
    const file = join(path(PROJECTS), name);
    writeFileSync(file, change(readFileSync(file, 'utf8')));
  }
}

describe('a launch that the transcript does not show', () => {
  const asFuture = (text) => text.replaceAll('"version":"2.1.358"', '"version":"3.0.0"');
  const withoutLines = (text, word) => text.replace(new RegExp(`^.*"type":"${word}".*\n`, 'gm'), '');

  function expectGap({ json, run }) {
    const report = json('report');
    expect([report.launches, report.disagreements, report.neverLoaded.atLaunch]).toEqual([[], [], []]);
    expect(report.gaps).toContainEqual({ kind: 'no-launch', sessions: 1 });
    expect(json('session').gaps.map(({ kind }) => kind)).toContain('no-launch');
    expect(run('report', '--budget', '100k').status).toBe(2);
    const audit = json('audit');
    expect(audit).toMatchObject({ passed: false, notJudged: { launch: 1 } });
    expect(audit.gaps).toContainEqual(expect.objectContaining({ kind: 'no-launch', fails: true }));
  }

  test('is a gap with Claude Code 2.1.250', () => {
    expectGap(drive({ files, setup, before: `${APPROVE} && ${EDIT}`, steps: [{}] }, '2.1.250'));
  });

  test('is judged from the hook events of 2.1.250, and is still a gap', () => {
    const { json } = drive({ files, setup, before: `${APPROVE} && ${EDIT} && briefed init`, steps: [{}] }, '2.1.250');
    expect(outcome(json('audit'))).toEqual([false, 'changed /repo/CLAUDE.md', 'no-launch']);
    expect(json('report')).toMatchObject({ unsent: 0, launches: [{ sessions: 1 }] });
  });

  test.each([
    ['renames the type', (text) => text.replace('"type":"instructions"', '"type":"guidance"')],
    ['renames a field', (text) => text.replace('"instructions","files"', '"instructions","items"')],
    ['drops the record', (text) => withoutLines(text, 'instructions')],
    ['drops the copies too', (text) => asFuture(withoutLines(withoutLines(text, 'instructions'), 'api-request-blob'))],
  ])('is a gap when a version %s', (_, change) => {
    const session = drive({ files, setup, before: APPROVE, steps: [{}] });
    rewriteTranscripts(session, change);
    expectGap(session);
  });

  test('fails a budget even when the known launches are within it', () => {
    const session = drive({ files, setup, steps: [{}, { restart: [] }] });
    rewriteTranscripts(session, (text) =>
      text.includes(session.sessionIds[0]) ? withoutLines(text, 'instructions') : text,
    );
    expect(session.json('report', '--budget', '100k').budget).toMatchObject({ passed: false, launches: 1, unknown: 1 });
    expect(session.run('report', '--budget', '100k').status).toBe(2);
  });

  test.each([
    ['a scratch folder', [], (text) => text],
    ['a repository without instructions, on a future version', setup, asFuture],
  ])('is not assumed for %s, which needs no manifest either', (_, steps, change) => {
    const own = { 'x.ts': 'x' };
    const session = drive({ files: own, setup: steps, steps: [{}] });
    rewriteTranscripts(session, change);
    expect(outcome(session.json('audit'))).toEqual([true]);
    expect(session.json('report').launches).toMatchObject([{ sessions: 1, most: 0 }]);
  });
});

test('an audit ends by counting what it did not judge', () => {
  const { json, run } = drive({ files: { '/home/dev/.claude/CLAUDE.md': 'Mine.' }, steps: [{}] });
  expect(json('audit')).toMatchObject({ passed: true, notJudged: { user: 1, definitions: 1 } });
  for (const format of ['text', 'markdown'])
    expect(run('audit', '--format', format).stdout.replace(/\s+/g, ' ')).toMatch(
      /Not judged: 1 load of the user's own files; .* as they were then\. $/,
    );
});
