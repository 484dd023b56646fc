import { spawnSync } from 'node:child_process';
import { isAbsolute, join, parse } from 'node:path';
import { causeOf } from '../base/errors.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { isObject } from '../loader/settings/keys.js';
import { mergesLowerSources, parseDevicePolicy, setsPolicy } from '../loader/settings/managed-sources.js';
import { lineOfJsonKey, parseSettings, readSettings, type SettingsFile } from '../loader/settings/read.js';
import { effectiveVariable, isSwitchOn } from '../loader/settings/switches.js';
import { hasBriefedHooks } from './hook-list.js';
import { type DoctorProblem, doctorError, doctorWarning, settingValue } from './problems.js';
import { visibleSettings } from './targets.js';

// Claude Code uses only one source of managed settings. It prefers the server, then the device's policy, then the files. A
// policy helper replaces the source that names it.

const HELPER_TIMEOUT_MS = 10_000;
const OTHER_PROVIDERS = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY'];
const MOVE_ENTRIES_REMEDY = 'Put the output of briefed init --managed --print, with the same flags, into';

export interface EffectiveSettings {
  /** In order of precedence, highest first. */
  settings: SettingsFile[];
  /** Why the entries in the managed files do not run, or may not. */
  problems: DoctorProblem[];
}

const hasHooks = ({ text }: SettingsFile): boolean => hasBriefedHooks(text);

/** The cached copy of the server-managed settings. Claude Code uses them only when it talks to Anthropic directly. */
function serverSettings(context: LaunchContext, visible: SettingsFile[]): SettingsFile | undefined {
  const setting = (name: string) => effectiveVariable(visible, context.machine.env, name);
  const baseUrl = setting('ANTHROPIC_BASE_URL')?.value;
  const isDirect = !baseUrl || /^https:\/\/api\.anthropic\.com(?:\/|$)/.test(baseUrl);
  if (!isDirect || OTHER_PROVIDERS.some((name) => isSwitchOn(setting(name)))) return undefined;
  const [cached] = readSettings(context.files, 'managed', [join(context.configDir, 'remote-settings.json')]);
  return cached && (setsPolicy(cached) || mergesLowerSources(cached)) ? cached : undefined;
}

/** Runs a policy helper as Claude Code does. Without `managedSettings` in its output, the managed files still apply. */
function runPolicyHelper(
  helper: Record<string, unknown>,
  { machine }: LaunchContext,
  claudeCodeVersion: string | undefined,
): { settings?: SettingsFile; failure?: string } {
  const { path, timeoutMs } = helper;
  if (typeof path !== 'string' || !isAbsolute(path)) return { failure: 'its path is not absolute' };
  const result = spawnSync(path, {
    cwd: parse(path).root,
    env: { ...machine.env, CLAUDE_CODE_VERSION: claudeCodeVersion },
    encoding: 'utf8',
    timeout: Number.isInteger(timeoutMs) && Number(timeoutMs) > 0 ? Number(timeoutMs) : HELPER_TIMEOUT_MS,
  });
  if (result.error) return { failure: causeOf(result.error) };
  if (result.status !== 0) return { failure: `it exited with ${result.status ?? result.signal}` };
  const output = parseSettings('managed', path, result.stdout);
  if (output.error?.isSyntaxError) return { failure: 'its output is not a JSON object' };
  const managed = settingValue(output, 'managedSettings');
  return isObject(managed) ? { settings: parseSettings('managed', path, JSON.stringify(managed)) } : {};
}

function outrankedByDevice(source: string): DoctorProblem {
  const addition = source.endsWith('.plist')
    ? "<key>managedSourcesBehavior</key><string>merge</string> to the profile's settings"
    : `"managedSourcesBehavior": "merge" to the value's JSON`;
  const message = 'This policy replaces the managed files, so the managed hooks do not run.';
  const remedy = `Add ${addition}, which applies all the managed files too. Or put the output of briefed init --managed --print, with the same flags, there.`;
  return doctorError('managed-outranked', source, message, remedy);
}

