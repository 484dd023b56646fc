import { type Policy, tightenPolicy } from '../base/config/policy.js';
import { isBriefedError, orBriefedError } from '../base/errors.js';
import { identifyProject } from '../base/git/project-identity.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { Loader } from '../loader/loader.js';
import type { SettingsFile } from '../loader/settings/read.js';
import {
  type ApprovalContext,
  authorises,
  isAllowed,
  type JudgedFile,
  judgeFile,
  manifestScopesFor,
} from '../prove/approval/judge.js';
import { lockPath } from '../prove/approval/manifests.js';
import { loadApprovals } from '../prove/gate/governance.js';
import { launchInventory } from '../prove/gate/inventory.js';
import { describeCause } from '../prove/gate/message.js';
import { resolveFeatures } from './features.js';
import { findInstalledHooks } from './hook-list.js';
import { managedHooksDataDir } from './managed-folders.js';
import { type DoctorProblem, doctorWarning } from './problems.js';

/** The folder is only searched for waiting files if no launch file needs the project's manifest. */
function hasFilesNeedingManifest(
  { machine, options }: LaunchContext,
  launchFiles: JudgedFile[],
  approvals: ApprovalContext,
): boolean {
  const needsManifest = (file: JudgedFile): boolean =>
    manifestScopesFor(file, approvals.bases).includes('project') && !isAllowed(judgeFile(file, approvals));
  if (launchFiles.some(needsManifest)) return true;
  // With `pending`, a branch's unsigned manifest may list the waiting files.
  if (
    approvals.isBranch &&
    approvals.policy.pending === 'allow' &&
    approvals.approvals.some(({ scope }) => scope === 'project')
  )
    return false;
  const { waiting } = new Loader(machine, options).scan();
  return waiting.some(({ file: { path, scope, reason } }) => needsManifest({ path, scope, reason, lazy: true }));
}

/** The organisation's files, their manifest and its signers are deployed separately, so a machine can hold a mix of them. */
function managedFileProblems(
  launchFiles: JudgedFile[],
  approvals: ApprovalContext,
  replaces: boolean,
): DoctorProblem[] {
  const effect = replaces ? 'keeps this version from the model' : 'refuses every prompt';
  const remedy =
    'Ask your administrator to deploy it together with the briefed.lock and briefed.lock.sig that a trusted key signed for it.';
  return launchFiles
    .filter(({ scope }) => scope === 'Managed')
    .flatMap((file) => {
      const judgement = judgeFile(file, approvals);
      if (isAllowed(judgement)) return [];
      const cause =
        judgement.verdict === 'unsigned'
          ? `the managed manifest does not count (${judgement.approval?.fault})`
          : describeCause(judgement);
      const message = `The organisation's file is not authorised, because ${cause}. So the gate ${effect}.`;
      return [doctorWarning('managed-unapproved', file.path, message, remedy)];
    });
}

/** Reports a gate that works, but lets through none of this project's instructions, or not all of the organisation's. */
export function approvalProblems(context: LaunchContext, userData: string, file: SettingsFile): DoctorProblem[] {
  const features = resolveFeatures(findInstalledHooks(file.text));
  if (!features.gate) return [];
  const { files, cwd, home, managedDir, configDir: claudeDir } = context;
  const isManaged = file.layer === 'managed';
  const data = isManaged ? managedHooksDataDir(home, claudeDir) : userData;
  const gateMode = features.gate as Policy['gate'];
  const environment = { ...identifyProject(cwd), cwd, home, managedDir, claudeDir, data, isManaged, gateMode };
  const loaded = orBriefedError(() => loadApprovals(files, environment, new Date().toISOString()).context);
  // The test of the gate's entries reports a configuration that cannot be read.
  if (isBriefedError(loaded)) return [];
  const mode = tightenPolicy(loaded.policy, { gate: gateMode }).gate;
  if (mode === 'warn') return [];
  const replaces = mode === 'enforce' && Boolean(features.mod);
  const launchFiles = launchInventory(context.machine, context.options, data).head;
  const managed = managedFileProblems(launchFiles, loaded, replaces);
  const own = loaded.approvals.filter(({ scope }) => scope === 'project');
  if (own.some((each) => authorises(each, loaded.policy))) return managed;
  if (!hasFilesNeedingManifest(context, launchFiles, loaded)) return managed;
  const cause = own[0] ? `This project's manifest does not count (${own[0].fault})` : 'This project has no manifest';
  const effect = replaces
    ? 'withholds all of its instructions from the model'
    : 'refuses whatever would load one of its instructions';
  const remedy = 'Run briefed approve, and have a trusted key sign the manifest. briefed trust lists those keys.';
  return [
    ...managed,
    doctorWarning('nothing-approved', lockPath('project', environment), `${cause}, so the gate ${effect}.`, remedy),
  ];
}
