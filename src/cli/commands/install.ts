import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { invalidArgument, isBriefedError } from '../../base/errors.js';
import { dataDir } from '../../base/folders.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { packagedBundles } from '../../install/bundles.js';
import { doctor } from '../../install/doctor.js';
import { defaultFleet } from '../../install/drop-in.js';
import { effectiveSettings } from '../../install/effective-settings.js';
import { type HookFeatures, resolveFeatures } from '../../install/features.js';
import { permissionProblems } from '../../install/file-permissions.js';
import { init } from '../../install/init.js';
import { initManaged, localFleet, planDropIn, removeManagedFeatures, uninstallManaged } from '../../install/managed.js';
import { modInOtherSettings, modLoadProblems } from '../../install/mod-problems.js';
import { type DoctorProblem, hookBlockers, managedHookBlockers } from '../../install/problems.js';
import type { InstallScope } from '../../install/targets.js';
import { uninstall } from '../../install/uninstall.js';
import { reviewKeepConfig } from '../../keep/preview.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { LaunchContext } from '../../loader/launch-context.js';
import type { LoaderNote } from '../../loader/types.js';
import { managedTrustDir, TRUST_FILES } from '../../prove/approval/trust.js';
import { loadApprovals } from '../../prove/gate/governance.js';
import { collectorProblems, prepareCollector } from '../collector-setup.js';
import type { DoctorFlags, InitFlags, UninstallFlags } from '../declare/install.js';
import { printJson, printLines, printNotes, printText, screenFor } from '../terminal/output.js';
import {
  deploymentNotes,
  doctorView,
  dropInNotes,
  initView,
  managedRemovalView,
  managedView,
  uninstallView,
} from '../views/install.js';

function openContext(dir: string): { context: LaunchContext; data: string } {
  const machine = thisMachine();
  return { context: new LaunchContext(machine, { cwd: resolve(dir) }), data: dataDir(machine.home, machine.env) };
}

function selectedScopes(flags: InitFlags | UninstallFlags): InstallScope[] {
  return (['user', 'project'] as const).filter((scope) => flags[scope]);
}

function problemAsNote({ path, line, message, remedy }: DoctorProblem): LoaderNote {
  return { path, line, message: `${message} ${remedy}` };
}

function checkManagedFlags({ managed, print, platform, node, managedHooksOnly }: InitFlags): void {
  if (print && !managed) throw invalidArgument('--print is for managed settings or a workflow. Add --managed or --ci.');
  const managedOnly = { platform, node, 'managed-hooks-only': managedHooksOnly };
  const [name] = Object.entries(managedOnly).find(([, value]) => value !== undefined) ?? [];
  if (name && !managed) throw invalidArgument(`--${name} is for managed settings. Add --managed.`);
  if (platform && !print) throw invalidArgument('--platform applies only to printed settings. Add --print.');
}

/** Says, as a clause, why the gate would authorise none of this project's files. Undefined if its manifest is valid. */
function unapprovedReason(context: LaunchContext, data: string): string | undefined {
  const { files, cwd, home, managedDir, configDir } = context;
  const folders = { ...identifyProject(cwd), cwd, home, managedDir, claudeDir: configDir, data, isManaged: false };
  try {
    const { approvals, policy } = loadApprovals(files, folders, new Date().toISOString()).context;
    const approval = approvals.find(({ scope }) => scope === 'project');
    if (!approval) return 'this project has no manifest';
    const isValid = approval.standing === 'signed' || (approval.standing === 'unsigned' && policy.unsigned === 'allow');
    return isValid ? undefined : `its manifest does not count (${approval.fault})`;
  } catch (error) {
    if (!isBriefedError(error)) throw error;
    return `the gate's configuration has an error (${error.message.replace(/\.$/, '')})`;
  }
}

