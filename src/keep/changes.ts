import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { runGit } from '../base/git/run.js';
import { orUndefined } from '../base/or-undefined.js';
import { parseCommandLine } from '../base/shell/commands.js';
import { shellEffectsOf } from '../base/shell/effects.js';
import { makesCommit, parseGitCall } from '../base/shell/git.js';
import type { SimpleCommand } from '../base/shell/types.js';
import { programName } from '../base/shell/wrappers.js';
import { shellCallOf } from '../base/shell-tools.js';
import { pathChangesOf } from './forbid/paths.js';
import { shellOptionsAt } from './forbid/shell-line.js';
import { editedFileOf, type ToolCall } from './tool-call.js';

const GIT_TIMEOUT_MS = 500;
const SCRIPT_RUNNER =
  /^(?:node|deno|bun|tsx|python[\d.]*|perl|ruby|php|(?:ba|z)?sh|g?awk|sed|ed|xargs|find|patch|pwsh|powershell|cmd|.*\.(?:sh|py|[cm]?js|ps1|bat))$/;

export function filesChangedByCall(call: ToolCall, home: string): string[] {
  const file = editedFileOf(call, home);
  const { line, shell } = shellCallOf(call.tool, call.input) ?? {};
  if (line === undefined) return file === undefined ? [] : [file];
  const { commands } = parseCommandLine(line, { ...shellOptionsAt(call.cwd, home), shell });
  return [...new Set(commands.flatMap(pathChangesOf).map(({ path }) => path))];
}

/** Whether a call may change files that it does not name. Build and test tools count only if `countsTools`. */
export function mayChangeUnnamedFiles(call: ToolCall, home: string, countsTools: boolean): boolean {
  if (!countsTools && !runsScript(call)) return false;
  const { line = '', shell } = shellCallOf(call.tool, call.input) ?? {};
  return shellEffectsOf(line, { shell, cwd: call.cwd, variables: { HOME: home } }).unclear;
}

function commandsOfCall({ tool, input, cwd }: ToolCall): SimpleCommand[] {
  const { line = '', shell } = shellCallOf(tool, input) ?? {};
  return parseCommandLine(line, { shell, cwd }).commands;
}

/** Whether a command line runs code or applies a patch, as opposed to a build or test tool. */
function runsScript(call: ToolCall): boolean {
  return commandsOfCall(call).some(({ words }) => {
    const [first, second] = words.map(({ text }) => text);
    return (
      SCRIPT_RUNNER.test(programName(words)) || /^\.[\\/]/.test(first ?? '') || (first === 'git' && second === 'apply')
    );
  });
}

/** Whether a call stages or commits files, after which they no longer differ from git's index. */
export function stagesFiles(call: ToolCall): boolean {
  return commandsOfCall(call).some((command) => {
    const git = parseGitCall(command);
    return git !== undefined && (git.subcommand === 'add' || git.subcommand === 'apply' || makesCommit(git));
  });
}

/**
 * The files below `cwd` that were written since a time. Undefined when git is too slow.
 * @param withStaged Also looks at the files that are the same as in git's index, which takes longer.
 */
export function filesChangedSince(cwd: string, time: number, withStaged: boolean): string[] | undefined {
  const tracked = withStaged ? '--cached' : '--modified';
  const args = ['ls-files', '-z', tracked, '--others', '--exclude-standard'];
  const result = orUndefined(() => runGit(cwd, args, { timeoutMs: GIT_TIMEOUT_MS, sessionEnv: process.env }));
  if (!result) return undefined;
  const names = result.output.toString().split('\0');
  const paths = names.flatMap((name) => (name ? [resolve(cwd, name)] : []));
  return paths.filter((path) => (orUndefined(() => lstatSync(path))?.ctimeMs ?? 0) >= time);
}
