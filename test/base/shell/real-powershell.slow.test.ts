// Compares briefed's reading of PowerShell with that of a real PowerShell for Linux, in the sandbox.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { beforeAll, describe, expect, test } from 'vitest';
import { inSandbox, layOut } from '../../../conformance/rig/sandbox.mjs';
import { parseCommandLine } from '../../../src/base/shell/commands.js';
import { shellEffectsOf } from '../../../src/base/shell/effects.js';
import { ALIASES, READ_ONLY_CMDLETS, SIGNATURES, WINDOWS_ALIASES } from '../../../src/base/shell/powershell/cmdlets.js';
import { parseScript } from '../../../src/base/shell/powershell/syntax/parser.js';
import { needs } from '../../support/needs.js';
import { needsPowerShell } from '../../support/powershell.js';

needs('bwrap');
needsPowerShell();

const OPTIONS = { shell: 'powershell', cwd: '/repo', variables: { HOME: '/home/dev' } };

const questions = [];
let answers = [];

/**
 * Has PowerShell run the script once for each input, which it gets as `$it`. Returns a function that gives what each
 * run put out. All scripts share one process, because PowerShell takes seconds to start.
 */
function askPowerShell(script, inputs) {
  const at = questions.push({ script, inputs }) - 1;
  return () => answers[at];
}

beforeAll(() => {
  const main = questions.map(
    (
      { script },
      at,
    ) => `$all = foreach ($it in [IO.File]::ReadAllText('/in/${at}.json') | ConvertFrom-Json) { & { ${script} } }
    [IO.File]::WriteAllText('/out/${at}.json', (ConvertTo-Json -Compress -Depth 9 @($all)))`,
  );
  const files = Object.fromEntries(questions.map(({ inputs }, at) => [`/in/${at}.json`, { json: inputs }]));
  files['/main.ps1'] = ['using namespace System.Management.Automation.Language', ...main].join('\n');
  const testCase = { powershell: true, files };
  const dir = layOut(testCase);
  try {
    const { status, stderr } = inSandbox(dir, testCase, [
      'pwsh',
      '-NoProfile',
      '-NonInteractive',
      '-File',
      '/main.ps1',
    ]);
    expect(status, stderr).toBe(0);
    answers = questions.map((_, at) => JSON.parse(readFileSync(join(dir, `out/${at}.json`), 'utf8')));
  } finally {
    rmSync(dir, { recursive: true });
  }
}, 100_000);

function sample(pieces, maxLength, count) {
  return fc.sample(fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength }), { numRuns: count, seed: 1 });
}

describe('cmdlet tables', () => {
  const names = [...new Set([...Object.keys(SIGNATURES), ...READ_ONLY_CMDLETS, ...Object.keys(ALIASES)])];
  const answer = askPowerShell(
    `$command = Get-Command $it
    $common = [Management.Automation.Cmdlet]::CommonParameters + [Management.Automation.Cmdlet]::OptionalCommonParameters
    @{ name = $command.Name; aliases = @((Get-Alias -Definition $it -ErrorAction Ignore).ForEach('Name'))
      parameters = @($command.Parameters.Values.Where{ $_.Name -notin $common }.ForEach{
        "$((@($_.Name) + $_.Aliases) -join '|') $($_.SwitchParameter) $($_.IsDynamic)" }) }`,
    names,
  );

  test('the tables have the names, aliases and parameters of the real cmdlets', () => {
    const real = answer();
    const rows = (list, ...flags) => list?.split(' ').map((entry) => [entry, ...flags].join(' ')) ?? [];
    const parametersOf = ({ valued, switches } = {}, isDynamic) => [
      ...rows(valued, 'False', isDynamic),
      ...rows(switches, 'True', isDynamic),
    ];
    for (const [at, name] of names.entries()) {
      expect.soft(real[at].name).toBe(name);
      expect.soft(rows(ALIASES[name]).sort(), name).toEqual(real[at].aliases.sort());
      const signature = SIGNATURES[name];
      if (!signature) continue;
      const parameters = [...parametersOf(signature, 'False'), ...parametersOf(signature.dynamic, 'True')];
      expect.soft(parameters.sort(), name).toEqual(real[at].parameters.sort());
    }
    const onLinux = real.flatMap(({ aliases }) => aliases);
    expect(
      Object.values(WINDOWS_ALIASES)
        .flatMap((list) => rows(list))
        .filter((alias) => onLinux.includes(alias)),
    ).toEqual([]);
  });
});

function describeValue(node) {
  if (node.type === 'list') return `[${node.items.map(describeValue).join(',')}]`;
  const isConstant = node.type === 'text' && node.parts.every((part) => typeof part === 'string');
  return isConstant ? node.parts.join('') : '<expression>';
}

/** The name and arguments of each command in a syntax tree. */
function commandsIn(node) {
  if (typeof node !== 'object') return [];
  const inner = Object.values(node).flatMap(commandsIn);
  if (node.type !== 'command') return inner;
  const args = node.args.map(({ parameter, value }) =>
    [parameter ?? [], value ? describeValue(value) : []].flat().join(':'),
  );
  return [[describeValue(node.name), ...args], ...inner];
}

