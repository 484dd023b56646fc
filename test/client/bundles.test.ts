import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { copyHooks, refreshHooks } from '../../src/client/install/bundles.js';
import { stableNode } from '../../src/client/install/programs.js';
import { fixture } from '../support/fixture.js';
import { needsPosixFiles } from '../support/needs.js';
import { script } from './machine.js';

test.each([
  ['0.9.0', '0.10.0', true],
  ['1.0.0', '1.0.0', true],
  ['1.0.0-rc.2', '1.0.0', true],
  ['1.0.0', '1.0.0-rc.2', false],
  ['0.10.0', '0.9.0', false],
])('a copy of %s, refreshed by %s', (first, second, updates) => {
  const { path, data } = fixture({ 'a/record.cjs': 'a', 'a/stale.cjs': '', 'b/record.cjs': 'b' });
  const folder = join(data, 'hooks');
  copyHooks(data, { folder: path('a'), version: first });
  writeFileSync(join(folder, 'mine.sh'), '');
  refreshHooks(data, { folder: path('b'), version: second });
  expect(readFileSync(join(folder, 'record.cjs'), 'utf8')).toBe(updates ? 'b' : 'a');
  expect(readdirSync(folder).sort()).toEqual([
    'mine.sh',
    'record.cjs',
    ...(updates ? [] : ['stale.cjs']),
    'stamp.json',
  ]);
});

test('a refresh installs nothing', () => {
  const { path, data } = fixture({ 'a/record.cjs': 'a' });
  refreshHooks(data, { folder: path('a'), version: '1.0.0' });
  expect(existsSync(data)).toBe(false);
});

describe('the name of Node', () => {
  needsPosixFiles();
  test.each([
    ['usr/bin', true],
    ['opt/homebrew/bin', true],
    ['opt/homebrew/opt/node@20/bin', false],
    ['.nvm/versions/node/v20.20.0/bin', false],
    ['.local/state/fnm_multishells/1_2/bin', false],
    ['.asdf/shims', false],
    ['nix/store/abc-nodejs-22.1.0/bin', false],
  ])('in %s', (folder, isStable) => {
    const { path } = fixture();
    script(path(`${folder}/node`), '');
    expect(stableNode(path(folder))).toBe(isStable ? path(`${folder}/node`) : 'node');
  });
});
