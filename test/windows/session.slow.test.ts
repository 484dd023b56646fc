import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fixture, scoped } from '../support/fixture.js';
import { CONFIG, times } from '../support/keeping.js';
import { needsWine, windowsMachine } from '../support/windows.js';

needsWine();

const SCRIPT = new URL('session.mjs', import.meta.url);
const MANIFEST = '.claude/briefed.lock';
const FORBID = [
  { path: 'frozen/**', reason: 'PATH-BAN' },
  { push: 'main', reason: 'PUSH-BAN' },
  { command: 'npm publish', reason: 'COMMAND-BAN' },
];
const FILES = {
  [CONFIG]: { json: { forbid: FORBID } },
  'CLAUDE.md': 'ROOT-TEXT\n',
  '.claude/rules/db.md': scoped('db/**', 'DB-RULE'),
  'db/a.sql': 'old',
  'frozen/a.txt': 'old',
  'vendor/a.js': 'old',
};

/** Each call with the text that its refusal has, or with none if it passes. */
const SHELL_CALLS = [
  ['Bash', 'cd /c/work/shop && rm frozen/a.txt', 'PATH-BAN'],
  ['Bash', 'echo x > /C/Work/Shop/FROZEN/b.txt', 'PATH-BAN'],
  ['Bash', 'rm /c/work/shop/frozen/*.txt', 'PATH-BAN'],
  ['Bash', 'rm -rf /c/work', 'PATH-BAN'],
  ['Bash', 'sed -i s/old/new/ /c/work/shop/db/a.sql', 'did not have the instructions'],
  ['Bash', 'rm /c/work/other/frozen/a.txt', undefined],
  ['PowerShell', 'Remove-Item C:\\work\\shop\\Frozen\\a.txt', 'PATH-BAN'],
  ['PowerShell', 'cd c:/WORK/shop/frozen; "x" > .\\b.txt', 'PATH-BAN'],
  ['PowerShell', 'del .\\frozen\\*.TXT', 'PATH-BAN'],
  ['PowerShell', 'rm -Recurse C:\\work\\shop\\*', 'PATH-BAN'],
  ['PowerShell', 'Set-Content -LiteralPath \\\\?\\C:\\work\\shop\\frozen\\a.txt x', 'PATH-BAN'],
  ['PowerShell', 'Set-Content frozen.\\a.txt x', 'PATH-BAN'],
  ['PowerShell', '& "C:\\Program Files\\Git\\cmd\\git.exe" push origin HEAD:main', 'PUSH-BAN'],
  ['PowerShell', 'NPM.cmd publish', 'COMMAND-BAN'],
  ['PowerShell', 'Set-Content DB\\a.sql x', 'did not have the instructions'],
  ['PowerShell', 'Copy-Item frozen\\a.txt $HOME\\a.txt', undefined],
];

test('keep and forbid understand the Windows paths of Git Bash and PowerShell', { timeout: 300_000 }, () => {
  const input = { files: FILES, flags: ['--keep', '--no-mod'], shellCalls: SHELL_CALLS };
  const refusals = windowsMachine().run(SCRIPT, input, { seconds: 280 });
  const found = SHELL_CALLS.map(([tool, line, text], index) => [
    tool,
    line,
    text && refusals[index].includes(text) ? text : refusals[index] || undefined,
  ]);
  expect(found).toEqual(SHELL_CALLS);
});

test('keep, forbid and the gate work in a session of claude.exe', { timeout: 300_000 }, () => {
  const linux = fixture(FILES);
  linux.git('init', '-q');
  linux.git('remote', 'add', 'origin', 'https://example.com/team/shop.git');
  linux.git('add', '.');
  expect(linux.run(['approve', '--yes']).status).toBe(0);
  const files = { ...FILES, [MANIFEST]: readFileSync(linux.path(MANIFEST), 'utf8'), 'vendor/CLAUDE.md': 'PLANTED' };
  const write = (path) => ({ tool: 'Write', input: { file_path: path, content: 'new' } });
  const tools = [
    write('c:\\work\\shop\\FROZEN\\b.txt'),
    write('/c/work/shop/frozen/c.txt'),
    write('c:/work/shop/DB/b.sql'),
    write('c:/work/shop/DB/b.sql'),
    { tool: 'Read', input: { file_path: 'C:\\Work\\Shop\\Vendor\\a.js' } },
  ];

  const windows = windowsMachine();
  const { requests, report } = windows.run(SCRIPT, { files, flags: ['--keep', '--no-mod', '--gate', 'block'], tools });

  // keep sends the rule before the Write, and Claude Code sends its own copy after it.
  expect(requests.map((request) => times(request, 'DB-RULE'))).toEqual([0, 0, 0, 1, 2, 2]);
  expect(['ROOT-TEXT', 'PATH-BAN', 'PLANTED'].map((text) => times(requests.at(-1), text))).toEqual([1, 2, 0]);
  const written = ['frozen/b.txt', 'frozen/c.txt', 'db/b.sql'].map((name) => windows.path(`C:/work/Shop/${name}`));
  expect(written.map((path) => existsSync(path))).toEqual([false, false, true]);
  expect(report.editsWithoutRule).toEqual([]);
});