describe('syntax trees', () => {
  const pieces = [
    ...[
      'git ',
      'a ',
      '7z ',
      '.\\a\\b.ps1 ',
      '--f=v ',
      '-x ',
      '-y:',
      'é',
      '1',
      '$v',
      '$v.p',
      '$v = ',
      '"$(b)"',
      "'q'",
      '“t”',
    ],
    ...[
      ' ',
      ' | ',
      '; ',
      '\n',
      ' && ',
      ',',
      '(c)',
      '{ d }',
      '@{k = e}',
      '@(f)',
      ' 2>&1',
      ' > o ',
      '`\n',
      ' # n\n',
      '<# n #>',
    ],
    ...['& ', '. ', ' + ', ' -eq ', '[int]', '[IO.File]::M(1)', '[0]', '@"\n$(g)\n"@', ' --% ', '!', 'return '],
    ...['if (h) { i } else { j }', 'foreach ($x in k) { l }', 'try { m } catch [E] { n }', 'do { o } while (p)'],
    ...['switch ($v) { 1 { q } default { r } }', 'function f($p = 1) { s }', 'for ($i = 0; $i -lt 2; $i++) { t }'],
  ];
  const lines = sample(pieces, 6, 600).map((parts) => parts.join(''));
  const answer = askPowerShell(
    `$errors = $null; $tree = [Parser]::ParseInput($it, [ref]$null, [ref]$errors)
    function Describe($node) {
      if ($node -is [CommandParameterAst]) {
        if ($node.Argument) { "-$($node.ParameterName):$(Describe $node.Argument)" } else { "-$($node.ParameterName)" }
      } elseif ($node -is [StringConstantExpressionAst]) { $node.Value }
      elseif ($node -is [ConstantExpressionAst]) { $node.Extent.Text }
      elseif ($node -is [ArrayLiteralAst]) { '[' + (@(foreach ($each in $node.Elements) { Describe $each }) -join ',') + ']' }
      else { '<expression>' }
    }
    @{ isValid = !$errors; commands = @(foreach ($command in $tree.FindAll({ $args[0] -is [CommandAst] }, $true)) {
      , @(foreach ($each in $command.CommandElements) { Describe $each }) }) }`,
    lines,
  );

  test('every line that PowerShell accepts is parsed, with the same commands and arguments', () => {
    const real = answer();
    const valid = lines.flatMap((line, at) => (real[at].isValid ? [{ line, commands: real[at].commands }] : []));
    expect(valid.length).toBeGreaterThan(150);
    const differences = valid.flatMap(({ line, commands }) => {
      const { script, isValid } = parseScript(line);
      // PowerShell splits the text after `--%` only when it starts the program, which the next test covers.
      const comparable = (all) =>
        all
          .map((words) => JSON.stringify(line.includes('--%') ? words[0] : words))
          .sort()
          .join();
      const pair = { line, own: comparable(commandsIn(script)), real: comparable(commands) };
      return isValid && pair.own === pair.real ? [] : [pair];
    });
    expect(differences).toEqual([]);
  });
});

describe('native arguments', () => {
  const pieces = [
    'a',
    ' ',
    ' ',
    '--f=',
    '-m',
    '-D.x',
    '"b c"',
    "'d''e'",
    '“t”',
    ',',
    '`$',
    '$HOME',
    '/',
    '\\',
    'é',
    '#',
    '007',
    ':',
    '@',
    '=',
    '>x',
  ];
  const written = [
    '-m "x" --no-verify',
    '--format=%H -- .',
    'a, b ,c',
    '~/a',
    '--% a "b c" $x;',
    "@'\n$a\n'@",
    '"$HOME`t"',
    'a `\n b',
  ];
  const random = sample(pieces, 5, 80).map((parts) => `x${parts.join('')}`);
  const lines = [...written, ...random].map((args) => `printf '<%s>' ${args}`);
  const answer = askPowerShell(`Set-Location /repo; try { (Invoke-Expression $it) -join "\`n" } catch { '' }`, lines);

  test('a program gets the arguments that PowerShell passes', () => {
    const real = answer();
    const pairs = lines.flatMap((line, at) => {
      const words = parseCommandLine(line, OPTIONS).commands[0]?.words.slice(2) ?? [];
      const isComparable = real[at] && words.every(({ known }) => known);
      return isComparable ? [{ line, own: words.map(({ text }) => `<${text}>`).join(''), real: real[at] }] : [];
    });
    expect(pairs.length).toBeGreaterThan(50);
    expect(pairs.filter(({ own, real }) => own !== real)).toEqual([]);
  });
});

