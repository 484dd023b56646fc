import { type Command, InvalidArgumentError, Option, type OptionValues } from '@commander-js/extra-typings';

// The arguments and flags that several commands share. This file and declare/ are loaded at every start, so they import
// nothing but commander.

/** The flags that a command's action receives, inferred from the command's declaration. */
export type FlagsOf<C extends { opts(): unknown }> = ReturnType<C['opts']>;

export const DIR_ARGUMENT = ['[dir]', 'the folder that Claude Code starts in', '.'] as const;
export const DIR_FLAG = ['-C, --dir <dir>', 'the folder that Claude Code starts in', '.'] as const;
export const SINCE_FLAG = [
  '--since <when>',
  'only sessions since a date or time, or in the last 12h, 7d or 2w',
] as const;

/** The parser of a flag that may be repeated. */
export function appendValue(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Accepts 8000, 8,000, 8_000 and 8k. */
export function parseTokenCount(written: string): number {
  const [, plain, thousands] = /^(?:(\d+|\d{1,3}(?:[,_]\d{3})+)|(\d+(?:\.\d{1,3})?)k)$/i.exec(written.trim()) ?? [];
  if (plain) return Number(plain.replace(/[,_]/g, ''));
  if (thousands) return Math.round(Number(thousands) * 1000);
  throw new InvalidArgumentError('Give a whole number of tokens, such as 8000 or 8k.');
}

/** The environment variable keeps a password out of the process list. */
export function databaseOption() {
  return new Option('--database <url>', 'use the ledger in this PostgreSQL database').env('BRIEFED_DATABASE');
}

export function sessionOption() {
  return new Option('--session <id>', 'only this session; the start of its id is enough');
}

/** Adds the flags that narrow `audit` and `ledger export`. `others` are the flags that select one session instead. */
export function withScopeFlags<Args extends unknown[], Flags extends OptionValues>(
  command: Command<Args, Flags>,
  others: string[],
) {
  const option = <Usage extends string>(usage: Usage, description: string) =>
    new Option(usage, description).conflicts(others);
  return command
    .option(...SINCE_FLAG)
    .addOption(option('--until <when>', 'only sessions that had started by a time, or by the end of a date'))
    .addOption(option('--project <name>', 'this project, by name, remote URL or folder').conflicts('all'))
    .addOption(option('--machine <name>', 'on a collector: only the sessions that this machine sent'));
}

/** Adds the flags that say how Claude Code is started. */
export function withLaunchFlags<Args extends unknown[], Flags extends OptionValues>(command: Command<Args, Flags>) {
  return command
    .optionsGroup('How Claude Code is started:')
    .option('--client <version>', 'the Claude Code version (default: the installed one)')
    .option('--model <model>', 'the model, which determines the tokenizer and the size limits')
    .option('--add-dir <dir>', 'a folder added with --add-dir; may be repeated', appendValue)
    .option('--plugin-dir <dir>', 'a plugin loaded with --plugin-dir; may be repeated', appendValue)
    .option('--setting-sources <list>', 'the settings to read: any of user, project and local, separated by commas')
    .option('--bare', 'Claude Code is started with --bare')
    .option('--safe-mode', 'Claude Code is started with --safe-mode');
}

export type LaunchFlags = FlagsOf<ReturnType<typeof withLaunchFlags<[], Record<never, never>>>>;
