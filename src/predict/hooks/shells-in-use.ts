import { POWERSHELL_VARIABLE } from '../../base/shell-tools.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { effectiveVariable, isSwitchOn } from '../../loader/settings/switches.js';

function permissionRules({ settings }: LaunchContext, list: 'allow' | 'ask' | 'deny'): string[] {
  return settings.flatMap(({ data }) => (data.permissions as Record<string, unknown[]>)?.[list] ?? []).map(String);
}

/**
 * Whether sessions have the PowerShell tool, as far as the settings show.
 * @param isPersonal Also counts this machine's environment and platform. On Windows the tool is on by default.
 */
export function usesPowerShellTool(context: LaunchContext, isPersonal = false): boolean {
  if (permissionRules(context, 'deny').includes('PowerShell')) return false;
  const variable = effectiveVariable(context.settings, isPersonal ? context.machine.env : {}, POWERSHELL_VARIABLE);
  if (variable) return isSwitchOn(variable);
  const rules = [...permissionRules(context, 'allow'), ...permissionRules(context, 'ask')];
  return rules.some((rule) => /^PowerShell\b/.test(rule)) || (isPersonal && process.platform === 'win32');
}
