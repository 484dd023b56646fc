import { sumBy } from '../../base/collections.js';
import { shortenMiddle, shortenPaths } from '../../base/shorten-paths.js';
import { displayWidth, shortenEnd } from '../../base/text-width.js';
import { paragraph, type Screen, type Style } from './layout.js';
import { printable } from './text.js';

export interface Cell {
  text: string;
  style?: Style;
  /** Indentation or tree lines. It is drawn before the text, and never shortened. */
  prefix?: string;
  /** Shorter wordings, for when `text` does not fit. The first that fits is used, or else the last is cut. */
  shorter?: string[];
}

export type Cells = (Cell | string)[];

/** A row that is a string is a finished line, which ignores the columns. */
export type Row = Cells | string;

export interface Column {
  align?: 'right';
  /** How the text is cut to fit a narrow screen. Paths keep what tells them apart. Without this, it is never cut. */
  shrink?: 'path' | 'middle' | 'end';
  /** The column is hidden on a screen with fewer columns than this. */
  minScreen?: number;
  /** When the column is hidden, an indented row shows the column's text on a line of its own. */
  wraps?: boolean;
}

type SizedColumn = Column & { index: number; width: number };

export const PATH: Column = { shrink: 'path' };
export const NUMBER: Column = { align: 'right' };
export const REMARK: Column = { shrink: 'end', minScreen: 60, wraps: true };

const COLUMN_GAP = '  ';
const MIN_SHRUNK_WIDTH = 4;
const BAR_WIDTH = 10;

export function dim(text: string): Cell {
  return { text, style: 'dim' };
}

export function indented(text: string, style?: Style): Cell {
  return { prefix: '  ', text, style };
}

export function headingRow(title: string, ...labels: string[]): Cell[] {
  return [{ text: title, style: 'bold' }, ...labels.map(dim)];
}

/** A bar for a share from 0 to 1, in steps of an eighth of a character. Any share above 0 is visible. */
export function bar(share: number): Cell {
  const eighths = Math.max(share > 0 ? 1 : 0, Math.round(share * BAR_WIDTH * 8));
  return { text: '█'.repeat(Math.floor(eighths / 8)) + ' ▏▎▍▌▋▊▉'.charAt(eighths % 8).trim(), style: 'cyan' };
}

/** Lines up rows in columns that fit the screen. */
export function table(screen: Screen, columns: Column[], rows: Row[]): string[] {
  const isVisible = ({ minScreen = 0 }: Column): boolean => screen.columns >= minScreen;
  const sized = columns.map((column, index) => ({ ...column, index, width: naturalWidth(rows, index) }));
  const visible = sized.filter(isVisible);
  const wrapped = sized.filter((column) => column.wraps && !isVisible(column));
  shrinkToFit(visible, screen.columns);
  const drawn = visible.map((column) => drawColumn(screen, rows, column));
  return rows.flatMap((row, rowIndex) => {
    if (typeof row === 'string') return row;
    const cells = drawn.map((column) => column[rowIndex]);
    const below = cellAt(row, 0).prefix ? wrapped.map(({ index }) => cellAt(row, index).text) : [];
    return [cells.join(COLUMN_GAP).trimEnd(), ...below.flatMap((text) => paragraph(screen, text, 4, 'dim'))];
  });
}

function cellAt(row: Cells, index: number): Cell {
  const cell = row[index] ?? '';
  return typeof cell === 'string' ? { text: printable(cell) } : { ...cell, text: printable(cell.text) };
}

function naturalWidth(rows: Row[], index: number): number {
  const cells = rows.flatMap((row) => (typeof row === 'string' ? [] : cellAt(row, index)));
  return cells.reduce((widest, { prefix = '', text }) => Math.max(widest, displayWidth(prefix + text)), 0);
}

/** Takes one character at a time from the widest column that may shrink. */
function shrinkToFit(columns: SizedColumn[], screenWidth: number): void {
  const flexible = columns.filter(({ shrink }) => shrink);
  if (flexible.length === 0) return;
  for (const column of flexible) column.width = Math.min(column.width, screenWidth);
  // A shortened path is harder to read than a shortened remark, so a path keeps twice the room.
  const weight = ({ width, shrink }: SizedColumn): number => (shrink === 'end' ? width * 2 : width);
  const tableWidth = sumBy(columns, ({ width }) => width) + COLUMN_GAP.length * (columns.length - 1);
  for (let excess = tableWidth - screenWidth; excess > 0; excess--) {
    const widest = flexible.reduce((a, b) => (weight(b) >= weight(a) ? b : a));
    if (widest.width > MIN_SHRUNK_WIDTH) widest.width--;
  }
}

function wordingFor({ text, shorter = [] }: Cell, room: number): string {
  const wordings = [text, ...shorter.map(printable)];
  return wordings.find((wording) => displayWidth(wording) <= room) ?? wordings.at(-1) ?? text;
}

function fitTexts(texts: string[], roomAt: (index: number) => number, shrink: Column['shrink']): string[] {
  if (!shrink) return texts;
  const paths = shrink === 'path' ? shortenPaths(texts, roomAt) : [];
  return texts.map((text, index) => {
    // A text such as "… 12 smaller files" is not a path, so its end is cut.
    if (shrink === 'end' || text.startsWith('…')) return shortenEnd(text, roomAt(index));
    return paths[index] ?? shortenMiddle(text, roomAt(index));
  });
}

/** Returns the column's cell for each row. */
function drawColumn(screen: Screen, rows: Row[], { align, shrink, width, index }: SizedColumn): string[] {
  const cells = rows.map((row) => cellAt(typeof row === 'string' ? [] : row, index));
  const roomAt = (row: number): number => width - displayWidth(cells[row]?.prefix ?? '');
  const texts = cells.map((cell, row) => wordingFor(cell, roomAt(row)));
  const fitted = fitTexts(texts, (row) => Math.max(roomAt(row), 2), shrink);
  return cells.map(({ style, prefix = '' }, row) => {
    const text = fitted[row] ?? '';
    const padding = ' '.repeat(Math.max(0, roomAt(row) - displayWidth(text)));
    const painted = screen.paint('dim', prefix) + screen.paint(style, text);
    return align ? padding + painted : painted + padding;
  });
}
