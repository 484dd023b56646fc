import { MANAGED_MOD_ID, managedMarketplaceSource } from '../base/own-mod.js';
import { withInstalledVersion } from '../loader/hosts/installed-version.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { policyProblem } from '../loader/plugins/policy.js';
import { setsPolicy } from '../loader/settings/managed-sources.js';
import type { SettingsFile, SettingsLayer } from '../loader/settings/read.js';
import { isUnsupportedVersion, OLDEST_SUPPORTED_VERSION } from '../loader/versions.js';
import { effectiveSettings } from './effective-settings.js';
import type { HookFeatures } from './features.js';
import { managedHooksFolder } from './managed-folders.js';
import { installedClaudeCodeVersion } from './programs.js';
import { holdsSomethingElse, userModFolder } from './user-mod.js';

/** How keep and `enforce` run. `reason` completes "They run as command hooks, because". */
export type Route = { via: 'mod' } | { via: 'hooks'; reason: string };

export const FORCED_HOOKS: Route = { via: 'hooks', reason: 'they were installed with --no-mod' };

/** The installed version of Claude Code. The program is run only if its installation does not show the version. */
function claudeCodeVersionOn({ machine, cwd }: LaunchContext): string | undefined {
  const options: { cwd: string; client?: string } = { cwd };
  return withInstalledVersion(machine, options).client ?? installedClaudeCodeVersion(machine.env);
}

function managedObstacle({ managedDir }: LaunchContext, settings: SettingsFile[]): string | undefined {
  // The drop-in adds its marketplace to an allow list, so only a block list can stop it.
  const blockLists = settings.map((file) => ({
    ...file,
    data: { blockedMarketplaces: file.data.blockedMarketplaces },
  }));
  const blocked = policyProblem(blockLists, managedMarketplaceSource(managedHooksFolder(managedDir)));
  return blocked && `"blockedMarketplaces" in ${blocked.by} blocks ${MANAGED_MOD_ID}`;
}

function userObstacle(context: LaunchContext, settings: SettingsFile[]): string | undefined {
  const managed = settings.find((file) => file.layer === 'managed' && setsPolicy(file));
  if (managed)
    return `this machine has managed settings (${managed.path}), under which Claude Code hides instructions from a user's mods`;
  const folder = userModFolder(context);
  return holdsSomethingElse(folder) ? `${folder}, where the mod would go, already holds something else` : undefined;
}

/**
 * Chooses the mod wherever it can load.
 * @param settings The settings in force, including any that replace the managed files.
 * @param version Claude Code's version. If it is unknown, the mod is chosen, since the standby hooks cover an old version.
 */
export function chooseRoute(
  context: LaunchContext,
  scope: SettingsLayer,
  settings: SettingsFile[],
  version: string | undefined,
): Route {
  const hooks = (reason: string): Route => ({ via: 'hooks', reason });
  if (scope === 'project') return hooks("committed settings cannot name a mod on each user's machine");
  if (version && isUnsupportedVersion(version))
    return hooks(`Claude Code ${version} is older than ${OLDEST_SUPPORTED_VERSION}, which the mod needs`);
  const obstacle = scope === 'managed' ? managedObstacle(context, settings) : userObstacle(context, settings);
  return obstacle ? hooks(obstacle) : { via: 'mod' };
}

/** The route that `init` takes on this machine. */
export function routeFor(context: LaunchContext, scope: SettingsLayer, allowsMod: boolean): Route {
  if (!allowsMod) return FORCED_HOOKS;
  const version = scope === 'project' ? undefined : claudeCodeVersionOn(context);
  return chooseRoute(context, scope, effectiveSettings(context, version).settings, version);
}

export function withRoute(features: HookFeatures, route: Route | undefined): HookFeatures {
  const { mod: _, ...others } = features;
  return route?.via === 'mod' ? { ...others, mod: 'on' } : others;
}
