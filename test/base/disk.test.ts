import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTextFile, replaceFile, retryWhileInUse } from '../../src/base/disk.js';
import { fixture, PACKAGE } from '../support/fixture.js';
import { skipOnWindows } from '../support/needs.js';

test('replaceFile follows a symlink, and keeps the mode unless one is given', () => {
  const { cwd, path } = fixture({ real: 'old', link: { link: 'real' } });
  chmodSync(path('real'), 0o666);
  replaceFile(path('link'), 'new');
  expect(readTextFile(path('real'))).toBe('new');
  expect(lstatSync(path('link')).isSymbolicLink()).toBe(true);
  expect(statSync(path('real')).mode & 0o777).toBe(0o666);
  replaceFile(path('real'), 'private', 0o600);
  expect(statSync(path('real')).mode & 0o777).toBe(0o600);
  expect(readdirSync(cwd).sort()).toEqual(['link', 'real']);
});

test.runIf(process.getuid?.() === 0)('replaceFile keeps the owner and group of a file that root replaces', () => {
  const { path } = fixture({ file: 'old' });
  chownSync(path('file'), 1234, 5678);
  replaceFile(path('file'), 'new');
  expect(statSync(path('file'))).toMatchObject({ uid: 1234, gid: 5678 });
});

test('replaceFile leaves no temporary file when it fails', () => {
  const { cwd, path } = fixture({ 'folder/file': '' });
  expect(() => replaceFile(path('folder'), 'text')).toThrow(/EISDIR|EPERM/);
  expect(readdirSync(cwd)).toEqual(['folder']);
});

test('readTextFile reads only regular files within the size limit', () => {
  skipOnWindows('Windows has no FIFO');
  const { path } = fixture({ small: '123', large: '1234', 'folder/file': '' });
  execFileSync('mkfifo', [path('fifo')]);
  const readable = ['small', 'large', 'folder', 'fifo', 'missing'].flatMap((name) => readTextFile(path(name), 3) ?? []);
  expect(readable).toEqual(['123']);
});

test.each([
  ['win32', 'EPERM', 3],
  ['win32', 'EBUSY', 3],
  ['win32', 'ENOENT', 1],
  ['linux', 'EPERM', 1],
])('on %s, an action that fails twice with %s is tried %i times', (platform, code, expected) => {
  let attempts = 0;
  const action = () => {
    if (++attempts < 3) throw Object.assign(new Error(code), { code });
  };
  if (expected === 1) expect(() => retryWhileInUse(action, platform)).toThrow(code);
  else retryWhileInUse(action, platform);
  expect(attempts).toBe(expected);
});

test('the source renames and removes files only through the functions that wait for Windows', () => {
  const source = join(PACKAGE, 'src');
  const direct = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts') && name !== join('base', 'disk.ts'))
    .filter((name) => /\b(?:rename|rm|rmdir|unlink)Sync\b/.test(readFileSync(join(source, name), 'utf8')));
  expect(direct).toEqual([]);
});
