import { dirname, resolve } from 'node:path';
import { simpleCommands } from '../shell/commands.js';
import { effectsOf } from '../shell/effects.js';
import { programOf } from '../shell/wrappers.js';
import { kindOf, matchesOf } from './forbid/disk.js';
import type { ToolCall } from './forbid/forbid.js';

/** Rules are looked up for this many files of one call. */
const MAX_PATHS = 500;
const GIT_MS = 500;
const SCRIPTING =
  /^(?:node|deno|bun|tsx|python[\d.]*|perl|ruby|php|(?:ba|z)?sh|g?awk|sed|ed|xargs|find|patch|.*\.(?:sh|py|[cm]?js))$/;

/** The files that a call is about to change, and whether it may change others. */
export function changesOfCall({ tool, input, cwd }: ToolCall, home: string): { paths: string[]; unclear: boolean } {
  const { file_path, notebook_path, command } = (input ?? {}) as Record<string, unknown>;
  const named = file_path ?? notebook_path;
  if (tool !== 'Bash') {
    const paths =
      typeof named === 'string'
        ? [
            resolve(
              cwd,
              named.trim().replace(/^~(?=\/)/, () => home),
            ),
          ]
        : [];
    return { paths, unclear: false };
  }
  const {
    changes,
    patterns,
    perhaps = [],
    unclear,
  } = effectsOf(String(command ?? ''), { cwd, variables: { HOME: home } });
  // `cp a b` changes `b/a` if `b` is a folder, and else `b`.
  const inFolders = perhaps.filter((path) => kindOf(dirname(path)) === 'folder');
  const own = changes.filter((path) => !inFolders.some((each) => dirname(each) === path));
  return { paths: [...own, ...inFolders, ...patterns.flatMap(matchesOf)].slice(0, MAX_PATHS), unclear };
}

/** Whether a command line runs code or applies a patch, as opposed to a build or test tool. */
export function runsScript({ input, cwd }: ToolCall): boolean {
  const { commands } = simpleCommands(String((input as { command?: unknown } | undefined)?.command ?? ''), { cwd });
  return commands.some(({ words }) => {
    const [first, second] = words.map(({ text }) => text);
    return SCRIPTING.test(programOf(words)) || first?.startsWith('./') || (first === 'git' && second === 'apply');
  });
}

/** The files below `cwd` that differ from git's index and were written since a time. Undefined when git is too slow. */
export function changedSince(cwd: string, time: number): string[] | undefined {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { statSync } = process.getBuiltinModule('node:fs');
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--modified', '--others', '--exclude-standard'];
  const { stdout, error } = spawnSync('git', args, { cwd, encoding: 'utf8', timeout: GIT_MS, maxBuffer: 1 << 24 });
  if (error) return undefined;
  const paths = stdout.split('\0').flatMap((name) => (name ? [resolve(cwd, name)] : []));
  return paths.filter((path) => (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) >= time).slice(0, MAX_PATHS);
}
