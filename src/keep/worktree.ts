import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { diskSpelling, hasOtherSpellings } from '../base/disk-spelling.js';
import { findWorktreeRoot } from '../base/git/project-identity.js';
import { allowSharesOf } from '../base/network-share.js';
import { foldCase, foldersDownTo, isSamePath, normalPath } from '../base/paths.js';
import { projectFolderName } from '../loader/project-folder.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { nonEmptyString } from '../observe/sessions/hook-event.js';
import { HookProject } from '../observe/sessions/hook-project.js';

/**
 * The project whose rules Claude Code loads now: the worktree that the session has entered, or else where it started.
 *
 * After EnterWorktree, hooks are still given the starting folder, and their `cwd` moves just as it does after a `cd`,
 * which changes no rules. Only EnterWorktree also moves the transcript, to the folder that is named after the worktree.
 */
export function currentHookProject(call: HookCall): HookProject {
  const folderName = basename(dirname(call.transcriptPath));
  // After a `cd`, a shell may report the same folders in another letter case.
  const keyOf = (name: string): string => (hasOtherSpellings() ? foldCase(name) : name);
  const named = foldersDownTo(normalPath(nonEmptyString(call.payload.cwd) ?? '')).find(
    (folder) => keyOf(projectFolderName(folder)) === keyOf(folderName),
  );
  const started = new HookProject(call);
  // keep and the gate find their project before they look at any path that a call or a prompt names.
  allowSharesOf([started.givenFolder, started.cwd, call.home, nonEmptyString(call.payload.cwd) ?? started.cwd]);
  const entered = named && diskSpelling(named);
  const hasMoved =
    entered !== undefined &&
    existsSync(entered) &&
    !isSamePath(findWorktreeRoot(entered), findWorktreeRoot(started.cwd));
  return hasMoved ? new HookProject(call, entered) : started;
}
