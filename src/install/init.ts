import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { BriefedError } from '../base/errors.js';
import { PROJECT_LAUNCHER } from '../base/hook-entry.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { copyHooks, type HookBundles, prepareDataFolder } from './bundles.js';
import { canUseMod, type HookFeatures, hookSpecsFor, resolveFeatures } from './features.js';
import { addGitExclude, assertNotIgnored, planGitExclude } from './git-exclude.js';
import {
  addHook,
  findInstalledHooks,
  type InstalledHook,
  isSameHook,
  removeHooks,
  toSettingsHook,
} from './hook-list.js';
import { assertDependency, hookCommandFor, resolveHookScript, updateProjectLauncher } from './launchers.js';
import { disablesMod, withMod, withoutMod } from './mod-setting.js';
import { findStableNode, saveNode } from './programs.js';
import { newReceipt, readReceipt, writeReceipt } from './receipt.js';
import { type Route, routeFor, withRoute } from './route.js';
import { assertEditable, readSettingsText, writeFileOrFail } from './settings-file.js';
import { type InstallScope, type InstallTarget, installTargetFor, isUserSettingsFile } from './targets.js';
import { installUserMod, removeUnusedUserMod } from './user-mod.js';

export interface InitOptions {
  scope: InstallScope;
  data: string;
  bundles: HookBundles;
  features?: HookFeatures;
  /** The value of `--mod` or `--no-mod`. Without either, the last choice for this file holds. */
  allowsMod?: boolean;
}

export interface Installation extends InstallTarget {
  outcome: 'installed' | 'updated' | 'unchanged';
  data: string;
  features: HookFeatures;
  /** Absent when no feature could use the mod. */
  route?: Route;
  /** The path of `.git/info/exclude`, if the settings file was added to it. */
  excludedIn?: string;
  /** The file that committed entries run, which must be committed with them. */
  launcherPath?: string;
}

/** Installs the hooks. Every check runs before anything is written. */
export function init(context: LaunchContext, options: InitOptions): Installation {
  const { scope, data, bundles, allowsMod } = options;
  const { path } = installTargetFor(context, scope);
  if (scope === 'project' && isUserSettingsFile(context, path)) {
    const message = `${path} holds your own settings, not a project's. Run this in a project, or use --user.`;
    throw new BriefedError('refused', message);
  }
  const before = readSettingsText(context, path);
  const installed = findInstalledHooks(before ?? '');
  const requested = withRoute(resolveFeatures(installed, options.features), undefined);
  const specsWithoutMod = hookSpecsFor(requested);
  const events = specsWithoutMod.map(({ event }) => event);
  if (before !== undefined)
    assertEditable(context, path, before, canUseMod(requested) ? [...events, 'UserPromptSubmit'] : events);
  const launcherPath = scope === 'project' ? join(context.cwd, PROJECT_LAUNCHER) : undefined;
  if (launcherPath) {
    assertDependency(context, specsWithoutMod, bundles.version);
    assertNotIgnored(context, launcherPath);
  }
  const exclude = scope === 'local' ? planGitExclude(context, path) : undefined;
  const receipt = installed.length > 0 ? readReceipt(data, path) : newReceipt(data, path, before);
  if (allowsMod !== undefined) receipt.avoidsMod = !allowsMod || undefined;
  const route = canUseMod(requested) ? routeFor(context, scope, !receipt.avoidsMod) : undefined;
  const features = withRoute(requested, route);

  prepareDataFolder(context, data);
  // Committed entries also use these copies, when the project has no node_modules.
  copyHooks(data, bundles);
  const node = findStableNode(context.machine.env.PATH) ?? saveNode(data);
  const command = hookCommandFor(context, scope, data, node);
  const wroteMod = features.mod !== undefined && installUserMod(context, data, node);

  // An entry whose bundle exists, but is not one that this version ships, is a feature of a newer version. It stays.
  const isFromNewerVersion = (hook: InstalledHook): boolean =>
    hook.script === command.script(hook.bundle) &&
    !readdirSync(bundles.folder).includes(hook.bundle) &&
    existsSync(resolveHookScript(hook, context));
  const old = installed.filter((hook) => !isFromNewerVersion(hook));
  const wanted = hookSpecsFor(features).map((spec) => toSettingsHook(spec, command));
  const isCurrent = old.length === wanted.length && wanted.every((each) => old.some((hook) => isSameHook(hook, each)));
  const hadMod = resolveFeatures(installed).mod !== undefined;
  let text = before?.trim() ? before : '{}\n';
  if (!isCurrent) {
    text = removeHooks(text, old, receipt.empties);
    for (const hook of wanted) text = addHook(text, hook, receipt.empties);
  }
  if (features.mod && !hadMod) receipt.hadModOff = disablesMod(text) || undefined;
  if (features.mod) text = withMod(text, receipt);
  else if (hadMod) text = withoutMod(text, receipt);

  writeReceipt(data, path, { ...receipt, exclude: exclude ?? receipt.exclude });
  if (exclude) addGitExclude(exclude);
  const wroteLauncher = launcherPath !== undefined && updateProjectLauncher(context, bundles);
  if (text !== before) writeFileOrFail(path, text);
  if (hadMod && !features.mod) removeUnusedUserMod(context, data);
  const outcome = installOutcome(installed.length > 0, text !== before || wroteLauncher || wroteMod);
  return { scope, path, outcome, data, features, route, excludedIn: exclude?.path, launcherPath };
}

export function installOutcome(wasInstalled: boolean, hasChanged: boolean): Installation['outcome'] {
  if (!hasChanged) return 'unchanged';
  return wasInstalled ? 'updated' : 'installed';
}
