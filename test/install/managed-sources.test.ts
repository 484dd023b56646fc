import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { buildDropIn, defaultFleet } from '../../src/install/drop-in.js';
import { effectiveSettings } from '../../src/install/effective-settings.js';
import { hasBriefedHooks } from '../../src/install/hook-list.js';
import { managedHookBlockers } from '../../src/install/problems.js';
import {
  devicePolicyReader,
  readManagedPreferences,
  settingsInRegistryExport,
} from '../../src/loader/hosts/device-policy.js';
import { diskHost } from '../../src/loader/hosts/disk.js';
import { overlayHost } from '../../src/loader/hosts/overlay.js';
import { managedSettingText } from '../../src/loader/launch.js';
import { LaunchContext } from '../../src/loader/launch-context.js';
import { collectNotes } from '../../src/loader/notes.js';
import { SessionPolicy } from '../../src/observe/sessions/session-policy.js';
import { collectManaged } from '../../src/prove/approval/collect/machine.js';
import { LockFile } from '../../src/prove/approval/lock-file.js';

const HKLM = 'HKLM\\SOFTWARE\\Policies\\ClaudeCode\\Settings';
const HKCU = 'HKCU\\SOFTWARE\\Policies\\ClaudeCode\\Settings';
const DROP_IN = JSON.parse(buildDropIn(defaultFleet('windows'), { features: { record: 'on' } }).text);

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'briefed-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A launch on a machine with these managed sources. Each is a settings object, or the text of a registry value. */
function launch({ admin, file, user, own, adminPolicy }) {
  const root = scratchFolder();
  const policy = (path, value) =>
    value === undefined ? undefined : { path, text: typeof value === 'string' ? value : JSON.stringify(value) };
  const policies = { admin: adminPolicy ?? policy(HKLM, admin), user: policy(HKCU, user) };
  const texts = new Map([
    [join(root, 'managed', 'managed-settings.json'), JSON.stringify(file)],
    [join(root, 'home', '.claude', 'settings.json'), JSON.stringify(own)],
  ]);
  const machine = {
    host: overlayHost(diskHost, texts),
    env: {},
    home: join(root, 'home'),
    managedDir: join(root, 'managed'),
    readPolicy: (scope) => policies[scope],
  };
  return new LaunchContext(machine, { cwd: root });
}

const notesOf = (context) => [...collectNotes(context, () => ({ complete: true }))];

describe('the source that Claude Code uses', () => {
  const [admin, file, user] = ['admin', 'file', 'user'].map((claudeMd) => ({ claudeMd }));
  const merge = { managedSourcesBehavior: 'merge' };

  test.each([
    ['HKLM outranks the others', { admin, file, user }, 'admin'],
    ['even an unknown key outranks the files', { admin: { other: 1 }, file, user }, undefined],
    ['a control key alone does not', { admin: { managedSourcesBehavior: 'first-wins' }, file }, 'file'],
    ['merge adds the files', { admin: { ...merge, other: 1 }, file }, 'file'],
    ['merge never adds HKCU', { admin: { ...merge, other: 1 }, user }, undefined],
    ['a file cannot ask for a merge', { admin: { other: 1 }, file: { ...merge, ...file } }, undefined],
    ['the files outrank HKCU', { file: { other: 1 }, user }, undefined],
    ['HKCU applies below sources with no keys', { admin: {}, file: {}, user }, 'user'],
  ])('%s', (_, sources, text) => {
    expect(managedSettingText(launch(sources))[0]?.document.text).toBe(text);
  });

  test('an outranked file still supplies its env, and the notes name both sources', () => {
    const context = launch({ admin: { env: { A: 'admin' } }, file: { env: { A: 'file', B: 'file' } } });
    expect(['A', 'B'].map((name) => context.variable(name).value)).toEqual(['admin', 'file']);
    expect(notesOf(context)).toMatchObject([{ path: HKLM }, { message: expect.stringContaining(`${HKLM} outranks`) }]);
  });

  test.each(['', '{oops', '[]'])('the value %j stops Claude Code in HKLM, and is ignored in HKCU', (text) => {
    expect(notesOf(launch({ admin: text })).at(-1).message).toMatch(/^Claude Code will not start/);
    expect(launch({ user: text }).settings).toEqual([]);
  });
});

test('the managed manifest lists the policy, and the same hash for a file whether or not it is outranked', () => {
  const entries = (sources) => {
    const { machine, cwd } = launch(sources);
    const { context, bases, data } = new LockFile(machine, cwd, 'managed');
    return collectManaged({ machine, context, bases, data, previousEntries: [], named: [] }).entries;
  };
  const file = { language: 'French' };
  const [policy, ...files] = entries({ admin: { language: 'Welsh' }, file });
  expect(policy).toMatchObject({ path: HKLM, kind: 'settings' });
  expect(files).toEqual(entries({ file }));
});

