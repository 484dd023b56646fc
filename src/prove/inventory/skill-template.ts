import { foldersDownTo } from '../../base/paths.js';
import { SKILL_COMMAND } from '../approval/definitions/folder.js';

// An invoked skill is its body with arguments, variables and the output of commands filled in. That text is never
// stored, so it is compared with the body while the transcript is at hand.

export interface SkillCall {
  /** The arguments as the user or the model gave them. */
  args: string;
  /** The folders whose paths, or whose parents' paths, a variable can stand for. */
  folders: string[];
}

/** One part of a template. It gives the offsets at which it can end, from those at which it can start. */
type Part = (text: string, starts: number[]) => number[];

const VARIABLE = /\$\{(?:CLAUDE_\w+|user_config\.[\w.-]+)\}/;
const ARGUMENT = /\\?\$(?:ARGUMENTS(?:\[\d+\])?|\d+|[A-Za-z_][\w-]*)/;
const PLACEHOLDER = new RegExp(`${SKILL_COMMAND.source}|${VARIABLE.source}|${ARGUMENT.source}`, 'g');
const ARGUMENT_WORD = /(?:"[^"]*"|'[^']*'|\\.|\S)+/g;

/** White space is ignored, and so are the backslashes with which Claude Code escapes what it fills in. */
function normalise(text: string): string {
  return text.replace(/[\s\\]+/g, '');
}

/** The arguments of a call as a shell would split them. */
export function argumentWords(args: string): string[] {
  return (args.match(ARGUMENT_WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** The names that a skill's frontmatter gives to its arguments. */
export function argumentNamesOf(data: Record<string, unknown>): string[] {
  return [data.arguments ?? []].flat().flatMap((each) => String(each).match(/\S+/g) ?? []);
}

function oneOf(values: string[]): Part {
  const choices = [...new Set(values.map(normalise))];
  return (text, starts) =>
    starts.flatMap((start) => choices.flatMap((value) => (text.startsWith(value, start) ? start + value.length : [])));
}

/** A command's output can be any text. */
const anyText: Part = (text, starts) => {
  const first = starts.reduce((a, b) => Math.min(a, b), text.length + 1);
  return Array.from({ length: text.length + 1 - first }, (_, index) => first + index);
};

function matching(pattern: RegExp): Part {
  return (text, starts) => starts.flatMap((start) => start + (pattern.exec(text.slice(start))?.[0].length ?? 0));
}

function either(...parts: Part[]): Part {
  return (text, starts) => parts.flatMap((part) => part(text, starts));
}

function variablePart(placeholder: string, { folders }: SkillCall): Part {
  const name = placeholder.slice(2, -1);
  const asWritten = oneOf([placeholder]);
  if (name === 'CLAUDE_SESSION_ID') return either(asWritten, matching(/^[0-9a-f-]{36}/));
  if (name === 'CLAUDE_EFFORT') return either(asWritten, matching(/^(?:low|medium|x?high|max)/));
  if (name === 'CLAUDE_PLUGIN_DATA' || name.startsWith('user_config')) return anyText;
  const paths = folders.flatMap((folder) => foldersDownTo(folder));
  return oneOf([placeholder, ...paths, ...paths.map((path) => path.replaceAll('\\', '/'))]);
}

function argumentPart(placeholder: string, names: string[], { args }: SkillCall): Part {
  const written = placeholder.slice(placeholder.indexOf('$') + 1);
  const name = names.find((each) => written.startsWith(each)) ?? /^(?:ARGUMENTS(?:\[\d+\])?|\d+)/.exec(written)?.[0];
  if (name === undefined) return oneOf([placeholder]);
  const quoted = args.match(ARGUMENT_WORD) ?? [];
  const words = [...quoted, ...argumentWords(args), ...args.split(/[\s;&|<>()]+/), ...args.split(/\s+/)];
  const values = name === 'ARGUMENTS' ? [args] : ['', ...words];
  return oneOf([placeholder, ...values.map((value) => value + written.slice(name.length))]);
}

function partsOf(body: string, argumentNames: string[], call: SkillCall): Part[] {
  const names = argumentNames.toSorted((a, b) => b.length - a.length);
  const parts: Part[] = [];
  let offset = 0;
  for (const { 0: placeholder, index } of body.matchAll(PLACEHOLDER)) {
    parts.push(oneOf([body.slice(offset, index)]));
    if (/^[`!]/.test(placeholder)) parts.push(anyText);
    else if (placeholder.startsWith('${')) parts.push(variablePart(placeholder, call));
    else parts.push(argumentPart(placeholder, names, call));
    offset = index + placeholder.length;
  }
  return [...parts, oneOf([body.slice(offset)]), oneOf(['', `ARGUMENTS: ${call.args}`])];
}

/** Whether a call of a skill with this body can give `sent`, which must be without the line that names the folder. */
export function isInvocationOf(sent: string, body: string, argumentNames: string[], call: SkillCall): boolean {
  const text = normalise(sent);
  let offsets = [0];
  for (const part of partsOf(body, argumentNames, call)) offsets = [...new Set(part(text, offsets))];
  return offsets.includes(text.length);
}
