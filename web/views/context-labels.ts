import { groupBy } from '../../src/base/collections.js';
import { shortenPaths } from '../../src/base/shorten-paths.js';
import { displayWidth, takeWidth } from '../../src/base/text-width.js';

/** The room for a label, in characters of the fixed-width font. */
export interface LabelRoom {
  text: string;
  columns: number;
  lines: number;
}

/** With fewer columns than this, a name that does not fit gets no label. */
const MIN_COLUMNS = 5;
const COMMON_ENDING = /(?<=.)\/(?:CLAUDE|AGENTS)\.md$|\.md$/;

function wrapAnywhere(text: string, columns: number): string[] {
  if (text === '') return [];
  const line = takeWidth([...text], columns).join('');
  return [line, ...wrapAnywhere(text.slice(line.length), columns)];
}

/** Breaks after a slash, underscore or hyphen. `fit` makes the lines of a word, which can be wider than one line. */
function wrapAtBreaks(text: string, columns: number, fit: typeof wrapAnywhere): string[] {
  const lines: string[] = [];
  for (const word of text.split(/(?<=[/_-])/)) {
    const last = lines.at(-1);
    if (last !== undefined && displayWidth(last + word) <= columns) lines[lines.length - 1] = last + word;
    else lines.push(...fit(word, columns));
  }
  return lines;
}

function wrap(text: string, { columns, lines }: LabelRoom): string[] {
  const atBreaks = wrapAtBreaks(text, columns, wrapAnywhere);
  return atBreaks.length <= lines ? atBreaks : wrapAnywhere(text, columns);
}

function cutOff(word: string, columns: number): string[] {
  return [displayWidth(word) <= columns ? word : `${takeWidth([...word], columns - 1).join('')}…`];
}

/** Where a label breaks inside a word, cuts its long words short instead, unless it then reads like another label. */
function withoutBrokenWords(labels: string[][], rooms: LabelRoom[]): string[][] {
  const cut = rooms.map(({ text, columns }) => wrapAtBreaks(text, Math.max(columns, 1), cutOff));
  const uses = groupBy([...cut, ...labels], (lines) => lines.join(''));
  return labels.map((label, index) => {
    const lines = cut[index] ?? [];
    const isBroken = label.slice(0, -1).some((line) => !/[/_-]$/.test(line));
    const isDistinct = uses.get(lines.join(''))?.length === 1;
    return isBroken && isDistinct && lines.length <= (rooms[index]?.lines ?? 0) ? lines : label;
  });
}

function capacity({ text, columns, lines }: LabelRoom): number {
  // A wide character that does not fit the end of a line leaves a column empty.
  return columns * lines - (displayWidth(text) > [...text].length ? lines - 1 : 0);
}

/** In a small tile the folder is more useful than a file name such as CLAUDE.md, unless only the name differs. */
function withoutCommonEndings(rooms: LabelRoom[]): LabelRoom[] {
  const textsByStem = new Map<string, Set<string>>();
  const stemOf = (text: string): string => text.replace(COMMON_ENDING, '');
  for (const { text } of rooms) textsByStem.set(stemOf(text), (textsByStem.get(stemOf(text)) ?? new Set()).add(text));
  return rooms.map((room) => {
    const keepsEnding = displayWidth(room.text) <= room.columns || textsByStem.get(stemOf(room.text))?.size !== 1;
    return keepsEnding ? room : { ...room, text: stemOf(room.text) };
  });
}

/** Returns the lines of each label, shortened so that the labels still differ. A label without room has no lines. */
export function fitLabels(wanted: LabelRoom[]): string[][] {
  const rooms = withoutCommonEndings(wanted);
  const widths = rooms.map((room) => {
    const hasRoom = room.lines > 0 && room.columns >= Math.min(MIN_COLUMNS, Math.max(2, displayWidth(room.text)));
    return hasRoom ? capacity(room) : 0;
  });
  const texts = shortenPaths(
    rooms.map(({ text }) => text),
    (index) => widths[index] || Infinity,
  );
  const labels = rooms.map((room, index) => (widths[index] ? wrap(texts[index] ?? '', room) : []));
  return withoutBrokenWords(labels, rooms);
}
