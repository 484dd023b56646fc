import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { unique } from '../../base/collections.js';
import { orUndefined } from '../../base/or-undefined.js';
import { foldersDownTo } from '../../base/paths.js';
import type { ShowPath } from '../../base/show-path.js';
import type { LaunchContext } from '../launch-context.js';
import { isObject } from '../settings/keys.js';
import type { Advice } from '../skip-advice.js';

/** A settings file that has no effect on this session. The advice completes "FILE sets KEY, but …". */
export interface UnreadSettings extends Advice {
  path: string;
  /** Read leniently, and not validated. */
  data: Record<string, unknown>;
}

function whyUnread(context: LaunchContext, path: string, show: ShowPath): Advice | undefined {
  const { settings, cwd, configDir, localSettingsFolders, repository } = context;
  const read = settings.find((file) => file.path === path);
  if (read) {
    if (!read.error || read.layer === 'managed') return undefined;
    const explanation = `Claude Code ignores that whole file: ${read.error.message}.`;
    return { explanation, remedy: `Correct line ${read.error.line} of that file.` };
  }
  const folder = dirname(dirname(path));
  const isLocal = path.endsWith('.local.json');
  const projectSource = isLocal ? localSettingsFolders.includes(folder) && 'local' : folder === cwd && 'project';
  const source = path === join(configDir, 'settings.json') ? 'user' : projectSource;
  if (source)
    return { explanation: `--setting-sources leaves out "${source}".`, remedy: `Add ${source} to that flag.` };
  if (dirname(path) === configDir) {
    const remedy = `Move the setting to ${show(join(configDir, 'settings.json'))}.`;
    return { explanation: 'Claude Code has no settings.local.json for the user.', remedy };
  }
  const local = show(join(localSettingsFolders[0] ?? cwd, '.claude', 'settings.local.json'));
  const fromWhere = isLocal && repository ? "the starting folder and the repository's root" : 'the starting folder';
  return {
    explanation: `that file is not read when the session starts in ${cwd}. Claude Code takes it only from ${fromWhere}.`,
    remedy: `Start Claude Code in ${folder}, or copy the setting to ${local} or .claude/settings.json.`,
  };
}

/** The settings files above `folders`, and the user's, that exist but that Claude Code does not apply. */
export function unreadSettings(context: LaunchContext, folders: string[], show: ShowPath): UnreadSettings[] {
  const { files, cwd, configDir, home } = context;
  const holders = [cwd, ...folders].flatMap(foldersDownTo).filter((folder) => folder !== home || folder === cwd);
  const paths = unique([...holders.map((folder) => join(folder, '.claude')), configDir]).flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, name)),
  );
  return paths.flatMap((path) => {
    const text = files.read(path);
    const advice = text === undefined ? undefined : whyUnread(context, path, show);
    const data: unknown = advice && orUndefined(() => parse(text ?? '', [], { allowTrailingComma: true }));
    return advice && isObject(data) ? [{ path, data, ...advice }] : [];
  });
}
