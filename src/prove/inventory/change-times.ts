import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../../base/collections.js';
import { orUndefined } from '../../base/or-undefined.js';
import { foldersDownTo, isInside } from '../../base/paths.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { COMPONENT_FOLDERS } from '../approval/definitions/folder.js';
import type { DefinitionFile } from '../approval/definitions/kinds.js';

/** The latest change time of some files or folders. Unlike the modification time, a program cannot set it back. */
export function lastChangeOf({ files }: LaunchContext, paths: string[]): string | undefined {
  const times = paths
    .flatMap((path) => unique([path, files.realPath(path) ?? path]))
    .map((path) => orUndefined(() => lstatSync(path).ctimeMs) ?? 0);
  const latest = times.reduce((a, b) => Math.max(a, b), 0);
  return latest > 0 ? new Date(latest).toISOString() : undefined;
}

/** Moving a folder does not change the times of its files, so the folders below `.claude/skills` and so on count too. */
export function lastChangeOfDefinition(context: LaunchContext, path: string): string | undefined {
  const folders = isInside(path, context.root) ? foldersDownTo(dirname(path)) : [];
  const isMovable = (folder: string): boolean => /[\\/]\.claude[\\/](?!worktrees)[^\\/]+[\\/][^\\/]+$/.test(folder);
  return lastChangeOf(context, [path, ...folders.filter(isMovable)]);
}

export function foldersAt(context: LaunchContext, top: string): string[] {
  const inner = context.files.list(top).filter(({ kind }) => kind === 'directory');
  return [top, ...inner.flatMap(({ name }) => foldersAt(context, join(top, name)))];
}

/** When a definition was last added to the project, changed or removed. Agents write their memory during a session. */
export function lastChangeInProject(context: LaunchContext, definitions: DefinitionFile[]): string | undefined {
  const { cwd, root, files } = context;
  const supplied = definitions.filter(({ path, kind }) => isInside(path, root) && kind !== 'agent-memory');
  const pluginFolders = supplied.flatMap(({ path, kind, pluginName }) =>
    kind === 'plugin-file' || pluginName ? [dirname(path)] : [],
  );
  const folders = foldersDownTo(cwd)
    .filter((folder) => isInside(folder, root))
    .flatMap((project) => {
      const claudeFolder = join(project, '.claude');
      if (!files.isDirectory(claudeFolder)) return [project];
      const components = Object.values(COMPONENT_FOLDERS).map((name) => join(claudeFolder, name));
      const settings = ['settings.json', 'settings.local.json'].map((name) => join(claudeFolder, name));
      return [claudeFolder, ...settings, ...components.flatMap((folder) => foldersAt(context, folder))];
    });
  // A cached inventory is renewed only if a folder that was listed changes.
  for (const folder of folders) files.list(folder);
  return lastChangeOf(context, unique([...supplied.map(({ path }) => path), ...pluginFolders, ...folders]));
}
