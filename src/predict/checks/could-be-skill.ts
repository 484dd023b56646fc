import { quoteForUser } from '../../base/shell/quote.js';
import { moveTargetArgument, partTokens } from '../analysis/parts.js';
import type { Problem } from '../finding.js';
import type { Project } from '../project.js';
import { movesWorthReporting } from '../trim/advice/judge.js';

export function* couldBeSkill(project: Project): Iterable<Problem> {
  for (const { part, to } of movesWorthReporting(project)) {
    if (to !== 'skill') continue;
    const { heading, line } = part.section ?? {};
    yield {
      code: 'could-be-skill',
      facts: { heading },
      path: part.node.path,
      line,
      subject: heading,
      tokens: partTokens(project, part),
      message: `${part.section ? `The section "${heading}"` : 'This file'} loads in every session, but describes the steps of one task. A skill costs one line until it is used.`,
      remedy: `If few sessions need it, run: briefed trim --move ${quoteForUser(moveTargetArgument(project, part))} --to skill`,
    };
  }
}
