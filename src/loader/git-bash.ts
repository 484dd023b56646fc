import { win32 } from 'node:path';
import { isWindowsPath } from '../base/paths.js';
import type { Machine } from './host.js';
import type { HostFiles } from './host-files.js';
import type { SettingValue } from './settings/switches.js';

/** The part of a launch's context that decides where Git Bash is looked for. */
interface ShellEnvironment {
  cwd: string;
  files: HostFiles;
  machine: Machine;
  variable(name: string): SettingValue<string> | undefined;
}

const USUAL_INSTALLS = ['C:\\Program Files\\Git', 'C:\\Program Files (x86)\\Git'];

/** On Windows, Claude Code has a Bash tool only if Git Bash is installed. A fresh clone stands for a machine that has it. */
export function lacksGitBash(context: ShellEnvironment): boolean {
  const { cwd, files, machine } = context;
  if (!isWindowsPath(cwd) || machine.isFreshClone) return false;
  const folders = (machine.env.PATH ?? machine.env.Path ?? '').split(';').filter(isWindowsPath);
  const withGit = folders.filter((folder) => files.isFile(win32.join(folder, 'git.exe')));
  const installs = [...USUAL_INSTALLS, ...withGit.map((folder) => win32.join(folder, '..'))];
  const programs = installs.map((folder) => win32.join(folder, 'bin', 'bash.exe'));
  const configured = context.variable('CLAUDE_CODE_GIT_BASH_PATH')?.value;
  return ![configured, ...programs].some((path) => path && files.isFile(path));
}