describe("doctor's view", () => {
  function summary(sources) {
    const { settings, problems } = effectiveSettings(launch(sources));
    const installs = settings.filter(({ text }) => hasBriefedHooks(text)).length;
    return [installs, ...problems.map(({ severity, code, path }) => `${severity} ${code} ${path}`)];
  }

  test('a policy switches the drop-in off, and either remedy restores the hooks', () => {
    expect(summary({ admin: { model: 'opus' }, file: DROP_IN })).toEqual([0, `error managed-outranked ${HKLM}`]);
    expect(summary({ admin: { model: 'opus', managedSourcesBehavior: 'merge' }, file: DROP_IN })).toEqual([1]);
    expect(summary({ admin: DROP_IN, file: DROP_IN })).toEqual([1]);
  });

  test('the remedy for a profile is in its own syntax', () => {
    const adminPolicy = { path: '/profile.plist', text: '{"model":"opus"}' };
    const [{ remedy }] = effectiveSettings(launch({ adminPolicy, file: DROP_IN })).problems;
    expect(remedy).toContain('<key>managedSourcesBehavior</key><string>merge</string>');
  });

  test('an unreadable policy is an error, and a policy that the drop-in hides is a warning', () => {
    const adminPolicy = { path: HKLM, text: '', unreadable: 'EACCES' };
    expect(summary({ adminPolicy, file: DROP_IN })).toEqual([1, `error managed-outranked ${HKLM}`]);
    expect(summary({ user: { model: 'opus' }, file: DROP_IN })).toEqual([1, `warning settings-void ${HKCU}`]);
  });

  test.runIf(process.platform === 'linux')("the linker's trace variable is an error, even when it is empty", () => {
    const context = launch({ file: DROP_IN, own: { env: { LD_TRACE_LOADED_OBJECTS: '' } } });
    expect(managedHookBlockers(context, context.settings)).toMatchObject([{ code: 'variable', severity: 'error' }]);
  });
});

describe('a registry export', () => {
  const read = (...lines) =>
    settingsInRegistryExport(['\uFEFFWindows Registry Editor Version 5.00', '', '[KEY]', ...lines].join('\r\n'));

  test('text keeps its quotes, backslashes, line breaks and scripts', () => {
    expect(read(String.raw`"settings"="{\"a\":`, String.raw`[\"C:\\\\né日本\"]}"`)).toEqual({
      text: '{"a":\r\n["C:\\\\né日本"]}',
    });
  });

  test('REG_EXPAND_SZ is decoded, and other types are invalid', () => {
    expect(read('"Settings"=hex(2):7b,00,e5,\\', '  65,7d,00,00,00')).toEqual({ text: '{日}' });
    for (const value of ['dword:00000001', 'hex(7):7b,00,7d,00', 'hex:7b,7d'])
      expect(read(`"Settings"=${value}`).invalid).toMatch(/REG_SZ/);
  });

  test("another value's text and a subkey's value are not the policy", () => {
    expect(read('"Note"="x', String.raw`\"Settings\"=1"`, '', '[KEY\\Old]', '"Settings"="{}"')).toBeUndefined();
  });
});

test("the user's profile outranks the device's, and plutil runs only for a list that exists", () => {
  const folder = scratchFolder();
  const plutil = vi.fn(() => '{}');
  expect(readManagedPreferences(folder, 'zoë', plutil)).toBeUndefined();
  expect(plutil).not.toHaveBeenCalled();
  mkdirSync(join(folder, 'zoë'));
  for (const name of ['', 'zoë']) writeFileSync(join(folder, name, 'com.anthropic.claudecode.plist'), '');
  expect(readManagedPreferences(folder, 'zoë', plutil).path).toContain('zoë');
  expect(readManagedPreferences(folder, 'other', plutil).path).not.toContain('other');
  expect(readManagedPreferences(folder, 'zoë', () => undefined).invalid).toMatch(/plutil/);
});

test('a scratch managed folder hides the registry and the preferences', () => {
  expect(devicePolicyReader('C:\\Program Files\\ClaudeCode', undefined, 'win32')).toBeTypeOf('function');
  expect(devicePolicyReader('C:\\scratch', undefined, 'win32')).toBeUndefined();
  expect(devicePolicyReader('/scratch', undefined, 'darwin')).toBeUndefined();
});

test('hooks read the policy when a session starts and after five minutes, not for each call', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const data = scratchFolder();
  const checksumAt = (event, text) =>
    new SessionPolicy({ data, session: 's', payload: { hook_event_name: event } }, () => ({ path: HKLM, text }))
      .checksum;
  const first = checksumAt('PreToolUse', 'first');
  expect(checksumAt('PreToolUse', 'second')).toBe(first);
  expect(checksumAt('SessionStart', 'second')).not.toBe(first);
  vi.advanceTimersByTime(5 * 60_000);
  expect(checksumAt('PreToolUse', 'first')).toBe(first);
});
