import { join } from 'node:path';
import type { Context } from '../context.js';
import type { SettingsFile } from './read.js';

const LOCAL_SETTINGS = '.claude/settings.local.json';

/** Whether a clone could have brought the local settings of this folder. */
function mayBeCloned({ files, machine, repository, home }: Context, folder: string): boolean {
  if (folder === files.realPath(home)) return false;
  const dotClaude = join(folder, '.claude');
  if (files.isLink(dotClaude) || files.isLink(join(folder, LOCAL_SETTINGS))) return true;
  if (files.stat(join(dotClaude, '.git'))) return true;
  return repository !== undefined && machine.tracks?.(folder, LOCAL_SETTINGS) === true;
}

/** The settings files whose `additionalDirectories` count. Those that come with a repository need the user's trust. */
export function settingsThatAddFolders(context: Context): SettingsFile[] {
  const adding = context.settings.filter(({ data }) => data.permissions?.additionalDirectories?.length);
  const has = (layer: string): boolean => adding.some((file) => file.layer === layer);
  if (!(has('project') || has('local')) || context.accepted('hasTrustDialogAccepted')) return adding;
  const cloned = has('local') && context.localFolders.some((folder) => mayBeCloned(context, folder));
  return adding.filter(({ layer }) => layer !== 'project' && !(layer === 'local' && cloned));
}
