import { isListed } from './arguments.js';
import { parseCommandLine } from './commands.js';
import { parseGitCall } from './git.js';
import { withoutPackageRunner } from './programs.js';
import type { CmdletCall, ShellWord } from './types.js';
import { programName, wrapperLayers } from './wrappers.js';

/** Programs without subcommands. A word of a pattern may match any of their operands. */
const NO_SUBCOMMAND = 'rm rmdir cp mv ln chmod chown cat tee touch kill killall pkill make rake gradle gradlew mvn';
/** Programs that spell long options with one dash. */
const SINGLE_DASH_PROGRAMS = 'find go java terraform tofu xcodebuild';

/** Flags that mean the same, by program or git subcommand. The last of each group is the canonical spelling. */
const SYNONYMS = new Map([
  ['rm', ['-r -R --recursive', '-f --force']],
  ['chmod', ['-R --recursive']],
  ['chown', ['-R --recursive']],
  ['npm', ['-g --global', '-f --force']],
  ['git push', ['-f --force', '-d --delete', '--all --branches']],
  ['git commit', ['-n --no-verify', '-a --all']],
  ['git clean', ['-f --force']],
  ['git add', ['-A --all', '-f --force']],
  ['git checkout', ['-f --force']],
]);
/** Options whose value is free text, which must not be matched as an operand or a flag. */
const FREE_TEXT_OPTIONS = new Map([
  ['git', /^(?:-[a-ln-z]*m|--message|--grep)$/],
  ['gh', /^(?:-[btS]|--body|--title|--search|--notes)$/],
]);
const GIT_SUBCOMMANDS_WITH_MESSAGE = 'commit tag merge stash notes log';

interface CommandParts {
  program: string;
  /** The value is what follows `=`, or else the next word. */
  flags: { name: string; value?: string; attached?: boolean }[];
  /** An operand that directly follows a flag may be that flag's value. */
  operands: { text: string; afterFlag: boolean }[];
}

/** Whether the text fits a pattern in which `*` stands for any text. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  let at = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && text.length - last.length >= at;
}

/** The words of one simple command, with its wrappers. */
export function shellWordsOf(command: string, home = '~'): ShellWord[] {
  const all: ShellWord[][] = [];
  parseCommandLine(command.trim(), { cwd: '/', variables: { HOME: home }, written: (words) => all.push(words) });
  return all[0] ?? [];
}

/** `./dist/`, `.\dist` and `dist` are the same operand. */
function plainOperand(text: string): string {
  return text.replaceAll('\\', '/').replace(/^\.\/(?=.)|(?<=.)\/$/g, '');
}

function splitCommand(words: ShellWord[]): CommandParts {
  const program = programName(words).replace(/(?<=.)@.*|\.cmd$/, '');
  const git = parseGitCall({ words, cwd: undefined });
  const args = (git?.subcommand ? words.slice(-git.args.length - 1) : words.slice(1)).map(({ text }) => text);
  const synonyms = SYNONYMS.get(git ? `git ${git.subcommand}` : program) ?? [];
  const hasFreeText = !git || isListed(GIT_SUBCOMMANDS_WITH_MESSAGE, git.subcommand ?? '');
  const freeTextOption = hasFreeText ? FREE_TEXT_OPTIONS.get(program) : undefined;
  const parts: CommandParts = { program, flags: [], operands: [] };
  const addFlag = (name: string, value?: string, attached?: boolean): void => {
    const spellings = synonyms.find((group) => isListed(group, name))?.split(' ');
    parts.flags.push({ name: spellings?.at(-1) ?? name, value, attached });
  };
  let optionsEnded = false;
  let afterFlag = false;
  for (let at = 0, text = args[0]; text !== undefined; text = args[++at]) {
    if (optionsEnded || !/^-./.test(text)) {
      // In a push, `+branch` means --force and `:branch` means --delete.
      const hasPrefix = git?.subcommand === 'push' && /^[+:]./.test(text);
      if (hasPrefix) addFlag(text.startsWith('+') ? '-f' : '-d');
      parts.operands.push({ text: plainOperand(text.slice(hasPrefix ? 1 : 0)), afterFlag });
      afterFlag = false;
    } else if (text === '--') optionsEnded = true;
    else {
      const equals = text.indexOf('=');
      if (equals > 0) addFlag(text.slice(0, equals), text.slice(equals + 1), true);
      else if (/^-[a-z]+$/i.test(text) && !isListed(SINGLE_DASH_PROGRAMS, program)) {
        // In `git commit -amfix`, the letters after `m` are the message.
        const letters = freeTextOption && git ? text.replace(/m.*/, 'm') : text;
        for (const letter of letters.slice(1)) addFlag(`-${letter}`, args[at + 1]);
      } else addFlag(text, args[at + 1]);
      afterFlag = equals < 0 && !freeTextOption?.test(text);
      if (freeTextOption?.test(text)) at++;
    }
  }
  return parts;
}

