import { type Command, parse, type SyntaxNode } from 'unbash';
import { resolveWordPath } from '../state.js';
import type { ShellOptions, ShellWord } from '../types.js';
import { type Expander, expandWord } from './expand.js';

/** A program that shows one file. Claude Code matches the exact spelling: `grep -n -A2` counts and `grep -nA2` does not. */
interface Viewer {
  /** Matches each whole option that is allowed. */
  option?: RegExp;
  /** Matches an option whose number may be the next word. The two words are joined before `option` is tested. */
  numericOption?: RegExp;
  /** Matches an option that must be there. */
  required?: RegExp;
  /** Matches the operand that precedes the file. */
  script?: RegExp;
  /** True if the program counts as a read only when it is the only command in the line. */
  mustBeOnlyCommand?: boolean;
}

const HEAD_OR_TAIL: Viewer = { option: /^(?:-n?|--lines=?)0*[1-9]\d*$/, numericOption: /^(?:-n|--lines)$/ };
const SEARCH: Viewer = { numericOption: /^-[ABC]$/, script: /^/, mustBeOnlyCommand: true };
const SEARCH_OPTIONS =
  '-[ABC]\\d+|--(?:after-|before-)?context=\\d+|--(?:line-number|ignore-case|fixed-strings|word-regexp)';
const GREP: Viewer = {
  ...SEARCH,
  option: new RegExp(`^(?:-[inwxEFGPHh]+|${SEARCH_OPTIONS}|--extended-regexp|--color=\\w+)$`),
};
const VIEWERS = new Map<string, Viewer>([
  ['cat', { option: /^(?:-n|--number)$/ }],
  ['nl', {}],
  ['head', HEAD_OR_TAIL],
  ['tail', HEAD_OR_TAIL],
  ['sed', { option: /^(?:-(?!e$)[neEr]+|--quiet|--silent)$/, required: /^-\w*n|^--/, script: /^\d+(?:,\d+)?p$/ }],
  ['grep', GREP],
  ['egrep', GREP],
  ['fgrep', GREP],
  ['rg', { ...SEARCH, option: new RegExp(`^(?:-[inwxsSFPHNU]+|${SEARCH_OPTIONS}|--smart-case)$`) }],
]);
const IGNORED_PROGRAMS = new Set(['echo', 'printf', 'true']);
const ANY_VIEWER = new RegExp(`\\b(?:${[...VIEWERS.keys()].join('|')})\\b`);

/** The commands of plain lists and groups, with `undefined` for anything else. */
function flattenCommands(node: SyntaxNode): (Command | undefined)[] {
  switch (node.type) {
    case 'Command':
      return [node];
    case 'Script':
    case 'CompoundList':
    case 'AndOr':
      return node.commands.flatMap(flattenCommands);
    case 'Pipeline':
      return node.prefixes?.some(({ type }) => type === 'Time') ? [undefined] : node.commands.flatMap(flattenCommands);
    case 'Statement':
      return node.background ? [undefined] : flattenCommands(node.command);
    case 'Subshell':
    case 'BraceGroup':
    case 'For':
      return flattenCommands(node.body);
    default:
      return [undefined];
  }
}

function shownFile(viewer: Viewer, args: ShellWord[]): ShellWord | undefined {
  const operands: ShellWord[] = [];
  const options: string[] = [];
  for (let at = 0, word = args[0]; word; word = args[++at]) {
    if (!word.text.startsWith('-')) operands.push(word);
    else options.push(viewer.numericOption?.test(word.text) ? word.text + args[++at]?.text : word.text);
  }
  if (!options.every((option) => viewer.option?.test(option))) return undefined;
  if (viewer.required && !options.some((option) => viewer.required?.test(option))) return undefined;
  if (viewer.script && !viewer.script.test(operands.shift()?.text ?? '')) return undefined;
  return operands.length === 1 ? operands[0] : undefined;
}

/** The files that Claude Code considers read by a command line. Claude Code expands `~`, but no variables or wildcards. */
export function shownFiles(line: string, { cwd, variables }: ShellOptions): string[] {
  // Claude Code gives up at these characters even inside quotes, as in `grep 'a|b' file`.
  if (/[|<>]/.test(line) || !ANY_VIEWER.test(line)) return [];
  const commands = flattenCommands(parse(line));
  const files: string[] = [];
  for (const command of commands) {
    const program = command?.name?.value ?? '';
    if (IGNORED_PROGRAMS.has(program)) continue;
    const viewer = VIEWERS.get(program);
    if (!command || !viewer || (viewer.mustBeOnlyCommand && commands.length > 1)) return [];
    const args = command.args.flatMap((word) => {
      const expander: Expander = {
        variable: (name) => (name === 'HOME' && word.text.startsWith('~') ? variables?.HOME : undefined),
        evaluate: () => undefined,
      };
      return word.type === 'Word' ? [expandWord(word, expander)] : [];
    });
    const file = shownFile(viewer, args);
    if (!file) return [];
    const path = file.glob && /[*?]/.test(file.text) ? undefined : resolveWordPath(file, cwd);
    if (path) files.push(path);
  }
  return files;
}
