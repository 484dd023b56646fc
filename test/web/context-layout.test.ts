import fc from 'fast-check';
import { expect, test } from 'vitest';
import { displayWidth } from '../../src/base/text-width.js';
import { fitLabels } from '../../web/views/context-labels.js';
import { CHARACTER_WIDTH_PX, layOutTreemap } from '../../web/views/context-layout.js';

const groupsOf = (files, width) => layOutTreemap(files, width).sides.flatMap(({ groups }) => groups);
const tilesOf = (files, width) => groupsOf(files, width).flatMap(({ tiles }) => tiles);

test('every file is in one tile, and no tile is a sliver', () => {
  const file = fc.record({
    folder: fc.nat(40),
    tokens: fc.oneof(fc.nat(5), fc.nat(500), fc.nat(200_000)),
    awaits: fc.constantFrom(undefined, 'src/**'),
  });
  const project = fc.array(file, { minLength: 1, maxLength: 300, size: 'large' });
  fc.assert(
    fc.property(project, fc.constantFrom(270, 340, 830), (records, width) => {
      const files = records.map((each, index) => ({ ...each, name: `f${each.folder}/${index}.md` }));
      const tiles = tilesOf(files, width);
      expect(tiles.flatMap((tile) => tile.files.map(({ name }) => name)).sort()).toEqual(
        files.map(({ name }) => name).sort(),
      );
      expect(tiles.filter((tile) => !(Math.min(tile.width, tile.height) >= 12))).toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  ['a common start', (index) => `.claude/rules/coding-standards-for-service-${index}.md`],
  ['a common end', (index) => `packages/team-${index}/src/main/components/CLAUDE.md`],
  ['wide characters', (index) => `.claude/rules/開発規約と設計方針の詳細-${index}.md`],
])('labels with %s differ, and fit their tiles', (_, nameAt) => {
  const files = Array.from({ length: 150 }, (_, index) => ({ name: nameAt(index), tokens: 200 + index }));
  const labelled = tilesOf(files, 830).filter(({ label }) => label.length > 0);
  expect(labelled.length).toBeGreaterThan(140);
  for (const {
    label,
    files: [file],
    width,
  } of labelled) {
    expect(label.join('')).toContain(/\d+/.exec(file.name)[0]);
    expect(Math.max(...label.map(displayWidth)) * CHARACTER_WIDTH_PX).toBeLessThan(width);
  }
  expect(new Set(labelled.map(({ label }) => label.join(''))).size).toBe(labelled.length);
});

test('a long word is cut short, and is broken only if its end tells two labels apart', () => {
  const texts = ['reporting-style.md', 'agent-role-selection.md', 'frontendapp.md', 'frontendlib.md'];
  expect(fitLabels(texts.map((text) => ({ text, columns: 8, lines: 3 })))).toEqual([
    ['reporti…', 'style'],
    ['agent-', 'role-', 'selecti…'],
    ['frontend', 'app'],
    ['frontend', 'lib'],
  ]);
});