function hasFlags(wanted: CommandParts, { flags }: CommandParts): boolean {
  return wanted.flags.every(({ name, value = '', attached }) =>
    flags.some((each) => matchesWildcard(name, each.name) && (!attached || matchesWildcard(value, each.value ?? ''))),
  );
}

function hasOperands(wanted: CommandParts, { program, operands, flags }: CommandParts): boolean {
  let from = 0;
  return wanted.operands.every(({ text, afterFlag }, index) => {
    const fits = (other = ''): boolean => matchesWildcard(text, other);
    if (afterFlag)
      return operands.some((each) => fits(each.text)) || flags.some((each) => each.attached && fits(each.value));
    const at = operands.findIndex((each, position) => position >= from && fits(each.text));
    from = at + 1;
    // Only the values of options may precede a subcommand: `npm run publish` is not `npm publish`.
    const isSubcommand = index === 0 && /^[a-z][\w:*-]*$/.test(text) && !isListed(NO_SUBCOMMAND, program);
    return at >= 0 && (!isSubcommand || operands.slice(0, at).every((each) => each.afterFlag));
  });
}

/** The cmdlet that a pattern names. A pattern may use Windows' aliases on any platform. */
function cmdletOf(pattern: string, home = '~'): CmdletCall | undefined {
  const all: ShellWord[][] = [];
  const written = (words: ShellWord[]): number => all.push(words);
  parseCommandLine(pattern, { shell: 'powershell', cwd: 'C:\\', variables: { HOME: home }, written });
  return all[0]?.[0]?.cmdlet;
}

/** A cmdlet's parameters in lower case, with `-LiteralPath` as `-Path`. */
function comparableParameters({ parameters }: CmdletCall): { name: string; values: string[] }[] {
  return Object.entries(parameters).map(([name, words]) => ({
    name: name.toLowerCase().replace(/^(?:literal|file)path$/, 'path'),
    values: words.map(({ text }) => plainOperand(text).toLowerCase()),
  }));
}

function matchesCmdlet(wanted: CmdletCall, call: CmdletCall): boolean {
  if (!matchesWildcard(wanted.name.toLowerCase(), call.name.toLowerCase())) return false;
  const given = comparableParameters(call);
  return comparableParameters(wanted).every(({ name, values }) => {
    // The parameters of a cmdlet that briefed does not know may still be abbreviated. Its operands have an empty name.
    const fitting = given.filter((each) => name === '' || (each.name !== '' && name.startsWith(each.name)));
    const texts = fitting.flatMap((each) => each.values);
    return fitting.length > 0 && values.every((value) => texts.some((text) => matchesWildcard(value, text)));
  });
}

export interface ParsedCommandPattern {
  text: string;
  readings: CommandParts[];
}

export function parseCommandPattern(pattern: string, home?: string): ParsedCommandPattern {
  // Claude Code's permission rules end in ` *` to allow more words. A pattern always allows them, so that is dropped.
  const text = pattern.replace(/ \*\s*$/, '');
  // A backslash is an escape in Bash, and separates folders on Windows.
  const spellings = [...new Set([text, text.replaceAll('\\', '/')])];
  return { text, readings: spellings.map((each) => splitCommand(shellWordsOf(each, home))) };
}

/** Returns a test for whether a command, or one that it wraps, has the pattern's program, flags and operands in order. */
export function commandMatcher(
  pattern: string,
  home?: string,
  { text, readings } = parseCommandPattern(pattern, home),
): (words: ShellWord[]) => boolean {
  const matches = (parts: CommandParts): boolean =>
    parts.program !== '' &&
    readings.some(
      (wanted) =>
        matchesWildcard(wanted.program, parts.program) && hasFlags(wanted, parts) && hasOperands(wanted, parts),
    );
  let asCmdlet: { wanted: CmdletCall | undefined } | undefined;
  return (words) => {
    const call = words[0]?.cmdlet;
    if (!call)
      return wrapperLayers(words).some((layer) => [layer, withoutPackageRunner(layer)].map(splitCommand).some(matches));
    asCmdlet ??= { wanted: cmdletOf(text, home) };
    return asCmdlet.wanted !== undefined && matchesCmdlet(asCmdlet.wanted, call);
  };
}
