import { expect, test } from 'vitest';
import { LOCAL, machineWith, SHARED } from '../install/machine.js';
import { PACKAGE } from '../support/fixture.js';
import { CONFIG } from '../support/keeping.js';
import { needsPosixFiles } from '../support/needs.js';

needsPosixFiles();

function installed(files, flags = ['--keep']) {
  const machine = machineWith(files);
  expect(machine.run(['init', ...flags]).status).toBe(0);
  return machine;
}

const problemsOf = ({ run }) => JSON.parse(run(['doctor', '--json']).stdout).problems;

test('init says whether keep is on, and doctor gives the hooks of one delivery one row', () => {
  const { run } = machineWith({});
  const inits = [[], ['--keep'], []].map((flags) => run(['init', ...flags]).said.includes('Keep is on'));
  expect(inits).toEqual([false, true, true]);
  expect(run(['doctor']).said.match(/SubagentStart.*?works/g)).toEqual([expect.stringContaining('keep.cjs (3)')]);
});

test('doctor reports a missing hook among those that share a delivery', () => {
  const machine = installed({});
  const json = JSON.parse(machine.read(LOCAL));
  json.hooks.SubagentStart.pop();
  machine.write({ [LOCAL]: { json } });
  expect(problemsOf(machine)).toMatchObject([
    { code: 'entries-outdated', message: 'This file lacks the hook for SubagentStart.' },
  ]);
});

test('an install without the hook for failed commands is reported, and init repairs it', () => {
  const machine = installed({});
  const json = JSON.parse(machine.read(LOCAL));
  delete json.hooks.PostToolUseFailure;
  machine.write({ [LOCAL]: { json } });
  expect(problemsOf(machine)).toMatchObject([
    {
      code: 'entries-outdated',
      message: 'This file lacks the hook for PostToolUseFailure.',
      remedy: 'Run briefed init.',
    },
  ]);
  machine.run(['init']);
  expect(problemsOf(machine)).toEqual([]);
});

test.each([
  [{ forbid: [{ push: 'main', reason: 'No.' }] }, ['keep-off']],
  [{ keep: { budget: 1 } }, ['keep-off']],
  [{}, []],
])('without keep, %j gives %j', (json, codes) => {
  expect(problemsOf(installed({ [CONFIG]: { json } }, [])).map(({ code }) => code)).toEqual(codes);
});

test('a forbid that cannot be read is an error that says what it stops', () => {
  const { status, said } = installed({ [CONFIG]: '{ "forbid": [' }).run(['doctor']);
  expect(status).toBe(1);
  expect(said).toMatch(/config-broken.*not valid JSON.*every change and command is refused.*cannot follow/s);
});

test('each file that cannot be sent is named, with its cause', () => {
  const keep = { always: ['a.md', 'docs/*.md', 'docs', '../out.md'], subagents: { reviewer: ['docs/barred.md'] } };
  const machine = installed({
    [CONFIG]: { json: { keep } },
    [SHARED]: { json: { claudeMdExcludes: ['**/barred.md'] } },
    ...Object.fromEntries(['a.md', 'docs/barred.md', '../out.md'].map((name) => [name, 'Text.'])),
  });
  expect(problemsOf(machine).map(({ message }) => message)).toEqual(
    [
      /names docs\/\*\.md, which is not sent\. There is no file/,
      /names docs, which is not sent\. There is no file/,
      /names \.\.\/out\.md, which is not sent\. It lies outside the starting folder/,
      /"keep.subagents" names docs\/barred\.md, which is not sent\. claudeMdExcludes has \*\*\/barred\.md/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("doctor warns when both the project and the user have keep's hooks", () => {
  const machine = installed({ 'node_modules/briefed': { link: PACKAGE } });
  const codes = () => problemsOf(machine).map(({ code }) => code);
  expect(machine.run(['init', '--project']).status).toBe(0);
  expect(codes()).not.toContain('keep-twice');
  machine.run(['init', '--project', '--keep']);
  expect(codes()).toContain('keep-twice');
});

test('doctor tests the hooks that share a delivery to subagents', () => {
  const machine = installed({ [CONFIG]: { json: { keep: { subagents: ['CLAUDE.md'] } } }, 'CLAUDE.md': 'Text.' });
  expect(problemsOf(machine)).toEqual([]);
});

test('entries that match only Bash still run, doctor says that they miss PowerShell, and init updates them', () => {
  const machine = installed({});
  const current = machine.read(LOCAL);
  const json = JSON.parse(current.replaceAll(/\|PowerShell(?:\|Monitor)?/g, ''));
  const problem = { code: 'entries-outdated', message: expect.stringContaining('do not cover the PowerShell tool') };
  machine.write({ [LOCAL]: { json } });
  expect(problemsOf(machine)).toMatchObject([{ ...problem, severity: 'warning' }]);
  machine.write({ [LOCAL]: { json: { ...json, env: { CLAUDE_CODE_USE_POWERSHELL_TOOL: '1' } } } });
  expect(problemsOf(machine)).toMatchObject([{ ...problem, severity: 'error' }]);
  machine.run(['init']);
  expect(problemsOf(machine)).toEqual([]);
  expect(JSON.parse(machine.read(LOCAL)).hooks).toEqual(JSON.parse(current).hooks);
});
