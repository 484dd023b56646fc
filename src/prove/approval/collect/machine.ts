import { dirname, join } from 'node:path';
import { foldersDownTo, isInside } from '../../../base/paths.js';
import { foldersBelow } from '../../../loader/folders.js';
import { managedSettingText } from '../../../loader/launch.js';
import { LaunchContext } from '../../../loader/launch-context.js';
import { launchDefinitions, mainCheckoutDefinitions, settingsDefinitions } from '../definitions/find.js';
import { componentFilesIn } from '../definitions/folder.js';
import type { ManifestFile, Route } from '../format.js';
import { manifestPathOf } from '../manifest-paths.js';
import { isRootedInHome } from '../ownership.js';
import { resolveManifestPath } from '../sources.js';
import { addDefinitions, addInstructions, addProject, addRules, addSettings } from './add-files.js';
import { RouteCatalogue } from './catalogue.js';
import { buildDraft, type CollectRequest, type ManifestDraft, mergeEntriesByPath } from './draft.js';
import { instructionFolders } from './tree.js';

function addScopeFiles(catalogue: RouteCatalogue, scope: 'User' | 'Managed', owner: string, folder: string): void {
  const node = catalogue.open(join(owner, 'CLAUDE.md'), scope, 'claude-md');
  if (node) catalogue.add(node, [{ reason: 'session_start' }], 'launch');
  addRules(catalogue, join(folder, 'rules'), scope, owner);
  addDefinitions(catalogue, componentFilesIn(catalogue.context, { folder, scope }));
}

export function collectManaged({ context, data, bases }: CollectRequest): ManifestDraft {
  const { managedDir, settings } = context;
  const catalogue = new RouteCatalogue(context);
  addScopeFiles(catalogue, 'Managed', managedDir, join(managedDir, '.claude'));
  for (const node of managedSettingText(context)) catalogue.add(node, [{ reason: 'session_start' }], 'launch');
  for (const file of settings.filter(({ layer }) => layer === 'managed'))
    addDefinitions(catalogue, settingsDefinitions(context, file, data));
  return buildDraft('managed', catalogue.files.values(), bases);
}

/** Resolves a path of the user's manifest from the real home folder, since a project's root is a real path too. */
function resolveUserPath(name: string, { bases }: CollectRequest): string {
  return resolveManifestPath('user', name, { ...bases, home: bases.realHome ?? bases.home });
}

/** Lists the user's own files, and this project's personal and external files. Other projects' entries are kept. */
export function collectUser(request: CollectRequest): ManifestDraft {
  const { machine, context, data, bases, named, previousEntries } = request;
  const { root, localSettingsFolders } = context;
  const withSettings = new LaunchContext(machine, { cwd: root });
  const { configDir } = withSettings;
  const catalogue = new RouteCatalogue(context);
  addScopeFiles(catalogue, 'User', configDir, configDir);
  addSettings(catalogue, 'user', [join(configDir, 'settings.json')], data);
  for (const folder of foldersDownTo(dirname(root))) addInstructions(catalogue, folder, false);
  addDefinitions(catalogue, mainCheckoutDefinitions(context));
  const localDefinitions = launchDefinitions(withSettings, data).filter(({ scope }) => scope === 'Local');
  addDefinitions(catalogue, localDefinitions);
  const localSettings = localSettingsFolders.map((folder) => join(folder, '.claude', 'settings.local.json'));
  addSettings(catalogue, 'local', localSettings, data);

  const previousPaths = previousEntries.map(({ path }) => resolveUserPath(path, request));
  const folders = isProject(request) ? [...instructionFolders(context, named)] : foldersInHome(request);
  const isWanted = (folder: string): boolean =>
    named.some((path) => isInside(folder, path) || isInside(path, folder)) ||
    previousPaths.some((path) => isInside(path, folder));
  const searched = folders.flatMap(([folder, ignored]) => (!ignored || isWanted(folder) ? [folder] : []));
  addProject(catalogue, searched, data);

  const isForProjectManifest = (path: string): boolean => !isRootedInHome(bases) && isInside(path, root);
  const files = [...catalogue.files.values()]
    .map((file) => ({
      ...file,
      routes: file.routes.filter(({ scope }) => scope !== 'Project' || !isForProjectManifest(file.path)),
    }))
    .filter(({ routes }) => routes.length > 0);
  const draft = buildDraft('user', files, bases);
  return { ...draft, entries: withOtherProjects(draft.entries, request) };
}

/** False for the home folder and the folders above it, unless they are repositories. */
function isProject({ context: { repository, files, root }, bases }: CollectRequest): boolean {
  return repository !== undefined || !isInside(files.realPathSoFar(bases.home), root);
}

/** The home folder is too large to search, so only its own files and the named folders are listed. */
function foldersInHome({ context: { root, files }, named }: CollectRequest): [folder: string, ignored: boolean][] {
  const below = named.flatMap((path) => foldersBelow(root, files.isDirectory(path) ? path : dirname(path)));
  return [...new Set([root, ...below])].map((folder) => [folder, false]);
}

function withOtherProjects(entries: ManifestFile[], request: CollectRequest): ManifestFile[] {
  const { context, bases, previousEntries } = request;
  const collected = new Map(entries.map((entry) => [entry.path, entry]));
  const absolute = (name: string): string => resolveUserPath(name, request);
  // Older manifests list a file in a symlinked home folder by its real path.
  const normalised = (name: string): string => manifestPathOf('user', name, bases) ?? name;
  const isInThisProject = (name: string): boolean => isProject(request) && isInside(absolute(name), context.root);
  const wasImporterCollected = ({ scope, parent = '' }: Route): boolean =>
    collected.get(parent)?.routes.some((route) => route.scope === scope) ?? false;
  const isFromOtherProject = (path: string, route: Route): boolean => {
    const start = route.parent ?? path;
    return (
      route.scope !== 'User' &&
      !isInThisProject(start) &&
      !wasImporterCollected(route) &&
      context.files.isFile(absolute(start))
    );
  };
  const others = previousEntries
    .map((entry) => ({
      ...entry,
      path: normalised(entry.path),
      routes: entry.routes.map((route) => ({ ...route, parent: route.parent && normalised(route.parent) })),
    }))
    .map((entry) => ({ ...entry, routes: entry.routes.filter((route) => isFromOtherProject(entry.path, route)) }))
    .filter(({ path, routes }) => routes.length > 0 && context.files.isFile(absolute(path)));
  return mergeEntriesByPath([...entries, ...others]);
}
