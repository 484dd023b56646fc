import { ShellLimitError } from './errors.js';
import { resolveWordPath, type ShellState } from './state.js';
import type { CommandLine, ShellName, ShellOptions, ShellRedirection, ShellWord, SimpleCommand } from './types.js';
import { parseShellCall, programName, readsScriptFromInput, unwrapCommand } from './wrappers.js';

const LIMITS = { characters: 1 << 20, expanded: 1 << 22, steps: 20_000, words: 50_000, depth: 200 };
export const TOO_DEEP = 'is nested too deeply';
const WINDOWS_SHELLS = new Set(['pwsh', 'powershell', 'cmd']);

/** What a command inherits from the commands and groups around it. */
export interface CommandContext extends Pick<SimpleCommand, 'redirections' | 'output' | 'alternative'> {
  state: ShellState;
  /** The text that a pipe gives the command, when it is known. */
  piped?: ShellWord;
}

/** The parts that know each language. One line may use several, as in `pwsh -Command "bash -c ls"`. */
export interface ShellReaders extends Record<ShellName, (source: string, context: CommandContext) => void> {
  /** Follows a call of `pwsh`, `powershell` or `cmd`. Returns false if the call does not hold the commands to run. */
  windowsShell(words: ShellWord[], context: CommandContext): boolean;
}

export function inSubshell(context: CommandContext, changes: Partial<CommandContext> = {}): CommandContext {
  return { ...context, state: context.state.copy(), ...changes };
}

/** The here-document or here-string that is a command's input. */
export function hereTextOf(redirections: ShellRedirection[]): ShellWord | undefined {
  const input = redirections.findLast(({ operator, descriptor }) => operator.startsWith('<') && !descriptor);
  return input?.operator.startsWith('<<') ? input.target : undefined;
}

/** Gathers the commands of one line, whichever shell runs them, and enforces the limits on the line's size. */
export class CommandCollector implements CommandLine {
  readonly commands: SimpleCommand[] = [];
  complete = true;
  private readonly readers: ShellReaders;
  private steps = 0;
  private depth = 0;
  private characters = 0;
  private expandedCharacters = 0;
  private words = 0;

  constructor(
    readonly options: ShellOptions,
    createReaders: (line: CommandCollector) => ShellReaders,
  ) {
    this.readers = createReaders(this);
  }

  read(shell: ShellName, script: ShellWord, context: CommandContext): void {
    this.readers[shell](this.countSource(script), context);
  }

  /** Returns the text of a script that is about to be parsed. */
  countSource({ text, known }: ShellWord): string {
    this.complete &&= known;
    this.characters += text.length;
    if (this.characters > LIMITS.characters)
      throw new ShellLimitError(`is longer than ${LIMITS.characters} characters`);
    return text;
  }

  /** Counts the visit of one node of a syntax tree. */
  step<Result>(visit: () => Result): Result {
    if (++this.steps > LIMITS.steps) throw new ShellLimitError(`takes more than ${LIMITS.steps} steps to follow`);
    // This limit is lower than the Bash parser's, because that parser drops some deeper parts without an error.
    if (++this.depth > LIMITS.depth) throw new ShellLimitError(TOO_DEEP);
    const result = visit();
    this.depth--;
    return result;
  }

  countWords<Word>(words: Word[]): Word[] {
    this.words += words.length;
    if (this.words > LIMITS.words) throw new ShellLimitError(`has more than ${LIMITS.words} words`);
    return words;
  }

  countExpansion(characters: number): void {
    this.expandedCharacters += characters;
    if (this.expandedCharacters > LIMITS.expanded)
      throw new ShellLimitError(`expands to more than ${LIMITS.expanded} characters`);
  }

  /**
   * Records a program, or the commands that it runs if it is a shell. `runInShell` gets the words without wrappers, and
   * returns true if it has followed the command itself.
   */
  record(
    written: ShellWord[],
    redirections: ShellRedirection[],
    context: CommandContext,
    runInShell?: (words: ShellWord[]) => boolean,
  ): void {
    const { state, output, alternative } = context;
    this.options.written?.(written);
    const { words, folders } = unwrapCommand(written);
    const cwd = folders.reduce((from, folder) => resolveWordPath(folder, from), state.cwd);
    const startChild = (): CommandContext => {
      const child = inSubshell(context, { redirections });
      child.state.cwd = cwd;
      return child;
    };
    if (this.followShell(words, startChild) || runInShell?.(words)) return;
    if (words.length === 0 && redirections.length === context.redirections.length) return;
    this.commands.push({ words, redirections, cwd, output, alternative });
    state.applyBuiltin(programName(words), words.slice(1));
    this.recordChildCommands(words, startChild());
  }

  /** Follows the commands that a shell is given as an argument. Returns false if the words are not such a call. */
  private followShell(words: ShellWord[], startChild: () => CommandContext): boolean {
    if (WINDOWS_SHELLS.has(programName(words))) {
      const child = startChild();
      const first = this.commands.length;
      const isFollowed = this.step(() => this.readers.windowsShell(words, child));
      const { redirections, state, output, alternative } = child;
      // An expression such as `1 + 1` is not a command, but its output still goes to the file.
      if (isFollowed && this.commands.length === first && redirections.length > 0)
        this.commands.push({ words: [], redirections, cwd: state.cwd, output, alternative });
      return isFollowed;
    }
    const shell = parseShellCall(words);
    if (!shell?.inline) return false;
    const child = startChild();
    child.state.set('0', shell.args[0]);
    child.state.setArguments(shell.args.slice(1));
    this.read('bash', shell.script, child);
    return true;
  }

  /** Records a script that a shell reads from its input, and the commands that `options.starts` reports. */
  private recordChildCommands(words: ShellWord[], child: CommandContext): void {
    const script = readsScriptFromInput(words) ? (hereTextOf(child.redirections) ?? child.piped) : undefined;
    if (script) this.read('bash', script, { ...child, redirections: [], piped: undefined });
    for (const started of this.options.starts?.(words) ?? []) {
      this.countWords(started);
      this.record(started, child.redirections, child);
    }
  }
}
