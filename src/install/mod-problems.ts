import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unique } from '../base/collections.js';
import { DOCTOR_SESSION_PREFIX } from '../base/hook-entry.js';
import { orUndefined } from '../base/or-undefined.js';
import { MANAGED_MOD_ID, USER_MOD_ID } from '../base/own-mod.js';
import { readSessionState } from '../base/session-state.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { isOwnMod } from '../loader/plugins/own-mod.js';
import { isSkipped } from '../loader/plugins/plugin.js';
import { resolvePlugins } from '../loader/plugins/resolve.js';
import type { SettingsFile, SettingsLayer } from '../loader/settings/read.js';
import { DROP_IN_NAME } from './drop-in.js';
import { type HookFeatures, resolveFeatures } from './features.js';
import { findInstalledHooks } from './hook-list.js';
import { type DoctorProblem, doctorError, doctorWarning } from './problems.js';
import { chooseRoute } from './route.js';
import { userModFolder } from './user-mod.js';

export function initCommandFor(layer: SettingsLayer): string {
  return layer === 'local' ? 'briefed init' : `briefed init --${layer}`;
}

/** The settings that a session uses, and the version of Claude Code that reads them. */
export interface SessionSetup {
  context: LaunchContext;
  settings: SettingsFile[];
  version?: string;
}

/** The plugins that load with these settings, which may come from a server or a policy helper. */
function pluginsUnder({ context, settings }: SessionSetup) {
  const { loaded, skipped } = resolvePlugins(Object.create(context, { settings: { value: settings } }));
  return [...loaded, ...skipped];
}

/** Why the mod that a file's standby entries rely on does not load in the starting folder. */
export function modLoadProblem(setup: SessionSetup, { layer, path }: SettingsFile): DoctorProblem | undefined {
  const { context, settings, version } = setup;
  const runInit = `Run ${initCommandFor(layer)}`;
  const off = (reason: string, remedy: string, by = path, line?: number): DoctorProblem =>
    doctorError('mod-off', by, `The mod does not run, because ${reason}. The standby hooks do its work.`, remedy, line);

  const route = chooseRoute(context, layer, settings, version);
  if (route.via === 'hooks') return off(route.reason, `${runInit}, which then installs command hooks.`);
  const id = layer === 'managed' ? MANAGED_MOD_ID : USER_MOD_ID;
  const plugin = pluginsUnder(setup).find((candidate) => candidate.id === id);
  if (!plugin && layer === 'managed') return off(`"enabledPlugins" does not name ${id}`, `${runInit}.`);
  if (!plugin) return doctorError('mod-damaged', userModFolder(context), 'The mod is missing.', `${runInit}.`);
  if (!isSkipped(plugin)) {
    const message = 'The mod is damaged, or is not of the same build as the hooks.';
    const remedy = `${runInit}. If you added files to this folder, remove them.`;
    return isOwnMod(context, plugin) ? undefined : doctorError('mod-damaged', plugin.root, message, remedy);
  }
  const { cause, reason, remedy, by, line } = plugin.problem;
  // `--bare` and `--safe-mode` stop the hooks too, which is reported already.
  if (cause === 'mode') return undefined;
  const isRepairedByInit =
    layer === 'managed' || cause === 'invalid' || by === path || by === plugin.manifest?.file.path;
  return off(reason, isRepairedByInit ? `${runInit}.` : remedy, by, line);
}

export function modLoadProblems(context: LaunchContext, settings: SettingsFile[]): DoctorProblem[] {
  const withMod = settings.filter(({ text }) => resolveFeatures(findInstalledHooks(text)).mod);
  return withMod.flatMap((file) => modLoadProblem({ context, settings }, file) ?? []);
}

/** The drop-in adds its marketplace to an organisation's allow list. Once that list is gone, the entry forbids all others. */
export function leftoverAllowListProblems(settings: SettingsFile[]): DoctorProblem[] {
  const [only, other] = settings.filter(({ layer, data }) => layer === 'managed' && data.strictKnownMarketplaces);
  if (!only || other || basename(only.path) !== DROP_IN_NAME) return [];
  const message =
    'This is now the only "strictKnownMarketplaces", so it forbids every marketplace but that of briefed.';
  return [doctorWarning('entries-outdated', only.path, message, 'Run briefed init --managed.')];
}

const RECENT_DAYS = 7;

/** When a standby hook of the session did the mod's work, or NaN if none did. */
function standbyTime(data: string, session: string): number {
  const [gate, keep] = ['standby-gate', 'standby-keep'].map((owner) =>
    readSessionState<{ at: string }>({ data, session, owner }),
  );
  return Date.parse((gate ?? keep)?.at ?? '');
}

/** Warns if the standby hooks had to do the mod's work lately. They leave a file in the state of each such session. */
export function standbyProblems(dataFolders: string[]): DoctorProblem[] {
  const since = Date.now() - RECENT_DAYS * 86_400_000;
  const times = unique(dataFolders).flatMap((data) =>
    (orUndefined(() => readdirSync(join(data, 'state'))) ?? [])
      .filter((session) => !session.startsWith(DOCTOR_SESSION_PREFIX))
      .map((session) => standbyTime(data, session))
      .filter((time) => time > since),
  );
  if (times.length === 0) return [];
  const sessions = times.length === 1 ? '1 session' : `${times.length} sessions`;
  const latest = new Date(Math.max(...times)).toISOString().slice(0, 16).replace('T', ' ');
  const message = `In the last ${RECENT_DAYS} days, ${sessions} ran on the standby hooks without the mod, most recently at ${latest} UTC.`;
  const remedy =
    "Run briefed doctor in that session's project. If it finds no cause, start claude with --debug, and search its log for briefed.";
  return [doctorWarning('mod-standby', undefined, message, remedy)];
}

/** The other settings file, if any, whose mod does some of the work that these features give to command hooks. */
export function modInOtherSettings(settings: SettingsFile[], { keep, gate, mod }: HookFeatures): string | undefined {
  if (mod) return undefined;
  return settings.find(({ text }) => {
    const other = resolveFeatures(findInstalledHooks(text));
    return other.mod && ((keep && other.keep) || (gate === 'enforce' && other.gate === 'enforce'));
  })?.path;
}
