import { resolve } from 'node:path';
import type { Forbid } from '../../config/forbid.js';
import { listed } from '../../shell/arguments.js';
import { commandMatcher } from '../../shell/match.js';
import { Line } from './line.js';
import { type Change, changesBy, ForbiddenPaths } from './paths.js';
import { reaches } from './push.js';

export interface ToolCall {
  tool: string;
  input: unknown;
  /** The absolute path of the folder that the call starts in. */
  cwd: string;
}

export interface Places {
  /** The folder that path patterns start at. */
  root: string;
  home: string;
}

const FILE_TOOLS = 'Write Edit MultiEdit NotebookEdit';
const ADVICE = 'Do not try it another way. If it is needed, tell the user.';

/** What the model is told when an entry forbids the call. It changes nothing, and asks git only about git commands. */
export function refusalOf(entries: readonly Forbid[], call: ToolCall, { root, home }: Places): string | undefined {
  if (entries.length === 0) return undefined;
  const path = fileOf(call, home);
  if (path !== undefined) return pathRefusal(entries, () => [{ path, whole: false }], root);
  const text = commandOf(call);
  if (text === undefined) return undefined;
  const line = new Line(text, call.cwd, home);
  return (
    commandRefusal(entries, line, home) ??
    pathRefusal(entries, () => line.commands.flatMap(changesBy), root) ??
    pushRefusal(entries, line)
  );
}

/** The absolute path of the file that a call of Write, Edit or their like changes. */
export function fileOf({ tool, input, cwd }: ToolCall, home: string): string | undefined {
  const path = textOf(input, 'file_path') ?? textOf(input, 'notebook_path');
  if (path === undefined || !listed(FILE_TOOLS, tool)) return undefined;
  const expanded = path.trim().replace(/^~(?=\/)/, () => home);
  return resolve(cwd, expanded);
}

export function commandOf({ tool, input }: ToolCall): string | undefined {
  return tool === 'Bash' ? textOf(input, 'command') : undefined;
}

function textOf(input: unknown, key: string): string | undefined {
  const value = (input as Record<string, unknown> | null | undefined)?.[key];
  return typeof value === 'string' ? value : undefined;
}

function valuesOf(entries: readonly Forbid[], key: 'push' | 'command'): [string, string][] {
  return entries.flatMap((entry) => [entry[key] ?? []].flat().map((value): [string, string] => [value, entry.reason]));
}

function refusal(what: string, reason: string, advice = ADVICE): string {
  return `Nothing was run or changed: ${what} ("forbid" in .claude/briefed.json).\nReason: ${reason}\n${advice}`;
}

function commandRefusal(entries: readonly Forbid[], line: Line, home: string): string | undefined {
  for (const [pattern, reason] of valuesOf(entries, 'command')) {
    const aliased = /^\s*git\s/.test(pattern) ? line.withAliases().map(({ words }) => words) : [];
    if ([...line.written, ...aliased].some(commandMatcher(pattern, home)))
      return refusal(`this project forbids the command \`${pattern}\``, reason);
  }
  return undefined;
}

function pathRefusal(entries: readonly Forbid[], find: () => Change[], root: string): string | undefined {
  const changes = entries.some(({ path }) => path) ? find() : [];
  for (const { path, reason } of entries) {
    if (!path || changes.length === 0) continue;
    const forbidden = new ForbiddenPaths([path].flat(), root);
    for (const change of changes) {
      const name = forbidden.reachedBy(change);
      if (name !== undefined)
        return refusal(
          `it would change ${name}, and this project forbids changes to ${[path].flat().join(', ')}`,
          reason,
        );
    }
  }
  return undefined;
}

function pushRefusal(entries: readonly Forbid[], line: Line): string | undefined {
  const guarded = valuesOf(entries, 'push');
  const [first] = guarded;
  if (!first) return undefined;
  const targets = line.pushTargets();
  for (const [pattern, reason] of guarded) {
    const target = targets.find((each) => each !== undefined && reaches(each, pattern));
    if (target) return refusal(`this project forbids a push to ${target.includes('*') ? pattern : target}`, reason);
  }
  if (!targets.includes(undefined)) return undefined;
  return refusal(
    `the branch that this would push to cannot be told, and this project forbids a push to ${guarded.map(([name]) => name).join(', ')}`,
    first[1],
    'Name the branch in plain text, as in `git push origin HEAD:my-branch`.',
  );
}
