import { dirname, join, relative } from 'node:path';
import ignore from 'ignore';
import { groupBy, unique } from '../../base/collections.js';
import { type ForbidEntry, isValidForbidPattern } from '../../base/config/forbid.js';
import { isInside, withSlashes } from '../../base/paths.js';
import { commandMatcher, matchesWildcard, shellWordsOf } from '../../base/shell/match.js';
import { FOREGROUND_SHELL_TOOLS } from '../../base/shell-tools.js';
import { ownInstructions } from '../analysis/loaded-together.js';
import { type ForbiddenAction, type Prohibition, prohibitionsIn } from '../analysis/prohibitions.js';
import { quoteExcerpt } from '../analysis/prose.js';
import type { Problem } from '../finding.js';
import { usesPowerShellTool } from '../hooks/shells-in-use.js';
import type { CheckedFile, Project } from '../project.js';

/** The rule for `permissions.deny` that would block an action. It is also the finding's subject. */
function denyRuleFor({ kind, target }: ForbiddenAction, shellTool = 'Bash'): string {
  if (kind === 'push') return `${shellTool}(git push *${target})`;
  if (kind === 'command') return `${shellTool}(${target} *)`;
  return `${kind === 'edit' ? 'Edit' : 'Read'}(${target.replace(/^\.?\//, '').replace(/\/$/, '/**')})`;
}

