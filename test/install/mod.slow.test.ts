import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isBriefedHook } from '../../src/base/hook-entry.js';
import { refreshHooks } from '../../src/install/bundles.js';
import { findInstalledHooks } from '../../src/install/hook-list.js';
import { HostFiles } from '../../src/loader/host-files.js';
import { diskHost } from '../../src/loader/hosts/disk.js';
import { parseSettings } from '../../src/loader/settings/read.js';
import { loadingSettingsOf } from '../../src/prove/approval/definitions/settings.js';
import { needsPosixFiles } from '../support/needs.js';
import { LOCAL, machineWith, SHARED, script, USER } from './machine.js';

needsPosixFiles();

const MOD = '~/.claude/skills/briefed-mod';
const MANAGED = '%/managed-settings.json';
const DROP_IN = '%/managed-settings.d/50-briefed.json';
const ENFORCE = ['init', '--gate', 'enforce'];
const BOTH = [...ENFORCE, '--keep'];

/** The bundles that a settings file runs, with `?` after those on standby, and whether it enables the mod. */
function summary(text) {
  const hooks = findInstalledHooks(text);
  const bundles = new Set(hooks.map(({ bundle, isStandby }) => bundle.replace('.cjs', isStandby ? '?' : '')));
  const loads = hooks.some(({ event }) => event === 'InstructionsLoaded') ? ['loads'] : [];
  const mod = Object.entries(JSON.parse(text.trim()).enabledPlugins ?? {}).some(
    ([id, on]) => on && /^briefed-mod@/.test(id),
  );
  return [...[...bundles].filter((name) => /gate|keep/.test(name)).sort(), ...loads, ...(mod ? ['mod'] : [])].join(' ');
}

function diagnose(machine) {
  const { problems, routes } = JSON.parse(machine.run(['doctor', '--json']).stdout);
  return { codes: problems.map(({ code }) => code).filter((code) => !/exposed|closed/.test(code)), problems, routes };
}

test.each([
  undefined,
  '\uFEFF{\r\n\t"enabledPlugins": { },\r\n\t"model" : "日本語"\r\n}',
  '{"enabledPlugins":{"a@b":true,"briefed-mod@skills-dir":false},"hooks":{}}',
])('features come and go one at a time, and uninstall restores %j', (text) => {
  const { run, read, path, home } = machineWith(text === undefined ? {} : { [LOCAL]: text });
  const after = (...args) => {
    expect(run(args).status).toBe(0);
    return [summary(read(LOCAL)), existsSync(path(MOD))];
  };
  expect(after(...BOTH)).toEqual(['gate? keep? mod', true]);
  expect(after('uninstall', '--gate')).toEqual(['keep? mod', true]);
  expect(run(['init']).said).toContain('already');
  expect(after('uninstall', '--keep')).toEqual(['loads', false]);
  expect(run(['init']).said).toContain('already');
  expect(after(...ENFORCE)).toEqual(['gate? mod', true]);
  run(['uninstall']);
  expect([existsSync(path(LOCAL)) ? read(LOCAL) : undefined, readdirSync(home)]).toEqual([text, []]);
});

test('--no-mod holds until --mod, and the mod stays while another settings file enables it', () => {
  const { run, read, path, home } = machineWith();
  run([...BOTH, '--user']);
  expect(run([...BOTH, '--no-mod']).said).toMatch(
    /as command hooks.*--no-mod.*enforce acts as block.*enables the mod for the same work/,
  );
  run(['init']);
  expect(summary(read(LOCAL))).toBe('gate keep loads');
  expect(run(['init', '--mod']).said).toContain("through briefed's mod");
  run(['uninstall', '--user'], { cwd: home });
  expect([summary(read(LOCAL)), existsSync(path(MOD)), existsSync(path(USER))]).toEqual([
    'gate? keep? mod',
    true,
    false,
  ]);
  run(['uninstall']);
  expect(readdirSync(home)).toEqual([]);
});

