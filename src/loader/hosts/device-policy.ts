import { mkdirSync, mkdtempSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { getOrCreate } from '../../base/collections.js';
import { removePath } from '../../base/disk.js';
import { causeOf } from '../../base/errors.js';
import { managedDir } from '../../base/folders.js';
import { orUndefined } from '../../base/or-undefined.js';
import { windowsFolder } from '../../base/system-folder.js';
import type { DevicePolicy, PolicyReader, PolicyScope } from '../host.js';

// Reads the managed settings that the operating system holds: the Windows registry, and macOS's managed preferences.

const TIMEOUT_MS = 10_000;
const HIVES: Record<PolicyScope, string> = { admin: 'HKLM', user: 'HKCU' };
const PREFERENCES_FOLDER = '/Library/Managed Preferences';
const PROPERTY_LIST = 'com.anthropic.claudecode.plist';

const QUOTED = String.raw`"(?:[^"\\]|\\[^])*"`;
/** A key's heading, or a value with its name. Quoted text can span lines, and so can a list of bytes. */
const EXPORTED_ITEM = new RegExp(String.raw`^\[.*|^(${QUOTED}|@)=(${QUOTED}|(?:.*\\\r?\n)*.*)`, 'gm');
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', 0: '\0' };

/** Runs a system program. Returns its output, or undefined if it exits with an error. Throws if it cannot be run. */
export type RunProgram = (program: string, args: string[]) => string | undefined;

/** The program gets neither the caller's folder nor its variables, since a repository controls both. */
function systemRunner(cwd: string, env: Record<string, string>): RunProgram {
  return (program, args) => {
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const options = { cwd, env, encoding: 'utf8', timeout: TIMEOUT_MS, windowsHide: true } as const;
    const { error, status, stdout } = spawnSync(program, args, options);
    if (error) throw error;
    return status === 0 ? stdout : undefined;
  };
}

/** The `Settings` value of the first key in the text of a .reg file. Undefined if that key has no such value. */
export function settingsInRegistryExport(exported: string): Omit<DevicePolicy, 'path'> | undefined {
  for (const [, name, value = ''] of [...exported.matchAll(EXPORTED_ITEM)].slice(1)) {
    if (name === undefined) break; // A subkey starts here.
    if (name.toLowerCase() !== '"settings"') continue;
    if (value.startsWith('"')) return { text: value.slice(1, -1).replace(/\\(.)/g, (_, c) => ESCAPES[c] ?? c) };
    // Types 1 and 2 are REG_SZ and REG_EXPAND_SZ.
    const bytes = /^hex\([12]\):(.*)/s.exec(value)?.[1];
    if (bytes === undefined) return { text: '', invalid: 'its type is not REG_SZ or REG_EXPAND_SZ' };
    const text = Buffer.from(bytes.replace(/[^\da-f]/gi, ''), 'hex').toString('utf16le');
    return { text: text.replace(/\0.*/s, '') };
  }
  return undefined;
}

/**
 * `reg query` prints in the console's code page, which loses characters, so the value comes from `reg export`. Both have
 * one exit code for a missing key and a refusal, and translated messages. So the parent's listing shows if the key exists.
 */
function readRegistry(scope: PolicyScope, scratchFolder: string): DevicePolicy | undefined {
  const windows = windowsFolder();
  const system = join(windows, 'System32');
  const run = systemRunner(system, { SystemRoot: windows, PATH: system });
  const reg = (...args: string[]): string | undefined => run(join(system, 'reg.exe'), args);
  const parent = `${HIVES[scope]}\\SOFTWARE\\Policies`;
  const path = `${parent}\\ClaudeCode\\Settings`;
  let folder: string | undefined;
  try {
    const listing = reg('query', parent);
    // Every Windows has the machine's Policies key, so this failure means that a policy forbids reg.exe.
    if (listing === undefined && scope === 'admin') return { path, text: '', unreadable: 'reg query failed' };
    if (!/\\Policies\\ClaudeCode\r?$/im.test(listing ?? '')) return undefined;
    mkdirSync(scratchFolder, { recursive: true, mode: 0o700 });
    folder = mkdtempSync(join(scratchFolder, 'briefed-policy-'));
    const file = join(folder, 'policy.reg');
    if (reg('export', `${parent}\\ClaudeCode`, file, '/y') === undefined)
      return { path, text: '', unreadable: 'reg export failed' };
    const value = settingsInRegistryExport(readFileSync(file, 'utf16le'));
    return value && { path, ...value };
  } catch (error) {
    return { path, text: '', unreadable: causeOf(error) };
  } finally {
    if (folder) removePath(folder, { recursive: true, force: true });
  }
}

/** A profile for one user outranks the device's. `plutil` reads both XML and binary lists, and Claude Code uses it too. */
export function readManagedPreferences(
  folder: string,
  user: string | undefined,
  run: RunProgram = systemRunner('/', {}),
): DevicePolicy | undefined {
  for (const path of [user ?? '', ''].map((name) => posix.join(folder, name, PROPERTY_LIST))) {
    if (!orUndefined(() => statSync(path).isFile())) continue;
    try {
      readFileSync(path); // plutil has one exit code for a file that it may not open and for a malformed one.
      const json = run('/usr/bin/plutil', ['-convert', 'json', '-o', '-', '--', path]);
      return json === undefined
        ? { path, text: '', invalid: 'plutil cannot convert it to JSON' }
        : { path, text: json };
    } catch (error) {
      return { path, text: '', unreadable: causeOf(error) };
    }
  }
  return undefined;
}

/**
 * Reads each of this machine's policies at most once. Undefined on Linux, and when `folder` is not the real managed
 * folder, so that a scratch `BRIEFED_MANAGED_DIR` replaces every managed source.
 * @param scratchFolder Where a temporary file may be written. The default is the system's folder for those.
 */
export function devicePolicyReader(
  folder: string,
  scratchFolder?: string,
  platform: string = process.platform,
): PolicyReader | undefined {
  if ((platform !== 'win32' && platform !== 'darwin') || folder !== managedDir({}, platform)) return undefined;
  const read: PolicyReader = (scope) => {
    const os = process.getBuiltinModule('node:os');
    if (platform === 'win32') return readRegistry(scope, scratchFolder ?? os.tmpdir());
    const user = orUndefined(() => os.userInfo().username);
    return scope === 'admin' ? readManagedPreferences(PREFERENCES_FOLDER, user) : undefined;
  };
  const results = new Map<PolicyScope, { policy?: DevicePolicy }>();
  return (scope) => getOrCreate(results, scope, () => ({ policy: read(scope) })).policy;
}
