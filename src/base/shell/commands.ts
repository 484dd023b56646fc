import { BashReader } from './bash/reader.js';
import { CommandCollector, type CommandContext, type ShellReaders, TOO_DEEP } from './collector.js';
import { ParserLoadError, ShellLimitError } from './errors.js';
import { followWindowsShell, readPowerShell } from './powershell/index.js';
import { ShellState } from './state.js';
import type { CommandLine, ShellOptions } from './types.js';
import { literalWord } from './words.js';

function createReaders(line: CommandCollector): ShellReaders {
  const bash = new BashReader(line);
  return {
    bash: (source, context) => bash.read(source, context),
    powershell: (source, context) => readPowerShell(line, source, context),
    windowsShell: (words, context) => followWindowsShell(line, words, context),
  };
}

/** The simple commands that a command line may run. Nothing is run or read, and no input makes this throw. */
export function parseCommandLine(line: string, options: ShellOptions): CommandLine {
  const collector = new CommandCollector(options, createReaders);
  const state = new ShellState(options.cwd, new Map(Object.entries(options.variables ?? {})));
  const context: CommandContext = { state, redirections: [], output: 'caller', alternative: false };
  try {
    collector.read(options.shell ?? 'bash', literalWord(line), context);
  } catch (error) {
    if (error instanceof ParserLoadError) throw error;
    // Any other error is a limit or a stack overflow. The commands found so far are still valid.
    const exceeded = error instanceof ShellLimitError ? error.message : TOO_DEEP;
    return { commands: collector.commands, complete: false, exceeded };
  }
  return { commands: collector.commands, complete: collector.complete };
}
