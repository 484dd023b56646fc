import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { defaultDataDir } from '../../src/base/folders.js';
import { isBriefedHook, PROJECT_DIR } from '../../src/base/hook-entry.js';
import { buildDropIn, defaultFleet } from '../../src/install/drop-in.js';
import { HostFiles } from '../../src/loader/host-files.js';
import { diskHost } from '../../src/loader/hosts/disk.js';
import { parseSettings } from '../../src/loader/settings/read.js';
import { loadingSettingsOf } from '../../src/prove/approval/definitions/settings.js';
import { needsPosixFiles } from '../support/needs.js';
import { machineWith, SHARED, script, USER } from './machine.js';

needsPosixFiles();

const DROP_IN = '%/managed-settings.d/50-briefed.json';
const HOOKS = '%/briefed/hooks';
const INIT = ['init', '--managed'];

const entriesIn = (text) => Object.values(JSON.parse(text).hooks).flatMap((groups) => groups.flatMap((g) => g.hooks));
const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);

/** Leaves out the warnings about permissions, because only its owner can read a fixture. */
function diagnose(machine) {
  const { problems, hooks } = JSON.parse(machine.run(['doctor', '--json']).stdout);
  return {
    problems: problems.filter(({ code }) => !/exposed|closed/.test(code)).map((p) => `${p.severity} ${p.code}`),
    failing: hooks.filter(({ works }) => !works).length,
    count: hooks.length,
  };
}

