import type { FileVersion, GatedFiles, KeepGate, RuleFinder } from '../../../keep/gate.js';
import type * as LoaderExports from '../../../keep/loader-exports.js';
import type { DeliverableFile } from '../../../keep/rule.js';
import { loadLaunchFiles } from '../../../loader/launch.js';
import type { HookCall } from '../../../observe/sessions/hook-call.js';
import { type HookProject, loaderBundle } from '../../../observe/sessions/hook-project.js';
import { KEEP_GATE } from '../keep-gate.js';
import { Enforcer } from './enforcer.js';
import { SignedLaunchContext } from './instructions/signed-context.js';

/** Gives each changed file its signed text, and removes those that have none. */
function withSignedTexts(call: HookCall, project: HookProject, files: DeliverableFile[]): GatedFiles {
  if (files.length === 0) return { files };
  const enforcer = new Enforcer(call, project);
  const rulings = enforcer.decideAll(
    files.map(({ path, scope, source }) => ({ path, scope, reason: 'reinjected', lazy: true, source })),
  );
  const signed = files.flatMap((file, index) => {
    const ruling = rulings[index];
    if (ruling?.action !== 'replace') return ruling?.action === 'send' ? file : [];
    return loaderBundle<typeof LoaderExports>().deliverableWithSource(project.loader(), file, ruling.source);
  });
  return { files: signed, notice: enforcer.finish('keep') };
}

function signedRuleFinder(call: HookCall, project: HookProject, files: FileVersion[]): RuleFinder | undefined {
  if (files.length === 0) return undefined;
  const enforcer = new Enforcer(call, project);
  const isChanged = ({ path, scope, sourceSha256 }: FileVersion): boolean =>
    enforcer.judge({ path, scope, reason: 'reinjected', lazy: true, sourceSha256 }).verdict === 'changed';
  if (!files.some(isChanged)) return undefined;
  const context = new SignedLaunchContext(project, enforcer);
  return { context, launch: context.once(loadLaunchFiles) };
}

/** What `enforce` does with keep's files. */
export const ENFORCING_KEEP_GATE: KeepGate = { ...KEEP_GATE, filter: withSignedTexts, signedRuleFinder };
