import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { defaultDataDir } from '../base/folders.js';

/** The home folder as managed hooks see it. Their environment is empty, so they derive it from the transcript's path. */
export function managedHooksHome(home: string, claudeDir: string): string {
  return basename(claudeDir) === '.claude' ? dirname(claudeDir) : home;
}

/** The data folder that managed hooks use for this user. They see neither `BRIEFED_HOME` nor `XDG_DATA_HOME`. */
export function managedHooksDataDir(home: string, claudeDir: string): string {
  return defaultDataDir(managedHooksHome(home, claudeDir), {});
}

export function managedHooksFolder(managedDir: string): string {
  return join(managedDir, 'briefed', 'hooks');
}

/** Looks for the bundles, because the entries may have been deployed in a way that leaves no file, such as MDM. */
export function hasManagedHooks(managedDir: string): boolean {
  return existsSync(managedHooksFolder(managedDir));
}
