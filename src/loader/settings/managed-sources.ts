import type { DevicePolicy, Machine } from '../host.js';
import type { HostFiles } from '../host-files.js';
import { managedSettingsPaths, parseSettings, readSettings, type SettingsData, type SettingsFile } from './read.js';

// Claude Code uses the first managed source that sets a policy: the administrator's device policy (HKLM or a macOS
// profile), then the managed files together, then the user's HKCU value.

/** These say how sources combine. A source that has nothing else sets no policy. */
const CONTROL_KEYS = ['managedSourcesBehavior', 'wslInheritsWindowsSettings'];

export function setsPolicy({ data }: SettingsFile): boolean {
  return Object.entries(data).some(([key, value]) => value !== null && !CONTROL_KEYS.includes(key));
}

export function mergesLowerSources({ data }: SettingsFile): boolean {
  return data.managedSourcesBehavior === 'merge';
}

export function outrankedMessage(source: string): string {
  return `${source} outranks this file, so Claude Code takes only "env" and a few restrictions from it.`;
}

/** Unlike an empty file, an empty registry value is an error. */
export function parseDevicePolicy({ path, text, invalid }: DevicePolicy): SettingsFile {
  const message = invalid ?? (text.trim() ? undefined : 'it is empty');
  if (!message) return parseSettings('managed', path, text);
  return { layer: 'managed', path, text, data: {}, error: { message, line: 1, isSyntaxError: true } };
}

/** Of the settings that briefed reads, those that Claude Code takes even from a source that it otherwise skips. */
function keysReadFromEverySource(data: SettingsData, selected: SettingsData): SettingsData {
  const { env, deniedMcpServers, allowManagedMcpServersOnly, allowedMcpServers } = data;
  const isLocked = allowManagedMcpServersOnly || selected.allowManagedMcpServersOnly;
  const shared: SettingsData = {
    env,
    deniedMcpServers,
    allowManagedMcpServersOnly: allowManagedMcpServersOnly || undefined,
    allowedMcpServers: isLocked && !selected.allowedMcpServers ? allowedMcpServers : undefined,
    attribution: data.attribution?.commit === '' ? { commit: '' } : undefined,
    includeCoAuthoredBy: data.includeCoAuthoredBy === false ? false : undefined,
  };
  return Object.fromEntries(Object.entries(shared).filter(([, value]) => value !== undefined));
}

/** The managed settings of a machine, highest precedence first. A policy that cannot be read is noted in `files`. */
export function readManagedSettings(files: HostFiles, { managedDir, readPolicy }: Machine): SettingsFile[] {
  const managedFiles = readSettings(files, 'managed', managedSettingsPaths(files, managedDir));
  const adminPolicy = readPolicy?.('admin');
  if (adminPolicy?.unreadable) {
    files.unreadable.set(adminPolicy.path, adminPolicy.unreadable);
    return managedFiles;
  }
  const admin = adminPolicy && parseDevicePolicy(adminPolicy);
  if (admin && setsPolicy(admin) && !mergesLowerSources(admin)) {
    const outranked = managedFiles.map((file) => ({
      ...file,
      data: keysReadFromEverySource(file.data, admin.data),
      outrankedBy: admin.path,
    }));
    return [admin, ...outranked];
  }
  const adminSources = admin ? [admin, ...managedFiles] : managedFiles;
  if (adminSources.some((source) => setsPolicy(source) || source.error)) return adminSources;

  const userPolicy = readPolicy?.('user');
  if (userPolicy?.unreadable) files.unreadable.set(userPolicy.path, userPolicy.unreadable);
  const user = userPolicy && parseDevicePolicy(userPolicy);
  // A malformed value of the user's is ignored, where an administrator's stops Claude Code.
  return user && setsPolicy(user) ? [...adminSources, user] : adminSources;
}
