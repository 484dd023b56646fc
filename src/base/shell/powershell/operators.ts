import { literalWord } from '../words.js';
import { joinItems, textOf, unknownItem, type Value } from './values.js';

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
  if (key === undefined || !first) return [unknownItem()];
  if (first.table) return first.table.get(key.toLowerCase()) ?? [unknownItem()];
  // An unknown item or a pattern may be any number of objects, and a lone string is indexed by character.
  const isExact = (target.length > 1 || first.isList) && target.every(({ known, glob }) => known && !glob);
  return [(isExact && target[Number(key)]) || unknownItem()];
}

/** The result of the operators that build paths and lists. Any other result is unknown. */
export function applyOperator(operator: string, [left = [], right]: Value[]): Value {
  if (!right) return [unknownItem()];
  if (operator === '+') return add(left, right);
  if (operator === '-f') return format(left, right);
  if (operator === '[') return index(left, right);
  const separator = operator === '-join' ? textOf(right) : undefined;
  return [separator === undefined || separator.length > 100 ? unknownItem() : joinItems(left, separator)];
}
