import { MANAGED_MOD_ID, USER_MOD_ID } from '../base/own-mod.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { isOwnMod } from '../loader/plugins/own-mod.js';
import { isSkipped } from '../loader/plugins/plugin.js';
import { resolvePlugins } from '../loader/plugins/resolve.js';
import type { SettingsFile, SettingsLayer } from '../loader/settings/read.js';
import { resolveFeatures } from './features.js';
import { findInstalledHooks } from './hook-list.js';
import { type DoctorProblem, doctorError } from './problems.js';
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
