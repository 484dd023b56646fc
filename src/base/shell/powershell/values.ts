import type { ShellWord } from '../types.js';
import { literalWord } from '../words.js';
import type { ScriptBlock } from './syntax/tree.js';

/** One object, by its text. With `glob`, it stands for all the files that its pattern matches. */
export interface Item extends ShellWord {
  /** True for the object of a file or folder. Its text is a full path, in which PowerShell expands no wildcard. */
  isFile?: boolean;
  isNumber?: boolean;
  /** True for an item of `@(...)`, which is a list even if it has only one item. */
  isList?: boolean;
  /** Set for `$true` and `$false`. */
  truth?: boolean;
  block?: ScriptBlock;
  /** The entries of a hash table, by their keys in lower case. */
  table?: Map<string, Value>;
  /** The keys of a hash table, as written. */
  keys?: Value;
  /** For the result of `Get-Command`, the name that was looked up. */
  command?: string;
}

/** What an expression or a command puts out. `$null` is an empty list. */
export type Value = Item[];

/** The text starts with `$`, as an unknown expansion does in Bash. */
export function unknownItem(text = '$(...)'): Item {
  return { text, known: false, glob: false };
}

/** An object of which only some properties are known. Their names are in lower case. */
export function objectWith(properties: Record<string, Value>): Item {
  return { ...unknownItem(), table: new Map(Object.entries(properties)) };
}

export function wordOf({ text, known, glob, pattern }: Item): ShellWord {
  return { text, known, glob, ...(glob && { pattern }) };
}

/** The one text of a value, if it is known. */
export function textOf([item, more]: Value = []): string | undefined {
  return item?.known && !item.glob && !more ? item.text : undefined;
}

/** An item that stands for some of the files that it stood for. Only their folder is still known. */
export function someOf(item: Item): Item {
  return item.glob ? { ...unknownItem(item.text.replace('**/', '').replace(/[*?]+/g, '$$_')), isFile: true } : item;
}

/** The items as one string. */
export function joinItems(items: Value, separator: string): Item {
  const parts = items.map(someOf);
  const joined = literalWord(parts.map(({ text }) => text).join(separator));
  return { ...joined, known: parts.every(({ known }) => known) };
}
