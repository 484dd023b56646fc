import { type Policy, tightenPolicy } from '../base/config/policy.js';
import { isBriefedError, orBriefedError } from '../base/errors.js';
import { effectiveSettings } from '../install/effective-settings.js';
import { resolveFeatures } from '../install/features.js';
import { findInstalledHooks } from '../install/hook-list.js';
import { hookBlockers, managedHookBlockers } from '../install/problems.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { projectPolicy } from '../prove/gate/governance.js';

/** The gate that a session in the starting folder gets. */
export interface GateInForce {
  mode: Policy['gate'] | 'off';
  /** The settings file that installs it, and the mode written there. */
  settings?: string;
  installed?: Policy['gate'];
}

/** From the loosest. Where several gates are installed, the strictest decides. */
const MODES = ['off', 'warn', 'enforce', 'block'];

export function gateInForce(context: LaunchContext, machinePolicy: Policy): GateInForce {
  const { settings } = effectiveSettings(context);
  // A broken configuration in the project must not keep anyone from listing or revoking keys.
  const own = orBriefedError(() => projectPolicy(context.files, context));
  const policy = tightenPolicy(machinePolicy, isBriefedError(own) ? {} : own);
  const gates = settings.flatMap(({ path, layer, text }): GateInForce[] => {
    const hooks = findInstalledHooks(text);
    const installed = resolveFeatures(hooks).gate as Policy['gate'] | undefined;
    const blockers = layer === 'managed' ? managedHookBlockers(context, settings) : hookBlockers(context, settings);
    if (!installed || blockers.some(({ severity }) => severity === 'error')) return [];
    const { gate } = tightenPolicy(policy, { gate: installed });
    // Only the mod can replace a text. A command hook refuses in its place.
    const usesMod = hooks.some(({ isStandby, bundle }) => isStandby && bundle === 'gate.cjs');
    return [{ mode: gate === 'enforce' && !usesMod ? 'block' : gate, settings: path, installed }];
  });
  return gates.sort((a, b) => MODES.indexOf(b.mode) - MODES.indexOf(a.mode))[0] ?? { mode: 'off' };
}
