import { literalWord } from '../words.js';
import { joinItems, someOf, textOf, unknownItem, type Value } from './values.js';

function add(left: Value, right: Value): Value {
  const [first] = left;
  if (!first || left.length > 1 || first.isList) return [...left, ...right];
  return first.isNumber || first.table ? [unknownItem()] : [joinItems([first, joinItems(right, ' ')], '')];
}

function format(template: Value, values: Value): Value {
  const pieces = textOf(template)?.split(/\{(\d+)\}/);
  if (!pieces || pieces.some((piece) => /[{}]/.test(piece))) return [unknownItem()];
  const parts = pieces.map((piece, at) => (at % 2 ? (values[Number(piece)] ?? unknownItem()) : literalWord(piece)));
  return [joinItems(parts, '')];
}

function index(target: Value, position: Value): Value {
  const key = textOf(position);
  const [first] = target;
  if (first?.isFile && target.length === 1) return [someOf(first)];
  if (key === undefined || !first) return [unknownItem()];
  if (first.table) return first.table.get(key.toLowerCase()) ?? [unknownItem()];
  // An unknown item or a pattern may be any number of objects, and a lone string is indexed by character.
  const isExact = (target.length > 1 || first.isList) && target.every(({ known, glob }) => known && !glob);
  return [(isExact && target[Number(key)]) || unknownItem()];
}

/** Splits at one punctuation mark or space. Any other separator may be a regular expression or a set of characters. */
export function split(value: Value, separator: Value): Value {
  const [text, mark = ''] = [textOf(value), textOf(separator)];
  return text !== undefined && /^[\s,;:=/]$/.test(mark)
    ? text.split(mark).map((part) => literalWord(part))
    : [unknownItem()];
}

/** The result of the operators that build paths and lists. Any other result is unknown. */
export function applyOperator(operator: string, [left = [], right]: Value[]): Value {
  if (!right) return [unknownItem()];
  if (operator === '+') return add(left, right);
  if (operator === '-f') return format(left, right);
  if (operator === '-split') return split(left, right);
  if (operator === '[') return index(left, right);
  const separator = operator === '-join' ? textOf(right) : undefined;
  return [separator === undefined || separator.length > 100 ? unknownItem() : joinItems(left, separator)];
}
