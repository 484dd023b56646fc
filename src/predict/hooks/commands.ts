import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isInside, withSlashes } from '../../base/paths.js';
import { parseCommandLine } from '../../base/shell/commands.js';
import { shellQuote } from '../../base/shell/quote.js';
import { resolveWordPath } from '../../base/shell/state.js';
import type { ShellWord, SimpleCommand } from '../../base/shell/types.js';
import { parseShellCall, programName } from '../../base/shell/wrappers.js';
import type { WrittenHook } from '../../loader/settings/hook-schema.js';
import { isString, isStringList } from '../../loader/settings/keys.js';
import type { Project } from '../project.js';
import type { HookSource } from './sources.js';

// Commands are parsed with placeholder folders, so that the result does not depend on where the repository is checked
// out, or on spaces in that path.
const placeholder = (name: string): string => withSlashes(resolve(sep, `briefed-${name}`, name));
const PROJECT = placeholder('project');
const PLUGIN = placeholder('plugin');

const INTERPRETER =
  /^(?:node|python[\d.]*|ruby|perl|php|deno|bun|tsx|ts-node|uv|npx|bunx|pnpm|poetry|pwsh|powershell)$/;
const SCRIPT_NAME = /\.(?:[cm]?[jt]s|py|rb|pl|php|ps1|sh|bash|zsh)$/;
/** After one of these options, the next word is not the script, or is not relative to the working folder. */
const CHANGES_MEANING = /^(?:-[cemprC]|--(?:eval|print|require|import|directory|cwd|dir|filter|prefix))(?:=|$)/;

/** A script that a hook's command starts. */
export interface ScriptCall {
  word: ShellWord;
  command: SimpleCommand;
  /** True when the system runs the file itself, which needs the execute permission and a valid first line. */
  isDirect: boolean;
}

/** The simple commands of a command hook. The list is empty if they are not all known. */
export function commandsOf(project: Project, source: HookSource, { handler }: WrittenHook): SimpleCommand[] {
  const { type, command, args, shell } = handler;
  if (type !== 'command' || !isString(command)) return [];
  const language = shell === 'powershell' && !isStringList(args) ? 'powershell' : 'bash';
  const variables: Record<string, string> = { CLAUDE_PROJECT_DIR: PROJECT };
  if (source.pluginRoot) variables.CLAUDE_PLUGIN_ROOT = PLUGIN;
  // Claude Code itself replaces the braced variables, which are the only ones that work without a shell.
  const expand = (text: string): string =>
    text.replace(/\$\{(CLAUDE_\w+)\}/g, (written, name) => variables[name] ?? written);
  const line = isStringList(args) ? [command, ...args].map(expand).map(shellQuote).join(' ') : expand(command);
  const hasWindowsPath = /\\[\w.]+\\[\w.]/.test(line) && !/^\s*(?:echo|printf)\b/.test(line);
  if (hasWindowsPath && language === 'bash') return [];
  const { cwd, root } = project.context;
  const substitute = ([first]: SimpleCommand[]): string | undefined => {
    const isGitRoot = first?.words.map(({ text }) => text).join(' ') === 'git rev-parse --show-toplevel';
    return isGitRoot && cwd === root ? PROJECT : undefined;
  };
  const { commands, complete } = parseCommandLine(line, { shell: language, cwd: PROJECT, variables, substitute });
  return complete ? commands : [];
}

function interpretedScript(words: ShellWord[]): ShellWord | undefined {
  if (!INTERPRETER.test(programName(words))) return undefined;
  for (const word of words.slice(1)) {
    const { text } = word;
    if (CHANGES_MEANING.test(text)) return undefined;
    if (text.startsWith('-') || text === 'run' || text === 'exec' || INTERPRETER.test(text)) continue;
    // A package runner also takes the name of a package, which can end in `.js`.
    return SCRIPT_NAME.test(text) && (text.includes('/') || !/^(?:npx|bunx|pnpm)$/.test(programName(words)))
      ? word
      : undefined;
  }
  return undefined;
}

export function scriptCalls(commands: SimpleCommand[]): ScriptCall[] {
  return commands.flatMap((command) => {
    const { words } = command;
    const [first, second] = words;
    const sourced = first?.text === 'source' || first?.text === '.' ? second : undefined;
    const script = sourced ?? parseShellCall(words)?.script ?? interpretedScript(words);
    return [
      ...(first?.text.includes('/') ? [{ word: first, command, isDirect: true }] : []),
      ...(script ? [{ word: script, command, isDirect: false }] : []),
    ];
  });
}

/** Where a word of a command leads: into the session's project, or into the plugin or skill. */
export function placeOf(
  word: ShellWord,
  { cwd }: SimpleCommand,
): { base: 'project' | 'plugin'; path: string } | undefined {
  const path = word.glob ? undefined : resolveWordPath(word, cwd && resolve(cwd));
  if (!path) return undefined;
  if (isInside(path, resolve(PROJECT))) return { base: 'project', path: relative(PROJECT, path) };
  return isInside(path, resolve(PLUGIN)) ? { base: 'plugin', path: relative(PLUGIN, path) } : undefined;
}

/** The file that a word names. Undefined when that depends on the machine, or on the project in which a plugin runs. */
export function fileOf(
  project: Project,
  source: HookSource,
  word: ShellWord,
  command: SimpleCommand,
): string | undefined {
  const place = placeOf(word, command);
  const folder = place?.base === 'plugin' ? source.pluginRoot : source.projectFolder && project.context.cwd;
  return place && folder ? join(folder, place.path) : undefined;
}

/** Whether a file exists. Runners of TypeScript accept `.js` for a `.ts` file. */
export function scriptExists({ files }: Project, path: string, { command }: ScriptCall): boolean {
  const runsTypeScript = command.words.some(({ text }) => /^(?:bun|tsx)$/.test(text));
  const asTypeScript = join(dirname(path), basename(path).replace(/js$/, 'ts'));
  return files.stat(path) !== undefined || (runsTypeScript && files.isFile(asTypeScript));
}