/** Whether patterns in .gitignore syntax match a file, or everything in a folder. */
function coversPath(patterns: string[], written: string): boolean {
  const path = written.replace(/^\.?\//, '');
  const matcher = ignore({ allowRelativePaths: true }).add(patterns.map((each) => each.trim()));
  return patterns.includes(written) || matcher.ignores(path) || matcher.ignores(`${path.replace(/\/$/, '')}/*`);
}

/** The tools that can each do an action. */
function toolsFor({ kind }: ForbiddenAction, project: Project): string[] {
  if (kind === 'edit' || kind === 'read') return [kind === 'edit' ? 'Edit' : 'Read'];
  return usesPowerShellTool(project.context, project.options.personal) ? FOREGROUND_SHELL_TOOLS : ['Bash'];
}

/** Whether a deny rule blocks the whole action for one tool. A rule for one file of a folder, or for another branch, does not. */
function denyRuleCovers(
  rule: string,
  tool: string,
  { kind, target }: ForbiddenAction,
  fromRoot: RootPathResolver,
): boolean {
  const [, ruleTool, argument] = /^(\w+)(?:\((.*)\))?$/s.exec(rule.trim()) ?? [];
  if (ruleTool !== tool) return false;
  if (argument === undefined) return true;
  if (kind === 'edit' || kind === 'read')
    return [target, fromRoot(target)].some((path) => coversPath([argument.replace(/^\.\//, '/')], path));
  const command = kind === 'push' ? `git push origin ${target}` : target;
  const pattern = argument.replace(/:\*$/, ' *');
  return matchesWildcard(pattern, command) || matchesWildcard(pattern, `${command} `);
}

interface ForbidItem {
  key: 'push' | 'command' | 'path';
  value: string;
}

/** What `forbid` would list for an action. It cannot express a read, a pipeline or a path outside the project. */
function toForbidItem({ kind, target }: ForbiddenAction, fromRoot: RootPathResolver): ForbidItem | undefined {
  if (kind === 'read') return undefined;
  const items: Record<typeof kind, ForbidItem> = {
    push: { key: 'push', value: target.replace(/^origin\//, '') },
    command: { key: 'command', value: target.replace(/<[\w-]+>|\.{3}$/g, '*') },
    edit: { key: 'path', value: fromRoot(target) },
  };
  return isValidForbidPattern(items[kind].key, items[kind].value) ? items[kind] : undefined;
}

/** Turns a path from a sentence into a pattern that starts at the project's root. */
type RootPathResolver = (written: string) => string;

/** Paths in a nested file are relative to its folder, unless they start with that folder or one only the root has. */
function rootPathResolver({ waiting }: CheckedFile, { configFile, files }: Project): RootPathResolver {
  const root = dirname(dirname(configFile.path));
  const folder = waiting && isInside(waiting.base, root) ? withSlashes(relative(root, waiting.base)) : '';
  const exists = (...parts: string[]): boolean => files.stat(join(root, ...parts)) !== undefined;
  return (written) => {
    const path = written.replace(/^\.\//, '/');
    if (!folder || path.startsWith(`${folder}/`) || !/\/./.test(path)) return path;
    const [first = ''] = path.split('/');
    return exists(first) && !exists(folder, first) ? path : `${folder}/${path.replace(/^\//, '')}`;
  };
}

function forbidCovers(forbid: ForbidEntry, { key, value }: ForbidItem): boolean {
  const listed = [forbid[key] ?? []].flat();
  if (key === 'push') return listed.some((each) => matchesWildcard(each, value));
  if (key === 'command') return listed.some((each) => commandMatcher(each)(shellWordsOf(value)));
  return coversPath(listed, value);
}

function toForbidEntry(items: ForbidItem[], reason: string): ForbidEntry {
  const entry: Omit<ForbidEntry, 'reason'> = {};
  for (const [key, group] of groupBy(items, (item) => item.key)) {
    const values = unique(group.map(({ value }) => value));
    entry[key] = values.length === 1 ? values[0] : values;
  }
  return { ...entry, reason };
}

/** `ban` lists only the actions that are not enforced yet. */
function remedyFor(project: Project, ban: Prohibition, fromRoot: RootPathResolver): string {
  const { show, configFile } = project;
  const items = ban.forbidden.flatMap((action) => toForbidItem(action, fromRoot) ?? []);
  const rules = ban.forbidden
    .filter((action) => !toForbidItem(action, fromRoot))
    .flatMap((each) => toolsFor(each, project).map((tool) => `"${denyRuleFor(each, tool)}"`));
  const steps = [
    items.length > 0 &&
      `add ${JSON.stringify(toForbidEntry(items, ban.sentence))} to "forbid" in ${show(configFile.path)} and run "briefed init --keep"`,
    rules.length > 0 &&
      `add a PreToolUse hook or ${rules.length > 1 ? 'rules' : 'a rule'} such as ${rules.join(' and ')} to permissions.deny`,
  ].filter(Boolean);
  const advice = steps.length > 0 ? `If it must hold, ${steps.join('. Also ')}.` : '';
  if (ban.unclear.length === 0) return advice;
  const unclear = ban.unclear.map((item) => quoteExcerpt(item)).join(' or ');
  return `${advice} Only part of the ban ${advice ? 'is then' : 'is'} enforced, and not ${unclear}. Name that in backticks, or enforce it yourself and add <!-- briefed-ignore needs-hook -->.`.trim();
}

/** Finds bans that only a hook or a deny rule can enforce, and that `forbid` and the deny rules do not fully cover. */
export function* needsHook(project: Project): Iterable<Problem> {
  const denied = project.context.settings.flatMap(({ data }) => data.permissions?.deny ?? []).map(String);
  for (const checked of ownInstructions(project)) {
    const fromRoot = rootPathResolver(checked, project);
    const isEnforced = (forbidden: ForbiddenAction): boolean => {
      const item = toForbidItem(forbidden, fromRoot);
      if (item && project.config.forbid?.some((entry) => forbidCovers(entry, item))) return true;
      return toolsFor(forbidden, project).every((tool) =>
        denied.some((rule) => denyRuleCovers(rule, tool, forbidden, fromRoot)),
      );
    };
    for (const prohibition of prohibitionsIn(checked)) {
      const { forbidden, unclear, sentence, line } = prohibition;
      const notEnforced = forbidden.filter((action) => !isEnforced(action));
      if (notEnforced.length === 0 && unclear.length === 0) continue;
      const extent = notEnforced.length < forbidden.length ? 'enforces only part of it' : 'does not enforce it';
      // A command's arguments could hold a secret, so only its program is named.
      const unenforced = notEnforced.map(({ kind, target }) => ({ kind, name: target.replace(/\s.*/s, '') }));
      yield {
        code: 'needs-hook',
        facts: { unenforced, unclear: unclear.length },
        path: checked.file.path,
        line,
        message: `${quoteExcerpt(sentence)} is advice to the model. Claude Code ${extent}.`,
        remedy: remedyFor(project, { ...prohibition, forbidden: notEnforced }, fromRoot),
        subject: forbidden[0] && denyRuleFor(forbidden[0]),
      };
    }
  }
}
