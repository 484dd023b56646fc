import { expect, test } from 'vitest';
import { quoteForUser, userShell } from '../../src/base/shell/quote.js';
import { withHomeExpanded } from '../../src/cli/arguments.js';

test.each([
  ['win32', { PSModulePath: 'x' }, 'powershell'],
  ['win32', { PSModulePath: 'x', MSYSTEM: 'MINGW64' }, 'bash'],
  ['linux', { PSModulePath: 'x' }, 'powershell'],
  ['darwin', {}, 'bash'],
])('on %s with %o the shell is %s', (platform, env, shell) => {
  expect(userShell(env, platform)).toBe(shell);
});

test.each([
  ['src/a.ts', 'src/a.ts', 'src/a.ts'],
  ['C:\\work', "'C:\\work'", 'C:\\work'],
  ['@a/b', '@a/b', "'@a/b'"],
  ["it's", "'it'\\''s'", "'it''s'"],
  ['~/a b', "~/'a b'", '"$HOME/a b"'],
])('%s is %s in Bash and %s in PowerShell', (word, bash, powershell) => {
  expect([quoteForUser(word, 'bash'), quoteForUser(word, 'powershell')]).toEqual([bash, powershell]);
});

test('a tilde stands for the home folder only as the first name of a path', () => {
  expect(withHomeExpanded(['~', '~/a', '~\\a', '~a', 'HEAD~', 'a/~/b'], 'C:\\$&')).toEqual([
    'C:\\$&',
    'C:\\$&/a',
    'C:\\$&\\a',
    '~a',
    'HEAD~',
    'a/~/b',
  ]);
});
