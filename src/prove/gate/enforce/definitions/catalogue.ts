import { dirname, join } from 'node:path';
import { uniqueBy } from '../../../../base/collections.js';
import { foldersDownTo, isInside } from '../../../../base/paths.js';
import { definitionFolders, parseDefinition } from '../../../../loader/definitions.js';
import type { Machine } from '../../../../loader/host.js';
import { LaunchContext, type LaunchOptions } from '../../../../loader/launch-context.js';
import { configuredHooks } from '../../../../loader/plugins/hooks.js';
import { mcpServers } from '../../../../loader/plugins/mcp-servers.js';
import type { Plugin } from '../../../../loader/plugins/plugin.js';
import { asObject } from '../../../../loader/settings/keys.js';
import { descriptionLimit } from '../../../../loader/skills/budget.js';
import type { Scope } from '../../../../loader/types.js';
import { installedPlugins, launchDefinitions } from '../../../approval/definitions/find.js';
import {
  agentMemoryIn,
  COMPONENT_FOLDERS,
  type ComponentKind,
  componentFilesIn,
  scriptsOfDefinition,
} from '../../../approval/definitions/folder.js';
import { type DefinitionFile, isHashOnly } from '../../../approval/definitions/kinds.js';
import { pinPathOf } from '../../../approval/definitions/pin-path.js';
import { installedPluginFiles, pinOf, repositoryPluginFiles } from '../../../approval/definitions/plugins.js';
import { commandsIn, scriptsNamedBy } from '../../../approval/definitions/scripts.js';
import { sourceHash } from '../../../approval/renderings.js';
import { foldersAt, lastChangeOf, lastChangeOfDefinition } from '../../../inventory/change-times.js';

// Events give only the name of most texts. A catalogue lists the files on disk that can have supplied them.

export interface CatalogueFile extends Omit<DefinitionFile, 'source'> {
  /** Absent for a signed file that is not on disk. */
  sourceSha256?: string;
  changedAtMs: number;
  /** The paths of the scripts that its commands and hooks run. */
  scripts: string[];
}

/** The hooks of one event, an MCP server or a plugin, with the paths of the files that must be approved for it. */
export interface Program {
  kind: 'hook' | 'server' | 'plugin';
  name: string;
  root?: string;
  paths: string[];
}

export interface Catalogue {
  files: CatalogueFile[];
  programs: Program[];
  /** When a file was last added to or removed from the project's folders of each kind, or its settings changed. */
  changedAtMs: Record<ComponentKind | 'settings' | 'mcp-config', number>;
  descriptionLimit: number;
}

const SETTINGS_NAMES = ['settings.json', 'settings.local.json'];

function toMs(time: string | undefined): number {
  return time ? Date.parse(time) : 0;
}

function isMarkdown({ kind }: DefinitionFile): boolean {
  return kind === 'skill' || kind === 'command' || kind === 'agent';
}

function scriptsOf(context: LaunchContext, file: DefinitionFile): string[] {
  if (!isMarkdown(file) || file.installedPlugin) return [];
  const definition = { ...file, name: '', ...parseDefinition(file.source, context.claudeCode) };
  const project = /^(.*)[\\/]\.claude[\\/]/s.exec(file.path)?.[1] ?? context.cwd;
  return scriptsOfDefinition(context, definition, project).map(({ path }) => path);
}

function lastChanges(context: LaunchContext): Catalogue['changedAtMs'] {
  const { files, cwd, root } = context;
  const claudeFolders = definitionFolders(context).flatMap(({ folder, scope }) => (scope === 'Project' ? folder : []));
  const projects = foldersDownTo(cwd).filter((folder) => isInside(folder, root));
  // A cached catalogue is renewed only if something that it looked at changes.
  for (const folder of [...projects, ...claudeFolders]) files.list(folder);
  const ofKind = (kind: ComponentKind): number => {
    const folders = claudeFolders.flatMap((folder) => {
      const top = join(folder, COMPONENT_FOLDERS[kind]);
      return files.isDirectory(top) ? foldersAt(context, top) : [files.isDirectory(folder) ? folder : dirname(folder)];
    });
    return toMs(lastChangeOf(context, folders));
  };
  const settings = claudeFolders.flatMap((folder) => [folder, ...SETTINGS_NAMES.map((name) => join(folder, name))]);
  return {
    skill: ofKind('skill'),
    command: ofKind('command'),
    workflow: ofKind('workflow'),
    agent: ofKind('agent'),
    'output-style': ofKind('output-style'),
    settings: toMs(lastChangeOf(context, settings)),
    'mcp-config': toMs(lastChangeOf(context, [...projects, ...projects.map((folder) => join(folder, '.mcp.json'))])),
  };
}

