import { isAbsolute, normalize, sep } from 'node:path';
import { STANDBY_ARGUMENTS } from './mod-options.js';
import { standbyShellPrefix } from './mod-proof.js';

/** In a hook's arguments, Claude Code replaces this with the folder that the session started in. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: this is Claude Code's placeholder
export const PROJECT_DIR = '${CLAUDE_PROJECT_DIR}';

/** The file that committed entries run. It finds an installed briefed, and starts the bundle that they name. */
export const PROJECT_LAUNCHER = '.claude/briefed-hook.cjs';

/** Starts the session id of `briefed doctor`'s test events. Other commands leave those events in the spool. */
export const DOCTOR_SESSION_PREFIX = 'briefed-doctor-';
/** How many hooks share each of keep's deliveries. Claude Code limits the text that a single hook can add. */
export const DELIVERY_HOOK_COUNTS = { compaction: 6, subagent: 3 };
/** With a collector, every entry ends with this argument. */
export const SEND_FLAG = '--send';
/** The command that clears the environment before a managed entry starts Node. Windows has none. */
export const EMPTY_ENVIRONMENT = { command: '/usr/bin/env', args: ['-i', 'PATH=/usr/bin:/bin'] };

/** A hook entry that `briefed init` wrote. */
export interface BriefedHook {
  /** The Node program. */
  command: string;
  /** Node's arguments, starting with `script`. */
  args: string[];
  /** The bundle's path as written. With a `launcher`, only the bundle's name. */
  script: string;
  /** The bundle's file name, such as `record.cjs`. */
  bundle: string;
  /** How the entry was installed: `user`, `project` or `managed`. */
  via: string;
  /** The data folder that the entry names. A committed or managed entry names none. */
  data?: string;
  /** The path of `PROJECT_LAUNCHER`, as written, if the entry starts the bundle through that file. */
  launcher?: string;
  /** True when Node is started through `EMPTY_ENVIRONMENT`. */
  clearsEnvironment?: boolean;
  /** True when the entry does nothing while the mod runs. */
  isStandby?: boolean;
  /** The shell and its arguments, if a standby entry tests for the mod before Node starts. */
  shell?: string[];
}

const NODE_PROGRAM = /(?:^|[\\/])node(?:js)?(?:\.exe)?$/i;
const BUNDLE_PATH = /^(.*)[\\/]hooks[\\/]([a-z][a-z-]*\.cjs)$/s;
const BUNDLE_NAME = /^[a-z][a-z-]*\.cjs$/;
const DEPENDENCY_FOLDER = /^\$\{CLAUDE_PROJECT_DIR\}(?:\/\.\.)*\/node_modules\/briefed\/dist$/;
const MANAGED_FOLDER = /^(?:[\\/]|[A-Za-z]:)(?:.*[\\/])?briefed$/s;

function parseLauncherEntry(command: string, [launcher, ...args]: string[]): BriefedHook | undefined {
  const [bundle = '', viaFlag, via] = args;
  const isValid = command === 'node' && BUNDLE_NAME.test(bundle) && viaFlag === '--via' && via === 'project';
  return isValid ? { command, args, script: bundle, bundle, via, launcher } : undefined;
}

/** Accepts any script, so that `init` and `uninstall` recognise the entries of another version. */
function standbyShellIn(words: string[]): string[] | undefined {
  const expected = standbyShellPrefix('user', 'gate');
  const isShell = expected.every((word, index) => expected[index - 1] === '-c' || words[index] === word);
  return isShell ? words.slice(0, expected.length) : undefined;
}

/** The words before Node in a standby entry of this bundle. */
export function standbyShellFor(via: string, bundle: string): string[] {
  return standbyShellPrefix(via, bundle === 'gate.cjs' ? 'gate' : 'keep');
}

/** Whether an entry runs a shell script other than the one that this version writes. */
export function hasUnknownShell({ shell, via, bundle }: BriefedHook): boolean {
  return shell !== undefined && standbyShellFor(via, bundle).some((word, index) => shell[index] !== word);
}