test.each([
  ['has managed settings', ({ write }) => write({ [MANAGED]: { json: { env: { A: '1' } } } }), []],
  ['Claude Code 2.1.280 is older', ({ bin }) => script(join(bin, 'claude'), 'echo "2.1.280 (Claude Code)"'), []],
  ['already holds something else', ({ write }) => write({ [`${MOD}/SKILL.md`]: 'Mine.' }), []],
  ['committed settings cannot', ({ addDependency }) => addDependency(), ['--project']],
])('init and doctor say that command hooks are used, because: %s', (reason, prepare, flags) => {
  const machine = machineWith();
  prepare(machine);
  expect(machine.run([...ENFORCE, ...flags]).said).toContain(reason);
  expect(summary(machine.read(flags.length > 0 ? SHARED : LOCAL))).toBe('gate loads');
  expect(diagnose(machine).routes).toMatchObject([{ via: 'hooks', reason: expect.stringContaining(reason) }]);
  expect(existsSync(machine.path(`${MOD}/hooks`))).toBe(false);
});

test('doctor finds a damaged, missing, disabled or blocked mod, and init repairs it', () => {
  const machine = machineWith();
  const { run, write, read, path, data } = machine;
  run([...ENFORCE, '--user']);
  expect(diagnose(machine)).toMatchObject({ codes: [], routes: [{ features: ['enforce'], via: 'mod', works: true }] });
  const codesAfter = (damage) => {
    damage();
    const { codes } = diagnose(machine);
    run(['init', '--user']);
    return codes;
  };
  expect(codesAfter(() => write({ [`${MOD}/hooks/register.js`]: '' }))).toEqual(['mod-damaged']);
  expect(codesAfter(() => rmSync(path(MOD), { recursive: true }))).toEqual(['mod-damaged']);
  expect(codesAfter(() => write({ [USER]: read(USER).replace('dir": true', 'dir": false') }))).toEqual(['mod-off']);
  writeFileSync(join(data, 'hooks/helper.cjs'), 'throw new Error("broken")');
  expect(diagnose(machine).problems.map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/helper gave no/),
  );
  run(['init', '--user']);
  write({ [SHARED]: { json: { enabledPlugins: { 'briefed-mod@skills-dir': false } } } });
  expect(diagnose(machine).problems).toMatchObject([
    { code: 'mod-off', path: path(SHARED) },
    { code: 'nothing-approved' },
  ]);
  expect(codesAfter(() => write({ [SHARED]: '{}', [MANAGED]: { json: { model: 'opus' } } }))).toEqual(['mod-off']);
  expect([summary(read(USER)), existsSync(path(MOD))]).toEqual(['gate loads', false]);
  rmSync(path(MANAGED));
  expect(diagnose(machine).codes).toEqual(['mod-unused']);
}, 90_000);

test('doctor counts the recent sessions that ran on standby, but not its own tests', () => {
  const mark = (days) => ({ json: { at: new Date(Date.now() - days * 86_400_000) } });
  const machine = machineWith({
    '../data/state/a/standby-gate.json': mark(1),
    '../data/state/a/standby-keep.json': mark(1),
    '../data/state/b/standby-gate.json': mark(8),
    '../data/state/briefed-doctor-c/standby-gate.json': mark(0),
  });
  machine.run(ENFORCE);
  expect(diagnose(machine).problems).toMatchObject([
    { code: 'mod-standby', severity: 'warning', message: expect.stringContaining('1 session ran') },
  ]);
});

test('an upgrade of the hooks also upgrades the mod', () => {
  const { run, read, path, data } = machineWith({ 'next/mod.mjs': '// next' });
  run(ENFORCE);
  refreshHooks(data, { folder: path('next'), version: '99.0.0' });
  expect(read(`${MOD}/hooks/register.js`)).toBe('// next');
});

