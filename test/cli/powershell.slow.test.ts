import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandInFolder, quoteForUser } from '../../src/base/shell/quote.js';
import { CLI, fixture, PACKAGE } from '../support/fixture.js';
import { needs } from '../support/needs.js';
import { needsPowerShell } from '../support/powershell.js';
import { npmShim, runPowerShell } from '../support/shells.js';

const WORDS = [
  ...['src/a.ts', 'C:\\work\\shop', 'C:\\My Files\\a.md', '\\\\server\\share', "it's", 'it’s ‘so’', '“x”', '日本語'],
  ...['@scope/name', 'a@b', '#a', 'CLAUDE.md#Set up', 'a,b', '$x', '$(x)', 'a`b', 'a;b', 'a&b', 'a|b', '<a>', '(a)'],
  ...['src/**/*.{ts,tsx}', '[ab]', '50%', '--', '--to', '-a.b', '-a:b', '1kb', '007', '1.10', '0x10', '.5', '12'],
];
const PRINT_ARGUMENTS = 'console.log(JSON.stringify(process.argv.slice(2)))';
const jsonLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A machine whose PowerShell finds `briefed` as it does after npm has installed it on Windows. */
function powerShellMachine(files) {
  const machine = fixture({ ...files, '~/bin/briefed.ps1': npmShim(CLI) });
  const env = { ...machine.env, PATH: machine.path('~/bin') + delimiter + machine.env.PATH };
  // PowerShell 5.1 passes arguments to programs in the way that PowerShell 7 calls Legacy.
  const pwsh = (lines, passing = 'Legacy') => {
    machine.write({ '~/script.ps1': [`$PSNativeCommandArgumentPassing = '${passing}'`, ...lines].join('\n') });
    return runPowerShell(machine.path('~/script.ps1'), { cwd: machine.cwd, env });
  };
  return { ...machine, pwsh };
}

describe('Bash', () => {
  needs('bash');

  test('gives a program the words that were quoted for it', () => {
    const { cwd, env, home } = fixture({ 'print.cjs': PRINT_ARGUMENTS });
    const words = [...WORDS, 'say "hi"', ''];
    const line = `node print.cjs ${[...words, '~/a $b'].map((word) => quoteForUser(word, 'bash')).join(' ')}`;
    const { stdout } = spawnSync('bash', ['-c', line], { cwd, env, encoding: 'utf8' });
    expect(JSON.parse(stdout)).toEqual([...words, `${home}/a $b`]);
  });
});

describe('PowerShell', () => {
  needsPowerShell();

  test("gives a program the words that were quoted for it, directly and through npm's script", () => {
    const { pwsh, write, path, home } = powerShellMachine({ 'print.cjs': PRINT_ARGUMENTS });
    write({ '~/bin/print-arguments.ps1': npmShim(path('print.cjs')) });
    const quoted = [...WORDS, '~/a $b `“c”'].map((word) => quoteForUser(word, 'powershell'));
    const words = quoted.join(' ');
    const calls = [`node print.cjs ${words}`, `print-arguments ${words}`];
    const { stdout, stderr } = pwsh([...calls, "$PSNativeCommandArgumentPassing = 'Standard'", ...calls]);
    expect(stderr).toBe('');
    const expected = [...WORDS, `${home}/a $b \`“c”`];
    expect(jsonLines(stdout)).toEqual([expected, expected, expected, expected]);
  });

  test('runs a command in a folder, and not at all when the folder is gone', () => {
    const { pwsh, path } = powerShellMachine({ "it's [a]/a.txt": '' });
    const line = (folder) => commandInFolder(path(folder), "node -p 'process.cwd()'", 'powershell');
    expect(pwsh([line("it's [a]"), line('gone')]).stdout.trim()).toBe(path("it's [a]"));
  });

  test('runs the remedy that check prints there', () => {
    const steps = Array.from(
      { length: 40 },
      (_, index) => `${index + 1}. Rotate the widget number ${index} by a quarter turn, and note its angle.`,
    );
    const { pwsh, path, git } = powerShellMachine({
      'CLAUDE.md': `# Shop\n\nUse tabs.\n\n## How to release Jo's "big $one", twice\n\n${steps.join('\n')}\n`,
    });
    git('init', '-q');
    const { stdout, stderr } = pwsh([
      '$findings = (briefed check --json | ConvertFrom-Json).findings',
      "$remedy = ($findings | Where-Object code -eq 'could-be-skill').remedy -replace '^.*?run: '",
      '$remedy',
      'Invoke-Expression $remedy',
    ]);
    expect(stdout + stderr).toContain(
      "briefed trim --move 'CLAUDE.md#How to release Jo''s ”big $one”, twice' --to skill",
    );
    expect(readFileSync(path('CLAUDE.md'), 'utf8')).not.toContain('Rotate the widget');
  });

  /** The lines of a guide's shell blocks, in the sections whose numbers are given. */
  function guideCommands(guide, sections) {
    const parts = readFileSync(join(PACKAGE, 'docs/guides', guide), 'utf8').split(/^## /m);
    return sections
      .flatMap((number) => [...parts[number].matchAll(/^```sh\n(.*?)^```/gms)])
      .flatMap(([, block]) => block.trim().split('\n'));
  }

  test('runs the commands of the guides for trim and CI', () => {
    const { pwsh, git } = powerShellMachine({
      'CLAUDE.md': '# Shop\n\nUse tabs.\n\n## Database\n\nName tables in the plural.\n',
      'db/schema.sql': '',
    });
    git('init', '-q', '-b', 'main');
    git('add', '-A');
    git('commit', '-qm', 'Start');
    git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    // The guides say to add --yes where there is no terminal.
    const commands = [...guideCommands('trim.md', [2, 3, 4, 5, 7, 8]), ...guideCommands('ci.md', [1, 2, 3, 4])].map(
      (line) => line.replace(/^(briefed approve|briefed trim --target 50%) +#/, '$1 --yes #'),
    );
    const { stdout } = pwsh(commands.flatMap((line) => [line, '"exit code $LASTEXITCODE"']));
    const codes = [...stdout.matchAll(/^exit code (.*)$/gm)].map(([, code], index) => `${code}: ${commands[index]}`);
    expect(codes).toEqual(commands.map((line) => `0: ${line}`));
    expect(git('ls-files')).toContain('.claude/rules/database.md');
  });

  test('the guides use no syntax that PowerShell 5.1 lacks', () => {
    const all = [
      ...guideCommands('trim.md', [1, 2, 3, 4, 5, 6, 7, 8]),
      ...guideCommands('ci.md', [1, 2, 3, 4]),
      ...guideCommands('company.md', [1, 5, 9]).filter((line) => !line.includes('briefedctl')),
    ];
    expect(all.filter((line) => /&&|\|\||<|^\w+=|\\$| -- |''/.test(line))).toEqual([]);
  });

  test('a checkpoint that PowerShell 5.1 has saved is read', () => {
    const { pwsh, path, run } = powerShellMachine({});
    expect(run(['ledger', 'new']).status).toBe(0);
    const { stdout, stderr } = pwsh([
      '[Console]::OutputEncoding = [Text.Encoding]::GetEncoding(437)',
      'briefed ledger checkpoint | Out-File -Encoding unicode held.txt',
      'briefed ledger verify --checkpoint held.txt',
      '"exit code $LASTEXITCODE"',
    ]);
    expect(readFileSync(path('held.txt'), 'utf16le')).toContain('ΓÇö briefed/');
    expect(stdout + stderr).toContain('exit code 0');
  });
});
