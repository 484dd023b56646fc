import { diffArrays } from 'diff';
import type { Instruction } from '../../loader/model.js';
import { blocksOf } from '../../loader/text/blocks.js';
import { residueOf } from '../../loader/text/comments.js';
import type { Document } from '../../loader/text/document.js';
import { countLines, LINE_END, lineAt } from '../../loader/text/lines.js';

const PAGE_LINES = 2000;
/** Past this many differences, lines are set side by side in their order. */
const MAX_EDITS = 2000;

export type Fate = 'frontmatter' | 'comment' | 'cut' | 'dropped' | 'changed' | 'added';

/** A line of the file beside what arrives of it. A line that the client adds has no number. */
export interface Row {
  line?: number;
  written?: string;
  delivered?: string;
  /** Absent when it arrives as written, or is blank. */
  fate?: Fate;
}

export interface Texts {
  rows: Row[];
  /** The lines on this page, and how many the file has. */
  from: number;
  to: number;
  lines: number;
}

function linesOf(text: string): string[] {
  return text.split(LINE_END, countLines(text));
}

/** Found as the loader finds them, since a comparison could take a line in a comment for its twin outside. */
function commentLines({ source, frontmatter, firstLine, text }: Document): Set<number> {
  const lines = new Set<number>();
  const body = source.slice(frontmatter?.end ?? 0);
  if (text === body) return lines;
  const markdown = body.replace(/\r\n?/g, '\n');
  let [line, counted] = [firstLine, 0];
  for (const { token, start } of blocksOf(markdown) ?? []) {
    if (residueOf(token)?.trim() !== '') continue;
    line += lineAt(markdown.slice(counted, start), start) - 1;
    counted = start;
    for (let index = countLines(token.raw.trimEnd()) - 1; index >= 0; index--) lines.add(line + index);
  }
  return lines;
}

/** Pairs the lines that may arrive with those that do. It gives the lines left over, by the row that they follow. */
function pair(rows: Row[], delivered: string[]): Map<Row | undefined, Row[]> {
  const trimmed = (lines: string[]): string[] => lines.map((line) => line.trim());
  const changes = diffArrays(trimmed(rows.map(({ written = '' }) => written)), trimmed(delivered), {
    maxEditLength: MAX_EDITS,
  }) ?? [{ added: false, removed: false, count: Math.max(rows.length, delivered.length) }];
  const extra = new Map<Row | undefined, Row[]>();
  let [at, next] = [0, 0];
  for (const [index, { added, removed, count }] of changes.entries()) {
    if (added && changes[index - 1]?.removed) continue;
    const replacement = removed && changes[index + 1]?.added ? (changes[index + 1]?.count ?? 0) : 0;
    const own = rows.slice(at, at + (added ? 0 : count));
    const sent = delivered.slice(next, next + (removed ? replacement : count));
    at += own.length;
    next += sent.length;
    for (const [offset, row] of own.entries()) row.delivered = sent[offset];
    const rest = sent.slice(own.length).map((text) => ({ delivered: text }));
    if (rest.length > 0) extra.set(rows[at - 1], rest);
  }
  return extra;
}

function fateOf({ written, delivered }: Row): Fate | undefined {
  if ((written ?? '').trim() === (delivered ?? '').trim()) return undefined;
  return written === undefined ? 'added' : delivered === undefined ? 'dropped' : 'changed';
}

function rowsOf({ visit: { document }, file: { text, cut } }: Instruction): Row[] {
  const comments = commentLines(document);
  const known = (line: number): Fate | undefined =>
    line < document.firstLine
      ? 'frontmatter'
      : comments.has(line)
        ? 'comment'
        : cut && line >= cut.line
          ? 'cut'
          : undefined;
  const rows = linesOf(document.source).map(
    (written, index): Row => ({ line: index + 1, written, fate: known(index + 1) }),
  );
  // The start of the first line that is cut may arrive.
  const extra = pair(
    rows.filter(({ fate, line }) => !fate || (fate === 'cut' && line === cut?.line)),
    linesOf(text),
  );
  return [...(extra.get(undefined) ?? []), ...rows.flatMap((row) => [row, ...(extra.get(row) ?? [])])].map((row) => ({
    ...row,
    fate: row.fate ?? fateOf(row),
  }));
}

/** The page of a file that holds `line`, or the last. */
export function textsOf(instruction: Instruction, line: number): Texts {
  const lines = countLines(instruction.visit.document.source);
  const from = Math.floor((Math.min(line, lines) - 1) / PAGE_LINES) * PAGE_LINES + 1;
  const to = Math.min(from + PAGE_LINES - 1, lines);
  let reached = 1;
  const rows = rowsOf(instruction).filter((row) => {
    reached = row.line ?? reached;
    return reached >= from && reached <= to;
  });
  return { rows, from, to, lines };
}
