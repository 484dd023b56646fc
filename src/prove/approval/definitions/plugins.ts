import { basename, dirname, join, relative, resolve } from 'node:path';
import { addIfNew, uniqueBy } from '../../../base/collections.js';
import { isInside, isSamePath, withSlashes } from '../../../base/paths.js';
import { type Definition, parseDefinition } from '../../../loader/definitions.js';
import type { LaunchContext } from '../../../loader/launch-context.js';
import { pluginDefinitions } from '../../../loader/plugins/components.js';
import { MANIFEST_PATH, readPlugin } from '../../../loader/plugins/manifest.js';
import { sourceFolderOf } from '../../../loader/plugins/marketplaces.js';
import type { Plugin } from '../../../loader/plugins/plugin.js';
import { readJsonFile } from '../../../loader/settings/json-file.js';
import { asList, asObject } from '../../../loader/settings/keys.js';
import type { SettingsFile } from '../../../loader/settings/read.js';
import { parseWorkflow } from '../../../loader/skills/workflows.js';
import type { Scope } from '../../../loader/types.js';
import { sourceHash } from '../renderings.js';
import { COMPONENT_FOLDERS, COMPONENT_KINDS, parseJsonFile, toDefinitionFile } from './folder.js';
import type { DefinitionFile } from './kinds.js';
import { pinPathOf } from './pin-path.js';
import { commandsIn, hookNamesIn, scriptsNamedBy } from './scripts.js';
import { contentOf, readSuppliedFile } from './supplied.js';

const MARKETPLACE = join('.claude-plugin', 'marketplace.json');
/** The entries of a plugin that configure it, besides the folders of its skills, agents and so on. */
const CONFIGURATION = ['.claude-plugin', 'hooks', '.mcp.json', 'settings.json'];
/** Git, package managers, Python and Claude Code write these into a plugin's folder. */
const GENERATED = new Set(['.git', 'node_modules', '__pycache__', '.venv', '.DS_Store', '.in_use', '.orphaned_at']);

/** The path itself if it is a file, or else every file below it, sorted. */
export function filesAt({ files }: LaunchContext, top: string): string[] {
  const walked = new Set<string | undefined>();
  const walk = (path: string): string[] => {
    if (files.isFile(path)) return [path];
    if (!addIfNew(walked, files.realPath(path))) return [];
    const names = files.list(path).map(({ name }) => name);
    return names.sort().flatMap((name) => (GENERATED.has(name) ? [] : walk(join(path, name))));
  };
  return walk(top);
}

/** Reads a plugin whether or not it is enabled and valid, since either can change without an edit to its files. */
function pluginAt(
  { files }: LaunchContext,
  found: Pick<Plugin, 'name' | 'origin' | 'root' | 'scope' | 'entry'>,
): Plugin {
  const plugin = { ...found, id: found.name };
  return { ...plugin, ...readPlugin(files, plugin) };
}

/** A command whose text or description is written in a manifest is covered as one of the plugin's other files. */
function componentsOf(context: LaunchContext, plugin: Plugin): DefinitionFile[] {
  const isOwnFile = ({ path, source, data }: Definition): boolean =>
    !path.endsWith('.json') &&
    (typeof data.description !== 'string' ||
      data.description === parseDefinition(source, context.claudeCode).data.description);
  return COMPONENT_KINDS.flatMap((kind) =>
    pluginDefinitions(context, COMPONENT_FOLDERS[kind], [plugin])
      .filter(isOwnFile)
      .map((definition) => {
        const name = kind === 'workflow' ? parseWorkflow(definition.source).name : definition.data.name;
        const data = { ...definition.data, name: typeof name === 'string' ? `${plugin.name}:${name}` : undefined };
        return toDefinitionFile(kind, { ...definition, data });
      }),
  );
}

/** One of a plugin's other files, and the commands that it configures. */
function describePluginFile({ name, scope }: Plugin, path: string, source: string) {
  const json = path.endsWith('.json') ? parseJsonFile(source) : {};
  const servers = json.mcpServers ?? (basename(path) === '.mcp.json' ? json : undefined);
  const serverNames = Object.keys(asObject(servers)).map((server) => `plugin:${name}:${server}`);
  const names = [...hookNamesIn(json.hooks), ...serverNames];
  const file: DefinitionFile = { path, kind: 'plugin-file', scope, source, names };
  return { file, commands: commandsIn([json.hooks, servers]) };
}

