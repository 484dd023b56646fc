import { join, resolve } from 'node:path';
import { getOrCreate } from '../../base/collections.js';
import { quoteForUser } from '../../base/shell/quote.js';
import { findRepository } from '../repository.js';
import { readJsonFile } from '../settings/json-file.js';
import { asObject, asString, isString } from '../settings/keys.js';
import { SCOPE_OF_LAYER, type SettingsFile } from '../settings/read.js';
import { withDriveSpelledAs } from '../windows-paths.js';
import { disabledByEntry, type EnabledEntry, foldersInVariable, placeOfEntry, pluginsFolder } from './environment.js';
import { readPlugin } from './manifest.js';
import { entryIn, findMarketplace, type Marketplace, sourceFolderOf } from './marketplaces.js';
import {
  type Plugin,
  type PluginCandidate,
  type PluginEnvironment,
  type PluginProblem,
  type SkippedPlugin,
  splitPluginId,
} from './plugin.js';

/** The ids of these plugins have the form of a marketplace's, but they come from elsewhere. */
const RESERVED_MARKETPLACES = ['builtin', 'inline', 'skills-dir', 'synced'];

/** One record in `installed_plugins.json`. */
interface Installation {
  root: string;
  version?: string;
  /** The project that it was installed for. Absent when it is for every project. */
  project?: string;
}

function readInstallations(environment: PluginEnvironment): Map<string, Installation[]> {
  const file = readJsonFile(environment.files, join(pluginsFolder(environment), 'installed_plugins.json'));
  const parse = (record: unknown): Installation[] => {
    const { scope, installPath, projectPath, version } = asObject(record);
    if (!isString(installPath)) return [];
    const project = scope === 'project' || scope === 'local' ? asString(projectPath) : undefined;
    return [{ root: resolve(installPath), version: isString(version) ? version : undefined, project }];
  };
  return new Map(
    Object.entries(asObject(file?.data.plugins)).map(([id, records]) => [id, [records].flat().flatMap(parse)]),
  );
}

/** An installation for a project covers every folder and worktree of the same repository. */
function appliesHere({ files, cwd, repository }: PluginEnvironment, { project }: Installation): boolean {
  if (project === undefined) return true;
  const folder = withDriveSpelledAs(cwd, project);
  if (folder === cwd) return true;
  return folder !== '' && repository !== undefined && findRepository(files, resolve(folder))?.main === repository.main;
}

/** A seed folder supplies a plugin if its cache holds exactly one version. */
function seededInstallation(environment: PluginEnvironment, id: string): Installation | undefined {
  const { name, marketplace } = splitPluginId(id);
  for (const seed of foldersInVariable(environment, 'CLAUDE_CODE_PLUGIN_SEED_DIR')) {
    const folder = join(seed, 'cache', marketplace, name);
    const [only, other] = environment.files.list(folder);
    if (only && !other) return { root: join(folder, only.name), version: only.name };
  }
  return undefined;
}

function notInstalled(id: string, enabled: EnabledEntry, reason: string, remedy?: string): PluginProblem {
  const { layer } = enabled.file;
  const scope = layer === 'project' || layer === 'local' ? ` --scope ${layer}` : '';
  remedy ??= `Run claude plugin install ${quoteForUser(id)}${scope}.`;
  return { cause: 'not-installed', reason, remedy, ...placeOfEntry(id, enabled) };
}

function locatePlugin(
  environment: PluginEnvironment,
  id: string,
  enabled: EnabledEntry,
  marketplace: Marketplace | PluginProblem,
  installations: Installation[],
): PluginCandidate {
  const { files } = environment;
  const { name } = splitPluginId(id);
  const { layer, path: enabledBy } = enabled.file;
  const known = { id, name, origin: 'marketplace' as const, scope: SCOPE_OF_LAYER[layer], enabledBy };
  const installation =
    installations.find((each) => appliesHere(environment, each)) ?? seededInstallation(environment, id);
  if ('cause' in marketplace) {
    const problem = marketplace.by ? marketplace : { ...marketplace, ...placeOfEntry(id, enabled) };
    return { ...known, root: installation?.root, problem };
  }
  const entry = entryIn(marketplace, name);
  const source = entry?.data.source;
  const sourceFolder = isString(source) ? sourceFolderOf(marketplace, source) : undefined;
  const isInPlace = marketplace.isLocal && isString(source);
  const root = isInPlace ? sourceFolder : installation?.root;
  const missing = (reason: string, remedy?: string): SkippedPlugin => {
    return {
      ...known,
      root: root ?? installations[0]?.root,
      sourceFolder,
      problem: notInstalled(id, enabled, reason, remedy),
    };
  };
  if (!entry) {
    const reason = marketplace.catalogue
      ? 'its marketplace does not list it'
      : 'the catalogue of its marketplace is missing';
    return missing(
      reason,
      `Check the name, or run claude plugin marketplace update ${quoteForUser(splitPluginId(id).marketplace)}.`,
    );
  }
  if (root === undefined || !files.isDirectory(root)) {
    if (isInPlace)
      return missing('its "source" is not a folder in the marketplace', 'Give it a "source" that starts with "./".');
    const isElsewhere = !installation && installations.length > 0;
    return missing(isElsewhere ? 'it is installed only for another project' : 'it is not installed');
  }
  const version = isString(entry.data.version) ? entry.data.version : undefined;
  const found: Plugin = {
    ...known,
    root,
    entry,
    version: isInPlace ? version : (installation?.version ?? version),
    sourceFolder: isInPlace ? undefined : sourceFolder,
    isMarketplaceRoot: sourceFolder === marketplace.root,
  };
  return readPlugin(files, found, environment.claudeCode);
}

/** Every plugin of a marketplace that the settings name, in their order, then those that are only installed. */
export function marketplacePlugins(
  environment: PluginEnvironment,
  settings: SettingsFile[],
  entries: Map<string, EnabledEntry>,
): PluginCandidate[] {
  const installations = readInstallations(environment);
  const marketplaces = new Map<string, Marketplace | PluginProblem>();
  const named = [...entries].flatMap(([id, entry]): PluginCandidate[] => {
    const { marketplace: name } = splitPluginId(id);
    if (RESERVED_MARKETPLACES.includes(name)) return [];
    if (!name) {
      const problem = notInstalled(id, entry, 'its key names no marketplace', `Write it as "${id}@MARKETPLACE".`);
      return entry.isEnabled ? [{ id, enabledBy: entry.file.path, problem }] : [];
    }
    const marketplace = getOrCreate(marketplaces, name, () => findMarketplace(environment, settings, name));
    const plugin = locatePlugin(environment, id, entry, marketplace, installations.get(id) ?? []);
    return [entry.isEnabled ? plugin : { ...plugin, enabledBy: undefined, problem: disabledByEntry(id, entry) }];
  });
  const unnamed = [...installations].flatMap(([id, [first]]): SkippedPlugin[] => {
    const reason = 'it is installed, but no settings file that is read here enables it';
    const problem: PluginProblem = {
      cause: 'not-enabled',
      reason,
      remedy: `Run claude plugin enable ${quoteForUser(id)}.`,
    };
    return first && !entries.has(id) ? [{ id, root: first.root, problem }] : [];
  });
  return [...named, ...unnamed];
}
