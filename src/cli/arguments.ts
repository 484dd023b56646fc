import { existsSync } from 'node:fs';
import type { CommandUnknownOpts as Command, Option } from '@commander-js/extra-typings';
import { appendValue } from './flags.js';

export function withSubcommands(command: Command): Command[] {
  return [command, ...command.commands.flatMap(withSubcommands)];
}

/** Commander keeps only the last value of a flag. This makes a second, different value an error in every command. */
export function refuseConflictingValues(program: Command): void {
  for (const command of withSubcommands(program)) {
    for (const option of command.options) {
      const takesOneValue = (option.required || option.optional) && !option.variadic && option.parseArg !== appendValue;
      if (!takesOneValue) continue;
      const values = new Set<string | null>();
      command.on(`option:${option.name()}`, (value: string | null) => {
        values.add(value);
        // The values are not shown, because one can be a URL with a password.
        if (values.size > 1)
          command.error(`error: ${option.long} takes one value, but was given several. Run the command once for each.`);
      });
    }
  }
  program.hook('preAction', (_, command) => {
    const { json, format } = command.opts();
    if (json && format !== 'json' && command.getOptionValueSource('format') === 'cli')
      command.error(`error: --json and --format ${format} ask for different formats. Give one of them.`);
  });
}

/** Expands a leading `~`, as a POSIX shell does. PowerShell and cmd.exe on Windows pass it to a program as it is. */
export function withHomeExpanded(args: string[], home: string): string[] {
  return args.map((word) => word.replace(/^~(?=$|[\\/])/, () => home));
}

function isCommandName(program: Command, word: string): boolean {
  return word === 'help' || program.commands.some((command) => command.name() === word);
}

/** The index of the first word that is neither a flag nor a flag's value, or -1. */
function firstOperandIndex(program: Command, args: string[]): number {
  const options = withSubcommands(program).flatMap((command) => command.options);
  // The flag just before this word, if its value is optional or it takes several values.
  let openFlag: Option | undefined;
  for (let index = 0; index < args.length && args[index] !== '--'; index++) {
    const word = args[index] as string;
    if (word.startsWith('-')) {
      const option = options.find(({ long, short }) => word === long || word === short);
      if (option?.required) index++;
      openFlag = option?.variadic || option?.optional ? option : undefined;
    } else if (!openFlag || (isCommandName(program, word) && !existsSync(word))) return index;
    else if (!openFlag.variadic) openFlag = undefined;
  }
  return -1;
}

/**
 * Moves the command to the front, so that flags may come before it. The default command is `explain`. A lowercase word
 * that names no folder is treated as a mistyped command, so that commander suggests the right one.
 */
export function withCommandFirst(program: Command, args: string[]): string[] {
  const index = firstOperandIndex(program, args);
  const word = args[index];
  const namesCommand =
    word !== undefined && (isCommandName(program, word) || (/^[a-z]+$/.test(word) && !existsSync(word)));
  if (!namesCommand) return /^(?:-h|--help|-V|--version)$/.test(args[0] ?? '') ? args : ['explain', ...args];
  const end = args.includes('--', index) ? args.indexOf('--', index) : args.length;
  return [...args.slice(index, end), ...args.slice(0, index), ...args.slice(end)];
}
