import { groupBy, unique } from './collections.js';
import { displayWidth, shortenEnd, takeWidth } from './text-width.js';

/** The end of a path whose file name is shared by many files, so that only its folder tells them apart. */
const FOLDER_AND_COMMON_NAME = /[\\/][^\\/]+[\\/](?:SKILL|CLAUDE|AGENTS)\.md$/;
const SEPARATOR = /[\\/]/;
const WORD_BREAK = /[-_. \\/]/;

interface SplitPath {
  text: string;
  segments: string[];
  /** The indexes of the segments that tell the path from the others. The one that makes it unique comes first. */
  keys: number[];
  /** How many characters the first key shares with the start of the most similar segment in its place. */
  sharedLength: number;
}

/**
 * Shortens the paths of one list to a width in columns, and keeps the folders and words that tell them apart. Returns
 * the labels in the order of the paths. `width` may differ by the path's index.
 */
export function shortenPaths(paths: readonly string[], width: number | ((index: number) => number)): string[] {
  const widthAt = typeof width === 'number' ? () => width : width;
  if (paths.every((path, index) => displayWidth(path) <= widthAt(index))) return [...paths];
  const split = findKeySegments(unique(paths));
  const labels = paths.map((path, index) => shortenAroundKeys(split.get(path) as SplitPath, widthAt(index)));
  // With room for only some of the key segments, two labels can still be equal. They then start at their difference.
  for (const indexes of groupBy(labels.keys(), (index) => labels[index]).values()) {
    const shared = sharedPrefixLengths(indexes.map((index) => paths[index] as string));
    if (shared.size === 1) continue;
    for (const index of indexes) {
      const path = paths[index] as string;
      labels[index] = shortenAround(path, shared.get(path) ?? 0, widthAt(index));
    }
  }
  return labels;
}

/** Cuts the middle of a path that is shown alone. Keeps the file name if it fits, and the folder of a common name. */
export function shortenMiddle(text: string, width: number): string {
  if (displayWidth(text) <= width) return text;
  const withFolder = FOLDER_AND_COMMON_NAME.exec(text)?.[0];
  const keepsFolder = withFolder !== undefined && displayWidth(withFolder) < width;
  const nameStart = Math.max(text.lastIndexOf('/'), text.lastIndexOf('\\'));
  const nameWidth = displayWidth(keepsFolder ? withFolder : text.slice(nameStart));
  const head = takeWidth([...text], Math.max(0, Math.min(Math.floor(width / 3), width - 1 - nameWidth))).join('');
  const reversedTail = takeWidth([...text].reverse(), width - 1 - displayWidth(head));
  const tail = reversedTail.reverse().join('');
  return `${head}…${tail.slice(Math.max(0, tail.search(SEPARATOR)))}`;
}

/** Compares the paths from their ends. A segment is a key if paths that agree after it differ in it. */
function findKeySegments(texts: string[]): Map<string, SplitPath> {
  const paths = texts.map((text): SplitPath => ({ text, segments: text.split(SEPARATOR), keys: [], sharedLength: 0 }));
  let groups = [paths];
  for (let depth = 1; groups.length > 0; depth++) {
    groups = groups.flatMap((group) => {
      const bySegment = groupBy(group, ({ segments }) => segments.at(-depth));
      const isSplit = bySegment.size > 1;
      bySegment.delete(undefined);
      if (isSplit) markKeys(bySegment as Map<string, SplitPath[]>, depth);
      return [...bySegment.values()].filter((alike) => alike.length > 1);
    });
  }
  return new Map(paths.map((path) => [path.text, path]));
}

function markKeys(bySegment: Map<string, SplitPath[]>, depth: number): void {
  const shared = sharedPrefixLengths([...bySegment.keys()]);
  for (const [segment, paths] of bySegment) {
    for (const path of paths) {
      path.keys.unshift(path.segments.length - depth);
      path.sharedLength = shared.get(segment) ?? 0;
    }
  }
}

/** For each text, the number of leading characters that it shares with the most similar other text. */
function sharedPrefixLengths(texts: string[]): Map<string, number> {
  const sorted = unique(texts).sort();
  const shared = (text: string, other = ''): number => {
    const others = [...other];
    const index = [...text].findIndex((character, at) => character !== others[at]);
    return index < 0 ? [...text].length : index;
  };
  return new Map(
    sorted.map((text, at) => [text, Math.max(shared(text, sorted[at - 1]), shared(text, sorted[at + 1]))]),
  );
}

function shortenAroundKeys({ text, segments, keys, sharedLength }: SplitPath, width: number): string {
  const plain = shortenMiddle(text, width);
  const plainSegments = plain.split(SEPARATOR);
  if (keys.every((key) => plainSegments.includes(segments[key] as string))) return plain;

  const separator = SEPARATOR.exec(text)?.[0] ?? '/';
  const draw = (kept: number[]): string =>
    segments
      .flatMap((segment, index) => {
        if (kept.includes(index)) return segment;
        return index === 0 || kept.includes(index - 1) ? '…' : [];
      })
      .join(separator);
  const kept = keys.slice(0, 1);
  if (displayWidth(draw(kept)) > width)
    return shortenAround(segments[kept[0] as number] as string, sharedLength, width);
  const fromTheEnd = [...segments.keys()].reverse();
  for (const index of unique([...keys, segments.length - 1, 0, ...fromTheEnd]))
    if (displayWidth(draw([...kept, index])) <= width) kept.push(index);
  return draw(kept);
}

/** Cuts a text so that the character at `position` stays, with the rest of its word if there is room. */
function shortenAround(text: string, position: number, width: number): string {
  if (displayWidth(text) <= width) return text;
  const characters = [...text];
  const widthOf = (from: number, to?: number): number => displayWidth(characters.slice(from, to).join(''));
  const nextBreak = characters.findIndex((character, at) => at > position && WORD_BREAK.test(character));
  const wordEnd = nextBreak < 0 ? characters.length : nextBreak;
  if (widthOf(0, wordEnd) < width) return shortenEnd(text, width);
  const wordStart = characters.findLastIndex((character, at) => at < position && WORD_BREAK.test(character)) + 1;
  let start = widthOf(wordStart, position + 1) <= width - 2 ? wordStart : position;
  while (start > 0 && widthOf(start - 1) < width) start--;
  return shortenEnd(`${start > 0 ? '…' : ''}${characters.slice(start).join('')}`, width);
}
