import { expect, test } from 'vitest';
import { isInsideRecorded, pathBelow } from '../../src/base/recorded-paths.js';

test.each([
  ['/repo', '/repo/a/b', 'a/b', true],
  ['/repo', '/repo', undefined, true],
  ['/repo', '/repository/a', undefined, false],
  ['C:\\repo', 'C:\\repo\\a\\b', 'a/b', true],
  ['C:\\repo', 'C:\\repo/a', 'a', true],
  [undefined, '/repo/a', undefined, false],
])('the recorded folder %s and path %s compare alike on every platform', (folder, path, below, isInside) => {
  expect(pathBelow(folder, path)).toBe(below);
  expect(isInsideRecorded(path, folder)).toBe(isInside);
});
