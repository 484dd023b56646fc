import { posix, win32 } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { diskSpelling } from '../../src/base/disk-spelling.js';
import {
  absoluteFrom,
  foldCase,
  fromGitBashPath,
  isInside,
  isInsideAsSpelled,
  isSamePath,
  normalPath,
  pathBelow,
  pathKey,
} from '../../src/base/paths.js';
import { spellingDisk } from '../support/spelling-disk.js';

const SEEDED = { seed: 1, numRuns: 300 };
const name = fc.constantFrom('src', 'Shop', 'a b', 'Ärger', 'Проект', '日本', '.claude', '..x', 'a.md', 'ß', '😀');
const names = fc.array(name, { minLength: 1, maxLength: 5 });
const root = fc.constantFrom('C:\\', 'Z:\\', '\\\\Server\\Share\\');
const choices = fc.infiniteStream(fc.boolean());

function withRandomCase(text, random) {
  return text.replace(/[^ß]/gu, (letter) => (random.next().value ? letter.toUpperCase() : letter.toLowerCase()));
}

function respell(path, random) {
  const next = () => random.next().value;
  const prefix = /^(?:\\\\[^\\]+\\[^\\]+|.:)/.exec(path)[0];
  const rest = path.slice(prefix.length).replaceAll('\\', () => (next() ? '/' : next() ? '\\' : '\\.\\x\\..\\'));
  return withRandomCase((next() ? win32.toNamespacedPath(`${prefix}\\`).slice(0, -1) : prefix) + rest, random);
}

describe('the identity of a path', () => {
  test('every spelling of a Windows path has the same key, and its normal form is stable', () => {
    fc.assert(
      fc.property(root, names, choices, (top, parts, random) => {
        const path = top + parts.join('\\');
        const other = respell(path, random);
        expect(isSamePath(other, path)).toBe(true);
        expect(normalPath(normalPath(other))).toBe(normalPath(other));
        expect(pathKey(other)).toHaveLength(path.length);
      }),
      SEEDED,
    );
  });

  test('a Windows path is inside a folder exactly when its names start with those of the folder', () => {
    fc.assert(
      fc.property(root, names, names, names, choices, (top, above, below, unrelated, random) => {
        const folder = respell(top + above.join('\\'), random);
        const path = respell(top + [...above, ...below].join('\\'), random);
        expect(foldCase(pathBelow(folder, path))).toBe(foldCase(below.join('/')));
        expect(isSamePath(absoluteFrom(normalPath(folder), pathBelow(folder, path)), path)).toBe(true);
        expect(isInside(folder, path)).toBe(false);
        expect(isInside(top + unrelated.join('\\'), folder)).toBe(above.every((each, at) => each === unrelated[at]));
      }),
      SEEDED,
    );
  });

  test('POSIX paths are the same only if their text is', () => {
    fc.assert(
      fc.property(names, choices, (parts, random) => {
        const path = `/${parts.join('/')}`;
        const other = withRandomCase(path, random);
        expect([isSamePath(other, path), isInside(`${other}/a`, path)]).toEqual([other === path, other === path]);
      }),
      SEEDED,
    );
  });

  test.each([
    ['/repo', '/repo/a/b', 'a/b', true],
    ['/repo', '/repo', undefined, true],
    ['/repo', '/repository/a', undefined, false],
    ['/', '/a', 'a', true],
    ['C:\\repo', 'c:/REPO/A/b', 'A/b', true],
    ['C:\\repo', 'C:\\repository\\a', undefined, false],
    ['C:\\repo', 'D:\\repo\\a', undefined, false],
    ['C:\\repo', 'C:\\repo\\..\\a', undefined, false],
    ['C:\\repo', '/c/repo/a', undefined, false],
    ['c:\\', 'C:\\a', 'a', true],
    ['\\\\host\\share', '\\\\?\\UNC\\HOST\\share\\a', 'a', true],
    ['\\\\wsl$\\Ubuntu\\repo', '\\\\WSL$\\ubuntu\\repo\\a', 'a', true],
    ['\\\\wsl$\\Ubuntu\\repo', '\\\\wsl$\\Ubuntu\\Repo\\a', undefined, false],
    ['C:\\straße', 'C:\\STRASSE\\a', undefined, false],
    ['C:\\k', 'C:\\\u212a\\a', undefined, false],
    [undefined, '/repo/a', undefined, false],
  ])('the folder %s and the path %s compare alike on every platform', (folder, path, below, inside) => {
    expect([pathBelow(folder, path), isInside(path, folder)]).toEqual([below, inside]);
  });

  test('a comparison as spelled keeps drive letters apart', () => {
    expect(['C:\\a\\b', 'c:\\a\\b'].map((path) => isInsideAsSpelled(path, 'C:\\a'))).toEqual([true, false]);
  });

  test.each([
    ['/c/work/shop', 'C:\\work\\shop'],
    ['/c', 'C:\\'],
    ['/cygdrive/d/a/../b', 'D:\\b'],
    ['//host/share/a', '\\\\host\\share\\a'],
    ['/cache/a', '/cache/a'],
  ])('Git Bash reads %s as %s', (written, meant) => {
    expect(fromGitBashPath(written)).toBe(meant);
  });
});

describe("the disk's spelling", () => {
  test.each([
    ['win32', win32, 'C:\\'],
    ['darwin', posix, '/'],
  ])('on %s, any case gives the stored one, and a missing name is kept', (platform, { join }, top) => {
    fc.assert(
      fc.property(names, choices, (parts, random) => {
        const path = join(top, ...parts);
        const disk = spellingDisk(platform, [path]);
        expect(diskSpelling(withRandomCase(path, random), disk)).toBe(path);
        expect(diskSpelling(join(withRandomCase(path, random), 'New', 'x'), disk)).toBe(join(path, 'New', 'x'));
      }),
      SEEDED,
    );
  });

  test('a case-sensitive macOS volume keeps two names apart', () => {
    const disk = spellingDisk('darwin', ['/v/Shop/a', '/v/shop/a'], { isCaseSensitive: true });
    for (const path of ['/v/Shop/a', '/v/shop/a', '/v/SHOP/a']) expect(diskSpelling(path, disk)).toBe(path);
  });

  test('Linux is never asked', () => {
    expect(diskSpelling('/V/a', spellingDisk('linux', ['/v/a']))).toBe('/V/a');
  });

  test.each([
    ['c:/work/LONGFO~1/A.md', 'C:\\work\\Long folder\\a.md'],
    ['\\\\?\\c:\\WORK\\long folder. \\a.md::$DATA', 'C:\\work\\Long folder\\a.md'],
    ['c:\\work\\ODD.', 'C:\\work\\odd.'],
    ['c:\\work\\LINK\\A.MD', 'C:\\work\\Link\\a.md'],
    ['s:\\long folder', 'C:\\work\\Long folder'],
  ])('Windows resolves %s to %s', (written, spelled) => {
    const disk = spellingDisk('win32', ['C:\\work\\Long folder\\a.md', 'C:\\work\\odd.', 'C:\\work\\Link'], {
      links: { 'C:\\work\\Link': 'C:\\work\\Long folder' },
      aliases: { 'C:\\work\\LONGFO~1': 'C:\\work\\Long folder', 'S:\\': 'C:\\work' },
    });
    expect(diskSpelling(written, disk)).toBe(spelled);
  });
});
