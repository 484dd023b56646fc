import { win32 } from 'node:path';
import { hookArgument } from './hook-argument.js';
import { orUndefined } from './or-undefined.js';

// The proof that the mod runs in one process of Claude Code is a file that its helper writes. The launchers include
// this file, so it uses nothing newer than Node 12.

/** The hooks that have standby entries. */
export type StandbyHook = 'gate' | 'keep';

/** Replaces the helper's process id in the gate's proof when the mod runs, but a policy needs the gate to refuse too. */
export const POLICY_BLOCKS = 'blocking';

/** The folder is fixed, because a repository can set the variables that name the temporary folder. */
export function proofFolder(): string {
  if (process.platform !== 'win32') return '/tmp';
  const home = orUndefined(() => process.getBuiltinModule('node:os').userInfo().homedir) ?? hookArgument('home');
  if (!home) throw new Error("The account's folder is unknown.");
  return win32.join(home, 'AppData', 'Local', 'Temp');
}

/** `parent` is the process id of Claude Code, so a `claude` that a session starts has a proof of its own. */
export function proofName(parent: number | string, via: string, hook: StandbyHook): string {
  return `briefed-mod-${parent}-${via}-${hook}`;
}

/**
 * The words that go before Node in a standby entry that fires for each tool call. The shell exits at once if the proof is
 * the user's own file and the helper that it names is alive. Otherwise it becomes the rest of the command.
 */
export function standbyShellPrefix(via: string, hook: StandbyHook): string[] {
  const script = [
    `f=/tmp/${proofName('$PPID', via, hook)}`,
    '[ -O $f ] && [ ! -h $f ] && read -r p rest <$f && kill -0 "$p" 2>/dev/null && exit 0',
    'exec "$@"',
  ];
  return ['/bin/sh', '-c', script.join('; '), 'briefed-standby'];
}
