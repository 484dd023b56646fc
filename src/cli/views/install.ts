import { groupBy } from '../../base/collections.js';
import { managedMarketplaceSource } from '../../base/own-mod.js';
import type { Diagnosis, InstalledRoute, TestedHook } from '../../install/doctor.js';
import type { DropIn } from '../../install/drop-in.js';
import type { HookFeatures, RemovableFeature } from '../../install/features.js';
import type { Installation } from '../../install/init.js';
import type { ManagedInstallation } from '../../install/managed.js';
import type { DoctorProblem } from '../../install/problems.js';
import type { Route } from '../../install/route.js';
import type { InstallScope } from '../../install/targets.js';
import type { UninstallResult } from '../../install/uninstall.js';
import type { LoaderNote } from '../../loader/types.js';
import { location, paragraph, type Screen, sections } from '../terminal/layout.js';
import { type Cell, dim, indented, type Row, table } from '../terminal/table.js';

const AUDIENCES: Record<InstallScope | 'managed', string> = {
  managed: 'for everyone on this machine',
  local: 'for you in this project',
  project: 'for everyone who starts Claude Code in this folder',
  user: 'for you in every project',
};

const INSTALL_OUTCOMES = {
  installed: 'Installed the hooks in',
  updated: 'Updated the hooks in',
  unchanged: 'The hooks are already in',
};

const GATE_ACTIONS: Record<string, string> = {
  warn: 'warns of instructions that are not approved',
  enforce: 'replaces an unapproved instruction with its signed version, or withholds it',
  block: 'refuses instructions that are not approved',
};

/** Says whether keep and `enforce` run through the mod, and otherwise why not. */
function routeLine({ keep, gate }: HookFeatures, route: Route | undefined): string {
  if (!route) return '';
  const isEnforcing = gate === 'enforce';
  const both = keep && isEnforcing;
  const subject = both ? 'Keep and the gate run' : `${keep ? 'Keep' : 'The gate'} runs`;
  if (route.via === 'mod') {
    const fallback = isEnforcing ? ', and enforce then acts as block' : '';
    return `${subject} inside Claude Code, through briefed's mod. Command hooks take over in a session where the mod does not run${fallback}.`;
  }
  const effect = isEnforcing ? ' Without the mod, enforce acts as block.' : '';
  return `${subject} as command hooks, and not through briefed's mod, because ${route.reason}.${effect}`;
}

function featureLines(features: HookFeatures, route: Route | undefined): string[] {
  const { keep, gate, mod } = features;
  return [
    keep ? 'Keep is on: it keeps rules in force, and applies "forbid" in .claude/briefed.json.' : '',
    gate ? `The gate is on: it ${GATE_ACTIONS[gate === 'enforce' && !mod ? 'block' : gate]}.` : '',
    routeLine(features, route),
  ];
}

function featureNames(features: RemovableFeature[]): string {
  return features.map((name) => (name === 'gate' ? 'the gate' : name)).join(' and ');
}

/** `unapproved` says why no manifest authorises this project's instructions, when that matters. */
export function initView(installation: Installation, unapproved: string | undefined, screen: Screen): string[] {
  const { scope, path, outcome, data, features, route, excludedIn, launcherPath } = installation;
  const howToApprove = 'Next run briefed trust KEY.pub and briefed approve --key KEY, with an SSH key.';
  return [
    `${INSTALL_OUTCOMES[outcome]} ${screen.showPath(path)}, ${AUDIENCES[scope]}.`,
    excludedIn ? `Added that file to ${screen.showPath(excludedIn)}.` : '',
    launcherPath
      ? `To share them, commit that file and ${screen.showPath(launcherPath)}, which they run.`
      : `They record to ${screen.showPath(data)}.`,
    ...featureLines(features, route),
    unapproved ? `Nothing is approved here yet, as ${unapproved}. ${howToApprove}` : '',
    'To test them, run briefed doctor.',
  ].flatMap((text) => paragraph(screen, text));
}

export function uninstallView(result: UninstallResult, screen: Screen): string[] {
  const { features, removed, removedMod, remaining, data } = result;
  const isPartial = features.length > 0;
  const what = isPartial ? featureNames(features) : 'the hooks';
  const nothing = isPartial ? `Found no hooks for ${what} to remove.` : 'There were no hooks to remove.';
  const flagsFor = (scope: string): string =>
    [...(scope === 'local' ? [] : [scope]), ...features].map((flag) => ` --${flag}`).join('');
  return [
    ...removed.map(({ path }) => `Removed ${what} from ${screen.showPath(path)}.`),
    removedMod ? `Removed the mod from ${screen.showPath(removedMod)}.` : '',
    removed.length > 0 ? '' : nothing,
    isPartial
      ? ''
      : `What was recorded stays in ${screen.showPath(data)}. To delete part of it, run briefed ledger erase. To delete all of it, remove the hooks from every project and then delete that folder: hooks that remain need the files in it.`,
    ...remaining.map(
      ({ scope, path }) =>
        `Hooks${isPartial ? ` for ${what}` : ''} remain in ${screen.showPath(path)}, ${AUDIENCES[scope]}. To remove them, run briefed uninstall${flagsFor(scope)}.`,
    ),
  ].flatMap((text) => paragraph(screen, text));
}

function problemLines({ severity, code, path, line, message, remedy }: DoctorProblem, screen: Screen): string[] {
  const place = path ? `  ${location(screen, path, line)}` : '';
  return [
    ...paragraph(screen, `${severity} ${code}${place}`, 0, severity === 'error' ? 'red' : 'yellow'),
    ...paragraph(screen, message, 2),
    ...paragraph(screen, remedy, 2, 'dim'),
  ];
}

