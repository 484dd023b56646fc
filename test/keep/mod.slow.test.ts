import { describe, expect, test } from 'vitest';
import { agent, bash, FULL, read, VERSIONS, write } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { CONFIG, isSubagent, lastOf, times } from '../support/keeping.js';
import { driveWithMod, noticesOf } from '../support/mod.js';
import { needs } from '../support/needs.js';

needs('bwrap');

// What only the mod can do. The other files of this folder run by both routes.

const COMPACT = { prompt: '/compact' };
const LARGE = `${'A line of a large rule.\n'.repeat(3400)}LARGE-END`;
const TEXTS = ['DB-RULE', 'AGENTS-TEXT', 'IMPORTED-TEXT'];
const files = {
  '.claude/rules/db.md': scoped('db/**', 'DB-RULE'),
  '.claude/rules/large.md': scoped('large/**', LARGE),
  [CONFIG]: { json: { keep: { budget: 40_000 } } },
  'db/AGENTS.md': 'AGENTS-TEXT @more.md',
  'db/more.md': 'IMPORTED-TEXT',
  'db/a.sql': 'old',
};
const copies = (request) => TEXTS.map((text) => times(request, text));
const change = [write('db/b.sql'), write('db/b.sql'), read('db/a.sql')];

describe.each(VERSIONS)('Claude Code %s', (version) => {
  test('no rule is in context twice: after a delivery, in a later prompt, around compactions, in a subagent or after a resume', () => {
    const steps = [
      { tools: change },
      COMPACT,
      { tools: [read('db/a.sql')] },
      { tools: [agent('general-purpose'), bash('echo x > db/c.sql'), read('db/a.sql'), null] },
      { ...FULL, tools: [read('db/b.sql'), null] },
      { restart: ['--continue'], tools: [read('db/a.sql'), write('db/d.sql')] },
    ];
    const run = driveWithMod({ features: { enforce: false }, files, steps }, version);
    const main = run.requests.filter((request) => !isSubagent(request));
    const once = [1, 1, 1];

    expect(noticesOf(run)).toEqual([]);
    expect(main.slice(1).map(copies)).toEqual(main.slice(1).map(() => once));
    expect(run.requests.filter(isSubagent).map(copies)).toEqual([[0, 0, 0], once, once]);
    expect(times(lastOf(run), 'it was not run')).toBe(0);
  });

  test('a rule of 80,000 characters is sent in one piece, before a change and after a compaction', () => {
    const steps = [{ tools: [bash('mkdir large; echo x > large/a')] }, COMPACT, {}];
    const run = driveWithMod({ features: { enforce: false }, files, steps }, version);
    for (const step of [0, 2])
      expect([times(lastOf(run, step), LARGE), times(lastOf(run, step), ' part=')]).toEqual([1, 0]);
  });
});
