import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { unique, uniqueBy } from '../base/collections.js';
import type { KeepReview } from '../base/config/keep.js';
import { DOCTOR_SESSION_PREFIX } from '../base/hook-entry.js';
import type { LaunchContext } from '../loader/launch-context.js';
import type { SettingsFile, SettingsLayer } from '../loader/settings/read.js';
import { uncheckedVersionMessage } from '../loader/version-choice.js';
import { isCheckedVersion, isUnsupportedVersion } from '../loader/versions.js';
import { usesPowerShellTool } from '../predict/hooks/shells-in-use.js';
import { approvalProblems } from './approval-problems.js';
import { checkInstalledCopy, type HookBundles } from './bundles.js';
import { dropInAvoidsMod } from './drop-in.js';
import { effectiveSettings } from './effective-settings.js';
import { canUseMod, forBashOnly, type HookSpec, hookSpecsFor, resolveFeatures } from './features.js';
import { permissionProblems } from './file-permissions.js';
import { findInstalledHooks, hasBriefedHooks, type InstalledHook, matchesSpec } from './hook-list.js';
import { managedHooksDataDir } from './managed-folders.js';
import {
  initCommandFor,
  leftoverAllowListProblems,
  modLoadProblem,
  type SessionSetup,
  standbyProblems,
} from './mod-problems.js';
import {
  type DoctorProblem,
  doctorError,
  doctorWarning,
  hookBlockers,
  keepProblems,
  managedHookBlockers,
} from './problems.js';
import { installedClaudeCodeVersion } from './programs.js';
import { readReceipt } from './receipt.js';
import { chooseRoute, FORCED_HOOKS, type Route } from './route.js';
import { whyHooksAreIgnored } from './settings-file.js';
import { projectTargets } from './targets.js';
import { testHelper } from './test-helper.js';
import { type HookTest, testHook } from './test-hook.js';

export interface TestedHook {
  /** The settings file that lists the hook. */
  settings: string;
  scope: SettingsLayer;
  event: string;
  bundle: string;
  /** Whether the hook worked in the test. A setting may still stop Claude Code from running it. */
  works: boolean;
}

/** How one settings file runs keep and `enforce`. */
export interface InstalledRoute {
  settings: string;
  scope: SettingsLayer;
  features: ('keep' | 'enforce')[];
  via: Route['via'];
  /** For command hooks, completes "The mod is not used, because". */
  reason?: string;
  /** For the mod, whether it loads here and its helper answered. */
  works?: boolean;
}

export interface Diagnosis {
  schema: 1;
  /** True when no problem is an error. */
  ok: boolean;
  cwd: string;
  data: string;
  client?: { version: string; known: boolean };
  hooks: TestedHook[];
  routes: InstalledRoute[];
  problems: DoctorProblem[];
}

/** Variables with which a repository's settings can break a hook. */
const VARIABLES_AFFECTING_NODE = ['PATH', 'NODE_OPTIONS', 'LD_PRELOAD', 'DYLD_INSERT_LIBRARIES'];

/** Checks whether a session in the starting folder would be recorded, and reports what would prevent it. */
export function doctor(context: LaunchContext, data: string, bundles: HookBundles, review: KeepReview): Diagnosis {
  const version = installedClaudeCodeVersion(context.machine.env);
  const { settings, problems: sourceProblems } = effectiveSettings(context, version);
  const withHooks = settings.filter(({ text }) => hasBriefedHooks(text));
  const results = withHooks.map((file) =>
    testSettingsFile(file, { context, data, bundles }, { context, settings, version }),
  );
  // An error about the source of managed settings already explains why there are no hooks.
  const isNotInstalled = withHooks.length === 0 && sourceProblems.every(({ severity }) => severity !== 'error');
  const routes = results.flatMap((result) => result.routes);
  const dataFolders = [data, managedHooksDataDir(context.home, context.configDir)];
  const allProblems = [
    ...settings.flatMap(invalidSettingsProblems),
    ...sourceProblems,
    ...(isNotInstalled ? [notInstalledProblem(context)] : []),
    ...(withHooks.some(({ layer }) => layer !== 'managed') ? settings.flatMap(untestedVariableProblems) : []),
    ...blockingProblems(withHooks, context, settings),
    ...results.flatMap(({ problems }) => problems),
    ...(routes.some(({ via }) => via === 'mod') ? standbyProblems(dataFolders) : []),
    ...leftoverAllowListProblems(settings),
    ...withHooks.flatMap((file) => approvalProblems(context, data, file)),
    ...keepProblems(withHooks, review),
    ...versionProblems(version),
  ];
  const problems = uniqueBy(allProblems, (problem) => JSON.stringify(problem));
  return {
    schema: 1,
    ok: problems.every(({ severity }) => severity !== 'error'),
    cwd: context.cwd,
    data,
    client: version ? { version, known: isCheckedVersion(version) } : undefined,
    hooks: results.flatMap(({ hooks }) => hooks),
    routes,
    problems,
  };
}