/** A plugin that a flag brings is not installed, so each of its files needs approval. */
function filesOfPlugin(context: LaunchContext, plugin: Plugin, hasPins: boolean): DefinitionFile[] {
  if (!installedPlugins(context).includes(plugin)) return repositoryPluginFiles(context, plugin);
  const files = installedPluginFiles(context, plugin).map((file) => ({ ...file, pluginName: plugin.name }));
  if (plugin.origin === 'flag' && context.options.pluginDirs?.length) {
    const folder: DefinitionFile = { path: plugin.root, kind: 'plugin-file', scope: 'Project', source: '' };
    return [folder, ...files].map((file) => ({ ...file, scope: 'Project', installedPlugin: undefined }));
  }
  const unpinned: DefinitionFile = { path: pinPathOf(plugin.id), kind: 'plugin', scope: 'User', source: '' };
  return [hasPins ? pinOf(context, plugin) : unpinned, ...files];
}

function programsOf(
  context: LaunchContext,
  files: DefinitionFile[],
  plugins: Map<Plugin, DefinitionFile[]>,
): Program[] {
  const pathsOfPlugin = new Map([...plugins].map(([{ id }, own]) => [id, own.map(({ path }) => path)]));
  const pathsOf = ({ path, scope, plugin }: { path: string; scope: Scope; plugin?: string }, value: unknown) => {
    if (plugin) return [path, ...(pathsOfPlugin.get(plugin) ?? [])];
    if (scope !== 'Project' && scope !== 'Local') return [path];
    const project = dirname(path).replace(/[\\/]\.claude$/, '');
    const scripts = scriptsNamedBy(context, commandsIn(value), scope, { CLAUDE_PROJECT_DIR: project });
    return [path, ...scripts.map((script) => script.path)];
  };
  const hooks = configuredHooks(context).map(
    (hook): Program => ({ kind: 'hook', name: hook.event, paths: pathsOf(hook, hook.handler) }),
  );
  const frontmatterHooks = files.filter(isMarkdown).flatMap((file) => {
    const events = Object.keys(asObject(parseDefinition(file.source, context.claudeCode).data.hooks));
    // An agent's Stop hook runs as SubagentStop.
    const names = events.includes('Stop') ? [...events, 'SubagentStop'] : events;
    return names.map((name): Program => ({ kind: 'hook', name, paths: [file.path, ...scriptsOf(context, file)] }));
  });
  const servers = mcpServers(context).map(
    (server): Program => ({ kind: 'server', name: server.name, paths: pathsOf(server, server.config) }),
  );
  const ofPlugins = [...plugins.keys()].map(
    ({ id, name, root }): Program => ({ kind: 'plugin', name, root, paths: pathsOfPlugin.get(id) ?? [] }),
  );
  return [...hooks, ...frontmatterHooks, ...servers, ...ofPlugins];
}

/** @param nestedFolders The `.claude` folders below the starting folder whose skills the session has been offered. */
export function takeCatalogue(
  machine: Machine,
  options: LaunchOptions,
  { data, hasPins, nestedFolders }: { data: string; hasPins: boolean; nestedFolders: string[] },
): { head: Catalogue; body: Record<string, string> } {
  const context = new LaunchContext(machine, options);
  const plugins = new Map(context.plugins.map((plugin) => [plugin, filesOfPlugin(context, plugin, hasPins)]));
  const found = [
    ...launchDefinitions(context, data),
    ...nestedFolders.flatMap((folder) => componentFilesIn(context, { folder, scope: 'Project' }, ['skill'])),
    ...agentMemoryIn(context, join(context.configDir, 'agent-memory'), 'AutoMem'),
    ...[...plugins.values()].flat(),
  ];
  const definitions = uniqueBy(found, ({ path }) => path);
  const body: Record<string, string> = {};
  const files = definitions.map((definition): CatalogueFile => {
    const { source, ...file } = definition;
    const sourceSha256 = sourceHash(source);
    if (!isHashOnly(file.kind)) body[sourceSha256] = source;
    const changedAtMs = toMs(lastChangeOfDefinition(context, file.path));
    return { ...file, sourceSha256, changedAtMs, scripts: scriptsOf(context, definition) };
  });
  const programs = programsOf(context, definitions, plugins);
  const head = { files, programs, changedAtMs: lastChanges(context), descriptionLimit: descriptionLimit(context) };
  return { head, body };
}
