import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { simpleCommands } from '../shell/commands.js';
import { effectsOf } from '../shell/effects.js';
import { programOf } from '../shell/wrappers.js';
import { attempt } from './forbid/disk.js';
import { commandOf, fileOf, type ToolCall } from './forbid/forbid.js';
import { changesBy } from './forbid/paths.js';
import { runGit } from './forbid/repository.js';

/** Rules are looked up for this many files of one call. */
const MAX_PATHS = 500;
const GIT_MS = 500;
const SCRIPTING =
  /^(?:node|deno|bun|tsx|python[\d.]*|perl|ruby|php|(?:ba|z)?sh|g?awk|sed|ed|xargs|find|patch|.*\.(?:sh|py|[cm]?js))$/;

/** The files that a call names and is about to change. */
export function changesOfCall(call: ToolCall, home: string): string[] {
  const [file, line] = [fileOf(call, home), commandOf(call)];
  if (line === undefined) return file === undefined ? [] : [file];
  const { commands } = simpleCommands(line, { cwd: call.cwd, variables: { HOME: home } });
  return [...new Set(commands.flatMap(changesBy).map(({ path }) => path))].slice(0, MAX_PATHS);
}

/** Whether a call may change files that it does not name. Build and test tools count only if `countsTools`. */
export function mayChangeMore(call: ToolCall, home: string, countsTools: boolean): boolean {
  const [line = '', options] = [commandOf(call), { cwd: call.cwd, variables: { HOME: home } }];
  return (countsTools || runsScript(line, call.cwd)) && effectsOf(line, options).unclear;
}

/** Whether a command line runs code or applies a patch, as opposed to a build or test tool. */
function runsScript(line: string, cwd: string): boolean {
  const { commands } = simpleCommands(line, { cwd });
  return commands.some(({ words }) => {
    const [first, second] = words.map(({ text }) => text);
    return SCRIPTING.test(programOf(words)) || first?.startsWith('./') || (first === 'git' && second === 'apply');
  });
}

/** The files below `cwd` that differ from git's index and were written since a time. Undefined when git is too slow. */
export function changedSince(cwd: string, time: number): string[] | undefined {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--modified', '--others', '--exclude-standard'];
  const { stdout, error } = runGit(cwd, args, GIT_MS);
  if (error) return undefined;
  const paths = stdout.split('\0').flatMap((name) => (name ? [resolve(cwd, name)] : []));
  return paths.filter((path) => (attempt(() => lstatSync(path))?.ctimeMs ?? 0) >= time).slice(0, MAX_PATHS);
}
