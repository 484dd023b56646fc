import type { SourceKind } from '../../../../loader/context/source-kinds.js';
import type { Supplier, Suppliers } from './suppliers.js';

// A listing is plain text, and a description can have lines that look like entries. So each entry must prove itself,
// and a line that does not is dropped together with the entry before it.

/** A line that starts with `- `, and the lines that follow it up to the next such line. */
export interface Item {
  name: string;
  text: string;
}

export interface ItemPlace {
  index: number;
  items: Item[];
  /** True after an entry whose file may not be approved, whose description can pose as this one. */
  followsUnapproved: boolean;
}

export interface ListingRules {
  kind: SourceKind;
  suppliersOf(name: string): Supplier[];
  /** Whether Claude Code is known to list this name, so that an item with it probably starts an entry. */
  isListedName(name: string): boolean;
  /** Whether an entry needs no comparison with a file, such as one of Claude Code's own. */
  needsNoApproval(entry: Item, place: ItemPlace): boolean;
  isLineOf(entry: Item, file: Supplier, source: string): boolean;
  /** The entry for an approved source. Undefined if that source is not listed. */
  render(name: string, file: Supplier, source: string): string | undefined;
}

const LABEL = /^- (.+?)(?: \(\S+\))?(?:: |:?$)/m;

function splitItems(body: string): Item[] {
  return body.split(/\n(?=- )/).map((text) => ({ name: LABEL.exec(text.split('\n', 1)[0] ?? '')?.[1] ?? '', text }));
}

function joinItems(items: Item[], index: number, count: number): Item {
  const text = items.slice(index, index + count).map((item) => item.text);
  return { name: items[index]?.name ?? '', text: text.join('\n') };
}

/** How many items from `index` on make an entry that may be sent, or 0 if none do. */
function approvedLength(suppliers: Suppliers, rules: ListingRules, place: ItemPlace, usualLength: number): number {
  const { items, index } = place;
  const name = items[index]?.name ?? '';
  for (let count = usualLength; count > 0; count--)
    if (rules.needsNoApproval(joinItems(items, index, count), place)) return count;
  for (const file of rules.suppliersOf(name))
    for (const source of suppliers.approvedSources(file)) {
      const ownLength = splitItems(rules.render(name, file, source) ?? '').length;
      for (let count = Math.min(ownLength, items.length - index); count > 0; count--)
        if (rules.isLineOf(joinItems(items, index, count), file, source)) return count;
    }
  return 0;
}

function replacementFor(suppliers: Suppliers, rules: ListingRules, name: string): { file?: Supplier; sent?: string } {
  const [file] = rules.suppliersOf(name);
  const [source] = file ? suppliers.approvedSources(file) : [];
  return { file, sent: file && source !== undefined ? rules.render(name, file, source) : undefined };
}

/** The entries of a listing that may be sent. `body` is without the words that introduce and close them. */
export function enforceEntries(suppliers: Suppliers, rules: ListingRules, body: string): string[] {
  const items = splitItems(body);
  const entries: string[] = [];
  let followsUnapproved = false;
  for (let index = 0; index < items.length; ) {
    const following = items.slice(index + 1).findIndex(({ name }) => rules.isListedName(name));
    const usualLength = following < 0 ? items.length - index : following + 1;
    const approved = approvedLength(suppliers, rules, { index, items, followsUnapproved }, usualLength);
    const { name, text: offered } = joinItems(items, index, approved || usualLength);
    index += approved || usualLength;
    if (approved) {
      entries.push(offered);
      // An edit may have added lines to the signed description.
      followsUnapproved ||= rules.suppliersOf(name).some((file) => !suppliers.isTrusted(file));
      continue;
    }
    followsUnapproved = true;
    const { file, sent } = replacementFor(suppliers, rules, name);
    suppliers.report({ kind: rules.kind, name, offered, sent }, file);
    if (sent !== undefined && !entries.includes(sent)) entries.push(sent);
  }
  return entries;
}

/** Of two items with one name, the earlier may be part of a description. */
export function isLastOfItsName({ index, items }: ItemPlace): boolean {
  return items.findLastIndex(({ name }) => name === items[index]?.name) === index;
}
