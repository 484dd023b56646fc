import { join, relative, resolve } from 'node:path';
import { BriefedError } from '../../config/errors.js';
import { type OwnHook, PROJECT_DIR } from '../../config/own-hook.js';
import type { Context } from '../../loader/context.js';
import { foldersDownTo, isInside, withSlashes } from '../../loader/paths.js';
import type { SettingsFile } from '../../loader/settings/read.js';
import type { Launcher } from './hook-list.js';
import { stableNode } from './programs.js';

export type Scope = 'local' | 'project' | 'user';

export interface Target {
  scope: Scope;
  path: string;
}

function inFolder(scope: 'local' | 'project', folder: string): Target {
  return { scope, path: join(folder, '.claude', scope === 'local' ? 'settings.local.json' : 'settings.json') };
}

export function targetOf(context: Context, scope: Scope): Target {
  if (scope === 'user') return { scope, path: join(context.configDir, 'settings.json') };
  return inFolder(scope, scope === 'local' ? (context.localFolders[0] ?? context.cwd) : context.cwd);
}

/** In the home folder, the project's settings are the user's. */
export function isUsers(context: Context, path: string): boolean {
  return context.files.realPathSoFar(path) === context.files.realPathSoFar(targetOf(context, 'user').path);
}

function foldersFromRoot({ cwd, root }: Context): string[] {
  return foldersDownTo(cwd).filter((folder) => isInside(folder, root));
}

/** The project's settings files, from its root down to the starting folder, whether a session there sees them or not. */
export function projectTargets(context: Context): Target[] {
  const folders = foldersFromRoot(context);
  return [
    ...[...new Set([context.localFolders[0] ?? context.cwd, ...folders])].map((folder) => inFolder('local', folder)),
    ...folders.map((folder) => inFolder('project', folder)),
  ].filter(({ path }) => !isUsers(context, path));
}

/** The settings that a session in the starting folder takes hooks from, strongest first. */
export function settingsSeen(context: Context): SettingsFile[] {
  const local = [context.localFolders[0] ?? context.cwd, context.cwd].map((folder) => inFolder('local', folder).path);
  return context.settings.filter(({ layer, path }) =>
    layer === 'local' ? local.includes(path) : layer !== 'project' || !isUsers(context, path),
  );
}

const IN_DEPENDENCY = 'node_modules/briefed/dist/hooks';

/** Starts the bundles of the project's own briefed, which a workspace may have hoisted to a folder above. */
function projectLauncher(context: Context, bundles: string[]): Launcher {
  const { files, cwd } = context;
  const holder = foldersFromRoot(context).findLast((folder) => files.isDirectory(join(folder, 'node_modules/briefed')));
  if (!holder)
    throw new BriefedError(
      '--project runs the hooks from node_modules/briefed, which this project lacks. Run npm install --save-dev briefed, or leave out --project.',
    );
  const missing = bundles.find((bundle) => !files.isFile(join(holder, IN_DEPENDENCY, bundle)));
  if (missing)
    throw new BriefedError(`${join(holder, IN_DEPENDENCY)} has no ${missing}. Upgrade the project's briefed first.`);
  const folder = [PROJECT_DIR, withSlashes(relative(cwd, holder)), IN_DEPENDENCY].filter(Boolean).join('/');
  return { command: 'node', script: (bundle) => `${folder}/${bundle}`, args: ['--via', 'project'] };
}

export function launcherOf(context: Context, scope: Scope, data: string, bundles: string[]): Launcher {
  if (scope === 'project') return projectLauncher(context, bundles);
  return {
    command: stableNode(context.machine.env.PATH),
    script: (bundle) => join(data, 'hooks', bundle),
    args: [
      '--via',
      'user',
      '--data',
      data,
      '--home',
      context.home,
      ...(context.machine.env.BRIEFED_MANAGED_DIR ? ['--managed', context.managedDir] : []),
    ],
  };
}

/** The file that an entry runs, for a session that starts in `cwd`. */
export function scriptOf({ script }: OwnHook, cwd: string): string {
  return resolve(
    cwd,
    script.replace(PROJECT_DIR, () => cwd),
  );
}
