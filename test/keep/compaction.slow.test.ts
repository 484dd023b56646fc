import { describe, expect, test } from 'vitest';
import { parseInjectedContext } from '../../src/observe/sessions/injected-context.js';
import { agent, drive, FULL, read, VERSIONS } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { aged, CONFIG, inStep, isSubagent, keepRoutes, lastOf, OTHERS, otherFiles, times } from '../support/keeping.js';
import { needs } from '../support/needs.js';

needs('bwrap');

const DB = '.claude/rules/db.md';
const files = {
  'CLAUDE.md': 'ROOT-TEXT',
  [DB]: scoped('db/**', 'DB-RULE'),
  '.claude/rules/ui.md': scoped('ui/**', 'UI-RULE'),
  'db/a.sql': 'x',
  ...otherFiles,
};
const COMPACT = { prompt: '/compact' };
const work = { tools: ['db/a.sql', ...OTHERS].map(read) };

/** The files that a request holds whole in briefed's labels. */
function keptIn({ body }) {
  const blocks = body.messages.flatMap(({ content }) => [content].flat().map((block) => block.text ?? block));
  return Object.fromEntries(
    parseInjectedContext([`briefed: \n${blocks.join('\n')}`]).files.map(({ path, text }) => [path, text]),
  );
}

describe.each(keepRoutes())('keep with $flag', ({ before, keptAndControl }) => {
  describe.each(VERSIONS)('Claude Code %s', (version) => {
    test('a rule stays in context through nine reads, two compactions and a resume, and an unneeded rule is never sent', () => {
      const steps = [work, COMPACT, { tools: OTHERS.map(read) }, COMPACT, {}, { restart: ['--continue'] }, COMPACT, {}];
      const [kept, control] = keptAndControl({ files, setup: aged(DB, 'db/a.sql'), steps }, version);
      const counts = (run, text) => [2, 4, 5, 7].map((step) => times(lastOf(run, step), text));

      expect(counts(control, 'DB-RULE')).toEqual([0, 0, 0, 0]);
      expect(counts(kept, 'DB-RULE')).toEqual([1, 1, 1, 1]);
      expect(counts(kept, 'ROOT-TEXT')).toEqual([1, 1, 1, 1]);
      expect(kept.requests.filter((request) => times(request, 'UI-RULE'))).toEqual([]);
      const { loads, compactions, unsent } = kept.json('session');
      const delivered = loads.filter(({ reason }) => reason === 'reinjected');
      expect(delivered).toMatchObject(
        [1, 2, 3].map((epoch) => ({ epoch, path: `/repo/${DB}`, witnesses: ['hook', 'transcript'] })),
      );
      expect(delivered.every(({ tokens, requests }) => tokens > 0 && requests > 0)).toBe(true);
      expect([compactions.flatMap(({ lost }) => lost), unsent]).toEqual([[], []]);
    });

    test('a rule that Claude Code restores is not sent as well, through two compactions', () => {
      const setup = [...aged('db/a.sql', ...OTHERS)];
      const run = drive({ files, setup, before, steps: [work, COMPACT, {}, COMPACT, {}] }, version);
      expect([2, 4].map((step) => times(lastOf(run, step), 'DB-RULE'))).toEqual([1, 1]);
      expect(run.requests.filter((request) => times(request, '<briefed-file'))).toEqual([]);
    });

    test.each([
      ['newer', aged(DB), 1],
      ['older', aged('db/a.sql', ...OTHERS), 0],
    ])(
      '%s files that were among the five restored files can be restored again at the next compaction',
      (_, setup, parcels) => {
        const steps = [{ tools: OTHERS.map(read) }, COMPACT, { tools: [read('db/a.sql')] }, COMPACT, {}];
        const run = drive({ files, setup, before, steps }, version);
        expect([times(lastOf(run), 'DB-RULE'), times(lastOf(run), '<briefed-file')]).toEqual([1, parcels]);
      },
    );

    test('automatic compaction in mid-turn', () => {
      const steps = [work, { ...FULL, tools: [read('src/o0.txt'), null, read('src/o1.txt'), null] }];
      const [kept, control] = keptAndControl({ files, setup: aged(DB, 'db/a.sql'), steps }, version);
      expect(times(lastOf(control), 'DB-RULE')).toBe(0);
      expect(inStep(kept, 1).map((request) => times(request, 'DB-RULE'))).toEqual([1, 1, 1]);
    });

    test('a subagent that compacts gets its own rules back, and its parent does not', () => {
      const nested = { 'db/AGENTS.md': 'DB-RULE', 'db/a.sql': 'x' };
      const steps = [{}, { ...FULL, tools: [agent('general-purpose'), read('db/a.sql')] }];
      const [kept, control] = keptAndControl({ files: nested, steps }, version);
      const seen = (run) => inStep(run, 1).map((request) => times(request, 'DB-RULE'));
      // The parent, the subagent before and after it compacts, and the parent after it has compacted too.
      expect([seen(control), seen(kept)]).toEqual([
        [0, 0, 0, 0],
        [0, 0, 1, 0],
      ]);
    });
  });

  test('a Cyrillic rule of 16,000 characters returns whole', () => {
    const text = Array.from({ length: 400 }, (_, n) => `Правило ${1000 + n}: всяка миграция е обратима.`).join('\n');
    const [kept, control] = keptAndControl({
      files: { ...files, [DB]: scoped('db/**', text) },
      steps: [{ tools: [read('db/a.sql')] }, COMPACT, {}],
    });

    expect(text.length).toBeGreaterThan(16_000);
    expect(times(lastOf(control), 'Правило')).toBe(0);
    expect(keptIn(lastOf(kept))).toEqual({ [`/repo/${DB}`]: text });
    expect(kept.json('session', '--text').loads.find(({ reason }) => reason === 'reinjected').text).toBe(text);
  });

  test('a rule above the budget is named after each compaction, never cut, and the others still return', () => {
    const huge = { '.claude/rules/huge.md': scoped('db/**', 'HUGE-RULE line.\n'.repeat(5000)) };
    const [kept, control] = keptAndControl({
      files: { ...files, ...huge },
      setup: aged(DB),
      steps: [work, COMPACT, {}, COMPACT, {}],
    });

    expect(times(lastOf(control), 'HUGE-RULE')).toBe(0);
    for (const request of [lastOf(kept, 2), lastOf(kept, 4)]) {
      expect([times(request, 'HUGE-RULE'), times(request, 'DB-RULE')]).toEqual([0, 1]);
      expect(times(request, '<briefed-unsent path="/repo/.claude/rules/huge.md"/>')).toBe(1);
    }
  });

  test.each(['CLAUDE.md', 'AGENTS.md'])('a nested %s and its import return', (name) => {
    const nested = {
      [`db/${name}`]: 'NESTED-TEXT @more.md',
      'db/more.md': 'IMPORTED-TEXT',
      'db/a.sql': 'x',
      ...otherFiles,
    };
    const [kept, control] = keptAndControl({
      files: nested,
      setup: aged(`db/${name}`, 'db/more.md'),
      steps: [work, COMPACT, {}],
    });
    const counts = (run) => ['NESTED-TEXT', 'IMPORTED-TEXT'].map((text) => times(lastOf(run), text));
    expect([counts(control), counts(kept)]).toEqual([
      [0, 0],
      [1, 1],
    ]);
  });

  test('a skill that Claude Code shortens, or drops after a resume, returns whole', () => {
    const skill = (body) => `---\ndescription: A skill.\n---\n${body}`;
    const skills = {
      '.claude/skills/long/SKILL.md': skill(`${'Check the output of the previous step.\n'.repeat(560)}LONG-END`),
      '.claude/skills/short/SKILL.md': skill('SHORT-TEXT'),
    };
    const use = (name) => ({ tools: [{ tool: 'Skill', input: { skill: name } }] });
    const steps = [use('long'), COMPACT, use('short'), { restart: ['--continue'] }, COMPACT, {}];
    const [kept, control] = keptAndControl({ files: skills, steps });
    const counts = (run) => [
      times(lastOf(run, 2), 'LONG-END'),
      ...['LONG-END', 'SHORT-TEXT'].map((text) => times(lastOf(run), text)),
    ];
    expect([counts(control), counts(kept)]).toEqual([
      [0, 0, 0],
      [1, 1, 1],
    ]);
  });

  test('keep.always sends files that never loaded, but none that Claude Code would refuse to import', () => {
    const names = ['docs/in.md', 'docs/excluded.md', 'docs/denied.md', '../outside.md', 'docs/link.md'];
    const run = drive({
      files: {
        [CONFIG]: { json: { keep: { always: names } } },
        '.claude/settings.json': {
          json: { claudeMdExcludes: ['**/excluded.md'], permissions: { deny: ['Read(docs/denied.md)'] } },
        },
        'docs/in.md': 'ALWAYS-TEXT',
        'docs/link.md': { symlink: '/outside.md' },
        ...Object.fromEntries(
          ['docs/excluded.md', 'docs/denied.md', '/outside.md'].map((name) => [name, 'BARRED-TEXT']),
        ),
      },
      before,
      steps: [{}, COMPACT, {}],
    });
    expect([
      times(lastOf(run, 0), 'ALWAYS-TEXT'),
      times(lastOf(run), 'ALWAYS-TEXT'),
      times(lastOf(run), 'BARRED-TEXT'),
    ]).toEqual([0, 1, 0]);
  });

  test('keep.subagents reaches Explore, and no agent that has the files already', () => {
    const configured = { ...files, [CONFIG]: { json: { keep: { subagents: ['CLAUDE.md'] } } } };
    const [kept, control] = keptAndControl({
      files: configured,
      steps: [{ tools: [agent('Explore'), null, agent('general-purpose'), null] }],
    });
    const counts = (run) => run.requests.filter(isSubagent).map((request) => times(request, 'ROOT-TEXT'));
    expect([counts(control), counts(kept)]).toEqual([
      [0, 1],
      [1, 1],
    ]);
  });
});
