import { isListed } from '../arguments.js';
import { literalWord } from '../words.js';
import { posixCommand } from './equivalents.js';
import { split } from './operators.js';
import { fileObject, filePath, joinPath, parentOf } from './paths.js';
import type { PowerShellState } from './state.js';
import { type Item, objectWith, someOf, textOf, unknownItem, type Value } from './values.js';

// The properties and methods of .NET objects. All names are in lower case.

export interface MethodResult {
  value: Value;
  /** A POSIX command that changes the same files. Absent if the method changes none. */
  command?: Value;
}

/** By method, the equivalent command and the number of arguments that are paths. */
const FILE_METHODS: [RegExp, string, number][] = [
  [/^io\.file::(?:(?:write|append)all\w+|create|createtext|appendtext|openwrite)$/, 'tee', 1],
  [/^io\.streamwriter::new$/, 'tee', 1],
  [/^io\.(?:file|directory)::delete$/, 'rm', 1],
  [/^io\.file::copy$/, 'cp -T', 2],
  [/^io\.(?:file|directory)::move$/, 'mv -T', 2],
  [/^io\.file::replace$/, 'rm', 3],
  [/^io\.directory::createdirectory$/, 'mkdir', 1],
];
const READ_ONLY_TYPES =
  'array bitconverter char console convert datetime datetimeoffset double environment guid int io.path math regex ' +
  'string text.encoding text.regularexpressions.regex text.stringbuilder text.utf8encoding timespan uri version';
const READ_ONLY_METHOD =
  /^(?:get|read|enumerate|exists|openread|opentext|to[a-z]|trim|pad|add|contains|startswith|endswith|(?:last)?indexof|substring|split|replace|equals|compareto|match|ismatch|where|foreach|invoke)/;

export function propertyOf(target: Value, name: string | undefined): Value {
  return target.flatMap((item) => {
    if (item.table) return item.table.get(name ?? '') ?? (name === 'keys' ? item.keys : undefined) ?? [unknownItem()];
    if (item.command && isListed('source path definition name', name ?? '')) return [item];
    if (item.isFile && isListed('fullname path providerpath pspath', name ?? '')) return [item];
    if (item.isFile && isListed('directory directoryname parent', name ?? '') && !item.glob)
      return [{ ...parentOf({ ...item, text: item.text.replaceAll('\\', '/') }), isFile: true }];
    return [unknownItem()];
  });
}

/** .NET knows neither `~` nor PowerShell's location. */
function dotNetPath([item]: Value, state: PowerShellState): Value {
  if (!item) return [];
  const paths = filePath(item.text.startsWith('~') ? { ...item, text: `./${item.text}` } : item, state);
  return paths.map((path) => fileObject(path, { cwd: state.process.startFolder }));
}

function combinePaths(args: Value[]): Item {
  const parts = args.flat().map((item) => ({ ...someOf(item), text: someOf(item).text.replaceAll('\\', '/') }));
  const start = parts.findLastIndex(({ text }) => /^(?:\/|[a-z]:)/i.test(text));
  return parts.length > 0 ? parts.slice(Math.max(start, 0)).reduce(joinPath) : unknownItem();
}

export function callStaticMethod(
  typeName: string,
  method: string,
  args: Value[],
  state: PowerShellState,
): MethodResult {
  const type = typeName
    .toLowerCase()
    .replace(/^system\./, '')
    .replace(/^(?=(?:file|directory|path)$)/, 'io.');
  const name = `${type}::${method}`;
  const value = [unknownItem()];
  if (name === 'io.path::combine') return { value: [combinePaths(args)] };
  if (name === 'io.path::getfullpath') return { value: dotNetPath(args[0] ?? [], state) };
  const [, start, count] = FILE_METHODS.find(([pattern]) => pattern.test(name)) ?? [];
  if (start)
    return { value, command: posixCommand(start, ...args.slice(0, count).map((arg) => dotNetPath(arg, state))) };
  const isReadOnly = isListed(READ_ONLY_TYPES, type) || (type.startsWith('io.') && READ_ONLY_METHOD.test(method));
  return isReadOnly ? { value } : { value, command: [unknownItem(`[${typeName}]::${method}`)] };
}

function callStringMethod(text: string, method: string, args: (string | undefined)[]): string | undefined {
  const [first, second] = args;
  if (method === 'replace' && first && second !== undefined && second.length < 100)
    return text.split(first).join(second);
  if (args.length > 0) return undefined;
  if (method === 'trim') return text.trim();
  if (method === 'tolower') return text.toLowerCase();
  if (method === 'toupper') return text.toUpperCase();
  return method === 'tostring' ? text : undefined;
}

export function callMethod(target: Value, method: string, args: Value[], state: PowerShellState): MethodResult {
  const value = [unknownItem()];
  const files = target.flatMap((item) => (item.isFile ? filePath(item, state) : [unknownItem()]));
  const destination = dotNetPath(args[0] ?? [], state);
  if (method === 'delete') return { value, command: posixCommand('rm', files) };
  if (method === 'moveto') return { value, command: posixCommand('mv -T', files, destination) };
  if (method === 'copyto') return { value, command: posixCommand('cp -T', files, destination) };
  // The object's type is unknown, so the method may change other files too.
  const savedTo = args[method === 'downloadfile' ? 1 : 0];
  if (savedTo && isListed('save downloadfile', method))
    return { value, command: posixCommand('tee', dotNetPath(savedTo, state), value) };
  if (method === 'split' && args.length === 1) return { value: split(target, args[0] ?? []) };
  const [first, more] = target;
  if (method === 'getenumerator' && first?.keys && !more) {
    const entryOf = (key: Item): Item =>
      objectWith({ key: [key], name: [key], value: first.table?.get(key.text.toLowerCase()) ?? value });
    return { value: first.keys.map(entryOf) };
  }
  if (!READ_ONLY_METHOD.test(method)) return { value, command: [unknownItem(`$(...).${method}`)] };
  const text = textOf(target);
  const result =
    text === undefined || text.length > 4096 ? undefined : callStringMethod(text, method, args.map(textOf));
  return { value: result === undefined ? value : [literalWord(result)] };
}
