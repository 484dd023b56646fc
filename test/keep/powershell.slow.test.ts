import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bash, drive, read, VERSIONS } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { CONFIG, keepRoutes, lastOf, times } from '../support/keeping.js';
import { needs } from '../support/needs.js';
import { needsPowerShell, powershell } from '../support/powershell.js';

needs('bwrap');
needs('ssh-keygen');
needsPowerShell();

const RULE = '.claude/rules/db.md';
const FORBID = [
  { push: 'main', reason: 'PUSH-BAN' },
  { path: 'frozen/**', reason: 'PATH-BAN' },
];
const files = {
  [CONFIG]: { json: { forbid: FORBID } },
  [RULE]: scoped('db/**', 'DB-RULE'),
  'db/a.sql': 'old',
  'frozen/a.txt': 'old',
};
const setup = [
  'git init -q --bare /remote && cd /repo && git init -q -b main && git remote add origin /remote',
  'cd /repo && git add -A && git commit -qm First',
];
const driveWith = (before, tools, version) =>
  drive({ powershell: true, files, setup, before, steps: [{ tools }] }, version);
const content = (run, name) => readFileSync(run.path(`/repo/${name}`), 'utf8').trim();

describe.each(keepRoutes())('keep with $flag', ({ before }) => {
  test.each(VERSIONS)('with Claude Code %s, forbid and keep apply to the PowerShell tool', (version) => {
    const change = powershell('Set-Content db/a.sql new');
    const tools = [
      powershell('git push origin main'),
      powershell('git push origin HEAD:topic; Set-Location frozen'),
      powershell('Remove-Item a.txt'),
      bash('cd /repo'),
      change,
      change,
    ];
    const run = driveWith(before, tools, version);
    expect(['PUSH-BAN', 'PATH-BAN'].map((reason) => times(lastOf(run), reason))).toEqual([1, 1]);
    expect(run.requests.map((request) => times(request, 'DB-RULE'))).toEqual([0, 0, 0, 0, 0, 1, 1]);
    expect(run.list('/remote/refs/heads')).toEqual(['topic']);
    expect([content(run, 'frozen/a.txt'), content(run, 'db/a.sql')]).toEqual(['old', 'new']);
    expect(run.json('report').editsWithoutRule).toEqual([]);
  });

  test('forbid applies to the command of a Monitor call', () => {
    const monitor = { tool: 'Monitor', input: { command: 'rm frozen/a.txt', description: 'watch', timeout_ms: 1000 } };
    const run = driveWith(before, [monitor]);
    expect([times(lastOf(run), 'PATH-BAN'), content(run, 'frozen/a.txt')]).toEqual([1, 'old']);
  });
});

test('without keep, the report lists what PowerShell read and changed without its rule', () => {
  const tools = [powershell('Get-Content db/a.sql | Select-Object -First 5'), powershell("'new' > db/a.sql")];
  const run = driveWith('briefed init', tools);
  expect([times(lastOf(run), 'DB-RULE'), content(run, 'db/a.sql')]).toEqual([0, 'new']);
  const { editsWithoutRule, readsWithoutRule } = run.json('report');
  for (const missed of [editsWithoutRule, readsWithoutRule]) expect(JSON.stringify(missed)).toContain(RULE);
});

test('the gate keeps out a rule that PowerShell has changed, and lets it read files, which loads nothing', () => {
  const before = `ssh-keygen -q -t ed25519 -N '' -f /home/dev/key; briefed trust /home/dev/key.pub
    briefed approve --yes --key /home/dev/key; briefed init --keep --no-mod --gate block`;
  const tools = [
    powershell(`Add-Content ${RULE} ('PLANTED' + '-TEXT')`),
    powershell("(Get-Content db/a.sql) + '-shown'"),
    read('db/a.sql'),
  ];
  const run = driveWith(before, tools);
  expect(content(run, RULE)).toContain('PLANTED-TEXT');
  expect([times(lastOf(run), 'old-shown'), times(lastOf(run), 'PLANTED-TEXT')]).toEqual([1, 0]);
});
