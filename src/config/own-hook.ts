/** Claude Code replaces this, in a hook's arguments, with the folder that it started in. */
// biome-ignore lint/suspicious/noTemplateCurlyInString: the client's own placeholder
export const PROJECT_DIR = '${CLAUDE_PROJECT_DIR}';

/** How the id of a session that `briefed doctor` makes up starts. Its events are left in the spool for `doctor`. */
export const TRIAL_SESSION = 'briefed-doctor-';
/** How many hooks `briefed init --keep` installs for one delivery, as each may add only so much. */
export const DELIVERY_HOOKS = { compaction: 6, subagent: 3 };

/** A hook entry that `briefed init` wrote. */
export interface OwnHook {
  command: string;
  args: string[];
  /** The first argument: the bundle's path, as written. */
  script: string;
  /** Its file name, such as `record.cjs`. */
  bundle: string;
  via: string;
  /** The data folder that it names. A committed entry names none. */
  data?: string;
}

const NODE = /(?:^|[\\/])node(?:js)?(?:\.exe)?$/i;
const SCRIPT = /^(.*)[\\/]hooks[\\/]([a-z][a-z-]*\.cjs)$/s;
const DEPENDENCY = /^\$\{CLAUDE_PROJECT_DIR\}(?:\/\.\.)*\/node_modules\/briefed\/dist$/;

/** Reads one item of a `hooks` list in settings. Undefined unless it has the form that `briefed init` writes. */
export function ownHookOf(entry: unknown): OwnHook | undefined {
  const { type, command, args } = (entry ?? {}) as Record<string, unknown>;
  if (type !== 'command' || typeof command !== 'string' || !NODE.test(command)) return undefined;
  if (!Array.isArray(args) || !args.every((each): each is string => typeof each === 'string')) return undefined;
  const [script = '', viaFlag, via, dataFlag, data] = args;
  const [, folder, bundle] = SCRIPT.exec(script) ?? [];
  if (!folder || !bundle || viaFlag !== '--via' || !via) return undefined;
  const hook = { command, args, script, bundle, via };
  if (via === 'project') return command === 'node' && DEPENDENCY.test(folder) ? hook : undefined;
  return dataFlag === '--data' && data === folder ? { ...hook, data } : undefined;
}

/**
 * Whether a hook entry is briefed's own. A repository can copy the form and name a folder of its own, so where that
 * matters give `data`: an entry that names a data folder must then name this one.
 */
export function isOwnHook(entry: unknown, data?: string): boolean {
  const hook = ownHookOf(entry);
  return hook !== undefined && (data === undefined || (hook.data ?? data) === data);
}
