import { dirname, join } from 'node:path';
import { uniqueBy } from '../../../base/collections.js';
import { resolveHomeLinks } from '../../../base/home-links.js';
import { foldersDownTo, isInside, isSamePath } from '../../../base/paths.js';
import { definitionFolders } from '../../../loader/definitions.js';
import type { LaunchContext } from '../../../loader/launch-context.js';
import { isOwnMod } from '../../../loader/plugins/own-mod.js';
import type { Plugin } from '../../../loader/plugins/plugin.js';
import { parseSettings, type SettingsFile } from '../../../loader/settings/read.js';
import { belongsToRepository } from '../ownership.js';
import { agentMemoryOfProject, COMPONENT_FOLDERS, COMPONENT_KINDS, componentFilesIn, mcpConfigIn } from './folder.js';
import type { DefinitionFile } from './kinds.js';
import { marketplacesNamedBy, repositoryPluginFiles, skillsFolderPlugins } from './plugins.js';
import { commandsIn, scriptsNamedBy } from './scripts.js';
import { loadingSettingsOf } from './settings.js';

// `approve`, the gate and the audit find definitions with these functions, so they agree on what needs approval.

/** One entry for each file and scope. A script or a plugin's file that is also a skill, for example, stays a skill. */
export function distinctDefinitions(all: DefinitionFile[]): DefinitionFile[] {
  const rank = ({ kind }: DefinitionFile): number => ['plugin-file', 'script'].indexOf(kind);
  const ranked = all.toSorted((a, b) => rank(a) - rank(b));
  return uniqueBy(ranked, ({ path, scope }) => `${scope} ${path}`);
}

/** What a folder of a project supplies to a session that starts in it, apart from its settings. */
export function projectDefinitions(context: LaunchContext, project: string): DefinitionFile[] {
  const folder = join(project, '.claude');
  return [
    ...componentFilesIn(context, { folder, scope: 'Project' }),
    ...skillsFolderPlugins(context, folder).flatMap((plugin) => repositoryPluginFiles(context, plugin)),
    ...agentMemoryOfProject(context, project),
    ...mcpConfigIn(context, project),
  ];
}

/** A settings file's keys that need approval. For a project's settings, also the scripts and plugins that they name. */
export function settingsDefinitions(context: LaunchContext, file: SettingsFile, data: string): DefinitionFile[] {
  // A managed file is approved whole, so that one manifest fits machines with and without a policy that outranks the file.
  const whole = file.outrankedBy ? parseSettings(file.layer, file.path, file.text) : file;
  return loadingSettingsOf(context.files, whole, data, context.root).flatMap((settings) => {
    const { scope, path } = settings;
    if (scope !== 'Project' && scope !== 'Local') return [settings];
    const folders = { CLAUDE_PROJECT_DIR: dirname(dirname(path)) };
    const scripts = scriptsNamedBy(context, commandsIn(JSON.parse(settings.source).hooks), scope, folders);
    const marketplaces = marketplacesNamedBy(context, file, scope).flatMap(({ catalogue, plugins }) => [
      catalogue,
      ...plugins.flatMap((plugin) => repositoryPluginFiles(context, plugin)),
    ]);
    return [settings, ...scripts, ...marketplaces];
  });
}

/** If a worktree has no folder for a kind of definition, Claude Code uses the main checkout's. */
export function mainCheckoutDefinitions(context: LaunchContext): DefinitionFile[] {
  const { repository, files, configDir } = context;
  if (!repository || repository.main === repository.root) return [];
  const folder = join(repository.main, '.claude');
  if (isSamePath(files.realPath(folder), files.realPath(configDir))) return [];
  const lacking = COMPONENT_KINDS.filter((kind) => {
    return !files.isDirectory(join(repository.root, '.claude', COMPONENT_FOLDERS[kind]));
  });
  return componentFilesIn(context, { folder, scope: 'Project' }, lacking).filter(({ kind }) => kind !== 'script');
}

function isInRepository({ root, home, files }: LaunchContext, plugin: Plugin): boolean {
  const bases = { root, home, ...resolveHomeLinks(home) };
  return [plugin.root, files.realPathSoFar(plugin.root)].some(
    (folder) => !isSamePath(folder, home) && belongsToRepository(join(folder, '.claude-plugin'), bases),
  );
}

/** The plugins that load from outside the repository. The `plugins` policy applies to them, and not to briefed's mod. */
export function installedPlugins(context: LaunchContext): Plugin[] {
  return context.plugins.filter((plugin) => !isInRepository(context, plugin) && !isOwnMod(context, plugin));
}

/** Every definition of a session that starts now, apart from those of installed plugins. */
export function launchDefinitions(context: LaunchContext, data: string): DefinitionFile[] {
  const { root, cwd, settings, addDirs } = context;
  const projects = foldersDownTo(cwd).filter((folder) => isInside(folder, root));
  const definitions = [
    ...definitionFolders(context).flatMap((location) => {
      const project = dirname(location.folder);
      const isOwn = location.scope === 'Project' && projects.includes(project) && !addDirs.includes(project);
      return isOwn ? projectDefinitions(context, project) : componentFilesIn(context, location);
    }),
    ...mainCheckoutDefinitions(context),
    ...settings.flatMap((file) => settingsDefinitions(context, file, data)),
  ];
  return distinctDefinitions([...definitions, ...userEnabledPluginFiles(context, definitions)]);
}

/** A plugin in the repository that only this machine's configuration loads is personal, like `settings.local.json`. */
function userEnabledPluginFiles(context: LaunchContext, known: DefinitionFile[]): DefinitionFile[] {
  const paths = new Set(known.map(({ path }) => path));
  return context.plugins
    .filter((plugin) => isInRepository(context, plugin) && !isOwnMod(context, plugin))
    .flatMap((plugin) => repositoryPluginFiles(context, { ...plugin, scope: 'Local' }))
    .filter(({ path }) => !paths.has(path));
}
