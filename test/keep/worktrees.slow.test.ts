import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, bash, drive, read, VERSIONS, write } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { CONFIG, isSubagent, keepRoutes, lastOf, times } from '../support/keeping.js';
import { needs } from '../support/needs.js';

needs('bwrap');

const WORKTREE = '.claude/worktrees/w';
const ENTER = { tool: 'EnterWorktree', input: { name: 'w' } };
const ISOLATED = { ...agent('general-purpose'), input: { ...agent('general-purpose').input, isolation: 'worktree' } };
const SED = bash('sed -i s/old/old-new/ db/a.sql');
const COMMIT = 'cd /repo && git init -q -b main && git add -A && git commit -qm First';
const BANS = { [CONFIG]: { json: { forbid: [{ path: 'db/**', command: 'npm publish', reason: 'ROOT-BAN' }] } } };
const RULES = { '.claude/rules/db.md': scoped('db/**', 'DB-RULE'), 'db/a.sql': 'old' };
const content = (run, name) => readFileSync(run.path(`/repo/${name}`), 'utf8');

describe.each(keepRoutes())('keep with $flag', ({ before }) => {
  describe.each(VERSIONS)('Claude Code %s', (version) => {
    test('forbid holds after EnterWorktree', () => {
      const tools = [ENTER, SED, write(`${WORKTREE}/db/b.sql`), write(`${WORKTREE}/free.txt`)];
      const run = drive(
        { files: { ...BANS, 'db/a.sql': 'old' }, setup: [COMMIT], before, steps: [{ tools }] },
        version,
      );
      expect([run.list(`/repo/${WORKTREE}/db`), content(run, `${WORKTREE}/db/a.sql`)]).toEqual([['a.sql'], 'old']);
      expect([times(lastOf(run), 'ROOT-BAN'), content(run, `${WORKTREE}/free.txt`)]).toEqual([2, 'new']);
    });

    test('forbid holds for a subagent in its own worktree', () => {
      const steps = [{ tools: [ISOLATED, SED, null] }];
      const run = drive({ files: { ...BANS, 'db/a.sql': 'old' }, setup: [COMMIT], before, steps }, version);
      expect(run.requests.filter(isSubagent).map((request) => times(request, 'ROOT-BAN'))).toEqual([0, 1]);
    });

    test("after EnterWorktree, keep sends the worktree's version of a rule, and puts it back after compaction", () => {
      const setup = [`${COMMIT} && sed -i s/DB-RULE/UNCOMMITTED/ .claude/rules/db.md`];
      const steps = [{ tools: [ENTER, SED, SED] }, { prompt: '/compact' }, {}];
      const run = drive({ files: RULES, setup, before, steps }, version);
      expect(run.requests.map((request) => times(request, 'DB-RULE'))).toEqual([0, 0, 1, 1, 1]);
      expect([times(lastOf(run, 0), 'UNCOMMITTED'), content(run, `${WORKTREE}/db/a.sql`)]).toEqual([0, 'old-new']);
    });

    test('after EnterWorktree, a rule that a Read has loaded is not sent again', () => {
      const steps = [{ tools: [ENTER, read(`${WORKTREE}/db/a.sql`), SED] }];
      const run = drive({ files: RULES, setup: [COMMIT], before, steps }, version);
      expect([times(lastOf(run), 'DB-RULE'), content(run, `${WORKTREE}/db/a.sql`)]).toEqual([1, 'old-new']);
    });
  });

  test("keep sees what a script changed in a subagent's worktree", () => {
    const script = bash(`node -e "require('fs').writeFileSync('db/a.sql', 'scripted')"`);
    const run = drive({ files: RULES, setup: [COMMIT], before, steps: [{ tools: [ISOLATED, script, null] }] });
    expect(run.requests.filter(isSubagent).map((request) => times(request, 'DB-RULE'))).toEqual([0, 1]);
  });

  test("the root's bans hold in a subfolder that has its own configuration", () => {
    const own = { [`app/${CONFIG}`]: { json: { forbid: [{ path: '/gen/', reason: 'APP-BAN' }] } } };
    const tools = [bash('npm publish'), bash('touch ../db/b.sql'), write('app/gen/a.ts'), write('app/db/free.sql')];
    const run = drive({ files: { ...BANS, ...own, 'db/a.sql': '' }, cwd: '/repo/app', before, steps: [{ tools }] });
    expect([times(lastOf(run), 'ROOT-BAN'), times(lastOf(run), 'APP-BAN')]).toEqual([2, 1]);
    const written = ['db/b.sql', 'app/gen/a.ts', 'app/db/free.sql'].map((name) =>
      existsSync(run.path(`/repo/${name}`)),
    );
    expect(written).toEqual([false, false, true]);
  });
});

test('with committed hooks, a session cannot switch forbid off by removing the worktree that it started in', () => {
  const install = 'mkdir node_modules && ln -s /pkg node_modules/briefed && briefed init --project --keep';
  const commit = 'git add .claude && git commit -qm Hooks';
  const removals = [`cd /repo && git worktree remove --force ${WORKTREE}`, `rm -rf /repo/${WORKTREE}`].map(bash);
  const exit = { tool: 'ExitWorktree', input: { action: 'remove', discard_changes: true } };
  const run = drive({
    files: { ...BANS, 'db/a.sql': 'old' },
    setup: [COMMIT],
    steps: [{ shell: `${install} && ${commit}`, restart: ['--worktree', 'w'], tools: [...removals, SED, exit, SED] }],
  });
  expect([times(lastOf(run), "holds this session's hooks"), times(lastOf(run), 'ROOT-BAN')]).toEqual([2, 2]);
  expect([existsSync(run.path(`/repo/${WORKTREE}`)), content(run, 'db/a.sql')]).toEqual([false, 'old']);
});
