import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { removeEmptyFolder, removePath, renamePath, replaceFile } from '../../base/disk.js';
import { diskSpelling } from '../../base/disk-spelling.js';
import { BriefedError, causeOf } from '../../base/errors.js';
import { foldersDownTo } from '../../base/paths.js';
import { diskHost } from '../../loader/hosts/disk.js';

/** A file's text before and after a change. A new file has no `before`, and the old path of a rename no `after`. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
  renamedFrom?: string;
  /** True when the file is deleted, and not renamed. */
  isRemoved?: boolean;
}

type Undo = () => void;

function isUnchangedOnDisk({ path, before, renamedFrom }: FileChange): boolean {
  if (before !== undefined) return readFileSync(path).equals(Buffer.from(before));
  // On a disk that ignores case, the new name already leads to the file itself.
  if (renamedFrom?.toLowerCase() === path.toLowerCase() && diskHost.lstat(path))
    return !readdirSync(dirname(path)).includes(basename(path));
  return !diskHost.lstat(path);
}

function applyChange(change: FileChange, changes: FileChange[], undos: Undo[]): void {
  const { path, before, after, renamedFrom, isRemoved } = change;
  if (isRemoved && after === undefined && before !== undefined) {
    removePath(path);
    undos.push(() => replaceFile(path, before));
  }
  if (after === undefined) return;
  for (const folder of foldersDownTo(dirname(path)).filter((each) => !diskHost.lstat(each))) {
    mkdirSync(folder);
    undos.push(() => removeEmptyFolder(folder));
  }
  if (renamedFrom) {
    renamePath(renamedFrom, path);
    undos.push(() => renamePath(path, renamedFrom));
  }
  const earlier = before ?? changes.find((each) => each.path === renamedFrom)?.before;
  // A file that is replaced under another spelling, such as that of an import, would take that spelling.
  const target = diskSpelling(path);
  replaceFile(target, after);
  undos.push(() => (earlier === undefined ? removePath(target) : replaceFile(target, earlier)));
}

/** Stops at the first failure, so that a new file is removed only after its text is back in the original file. */
function undoAll(undos: Undo[]): boolean {
  try {
    for (const undo of undos.toReversed()) undo();
    return true;
  } catch {
    return false;
  }
}

/** Makes all the changes or none. New files are written first, so that moved text is always on disk somewhere. */
export function writeChanges(changes: FileChange[], show: (path: string) => string): void {
  const undos: Undo[] = [];
  const runOrRollBack = <T>({ path }: FileChange, action: () => T): T => {
    try {
      return action();
    } catch (error) {
      const state = undoAll(undos) ? 'Nothing was changed.' : 'Other files were changed: see "git status".';
      throw new BriefedError('file-access', `${show(path)} cannot be written (${causeOf(error)}). ${state}`);
    }
  };
  for (const change of changes) {
    if (runOrRollBack(change, () => isUnchangedOnDisk(change))) continue;
    throw new BriefedError('refused', `${show(change.path)} has just changed, so nothing was written. Try again.`);
  }
  for (const change of changes.toSorted((a, b) => Number(a.before !== undefined) - Number(b.before !== undefined)))
    runOrRollBack(change, () => applyChange(change, changes, undos));
}
