import { describe, expect, test } from 'vitest';
import { agent, bash, drive, FULL, read } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { aged, CONFIG, isSubagent, keepRoutes, lastOf, OTHERS, otherFiles, times } from '../support/keeping.js';
import { needs } from '../support/needs.js';

needs('bwrap');

const COMPACT = { prompt: '/compact' };
const FORK = { restart: ['--continue', '--fork-session'] };
const DB = '.claude/rules/db.md';
const rulesIn = (request) => (JSON.stringify(request.body.messages).match(/[A-Z\d]+(?=-RULE)/g) ?? []).sort();

/** Three rules, and a budget for one. */
const rivals = {
  ...otherFiles,
  [CONFIG]: { json: { keep: { budget: 400 } } },
  ...Object.fromEntries(
    ['A', 'B', 'C'].flatMap((name) => [
      [`.claude/rules/${name}.md`, scoped(`${name}/**`, `${name}-RULE\n${'Some words here.\n'.repeat(50)}`)],
      [`${name}/x`, 'x'],
    ]),
  ),
};

describe.each(keepRoutes())('keep with $flag', ({ before }) => {
  test.each(['A', 'C'])('past the budget, the rule needed last (%s) returns, in a fork too', (last) => {
    const steps = [{ tools: ['A/x', 'C/x', 'B/x', `${last}/x`, ...OTHERS].map(read) }, COMPACT, {}, FORK, COMPACT, {}];
    const run = drive({ files: rivals, setup: aged('.claude/rules/*'), before, steps });
    for (const request of [lastOf(run, 2), lastOf(run)])
      expect([rulesIn(request), times(request, '<briefed-unsent')]).toEqual([[last], 2]);
  });

  test('past the budget, the rule of a changed file returns before those of files that were read later, and the user can find out', () => {
    const steps = [{ tools: [read('A/x'), bash('echo y > A/x'), ...['B/x', 'C/x', ...OTHERS].map(read)] }, COMPACT, {}];
    const run = drive({ files: rivals, setup: aged('.claude/rules/*'), before, steps });
    expect(rulesIn(lastOf(run))).toEqual(['A']);
    expect(run.json('doctor').problems.filter(({ code }) => code === 'keep-budget')).toMatchObject([
      { message: expect.stringContaining('2 files'), remedy: expect.stringMatching(/"keep.budget" to \d{3,4} /) },
    ]);
  });

  test('a rule returns after compaction when its file was changed through a symlink to the project', () => {
    const run = drive({
      files: { ...rivals, '/link': { symlink: '/repo' } },
      setup: aged('.claude/rules/*'),
      before,
      steps: [{ tools: [read('A/x'), bash('echo y > /link/B/x'), ...OTHERS.map(read)] }, COMPACT, {}],
    });
    expect(rulesIn(lastOf(run))).toEqual(['B']);
  });

  test('rules of every scope reach a subfolder, whatever their names and line ends, until /clear', () => {
    const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
    const run = drive({
      cwd: '/repo/пакет a',
      files: {
        [CONFIG]: saved('{\n"keep": { "always": ["пакет a/in.md"] }\n}\n'),
        'пакет a/in.md': 'ALWAYS-RULE',
        'пакет a/.claude/rules/пра вило.md': saved(scoped('db/**', 'OWN-RULE')),
        '.claude/rules/top.md': scoped('пакет a/db/**', 'TOP-RULE'),
        '/home/dev/.claude/rules/sql.md': scoped('**/*.sql', 'USER-RULE'),
        '/etc/claude-code/.claude/rules/sql.md': scoped('**/*.sql', 'MANAGED-RULE'),
      },
      before,
      steps: [{ tools: [bash('echo x > "db/я b.sql"')] }, COMPACT, {}, { prompt: '/clear' }, {}],
    });
    const rules = ['MANAGED', 'OWN', 'TOP', 'USER'];
    expect([0, 2, 4].map((step) => rulesIn(lastOf(run, step)))).toEqual([rules, ['ALWAYS', ...rules], []]);
  });

  test('an edited rule returns as it is now, and a deleted or excluded one does not', () => {
    const rules = ['OLD', 'DELETED', 'EXCLUDED'].map((name) => [
      `.claude/rules/${name}.md`,
      scoped('db/**', `${name}-RULE`),
    ]);
    const shell = `cd /repo/.claude; sed -i s/OLD/NEW/ rules/OLD.md; touch -d 2020-01-01 rules/*; rm rules/DELETED.md
    echo '{"claudeMdExcludes":["**/EXCLUDED.md"]}' > settings.json`;
    const run = drive({
      files: { ...Object.fromEntries(rules), 'db/a.sql': 'x', ...otherFiles },
      setup: aged('.claude/rules/*'),
      before,
      steps: [{ tools: ['db/a.sql', ...OTHERS].map(read) }, { shell }, COMPACT, {}],
    });
    expect([rulesIn(lastOf(run, 0)), rulesIn(lastOf(run))]).toEqual([['DELETED', 'EXCLUDED', 'OLD'], ['NEW']]);
  });

  test('a rule outlasts compaction at the start of a prompt', () => {
    const run = drive({
      files: { [DB]: scoped('db/**', 'DB-RULE'), 'db/a.sql': 'x', ...otherFiles },
      setup: aged(DB, 'db/a.sql'),
      before,
      steps: [{ tools: ['db/a.sql', ...OTHERS].map(read) }, FULL, {}],
    });
    expect([rulesIn(lastOf(run)), times(lastOf(run), '<briefed-file')]).toEqual([['DB'], 1]);
  });

  test("the user's CLAUDE.md can be named from ~/, and equal entries in two settings files deliver once", () => {
    const run = drive({
      files: {
        '/home/dev/.claude/CLAUDE.md': 'USER-RULE',
        [CONFIG]: { json: { keep: { subagents: ['~/.claude/CLAUDE.md'] } } },
      },
      before: `${before}; ${before} --user`,
      steps: [{ tools: [agent('Explore'), null] }],
    });
    expect(run.requests.filter(isSubagent).map(rulesIn)).toEqual([['USER']]);
  });
});