export async function runInit(dir: string, flags: InitFlags): Promise<void> {
  if (flags.ci) return (await import('./init-ci.js')).run(dir, flags);
  if (flags.action !== undefined) throw invalidArgument('--action is for the workflow. Add --ci.');
  checkManagedFlags(flags);
  const { context, data } = openContext(dir);
  const collector = await prepareCollector(flags, { data, managedDir: context.managedDir });
  const features = { keep: flags.keep ? 'on' : undefined, gate: flags.gate, collector: collector && 'on' };
  if (flags.print) printDropIn(context, features, flags);
  else if (flags.managed) installDropIn(context, features, flags);
  else installInSettings(context, data, features, flags);
  collector?.save?.();
  printNotes(collector?.notes ?? [], screenFor(context, true));
  // A note is wrapped, which would break the JSON.
  if (collector?.template) process.stderr.write(`${collector.template}\n`);
}

function installInSettings(context: LaunchContext, data: string, features: HookFeatures, flags: InitFlags): void {
  const [scope = 'local'] = selectedScopes(flags);
  const screen = screenFor(context);
  const installation = init(context, { scope, data, bundles: packagedBundles(), features, allowsMod: flags.mod });
  printLines(initView(installation, installation.features.gate && unapprovedReason(context, data), screen));
  // The settings are read again, now that the entries are among them.
  const after = openContext(context.cwd).context;
  const { settings } = effectiveSettings(after);
  const notes = [...hookBlockers(after, settings), ...modLoadProblems(after, settings)].map(problemAsNote);
  const path = modInOtherSettings(settings, installation.features);
  if (path)
    notes.push({
      path,
      message: 'This file enables the mod for the same work. While it runs, these hooks do nothing.',
    });
  printNotes(notes, screen);
}

function printDropIn(context: LaunchContext, features: HookFeatures, flags: InitFlags): void {
  const { platform, node, managedHooksOnly, mod } = flags;
  const options = { features: resolveFeatures([], features), isExclusive: managedHooksOnly, node, allowsMod: mod };
  const dropIn = platform
    ? planDropIn(defaultFleet(platform), options)
    : planDropIn(localFleet(context), options, context);
  printText(dropIn.text);
  const notes = [...deploymentNotes(dropIn, packagedBundles().folder), ...dropInNotes(dropIn)];
  if (!platform) notes.push(...permissionProblems(dropIn.node, dropIn.hooks, dropIn.path).map(problemAsNote));
  printNotes(notes, screenFor(context, true));
}

function installDropIn(context: LaunchContext, features: HookFeatures, flags: InitFlags): void {
  const { node, managedHooksOnly: isExclusive, mod: allowsMod } = flags;
  const screen = screenFor(context, true);
  const installed = initManaged(context, { bundles: packagedBundles(), node, features, isExclusive, allowsMod });
  const signers = join(managedTrustDir(context.managedDir), TRUST_FILES.signers);
  printLines(managedView(installed, existsSync(signers), screen));
  // The settings are read again, now that the drop-in is among them.
  const after = openContext(context.cwd).context;
  const effective = effectiveSettings(after);
  const problems = [
    ...effective.problems,
    ...managedHookBlockers(context, effective.settings),
    ...modLoadProblems(after, effective.settings),
    ...permissionProblems(installed.node, installed.hooks, installed.path),
  ];
  printNotes([...dropInNotes(installed), ...problems.map(problemAsNote)], screen);
}

export function runUninstall(dir: string, flags: UninstallFlags): void {
  const { context, data } = openContext(dir);
  const scopes = selectedScopes(flags);
  const screen = screenFor(context);
  const features = (['keep', 'gate'] as const).filter((name) => flags[name]);
  if (flags.managed) {
    const path = features.length > 0 ? removeManagedFeatures(context, features) : uninstallManaged(context);
    printLines(managedRemovalView(path, features, screen));
    return;
  }
  const result = uninstall(context, scopes.length > 0 ? scopes : ['local', 'project'], data, features);
  printLines(uninstallView(result, screen));
}

export function runDoctor(dir: string, flags: DoctorFlags): void {
  const { context, data } = openContext(dir);
  const diagnosis = doctor(context, data, packagedBundles(), reviewKeepConfig(context, data));
  diagnosis.problems.push(...collectorProblems({ data, managedDir: context.managedDir }));
  diagnosis.ok &&= diagnosis.problems.every(({ severity }) => severity !== 'error');
  if (flags.json) printJson(diagnosis);
  else printLines(doctorView(diagnosis, screenFor(context)));
  if (!diagnosis.ok) process.exitCode = 1;
}
