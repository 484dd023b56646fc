import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shortenMiddle, shortenPaths } from '../../src/base/shorten-paths.js';
import { displayWidth } from '../../src/base/text-width.js';
import { PATH, table } from '../../src/cli/terminal/table.js';

const inPackages = (...names) => names.map((name) => `packages/${name}/src/components/forms/CLAUDE.md`);

test('a path alone keeps its file name, and the folder of a common name', () => {
  expect(shortenMiddle('.claude/skills/release-notes/SKILL.md', 28)).toBe('.cla…/release-notes/SKILL.md');
  expect(shortenPaths(['docs/guides/deploy/staging.md', 'a.md'], 20)).toEqual(['docs/g…/staging.md', 'a.md']);
});

test.each([
  [inPackages('billing', 'shipping'), 31, ['packages/billing/…/CLAUDE.md', 'packages/shipping/…/CLAUDE.md']],
  [inPackages('billing', 'shipping'), 22, ['…/billing/…/CLAUDE.md', '…/shipping/…/CLAUDE.md']],
  [inPackages('billing', 'shipping'), 9, ['billing', 'shipping']],
  [inPackages('請求書', '配送'), 20, ['…/請求書/…/CLAUDE.md', '…/配送/…/CLAUDE.md']],
  [['C:\\work\\one\\src\\lib\\a.md', 'C:\\work\\two\\src\\lib\\a.md'], 12, ['…\\one\\…\\a.md', '…\\two\\…\\a.md']],
  [['billing-service-notes.md', 'shipping-service-notes.md'], 12, ['billing-ser…', 'shipping-se…']],
  [['decision-record-0017-of-2026.md', 'decision-record-0018-of-2026.md'], 12, ['…0017-of-20…', '…0018-of-20…']],
])('%j at %i columns', (paths, width, labels) => {
  expect(shortenPaths(paths, width)).toEqual(labels);
});

test('labels fit, and differ where the paths do', () => {
  const segment = fc.constantFrom('src', 'lib', 'packages', 'components', 'service-one', 'service-two', '設計資料');
  const path = fc.array(segment, { minLength: 1, maxLength: 6 }).map((folders) => `${folders.join('/')}/CLAUDE.md`);
  fc.assert(
    fc.property(fc.uniqueArray(path, { maxLength: 8 }), fc.integer({ min: 2, max: 60 }), (paths, width) => {
      const labels = shortenPaths(paths, width);
      expect(labels.filter((label) => displayWidth(label) > width)).toEqual([]);
      if (width >= 36) expect(new Set(labels).size).toBe(paths.length);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a table's paths keep what tells them apart", () => {
  const screen = { columns: 26, paint: (_, text) => text };
  const rows = inPackages('billing', 'shipping').map((path) => [path, '12']);
  expect(table(screen, [PATH, {}], rows)).toEqual(['…/billing/…/CLAUDE.md   12', '…/shipping/…/CLAUDE.md  12']);
});
