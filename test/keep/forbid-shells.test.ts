import { expect, test } from 'vitest';
import { ShellLine } from '../../src/keep/forbid/shell-line.js';
import { removesWorktree } from '../../src/keep/forbid/worktree-removal.js';
import { fixture } from '../support/fixture.js';
import { refusalWith } from './support.js';

const FILES = { 'db/a.sql': '', 'src/a.ts': '', 'app/db.txt': '', 'new.sql': '' };

function refusedOf(entry, lines, tool = 'PowerShell') {
  const { cwd, home } = fixture(FILES);
  const entries = [{ reason: 'Ask first.', ...entry }];
  return lines.filter((command) => refusalWith(entries, { tool, input: { command }, cwd }, home));
}

test.each([
  [
    { path: 'db/**' },
    [
      'Set-Content db/a.sql x',
      'set-content -Value x -Pa db\\a.sql',
      "'x' > db/a.sql",
      "'x' | Out-File -FilePath db/b.sql",
      'ri db -r',
      'Remove-Item db/*.SQL',
      'Copy-Item new.sql db',
      'Move-Item db old',
      'Get-ChildItem db | Remove-Item',
      'Set-Location db; New-Item b.sql',
      '$name = "a"; Clear-Content "db/$name.sql"',
      'Set-Content "db/$(Get-Date).sql" x',
      'if (Test-Path db) { Remove-Item -Recurse db }',
      '$all = gci db; for ($i = 0; $i -lt $all.Count; $i++) { ri $all[$i] }',
      'Select-String -Path db/*.sql -Pattern x | % { Set-Content $_.Path y }',
      'gci db | sls x | select -ExpandProperty Path -Unique | ri',
    ],
    ['Get-Content db/a.sql', 'Copy-Item db/a.sql src', "Set-Content src/a.ts 'rm db/a.sql'", 'ls db # rm db/a.sql'],
  ],
  [
    { push: 'main' },
    [
      'git push origin main',
      'Set-Location app; & git push origin HEAD:main',
      'git.exe push origin "main" 2>&1',
      '$git = (Get-Command git).Source; & $git push origin main',
      'Start-Job { param($b) git push origin $b } -ArgumentList main',
    ],
    [
      'Invoke-Command { param($b) git push origin $b } -ArgumentList HEAD:topic',
      'function Show-Tree($p) { gci $p | % { $_.Name; Show-Tree $_.FullName } }; Show-Tree .',
      'git push origin HEAD:topic',
      'Write-Output "git push origin main"',
    ],
  ],
  [{ command: 'npm publish' }, ['npm publish', '& "npm.cmd" publish', 'iex "npm publish"'], ["echo 'npm publish'"]],
  [{ command: 'rm -rf' }, ['Remove-Item -Recurse -Force src', 'ri src -r -fo'], ['Remove-Item src/a.ts']],
  [{ command: 'Stop-Service' }, ['Stop-Service db', 'stop-service -Name db'], ['Get-Service db']],
  [
    { command: 'Remove-Item -Recurse' },
    ['Remove-Item -Recurse src', 'ri src -rec'],
    ['Remove-Item src/a.ts', 'Get-ChildItem -Recurse'],
  ],
])('%j applies to PowerShell', (entry, refused, allowed) => {
  expect(refusedOf(entry, [...refused, ...allowed])).toEqual(refused);
});

test('the command of a Monitor call is a Bash line', () => {
  expect(refusedOf({ path: 'db/**' }, ['tail -f log | tee db/log', 'tail -f db/a.sql'], 'Monitor')).toEqual([
    'tail -f log | tee db/log',
  ]);
});

test.each([
  ['bash', 'git worktree remove --force .', true],
  ['bash', 'cd ../.. && git worktree remove w', true],
  ['bash', 'git -C .. worktree move w x', true],
  ['bash', 'rm -rf "$(pwd)"', true],
  ['bash', 'rm -rf ../*', true],
  ['bash', 'mv ../../trees ../../old', true],
  ['powershell', 'Remove-Item -Recurse ../w', true],
  ['bash', 'git worktree remove ../other', false],
  ['bash', 'git worktree list', false],
  ['bash', 'rm -rf ./* ../other', false],
  ['bash', 'mv ../other/* .', false],
])('in %s, whether `%s` removes the worktree that it runs in is %s', (shell, line, expected) => {
  const { path, home } = fixture({ 'trees/w/a': '', 'trees/other/a': '' });
  const { commands } = new ShellLine({ shell, line }, path('trees/w'), home);
  expect(commands.some((command) => removesWorktree(command, path('trees/w')))).toBe(expected);
});
