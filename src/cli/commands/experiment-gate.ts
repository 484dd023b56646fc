import { tightenPolicy } from '../../base/config/policy.js';
import { BriefedError } from '../../base/errors.js';
import { defaultDataDir } from '../../base/folders.js';
import { parseHookEntry } from '../../base/hook-entry.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { configuredHooks } from '../../loader/plugins/hooks.js';
import { readTrust } from '../../prove/approval/trust.js';
import { effectiveGateMode } from '../../prove/gate/decision.js';
import { projectPolicy } from '../../prove/gate/governance.js';

/**
 * Refuses an experiment whose runs a blocking or enforcing gate would judge. The first would refuse their prompt or,
 * after tokens have been spent, the tool call that loads a rule. The second would withhold the text from both sides.
 * @param runsAllHooks The value of `--hooks`. Without it, only managed hooks run.
 */
export function refuseUnderBlockingGate(context: LaunchContext, runsAllHooks: boolean): void {
  const { files, home, machine, managedDir } = context;
  for (const { handler, scope, path, off } of configuredHooks(context)) {
    const entry = parseHookEntry(handler);
    const isManaged = scope === 'Managed';
    if (off || entry?.bundle !== 'gate.cjs' || !(isManaged || runsAllHooks)) continue;
    const installed = (['warn', 'enforce'] as const).find((mode) => entry.args.includes(mode)) ?? 'block';
    const { policy } = readTrust(
      files,
      { data: entry.data ?? defaultDataDir(home, isManaged ? {} : machine.env), managedDir },
      isManaged,
    );
    const mode = effectiveGateMode(installed, tightenPolicy(policy, projectPolicy(files, context)));
    if (mode === 'warn') continue;
    const action = mode === 'enforce' && entry.isStandby ? 'withholds' : 'blocks';
    const cause = `The gate in ${path} ${action} unapproved instructions, and no manifest covers an experiment's copies of the project.`;
    const remedy = isManaged ? 'Run the experiment on a machine without this managed gate.' : 'Leave out --hooks.';
    throw new BriefedError('refused', `${cause}\nNothing was spent. ${remedy}`);
  }
}
