import { basename, dirname, extname, join } from 'node:path';
import { groupBy, uniqueBy } from '../../base/collections.js';
import {
  compareNames,
  type Definition,
  parseDefinition,
  readDefinitionSource,
  SKILL_MD_IN_ANY_CASE,
} from '../definitions.js';
import type { LaunchContext } from '../launch-context.js';
import { asObject, isObject, isString } from '../settings/keys.js';
import { pathInPlugin } from './manifest.js';
import type { JsonPart, Plugin } from './plugin.js';

/** The default folder of each kind of component, and the key that names other paths for it. */
export const COMPONENT_KEYS = {
  skills: 'skills',
  commands: 'commands',
  agents: 'agents',
  'output-styles': 'outputStyles',
  workflows: 'workflows',
} as const;

export type ComponentKind = keyof typeof COMPONENT_KEYS;

/** `plugin` is the id of the plugin that supplies the definition. */
export type PluginDefinition = Definition & { plugin: string };

/** A component before it is read. */
interface ComponentFile {
  path: string;
  /** The name that its path gives it. */
  name: string;
  /** The subfolders that it is in, each followed by `:`. */
  prefix?: string;
  /** True when `name` in the frontmatter replaces the name. */
  canRename?: boolean;
  /** The text and the description of a command that a manifest defines. */
  content?: string;
  description?: string;
}

const byName = (a: { name: string }, b: { name: string }): number => compareNames(a.name, b.name);
const stemOf = (path: string): string => basename(path).replace(/\.(?:md|js)$/, '');

function declaredPaths(plugin: Plugin, owner: JsonPart | undefined, kind: ComponentKind): string[] {
  return [owner?.data[COMPONENT_KEYS[kind]]].flat().flatMap((written) => pathInPlugin(plugin, written) ?? []);
}

/** Whether the default folder is read. The manifest's paths replace it, except for skills. An entry's paths add to it. */
export function readsDefaultFolder(plugin: Plugin, kind: ComponentKind): boolean {
  if (kind !== 'skills') return plugin.manifest?.data[COMPONENT_KEYS[kind]] === undefined;
  // Plugins that share the marketplace's folder each get only the skills that their entry names.
  return !plugin.isMarketplaceRoot || declaredPaths(plugin, plugin.entry, kind).length === 0;
}

/** A folder is one skill if it has a SKILL.md. Otherwise each of its subfolders can be one. */
function skillFiles({ files }: LaunchContext, folder: string): ComponentFile[] {
  const own = join(folder, 'SKILL.md');
  if (files.isFile(own)) return [{ path: own, name: basename(folder), canRename: true }];
  const entries = files.list(folder).toSorted(byName);
  return entries.map(({ name }) => ({ path: join(folder, name, 'SKILL.md'), name }));
}

/** Symlinks are not followed. Under `commands`, a SKILL.md takes the name of its folder and hides everything beside it. */
function filesBelow(context: LaunchContext, kind: ComponentKind, folder: string, prefix = ''): ComponentFile[] {
  const inDiskOrder = context.files.list(folder);
  const entries = kind === 'workflows' ? inDiskOrder : inDiskOrder.toSorted(byName);
  const skill =
    kind === 'commands' && entries.find((entry) => entry.kind === 'file' && SKILL_MD_IN_ANY_CASE.test(entry.name));
  if (skill) return [{ path: join(folder, skill.name), name: prefix.slice(0, -1) || basename(folder) }];
  const hasExtension = (name: string): boolean =>
    kind === 'workflows' ? extname(name) === '.js' : extname(name).toLowerCase() === '.md';
  return entries.flatMap(({ name, kind: entryKind }) => {
    const path = join(folder, name);
    if (entryKind === 'directory' && kind !== 'workflows')
      return filesBelow(context, kind, path, kind === 'output-styles' ? '' : `${prefix}${name}:`);
    return entryKind === 'file' && hasExtension(name) ? [{ path, name: stemOf(name), prefix }] : [];
  });
}

