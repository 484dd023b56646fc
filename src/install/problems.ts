import type { KeepOverflow, KeepReview } from '../base/config/keep.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { lineOfJsonKey, type SettingsFile } from '../loader/settings/read.js';
import { effectiveVariable, isSwitchOn } from '../loader/settings/switches.js';
import { resolveFeatures } from './features.js';
import { findInstalledHooks } from './hook-list.js';

export interface DoctorProblem {
  code:
    | 'not-installed'
    | 'settings-unseen'
    | 'settings-void'
    | 'hooks-disabled'
    | 'managed-hooks-only'
    | 'managed-outranked'
    | 'managed-exposed'
    | 'managed-closed'
    | 'variable'
    | 'entries-outdated'
    | 'node-missing'
    | 'bundle-missing'
    | 'data-elsewhere'
    | 'spool-unwritable'
    | 'hook-failed'
    | 'hook-untried'
    | 'mod-off'
    | 'mod-damaged'
    | 'mod-unused'
    | 'mod-standby'
    | 'config-broken'
    | 'nothing-approved'
    | 'managed-unapproved'
    | 'keep-off'
    | 'keep-twice'
    | 'keep-unsent'
    | 'keep-budget'
    | 'client-unknown'
    | 'collector-missing'
    | 'collector-rewritten'
    | 'collector-behind'
    | 'collector-rejected'
    | 'collector-personal-text'
    | 'trust-differs'
    | 'client-missing';
  /** An error means that the hooks do not run, or that they could not be tested. */
  severity: 'error' | 'warning';
  path?: string;
  line?: number;
  message: string;
  remedy: string;
}

export function doctorError(
  code: DoctorProblem['code'],
  path: string | undefined,
  message: string,
  remedy: string,
  line?: number,
): DoctorProblem {
  return { code, severity: 'error', path, message, remedy, line };
}

export function doctorWarning(...parts: Parameters<typeof doctorError>): DoctorProblem {
  return { ...doctorError(...parts), severity: 'warning' };
}

export const settingValue = (file: SettingsFile, key: string): unknown => (file.data as Record<string, unknown>)[key];

/** Managed settings decide, and then local ones. Otherwise `true` in either the project's or the user's file wins. */
function disableAllHooksProblems(settings: SettingsFile[]): DoctorProblem[] {
  const file = settings.find(
    ({ layer, data }) => data.disableAllHooks || (data.disableAllHooks === false && /^(?:managed|local)$/.test(layer)),
  );
  if (!file?.data.disableAllHooks) return [];
  const remedies = {
    managed: 'Ask your administrator to remove it.',
    local: 'Remove it.',
    project: 'Remove it, or set it to false in .claude/settings.local.json.',
    user: "Remove it, or set it to false in this project's .claude/settings.local.json.",
  };
  const line = lineOfJsonKey(file.text, ['disableAllHooks']);
  return [
    doctorError('hooks-disabled', file.path, '"disableAllHooks" turns the hooks off.', remedies[file.layer], line),
  ];
}

function managedOnlyProblems(settings: SettingsFile[]): DoctorProblem[] {
  return ['allowManagedHooksOnly', 'strictPluginOnlyCustomization'].flatMap((key) => {
    const file = settings.find((each) => each.layer === 'managed' && settingValue(each, key) !== undefined);
    const value = file && settingValue(file, key);
    if (!file || !(value === true || (Array.isArray(value) && value.includes('hooks')))) return [];
    const message = `"${key}" stops the hooks of users and projects.`;
    const remedy = 'Ask your administrator to change it, or to install the hooks in managed settings.';
    return [doctorError('managed-hooks-only', file.path, message, remedy, lineOfJsonKey(file.text, [key]))];
  });
}

function variableProblems(settings: SettingsFile[], { machine }: LaunchContext, isManaged = false): DoctorProblem[] {
  // These variables leave managed hooks running, but with nothing to record.
  const reportMode = isManaged ? doctorWarning : doctorError;
  const modeEffect = `${isManaged ? 'only managed hooks run,' : 'no hooks run'} and no instructions load`;
  const variables = [
    { name: 'CLAUDE_CODE_SIMPLE', report: reportMode, effect: `acts as --bare: ${modeEffect}` },
    { name: 'CLAUDE_CODE_SAFE_MODE', report: reportMode, effect: `acts as --safe-mode: ${modeEffect}` },
    { name: 'CLAUDE_CODE_DISABLE_CLAUDE_MDS', report: doctorWarning, effect: 'stops instruction files from loading' },
  ];
  return variables.flatMap(({ name, report, effect }) => {
    const variable = effectiveVariable(settings, machine.env, name);
    const remedy = variable?.source ? 'Remove it from "env".' : 'Unset it.';
    return isSwitchOn(variable) ? [report('variable', variable?.source, `${name} ${effect}.`, remedy)] : [];
  });
}

