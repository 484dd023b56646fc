import { displayWidth, takeWidth } from '../../base/text-width.js';
import { printable } from './text.js';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** What a view needs to know about the terminal. A view returns lines, and prints nothing. */
export interface Screen {
  columns: number;
  /** Whether long lists are shown in full. */
  verbose: boolean;
  paint(style: Style | undefined, text: string): string;
  /** Shortens a path for display, such as to `docs/a.md` or `~/.claude/CLAUDE.md`. */
  showPath(path: string): string;
}

/** Wraps a text to the screen, and breaks a word that is longer than a line. An empty text gives no lines. */
export function paragraph(screen: Screen, text: string, indent = 0, style?: Style): string[] {
  const width = Math.max(10, screen.columns - indent);
  const lines: string[] = [];
  for (let word of printable(text).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && displayWidth(`${last} ${word}`) <= width) {
      lines[lines.length - 1] = `${last} ${word}`;
      continue;
    }
    while (word) {
      const part = takeWidth([...word.slice(0, width * 4)], width).join('');
      lines.push(part);
      word = word.slice(part.length);
    }
  }
  return lines.map((line) => ' '.repeat(indent) + screen.paint(style, line));
}

/** Returns `docs/a.md:12`, or only the path when there is no line. */
export function location(screen: Screen, path: string, line?: number): string {
  return screen.showPath(path) + (line ? `:${line}` : '');
}

/** Joins the sections that have lines, with a blank line between them. */
export function sections(...parts: string[][]): string[] {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index ? ['', ...part] : part));
}

/**
 * Splits a long list into the `keep` items of the highest weight and the rest, each in its original order. Without
 * weights the first items are kept. A list that is only one or two items too long is kept whole.
 */
export function limitList<T>(screen: Screen, items: T[], keep: number, weigh = (_: T) => 0): [T[], T[]] {
  if (screen.verbose || items.length <= keep + 2) return [items, []];
  const kept = new Set(items.toSorted((a, b) => weigh(b) - weigh(a)).slice(0, keep));
  return [items.filter((item) => kept.has(item)), items.filter((item) => !kept.has(item))];
}
