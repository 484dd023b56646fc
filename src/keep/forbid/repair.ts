import { isSamePath, pathKey } from '../../base/paths.js';
import { isListed } from '../../base/shell/arguments.js';
import { filesChangedBy } from '../../base/shell/effects.js';
import { parseGitCall } from '../../base/shell/git.js';
import { resolveWordPath } from '../../base/shell/state.js';
import type { SimpleCommand } from '../../base/shell/types.js';
import { programName } from '../../base/shell/wrappers.js';
import { entryPath, realWritePath } from './disk.js';

/** A broken link, a folder or a file without permissions cannot be repaired with Write or Edit. */
const REPAIR_PROGRAMS = 'rm rmdir unlink mv cp ln chmod touch cat echo printf ls stat readlink';
const REPAIR_GIT_COMMANDS = 'restore checkout';

/** Whether a path is one of the configuration files, or the file that one of them links to. */
export function isConfigFile(path: string, configFiles: string[]): boolean {
  return configFiles.some(
    (file) => isSamePath(entryPath(path), entryPath(file)) || isSamePath(realWritePath(path), realWritePath(file)),
  );
}

/** Whether each command names one of the configuration files, and changes nothing but those and their backups. */
export function isConfigRepair(commands: SimpleCommand[], configFiles: string[]): boolean {
  const isBackup = (path: string): boolean =>
    configFiles.some((file) => pathKey(entryPath(path)).startsWith(`${pathKey(entryPath(file))}.`));
  const repairs = (command: SimpleCommand): boolean => {
    const git = parseGitCall(command);
    const isAllowed = git
      ? isListed(REPAIR_GIT_COMMANDS, git.subcommand ?? '')
      : isListed(REPAIR_PROGRAMS, programName(command.words));
    const words = [...command.words.slice(1), ...command.redirections.map(({ target }) => target)];
    if (!isAllowed || words.some(({ known, glob }) => !known || glob)) return false;
    const named = words.flatMap((word) => resolveWordPath(word, command.cwd) ?? []);
    const { changes } = filesChangedBy(command);
    return (
      named.some((path) => isConfigFile(path, configFiles)) &&
      changes.every((path) => isConfigFile(path, configFiles) || isBackup(path))
    );
  };
  return commands.length > 0 && commands.every(repairs);
}
