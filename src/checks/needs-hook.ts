import { dirname, relative, sep } from 'node:path';
import ignore from 'ignore';
import { type Forbid, isForbiddable } from '../config/forbid.js';
import { isInside } from '../loader/paths.js';
import { commandMatcher, matchesWildcard, wordsOf } from '../shell/match.js';
import type { Problem } from './finding.js';
import { type Forbidden, prohibitionsIn } from './prohibitions.js';
import type { Judged, Project } from './project.js';
import { quoted } from './prose.js';
import { ownInstructions } from './together.js';

/** The tool and the argument of a deny rule that would cover it. */
function denialOf(forbidden: Forbidden): { tool: string; target: string; rule: string } {
  if (forbidden.kind === 'edit' || forbidden.kind === 'read') {
    const tool = forbidden.kind === 'edit' ? 'Edit' : 'Read';
    const target = forbidden.path.replace(/^\.?\//, '');
    return { tool, target: target.replace(/\/\**$/, ''), rule: `${tool}(${target.replace(/\/$/, '/**')})` };
  }
  const target = 'command' in forbidden ? forbidden.command : 'git push';
  return { tool: 'Bash', target, rule: `Bash(${target} *${'branch' in forbidden ? forbidden.branch : ''})` };
}

interface Entry {
  key: 'push' | 'command' | 'path';
  value: string;
}

/** What `forbid` would list. It has nothing for a read, a pipeline or a path outside the project. */
function entryOf(forbidden: Forbidden, folder: string): Entry | undefined {
  if (forbidden.kind === 'read') return undefined;
  const entry: Entry =
    forbidden.kind === 'push'
      ? { key: 'push', value: forbidden.branch.replace(/^origin\//, '') }
      : forbidden.kind === 'command'
        ? { key: 'command', value: forbidden.command.replace(/<[\w-]+>|\.{3}$/g, '*') }
        : { key: 'path', value: fromRoot(forbidden.path, folder) };
  return isForbiddable(entry.key, entry.value) ? entry : undefined;
}

/** A nested file names paths from its own folder, unless they start with that folder. */
function fromRoot(written: string, folder: string): string {
  const path = written.replace(/^\.\//, '/');
  if (!folder || path.startsWith(`${folder}/`) || !/\/./.test(path)) return path;
  return `${folder}/${path.replace(/^\//, '')}`;
}

function folderOf({ waiting }: Judged, { configPath }: Project): string {
  const root = dirname(dirname(configPath));
  return waiting && isInside(waiting.base, root) ? relative(root, waiting.base).replaceAll(sep, '/') : '';
}

function covers(forbid: Forbid, { key, value }: Entry): boolean {
  const listed = [forbid[key] ?? []].flat();
  if (key === 'push') return listed.some((each) => matchesWildcard(each, value));
  if (key === 'command') return listed.some((each) => commandMatcher(each)(wordsOf(value)));
  const path = value.replace(/^\//, '');
  const patterns = ignore({ allowRelativePaths: true }).add(listed.map((each) => each.trim()));
  return listed.includes(value) || patterns.ignores(path) || patterns.ignores(`${path.replace(/\/$/, '')}/*`);
}

/** Bans that only a hook or a deny rule can guarantee, and that neither `forbid` nor a deny rule covers yet. */
export function* needsHook(project: Project): Iterable<Problem> {
  const denied = project.model.context.settings.flatMap(({ data }) => data.permissions?.deny ?? []).map(String);
  for (const judged of ownInstructions(project)) {
    for (const { forbidden, sentence, line } of prohibitionsIn(judged)) {
      const { tool, target, rule } = denialOf(forbidden);
      if (denied.some((each) => each.startsWith(`${tool}(`) && each.includes(target))) continue;
      const entry = entryOf(forbidden, folderOf(judged, project));
      if (entry && project.config.forbid?.some((each) => covers(each, entry))) continue;
      yield {
        code: 'needs-hook',
        path: judged.file.path,
        line,
        message: `${quoted(sentence)} is advice to the model. Claude Code does not enforce it.`,
        remedy: entry
          ? `If it must hold, add ${JSON.stringify({ [entry.key]: entry.value, reason: sentence })} to "forbid" in ${project.show(project.configPath)} and run "briefed init --keep".`
          : `If it must hold, add a PreToolUse hook or a rule such as "${rule}" to permissions.deny.`,
        subject: rule,
      };
    }
  }
}
