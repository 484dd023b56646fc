import { expect, test } from 'vitest';
import { hookMissesPowerShell } from '../../../src/predict/checks/hook-misses-powershell.js';
import { hookNeverRuns } from '../../../src/predict/checks/hook-never-runs.js';
import { hookOutputDropped } from '../../../src/predict/checks/hook-output-dropped.js';
import { needsHook } from '../../../src/predict/checks/needs-hook.js';
import { problemsOf } from '../../support/problems.js';

const ON = { env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: '1' } };
const settings = (json) => ({ '.claude/settings.json': { json } });
const guards = (...matchers) => ({
  hooks: { PreToolUse: matchers.map((matcher) => ({ matcher, hooks: [{ type: 'command', command: 'true' }] })) },
});
const inPowerShell = (command) =>
  settings({ hooks: { Stop: [{ hooks: [{ type: 'command', shell: 'powershell', command }] }] } });

test.each([
  [{ ...ON, ...guards('Bash') }, 1],
  [{ ...ON, ...guards('Edit|Bash', '*') }, 1],
  [{ permissions: { allow: ['PowerShell(git *)'] }, ...guards('Bash') }, 1],
  [guards('Bash'), 0],
  [{ ...ON, ...guards('Bash|PowerShell') }, 0],
  [{ ...ON, ...guards('Bash', 'PowerShell') }, 0],
  [{ ...ON, ...guards('Edit', '*', undefined) }, 0],
  [{ ...ON, permissions: { deny: ['PowerShell'] }, ...guards('Bash') }, 0],
])('%j has %i hooks that miss PowerShell', (json, count) => {
  expect(problemsOf(hookMissesPowerShell, settings(json)).found).toHaveLength(count);
});

test("the project's switch for the PowerShell tool outranks the user's", () => {
  const user = { '~/.claude/settings.json': { json: { env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: '0' } } } };
  const files = { ...user, ...settings({ ...ON, ...guards('Bash') }) };
  expect(problemsOf(hookMissesPowerShell, files, { personal: true }).found).toHaveLength(1);
});

test.each([
  [{}, ['Bash(git push *)'], 0],
  [ON, ['Bash(git push *)'], 1],
  [ON, ['PowerShell(git push *)'], 1],
  [ON, ['Bash(git push *)', 'PowerShell(git push *)'], 0],
])('with %j, the deny rules %j leave %i bans unenforced', (more, deny, count) => {
  const files = { 'CLAUDE.md': 'Never push to main.', ...settings({ ...more, permissions: { deny } }) };
  expect(problemsOf(needsHook, files).found).toHaveLength(count);
});

test.each([
  ['& "$env:CLAUDE_PROJECT_DIR/hooks/there.ps1"', []],
  ['& "$env:CLAUDE_PROJECT_DIR\\hooks\\there.ps1"', []],
  ['.\\hooks\\there.ps1', []],
  ['& "$env:CLAUDE_PROJECT_DIR/hooks/gone.ps1"', ['script-missing']],
  ['.\\hooks\\gone.ps1', ['script-missing']],
  ['if (Test-Path hooks/gone.ps1) { & ./hooks/gone.ps1 }', []],
  ['& "$CLAUDE_PROJECT_DIR/hooks/there.ps1"', ['variable']],
])('the PowerShell hook %s has the faults %j', (command, causes) => {
  const { problems } = problemsOf(hookNeverRuns, { ...inPowerShell(command), 'hooks/there.ps1': '' });
  expect(problems.map(({ facts }) => facts.cause)).toEqual(causes);
});

test.each([
  ["Write-Output 'Remember to run the tests.'", 1],
  ["Write-Output 'Remember to run the tests.' > note.log", 0],
])('the PowerShell Stop hook %s has %i outputs that are dropped', (command, count) => {
  expect(problemsOf(hookOutputDropped, inPowerShell(command)).found).toHaveLength(count);
});
