import { findPowerShell } from '../../conformance/rig/powershell.mjs';
import { needsThat } from './needs.js';

/** A call of the PowerShell tool. Its case needs `powershell: true`. */
export const powershell = (command) => ({ tool: 'PowerShell', input: { command } });

/** PowerShell for Linux, on PATH or where .ci/run installs it. */
export function needsPowerShell() {
  needsThat('pwsh', findPowerShell() !== undefined, { linuxOnly: true });
}
