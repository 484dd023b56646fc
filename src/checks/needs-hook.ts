import type { Problem } from './finding.js';
import { type Forbidden, prohibitionsIn } from './prohibitions.js';
import type { Project } from './project.js';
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

/** Bans that only a hook or a deny rule can guarantee, and that no deny rule names yet. */
export function* needsHook(project: Project): Iterable<Problem> {
  const denied = project.model.context.settings.flatMap(({ data }) => data.permissions?.deny ?? []).map(String);
  for (const judged of ownInstructions(project)) {
    for (const { forbidden, sentence, line } of prohibitionsIn(judged)) {
      const { tool, target, rule } = denialOf(forbidden);
      if (denied.some((each) => each.startsWith(`${tool}(`) && each.includes(target))) continue;
      yield {
        code: 'needs-hook',
        path: judged.file.path,
        line,
        message: `${quoted(sentence)} is advice to the model. Claude Code does not enforce it.`,
        remedy: `If it must hold, add a PreToolUse hook or a rule such as "${rule}" to permissions.deny.`,
        subject: rule,
      };
    }
  }
}
