// Finds PowerShell for Linux, for the cases that have `"powershell": true`.
import { existsSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

/** Where `.ci/run` installs conda-forge's `powershell` when the machine has none. */
export const POWERSHELL_PREFIX = join(tmpdir(), 'briefed-powershell');
const MOUNT = '/rig/powershell';

/** The folder with PowerShell's program and libraries: that of the `pwsh` on PATH, or else the one in `POWERSHELL_PREFIX`. */
export function findPowerShell() {
  return (
    [...(process.env.PATH ?? '').split(delimiter), join(POWERSHELL_PREFIX, 'bin')]
      .map((folder) => join(folder, 'pwsh'))
      .filter((program) => existsSync(program))
      .map((program) => dirname(realpathSync(program)))
      // conda-forge's `bin/pwsh` is a script that starts `powershell/pwsh`.
      .flatMap((folder) => [folder, join(folder, '../powershell')])
      .find((folder) => existsSync(join(folder, 'pwsh.dll')))
  );
}

/** What a sandbox needs so that Claude Code offers its PowerShell tool. */
export function powerShellSetup(path) {
  const folder = findPowerShell();
  if (!folder) throw new Error(`This case needs PowerShell. Put pwsh on PATH, or install it in ${POWERSHELL_PREFIX}.`);
  return {
    mounts: { [MOUNT]: folder },
    env: {
      PATH: `${path}:${MOUNT}`,
      CLAUDE_CODE_USE_POWERSHELL_TOOL: '1',
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
      POWERSHELL_TELEMETRY_OPTOUT: '1',
    },
  };
}