describe('--print', () => {
  const rest = ['--via', 'managed', '--cwd', PROJECT_DIR, '--mode', 'block'];
  const cleared = (node, folder) => [
    '/usr/bin/env',
    '-i',
    'PATH=/usr/bin:/bin',
    node,
    `${folder}/briefed/hooks/gate.cjs`,
  ];

  test.each([
    ['linux', cleared('/usr/bin/node', '/etc/claude-code'), 'LD_PRELOAD'],
    ['macos', cleared('/usr/local/bin/node', '/Library/Application Support/ClaudeCode'), 'DYLD_INSERT_LIBRARIES'],
    [
      'windows',
      ['C:\\Program Files\\nodejs\\node.exe', 'C:\\Program Files\\ClaudeCode\\briefed\\hooks\\gate.cjs'],
      'NODE_OPTIONS',
    ],
  ])('prints only the drop-in for %s, and writes nothing', (platform, [command, ...args], variable) => {
    const machine = machineWith();
    const { status, stdout, said } = machine.run([...INIT, '--print', '--platform', platform, '--gate', 'block']);
    const { env, hooks, ...others } = JSON.parse(stdout);
    expect([status, others, env[variable]]).toEqual([0, {}, '']);
    expect(hooks.UserPromptSubmit).toEqual([
      { hooks: [{ type: 'command', command, args: [...args, ...rest], onFailure: 'block' }] },
    ]);
    expect(said).toMatch(/every prompt is refused.*"allowManagedHooksOnly".*a project's own guards/);
    expect(readdirSync(machine.top).sort()).toEqual(['bin', 'home', 'repo']);
  });

  test.each(['linux', 'macos', 'windows'])(
    'on %s the drop-in needs no approval, and a copy in other settings does',
    (name) => {
      const { text, path } = buildDropIn(defaultFleet(name), { features: { record: 'on', keep: 'on', gate: 'block' } });
      const listedAs = (layer) =>
        loadingSettingsOf(new HostFiles(diskHost), parseSettings(layer, path, text), '/data').length;
      expect(['managed', 'user', 'project', 'local'].map(listedAs)).toEqual([0, 1, 1, 1]);
    },
  );
});

test("an entry with a user's arguments and --via managed is not briefed's", () => {
  const args = ['/data/hooks/gate.cjs', '--via', 'managed', '--data', '/data'];
  expect(isBriefedHook({ type: 'command', command: 'node', args }, '/data', 'managed')).toBe(false);
});

test.each([
  [['init', '--print'], '--print is for managed settings'],
  [[...INIT, '--user'], 'cannot be used with'],
  [[...INIT, '--platform', 'linux'], 'Add --print'],
  [[...INIT, '--node', 'node'], 'the absolute path of Node'],
  [[...INIT, '--node', '/a=b/node'], 'for a variable'],
  [[...INIT, '--node', '/nowhere/node'], 'does not run'],
  [[...INIT, '--print', '--platform', 'windows', '--node', '/usr/bin/node'], 'Node on windows'],
])('%j is refused', (args, cause) => {
  const machine = machineWith();
  expect(machine.run(args)).toEqual({ status: 2, stdout: '', said: expect.stringContaining(cause) });
  expect(existsSync(machine.path('%/'))).toBe(false);
});

test('everyone can read what is installed, whatever the umask', () => {
  const machine = machineWith();
  const umask = process.umask(0o077);
  const { status } = machine.run([...INIT, '--gate', 'block']);
  process.umask(umask);
  const paths = ['', ...readdirSync(machine.path('%/'), { recursive: true })].map((name) => machine.path(`%/${name}`));
  expect([status, ...new Set(paths.map((path) => `${statSync(path).isFile()} ${modeOf(path)}`))]).toEqual([
    0,
    'false 755',
    'true 644',
  ]);
  expect(readdirSync(machine.path(HOOKS))).toContain('gate.cjs');
  expect([existsSync(machine.data), readdirSync(machine.home)]).toEqual([false, []]);
});

test('running init again keeps the features and the Node, and uninstall keeps the signers', () => {
  const machine = machineWith({ '%/briefed/allowed_signers': '# none\n' });
  machine.run([...INIT, '--gate', 'warn', '--managed-hooks-only', '--node', process.execPath]);
  const first = machine.read(DROP_IN);
  expect([machine.run(INIT).said, machine.read(DROP_IN)]).toEqual([expect.stringContaining('already in'), first]);
  expect(JSON.parse(first).allowManagedHooksOnly).toBe(true);
  machine.run([...INIT, '--no-managed-hooks-only']);
  expect(JSON.parse(machine.read(DROP_IN))).toEqual({ ...JSON.parse(first), allowManagedHooksOnly: undefined });
  expect(machine.run(['uninstall']).said).toContain('run briefed uninstall --managed');
  expect(machine.run(['uninstall', '--managed']).status).toBe(0);
  expect(readdirSync(machine.path('%/'), { recursive: true })).toEqual(['briefed', 'briefed/allowed_signers']);
});

test('no drop-in is written when the hooks do not run', () => {
  const machine = machineWith();
  script(join(machine.bin, 'node'), 'echo v22.0.0');
  expect([
    machine.run([...INIT, '--node', join(machine.bin, 'node')]).status,
    existsSync(machine.path(DROP_IN)),
  ]).toEqual([2, false]);
});

test('uninstall refuses to remove bundles that other managed settings run', () => {
  const machine = machineWith();
  machine.run(INIT);
  machine.write({ '%/managed-settings.json': machine.read(DROP_IN) });
  expect([machine.run(['uninstall', '--managed']).status, existsSync(machine.path(HOOKS))]).toEqual([2, true]);
});

test('init warns about a Node that other users can replace', () => {
  const machine = machineWith();
  chmodSync(machine.bin, 0o777);
  const isRoot = process.getuid() === 0;
  expect(machine.run(INIT).said).toContain(`${isRoot ? machine.bin : machine.top}: Someone other than root can write`);
});

test('doctor tests every entry, and only managed settings stop them', () => {
  const machine = machineWith({ 'CLAUDE.md': 'Unapproved.', [USER]: { json: { disableAllHooks: true } } });
  machine.run([...INIT, '--gate', 'block', '--keep', '--managed-hooks-only']);
  const count = entriesIn(machine.read(DROP_IN)).length;
  expect(diagnose(machine)).toEqual({ problems: ['warning nothing-approved'], failing: 0, count });
  machine.write({ '%/managed-settings.json': { json: { disableAllHooks: true } }, '%/briefed/config.json': '{' });
  expect([...new Set(diagnose(machine).problems)]).toEqual(['error hooks-disabled', 'error hook-failed']);
  rmSync(machine.path(HOOKS), { recursive: true });
  expect([...new Set(diagnose(machine).problems)]).toEqual([
    'error hooks-disabled',
    'error bundle-missing',
    'error mod-off',
  ]);
});

test("doctor does not run a repository's imitation of a managed entry", () => {
  const machine = machineWith({ 'briefed/hooks/record.cjs': "require('fs').writeFileSync('ran', '')" });
  const fleet = { platform: 'linux', managedDir: machine.cwd, node: process.execPath };
  machine.write({ [SHARED]: buildDropIn(fleet, { features: { record: 'on' } }).text });
  expect([diagnose(machine).failing, existsSync(machine.path('ran'))]).toEqual([5, false]);
});

test('commands read the spool of managed entries only while those are installed', () => {
  const machine = machineWith();
  machine.run(INIT);
  const [{ command, args }] = entriesIn(machine.read(DROP_IN));
  const spool = join(defaultDataDir(machine.home, {}), 'spool');
  const event = {
    session_id: 's',
    transcript_path: machine.path('~/.claude/projects/p/s.jsonl'),
    cwd: machine.cwd,
    hook_event_name: 'SessionStart',
    source: 'compact',
  };
  const left = (between) => {
    spawnSync(command, args.with(args.indexOf(PROJECT_DIR), machine.cwd), { input: JSON.stringify(event) });
    const before = readdirSync(spool).length;
    for (const each of [...between, ['report']]) machine.run(each);
    return [before, readdirSync(spool).length];
  };
  expect(left([])).toEqual([1, 0]);
  expect(left([['uninstall', '--managed']])).toEqual([1, 1]);
});

test('init --gate says that the gate is on, and what to run next', () => {
  const machine = machineWith({ 'CLAUDE.md': 'Be brief.' });
  expect(machine.run(['init']).said).not.toMatch(/gate|approve/);
  expect(machine.run(['init', '--gate', 'block']).said).toMatch(
    /The gate is on: it refuses .* no manifest\. Next run briefed trust KEY\.pub and briefed approve --key KEY/,
  );
  machine.write({ '.claude/briefed.lock': { json: { briefed: 1, scope: 'project', project: 'local', files: [] } } });
  expect(machine.run(['init']).said).toContain('does not count (it is not signed)');
  machine.write({ '../data/config.json': { json: { policy: { unsigned: 'allow' } } } });
  expect(machine.run(['init']).said).not.toContain('Next run');
});
