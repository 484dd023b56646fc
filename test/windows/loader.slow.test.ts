import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { allDifferences } from '../../conformance/rig/prediction.mjs';
import { runJobs } from '../../conformance/windows/jobs.mjs';
import { PACKAGE } from '../support/fixture.js';
import { needsWine } from '../support/windows.js';

const CASES = new URL('../../conformance/windows/cases/', import.meta.url);

needsWine();

test('explain agrees with every recording of Claude Code for Windows', () => {
  const names = readdirSync(CASES);
  const cases = names.map((name) => JSON.parse(readFileSync(new URL(name, CASES), 'utf8')));
  const found = allDifferences(PACKAGE, cases).flatMap((list, index) => list.map((each) => `${names[index]}: ${each}`));
  expect(names).not.toEqual([]);
  expect(found).toEqual([]);
});

test("explain gives the size of Claude Code's own part with and without Git Bash", () => {
  const commands = ['opus', 'claude-opus-4-7', 'claude-sonnet-4-6'].map((model) => [
    'explain',
    '--json',
    '--model',
    model,
  ]);
  const files = { 'C:/repo/a.txt': '' };
  const [without, withGitBash] = runJobs([
    { testCase: { cwd: 'C:\\repo', files }, commands },
    {
      testCase: { cwd: 'C:\\repo', files: { ...files, 'C:/Program Files/Git/bin/bash.exe': '' } },
      commands: [commands[0]],
    },
  ]).map((results) => results.map(({ json }) => json.breakdown.builtIn));
  expect(without).toEqual([21_000, 31_000, 22_000]);
  expect(withGitBash).toEqual([19_000]);
});

test('why and check know that a name in another case loads on Windows only', () => {
  const files = { 'C:/work/Shop/claude.md': '@/c/work/shop/a.md\n', 'C:/work/Shop/a.md': 'Imported.\n' };
  const commands = [
    ['why', 'claude.md', '--json'],
    ['check', '--json'],
  ];
  const [[why, check]] = runJobs([{ testCase: { cwd: 'c:\\work\\shop', files }, commands }]);
  expect(why.json).toMatchObject({ status: 'loaded', skipped: [], failedImports: [] });
  expect(check.json.findings.map(({ message }) => message)).toEqual([
    'It loads here, where letter case is ignored, but not on a system such as Linux.',
  ]);
});
