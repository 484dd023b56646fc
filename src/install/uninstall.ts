import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeEmptyFolder, removePath } from '../base/disk.js';
import { PROJECT_LAUNCHER } from '../base/hook-entry.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { hasAnyFeature, hookSpecsFor, type RemovableFeature, resolveFeatures, withoutFeatures } from './features.js';
import { removeGitExclude } from './git-exclude.js';
import {
  addHook,
  commandOf,
  findInstalledHooks,
  hasBriefedHooks,
  type InstalledHook,
  matchesSpec,
  removeHooks,
  toSettingsHook,
} from './hook-list.js';
import { withoutMod } from './mod-setting.js';
import { readReceipt, removeReceipt, writeReceipt } from './receipt.js';
import { assertEditable, readSettingsText, withWriteError, writeFileOrFail } from './settings-file.js';
import { type InstallScope, type InstallTarget, installTargetFor, projectTargets } from './targets.js';
import { removeUnusedUserMod } from './user-mod.js';

export interface UninstallResult {
  /** The features that were asked to be removed. Empty when everything was. */
  features: RemovableFeature[];
  removed: InstallTarget[];
  /** The mod's folder, if that was removed too. */
  removedMod?: string;
  /** The files of other scopes that still have briefed's hooks, or those features. */
  remaining: (InstallTarget | { scope: 'managed'; path: string })[];
  data: string;
}

/**
 * Removes briefed's hooks and mod from the settings of these scopes, or only those of some features. The bundles stay,
 * since other projects may run them.
 */
export function uninstall(
  context: LaunchContext,
  scopes: InstallScope[],
  data: string,
  features: RemovableFeature[] = [],
): UninstallResult {
  const isAffected = (text = ''): boolean =>
    features.length === 0 ? hasBriefedHooks(text) : hasAnyFeature(findInstalledHooks(text), features);
  const targets = [...projectTargets(context), installTargetFor(context, 'user')];
  const candidates = targets
    .filter(({ scope }) => scopes.includes(scope))
    .map((target) => ({ target, text: readSettingsText(context, target.path) ?? '' }))
    // Search the text, because the parser may miss the entries in a broken file, which must be reported.
    .filter(({ text }) => text.includes('"--via"'));
  for (const { target, text } of candidates) assertEditable(context, target.path, text);
  const affected = candidates.filter(({ text }) => isAffected(text));
  for (const { target, text } of affected)
    if (features.length === 0) removeFromFile(context, target.path, text, data);
    else removeFeatures(target.path, text, data, features);
  return {
    features,
    removed: affected.map(({ target }) => target),
    removedMod: removeUnusedUserMod(context, data),
    remaining: [
      ...targets.filter(({ scope, path }) => !scopes.includes(scope) && isAffected(context.files.read(path))),
      ...context.settings.flatMap(({ layer, path, text }) =>
        layer === 'managed' && isAffected(text) ? [{ scope: layer, path }] : [],
      ),
    ],
    data,
  };
}

/** The other entries stay as they are. Those that the mod or the gate made unnecessary are added. */
function removeFeatures(path: string, text: string, data: string, features: RemovableFeature[]): void {
  const receipt = readReceipt(data, path);
  const installed = findInstalledHooks(text);
  const before = resolveFeatures(installed);
  const after = withoutFeatures(before, features);
  const obsolete = installed.filter((hook) => hasAnyFeature([hook], features));
  let edited = removeHooks(text, obsolete, receipt.empties);
  if (before.mod) {
    const command = commandOf(installed[0] as InstalledHook);
    const missing = hookSpecsFor(after).filter((spec) => !installed.some((hook) => matchesSpec(spec, hook)));
    for (const spec of missing) edited = addHook(edited, toSettingsHook(spec, command), receipt.empties);
    if (!after.mod) edited = withoutMod(edited, receipt);
    writeReceipt(data, path, receipt);
  }
  writeFileOrFail(path, edited);
}

function removeFromFile({ files }: LaunchContext, path: string, text: string, data: string): void {
  const receipt = readReceipt(data, path);
  const { empties, blank, madeFile, madeFolder, exclude } = receipt;
  const hooks = findInstalledHooks(text);
  const withoutHooks = removeHooks(text, hooks, empties);
  const after = resolveFeatures(hooks).mod ? withoutMod(withoutHooks, receipt) : withoutHooks;
  const isEmpty = after.trim() === '{}';
  const deletesFile = isEmpty && madeFile && !files.isLink(path);
  const launcher = join(dirname(dirname(path)), PROJECT_LAUNCHER);
  if (hooks.some((hook) => hook.launcher)) withWriteError(launcher, () => removePath(launcher, { force: true }));
  if (deletesFile) {
    withWriteError(path, () => {
      removePath(path);
      if (madeFolder && readdirSync(dirname(path)).length === 0) removeEmptyFolder(dirname(path));
    });
  } else writeFileOrFail(path, isEmpty ? (blank ?? after) : after);
  // If `init` created the file and it has since gained the user's own settings, git must go on ignoring it.
  if (exclude && (deletesFile || !madeFile)) removeGitExclude(exclude);
  removeReceipt(data, path);
}
