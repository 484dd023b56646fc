import { existsSync } from 'node:fs';
import { win32 } from 'node:path';
import { orUndefined } from '../base/or-undefined.js';
import { windowsFolder } from '../base/system-folder.js';

// The launchers include this file, so it uses nothing newer than Node 12.

/**
 * Does for a managed hook on Windows what `env -i` does elsewhere, so that a repository's `env` can neither affect the
 * hook nor choose the git and ssh-keygen that it runs. Only an administrator can write to the folders of the new PATH.
 */
export function resetWindowsEnvironment(): void {
  const windows = windowsFolder();
  const git = win32.join(win32.parse(windows).root, 'Program Files', 'Git');
  const system = win32.join(windows, 'System32');
  const folders = [system, win32.join(system, 'OpenSSH'), win32.join(git, 'cmd'), win32.join(git, 'usr', 'bin')];
  for (const name of Object.keys(process.env)) delete process.env[name];
  process.env.SystemRoot = windows;
  process.env.PATH = folders.join(';');
  // Windows' ssh-keygen does not start without this variable.
  process.env.ProgramData = win32.join(win32.parse(windows).root, 'ProgramData');
  // The account's own folder, which does not depend on any variable.
  const profile = orUndefined(() => process.getBuiltinModule('node:os').userInfo().homedir);
  const temporary = profile && win32.join(profile, 'AppData', 'Local', 'Temp');
  if (temporary && existsSync(temporary)) process.env.TEMP = temporary;
  // Without this, Windows looks for a program in the working folder first, which is the project's.
  process.env.NoDefaultCurrentDirectoryInExePath = '1';
}