/** If managed hooks record the session, a setting that stops only the other hooks is a warning. */
function blockingProblems(withHooks: SettingsFile[], context: LaunchContext, all: SettingsFile[]): DoctorProblem[] {
  const managedFiles = withHooks.filter(({ layer }) => layer === 'managed');
  if (managedFiles.length === 0) return hookBlockers(context, all);
  const forManaged = managedHookBlockers(context, all);
  const forOthers = (managedFiles.length < withHooks.length ? hookBlockers(context, all) : [])
    .filter(({ code }) => !forManaged.some((problem) => problem.code === code))
    .map((problem): DoctorProblem => ({ ...problem, severity: 'warning' }));
  const permissions = managedFiles.flatMap(({ path, text }) => {
    const [hook] = findInstalledHooks(text);
    return hook ? permissionProblems(hook.command, dirname(hook.script), path) : [];
  });
  return [...forManaged, ...forOthers, ...permissions];
}

/** Checks that a settings file has every entry that its features need, and runs each entry. */
function testSettingsFile(
  file: SettingsFile,
  setup: Pick<HookTest, 'context' | 'data' | 'bundles'>,
  session: SessionSetup,
): Pick<Diagnosis, 'hooks' | 'routes' | 'problems'> {
  const { path, layer, text } = file;
  const initCommand = initCommandFor(layer);
  const test = { ...setup, layer, initCommand, session: DOCTOR_SESSION_PREFIX + randomUUID() };
  const installed = findInstalledHooks(text);
  const specs = hookSpecsFor(resolveFeatures(installed));
  const problems: DoctorProblem[] = [];
  const isMissing = (spec: HookSpec): boolean => !installed.some((hook) => matchesSpec(spec, hook));
  const missing = specs.filter((spec) => isMissing(spec) && isMissing(forBashOnly(spec)));
  if (missing.length > 0) {
    const message = `This file lacks the hook for ${unique(missing.map(({ event }) => event)).join(', ')}.`;
    problems.push(doctorError('entries-outdated', path, message, `Run ${initCommand}.`));
  }
  const hooks = installed.map((hook): TestedHook => {
    const writesToSpool = specs.some((spec) => spec.writesToSpool && matchesSpec(spec, hook));
    const problem = testHook(test, hook, writesToSpool);
    if (problem) problems.push(problem);
    return { settings: path, scope: layer, event: hook.event, bundle: hook.bundle, works: !problem };
  });
  if (installed[0] && problems.length === 0) problems.push(...latentProblems(installed[0], path, initCommand));
  if (missing.length === 0 && specs.some(isMissing)) problems.push(powerShellProblem(setup.context, path, initCommand));
  const route = testRoute(
    file,
    test,
    session,
    hooks.every(({ works }) => works),
  );
  return { hooks, routes: route.routes, problems: [...problems, ...route.problems] };
}

