import type { CommandCollector, CommandContext } from '../collector.js';
import { resolveWordPath } from '../state.js';
import type { ShellWord } from '../types.js';
import { joinWords } from '../words.js';
import { programName } from '../wrappers.js';
import { readCmd } from './cmd.js';
import { PowerShellReader } from './reader.js';
import { PowerShellState } from './state.js';

// The rest of briefed imports only this file of the folder. The hooks load it on first use.

/** The options of `pwsh` and `powershell` that take a value, with their abbreviations. */
const VALUED_OPTION =
  /^(?:ex\w*|ep|w|wi\w*|o|of|ou\w*|if|inp\w*|config\w*|custom\w*|settings\w*|encodeda\w*|ea|psc\w*|v|version)$/;

export function readPowerShell(line: CommandCollector, source: string, context: CommandContext): void {
  const { redirections, output, alternative } = context;
  const state = PowerShellState.startedFrom(context.state);
  new PowerShellReader(line).read(source, { state, redirections, output, alternative });
}

function decodeCommand(word: ShellWord | undefined): ShellWord | undefined {
  return word?.known ? { ...word, text: Buffer.from(word.text, 'base64').toString('utf16le') } : undefined;
}

function inputOf({ redirections, piped }: CommandContext): ShellWord | undefined {
  return redirections.findLast(({ operator }) => operator.startsWith('<<'))?.target ?? piped;
}

/** The commands that PowerShell is given on its command line or its input. Applies `-WorkingDirectory` to the context. */
function scriptOfPowerShell(words: ShellWord[], context: CommandContext): ShellWord | undefined {
  for (let at = 1, word = words[at]; word; word = words[++at]) {
    if (word.text === '-') break;
    const option = /^(?:--?|\/)([a-z]+)$/i.exec(word.text)?.[1]?.toLowerCase();
    // Without an option, `powershell` takes a command, and `pwsh` takes a file.
    if (option === undefined)
      return programName(words) === 'powershell' && !/\.ps1$/i.test(word.text) ? joinWords(words.slice(at)) : undefined;
    if ('command'.startsWith(option))
      return words[at + 1]?.text === '-' ? inputOf(context) : joinWords(words.slice(at + 1));
    if (option === 'cwa' || option === 'commandwithargs') return words[at + 1];
    if (option === 'ec' || 'encodedcommand'.startsWith(option)) return decodeCommand(words[at + 1]);
    if ('file'.startsWith(option)) return words[at + 1]?.text === '-' ? inputOf(context) : undefined;
    if (/^(?:wd|wo\w*)$/.test(option)) context.state.cwd = resolveWordPath(words[++at], context.state.cwd);
    else if (VALUED_OPTION.test(option)) at++;
  }
  return inputOf(context);
}

/** What follows `/c` or `/k`. In Git Bash these are written `//c` and `//k`. */
function scriptOfCmd(words: ShellWord[]): ShellWord | undefined {
  const at = words.findIndex(({ text }) => /^\/\/?[ck]$/i.test(text));
  if (at < 0) return undefined;
  const rest = words.slice(at + 1);
  const quoted = (word: ShellWord): ShellWord => (/\s/.test(word.text) ? { ...word, text: `"${word.text}"` } : word);
  return joinWords(rest.length === 1 ? rest : rest.map(quoted));
}

/** Follows a call of `pwsh`, `powershell` or `cmd`. Returns false if the call does not hold the commands to run. */
export function followWindowsShell(line: CommandCollector, words: ShellWord[], context: CommandContext): boolean {
  const isCmd = programName(words) === 'cmd';
  const script = isCmd ? scriptOfCmd(words) : scriptOfPowerShell(words, context);
  if (!script) return false;
  const redirections = context.redirections.filter(({ operator }) => !operator.startsWith('<<'));
  const inner = { ...context, redirections, piped: undefined };
  if (isCmd) readCmd(line, script, inner);
  else line.read('powershell', script, inner);
  return true;
}
