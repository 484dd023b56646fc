import { posix } from 'node:path';
import { isListed } from './arguments.js';
import { ShellLimitError } from './errors.js';
import type { ShellWord } from './types.js';

/** A program that runs another command, such as `sudo`. Each list of options is separated by spaces. */
interface Wrapper {
  /** The options that take the next word as their value. */
  valued?: string;
  /** The options whose value is the folder to run in. */
  chdir?: string;
  runsNothing?: string;
  /** How many operands of the wrapper precede the command. */
  operands?: number;
}

const WRAPPERS = new Map<string, Wrapper>([
  ['builtin', {}],
  ['busybox', {}],
  ['caffeinate', { valued: '-t -w' }],
  ['chronic', {}],
  ['command', { runsNothing: '-v -V' }],
  ['doas', { valued: '-u -C' }],
  ['env', { valued: '-u --unset', chdir: '-C --chdir' }],
  ['exec', { valued: '-a' }],
  ['flock', { valued: '-w -E --timeout --conflict-exit-code', operands: 1 }],
  ['ionice', { valued: '-c -n --class --classdata' }],
  ['nice', { valued: '-n --adjustment' }],
  ['nohup', {}],
  ['setsid', {}],
  ['stdbuf', { valued: '-i -o -e' }],
  ['sudo', { valued: '-u -g -h -p -C -R -T -U --user --group', chdir: '-D --chdir', runsNothing: '-l -e -v' }],
  ['taskset', { operands: 1 }],
  ['time', { valued: '-f -o --format --output' }],
  ['timeout', { valued: '-s -k --signal --kill-after', operands: 1 }],
  ['xargs', { valued: '-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs' }],
]);
const SHELLS = new Set(['sh', 'bash', 'zsh', 'dash', 'ksh']);
const MAX_WRAPPERS = 16;

export interface UnwrappedCommand {
  words: ShellWord[];
  /** The folders that the wrappers change to, in order. */
  folders: ShellWord[];
}

/** The name of the program that the words run, without its folder or `.exe`. In lower case where case is ignored. */
export function programName([first]: readonly ShellWord[]): string {
  if (!first?.known) return '';
  const name = posix.basename(first.text.replaceAll('\\', '/'));
  return process.platform === 'win32' || /.\.exe$/i.test(name) ? name.toLowerCase().replace(/\.exe$/, '') : name;
}

/** Adds the unknown input of `xargs`, which replaces the `-I` placeholder or else comes last. */
function withXargsInput(words: ShellWord[], placeholder: string | undefined): ShellWord[] {
  if (!placeholder) return [...words, { text: '$@', known: false, glob: false }];
  return words.map((word) => (word.text.includes(placeholder) ? { ...word, known: false } : word));
}

function unwrapOnce({ words, folders }: UnwrappedCommand): UnwrappedCommand | undefined {
  const program = programName(words);
  const wrapper = WRAPPERS.get(program);
  if (!wrapper) return undefined;
  const allFolders = [...folders];
  let placeholder: string | undefined;
  let at = 1;
  for (let word = words[at]; word && /^(?:-|\w+=)/.test(word.text); word = words[++at]) {
    const { text } = word;
    const option = text.startsWith('--') ? text.split('=', 1).join('') : text.slice(0, 2);
    if (isListed(wrapper.runsNothing, option)) return undefined;
    if (!isListed(wrapper.valued, option) && !isListed(wrapper.chdir, option)) continue;
    const value = text === option ? words[++at] : { ...word, text: text.slice(option.length).replace(/^=/, '') };
    if (value && isListed(wrapper.chdir, option)) allFolders.push(value);
    if (option === '-I') placeholder = value?.text;
  }
  const inner = words.slice(at + (wrapper.operands ?? 0));
  if (inner.length === 0) return undefined;
  return { words: program === 'xargs' ? withXargsInput(inner, placeholder) : inner, folders: allFolders };
}

/**
 * The innermost command, without wrappers such as `env`, `sudo` and `xargs`.
 * @throws {ShellLimitError} if there are too many wrappers.
 */
export function unwrapCommand(words: ShellWord[]): UnwrappedCommand {
  let current: UnwrappedCommand = { words, folders: [] };
  for (let count = 0; count <= MAX_WRAPPERS; count++) {
    const inner = unwrapOnce(current);
    if (!inner) return current;
    current = inner;
  }
  throw new ShellLimitError(`has more than ${MAX_WRAPPERS} wrappers, such as env and sudo, around one program`);
}

/** The whole command, followed by the command that each of its wrappers runs. */
export function wrapperLayers(words: ShellWord[]): ShellWord[][] {
  const layers: ShellWord[][] = [];
  let current: UnwrappedCommand | undefined = { words, folders: [] };
  for (; current && layers.length <= MAX_WRAPPERS; current = unwrapOnce(current)) layers.push(current.words);
  return layers;
}

/** Whether the words start a shell that runs what it is given on its input. With `-n` it only checks the syntax. */
export function readsScriptFromInput(words: ShellWord[]): boolean {
  if (!SHELLS.has(programName(words))) return false;
  const hasOption = (letter: string): boolean => words.some(({ text }) => /^-\w+$/.test(text) && text.includes(letter));
  return !hasOption('n') && (parseShellCall(words) === undefined || hasOption('s'));
}

/** What a shell is asked to run: a command line after `-c`, or else a file. */
export function parseShellCall(
  words: ShellWord[],
): { inline: boolean; script: ShellWord; args: ShellWord[] } | undefined {
  if (!SHELLS.has(programName(words))) return undefined;
  let inline = false;
  for (let at = 1, word = words[at]; word; word = words[++at]) {
    if (!/^[-+]/.test(word.text)) return { inline, script: word, args: words.slice(at + 1) };
    if (word.text === '--rcfile' || word.text === '--init-file') at++;
    if (word.text.startsWith('--')) continue;
    inline ||= word.text.includes('c');
    if (/[oO]$/.test(word.text)) at++;
  }
  return undefined;
}