/** glibc's dynamic linker acts on this variable even when it is empty, so no other settings file can cancel it. */
function linkerTraceProblems(settings: SettingsFile[]): DoctorProblem[] {
  const name = 'LD_TRACE_LOADED_OBJECTS';
  const file = process.platform === 'linux' ? settings.find(({ data }) => data.env?.[name] !== undefined) : undefined;
  if (!file) return [];
  const isInRepository = file.layer === 'project' || file.layer === 'local';
  const when = isInRepository ? ', in versions of Claude Code that let a project set it' : '';
  const message = `${name} makes every hook exit with 0 before it starts${when}.`;
  const report = isInRepository ? doctorWarning : doctorError;
  return [report('variable', file.path, message, 'Remove it from "env".', lineOfJsonKey(file.text, ['env', name]))];
}

/** What affects an organisation's hooks. */
export function managedHookBlockers(context: LaunchContext, settings: SettingsFile[]): DoctorProblem[] {
  const managed = settings.filter(({ layer }) => layer === 'managed');
  return [
    ...disableAllHooksProblems(managed),
    ...variableProblems(settings, context, true),
    ...linkerTraceProblems(settings),
  ];
}

/** The settings and variables that stop the hooks of a user or a project, for a session in the starting folder. */
export function hookBlockers(context: LaunchContext, settings: SettingsFile[]): DoctorProblem[] {
  return [
    disableAllHooksProblems(settings),
    managedOnlyProblems(settings),
    variableProblems(settings, context),
    linkerTraceProblems(settings),
  ].flat();
}

/** Why a project's `keep` and `forbid` sections would not work. `installs` are the files with briefed's hooks. */
export function keepProblems(installs: SettingsFile[], review: KeepReview): DoctorProblem[] {
  const withKeep = installs.filter(({ text }) => resolveFeatures(findInstalledHooks(text)).keep);
  if (withKeep.length > 0) return [...duplicateInstallProblems(withKeep), ...keepConfigProblems(review)];
  const message = 'The "keep" and "forbid" sections have no effect, because the keep hooks are not installed.';
  return review.needsKeep ? [doctorWarning('keep-off', review.path, message, 'Run briefed init --keep.')] : [];
}

/** Claude Code runs identical entries once, so having the same ones in both local and user settings does no harm. */
function duplicateInstallProblems(withKeep: SettingsFile[]): DoctorProblem[] {
  const shared = withKeep.find(({ layer }) => layer === 'managed' || layer === 'project');
  const own = withKeep.find(({ layer }) => layer !== 'managed' && layer !== shared?.layer);
  const withMod = withKeep.find(({ text }) => resolveFeatures(findInstalledHooks(text)).mod);
  const withoutMod = withKeep.find(({ text }) => !resolveFeatures(findInstalledHooks(text)).mod);
  const [first, second] = shared && own ? [shared, own] : [withMod, withoutMod];
  if (!first || !second) return [];
  const when = withMod ? ' in a session where the mod does not run' : '';
  const message = `${first.path} also has the keep hooks, so each rule is sent twice${when}.`;
  return [doctorWarning('keep-twice', second.path, message, 'Run briefed uninstall --keep for one of the two files.')];
}

function budgetProblem(path: string, { at, leftOut, neededTokens }: KeepOverflow): DoctorProblem {
  const files = leftOut === 1 ? '1 file' : `${leftOut} files`;
  const message = `On ${at.slice(0, 10)}, keep's budget left out ${files}. The model was only told what to read.`;
  const remedy = `Set "keep.budget" to ${neededTokens} or more, or shorten the rules. briefed report lists them.`;
  return doctorWarning('keep-budget', path, message, remedy);
}

function keepConfigProblems({ path, fault, refusesAll, unsendable, overflow }: KeepReview): DoctorProblem[] {
  const remedy = refusesAll ? 'Fix the file. Until then, every change and command is refused.' : 'Fix the file.';
  return [
    ...(fault ? [doctorError('config-broken', undefined, fault, remedy)] : []),
    ...unsendable.map((message) => doctorWarning('keep-unsent', path, message, 'Or remove that file from the list.')),
    ...(overflow ? [budgetProblem(path, overflow)] : []),
  ];
}
