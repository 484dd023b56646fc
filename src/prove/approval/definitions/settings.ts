import { dirname } from 'node:path';
import { isBriefedHook, parseHookEntry } from '../../../base/hook-entry.js';
import type { HostFiles } from '../../../loader/host-files.js';
import { isObject } from '../../../loader/settings/keys.js';
import type { SettingsFile } from '../../../loader/settings/read.js';
import { NO_TRANSCRIPT_VARIABLE } from '../../../loader/settings/switches.js';
import type { DefinitionFile } from './kinds.js';
import { describeUnknownLauncher } from './launcher.js';
import { pluginKeysWithoutOwnMod } from './own-mod-settings.js';
import { hookNamesIn } from './scripts.js';

/** The keys that add text, or change what is loaded or listed. A key that a file lacks does not affect its hash. */
const LOADING_KEYS = [
  'agent',
  'attribution',
  'autoMemoryDirectory',
  'autoMemoryEnabled',
  'claudeMd',
  'claudeMdExcludes',
  'disableAllHooks',
  'disableBundledSkills',
  'disableSkillShellExecution',
  'disableWorkflows',
  'enableWorkflows',
  'enabledPlugins',
  'extraKnownMarketplaces',
  'includeGitInstructions',
  'language',
  'outputStyle',
  'pluginConfigs',
  'prependPlugins',
  'sandbox',
  'skillListingBudgetFraction',
  'skillListingMaxDescChars',
  'skillOverrides',
  'strictPluginOnlyCustomization',
];
/** The settings whose value is sent to the model. */
export const TEXT_SETTINGS = ['language', 'attribution.commit', 'attribution.pr'];
/** The environment variables that affect loading. Others are left out, because they may hold secrets. */
const LOADING_VARIABLE =
  /^CLAUDE_(?:CONFIG_DIR|CODE_(?:SIMPLE|SAFE_MODE|DISABLE_(?:CLAUDE_MDS|ATTACHMENTS|AUTO_MEMORY|BUNDLED_SKILLS|WORKFLOWS)|ADDITIONAL_DIRECTORIES_CLAUDE_MD|PLUGIN_(?:CACHE_DIR|SEED_DIR|DIRS)))$|^SLASH_COMMAND_TOOL_CHAR_BUDGET$/;
const SCOPE_OF_LAYER = { managed: 'Managed', user: 'User', project: 'Project', local: 'Local' } as const;

/** The text of a setting such as `attribution.commit`. */
export function settingText(settings: unknown, key: string): string | undefined {
  const value = key.split('.').reduce((holder, name) => (isObject(holder) ? holder[name] : undefined), settings);
  return typeof value === 'string' ? value : undefined;
}

/** briefed's managed settings set the no-transcript variable to the empty string, which needs no approval. */
function affectsLoading([name, value]: [string, unknown]): boolean {
  return name === NO_TRANSCRIPT_VARIABLE ? value !== '' : LOADING_VARIABLE.test(name);
}

/** Sorts keys and drops empty objects and arrays, so that equivalent settings have the same hash. */
function sortAndPrune(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => sortAndPrune(item) ?? item) : undefined;
  if (!isObject(value)) return value;
  const entries = Object.keys(value)
    .sort()
    .map((key) => [key, sortAndPrune(value[key])]);
  const kept = entries.filter(([, each]) => each !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function withoutOwnHooks(hooks: unknown, isOwn: (entry: unknown) => boolean): unknown {
  if (!isObject(hooks)) return hooks;
  const withoutOwn = (group: unknown): unknown[] => {
    if (!isObject(group) || !Array.isArray(group.hooks)) return [group];
    const rest = group.hooks.filter((entry) => !isOwn(entry));
    return rest.length > 0 ? [{ ...group, hooks: rest }] : [];
  };
  return Object.fromEntries(
    Object.entries(hooks).map(([event, groups]) => [
      event,
      Array.isArray(groups) ? groups.flatMap(withoutOwn) : groups,
    ]),
  );
}

function runsLauncher(hooks: unknown): boolean {
  const groups = isObject(hooks) ? Object.values(hooks).flat() : [];
  const entries = groups.flatMap((group) => (isObject(group) && Array.isArray(group.hooks) ? group.hooks : []));
  return entries.some((entry) => parseHookEntry(entry)?.launcher !== undefined);
}

/**
 * The part of a settings file that needs approval: the keys that affect loading, the hooks that are not briefed's, and
 * a committed launcher that briefed did not release. The list is empty if the file has none of these.
 */
export function loadingSettingsOf(
  files: HostFiles,
  file: SettingsFile,
  data: string | undefined,
  root?: string,
): DefinitionFile[] {
  const { path, layer, data: settings } = file;
  const projectFolders =
    layer === 'project' || layer === 'local' ? [dirname(dirname(path)), ...(root ? [root] : [])] : [];
  const isOwnHook = (entry: unknown): boolean => isBriefedHook(entry, data, layer, projectFolders);
  const values = settings as Record<string, unknown>;
  const { deny = [], additionalDirectories } = settings.permissions ?? {};
  const launcher =
    layer === 'project' && runsLauncher(settings.hooks) ? describeUnknownLauncher(files, path) : undefined;
  const relevant = sortAndPrune({
    ...Object.fromEntries(LOADING_KEYS.map((key) => [key, values[key]])),
    ...pluginKeysWithoutOwnMod(file, isOwnHook),
    env: Object.fromEntries(Object.entries(settings.env ?? {}).filter(affectsLoading)),
    permissions: {
      deny: deny.filter((rule) => /^(?:Read|Agent|Task|Skill)\b/.test(String(rule))),
      additionalDirectories,
    },
    hooks: withoutOwnHooks(settings.hooks, isOwnHook),
    unknownHookLauncher: launcher,
  });
  if (!relevant) return [];
  const names = [...TEXT_SETTINGS.filter((key) => settingText(relevant, key)), ...hookNamesIn(settings.hooks)];
  const source = `${JSON.stringify(relevant, null, 2)}\n`;
  return [{ path, kind: 'settings', scope: SCOPE_OF_LAYER[layer], source, names }];
}

const FIRST_RELEASE_KEY =
  /^(?:agent|autoMemory(?:Directory|Enabled)|claudeMd(?:Excludes)?|disableAllHooks|enabledPlugins|extraKnownMarketplaces|language|outputStyle|pluginConfigs|hooks|unknownHookLauncher)$/;
const LATER_VARIABLE = /_(?:BUNDLED_SKILLS|WORKFLOWS|CHAR_BUDGET)$|_PLUGIN_/;

/** The part of a settings source that the first release hashed. Its locks still approve those keys, and no others. */
export function firstReleaseSettingsSource(source: string): string {
  const { env = {}, permissions = {}, ...others } = JSON.parse(source);
  const relevant = sortAndPrune({
    ...Object.fromEntries(Object.entries(others).filter(([key]) => FIRST_RELEASE_KEY.test(key))),
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !LATER_VARIABLE.test(name))),
    permissions: { ...permissions, deny: permissions.deny?.filter((rule: unknown) => /^Read\b/.test(String(rule))) },
  });
  return `${JSON.stringify(relevant, null, 2)}\n`;
}
