import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CLI, fixture } from '../../support/fixture.js';
import { skipOnWindows } from '../../support/needs.js';

const API = `## API\n\n${'Validate every request before it reaches a handler. '.repeat(6)}\n`;
const REST = `## Rest\n\n${'Use tabs.\n'.repeat(2000)}`;
const TO_POINTER = ['trim', '--move', 'CLAUDE.md#API', '--to', 'pointer'];

test.each([
  ['a section', { 'CLAUDE.md': API + REST }, TO_POINTER],
  ['a file', { 'CLAUDE.md': `@a.md\n\n${REST}`, 'a.md': API }, ['trim', '--move', 'a.md', '--to', 'skill']],
])('when a write fails partway, moving %s changes nothing', (_, files, args) => {
  skipOnWindows('it needs ulimit');
  const { cwd, env, path } = fixture(files);
  const limited = ['-c', 'trap "" XFSZ; ulimit -f 8; exec "$@"', 'sh', process.execPath, CLI, ...args];
  expect(spawnSync('sh', limited, { cwd, env, encoding: 'utf8' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Nothing was changed'),
  });
  expect(Object.fromEntries(readdirSync(cwd).map((name) => [name, readFileSync(path(name), 'utf8')]))).toEqual(files);
});

test.each([
  ['out of the repository by way of another', { l: { link: '../out/a' }, '.claude': { link: 'l/../b' } }, '../out/b'],
  ['into a nested .git', { '.claude': { link: 'lib/.git' } }, 'lib/.git'],
])('nothing is written through a link that leads %s', (_, links, folder) => {
  const { run, path } = fixture({ 'CLAUDE.md': API, '../out/a/x': '', [`${folder}/x`]: '', ...links });
  expect(run(TO_POINTER).stderr).toContain('leads outside');
  expect(readdirSync(path(folder))).toEqual(['x']);
});

test('a move does not leave a symbolic link broken', () => {
  const { run, path } = fixture({ 'a.md': API, '.claude/rules/a.md': { link: '../../a.md' } });
  expect(run(['trim', '--move', '.claude/rules/a.md', '--to', 'skill']).stderr).toContain('lead nowhere');
  expect(readFileSync(path('.claude/rules/a.md'), 'utf8')).toBe(API);
});

test('when two files would get the same name, only one is renamed', ({ skip }) => {
  const { run, path, cwd } = fixture({ 'Claude.md': 'One.', 'claude.md': 'Two.' });
  if (existsSync(path('CLAUDE.md'))) skip('the disk ignores case');
  expect(run(['check', '--fix']).stderr).toContain('Fixed 1 finding');
  const texts = readdirSync(cwd).map((name) => readFileSync(path(name), 'utf8'));
  expect(texts.sort()).toEqual(['One.', 'Two.']);
});

test('a fix keeps the mode, and a replacement character that is really in the file', () => {
  skipOnWindows('Windows has no modes');
  const { run, path } = fixture({ 'CLAUDE.md': '\uFFFD @docs/a\n', 'docs/a.md': 'A.' });
  chmodSync(path('CLAUDE.md'), 0o600);
  run(['check', '--fix']);
  expect(readFileSync(path('CLAUDE.md'), 'utf8')).toBe('\uFFFD @docs/a.md\n');
  expect(statSync(path('CLAUDE.md')).mode & 0o777).toBe(0o600);
});
