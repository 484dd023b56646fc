import { posix, win32 } from 'node:path';
import { invalidArgument } from '../base/errors.js';
import { managedDir } from '../base/folders.js';
import { PROJECT_DIR } from '../base/hook-entry.js';
import { MANAGED_MARKETPLACE, MANAGED_MOD_ID, managedMarketplaceSource } from '../base/own-mod.js';
import { NO_TRANSCRIPT_VARIABLE } from '../loader/settings/switches.js';
import { type HookFeatures, hookSpecsFor } from './features.js';
import { type HookCommand, toSettingsHook } from './hook-list.js';

/**
 * `node` is where Node's installer or the system puts Node. `emptied` lists the variables that take effect before a hook
 * can clear its environment. The drop-in empties them, because only the managed `env` overrides a user's.
 */
const PLATFORMS = {
  linux: { id: 'linux', node: '/usr/bin/node', emptied: ['LD_AUDIT', 'LD_DEBUG', 'LD_LIBRARY_PATH', 'LD_PRELOAD'] },
  macos: {
    id: 'darwin',
    node: '/usr/local/bin/node',
    emptied: ['DYLD_FRAMEWORK_PATH', 'DYLD_INSERT_LIBRARIES', 'DYLD_LIBRARY_PATH'],
  },
  windows: {
    id: 'win32',
    node: 'C:\\Program Files\\nodejs\\node.exe',
    emptied: ['NODE_COMPILE_CACHE', 'NODE_ICU_DATA', 'NODE_OPTIONS', 'NODE_PATH', 'OPENSSL_CONF'],
  },
} as const;

export const DROP_IN_NAME = '50-briefed.json';

export type FleetPlatform = keyof typeof PLATFORMS;

const PLATFORM_NAMES: Partial<Record<NodeJS.Platform, FleetPlatform>> = { win32: 'windows', darwin: 'macos' };
export const THIS_PLATFORM = PLATFORM_NAMES[process.platform] ?? 'linux';

/** The machines that a drop-in is for. */
export interface Fleet {
  platform: FleetPlatform;
  managedDir: string;
  node: string;
}

export interface DropInOptions {
  features: HookFeatures;
  /** Whether to set `allowManagedHooksOnly`. */
  isExclusive?: boolean;
  /** True after `--no-mod`. The drop-in records it, so that it holds until `--mod`. */
  avoidsMod?: boolean;
  /** True if other managed settings have `strictKnownMarketplaces`, which must then list the mod's marketplace. */
  restrictsMarketplaces?: boolean;
}

/** The file that briefed adds to Claude Code's `managed-settings.d` folder. */
export interface DropIn extends Fleet, DropInOptions {
  path: string;
  /** The folder that must hold the bundles. */
  hooks: string;
  text: string;
  /** The variables that the drop-in sets to an empty string. */
  emptied: readonly string[];
  /** Whether Claude Code reads the file. False if `BRIEFED_MANAGED_DIR` names another folder than the real one. */
  isRead: boolean;
}

export function defaultFleet(platform: FleetPlatform): Fleet {
  const { id, node } = PLATFORMS[platform];
  return { platform, managedDir: managedDir({}, id), node };
}

export function managedPaths({ platform, managedDir: folder }: Omit<Fleet, 'node'>): Pick<DropIn, 'path' | 'hooks'> {
  const { join } = platform === 'windows' ? win32 : posix;
  return { path: join(folder, 'managed-settings.d', DROP_IN_NAME), hooks: join(folder, 'briefed', 'hooks') };
}

function assertValidNodePath({ platform, node }: Fleet): void {
  const pattern =
    platform === 'windows' ? /^(?:[a-z]:|\\\\.+)[\\/](?:.*[\\/])?node\.exe$/i : /^\/(?:.*\/)?node(?:js)?$/;
  const invalid = (reason: string) => invalidArgument(`Invalid Node path "${node}". ${reason}`);
  if (!pattern.test(node))
    throw invalid(`Give --node the absolute path of Node on ${platform}, such as ${PLATFORMS[platform].node}.`);
  if (platform !== 'windows' && node.includes('='))
    throw invalid('Give --node a path without "=", which env would mistake for a variable.');
}

/**
 * There is no `prependPlugins`: a managed mod runs before users' mods without it, and a list that the organisation
 * did not have before would have to name the built-in guard, or switch it off.
 */
function modSettings(hooks: string, { features, avoidsMod, restrictsMarketplaces }: DropInOptions): object {
  if (!features.mod) return avoidsMod ? { enabledPlugins: { [MANAGED_MOD_ID]: false } } : {};
  const source = managedMarketplaceSource(hooks);
  return {
    extraKnownMarketplaces: { [MANAGED_MARKETPLACE]: { source } },
    enabledPlugins: { [MANAGED_MOD_ID]: true },
    // The lists of all managed files are joined. Where there is none, this one would forbid every other marketplace.
    strictKnownMarketplaces: restrictsMarketplaces ? [source] : undefined,
  };
}

/** Whether the text of a drop-in was written with `--no-mod`. */
export function dropInAvoidsMod(text: string): boolean {
  return new RegExp(`"${MANAGED_MOD_ID}"\\s*:\\s*false`).test(text);
}

/** Builds the whole file. Nothing is merged into it, because only briefed writes the drop-in. */
export function buildDropIn(fleet: Fleet, options: DropInOptions): DropIn {
  assertValidNodePath(fleet);
  const { platform, node } = fleet;
  const { path, hooks: folder } = managedPaths(fleet);
  const emptied = [NO_TRANSCRIPT_VARIABLE, ...PLATFORMS[platform].emptied];
  const isRead = fleet.managedDir === defaultFleet(platform).managedDir;
  const command: HookCommand = {
    command: node,
    clearsEnvironment: platform !== 'windows',
    hasShell: platform !== 'windows',
    script: (bundle) => (platform === 'windows' ? win32 : posix).join(folder, bundle),
    args: ['--via', 'managed', '--cwd', PROJECT_DIR, ...(isRead ? [] : ['--managed', fleet.managedDir])],
  };
  const hooks: Record<string, unknown[]> = {};
  for (const spec of hookSpecsFor(options.features)) {
    const { event, matcher, entry } = toSettingsHook(spec, command);
    hooks[event] = [...(hooks[event] ?? []), { matcher, hooks: [entry] }];
  }
  const settings = {
    allowManagedHooksOnly: options.isExclusive || undefined,
    env: Object.fromEntries(emptied.map((name) => [name, ''])),
    ...modSettings(folder, options),
    hooks,
  };
  return { ...fleet, ...options, path, hooks: folder, emptied, isRead, text: `${JSON.stringify(settings, null, 2)}\n` };
}
