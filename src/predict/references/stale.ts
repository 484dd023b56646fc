import { getOrCreate, groupBy } from '../../base/collections.js';
import type { GitHistory } from '../../base/git/history.js';
import { withSlashes } from '../../base/paths.js';
import { lineAt } from '../../loader/text/lines.js';
import { markdownLines } from '../analysis/lines.js';
import { memoize } from '../analysis/memoize.js';
import { ignoreFilter } from '../ignores.js';
import type { Project } from '../project.js';
import { fateOfDefinition, isDefinitionMissing } from './definitions.js';
import { type Document, documentsOf } from './documents.js';
import { findReferences } from './find-references.js';
import { Moves } from './moves.js';
import { fateByName, fateInHistory, formerPath, isPathMissing } from './paths.js';
import { type Fate, isPathReference, isTaskReference, type Reference } from './reference.js';
import { fateOfTask, isTaskMissing } from './tasks.js';
import { type Stance, stanceOf } from './wording.js';
import { wereWrittenBeforeMove } from './written-before.js';

export interface MissingReference {
  document: Document;
  reference: Reference;
}

/** One thing that a document names and the project no longer has. */
export interface StaleReference {
  document: Document;
  fate: Fate;
  /** Each place where the document names it, in order. */
  references: [Reference, ...Reference[]];
  /** True when the move is certain, and nothing suggests that the document names the old place on purpose. */
  isSafeToRewrite: boolean;
}

function isMissing(project: Project, document: Document, reference: Reference): boolean {
  if (isPathReference(reference)) return isPathMissing(project, document, reference);
  if (isTaskReference(reference)) return isTaskMissing(project, document, reference);
  return isDefinitionMissing(project, reference);
}

function referencesIn({ machine }: Project, { path, source, bodyStart, hasImports }: Document): Reference[] {
  const find = () => ({ source, references: findReferences(source, bodyStart, hasImports) });
  const key = `references ${bodyStart} ${hasImports} ${path}`;
  return (machine.cache?.reuse(key, (last) => last.source === source, find) ?? find()).references;
}

function missingIn(project: Project, document: Document): MissingReference[] {
  // A long text names the same thing many times. Only a task depends on the place where it is named.
  const answers = new Map<string, boolean>();
  const keyOf = (reference: Reference): string =>
    isPathReference(reference)
      ? [reference.kind, reference.name, reference.folder, reference.tree && `/${reference.tree.withoutRoot}`].join(
          '\0',
        )
      : [reference.kind, reference.name, isTaskReference(reference) && reference.start].join('\0');
  return referencesIn(project, document)
    .filter((reference) => getOrCreate(answers, keyOf(reference), () => isMissing(project, document, reference)))
    .map((reference) => ({ document, reference }));
}

/** The references that lead nowhere. Most are examples or no references at all, so each still needs evidence. */
export const missingReferences = memoize((project: Project): MissingReference[] =>
  documentsOf(project).flatMap((document) => missingIn(project, document)),
);

const linesOf = memoize(({ source, bodyStart }: Document) => markdownLines(source, bodyStart));

export const stanceTowards = memoize(
  ({ document, reference }: MissingReference): Stance => stanceOf(document.source, linesOf(document), reference),
);

/** Whether the text records the move itself, with an arrow or the next cell of a table: "`old.ts` -> `new.ts`". */
function recordsMove({ document, reference }: MissingReference, { now }: Fate): boolean {
  const after = document.source.slice(reference.end, reference.end + 400);
  const [, next] = /^[`* ]*(?:[\u2192\u21d2|]|[-=]+>)[`* ]*\/?([^\s`*|]+?)\/?(?:[\s`*|]|$)/.exec(after) ?? [];
  if (!now || !next) return false;
  return now === next || withSlashes(now).endsWith(`/${next}`);
}

function findFates(project: Project, history: GitHistory | undefined): Map<MissingReference, Fate> {
  const missing = missingReferences(project);
  const moves = history && new Moves(project, history);
  const formerPaths = new Map<MissingReference, string>();
  for (const each of missing) {
    const path = moves && isPathReference(each.reference) && formerPath(project, each.document, each.reference, moves);
    if (path && stanceTowards(each) !== 'gone') formerPaths.set(each, path);
  }
  moves?.prepare([...formerPaths.values()]);

  const fateOf = (each: MissingReference): Fate | undefined => {
    const { document, reference } = each;
    if (isTaskReference(reference)) return history && fateOfTask(project, document, reference, history);
    if (!isPathReference(reference)) return moves && fateOfDefinition(project, document.bases, reference, moves);
    const path = formerPaths.get(each);
    const fate = path && moves?.fateOf(path);
    return fate && moves
      ? fateInHistory(project, document, reference, fate, moves)
      : fateByName(project, document, reference);
  };
  const fates = new Map<MissingReference, Fate>();
  for (const each of missing) {
    const fate = fateOf(each);
    const stance = fate && !recordsMove(each, fate) && stanceTowards(each);
    // An example or an output need not exist. It is out of date only if the real thing has another name now.
    if (fate && (stance === 'plain' || (stance === 'tentative' && fate.isCertain))) fates.set(each, fate);
  }
  return fates;
}

/** The missing references for which `history`, or a file of the same name, shows that they are out of date. */
export function staleReferences(project: Project, history: GitHistory | undefined): StaleReference[] {
  const fates = [...findFates(project, history)];
  const isIgnored = ignoreFilter(project);
  const stale = new Set(fates.map(([{ reference }]) => reference));
  const reported = fates.filter(([{ document, reference }]) => {
    // The entries of a tree below a folder that is reported have the same cause.
    const parent = isPathReference(reference) && reference.tree?.parent;
    const line = lineAt(document.source, reference.start);
    const facts = { kind: reference.kind, name: reference.name, target: '' };
    const problem = { code: 'reference-stale', facts, path: document.path, line, message: '', remedy: '' } as const;
    return !(parent && stale.has(parent)) && !isIgnored(problem);
  });
  const groups = groupBy(reported, ([{ document, reference }, { target }]) =>
    [document.path, target, isPathReference(reference) ? '' : reference.name].join('\0'),
  );
  return [...groups.values()].flatMap((group): StaleReference[] => {
    const isLabel = (reference: Reference): boolean => isPathReference(reference) && reference.isLabel === true;
    const ordered = group.toSorted(([a], [b]) => a.reference.start - b.reference.start);
    const [first, fate] = ordered.find(([{ reference }]) => !isLabel(reference)) ?? [];
    if (!first || !fate) return [];
    const others = ordered.filter(([each]) => each !== first).map(([{ reference }]) => reference);
    const references: StaleReference['references'] = [first.reference, ...others];
    const found = { document: first.document, fate, references };
    const isSafeToRewrite = Boolean(fate.isCertain && history && wereWrittenBeforeMove(project, history, found));
    return [{ ...found, isSafeToRewrite }];
  });
}
