import { posix } from 'node:path';
import { resolveWordPath } from '../state.js';
import { literalWord } from '../words.js';
import type { CmdletUse } from './equivalents.js';
import { propertyOf } from './members.js';
import { childPaths, fileObject, givenPaths, joinPath, parentOf, selectedPaths } from './paths.js';
import { type Item, objectWith, someOf, textOf, unknownItem, type Value } from './values.js';

// What cmdlets put out, and what they do to the location, variables and aliases.

const HERE = [literalWord('.')];

function withSlashes(item: Item): Item {
  return item.glob ? item : { ...item, text: item.text.replaceAll('\\', '/') };
}

function items({ bound, state, input }: CmdletUse): Value {
  return selectedPaths(givenPaths(bound, state, input) ?? [], bound).map((path) => fileObject(path, state));
}

function children({ bound, state, input }: CmdletUse): Value {
  if (bound.has('Name')) return [unknownItem()];
  return childPaths(givenPaths(bound, state, input) ?? HERE, bound).map((path) => fileObject(path, state));
}

function joinedPaths({ bound, input }: CmdletUse): Value {
  const names = [...(bound.get('ChildPath') ?? []), ...(bound.get('AdditionalChildPath') ?? [])];
  return (bound.get('Path') ?? input ?? []).map((folder) => [folder, ...names].map(withSlashes).reduce(joinPath));
}

function splitPaths({ bound, input }: CmdletUse): Value {
  const paths = (bound.get('Path') ?? bound.get('LiteralPath') ?? input ?? []).map(someOf).map(withSlashes);
  if (bound.has('Leaf')) return paths.map(({ text, known }) => ({ text: posix.basename(text), known, glob: false }));
  const wantsParent = [...bound.keys()].every((name) => /^(?:Path|LiteralPath|Parent|Resolve)$/.test(name));
  return wantsParent ? paths.map(parentOf) : [unknownItem()];
}

function setLocation({ bound, state, input }: CmdletUse): Value {
  const paths = givenPaths(bound, state, input) ?? state.get('HOME');
  const [path] = paths ?? [];
  // `-` and `+` move through the history of locations.
  state.cwd = !path || path.glob || /^(?:\.\/-|\+)$/.test(path.text) ? undefined : resolveWordPath(path, state.cwd);
  return bound.has('PassThru') ? state.location : [];
}

function pushLocation(use: CmdletUse): Value {
  const { bound, state, input } = use;
  state.locationStack.push(state.cwd);
  return givenPaths(bound, state, input) ? setLocation(use) : [];
}

function popLocation({ state }: CmdletUse): Value {
  if (state.locationStack.length > 0) state.cwd = state.locationStack.pop();
  return [];
}

function setVariable({ bound, state, input }: CmdletUse): Value {
  for (const { text } of bound.get('Name') ?? []) state.set(text, bound.get('Value') ?? input);
  return [];
}

function setAlias({ bound, state }: CmdletUse): Value {
  const name = textOf(bound.get('Name'));
  if (name) state.process.aliases.set(name.toLowerCase(), textOf(bound.get('Value')) ?? '$(...)');
  return [];
}

const passOn = ({ input = [] }: CmdletUse): Value => input;

function selectObjects({ bound, input = [] }: CmdletUse): Value {
  const expands = [...bound.keys()].some((name) => /^exp/i.test(name));
  if (expands && input.some(({ table, command }) => table ?? command)) {
    const name = bound.get('')?.find(({ text }) => !/^\d+$/.test(text));
    return bound.size > 2 && input.length > 1 ? [unknownItem()] : propertyOf(input, name?.text.toLowerCase());
  }
  const properties = (bound.get('') ?? []).filter(({ text }) => !/^(?:\d+|FullName|Path)$/i.test(text));
  if (properties.length > 0) return [unknownItem()];
  const picksSome = [...bound.keys()].some((name) => /^(?:f|l|s|i)/i.test(name));
  return picksSome ? input.map(someOf) : input;
}

/** Only some of the searched files may have a match. */
function matches(use: CmdletUse): Value {
  const files = givenPaths(use.bound, use.state) ? items({ ...use, input: undefined }) : (use.input ?? []);
  if (files.length === 0 || !files.every(({ isFile }) => isFile)) return [unknownItem()];
  return files.map((file) => objectWith({ path: [someOf(file)] }));
}

const OUTPUTS: Record<string, (use: CmdletUse) => Value> = {
  'Get-Item': items,
  'Resolve-Path': items,
  'Convert-Path': items,
  'Get-ChildItem': children,
  'Select-String': matches,
  'Get-Command': ({ bound }) => [{ ...unknownItem(), command: textOf(bound.get('')?.slice(0, 1)) }],
  'Get-Location': ({ state }) => state.location,
  'Join-Path': joinedPaths,
  'Split-Path': splitPaths,
  'Set-Location': setLocation,
  'Push-Location': pushLocation,
  'Pop-Location': popLocation,
  'Set-Variable': setVariable,
  'Set-Alias': setAlias,
  'New-Alias': setAlias,
  'Write-Output': ({ bound, input }) => bound.get('InputObject') ?? input ?? [],
  'Sort-Object': passOn,
  'Tee-Object': passOn,
  'Out-String': passOn,
  'Where-Object': ({ input = [] }) => input.map(someOf),
  'Select-Object': selectObjects,
  'Write-Host': () => [],
  'Out-Null': () => [],
};

/** Applies a cmdlet to the state, and returns its output. */
export function runCmdlet(use: CmdletUse): Value {
  return OUTPUTS[use.name]?.(use) ?? [unknownItem()];
}
