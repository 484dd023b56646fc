import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseCommandLine } from '../../../src/base/shell/commands.js';
import { shellEffectsOf } from '../../../src/base/shell/effects.js';
import { commandMatcher } from '../../../src/base/shell/match.js';

const WINDOWS = { shell: 'powershell', cwd: 'C:\\work', variables: { HOME: 'C:\\Users\\dev' } };
const LINUX = { shell: 'powershell', cwd: '/work', variables: { HOME: '/home/dev' } };
const GIT_BASH = { ...WINDOWS, shell: 'bash' };

/** The changed paths and patterns below the working folder, then `?` if other files may change too. */
function changesOf(line, options = WINDOWS) {
  const { changes, patterns, unclear } = shellEffectsOf(line, options);
  const paths = [...changes, ...patterns].map((path) => path.replaceAll('\\', '/').replace(/^(?:C:)?\/work\//, ''));
  return [...paths, ...(unclear ? ['?'] : [])].join(' ');
}

function commandsOf(line, options = WINDOWS) {
  return parseCommandLine(line, options).commands.map(({ words }) => words.map(({ text }) => text).join(' '));
}

describe('the files that a line changes on Windows', () => {
  test.each([
    ['rm .\\db\\a.sql, b', 'db/a.sql b'],
    ['RI -r -fo -Path:dist', 'dist'],
    ['Remove-Item a -WhatIf', ''],
    ['Remove-Item a -WhatIf:$false', 'a'],
    ['Remove-Item Env:DEBUG, HKCU:\\Software\\x', ''],
    ['Remove-Item db\\*.sql', 'db/*.sql'],
    ['Remove-Item * -Include *.log -Recurse', '**/*.log'],
    ['Remove-Item -LiteralPath "[id].tsx"', '[id].tsx'],
    ['Remove-Item \\work\\a, c:/work/b, /c/work/c', 'a b C:/c/work/c'],
    ['rm ~\\a, $HOME\\b, $env:USERPROFILE\\c', 'C:/Users/dev/a C:/Users/dev/b C:/Users/dev/c'],
    ['rm $env:TEMP\\a', '?'],
    ['sc a.txt hello', 'a.txt'],
    ['sc query wuauserv', '?'],
    ['curl https://example.com -OutFile a; curl -o b https://example.com', 'a b'],
    ['git status *> $null; git log 2>&1 >> log.txt; echo x > NUL', 'log.txt'],
    ['gci db -Recurse -Filter *.sql | rm', 'db/**/*.sql'],
    ['gci -Recurse | ? Length -eq 0 | rm', '?'],
    ['gci -Recurse | % { if ($_.Length -eq 0) { rm $_ } }', '?'],
    ['if (Test-Path db) { cd db }; rm a', '?'],
    ['cd db; cd..; rm a', 'a'],
    ['Expand-Archive a.zip out', '?'],
    ['Get-Content a | Select-String x | Measure-Object', ''],
    ['.\\build.ps1 -Clean', '?'],
    ['$xml.Save("a")', 'a ?'],
    ['git rm --% "a b" c', 'a b c'],
    ['function Step($b) { & $b }; Step { Step { Step { Step { rm a } } } }', 'a'],
    ['function g { param([Parameter(ValueFromRemainingArguments)]$rest) git @rest }; g rm -f a b', 'a b'],
    ["'a b' -split ' ' | rm; 'c,d'.Split(',') | rm", 'a b c d'],
    ['$client.DownloadFile($url, "a")', 'a ?'],
    ['New-Object IO.StreamWriter("a"); New-Object -TypeName System.IO.StreamWriter -Args b, $true', 'a b'],
    ['function f($p) { rm $p; f b }; f a', 'a b ?'],
    [
      "$m = @{ A = 1 }; foreach ($k in $m.Keys) { rm $k }; @{ b = 'c' }.GetEnumerator() | % { mv $_.Key $_.Value }",
      'A b c',
    ],
    ['& "C:\\Program Files\\Git\\cmd\\git.exe" rm db\\a.sql', 'db/a.sql'],
    ['Start-Process git -ArgumentList "rm a" -WorkingDirectory db -RedirectStandardOutput out', 'out db/a'],
    ['cmd /c "cd db && del /q a.sql & echo x > b"', 'db/a.sql db/b'],
    ['cmd /c rmdir /s /q dist', 'dist'],
    ['cmd /c "for %f in (*) do del %f"', '?'],
    [`powershell -NoProfile -enc ${Buffer.from('rm a', 'utf16le').toString('base64')}`, 'a'],
    ['bash -c "rm /c/work/a"', 'a'],
    ['rm a; rm "b', 'a ?'],
    ['rm < b; rm a', 'a ?'],
  ])('%s', (line, expected) => expect(changesOf(line)).toBe(expected));
});

test.each([
  ['cd /c/work/db && rm a.sql', 'db/a.sql'],
  ['rm /c/work/db/*.sql "C:\\work\\db"/*.txt', 'db/*.sql db/*.txt'],
  ['echo x > /dev/null; git.exe -C /c/work/db rm a', 'db/a'],
  ["powershell.exe -ExecutionPolicy Bypass -Command 'ri db\\a'", 'db/a'],
  ["pwsh <<'END'\nri a\nEND", 'a'],
  ['pwsh -c "1 + 1" > a', 'a'],
  ['cmd //c del a', 'a'],
])('in Git Bash, %s', (line, expected) => expect(changesOf(line, GIT_BASH)).toBe(expected));

test('rm is a program on Linux, and an alias on Windows', () => {
  expect(changesOf('rm a b', LINUX)).toBe('a b');
  expect(parseCommandLine('rm -fo a', WINDOWS).commands[0].cmdlet).toEqual({
    name: 'Remove-Item',
    parameters: { Force: [], Path: [{ text: 'a', known: true, glob: false }] },
  });
});

test('Claude Code counts no PowerShell line as a read', () => {
  expect(shellEffectsOf('cat a.txt', LINUX).reads).toEqual([]);
});

test('a commit is found in any letter case on Windows', () => {
  expect(shellEffectsOf('Git commit -m @"\nFix it\n"@', WINDOWS).commits).toBe(true);
});

test('a program gives its output to a variable when the caller knows it', () => {
  const options = { ...WINDOWS, substitute: ([{ words }]) => (words[1].text === 'branch' ? 'main' : undefined) };
  expect(commandsOf('$b = git branch --show-current; git push origin $b', options).at(-1)).toBe('git push origin main');
});

test('hidesValues hides what the line assigns', () => {
  expect(changesOf('$key = "secret"; rm $key, $HOME\\a', { ...WINDOWS, hidesValues: true })).toBe('C:/Users/dev/a ?');
});

test.each([
  ['rm -rf', 'ri -r -fo dist', true],
  ['rm -rf', 'rm -rf dist', true],
  ['rm -rf', 'cmd /c rd /s /q dist', true],
  ['rm -r', 'rm -Force dist', false],
  ['rm -rf dist', 'Remove-Item .\\dist\\ -Recurse -Force', true],
  ['Remove-Item -Recurse', 'ri -r -fo dist', true],
  ['del -rec dist', 'Remove-Item -LiteralPath .\\DIST -Recurse', true],
  ['Remove-Item -Recurse', 'ri -Recurse:$false dist', false],
  ['Remove-Item -Recurse dist', 'ri -r build', false],
  ['Remove-Az* -Force', 'remove-azresourcegroup shop -fo', true],
  ['tee', 'Set-Content a b', false],
  ['git push --force', '& "C:\\Program Files\\Git\\cmd\\GIT.EXE" push -f', true],
  ['npm publish', 'npm.cmd publish', true],
  ['.\\deploy.ps1', '& ./deploy.ps1 -Prod', true],
  ['git push', 'Write-Host "git push"', false],
])('the pattern %s against %s gives %s', (pattern, line, expected) => {
  const written = [];
  parseCommandLine(line, { ...WINDOWS, written: (words) => written.push(words) });
  expect(written.some(commandMatcher(pattern))).toBe(expected);
});

test.each([
  ['('.repeat(5000), 'is nested too deeply'],
  [`$a = 'x'; ${'$a = "$a$a"; '.repeat(40)}`, 'expands to more than 4194304 characters'],
  [`$a = 1, 2; ${'$a = $a + $a; '.repeat(40)}`, 'has more than 50000 words'],
  ['1;'.repeat(20_001), 'takes more than 20000 steps to follow'],
])('an oversized line names its limit (%#)', (line, exceeded) => {
  expect(parseCommandLine(line, WINDOWS)).toMatchObject({ complete: false, exceeded });
});

test('no short sequence of tokens makes the parser fail', () => {
  const pieces = [
    ...' \n;|&(){}[]$@"\'`,.-=<>#:?%',
    'rm ',
    'if',
    'switch',
    'param',
    '$a',
    '-Path',
    '::',
    '--%',
    'cmd /c ',
  ];
  const lines = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(lines, (line) => parseCommandLine(line, WINDOWS).exceeded === undefined),
    { numRuns: 1000, seed: 1 },
  );
});
