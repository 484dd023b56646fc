import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { removePath } from '../base/disk.js';
import { BriefedError } from '../base/errors.js';
import { type BriefedHook, PROJECT_DIR, PROJECT_LAUNCHER } from '../base/hook-entry.js';
import { findHookBundle } from '../base/hook-folders.js';
import type { LaunchContext } from '../loader/launch-context.js';
import type { HookBundles } from './bundles.js';
import type { HookSpec } from './features.js';
import type { HookCommand } from './hook-list.js';
import { withWriteError, writeFileOrFail } from './settings-file.js';
import type { InstallScope } from './targets.js';

/** Throws unless briefed is in node_modules. Committed entries can rely only on what `npm install` provides. */
export function assertDependency({ cwd, home, machine }: LaunchContext, specs: HookSpec[], version: string): void {
  const isInDependency = (bundle: string): boolean | undefined =>
    findHookBundle(bundle, cwd, home, { ...machine.env, PATH: '' })?.includes(join('node_modules', 'briefed'));
  const missing = specs.find(({ bundle }) => !isInDependency(bundle))?.bundle;
  if (missing)
    throw new BriefedError(
      'not-found',
      `--project needs briefed as a dependency, but there is no node_modules/briefed/dist/hooks/${missing}. Run npm pack in a clone of briefed, move the tarball into this project, and run npm install --save-dev ./briefed-${version}.tgz. Or leave out --project.`,
    );
}

/** Committed entries ignore `node`, and use the Node on each user's PATH. */
export function hookCommandFor(context: LaunchContext, scope: InstallScope, data: string, node: string): HookCommand {
  if (scope === 'project') {
    const leadingArgs = [`${PROJECT_DIR}/${PROJECT_LAUNCHER}`];
    return { command: 'node', leadingArgs, script: (bundle) => bundle, args: ['--via', 'project'] };
  }
  const managed = context.machine.env.BRIEFED_MANAGED_DIR ? ['--managed', context.managedDir] : [];
  return {
    command: node,
    script: (bundle) => join(data, 'hooks', bundle),
    args: ['--via', 'user', '--data', data, '--home', context.home, ...managed],
    hasShell: process.platform !== 'win32',
  };
}

function projectLauncherText({ folder }: HookBundles): string {
  return readFileSync(join(folder, 'project-launcher.cjs'), 'utf8');
}

/** Whether the starting folder has this build's launcher. Git may have changed its line endings. */
export function hasCurrentLauncher({ files, cwd }: LaunchContext, bundles: HookBundles): boolean {
  return files.read(join(cwd, PROJECT_LAUNCHER))?.replaceAll('\r\n', '\n') === projectLauncherText(bundles);
}

/** Writes the launcher unless it is current. Returns whether the file was written. */
export function updateProjectLauncher(context: LaunchContext, bundles: HookBundles): boolean {
  if (hasCurrentLauncher(context, bundles)) return false;
  const path = join(context.cwd, PROJECT_LAUNCHER);
  // A repository could have put a symlink there, which the write would follow. A file stays until it is replaced.
  if (context.files.isLink(path)) withWriteError(path, () => removePath(path, { force: true }));
  writeFileOrFail(path, projectLauncherText(bundles));
  return true;
}

/** The path of the bundle that an entry runs. If the bundle is missing, the first path where the launcher looks. */
export function resolveHookScript({ script, launcher }: BriefedHook, { cwd, home, machine }: LaunchContext): string {
  const expanded = script.replace(PROJECT_DIR, () => cwd);
  if (!launcher) return resolve(cwd, expanded);
  return findHookBundle(script, cwd, home, machine.env) ?? join(cwd, 'node_modules/briefed/dist/hooks', script);
}