/**
 * Every file of a plugin in the repository, since its hooks, mods and servers can use any of them. If the plugin's
 * folder is the project itself, only its definitions, its configuration and the files that those name.
 */
export function repositoryPluginFiles(context: LaunchContext, plugin: Plugin): DefinitionFile[] {
  const { root, name, scope } = plugin;
  const isProject = isSamePath(root, context.root);
  const components = componentsOf(context, plugin);
  const own = [...CONFIGURATION, ...Object.values(COMPONENT_FOLDERS)];
  const paths = (isProject ? own : ['']).flatMap((entry) => filesAt(context, join(root, entry)));
  const others = paths.flatMap((path) => {
    const source = readSuppliedFile(context, path);
    return source === undefined ? [] : [describePluginFile(plugin, path, source)];
  });
  const commands = others.flatMap((each) => each.commands);
  return [
    ...components.map((file) => ({ ...file, scope, pluginName: name })),
    ...others.map(({ file }) => file),
    ...scriptsNamedBy(context, commands, scope, { CLAUDE_PROJECT_DIR: context.root, CLAUDE_PLUGIN_ROOT: root }),
  ];
}

/** The plugins in the `skills` folder of a `.claude` folder. */
export function skillsFolderPlugins(context: LaunchContext, claudeFolder: string): Plugin[] {
  const skills = join(claudeFolder, 'skills');
  return context.files
    .list(skills)
    .filter(({ name }) => context.files.isFile(join(skills, name, MANIFEST_PATH)))
    .map(({ name }) =>
      pluginAt(context, { name, origin: 'skills-folder', root: join(skills, name), scope: 'Project' }),
    );
}

/** The marketplaces in the repository that a settings file names, each with its catalogue and all its plugins. */
export function marketplacesNamedBy(
  context: LaunchContext,
  { path, data }: SettingsFile,
  scope: Scope,
): { catalogue: DefinitionFile; plugins: Plugin[] }[] {
  return Object.values(asObject(data.extraKnownMarketplaces)).flatMap((marketplace) => {
    const location = asObject(asObject(marketplace).source);
    if (typeof location.path !== 'string' || !['directory', 'file'].includes(String(location.source))) return [];
    const named = resolve(dirname(dirname(path)), location.path);
    const cataloguePath = location.source === 'file' ? named : join(named, MARKETPLACE);
    const source = readSuppliedFile(context, cataloguePath);
    const file = readJsonFile(context.files, cataloguePath);
    if (source === undefined || !file) return [];
    const folder = dirname(dirname(cataloguePath));
    const entries = asList(file.data.plugins).map(asObject);
    const plugins = entries.flatMap((entry, index) => {
      const root =
        typeof entry.source === 'string' &&
        sourceFolderOf({ root: folder, catalogue: file, isLocal: true }, entry.source);
      if (!root || !isInside(root, context.root)) return [];
      const part = { file, location: ['plugins', index], data: entry };
      return [pluginAt(context, { name: String(entry.name), origin: 'marketplace', root, scope, entry: part })];
    });
    const names = hookNamesIn(entries.map(({ hooks }) => hooks));
    return [{ catalogue: { path: cataloguePath, kind: 'plugin-file', scope, source, names }, plugins }];
  });
}

/** The definitions and configuration of an installed plugin. They are not approved one by one. */
export function installedPluginFiles(context: LaunchContext, plugin: Plugin): DefinitionFile[] {
  const configuration = CONFIGURATION.flatMap((entry) => filesAt(context, join(plugin.root, entry)))
    .filter((path) => path.endsWith('.json'))
    .map((path) => describePluginFile(plugin, path, context.files.read(path) ?? '').file)
    .filter(({ names }) => names?.length);
  const all = uniqueBy([...componentsOf(context, plugin), ...configuration], ({ path }) => path);
  return all.map((file) => ({ ...file, installedPlugin: plugin.id }));
}

/** What a pin approves: a plugin's version, and one hash over the names and contents of all its files. */
export function pinOf(context: LaunchContext, { id, version, root }: Plugin): DefinitionFile {
  const lines = filesAt(context, root).map(
    (path) => `${sourceHash(contentOf(context, path) ?? '')}  ${withSlashes(relative(root, path))}\n`,
  );
  const source = `${JSON.stringify({ plugin: id, version, files: sourceHash(lines.join('')) }, null, 2)}\n`;
  return { path: pinPathOf(id), kind: 'plugin', scope: 'User', source, installedPlugin: id };
}