/** Says how a file runs keep and `enforce`, and tests the mod. Its helper is run only if the entries were trusted to run. */
function testRoute(
  file: SettingsFile,
  test: HookTest,
  session: SessionSetup,
  hooksWork: boolean,
): Pick<Diagnosis, 'routes' | 'problems'> {
  const { path, layer, text } = file;
  const installed = findInstalledHooks(text);
  const features = resolveFeatures(installed);
  if (!canUseMod(features)) return { routes: [], problems: [] };
  const names = [
    ...(features.keep ? ['keep' as const] : []),
    ...(features.gate === 'enforce' ? ['enforce' as const] : []),
  ];
  const described = { settings: path, scope: layer, features: names };
  const standby = installed.find(({ isStandby }) => isStandby);
  if (standby) {
    const problem = modLoadProblem(session, file) ?? (hooksWork ? testHelper(test, standby, features) : undefined);
    return { routes: [{ ...described, via: 'mod', works: hooksWork && !problem }], problems: problem ? [problem] : [] };
  }
  const isForced = layer === 'managed' ? dropInAvoidsMod(text) : readReceipt(test.data, path).avoidsMod;
  const route = isForced ? FORCED_HOOKS : chooseRoute(test.context, layer, session.settings, session.version);
  if (route.via === 'hooks') return { routes: [{ ...described, ...route }], problems: [] };
  const message = 'These entries run as command hooks, although the mod can load here.';
  const remedy = `Run ${test.initCommand} to switch to the mod, or add --no-mod to keep them.`;
  return {
    routes: [
      { ...described, via: 'hooks', reason: `${test.initCommand} has not been run since the mod became usable` },
    ],
    problems: [doctorWarning('mod-unused', path, message, remedy)],
  };
}

function powerShellProblem(context: LaunchContext, path: string, initCommand: string): DoctorProblem {
  const report = usesPowerShellTool(context, true) ? doctorError : doctorWarning;
  const message = 'These entries do not cover the PowerShell tool, so "forbid" and keep do not see its commands.';
  return report('entries-outdated', path, message, `Run ${initCommand}.`);
}

/** Why hooks that passed the test may still fail in another shell, in another worktree or on another event. */
function latentProblems(hook: InstalledHook, path: string, initCommand: string): DoctorProblem[] {
  const remedy = `Run ${initCommand}.`;
  const outdated = (message: string): DoctorProblem[] => [doctorWarning('entries-outdated', path, message, remedy)];
  if (hook.via === 'project')
    return hook.launcher ? [] : outdated('These entries fail wherever node_modules is missing, as in a new worktree.');
  const folder = dirname(hook.script);
  const state = checkInstalledCopy(folder);
  if (state === 'damaged') return [doctorError('hook-failed', folder, 'A file here is missing or damaged.', remedy)];
  if (state === 'outdated') return outdated('These entries run the hooks of an earlier version of briefed.');
  return hook.command === 'node' ? outdated("These entries depend on which Node is on the shell's PATH.") : [];
}

function invalidSettingsProblems(file: SettingsFile): DoctorProblem[] {
  const reason = whyHooksAreIgnored(file);
  if (!reason) return [];
  const isManaged = file.layer === 'managed';
  const report = isManaged || hasBriefedHooks(file.text) ? doctorError : doctorWarning;
  const message = `Claude Code ${isManaged ? 'does not start' : 'ignores the hooks here'}: ${reason.message}.`;
  return [report('settings-void', file.path, message, 'Fix the file.', reason.line)];
}

function notInstalledProblem(context: LaunchContext): DoctorProblem {
  const unread = projectTargets(context).find(({ path }) => hasBriefedHooks(context.files.read(path)));
  if (!unread)
    return doctorError('not-installed', undefined, 'No hooks are installed for this folder.', 'Run briefed init.');
  const message = 'This file has the hooks, but a session that starts in this folder does not read the file.';
  const remedy = "Start Claude Code in that file's project folder, or run briefed init.";
  return doctorError('settings-unseen', unread.path, message, remedy);
}

function untestedVariableProblems({ layer, path, data }: SettingsFile): DoctorProblem[] {
  const names = VARIABLES_AFFECTING_NODE.filter((name) => data.env?.[name]).join(' and ');
  if (!names || (layer !== 'project' && layer !== 'local')) return [];
  const message = `Claude Code runs hooks with the ${names} that this file sets. The test left that out.`;
  return [doctorWarning('variable', path, message, `If sessions are not recorded, remove ${names} from "env".`)];
}

function versionProblems(version: string | undefined): DoctorProblem[] {
  if (!version) {
    const message = "claude --version gave no answer, so Claude Code's version is unknown.";
    return [doctorWarning('client-missing', undefined, message, 'Put claude on the PATH to have it checked.')];
  }
  const message = uncheckedVersionMessage(version);
  if (!message) return [];
  const remedy = isUnsupportedVersion(version)
    ? 'Update Claude Code.'
    : 'Upgrade briefed, if there is a newer version.';
  return [doctorWarning('client-unknown', undefined, message, remedy)];
}
