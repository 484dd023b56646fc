import { basename, dirname, join, resolve } from 'node:path';
import { compareText, unique } from '../../base/collections.js';
import { restrictedMode } from '../settings/modes.js';
import { pluginOnlySetting } from '../settings/switches.js';
import { withDependenciesChecked } from './dependencies.js';
import {
  disabledByEntry,
  type EnabledEntry,
  enabledEntries,
  foldersInVariable,
  isProjectTrusted,
  pluginSettings,
  TRUST_REMEDY,
} from './environment.js';
import { marketplacePlugins } from './installed.js';
import { MANIFEST_PATH, readPlugin } from './manifest.js';
import { offInMode, sourceLeftOut } from './off-reason.js';
import {
  isSkipped,
  type Plugin,
  type PluginCandidate,
  type PluginEnvironment,
  type PluginProblem,
  type PluginSet,
  skipIf,
  splitPluginId,
} from './plugin.js';
import { policyProblem } from './policy.js';

type Entries = Map<string, EnabledEntry>;

const DEFAULT_COMPONENTS = ['.claude-plugin', 'skills', 'commands', 'agents', 'hooks', 'SKILL.md', '.mcp.json'];

/** Reads a plugin that needs no entry in `enabledPlugins`, although an entry can switch it on or off. */
function readUnlisted(
  { files, claudeCode }: PluginEnvironment,
  entries: Entries,
  found: Pick<Plugin, 'root' | 'origin' | 'scope'>,
): PluginCandidate {
  const read = readPlugin(files, { ...found, id: '', name: basename(found.root) }, claudeCode);
  const id = `${read.name}@${found.origin === 'flag' ? 'inline' : 'skills-dir'}`;
  const entry = entries.get(id);
  return skipIf({ ...read, id, enabledBy: entry?.isEnabled ? entry.file.path : undefined }, ({ manifest }) => {
    if (entry) return entry.isEnabled ? undefined : disabledByEntry(id, entry);
    if (manifest?.data.defaultEnabled !== false) return undefined;
    const remedy = `Add "${id}": true to "enabledPlugins".`;
    return { cause: 'disabled', reason: 'its manifest has "defaultEnabled": false', remedy, by: manifest.file.path };
  });
}

/** `--plugin-dir` names a plugin, or a folder of plugins. */
function rootsInFlagFolder({ files }: PluginEnvironment, folder: string): string[] {
  if (DEFAULT_COMPONENTS.some((name) => files.stat(join(folder, name)))) return [folder];
  const children = files.list(folder).map(({ name }) => join(folder, name));
  const roots = children.filter((child) => files.isFile(join(child, MANIFEST_PATH))).sort(compareText);
  return roots.length > 0 ? roots : [folder];
}

function flagPlugins(environment: PluginEnvironment, entries: Entries): PluginCandidate[] {
  const { files, cwd, options } = environment;
  const folders = unique([
    ...(options.pluginDirs ?? []).map((folder) => resolve(cwd, folder)),
    ...foldersInVariable(environment, 'CLAUDE_CODE_PLUGIN_DIRS'),
  ]);
  const problemOf = ({ root, name }: Plugin): PluginProblem | undefined => {
    const remedy = 'Give the folder of the plugin.';
    if (files.isFile(root))
      return {
        cause: 'archive',
        reason: 'briefed does not read archives',
        remedy: 'Unpack it, and give the folder.',
        by: root,
      };
    if (!files.isDirectory(root))
      return { cause: 'not-installed', reason: 'its folder does not exist', remedy, by: root };
    const [, lock] =
      [...entries].find(([id, { file }]) => file.layer === 'managed' && splitPluginId(id).name === name) ?? [];
    const reason = 'the managed settings name a plugin of the same name';
    return lock && { cause: 'blocked', reason, remedy: 'Give this copy another name.', by: lock.file.path };
  };
  return folders
    .flatMap((folder) => rootsInFlagFolder(environment, folder))
    .map((root) => skipIf(readUnlisted(environment, entries, { root, origin: 'flag', scope: 'User' }), problemOf));
}

