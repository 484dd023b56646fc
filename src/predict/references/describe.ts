import { unique } from '../../base/collections.js';
import { lineAt } from '../../loader/text/lines.js';
import type { Fix, Problem } from '../finding.js';
import type { Project } from '../project.js';
import { rewrittenPath } from './paths.js';
import { isPathReference, isTaskReference, type ReferenceFacts } from './reference.js';
import type { StaleReference } from './stale.js';

/** A file that was put away is no replacement for the one that an instruction relied on. */
const ARCHIVE = /(?:^|\/)[._]?(?:archived?s?|deprecated|attic|obsolete|trash)\//i;

function renameFix(project: Project, { document, fate, references, isSafeToRewrite }: StaleReference): Fix | undefined {
  if (!isSafeToRewrite || !fate.now || ARCHIVE.test(project.show(fate.now))) return undefined;
  let text = document.source;
  let done = text.length;
  for (const reference of references.toSorted((a, b) => b.start - a.start)) {
    const replacement = isPathReference(reference) ? rewrittenPath(project, document, reference, fate) : fate.now;
    // `npm test` has no `run`, so another name cannot take the place of `test`.
    const needsRun = /\bnpm +$/.test(text.slice(Math.max(reference.start - 8, 0), reference.start));
    if (replacement === undefined) return undefined;
    if (reference.end > done) continue;
    text = `${text.slice(0, reference.start)}${needsRun ? 'run ' : ''}${replacement}${text.slice(reference.end)}`;
    done = reference.start;
  }
  return { change: { path: document.path, text } };
}

/** `when` completes "It was removed", as in "by this change". */
function whatHappened(project: Project, { fate, references: [reference] }: StaleReference, when: string): string {
  const { name, kind } = reference;
  if (!isPathReference(reference)) {
    const place = isTaskReference(reference) ? ` of ${project.show(fate.target)}` : '';
    return `The ${kind} "${name}"${place} was ${fate.now ? `renamed to "${fate.now}"` : 'removed'} ${when}.`;
  }
  const now = fate.now && project.show(fate.now);
  if (fate.evidence === 'name') return `${name} does not exist. The only file of that name is ${now}.`;
  if (fate.isCertain) return `${name} does not exist. It was moved ${when}, and is now ${now}.`;
  return `${name} does not exist. It was removed ${when}${now ? `, and is probably now ${now}` : ''}.`;
}

/** Everything about the problem except its code. */
export function describeStale(
  project: Project,
  stale: StaleReference,
  when = stale.fate.commit ? `in commit ${stale.fate.commit.slice(0, 8)}` : 'by an uncommitted change',
): Omit<Problem, 'code' | 'facts'> & { facts: ReferenceFacts } {
  const { document, fate, references } = stale;
  const [reference] = references;
  const { kind, name } = reference;
  const [line, ...otherLines] = unique(references.map(({ start }) => lineAt(document.source, start)));
  const again =
    otherLines.length > 0
      ? ` It is also named on line${otherLines.length > 1 ? 's' : ''} ${otherLines.join(', ')}.`
      : '';
  const rewritten = isPathReference(reference) ? rewrittenPath(project, document, reference, fate) : fate.now;
  const replacement = rewritten ?? (fate.now && project.show(fate.now));
  let remedy = 'Name what replaced it, or delete the instruction.';
  if (replacement)
    remedy = stale.isSafeToRewrite ? `Write ${replacement}.` : `Write ${replacement}, if that is what you mean.`;
  return {
    facts: { kind, name, target: fate.target, commit: fate.commit, now: fate.now },
    path: document.path,
    line,
    subject: `${kind} ${name}`,
    message: whatHappened(project, stale, when) + again,
    remedy,
    fix: renameFix(project, stale),
  };
}
