import { describe, expect, test } from 'vitest';
import { bash, drive, FULL, read } from '../support/claude-code.js';
import { inStep, keepRoutes, lastOf, times } from '../support/keeping.js';
import { needs } from '../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

const COMPACT = { prompt: '/compact' };
const NAMES = ['part', 'shell', 'mention', 'unread', 'reference', 'link'];
const files = {
  'CLAUDE.md': [
    'Before working on "API", read `docs/part.md`.',
    'Read docs/shell.md, docs/mention.md, docs/unread.md and docs/link.md before a release.',
    'See docs/reference.md.',
  ].join('\n'),
  ...Object.fromEntries(NAMES.map((name) => [`docs/${name}.md`, `${name}-TEXT\nmore`])),
  'docs/link.md': { symlink: '/home/dev/outside.md' },
  '/home/dev/outside.md': 'link-TEXT',
};
const work = {
  prompt: 'Look at @docs/mention.md please',
  tools: [
    { tool: 'Read', input: { file_path: '/repo/docs/part.md', limit: 1 } },
    bash('cat docs/shell.md | head -5'),
    read('docs/reference.md'),
    read('docs/link.md'),
  ],
};
const copies = (request) => NAMES.map((name) => times(request, `${name}-TEXT`));
const lostIn = (run) =>
  run.json('session').compactions.map(({ lost }) => lost.map((path) => path.slice(11, -3)).sort());

describe.each(keepRoutes())('keep with $flag', ({ flag, before, keptAndControl }) => {
  test('a target that the model read returns after each compaction, and without keep it is shown as lost', () => {
    const [kept, control] = keptAndControl({ files, steps: [work, COMPACT, {}, COMPACT, {}] });

    expect(copies(lastOf(control, 0))).toEqual([1, 1, 1, 0, 1, 1]);
    expect(copies(lastOf(control, 2))).toEqual([0, 0, 0, 0, 0, 0]);
    for (const step of [2, 4]) expect(copies(lastOf(kept, step))).toEqual([1, 1, 1, 0, 0, 0]);
    expect(lostIn(control)).toEqual([['link', 'mention', 'part', 'reference', 'shell'], []]);
    expect(lostIn(kept)).toEqual([['link', 'reference'], []]);
    expect(control.run('session').stdout).toMatch(
      /\+ docs\/part\.md +read, pointer in CLAUDE\.md.*- docs\/part\.md +lost/s,
    );
    expect(control.run('report').stdout).toMatch(/Behind a pointer.*\n +docs\/unread\.md +0 of 1/);
    const { keep } = kept.json('explain', '--after-compact', '--touch', 'docs/part.md', 'docs/link.md');
    expect(keep.files.map(({ path }) => path)).toEqual(['/repo/docs/part.md']);
  });

  test('a target that Claude Code 2.1.300 restores is neither sent nor lost', () => {
    const steps = [{ tools: [read('docs/part.md')] }, COMPACT, {}, COMPACT, {}];
    const run = drive({ files, before, steps }, '2.1.300');

    for (const step of [2, 4]) expect(copies(lastOf(run, step))).toEqual([1, 0, 0, 0, 0, 0]);
    expect([times(lastOf(run), '<briefed-file'), lostIn(run)]).toEqual([0, [[], []]]);
  });

  test('a target that was read just before an automatic compaction is there once', () => {
    const steps = [{}, { ...FULL, tools: [read('docs/part.md'), null, bash('true'), null] }];
    const run = drive({ files, before, steps });

    expect(inStep(run, 1).map((request) => times(request, 'part-TEXT'))).toEqual([0, 1, 1]);
    expect(lostIn(run).flat()).toEqual([]);
  });

  test.each(['--keep', '--keep --gate block'])(
    'with %s, a signed project gets only approved targets and passes its audit',
    (flags) => {
      const setUp = `git add -A; git commit -qm First; ssh-keygen -q -t ed25519 -N '' -f /home/dev/key
    briefed trust /home/dev/key.pub; briefed approve --yes --key /home/dev/key; briefed init ${flags} ${flag}
    echo edited >> docs/shell.md`;
      const passwd = { '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n` };
      const steps = [{ tools: [read('docs/part.md'), read('docs/shell.md')] }, COMPACT, {}, {}];
      const run = drive({ files: { ...files, ...passwd }, before: setUp, steps });

      expect(copies(lastOf(run, 3))).toEqual([1, 0, 0, 0, 0, 0]);
      expect(times(lastOf(run), '<briefed-unsent path="/repo/docs/shell.md"/>')).toBe(1);
      expect(run.json('session').gate).toEqual([]);
      expect(run.json('audit')).toMatchObject({ passed: true, violations: [], gaps: [] });
    },
  );
});