/** A device policy that might switch the drop-in off, and a user's policy that the drop-in switches off. */
function devicePolicyProblems({ machine, settings }: LaunchContext): DoctorProblem[] {
  if (!settings.some((file) => file.layer === 'managed' && hasHooks(file))) return [];
  const admin = machine.readPolicy?.('admin');
  if (admin?.unreadable) {
    const message = `This policy cannot be read (${admin.unreadable}), so briefed cannot tell whether the managed hooks run.`;
    const remedy = 'Run /status in Claude Code. "Setting sources" must list the drop-ins.';
    return [doctorError('managed-outranked', admin.path, message, remedy)];
  }
  const user = machine.readPolicy?.('user');
  if (!user || !setsPolicy(parseDevicePolicy(user)) || settings.some(({ path }) => path === user.path)) return [];
  const message = "Claude Code ignores this value while an administrator's settings exist, such as briefed's drop-in.";
  return [doctorWarning('settings-void', user.path, message, 'Move its keys to a file in managed-settings.d.')];
}

/** The settings that supply a session's hooks, allowing for a source that replaces the managed files. */
export function effectiveSettings(context: LaunchContext, claudeCodeVersion?: string): EffectiveSettings {
  const { settings, problems } = withServerAndHelper(context, claudeCodeVersion);
  const source = settings.find((file) => file.outrankedBy && hasHooks(file))?.outrankedBy;
  const isMoved = settings.some((file) => file.path === source && hasHooks(file));
  return {
    // An outranked file still supplies its "env", but the entries in its text do not run.
    settings: settings.map((file) => (file.outrankedBy ? { ...file, text: '' } : file)),
    problems: [
      ...problems,
      ...(source && !isMoved ? [outrankedByDevice(source)] : []),
      ...devicePolicyProblems(context),
    ],
  };
}

function withServerAndHelper(context: LaunchContext, claudeCodeVersion?: string): EffectiveSettings {
  const visible = visibleSettings(context);
  const managedFiles = visible.filter(({ layer }) => layer === 'managed');
  const replacedBy = (source: SettingsFile, problem: DoctorProblem): EffectiveSettings => ({
    settings: [source, ...visible.filter(({ layer }) => layer !== 'managed')],
    problems: managedFiles.some(hasHooks) && !hasHooks(source) ? [problem] : [],
  });

  const server = serverSettings(context, visible);
  if (server && mergesLowerSources(server)) {
    const merged = visible.map((file) => (file.outrankedBy ? parseSettings('managed', file.path, file.text) : file));
    return { settings: [server, ...merged], problems: [] };
  }
  if (server) {
    const message = 'These server-managed settings replace the managed files, so the managed hooks do not run.';
    const remedy = `${MOVE_ENTRIES_REMEDY} those settings.`;
    return replacedBy(server, doctorError('managed-outranked', server.path, message, remedy));
  }

  const helperFile = managedFiles.find((file) => isObject(settingValue(file, 'policyHelper')));
  if (!helperFile) return { settings: visible, problems: [] };
  const line = lineOfJsonKey(helperFile.text, ['policyHelper']);
  const helper = settingValue(helperFile, 'policyHelper') as Record<string, unknown>;
  const { settings, failure } = runPolicyHelper(helper, context, claudeCodeVersion);
  if (settings) {
    const message = 'The output of "policyHelper" replaces the managed files, so the managed hooks do not run.';
    const remedy = `${MOVE_ENTRIES_REMEDY} the helper's "managedSettings".`;
    return replacedBy(settings, doctorError('managed-outranked', helperFile.path, message, remedy, line));
  }
  if (!failure) return { settings: visible, problems: [] };
  const message = `"policyHelper" failed (${failure}), so briefed cannot tell which managed settings apply.`;
  const report = managedFiles.some(hasHooks) ? doctorError : doctorWarning;
  const problem = report('managed-outranked', helperFile.path, message, 'Fix the helper.', line);
  return { settings: visible, problems: [problem] };
}