describe('approval', () => {
  const needsApproval = (layer, settings, data) => {
    const file = parseSettings(layer, '/repo/.claude/settings.json', JSON.stringify(settings));
    return loadingSettingsOf(new HostFiles(diskHost), file, data).length > 0;
  };

  test('what init writes needs none, and an imitation does', () => {
    const { run, read, data } = machineWith();
    run(BOTH);
    const own = JSON.parse(read(LOCAL));
    expect(['local', 'user', 'project'].map((layer) => needsApproval(layer, own, data))).toEqual([false, false, true]);
    expect(needsApproval('local', { enabledPlugins: own.enabledPlugins }, data)).toBe(true);
    expect(needsApproval('local', { ...own, enabledPlugins: { 'briefed-mod@skills-dir': false } }, data)).toBe(true);
    const [entry] = own.hooks.PreToolUse[0].hooks;
    const imitation = { ...entry, args: entry.args.with(1, 'echo text') };
    expect([isBriefedHook(entry, data), isBriefedHook(imitation, data)]).toEqual([true, false]);

    const managed = JSON.parse(run([...BOTH, '--managed', '--print']).stdout);
    const source = { source: 'directory', path: '/repo/mod' };
    const redirected = { ...managed, extraKnownMarketplaces: { 'briefed-managed': { source } } };
    expect([managed, redirected].map((each) => needsApproval('managed', each, data))).toEqual([false, true]);
    expect(needsApproval('project', managed, data)).toBe(true);
  });

  test.each([
    [[], `${MOD}/skills/extra/SKILL.md`],
    [[], `${MOD}/hooks/register.js`],
    [['--managed'], '%/briefed/hooks/managed-mod/skills/extra/SKILL.md'],
  ])('with %j, explain and the pins ignore the mod until %s is written', (flags, file) => {
    const { run, write } = machineWith({ 'CLAUDE.md': 'Be brief.' });
    run([...BOTH, ...flags]);
    const isPinnable = () => run(['approve', '--yes', '--pin', 'other@other']).said.includes('briefed-mod@');
    expect(run(['explain']).said + run(['check']).said).not.toMatch(/briefed-mod@|hook/i);
    expect(isPinnable()).toBe(false);
    write({ [file]: 'Text.' });
    expect(isPinnable()).toBe(true);
  });
});

describe('--managed', () => {
  test('one feature can be removed, and --no-mod holds', () => {
    const machine = machineWith();
    const after = (...args) => {
      expect(machine.run([...args, '--managed']).status).toBe(0);
      return summary(machine.read(DROP_IN));
    };
    expect(after(...BOTH)).toBe('gate? keep? mod');
    expect(after('uninstall', '--keep')).toBe('gate? mod');
    expect(diagnose(machine)).toMatchObject({ codes: [], routes: [{ scope: 'managed', via: 'mod', works: true }] });
    machine.write({ [MANAGED]: { json: { strictKnownMarketplaces: [] } } });
    expect(diagnose(machine).codes).toEqual(['mod-off']);
    after('init');
    machine.write({ [MANAGED]: '{}' });
    expect(diagnose(machine).codes).toEqual(['entries-outdated']);
    expect([after('init', '--no-mod'), after('init')]).toEqual(['gate loads', 'gate loads']);
    expect([after('init', '--mod'), after('uninstall', '--gate')]).toEqual(['gate? mod', 'loads']);
  });

  test('a block list that covers the mod gives command hooks', () => {
    const blockedMarketplaces = [{ source: 'pathPattern', pathPattern: '.*' }];
    const { run, read } = machineWith({ [MANAGED]: { json: { blockedMarketplaces } } });
    expect(run([...ENFORCE, '--managed']).said).toContain('because "blockedMarketplaces"');
    expect(summary(read(DROP_IN))).toBe('gate loads');
  });

  test.each([
    ['macos', '/Library/Application Support/ClaudeCode/briefed/hooks/managed-mod', true],
    ['windows', 'C:\\Program Files\\ClaudeCode\\briefed\\hooks\\managed-mod', false],
  ])('the drop-in for %s names the mod, and no list of the organisation', (platform, path, hasShell) => {
    const { stdout, said } = machineWith().run([...ENFORCE, '--managed', '--print', '--platform', platform]);
    const { env, hooks, ...others } = JSON.parse(stdout);
    expect(others).toEqual({
      extraKnownMarketplaces: { 'briefed-managed': { source: { source: 'directory', path } } },
      enabledPlugins: { 'briefed-mod@briefed-managed': true },
    });
    expect([stdout.includes('/bin/sh'), said.includes('"strictKnownMarketplaces"')]).toEqual([hasShell, true]);
  });
});
