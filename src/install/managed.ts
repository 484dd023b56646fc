import { spawnSync } from 'node:child_process';
import { accessSync, chmodSync, constants, existsSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { dirname, join, parse } from 'node:path';
import { removeEmptyFolder, removePath, replaceFile } from '../base/disk.js';
import { BriefedError, causeOf } from '../base/errors.js';
import { canRunBriefed, OLDEST_NODE } from '../base/node-runtime.js';
import { foldersDownTo } from '../base/paths.js';
import { compareVersions } from '../base/versions.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { copyHooks, type HookBundles, newerVersionIn } from './bundles.js';
import {
  buildDropIn,
  type DropIn,
  type DropInOptions,
  dropInAvoidsMod,
  type Fleet,
  managedPaths,
  THIS_PLATFORM,
} from './drop-in.js';
import { effectiveSettings } from './effective-settings.js';
import { canUseMod, hasAnyFeature, type RemovableFeature, resolveFeatures, withoutFeatures } from './features.js';
import { findInstalledHooks, hasBriefedHooks } from './hook-list.js';
import { type Installation, installOutcome } from './init.js';
import { findStableNode } from './programs.js';
import { FORCED_HOOKS, type Route, routeFor, withRoute } from './route.js';
import { readSettingsText, withWriteError } from './settings-file.js';

const PUBLIC_MODE = { folder: 0o755, file: 0o644 };

export interface ManagedInstallation extends DropIn {
  outcome: Installation['outcome'];
  route?: Route;
}

export interface ManagedOptions extends Pick<DropInOptions, 'features' | 'isExclusive'> {
  node?: string;
  /** The value of `--mod` or `--no-mod`. */
  allowsMod?: boolean;
}

export function localFleet({ managedDir, machine }: LaunchContext): Fleet {
  return { platform: THIS_PLATFORM, managedDir, node: findStableNode(machine.env.PATH) ?? process.execPath };
}

/** Whether managed settings other than the drop-in have an allow list of marketplaces. */
function restrictsMarketplaces(context: LaunchContext, dropInPath: string): boolean {
  return effectiveSettings(context).settings.some(
    ({ layer, path, data }) => layer === 'managed' && path !== dropInPath && data.strictKnownMarketplaces !== undefined,
  );
}

/** The drop-in for these options. Without `context` it is for other machines, whose settings are unknown. */
export function planDropIn(
  fleet: Fleet,
  { features, isExclusive, allowsMod = true, node = fleet.node }: ManagedOptions,
  context?: LaunchContext,
): DropIn & { route?: Route } {
  const elsewhere: Route = allowsMod ? { via: 'mod' } : FORCED_HOOKS;
  const routeForMod = (): Route => (context ? routeFor(context, 'managed', allowsMod) : elsewhere);
  const route = canUseMod(features) ? routeForMod() : undefined;
  const dropIn = buildDropIn(
    { ...fleet, node },
    {
      features: withRoute(features, route),
      isExclusive,
      avoidsMod: !allowsMod,
      restrictsMarketplaces:
        route?.via === 'mod' && context && restrictsMarketplaces(context, managedPaths(fleet).path),
    },
  );
  return { ...dropIn, route };
}

/** The choices that the text of a drop-in records. */
function optionsOf(text: string): ManagedOptions {
  const installed = findInstalledHooks(text);
  return {
    features: resolveFeatures(installed),
    node: installed.map(({ command }) => command).find(existsSync),
    isExclusive: /"allowManagedHooksOnly"\s*:\s*true/.test(text),
    allowsMod: !dropInAvoidsMod(text),
  };
}

/** Installs an organisation's hooks. The drop-in is written last, so that it never names a missing bundle. */
export function initManaged(
  context: LaunchContext,
  { bundles, node, features, isExclusive, allowsMod }: ManagedOptions & { bundles: HookBundles },
): ManagedInstallation {
  const fleet = localFleet(context);
  const { path, hooks } = managedPaths(fleet);
  assertWritable([dirname(path), hooks], 'or add --print to get the drop-in for your own deployment');
  const before = readSettingsText(context, path);
  const last = optionsOf(before ?? '');
  const options = {
    features: resolveFeatures(findInstalledHooks(before ?? ''), features),
    node: node ?? last.node,
    isExclusive: isExclusive ?? last.isExclusive,
    allowsMod: allowsMod ?? last.allowsMod,
  };
  const dropIn = planDropIn(fleet, options, context);
  assertNodeRuns(dropIn.node);
  const newer = newerVersionIn(hooks, bundles);
  if (newer) {
    const message = `briefed ${newer} installed these hooks. Use that version, or run briefed uninstall --managed first.`;
    throw new BriefedError('newer-format', message);
  }

  for (const folder of [hooks, dirname(path)]) makePublicFolder(folder);
  copyHooks(dirname(hooks), bundles, PUBLIC_MODE.file);
  withWriteError(path, () => replaceFile(path, dropIn.text, PUBLIC_MODE.file));
  return { ...dropIn, outcome: installOutcome(before !== undefined, before !== dropIn.text) };
}

/** Rewrites the drop-in without some features. Returns its path, if it had any of them. */
export function removeManagedFeatures(context: LaunchContext, features: RemovableFeature[]): string | undefined {
  const fleet = localFleet(context);
  const { path } = managedPaths(fleet);
  const before = readSettingsText(context, path) ?? '';
  const installed = findInstalledHooks(before);
  if (!installed[0] || !hasAnyFeature(installed, features)) return undefined;
  assertWritable([dirname(path)], 'or ask whoever manages this machine');
  const last = optionsOf(before);
  const { text } = buildDropIn(
    { ...fleet, node: installed[0].command },
    {
      features: withoutFeatures(last.features, features),
      isExclusive: last.isExclusive,
      avoidsMod: !last.allowsMod,
      restrictsMarketplaces: before.includes('"strictKnownMarketplaces"'),
    },
  );
  withWriteError(path, () => replaceFile(path, text, PUBLIC_MODE.file));
  return path;
}

/** Removes the drop-in and then the bundles, and nothing else. Returns the path of the drop-in, if there was one. */
export function uninstallManaged(context: LaunchContext): string | undefined {
  const { path, hooks } = managedPaths(localFleet(context));
  const present = [path, hooks].filter((each) => existsSync(each));
  assertWritable(present.map(dirname), 'or ask whoever manages this machine');
  const other = context.settings.find(
    (file) => file.layer === 'managed' && file.path !== path && hasBriefedHooks(file.text),
  );
  // If the bundles were removed, a blocking gate in that other file would refuse every prompt.
  if (other) throw new BriefedError('refused', `${other.path} also has briefed's hooks. Remove them from it first.`);
  for (const each of present)
    withWriteError(each, () => {
      removePath(each, { recursive: true });
      if (readdirSync(dirname(each)).length === 0) removeEmptyFolder(dirname(each));
    });
  return present.includes(path) ? path : undefined;
}

export function assertWritable(folders: string[], alternative: string): void {
  for (const folder of folders) {
    const nearest = foldersDownTo(folder).findLast((each) => existsSync(each)) ?? parse(folder).root;
    try {
      // On Windows, `access` ignores access lists, so only a write gives the answer.
      if (THIS_PLATFORM === 'windows') removeEmptyFolder(mkdtempSync(join(nearest, '.briefed-')));
      else accessSync(nearest, constants.W_OK);
    } catch (error) {
      const how = THIS_PLATFORM === 'windows' ? "in an administrator's terminal" : 'as root, with sudo';
      const message = `You may not write to ${nearest} (${causeOf(error)}). Run this ${how}, ${alternative}.`;
      throw new BriefedError('file-access', message);
    }
  }
}

/** Tests Node with the empty environment that the entries give it. A version manager's shim fails there. */
function assertNodeRuns(node: string): void {
  const { stdout } = spawnSync(node, ['--version'], {
    env: { PATH: '/usr/bin:/bin' },
    encoding: 'utf8',
    timeout: 30_000,
  });
  const version = /^v(\d+\.\d+)/.exec(stdout ?? '')?.[1];
  const unusable = (reason: string, remedy = `Give --node the path of Node ${OLDEST_NODE} or later.`) =>
    new BriefedError('program-failed', `${node} ${reason}. ${remedy}`);
  if (!version) throw unusable('does not run with an empty environment');
  if (compareVersions(version, OLDEST_NODE) < 0) throw unusable(`is Node ${version}`);
  if (!canRunBriefed(node))
    throw unusable(`is Node ${version}, which cannot run the hooks`, 'Give --node a later release.');
}

/** Creates a folder that everyone can read, whatever root's umask is. An existing folder keeps its mode. */
export function makePublicFolder(folder: string): void {
  for (const each of foldersDownTo(folder).filter((above) => !existsSync(above)))
    withWriteError(each, () => {
      mkdirSync(each);
      chmodSync(each, PUBLIC_MODE.folder);
    });
}
