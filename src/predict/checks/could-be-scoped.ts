import { quoteForUser } from '../../base/shell/quote.js';
import { moveTargetArgument, partTokens } from '../analysis/parts.js';
import type { Problem } from '../finding.js';
import type { Project } from '../project.js';
import { movesWorthReporting } from '../trim/advice/judge.js';

export function* couldBeScoped(project: Project): Iterable<Problem> {
  for (const { part, to, patterns, matches, evidence } of movesWorthReporting(project)) {
    // A rule with one of these keys already states its scope, and `rule-unscoped` reports it if that has no effect.
    const { globs, applyTo, paths } = part.node.document.frontmatter?.data ?? {};
    if (to !== 'rule' || globs || applyTo || paths) continue;
    const { heading, line } = part.section ?? {};
    const move = `--move ${quoteForUser(moveTargetArgument(project, part))} --to rule --paths ${patterns.map((word) => quoteForUser(word)).join(' ')}`;
    yield {
      code: 'could-be-scoped',
      facts: { heading, patterns, matches },
      path: part.node.path,
      line,
      subject: heading,
      tokens: partTokens(project, part),
      message: `${part.section ? `The section "${heading}"` : 'This file'} loads in every session, but governs only ${patterns.join(', ')} (${matches} of the project's files). ${evidence}`,
      remedy: `If it matters only there, run: briefed trim ${move}`,
    };
  }
}
