import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { findPowerShell } from '../../conformance/rig/powershell.mjs';

/** Runs a script file in PowerShell for Linux. */
export function runPowerShell(script, { cwd, env }) {
  return spawnSync(join(findPowerShell(), 'pwsh'), ['-NoProfile', '-NonInteractive', '-File', script], {
    cwd,
    env: { ...env, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1', POWERSHELL_TELEMETRY_OPTOUT: '1', NO_COLOR: '1' },
    encoding: 'utf8',
  });
}

/** The part of the script that npm installs for a command on Windows, which PowerShell runs in place of the program. */
export const npmShim = (program) => `& '${process.execPath}' '${program}' $args\nexit $LASTEXITCODE\n`;