/** Hooks with the same event, bundle and result share one row, which counts them. */
function hookRows(hooks: TestedHook[]): Row[] {
  const groups = groupBy(hooks, ({ event, bundle, works }) => [event, bundle, works].join());
  return [...groups.values()].map((group) => {
    const { event, bundle, works } = group[0] as TestedHook;
    const result: Cell = works ? { text: 'works', style: 'green' } : { text: 'unproven', style: 'red' };
    return [indented(event), dim(group.length > 1 ? `${bundle} (${group.length})` : bundle), result];
  });
}

function routeResult({ features, via, reason = '', works }: InstalledRoute): string {
  const installed = {
    keep: features.includes('keep') ? 'on' : undefined,
    gate: features.find((name) => name === 'enforce'),
  };
  if (via === 'hooks') return routeLine(installed, { via, reason });
  return works
    ? `${routeLine(installed, { via })} The mod's helper works.`
    : 'These are standby entries for a mod that does not work.';
}

function doctorConclusion({ ok, problems, client, data }: Diagnosis, screen: Screen): string {
  const version = client?.known ? ` briefed knows Claude Code ${client.version}.` : '';
  const isUnapproved = problems.some(({ code }) => code === 'nothing-approved');
  const caveat = isUnapproved ? " But none of this project's instructions reach the model." : '';
  if (ok) return `The hooks work, and record to ${screen.showPath(data)}.${caveat}${version}`;
  const errors = problems.filter(({ severity }) => severity === 'error');
  if (errors.every(({ code }) => code.startsWith('mod-'))) return 'The command hooks work, but the mod does not.';
  return errors.every(({ code }) => code === 'config-broken')
    ? 'The hooks run, but cannot follow the configuration.'
    : 'Sessions that start here may go unrecorded.';
}

export function doctorView(diagnosis: Diagnosis, screen: Screen): string[] {
  const { hooks, routes, problems } = diagnosis;
  const installs = [...groupBy(hooks, ({ settings }) => settings)].map(([path, group]) => [
    ...paragraph(screen, screen.showPath(path), 0, 'bold'),
    ...table(screen, [{ shrink: 'end' }, { shrink: 'end' }, {}], hookRows(group)),
    ...routes.filter(({ settings }) => settings === path).flatMap((route) => paragraph(screen, routeResult(route), 2)),
  ]);
  const conclusion = doctorConclusion(diagnosis, screen);
  return sections(...installs, ...problems.map((each) => problemLines(each, screen)), paragraph(screen, conclusion));
}

export function managedView(installed: ManagedInstallation, hasSigners: boolean, screen: Screen): string[] {
  const { outcome, path, hooks, features, route } = installed;
  const noSigners =
    "The organisation has no signers yet, so each user's own signers apply. Next run briefed trust --managed KEY.pub, and briefed approve --key KEY in each project.";
  return [
    `${INSTALL_OUTCOMES[outcome]} ${path}, ${AUDIENCES.managed}.`,
    `They run from ${hooks}, and record to each user's own data folder.`,
    ...featureLines(features, route),
    features.gate && !hasSigners ? noSigners : '',
    'To test them, run briefed doctor as a user.',
  ].flatMap((text) => paragraph(screen, text));
}

export function managedRemovalView(path: string | undefined, features: RemovableFeature[], screen: Screen): string[] {
  const what = featureNames(features);
  if (what) return paragraph(screen, path ? `Removed ${what} from ${path}.` : `Found no hooks for ${what} to remove.`);
  const kept =
    'The signers and the policy stay. So does what was recorded: each user can delete part of it with briefed ledger erase, or all of it by deleting their data folder.';
  return paragraph(screen, path ? `Removed ${path} and the bundles. ${kept}` : 'There was no drop-in to remove.');
}

/** What to do with a drop-in that was only printed. */
export function deploymentNotes(dropIn: DropIn & { route?: Route }, bundles: string): LoaderNote[] {
  const { path, hooks, features, route, restrictsMarketplaces } = dropIn;
  const source = JSON.stringify(managedMarketplaceSource(hooks));
  return [
    `On each machine, first copy all that is in ${bundles}, including hidden folders, to ${hooks}, then save this as ${path}. Everyone must be able to read them, and only an administrator may write to them.`,
    routeLine(features, route),
    features.mod && !restrictsMarketplaces
      ? `If your managed settings have "strictKnownMarketplaces", add ${source} to that list, or the mod does not load.`
      : '',
  ].flatMap((message) => (message ? [{ message }] : []));
}

/** The side effects of a drop-in, which an administrator should know before deploying it. */
export function dropInNotes(dropIn: DropIn): LoaderNote[] {
  const { platform, node, features, isExclusive, emptied, isRead, managedDir } = dropIn;
  const withoutNode =
    features.gate && features.gate !== 'warn' ? 'every prompt is refused' : 'sessions go on, and no hook runs';
  return [
    ...(isRead ? [] : [`Claude Code does not read ${managedDir}, which BRIEFED_MANAGED_DIR names.`]),
    `On a machine without ${node}, ${withoutNode}, and nothing is recorded.`,
    `It empties ${emptied.join(', ')} for every command that Claude Code runs.`,
    ...(platform === 'linux'
      ? ['It cannot cancel LD_TRACE_LOADED_OBJECTS, so a user\'s "env" can stop the hooks with it.']
      : []),
    isExclusive
      ? '"allowManagedHooksOnly" is set. It stops all hooks of users, projects and plugins, and so also a project\'s own guards.'
      : 'The hooks of users and projects still run, and can add text. --managed-hooks-only sets "allowManagedHooksOnly", which stops them, but also a project\'s own guards.',
  ].map((message) => ({ message }));
}
