import { posix } from 'node:path';
import type { GitHistory } from '../../base/git/history.js';
import type { Project } from '../project.js';
import type { Document } from './documents.js';
import { rewrittenPath } from './paths.js';
import { type Fate, isPathReference, type Reference } from './reference.js';
import { workingTreeOf } from './working-tree.js';

// Someone who writes an old name after the move may mean it, as in a list of the paths that a linter rejects.

/** A line counts as an edit of an earlier one if that had this share of its words. */
const MIN_SHARED_WORDS = 0.5;

function wordsOf(line: string): string[] {
  return line.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

function lineAround(source: string, { start }: Reference): string {
  const end = source.indexOf('\n', start);
  return source.slice(source.lastIndexOf('\n', start) + 1, end < 0 ? undefined : end);
}

/** The document's lines before the move. One that is not committed may itself have been moved from another folder. */
function linesBeforeMove(project: Project, history: GitHistory, document: Document, { commit }: Fate): string[] {
  const tree = workingTreeOf(project);
  const path = tree.relative(project.realPath(document.path));
  const paths = history.files().has(path)
    ? [path]
    : history.pathsEndingIn(posix.basename(path)).filter((each) => history.files().has(each) && !tree.has(each));
  const ids = paths.flatMap((each) => (commit ? history.versionBefore(each, commit) : history.files().get(each)) ?? []);
  return history.read(ids).flatMap((text) => text?.split('\n') ?? []);
}

function namesNewPath(project: Project, document: Document, reference: Reference, fate: Fate): boolean {
  const now = isPathReference(reference) ? rewrittenPath(project, document, reference, fate) : undefined;
  const paths = lineAround(document.source, reference).match(/[\p{L}\p{N}_./-]*[\p{L}\p{N}_/]/gu) ?? [];
  return paths.some((path) => path === now);
}

/** Whether git shows that each reference was written before the move, and no line of theirs has the new path too. */
export function wereWrittenBeforeMove(
  project: Project,
  history: GitHistory,
  { document, fate, references }: { document: Document; fate: Fate; references: Reference[] },
): boolean {
  const earlierLines = linesBeforeMove(project, history, document, fate);
  return references.every((reference) => {
    const written = document.source.slice(reference.start, reference.end);
    const otherWordsOf = (line: string): string[] => wordsOf(line.replaceAll(written, ' '));
    const words = otherWordsOf(lineAround(document.source, reference));
    const isEarlierVersion = (line: string): boolean => {
      const earlier = new Set(otherWordsOf(line));
      return words.filter((word) => earlier.has(word)).length >= words.length * MIN_SHARED_WORDS;
    };
    const wasThere = earlierLines.some((line) => line.includes(written) && isEarlierVersion(line));
    return wasThere && !namesNewPath(project, document, reference, fate);
  });
}
