import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { unique } from '../base/collections.js';
import { readTextFile, removeEmptyFolder, removePath } from '../base/disk.js';
import { findOnPath } from '../base/find-on-path.js';
import { MOD_BUNDLE, type ModOptions, modModuleFiles } from '../base/mod-options.js';
import { orUndefined } from '../base/or-undefined.js';
import { MOD_NAME, parseModOptions } from '../base/own-mod.js';
import { isInside } from '../base/paths.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { enablesMod } from './mod-setting.js';
import { pathsWithReceipts, readReceipt, removeReceipt, writeReceipt } from './receipt.js';
import { withWriteError, writeFileOrFail } from './settings-file.js';

// Claude Code loads a plugin in the user's skills folder even in a project that is not trusted, which it does not do for a
// marketplace that local settings name. So a user has one copy of the mod there, and each settings file only enables it.

const MANIFEST_FILE = '.claude-plugin/plugin.json';
const MANIFEST = {
  name: MOD_NAME,
  description:
    'Runs keep and the gate inside Claude Code. Installed by briefed init, and removed by briefed uninstall.',
  defaultEnabled: false,
};

export function userModFolder({ configDir }: LaunchContext): string {
  return join(configDir, 'skills', MOD_NAME);
}

export function readUserModOptions(folder: string): ReturnType<typeof parseModOptions> {
  return parseModOptions(readTextFile(join(folder, 'hooks', 'options.js')));
}

/** Whether the folder exists, and is not a copy of the mod that `init` wrote, however damaged. */
export function holdsSomethingElse(folder: string): boolean {
  if (!orUndefined(() => lstatSync(folder)) || orUndefined(() => readdirSync(folder))?.length === 0) return false;
  return !readUserModOptions(folder) && !readTextFile(join(folder, MANIFEST_FILE))?.includes(MANIFEST.description);
}

/** The files of the copy that differ from what they should be, with their right texts. The module comes from `options.hooks`. */
export function outdatedModFiles(folder: string, options: ModOptions): [path: string, text: string][] {
  const files = {
    ...modModuleFiles(readFileSync(join(options.hooks, MOD_BUNDLE), 'utf8'), options),
    [MANIFEST_FILE]: `${JSON.stringify(MANIFEST, null, 2)}\n`,
  };
  return Object.entries(files)
    .map(([name, text]): [string, string] => [join(folder, name), text])
    .filter(([path, text]) => readTextFile(path) !== text);
}

/** Writes or repairs the copy. Returns whether anything changed. */
export function installUserMod(context: LaunchContext, data: string, node: string): boolean {
  const { home, managedDir, configDir, machine } = context;
  const folder = userModFolder(context);
  const managed = machine.env.BRIEFED_MANAGED_DIR ? managedDir : undefined;
  const options: ModOptions = {
    node,
    hooks: join(data, 'hooks'),
    via: 'user',
    data,
    home,
    managed,
    path: helperPath(context),
  };
  const missingFolders = [dirname(folder), configDir].filter((each) => !existsSync(each));
  const { madeFolders = missingFolders } = readReceipt(data, folder);
  writeReceipt(data, folder, { empties: {}, madeFolders });
  const outdated = outdatedModFiles(folder, options);
  for (const [path, text] of outdated) writeFileOrFail(path, text);
  return outdated.length > 0;
}

/** The helper does not take a session's PATH, which a repository can set. It gets the folders where these programs are now. */
function helperPath({ machine, root, home }: LaunchContext): string | undefined {
  const system = ['/usr/bin', '/bin'];
  const folders = ['git', 'ssh-keygen']
    .flatMap((program) => findOnPath(program, machine.env.PATH) ?? [])
    .map((program) => dirname(program))
    .filter((folder) => !system.includes(folder) && (isInside(home, root) || !isInside(folder, root)));
  if (folders.length === 0) return undefined;
  return unique([...folders, ...(process.platform === 'win32' ? [] : system)]).join(delimiter);
}

/** Brings each copy that runs the bundles of this data folder up to date with them. */
export function refreshUserMods(data: string): void {
  for (const folder of pathsWithReceipts(data)) {
    const options = readUserModOptions(folder);
    if (options?.data !== data) continue;
    for (const [path, text] of outdatedModFiles(folder, options)) writeFileOrFail(path, text);
  }
}

/** Removes the copy once no settings file that `init` wrote enables it. Returns its folder if it was removed. */
export function removeUnusedUserMod(context: LaunchContext, data: string): string | undefined {
  const folder = userModFolder(context);
  if (!existsSync(folder) || holdsSomethingElse(folder)) return undefined;
  // The copy may have been written with another data folder, whose receipts then name its users.
  const receipts = [data, readUserModOptions(folder)?.data ?? data].flatMap(pathsWithReceipts);
  const candidates = [...receipts, ...context.settings.map(({ path }) => path)];
  if (candidates.some((path) => enablesMod(readTextFile(path) ?? ''))) return undefined;
  withWriteError(folder, () => {
    removePath(folder, { recursive: true });
    for (const made of readReceipt(data, folder).madeFolders ?? [])
      if (orUndefined(() => readdirSync(made))?.length === 0) removeEmptyFolder(made);
  });
  removeReceipt(data, folder);
  return folder;
}