/** The files of one folder stay together, at the position of the first of them. */
function groupedByFolder(files: ComponentFile[]): ComponentFile[] {
  return [...groupBy(files, ({ path }) => dirname(path)).values()].flat();
}

/** The commands of a `commands` key that maps each name to a `source` or a `content`. */
function mappedCommands(plugin: Plugin, owner: JsonPart | undefined): ComponentFile[] {
  if (!owner || !isObject(owner.data.commands)) return [];
  const commands = Object.entries(owner.data.commands).flatMap(([name, value]): ComponentFile[] => {
    const { source, content, description: written } = asObject(value);
    const description = isString(written) ? written : undefined;
    if (isString(content)) return [{ path: owner.file.path, name, content, description }];
    const path = pathInPlugin(plugin, source);
    return path ? [{ path, name, description }] : [];
  });
  return commands.sort((a, b) => Number(a.content !== undefined) - Number(b.content !== undefined));
}

function componentFiles(context: LaunchContext, plugin: Plugin, kind: ComponentKind): ComponentFile[] {
  const { files } = context;
  const { root, manifest, entry, origin } = plugin;
  const defaults = readsDefaultFolder(plugin, kind) && files.isDirectory(join(root, kind)) ? [join(root, kind)] : [];
  const paths = [...defaults, ...declaredPaths(plugin, manifest, kind), ...declaredPaths(plugin, entry, kind)];
  if (kind === 'skills') {
    const isSingleSkill = paths.length === 0 && files.isFile(join(root, 'SKILL.md'));
    const found = (isSingleSkill ? [root] : paths).flatMap((folder) => skillFiles(context, folder));
    // In a skills folder, the SKILL.md at the top of a plugin is an ordinary skill.
    return found.filter(({ path }) => origin !== 'skills-folder' || dirname(path) !== root);
  }
  const found = paths.flatMap((path) =>
    files.isDirectory(path) ? groupedByFolder(filesBelow(context, kind, path)) : [{ path, name: stemOf(path) }],
  );
  if (kind === 'commands') return [...found, ...mappedCommands(plugin, manifest), ...mappedCommands(plugin, entry)];
  return found.map((file) => ({ ...file, canRename: true }));
}

function readComponent(
  context: LaunchContext,
  plugin: Plugin,
  kind: ComponentKind,
  file: ComponentFile,
): PluginDefinition[] {
  const { path, prefix = '', description } = file;
  const source = file.content ?? readDefinitionSource(context, path);
  if (source === undefined) return [];
  const parsed = kind === 'workflows' ? { data: {}, body: source } : parseDefinition(source, context.claudeCode);
  const data: Record<string, unknown> = description === undefined ? parsed.data : { ...parsed.data, description };
  const written = file.canRename && isString(data.name) && data.name ? data.name : file.name;
  const name = kind === 'skills' ? written.replace(/[^\w-]/g, '-') : written;
  return [
    { path, scope: plugin.scope, name: `${plugin.name}:${prefix}${name}`, source, ...parsed, data, plugin: plugin.id },
  ];
}

/**
 * One kind of definition from the given plugins, in load order and with each file once. Each `name` is final and starts
 * with `PLUGIN:`, except that a workflow is named after its file and has its script as `body`.
 */
export function pluginDefinitions(
  context: LaunchContext,
  kind: ComponentKind,
  plugins: Plugin[] = context.plugins,
): PluginDefinition[] {
  const found = plugins.flatMap((plugin) => componentFiles(context, plugin, kind).map((file) => ({ plugin, file })));
  const distinct = uniqueBy(found, ({ plugin, file }) => {
    if (file.content !== undefined) return file;
    // Only a skill that two plugins share is listed once.
    return `${kind === 'skills' ? '' : plugin.id}\0${context.files.realPath(file.path)}`;
  });
  return distinct.flatMap(({ plugin, file }) => readComponent(context, plugin, kind, file));
}