describe('parameter binding', () => {
  const pieces = [
    'a',
    'b,c',
    "'d e'",
    '-Path f',
    '-Path:g',
    '-lit h',
    '-Dest i',
    '-r',
    '–Force',
    '-fo',
    '-ea Stop',
    '-Val j',
    '-Inc k',
    '-wi',
  ];
  const cmdlets = ['ri', 'Copy-Item', 'MOVE', 'Set-Content', 'Out-File', 'ren', 'gci', 'ni'];
  const lines = sample(pieces, 3, 160).map((parts, at) => [cmdlets[at % cmdlets.length], ...parts].join(' '));
  const answer = askPowerShell(
    `$command = [scriptblock]::Create($it).Ast.EndBlock.Statements[0].PipelineElements[0]
    $result = [Management.Automation.Language.StaticParameterBinder]::BindCommand($command); $bound = @{}
    foreach ($each in $result.BoundParameters.GetEnumerator()) {
      $bound[$each.Key] = @(if ($each.Value.ConstantValue -isnot [bool]) { $each.Value.Value.SafeGetValue() }) }
    @{ isValid = $result.BindingExceptions.Count -eq 0; bound = $bound }`,
    lines,
  );

  test('parameters are bound as StaticParameterBinder binds them', () => {
    const real = answer();
    expect(real.filter(({ isValid }) => isValid).length).toBeGreaterThan(40);
    for (const [at, line] of lines.entries()) {
      if (!real[at].isValid) continue;
      const { parameters } = parseCommandLine(line, OPTIONS).commands[0].cmdlet;
      const own = Object.entries(parameters).map(([name, words]) => [name, words.map(({ text }) => text)]);
      expect.soft(Object.fromEntries(own), line).toEqual(real[at].bound);
    }
  });
});

const FILES = ['a.txt', 'b.txt', 'c.log', '[id].tsx', 'db/x.sql', 'db/y.log', 'db/old/z.sql'];
const CHANGING_LINES = [
  'Set-Content a.txt new; Add-Content -Value x -Path .\\db\\x.sql; clc b.txt',
  "@'\nx\n'@ | Out-File n.txt -Encoding utf8; 1 | Tee-Object t.txt; 2 > r.txt; gl *>> s.txt",
  'ni db -Name n.sql; ni -Type Directory d; ni -Force e/f.txt',
  'ri *.txt; del -LiteralPath [id].tsx; ri c.log -WhatIf',
  "ri '`[id`].tsx'",
  'ri * -Include *.log',
  'copy a.txt n.txt; cpi b.txt, c.log db; move db/x.sql .; ren db/y.log w.log',
  'gci db -Recurse -Filter *.sql | ri',
  'gci *.txt | % { Set-Content $_.FullName new }',
  "'a.txt', 'c.log' | Remove-Item; (gi b.txt).Delete()",
  'pushd db; ri x.sql; popd; ri a.txt; sl db\\old; ri ..\\y.log',
  "cd db; [IO.File]::WriteAllText('a.txt', 'new'); [System.IO.File]::Move(\"$PWD/x.sql\", 'm.sql')",
  "foreach ($n in 'a', 'b') { ri \"$n.txt\" }; $d = 'db'; ri (Join-Path $d x.sql), ($d + '/y.log')",
  "function Drop($Path) { ri $Path }; function Unused { ri b.txt }; Drop -p a.txt; $p = @{ Path = 'c.log' }; ri @p",
  "& { ri a.txt }; iex 'ri b.txt'; & 'ri' c.log; try { ri ('db/{0}.sql' -f 'x') } finally { ri db/y.log }",
  '$env:F = "a.txt"; bash -c \'rm $F\'; rm -f *.log && mv b.txt n.txt',
  'Start-Process rm -ArgumentList x.sql -WorkingDirectory db -Wait; gi a.txt | Export-Csv e.csv',
];

describe('file changes', () => {
  const answer = askPowerShell(
    `Set-Location /repo; Get-ChildItem | Remove-Item -Recurse; $null = New-Item -Type Directory db/old
    foreach ($name in $it.files) { [IO.File]::WriteAllText("/repo/$name", $name) }
    $null = & ([scriptblock]::Create($it.line))
    $now = [IO.Directory]::GetFiles('/repo', '*', 'AllDirectories').ForEach{ $_.Substring(6) }
    @{ changed = @(($it.files + $now | Select-Object -Unique).Where{
      $_ -notin $now -or $_ -notin $it.files -or [IO.File]::ReadAllText("/repo/$_") -ne $_ }.ForEach{ "/repo/$_" }) }`,
    CHANGING_LINES.map((line) => ({ line, files: FILES })),
  );

  test('the predicted changes are the real ones', () => {
    const real = answer();
    for (const [at, line] of CHANGING_LINES.entries()) {
      const { changes, patterns, unclear } = shellEffectsOf(line, OPTIONS);
      const matched = FILES.map((name) => `/repo/${name}`).filter((path) =>
        patterns.some((each) => picomatch(each)(path)),
      );
      expect
        .soft({ changed: [...changes, ...matched].sort(), unclear }, line)
        .toEqual({ changed: real[at].changed.sort(), unclear: false });
    }
  });
});
