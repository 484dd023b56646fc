import { dirname, relative } from 'node:path';
import { getOrCreate } from '../../base/collections.js';
import { causeOf } from '../../base/errors.js';
import { withSlashes } from '../../base/paths.js';
import { ShellLimitError } from '../../base/shell/errors.js';
import { commandMatcher } from '../../base/shell/match.js';
import { shellCallOf } from '../../base/shell-tools.js';
import { editedFileOf, type ToolCall } from '../tool-call.js';
import { realWritePath } from './disk.js';
import { ForbiddenPaths, type PathChange, pathChangesOf } from './paths.js';
import { targetMatchesPattern } from './push.js';
import { isConfigFile, isConfigRepair } from './repair.js';
import type { ForbidScope, ForbidSection } from './scope.js';
import { ShellLine } from './shell-line.js';
import { removesWorktree } from './worktree-removal.js';

/** One value of a `push` or `command` entry. */
type ForbiddenPattern = Pick<ForbidViolation, 'reason' | 'file'> & { pattern: string };

/** How a tool call violates a `forbid` entry. */
interface ForbidViolation {
  what: string;
  reason: string;
  file: string;
  advice?: string;
}

const ADVICE = 'Do not try it another way. If it is needed, tell the user.';

function uncheckedRefusal(cause: string, advice: string): string {
  return `Nothing was run or changed: "forbid" cannot be checked. ${cause} ${advice}`;
}

/**
 * The refusal for a call that is forbidden or cannot be checked, or undefined if the call may run. This changes no
 * file, and runs git only to check git commands.
 */
export function checkForbid(scope: ForbidScope, call: ToolCall, home: string): string | undefined {
  try {
    return checkCall(scope, call, home);
  } catch (error) {
    if (error instanceof ShellLimitError)
      return uncheckedRefusal(`The command ${error.message}.`, 'Split it into smaller and simpler commands.');
    if (scope.sectionsAt(scope.start).length === 0) throw error;
    return uncheckedRefusal(`briefed failed (${causeOf(error).replace(/\.$/, '')}).`, 'Tell the user.');
  }
}

function checkCall(scope: ForbidScope, call: ToolCall, home: string): string | undefined {
  const path = editedFileOf(call, home);
  const shellCall = shellCallOf(call.tool, call.input);
  const line = shellCall && new ShellLine(shellCall, call.cwd, home);
  const changes =
    path === undefined ? (line?.commands.flatMap(pathChangesOf) ?? []) : [{ path, includesContents: false }];
  const folders = line ? [call.cwd, ...line.commands.flatMap(({ cwd }) => cwd ?? [])] : [];
  const forCommands = uniqueByFile([...new Set(folders)].flatMap((folder) => scope.sectionsAt(folder)));
  const forChanges = changes.map((change) => ({ change, sections: sectionsForChange(change, scope) }));
  const all = uniqueByFile([...forCommands, ...forChanges.flatMap(({ sections }) => sections)]);
  if (all.length === 0) return undefined;

  if (line?.exceeded) throw new ShellLimitError(line.exceeded);
  const damaged = all.filter(({ problem }) => problem !== undefined);
  if (damaged.length > 0 && !isRepairCall(damaged, path, line))
    return uncheckedRefusal(damaged.map(({ problem }) => problem).join(' '), 'Repair that file, or tell the user.');

  const violation =
    (line && commandViolation(forCommands, line, home)) ??
    pathViolation(forChanges) ??
    (line && pushViolation(forCommands, line)) ??
    (line && hookRemovalViolation(forCommands, line, scope));
  if (!violation) return undefined;
  const { what, reason, file, advice = ADVICE } = violation;
  const source = withSlashes(relative(scope.start, file));
  return `Nothing was run or changed: ${what} ("forbid" in ${source}).\nReason: ${reason}\n${advice}`;
}

function uniqueByFile(sections: ForbidSection[]): ForbidSection[] {
  return [...new Map(sections.map((each) => [each.file, each])).values()];
}