/** Parses one item of a `hooks` list in settings. Undefined unless the item has a form that `briefed init` writes. */
export function parseHookEntry(entry: unknown): BriefedHook | undefined {
  const { type, command: program, args: allArgs } = (entry ?? {}) as Record<string, unknown>;
  if (type !== 'command' || typeof program !== 'string') return undefined;
  if (!Array.isArray(allArgs) || !allArgs.every((each): each is string => typeof each === 'string')) return undefined;
  const prefix = [EMPTY_ENVIRONMENT.command, ...EMPTY_ENVIRONMENT.args];
  const words = [program, ...allArgs];
  const isCleared = prefix.every((word, index) => words[index] === word);
  const afterPrefix = words.slice(isCleared ? prefix.length : 0);
  const shell = standbyShellIn(afterPrefix);
  const [command = '', ...args] = afterPrefix.slice(shell?.length ?? 0);
  if (args[0] === `${PROJECT_DIR}/${PROJECT_LAUNCHER}`)
    return isCleared || shell ? undefined : parseLauncherEntry(command, args);
  const [script = '', viaFlag, via, flag, value] = args;
  const [, folder, bundle] = BUNDLE_PATH.exec(script) ?? [];
  if (!NODE_PROGRAM.test(command) || !folder || !bundle || viaFlag !== '--via' || !via) return undefined;
  const isStandby = args.includes(STANDBY_ARGUMENTS[0]);
  if (isStandby ? via === 'project' : shell) return undefined;
  const hook = { command, args, script, bundle, via, ...(isStandby && { isStandby, shell }) };
  if (via === 'managed' && MANAGED_FOLDER.test(folder) && flag === '--cwd' && value === PROJECT_DIR)
    return { ...hook, clearsEnvironment: isCleared };
  if (via === 'managed' || isCleared) return undefined;
  if (via === 'project') return command === 'node' && DEPENDENCY_FOLDER.test(folder) ? hook : undefined;
  return flag === '--data' && value === folder ? { ...hook, data: value } : undefined;
}

/** Whether a path means the same file from any working folder, and is outside all of these folders. */
function isFixedPathOutside(path: string, folders: string[]): boolean {
  const isFixed = isAbsolute(path) && normalize(path) === path && !/^\/(?:proc|dev)\/|\$\{/i.test(path);
  return isFixed && !folders.some((folder) => containsIgnoringCase(folder, path));
}

/** Ignores letter case, because some file systems do. */
function containsIgnoringCase(folder: string, path: string): boolean {
  return (path + sep).toLowerCase().startsWith((folder + sep).toLowerCase());
}

/** Whether the program and arguments are ones that `briefed init` writes, so that no project file can affect the hook. */
function hasOnlyKnownArguments({ command, args, data }: BriefedHook, project: string[]): boolean {
  // A folder that contains the data folder, such as the home folder, belongs to the user and is trusted.
  const untrusted = project.filter((folder) => !data || !containsIgnoringCase(folder, data));
  const isTrustedPath = (value: string): boolean => data !== undefined && isFixedPathOutside(value, untrusted);
  const validators = new Map<string | undefined, (value: string) => boolean>([
    ['--data', (value) => value === data],
    ['--home', isTrustedPath],
    ['--managed', isTrustedPath],
    ['--cwd', (value) => value === PROJECT_DIR],
    ['--mode', (value) => ['warn', 'enforce', 'block'].includes(value)],
    [STANDBY_ARGUMENTS[0], (value) => value === STANDBY_ARGUMENTS[1]],
    ['--part', (value) => /^\d+$/.test(value)],
  ]);
  // The script, `--via` and its value come first. The rest are pairs of a flag and its value.
  const pairs = args.slice(3, args.at(-1) === SEND_FLAG ? -1 : undefined);
  const hasValidPairs = pairs.every((flag, index) => index % 2 === 1 || validators.get(flag)?.(pairs[index + 1] ?? ''));
  return (command === 'node' || isTrustedPath(command)) && hasValidPairs;
}

/**
 * Whether a hook entry is briefed's own. A repository can imitate an entry, which the other arguments guard against.
 * @param data The only data folder that the entry may name.
 * @param layer The layer of the settings that hold the entry. A managed entry counts only in `managed`. An entry that
 * runs `PROJECT_LAUNCHER` counts only in `project`, because elsewhere it would run that file in every project.
 * @param project The project's folders. The entry may not name anything inside them.
 */
export function isBriefedHook(entry: unknown, data?: string, layer?: string, project: string[] = []): boolean {
  const hook = parseHookEntry(entry);
  if (hook && hasUnknownShell(hook)) return false;
  if (hook?.via === 'managed') return layer === 'managed';
  if (hook?.launcher && layer !== undefined && layer !== 'project') return false;
  if (!hook || (data !== undefined && hook.data !== undefined && hook.data !== data)) return false;
  return hasOnlyKnownArguments(hook, project);
}
