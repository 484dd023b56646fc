import { posix } from 'node:path';
import { resolveWordPath } from '../state.js';
import { escapePattern, literalWord } from '../words.js';
import type { BoundParameters } from './binding.js';
import type { PowerShellState } from './state.js';
import { type Item, someOf, textOf, unknownItem, type Value } from './values.js';

const OTHER_PROVIDER = /^(?:env|variable|function|alias|hk(?:cu|lm)|cert|wsman|registry):/i;
const FILE_SYSTEM_PREFIX = /^(?:Microsoft\.PowerShell\.Core\/)?FileSystem::/i;
/** A drive that `New-PSDrive` made, or `Temp:`. */
const NAMED_DRIVE = /^\w{2,}:/;

export function expandTilde(item: Item, state: PowerShellState): Item {
  if (!/^~(?:[\\/]|$)/.test(item.text)) return item;
  const home = textOf(state.get('HOME'));
  return home === undefined ? { ...item, known: false } : { ...item, text: home + item.text.slice(1) };
}

/** Reads `*`, `?` and `[a-z]` as wildcards. A backtick before one of them makes it an ordinary character. */
export function withWildcards(item: Item): Item {
  if (item.glob || !/[*?[]/.test(item.text)) return item;
  const pieces = item.text.split(/(`.|[*?]|\[[^[\]/]+\]|\[\[\])/);
  const isWildcard = (piece: string, at: number): boolean => at % 2 === 1 && !piece.startsWith('`');
  const plain = pieces.map((piece, at) => (at % 2 === 1 ? piece.replace(/^`/, '') : piece));
  const text = plain.join('');
  if (!pieces.some(isWildcard)) return { ...item, text };
  const pattern = plain.map((piece, at) => (isWildcard(pieces[at] ?? '', at) ? piece : escapePattern(piece))).join('');
  // In PowerShell, `**` is the same as `*`.
  return { ...item, text, glob: true, pattern: pattern.replace(/(?<!\\)\*+/g, '*') };
}

/** A cmdlet's path with forward slashes, which it accepts on every platform. Empty if it is not in the file system. */
export function filePath(item: Item, state: PowerShellState, hasWildcards = false): Value {
  if (item.block) return [unknownItem()];
  if (item.glob) return [item];
  const expanded = expandTilde(item, state);
  let text = expanded.text.replaceAll('\\', '/').replace(FILE_SYSTEM_PREFIX, '');
  if (OTHER_PROVIDER.test(text) || (state.process.isWindows && /^nul$/i.test(text))) return [];
  const lacksDrive = state.process.isWindows && /^\/(?!\/)/.test(text);
  const drive = /^[a-z]:/i.exec(state.cwd ?? '')?.[0];
  if (lacksDrive) text = (drive ?? '') + text;
  // The path becomes the operand of a POSIX command, where it must not look like an option.
  if (text.startsWith('-')) text = `./${text}`;
  const known = expanded.known && !NAMED_DRIVE.test(text) && !(lacksDrive && !drive);
  const path = { ...expanded, text, known };
  return [hasWildcards && !item.isFile ? withWildcards(path) : path];
}

/** `child` inside `folder`. Either may have wildcards. */
export function joinPath(folder: Item, child: Item): Item {
  const join = (first: string, second: string): string => `${first.replace(/\/$/, '')}/${second.replace(/^\//, '')}`;
  const patternOf = (item: Item): string => item.pattern ?? escapePattern(item.text);
  const glob = folder.glob || child.glob;
  return {
    text: join(folder.text, child.text),
    known: folder.known && child.known,
    glob,
    ...(glob && { pattern: join(patternOf(folder), patternOf(child)) }),
  };
}

export function parentOf(path: Item): Item {
  const text = posix.dirname(path.text);
  const pattern = path.pattern && posix.dirname(path.pattern);
  return path.glob && /[*?[]/.test(text) ? { ...path, text, pattern } : { text, known: path.known, glob: false };
}

function nameOf(path: Item): Item {
  return { ...path, text: posix.basename(path.text), pattern: path.pattern && posix.basename(path.pattern) };
}

/** The object of a file, which keeps its meaning when the location changes. */
export function fileObject(path: Item, { cwd }: Pick<PowerShellState, 'cwd'>): Item {
  if (/^(?:\/|[a-z]:|\$)/i.test(path.text)) return { ...path, isFile: true };
  if (cwd === undefined) return unknownItem();
  if (path.glob || !path.known) return { ...joinPath(literalWord(cwd.replaceAll('\\', '/')), path), isFile: true };
  return { ...literalWord(resolveWordPath(path, cwd) ?? path.text), isFile: true };
}

/** The paths of `-Path` or `-LiteralPath`, or else those from the pipeline. Undefined if there is none of these. */
export function givenPaths(bound: BoundParameters, state: PowerShellState, input?: Value): Value | undefined {
  const literal = bound.get('LiteralPath');
  const items = literal ?? bound.get('Path') ?? bound.get('FilePath') ?? input;
  return items?.flatMap((item) => filePath(item, state, !literal));
}

const ANY_NAME: Item = { text: '*', known: true, glob: true, pattern: '*' };
const ANY_FOLDERS: Item = { text: '**', known: true, glob: true, pattern: '**' };

function nameFilters(bound: BoundParameters): Value | undefined {
  return (bound.get('Include') ?? bound.get('Filter'))?.map(withWildcards);
}

/** Whether the cmdlet picks among the matching files by something that a pattern cannot express. */
function picksSome(bound: BoundParameters, path: Item): boolean {
  const hasOwnFilter = path.glob && posix.basename(path.text) !== '*';
  const filters = [hasOwnFilter, bound.has('Include'), bound.has('Filter')].filter(Boolean);
  return (
    filters.length > 1 ||
    ['Exclude', 'Depth', 'Attributes', 'Directory', 'Hidden', 'ReadOnly', 'System'].some((name) => bound.has(name))
  );
}

/** The files below a folder that `-Recurse`, `-Filter` and `-Include` select. A wildcard in `path` is a filter too. */
function matchesBelow(path: Item, bound: BoundParameters): Value {
  const endsInWildcard = path.glob && /[*?[]/.test(posix.basename(path.text));
  const folder = endsInWildcard ? parentOf(path) : path;
  const top = bound.has('Recurse') ? joinPath(folder, ANY_FOLDERS) : folder;
  const matches = (nameFilters(bound) ?? [endsInWildcard ? nameOf(path) : ANY_NAME]).map((name) => joinPath(top, name));
  return picksSome(bound, path) ? matches.map(someOf) : matches;
}

/** The items that a cmdlet such as `Remove-Item` works on, after `-Filter`, `-Include` and `-Exclude`. */
export function selectedPaths(paths: Value, bound: BoundParameters): Value {
  if (!nameFilters(bound) && !bound.has('Exclude')) return paths;
  return paths.flatMap((path) => (path.glob || bound.has('Recurse') ? matchesBelow(path, bound) : [path]));
}

/** What `Get-ChildItem` lists. A file lists itself, and only the disk can tell a file from a folder with a dot. */
export function childPaths(paths: Value, bound: BoundParameters): Value {
  return paths.flatMap((path) => {
    const mayBeFile = !path.glob && !nameFilters(bound) && /[^/.]\.\w+$/.test(path.text);
    return mayBeFile && !picksSome(bound, path) ? [path] : matchesBelow(path, bound);
  });
}
