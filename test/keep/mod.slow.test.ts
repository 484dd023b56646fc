import { describe, expect, test } from 'vitest';
import { agent, bash, drive, FULL, read, VERSIONS, write } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { CONFIG, isSubagent, lastOf, times } from '../support/keeping.js';
import { noticesOf } from '../support/mod.js';
import { needs } from '../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

// What only the mod can do. The other files of this folder run by both routes.

const COMPACT = { prompt: '/compact' };
const INSTALL = 'briefed init --keep --mod';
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
    const run = drive({ files, before: INSTALL, steps }, version);
    const main = run.requests.filter((request) => !isSubagent(request));
    const once = [1, 1, 1];

    expect(noticesOf(run)).toEqual([]);
    expect(main.slice(1).map(copies)).toEqual(main.slice(1).map(() => once));
    expect(run.requests.filter(isSubagent).map(copies)).toEqual([[0, 0, 0], once, once]);
    expect(times(lastOf(run), 'it was not run')).toBe(0);
    const { loads, unsent, compactions, omissions } = run.json('session');
    const firstEpoch = loads.filter(({ epoch, agentId }) => epoch === 0 && !agentId);
    expect(firstEpoch.map(({ reason }) => reason)).toEqual(TEXTS.map(() => 'reinjected'));
    expect(loads.filter(({ reason }) => reason !== 'reinjected')).toEqual([]);
    expect([unsent, compactions.flatMap(({ lost }) => lost)]).toEqual([[], []]);
    expect(new Set(omissions.map(({ cause }) => cause))).toEqual(new Set(['duplicate']));
  });

  test('a rule of 80,000 characters is sent in one piece, before a change and after a compaction', () => {
    const steps = [{ tools: [bash('mkdir large; echo x > large/a')] }, COMPACT, {}];
    const run = drive({ files, before: INSTALL, steps }, version);
    for (const step of [0, 2])
      expect([times(lastOf(run, step), LARGE), times(lastOf(run, step), ' part=')]).toEqual([1, 0]);
  });

  test('under enforce, keep sends the signed text once, and brings back a replaced rule but not an unknown one', () => {
    const signed = {
      '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
      '.claude/rules/db.md': scoped('db/**', '<!-- COMMENT -->\n\nDB-SIGNED'),
      '.claude/rules/ui.md': scoped('ui/**', 'UI-SIGNED'),
      'db/a.sql': 'old',
      'ui/a.ts': 'old',
    };
    const before = `git add -A; git commit -qm First; ssh-keygen -q -t ed25519 -N '' -f /home/dev/key
      briefed trust /home/dev/key.pub; briefed approve --yes --key /home/dev/key; briefed init --user --keep --gate enforce
      sed -i s/SIGNED/PLANTED/ .claude/rules/*; sed s/DB/NEW/ .claude/rules/db.md > .claude/rules/new.md`;
    const steps = [{ tools: [...change, write('db/c.sql'), read('ui/a.ts')] }, COMPACT, {}, COMPACT, {}];
    const run = drive({ files: signed, before, steps }, version);
    const counts = (request) => ['DB-SIGNED', 'UI-SIGNED'].map((text) => times(request, text));

    expect([0, 2, 4].map((step) => counts(lastOf(run, step)))).toEqual([0, 2, 4].map(() => [1, 1]));
    expect(times(lastOf(run, 0), 'it was not run')).toBe(1);
    expect(run.requests.filter((request) => times(request, 'PLANTED') + times(request, 'COMMENT'))).toEqual([]);
    expect(run.json('audit')).toMatchObject({ violations: [], gaps: [] });
  });

  test('under enforce, keep goes by the signed patterns and imports, before a change and after a compaction', () => {
    const signed = {
      '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
      '.claude/rules/db.md': scoped('db/**', 'DB-SIGNED'),
      '.claude/rules/ui.md': scoped('ui/**', 'UI-SIGNED'),
      'db/CLAUDE.md': 'See @more.md',
      'db/more.md': 'IMPORT-SIGNED',
    };
    const before = `git add -A; git commit -qm First; ssh-keygen -q -t ed25519 -N '' -f /home/dev/key
      briefed trust /home/dev/key.pub; briefed approve --yes --key /home/dev/key; briefed init --user --keep --gate enforce
      sed -i s,db/,none/, .claude/rules/db.md; sed -i s,ui/,db/, .claude/rules/ui.md; echo Nothing. > db/CLAUDE.md`;
    const command = bash('echo x > db/a.sql');
    const run = drive({ files: signed, before, steps: [{ tools: [command, command] }, COMPACT, {}] }, version);
    const counts = (request) => ['DB-SIGNED', 'IMPORT-SIGNED', 'UI-SIGNED'].map((text) => times(request, text));

    expect([0, 2].map((step) => counts(lastOf(run, step)))).toEqual([0, 2].map(() => [1, 1, 0]));
    expect(noticesOf(run).join()).toContain('db.md: replaced by its signed version');
    expect(run.json('audit')).toMatchObject({ violations: [], gaps: [] });
  });
});

test('after its helper is killed, forbid still holds, and no rule is sent again', () => {
  const banned = { ...files, [CONFIG]: { json: { forbid: [{ path: 'frozen/**', reason: 'PATH-BAN' }] } } };
  const shell = 'kill -9 $(cut -d " " -f 1 /tmp/briefed-mod-*-keep) && touch /repo/killed';
  const steps = [
    { tools: [write('db/b.sql')] },
    { shell, tools: [write('frozen/a'), write('db/b.sql'), read('db/a.sql')] },
  ];
  const run = drive({ files: banned, before: INSTALL, steps });

  expect(run.list('/repo').filter((name) => ['frozen', 'killed'].includes(name))).toEqual(['killed']);
  expect([copies(lastOf(run)), times(lastOf(run), 'PATH-BAN'), times(lastOf(run), 'it was not run')]).toEqual([
    [1, 1, 1],
    1,
    1,
  ]);
});
