import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeEmptyFolder, removePath } from '../base/disk.js';
import { PROJECT_LAUNCHER } from '../base/hook-entry.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { removeGitExclude } from './git-exclude.js';
import { findInstalledHooks, hasBriefedHooks, removeHooks } from './hook-list.js';
import { readReceipt, removeReceipt } from './receipt.js';
import { assertEditable, readSettingsText, withWriteError, writeFileOrFail } from './settings-file.js';
import { type InstallScope, type InstallTarget, installTargetFor, projectTargets } from './targets.js';

export interface UninstallResult {
  removed: InstallTarget[];
  /** The files of other scopes that still have briefed's hooks. */
  remaining: (InstallTarget | { scope: 'managed'; path: string })[];
  data: string;
}

/** Removes briefed's hooks from the settings of these scopes. The bundles stay, since other projects may run them. */
export function uninstall(context: LaunchContext, scopes: InstallScope[], data: string): UninstallResult {
  const targets = [...projectTargets(context), installTargetFor(context, 'user')];
  const candidates = targets
    .filter(({ scope }) => scopes.includes(scope))
    .map((target) => ({ target, text: readSettingsText(context, target.path) ?? '' }))
    // Search the text, because the parser may miss the entries in a broken file, which must be reported.
    .filter(({ text }) => text.includes('"--via"'));
  for (const { target, text } of candidates) assertEditable(context, target.path, text);
  const withHooks = candidates.filter(({ text }) => hasBriefedHooks(text));
  for (const { target, text } of withHooks) removeFromFile(context, target.path, text, data);
  return {
    removed: withHooks.map(({ target }) => target),
    remaining: [
      ...targets.filter(({ scope, path }) => !scopes.includes(scope) && hasBriefedHooks(context.files.read(path))),
      ...context.settings.flatMap(({ layer, path, text }) =>
        layer === 'managed' && hasBriefedHooks(text) ? [{ scope: layer, path }] : [],
      ),
    ],
    data,
  };
}

function removeFromFile({ files }: LaunchContext, path: string, text: string, data: string): void {
  const { empties, blank, madeFile, madeFolder, exclude } = readReceipt(data, path);
  const hooks = findInstalledHooks(text);
  const after = removeHooks(text, hooks, empties);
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
