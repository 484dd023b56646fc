import { join } from 'node:path';
import { dataDir } from '../../base/folders.js';
import { parseHookEntry } from '../../base/hook-entry.js';
import { MOD_BUNDLE, modModuleFiles } from '../../base/mod-options.js';
import { MANAGED_MOD_FOLDER, MANAGED_MOD_ID, MOD_NAME, parseModOptions, USER_MOD_ID } from '../../base/own-mod.js';
import { isInside, isSamePath } from '../../base/paths.js';
import type { LaunchContext } from '../launch-context.js';
import { writtenHooks } from '../settings/hook-schema.js';
import { readJsonFile } from '../settings/json-file.js';
import { asObject } from '../settings/keys.js';
import type { PluginCandidate } from './plugin.js';

/** Claude Code adds a tsconfig.json to a mod's folder that it watches, and macOS may add the last. */
const MOD_ENTRIES = ['.claude-plugin', 'hooks', 'tsconfig.json', '.DS_Store'];
const MANIFEST_KEYS = ['name', 'description', 'defaultEnabled'];

/** The data folder that commands use, and those that the user's own entries name. None is in the project. */
function dataFolders({ settings, home, root, machine }: LaunchContext): string[] {
  const named = settings
    .filter(({ layer }) => layer === 'user' || layer === 'local')
    .flatMap(({ data }) => writtenHooks(asObject(data.hooks)))
    .flatMap(({ handler }) => parseHookEntry(handler)?.data ?? []);
  return [dataDir(home, machine.env), ...named].filter((folder) => isInside(home, root) || !isInside(folder, root));
}

/** Whether a folder has the module of the hooks in one of the user's data folders, and starts their helper. */
function isUsersCopy(context: LaunchContext, root: string): boolean {
  const { files, configDir } = context;
  const options = parseModOptions(files.read(join(root, 'hooks', 'options.js')));
  if (!options || !isSamePath(root, join(configDir, 'skills', MOD_NAME))) return false;
  if (!dataFolders(context).includes(options.data) || options.hooks !== join(options.data, 'hooks')) return false;
  const bundle = files.read(join(options.hooks, MOD_BUNDLE));
  if (bundle === undefined) return false;
  return Object.entries(modModuleFiles(bundle, options)).every(([name, text]) => files.read(join(root, name)) === text);
}

function isManagedCopy({ files, managedDir }: LaunchContext, root: string): boolean {
  const folder = join(managedDir, 'briefed', 'hooks', MANAGED_MOD_FOLDER);
  return isSamePath(files.realPathSoFar(root), files.realPathSoFar(folder));
}

/** Whether the plugin has a mod and nothing else: no skill, agent, command hook or server. */
function hasOnlyMod({ files }: LaunchContext, root: string): boolean {
  const keysOf = (path: string): string[] => Object.keys(readJsonFile(files, join(root, path))?.data ?? {});
  return (
    files.list(root).every(({ name }) => MOD_ENTRIES.includes(name)) &&
    keysOf('.claude-plugin/plugin.json').every((key) => MANIFEST_KEYS.includes(key)) &&
    keysOf('hooks/hooks.json').every((key) => key === 'modules' || key === 'description')
  );
}

/** Whether a plugin is briefed's mod as `init` installs it. Its code is trusted like that of the hooks beside it. */
export function isOwnMod(context: LaunchContext, { id, root }: PluginCandidate): boolean {
  if (root === undefined) return false;
  const isCopy =
    id === USER_MOD_ID ? isUsersCopy(context, root) : id === MANAGED_MOD_ID && isManagedCopy(context, root);
  return isCopy && hasOnlyMod(context, root);
}
