import { diffArrays } from 'diff';
import type { LoadedInstruction } from '../../loader/loader.js';
import { markdownBlocks } from '../../loader/text/blocks.js';
import { textAfterComments } from '../../loader/text/comments.js';
import type { ParsedDocument } from '../../loader/text/document.js';
import { countLines, LINE_END, lineAt } from '../../loader/text/lines.js';

const LINES_PER_PAGE = 2000;
/** With more differences than this, the diff gives up and lines are paired in order. */
const MAX_EDITS = 2000;

export type LineFate = 'frontmatter' | 'comment' | 'cut' | 'dropped' | 'changed' | 'added';

/** A line as written, beside the line that the model gets. A line that Claude Code adds has no number. */
export interface ComparedLine {
  line?: number;
  written?: string;
  delivered?: string;
  /** Absent when the line is delivered as written, or is blank. */
  fate?: LineFate;
}

export interface TextComparison {
  rows: ComparedLine[];
  /** `from` and `to` are the first and last line of this page. `lines` is the length of the file. */
  from: number;
  to: number;
  lines: number;
}

function splitLines(text: string): string[] {
  return text.split(LINE_END, countLines(text));
}

/** Uses the loader's parser, because a diff could confuse a line in a comment with an equal line outside it. */
function commentLines({ source, frontmatter, firstLine, text }: ParsedDocument): Set<number> {
  const lines = new Set<number>();
  const body = source.slice(frontmatter?.end ?? 0);
  if (text === body) return lines;
  const markdown = body.replace(/\r\n?/g, '\n');
  let line = firstLine;
  let counted = 0;
  for (const { token, start } of markdownBlocks(markdown) ?? []) {
    if (textAfterComments(token)?.trim() !== '') continue;
    line += lineAt(markdown.slice(counted, start), start) - 1;
    counted = start;
    for (let index = countLines(token.raw.trimEnd()) - 1; index >= 0; index--) lines.add(line + index);
  }
  return lines;
}

/** Sets `delivered` on each row. Returns the delivered lines that match no row, keyed by the preceding row. */
function alignLines(rows: ComparedLine[], delivered: string[]): Map<ComparedLine | undefined, ComparedLine[]> {
  const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim());
  const changes = diffArrays(trimmed(rows.map(({ written = '' }) => written)), trimmed(delivered), {
    maxEditLength: MAX_EDITS,
  }) ?? [{ added: false, removed: false, count: Math.max(rows.length, delivered.length) }];
  const addedAfter = new Map<ComparedLine | undefined, ComparedLine[]>();
  let rowIndex = 0;
  let deliveredIndex = 0;
  for (const [index, { added, removed, count }] of changes.entries()) {
    if (added && changes[index - 1]?.removed) continue;
    const replacement = removed && changes[index + 1]?.added ? (changes[index + 1]?.count ?? 0) : 0;
    const writtenRows = rows.slice(rowIndex, rowIndex + (added ? 0 : count));
    const deliveredLines = delivered.slice(deliveredIndex, deliveredIndex + (removed ? replacement : count));
    rowIndex += writtenRows.length;
    deliveredIndex += deliveredLines.length;
    for (const [offset, row] of writtenRows.entries()) row.delivered = deliveredLines[offset];
    const rest = deliveredLines.slice(writtenRows.length).map((text) => ({ delivered: text }));
    if (rest.length > 0) addedAfter.set(rows[rowIndex - 1], rest);
  }
  return addedAfter;
}

function fateFromComparison({ written, delivered }: ComparedLine): LineFate | undefined {
  if ((written ?? '').trim() === (delivered ?? '').trim()) return undefined;
  if (written === undefined) return 'added';
  return delivered === undefined ? 'dropped' : 'changed';
}

function compareLines({ node: { document }, file: { text, cut } }: LoadedInstruction): ComparedLine[] {
  const comments = commentLines(document);
  const knownFate = (line: number): LineFate | undefined => {
    if (line < document.firstLine) return 'frontmatter';
    if (comments.has(line)) return 'comment';
    return cut && line >= cut.line ? 'cut' : undefined;
  };
  const rows = splitLines(document.source).map(
    (written, index): ComparedLine => ({ line: index + 1, written, fate: knownFate(index + 1) }),
  );
  // The cut can fall inside a line, so the start of the first cut line may still be delivered.
  const addedAfter = alignLines(
    rows.filter(({ fate, line }) => !fate || (fate === 'cut' && line === cut?.line)),
    splitLines(text),
  );
  const allRows = [
    ...(addedAfter.get(undefined) ?? []),
    ...rows.flatMap((row) => [row, ...(addedAfter.get(row) ?? [])]),
  ];
  return allRows.map((row) => ({ ...row, fate: row.fate ?? fateFromComparison(row) }));
}

/** Returns the page that contains `line`, or the last page if the file is shorter. */
function pageAt(all: ComparedLine[], lines: number, line: number): TextComparison {
  const from = Math.floor((Math.min(line, lines) - 1) / LINES_PER_PAGE) * LINES_PER_PAGE + 1;
  const to = Math.min(from + LINES_PER_PAGE - 1, lines);
  let currentLine = 1;
  const rows = all.filter((row) => {
    currentLine = row.line ?? currentLine;
    return currentLine >= from && currentLine <= to;
  });
  return { rows, from, to, lines };
}

export function compareTexts(instruction: LoadedInstruction, line: number): TextComparison {
  return pageAt(compareLines(instruction), countLines(instruction.node.document.source), line);
}

/** A page of a file as written, with nothing to compare it with. */
export function pageOfText(text: string, line: number): TextComparison {
  const rows = splitLines(text).map((written, index) => ({ line: index + 1, written }));
  return pageAt(rows, rows.length, line);
}
