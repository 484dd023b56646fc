import { literalWord } from '../words.js';
import { COMMON_PARAMETERS, type Signature } from './cmdlets.js';
import type { DeclaredParameter, WrittenList } from './syntax/tree.js';
import type { Value } from './values.js';

/** An argument of a command, with its value worked out. */
export interface GivenArgument {
  /** As written, with its dash. */
  parameter?: string;
  value?: Value;
  /** True for an unquoted word, in which PowerShell expands `~` and wildcards for a program. */
  isBare?: boolean;
  /** True for the text after `--%`. */
  isVerbatim?: boolean;
  list?: WrittenList;
}

/** The values by the full name of their parameter. Arguments that no parameter takes are under the empty name. */
export type BoundParameters = Map<string, Value>;

interface Parameter {
  name: string;
  /** The name and the aliases, in lower case. */
  spellings: string[];
  isSwitch: boolean;
}

function parametersOf({ valued, switches }: Signature = {}): Parameter[] {
  const parse = (list: string | undefined, isSwitch: boolean): Parameter[] =>
    (list ? list.split(' ') : []).map((entry) => ({
      name: entry.replace(/\|.*/, ''),
      spellings: entry.toLowerCase().split('|'),
      isSwitch,
    }));
  return [...parse(valued, false), ...parse(switches, true)];
}

/** The parameter that a name, an alias or an abbreviation means. Undefined if none or several fit. */
function findParameter(signature: Signature, written: string): Parameter | undefined {
  const wanted = written.toLowerCase();
  const groups = [signature, COMMON_PARAMETERS, signature.dynamic].map(parametersOf);
  const exact = groups.flat().find(({ spellings }) => spellings.includes(wanted));
  if (exact) return exact;
  const fitting = groups
    .map((group) => group.filter(({ spellings }) => spellings.some((each) => each.startsWith(wanted))))
    .find((group) => group.length > 0);
  return fitting?.length === 1 ? fitting[0] : undefined;
}

/** `-LiteralPath` takes the place of `-Path`, so the first argument without a name goes to the next parameter. */
function isBound(bound: BoundParameters, name: string): boolean {
  return bound.has(name) || ((name === 'Path' || name === 'FilePath') && bound.has('LiteralPath'));
}

/**
 * Binds arguments as PowerShell does: first by name, then by position. A switch that is on has an empty value. An
 * unknown parameter is kept as a switch, because another version of PowerShell may have it.
 */
export function bindParameters(signature: Signature, args: GivenArgument[]): BoundParameters {
  const bound: BoundParameters = new Map();
  const unnamed: Value[] = [];
  let namesEnded = false;
  for (let at = 0, arg = args[0]; arg; arg = args[++at]) {
    if (!namesEnded && arg.isBare && arg.value?.[0]?.text === '--') namesEnded = true;
    else if (arg.parameter === undefined) unnamed.push(arg.value ?? []);
    else if (namesEnded) unnamed.push([literalWord(arg.parameter)]);
    else {
      const written = arg.parameter.slice(1);
      const { name, isSwitch } = findParameter(signature, written) ?? { name: written, isSwitch: true };
      if (!isSwitch) {
        const source = arg.value ? arg : args[++at];
        bound.set(name, source?.value ?? (source?.parameter ? [literalWord(source.parameter)] : []));
      } else if (isSwitchOn(name, arg.value)) bound.set(name, []);
    }
  }
  for (const entry of signature.positional?.split(' ') ?? []) {
    const name = entry.replace('...', '');
    if (unnamed.length > 0 && !isBound(bound, name))
      bound.set(name, unnamed.splice(0, name === entry ? 1 : unnamed.length).flat());
  }
  if (unnamed.length > 0) bound.set('', unnamed.flat());
  return bound;
}

/** Binds the arguments of a function or a script block. */
export function bindDeclaredParameters(declared: DeclaredParameter[], args: GivenArgument[]): BoundParameters {
  const valued = declared.filter(({ isSwitch }) => !isSwitch);
  const namesOf = (parameters: DeclaredParameter[]): string => parameters.map(({ name }) => name).join(' ');
  const signature = {
    positional: valued.map(({ name, takesRest }) => (takesRest ? `${name}...` : name)).join(' ') || undefined,
    valued: namesOf(valued),
    switches: namesOf(declared.filter(({ isSwitch }) => isSwitch)),
  };
  if (!valued.some(({ takesRest }) => takesRest)) return bindParameters(signature, args);
  const asRest = ({ parameter, value = [] }: GivenArgument): GivenArgument | undefined =>
    parameter && !findParameter(signature, parameter.slice(1))
      ? { value: [literalWord(parameter), ...value] }
      : undefined;
  return bindParameters(
    signature,
    args.map((arg) => asRest(arg) ?? arg),
  );
}

/** With an unknown value, a switch counts as whichever lets the command do more. */
function isSwitchOn(name: string, value: Value | undefined): boolean {
  if (!value) return true;
  const [item] = value;
  if (!item) return false;
  return item.known ? item.truth !== false && item.text !== '0' : name !== 'WhatIf';
}