/** A symlink's own path and its target are both checked, and different configuration files may apply to them. */
function sectionsForChange({ path, includesContents, sources = [] }: PathChange, scope: ForbidScope): ForbidSection[] {
  const real = realWritePath(path);
  const above = [path, real].flatMap((each) => scope.sectionsAt(dirname(each)));
  const changesContents = includesContents || sources.length > 0;
  return [...new Set([...above, ...(changesContents ? scope.sectionsBelow(real) : [])])];
}

function isRepairCall(damaged: ForbidSection[], path: string | undefined, line: ShellLine | undefined): boolean {
  const files = damaged.map(({ file }) => file);
  return line ? isConfigRepair(line.commands, files) : path !== undefined && isConfigFile(path, files);
}

function patternsOf(sections: ForbidSection[], key: 'push' | 'command'): ForbiddenPattern[] {
  return sections.flatMap(({ entries, file }) =>
    entries.flatMap((entry) => [entry[key] ?? []].flat().map((pattern) => ({ pattern, reason: entry.reason, file }))),
  );
}

function commandViolation(sections: ForbidSection[], line: ShellLine, home: string): ForbidViolation | undefined {
  const parsed = new Map(sections.flatMap(({ commandPatterns = [] }) => commandPatterns));
  for (const ban of patternsOf(sections, 'command')) {
    const aliased = /^\s*git\s/.test(ban.pattern) ? line.commandsWithAliases().map(({ words }) => words) : [];
    if ([...line.written, ...aliased].some(commandMatcher(ban.pattern, home, parsed.get(ban.pattern))))
      return { ...ban, what: `this project forbids the command \`${ban.pattern}\`` };
  }
  return undefined;
}

function pathViolation(changes: { change: PathChange; sections: ForbidSection[] }[]): ForbidViolation | undefined {
  const compiled = new Map<string, ForbiddenPaths>();
  for (const { change, sections } of changes) {
    for (const { entries, root, file } of sections) {
      for (const { path, reason } of entries) {
        if (!path) continue;
        const patterns = [path].flat();
        const key = [root, ...patterns].join('\0');
        const name = getOrCreate(compiled, key, () => new ForbiddenPaths(patterns, root)).forbiddenFileIn(change);
        if (name === undefined) continue;
        const what = `it would change ${name}, and this project forbids changes to ${patterns.join(', ')}`;
        return { what, reason, file };
      }
    }
  }
  return undefined;
}

/** Claude Code drops the hooks of a settings file that is gone, and the rest of the session would have no bans. */
function hookRemovalViolation(
  [section]: ForbidSection[],
  line: ShellLine,
  { worktreeWithHooks: worktree }: ForbidScope,
): ForbidViolation | undefined {
  if (!section || !worktree || !line.commands.some((command) => removesWorktree(command, worktree))) return undefined;
  return {
    what: "it would remove the worktree that holds this session's hooks",
    reason: "Without the hooks, this project's bans would not be checked for the rest of the session.",
    file: section.file,
    advice: 'Leave the worktree in place, and tell the user to remove it after this session.',
  };
}

function pushViolation(sections: ForbidSection[], line: ShellLine): ForbidViolation | undefined {
  const guarded = patternsOf(sections, 'push');
  const [first] = guarded;
  if (!first) return undefined;
  const targets = line.pushTargets();
  for (const ban of guarded) {
    const target = targets.find((each) => each !== undefined && targetMatchesPattern(each, ban.pattern));
    if (target)
      return { ...ban, what: `this project forbids a push to ${target.includes('*') ? ban.pattern : target}` };
  }
  if (!targets.includes(undefined)) return undefined;
  const branches = [...new Set(guarded.map(({ pattern }) => pattern))].join(', ');
  return {
    ...first,
    what: `the branch that this would push to is unknown, and this project forbids a push to ${branches}`,
    advice: 'Name the branch in plain text, as in `git push origin HEAD:my-branch`.',
  };
}
