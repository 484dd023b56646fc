import { isDeepStrictEqual } from 'node:util';
import { type Node, parse } from 'jsonc-parser';
import { type BriefedHook, EMPTY_ENVIRONMENT, parseHookEntry, standbyShellFor } from '../base/hook-entry.js';
import { isObject } from '../loader/settings/keys.js';
import type { HookSpec } from './features.js';
import { appendJsonItem, innerText, type JsonPath, jsonNodeAt, removeJsonItem, setInnerText } from './json-splice.js';
import { isTooDeep } from './settings-file.js';

/** A hook entry as it appears in settings, with its event and the matcher of its group. */
export interface SettingsHook {
  event: string;
  matcher?: unknown;
  entry: unknown;
}

export interface InstalledHook extends SettingsHook, BriefedHook {
  path: JsonPath;
}

/** The objects and lists that were empty before `init` added to them. Maps a dotted path to the white space inside. */
export type EmptyContainers = Record<string, string>;

const itemsOf = (value: unknown): [number, unknown][] => (Array.isArray(value) ? [...value.entries()] : []);

/** briefed's entries in the text of a settings file. The text need not be valid JSON. */
export function findInstalledHooks(text: string): InstalledHook[] {
  const hooks: unknown = text.includes('"--via"') && !isTooDeep(text) && parse(text)?.hooks;
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, groups]) =>
    itemsOf(groups).flatMap(([groupIndex, group]) => {
      const { hooks: entries, matcher } = isObject(group) ? group : ({} as Record<string, unknown>);
      return itemsOf(entries).flatMap(([entryIndex, entry]) => {
        const hook = parseHookEntry(entry);
        const path = ['hooks', event, groupIndex, 'hooks', entryIndex];
        return hook ? [{ ...hook, event, matcher, entry, path }] : [];
      });
    }),
  );
}

export const hasBriefedHooks = (text = ''): boolean => findInstalledHooks(text).length > 0;

/** How the entries of one settings file start a bundle. */
export interface HookCommand {
  command: string;
  /** The arguments before the script. */
  leadingArgs?: string[];
  script(bundle: string): string;
  /** These start with `--via` and its value. */
  args: string[];
  clearsEnvironment?: boolean;
  /** Whether the machine has `/bin/sh`, in which a standby entry can test for the mod before Node starts. */
  hasShell?: boolean;
}

/** A prompt's entry always starts Node, which checks that the proof of the mod is genuine. */
function usesShell({ isStandby, event }: HookSpec): boolean {
  return isStandby === true && event !== 'UserPromptSubmit';
}

export function toSettingsHook(spec: HookSpec, hookCommand: HookCommand): SettingsHook {
  const { event, matcher, bundle, args: specArgs = [], fields } = spec;
  const { command: node, leadingArgs = [], script, args: sharedArgs, clearsEnvironment, hasShell } = hookCommand;
  const [command, ...args] = [
    ...(clearsEnvironment ? [EMPTY_ENVIRONMENT.command, ...EMPTY_ENVIRONMENT.args] : []),
    ...(hasShell && usesShell(spec) ? standbyShellFor(sharedArgs[1] as string, bundle) : []),
    ...[node, ...leadingArgs, script(bundle), ...sharedArgs],
    // A managed command already has `--cwd`.
    ...(specArgs[0] === '--cwd' && sharedArgs.includes('--cwd') ? specArgs.slice(2) : specArgs),
  ];
  return { event, matcher, entry: { type: 'command', command, args, ...fields } };
}

export function matchesSpec({ event, matcher, bundle, args = [] }: HookSpec, hook: InstalledHook): boolean {
  // The hooks that share one of keep's deliveries differ only in their arguments.
  const hasArgs = args.every((arg) => hook.args.includes(arg));
  return event === hook.event && matcher === hook.matcher && bundle === hook.bundle && hasArgs;
}

/** The command of an entry, with the arguments that name its folders. */
export function commandOf({ command, script, bundle, args }: InstalledHook): HookCommand {
  const shared = ['--via', '--data', '--home', '--managed'].flatMap((flag) => {
    const index = args.indexOf(flag);
    return index < 0 ? [] : args.slice(index, index + 2);
  });
  return { command, script: (name) => script.slice(0, -bundle.length) + name, args: shared };
}

export function isSameHook(a: SettingsHook, b: SettingsHook): boolean {
  return a.event === b.event && a.matcher === b.matcher && isDeepStrictEqual(a.entry, b.entry);
}

/** Appends to the object or list at `path`, and records in `empties` if that container was empty. */
export function appendToContainer(
  text: string,
  path: JsonPath,
  empties: EmptyContainers,
  value: unknown,
  key?: string,
): string {
  const container = jsonNodeAt(text, path) as Node;
  if (container.children?.length === 0) empties[path.join('.')] = innerText(text, container);
  return appendJsonItem(text, container, value, key);
}

/** Adds an entry in a group of its own. */
export function addHook(text: string, { event, matcher, entry }: SettingsHook, empties: EmptyContainers): string {
  const group = { matcher, hooks: [entry] };
  if (jsonNodeAt(text, ['hooks', event])) return appendToContainer(text, ['hooks', event], empties, group);
  if (jsonNodeAt(text, ['hooks'])) return appendToContainer(text, ['hooks'], empties, [group], event);
  return appendToContainer(text, [], empties, { [event]: [group] }, 'hooks');
}

/** Removes an item, and each container that this leaves empty, unless the container is in `empties`. */
export function removeAndPrune(text: string, path: JsonPath, empties: EmptyContainers): string {
  const parent = path.slice(0, -1);
  const container = jsonNodeAt(text, parent) as Node;
  // A path of four steps is a group's list of entries. Without that list, the group's matcher means nothing.
  const leavesEmpty = container.children?.length === 1 || path.length === 4;
  if (!leavesEmpty) return removeJsonItem(text, jsonNodeAt(text, path) as Node);
  const original = empties[parent.join('.')] ?? (parent.length === 0 ? '' : undefined);
  return original === undefined ? removeAndPrune(text, parent, empties) : setInnerText(text, container, original);
}

export function removeHooks(text: string, hooks: InstalledHook[], empties: EmptyContainers): string {
  // Removing from the end keeps the paths of the remaining entries valid.
  return hooks.reduceRight((rest, { path }) => removeAndPrune(rest, path, empties), text);
}
