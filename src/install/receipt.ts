import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath } from '../base/disk.js';
import { orUndefined } from '../base/or-undefined.js';
import type { EmptyContainers } from './hook-list.js';
import { withWriteError, writeFileOrFail } from './settings-file.js';

/** What `uninstall` needs to restore a settings file. A receipt holds no settings, because they may contain secrets. */
export interface InstallReceipt {
  empties: EmptyContainers;
  /** The file's text, if it was only white space. */
  blank?: string;
  madeFile?: boolean;
  madeFolder?: boolean;
  /** True if the file switched the mod off before `init` switched it on. */
  hadModOff?: boolean;
  /** True after `--no-mod`, which holds until `--mod`. */
  avoidsMod?: boolean;
  /** In the receipt of the mod's folder, the folders that were made for it, deepest first. */
  madeFolders?: string[];
  /** What was appended to `.git/info/exclude`. */
  exclude?: { path: string; added: string };
}

function receiptPath(data: string, settings: string): string {
  return join(data, 'installs', `${createHash('sha256').update(settings).digest('hex').slice(0, 32)}.json`);
}

/** The receipt is empty if someone else installed the hooks, as in a teammate's clone. */
export function readReceipt(data: string, settings: string): InstallReceipt {
  return { empties: {}, ...orUndefined(() => JSON.parse(readFileSync(receiptPath(data, settings), 'utf8'))) };
}

/** The receipt for a settings file that has none of briefed's hooks yet. `text` is undefined if there is no file. */
export function newReceipt(data: string, settings: string, text: string | undefined): InstallReceipt {
  return {
    empties: {},
    blank: text?.trim() === '' ? text : undefined,
    madeFile: text === undefined,
    madeFolder: !existsSync(dirname(settings)),
    exclude: readReceipt(data, settings).exclude,
  };
}

/** The path that each receipt is for. */
export function pathsWithReceipts(data: string): string[] {
  const folder = join(data, 'installs');
  return (orUndefined(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const path: unknown = orUndefined(() => JSON.parse(readFileSync(join(folder, name), 'utf8')).settings);
    return typeof path === 'string' ? [path] : [];
  });
}

export function writeReceipt(data: string, settings: string, receipt: InstallReceipt): void {
  withWriteError(data, () => mkdirSync(join(data, 'installs'), { recursive: true, mode: 0o700 }));
  writeFileOrFail(receiptPath(data, settings), `${JSON.stringify({ settings, ...receipt })}\n`);
}

export function removeReceipt(data: string, settings: string): void {
  withWriteError(data, () => removePath(receiptPath(data, settings), { force: true }));
}