function skillsFolderProblem(environment: PluginEnvironment, { scope, root }: Plugin): PluginProblem | undefined {
  const { files, settings, sources } = environment;
  const source = scope === 'User' ? 'user' : 'project';
  if (!sources.has(source)) return sourceLeftOut(source);
  // Claude Code looks for this name in the folder's listing, so its case counts even where the disk ignores case.
  if (!files.list(root).some(({ name }) => name === dirname(MANIFEST_PATH))) {
    const reason = 'the name of its .claude-plugin folder is not in lower case';
    return { cause: 'invalid', reason, remedy: 'Rename the folder to .claude-plugin.', by: join(root, MANIFEST_PATH) };
  }
  const pluginOnly = pluginOnlySetting(settings, 'skills');
  if (pluginOnly) {
    const reason = '"strictPluginOnlyCustomization" in the managed settings switches skills folders off';
    return { cause: 'blocked', reason, remedy: 'Install it from a marketplace.', by: pluginOnly.source };
  }
  const blocked = policyProblem(settings, { source: 'skills-dir' });
  if (blocked || scope === 'User' || isProjectTrusted(environment)) return blocked;
  return { cause: 'untrusted', reason: 'it is in a project that is not trusted yet', remedy: TRUST_REMEDY };
}

/** Only the user's skills folder and that of the starting folder are searched, each in the disk's order. */
function skillsFolderPlugins(environment: PluginEnvironment, entries: Entries): PluginCandidate[] {
  const { files, configDir, cwd } = environment;
  const userFolder = join(configDir, 'skills');
  return unique([userFolder, join(cwd, '.claude', 'skills')]).flatMap((folder) => {
    const scope = folder === userFolder ? 'User' : 'Project';
    return files
      .list(folder)
      .filter(({ name }) => !name.startsWith('.') && files.isFile(join(folder, name, MANIFEST_PATH)))
      .map(({ name }) =>
        readUnlisted(environment, entries, { root: join(folder, name), origin: 'skills-folder', scope }),
      )
      .map((candidate) => skipIf(candidate, (plugin) => skillsFolderProblem(environment, plugin)));
  });
}

/** `--plugin-dir` hides an installed plugin of its name. Any earlier plugin hides one in a skills folder, even if it is disabled. */
function hiddenProblem(plugin: Plugin, earlier: PluginCandidate[]): PluginProblem | undefined {
  const hider = earlier.find((other) => {
    if (other.name !== plugin.name) return false;
    if (other.origin === 'flag') return plugin.origin !== 'flag' && !isSkipped(other);
    const isPresent = !isSkipped(other) || (other.problem.cause === 'disabled' && other.entry !== undefined);
    return plugin.origin === 'skills-folder' && isPresent;
  });
  if (!hider) return undefined;
  const reason = `${hider.id} has the same name, and takes precedence`;
  return { cause: 'hidden', reason, remedy: 'Rename or remove one of the two.', by: hider.root };
}

/** Finds every plugin that is named or present, in load order, and decides which of them load. */
export function resolvePlugins(environment: PluginEnvironment): PluginSet {
  const settings = pluginSettings(environment);
  const entries = enabledEntries(settings);
  const found = [
    ...flagPlugins(environment, entries),
    ...marketplacePlugins(environment, settings, entries),
    ...skillsFolderPlugins(environment, entries),
  ];
  const candidates = withDependenciesChecked(
    found.map((candidate, index) => skipIf(candidate, (plugin) => hiddenProblem(plugin, found.slice(0, index)))),
  );
  const loaded = candidates.filter((candidate): candidate is Plugin => !isSkipped(candidate));
  const mode = restrictedMode(environment);
  if (!mode) return { loaded, skipped: candidates.filter(isSkipped), enabled: loaded };
  const problem = offInMode(mode, 'plugins');
  return { loaded: [], skipped: candidates.map((candidate) => ({ ...candidate, problem })), enabled: loaded };
}
