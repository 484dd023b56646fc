import type { ShellWord } from '../types.js';
import { literalWord } from '../words.js';
import type { GivenArgument } from './binding.js';
import { expandTilde, withWildcards } from './paths.js';
import type { PowerShellState } from './state.js';
import type { WrittenList } from './syntax/tree.js';
import { type Item, joinItems, type Value, wordOf } from './values.js';

// How PowerShell passes arguments to a program that is not a cmdlet.

/** A program gets `a,b` as one argument, and `a, b` as `a,` and `b`. */
function joinAtCommas(items: Value, gaps: string[]): Value {
  const words: Value[] = [[]];
  for (const [at, item] of items.entries()) {
    words.at(-1)?.push(item);
    const gap = gaps[at] ?? '';
    if (/^\s/.test(gap)) words.push([]);
    if (gap) words.at(-1)?.push(literalWord(','));
    if (/\s$/.test(gap)) words.push([]);
  }
  return words.map((parts) => joinItems(parts, ''));
}

function splitAtSpaces({ text, known }: ShellWord): ShellWord[] {
  return (text.match(/[^ ]+/g) ?? []).map((word) => ({ ...literalWord(word), known: known || !word.includes('$') }));
}

/** PowerShell 7.3 and later pass a list as it is written. On Windows, 5.1 may be the one that runs, and it passes the values. */
function listArguments(items: Value, { source, gaps }: WrittenList, isWindows: boolean): Value {
  if (!isWindows) return splitAtSpaces(literalWord(source));
  return gaps.length === items.length - 1 ? joinAtCommas(items, gaps) : items;
}

function expandBare(item: Item, state: PowerShellState): Item {
  const expanded = expandTilde(item, state);
  // On Windows it is the program that expands wildcards, as most do.
  const isWindowsPattern = state.process.isWindows && /[*?]/.test(expanded.text);
  return withWildcards(isWindowsPattern ? { ...expanded, text: expanded.text.replaceAll('\\', '/') } : expanded);
}

export function programArguments(args: GivenArgument[], state: PowerShellState): ShellWord[] {
  return args
    .flatMap(({ parameter, value, isBare, isVerbatim, list }): Value => {
      const { isWindows } = state.process;
      if (isVerbatim) return (value ?? []).flatMap(isWindows ? splitCommandLine : splitAtSpaces);
      const items = value && list ? listArguments(value, list, isWindows) : value;
      if (parameter === undefined) return (items ?? []).map((item) => (isBare ? expandBare(item, state) : item));
      if (!items) return [literalWord(parameter)];
      return [joinItems([literalWord(`${parameter}:`), ...items.slice(0, 1)], ''), ...items.slice(1)];
    })
    .map(wordOf);
}

/** Splits the text of a Windows command line, in which double quotes keep a word together. */
export function splitCommandLine({ text, known }: ShellWord): ShellWord[] {
  return (text.match(/(?:\\"|"(?:\\"|[^"])*"?|[^\s"])+/g) ?? []).map((word) => ({
    text: word.replace(/\\"|"/g, (quote) => (quote === '"' ? '' : '"')),
    known: known || !word.includes('$'),
    glob: false,
  }));
}
