import { POWERSHELL_VARIABLE } from '../../base/shell-tools.js';
import type { LaunchContext } from '../../loader/launch-context.js';

function permissionRules({ settings }: LaunchContext, list: 'allow' | 'ask' | 'deny'): string[] {
  return settings.flatMap(({ data }) => (data.permissions as Record<string, unknown[]>)?.[list] ?? []).map(String);
}

/**
 * Whether sessions have the PowerShell tool, as far as the settings show.
 * @param isPersonal Also counts this machine's environment and platform. On Windows the tool is on by default.
 */
export function usesPowerShellTool(context: LaunchContext, isPersonal = false): boolean {
  if (permissionRules(context, 'deny').includes('PowerShell')) return false;
  const environments = [isPersonal ? context.machine.env : {}, ...context.settings.map(({ data }) => data.env)];
  const value = environments.map((env) => env?.[POWERSHELL_VARIABLE]).findLast((each) => each !== undefined);
  if (value !== undefined) return /^(?:1|true|yes|on)$/i.test(String(value));
  const rules = [...permissionRules(context, 'allow'), ...permissionRules(context, 'ask')];
  return rules.some((rule) => /^PowerShell\b/.test(rule)) || (isPersonal && process.platform === 'win32');
}
