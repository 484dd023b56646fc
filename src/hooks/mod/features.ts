import { type ModFeatures, type ModOptions, STANDBY_ARGUMENTS } from '../../base/mod-options.js';
import type { Engine, SettingsSource } from './engine.js';
import options from './options.js';

// One copy of the mod serves all of a user's projects, so it takes its work from the standby entries in force. The mod
// and the command hooks therefore never do the same work. A repository can add an entry, but cannot remove the user's.

let known: Promise<ModFeatures> | undefined;
let isKeepOnStandby = false;

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The command and arguments of each command hook in one source of settings. */
async function hookArguments($: Engine, source: SettingsSource): Promise<unknown[][]> {
  const settings = await $.settings.read({ source });
  return Object.values(settings?.hooks ?? {})
    .flatMap(listOf)
    .flatMap((group) => listOf((group as { hooks?: unknown } | null)?.hooks))
    .map((entry) => (entry ?? {}) as { command?: unknown; args?: unknown })
    .map(({ command, args }) => [command, ...listOf(args)]);
}

function flagValue(args: unknown[], flag: string): unknown {
  return args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined;
}

function isOwnStandby(args: unknown[]): boolean {
  const [flag, value] = STANDBY_ARGUMENTS;
  return flagValue(args, flag) === value && flagValue(args, '--via') === options.via;
}

function runs(args: unknown[], bundle: string): boolean {
  return args.some((argument) => String(argument).split(/[\\/]/).at(-1) === bundle);
}

async function readFeatures($: Engine): Promise<ModFeatures> {
  const sources: SettingsSource[] = options.via === 'managed' ? ['policy'] : ['user', 'local'];
  // Without its entries the mod gives no proof, so the standby hooks do the work.
  const lists = await Promise.all(sources.map((source) => hookArguments($, source).catch(() => [])));
  const entries = lists.flat().filter(isOwnStandby);
  return {
    enforce: entries.some((args) => runs(args, 'gate.cjs') && flagValue(args, '--mode') === 'enforce'),
    keep: entries.some((args) => runs(args, 'keep.cjs')),
    sends: entries.some((args) => args.includes('--send')),
  };
}

/** The work that the settings ask for. They are read once, and this never rejects. */
export function installedFeatures($: Engine): Promise<ModFeatures> {
  known ??= readFeatures($);
  return known;
}

/** The organisation's copy is the same on every machine, so it takes its paths from the managed standby entries. */
export async function installedOptions($: Engine): Promise<ModOptions> {
  if (options.via !== 'managed') return options;
  const words = (await hookArguments($, 'policy')).find(isOwnStandby)?.map(String) ?? [];
  const [node, script] = words.slice(0, words.indexOf('--via')).slice(-2);
  if (!node || !script) throw new Error('the managed settings have no standby entry');
  const hooks = script.replace(/[\\/][^\\/]+$/, '');
  return { via: 'managed', node, hooks, managed: flagValue(words, '--managed') as string | undefined };
}

/** A mod that is shown no texts still gets tool calls, and must leave them to keep's standby hooks. */
export function leaveKeepToStandby(isLeft: boolean): void {
  isKeepOnStandby = isLeft;
}

/** The work that the mod does now. This never rejects. */
export async function features($: Engine): Promise<ModFeatures> {
  const installed = await installedFeatures($);
  return isKeepOnStandby ? { ...installed, keep: false } : installed;
}
