import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../../../base/collections.js';
import { foldersDownTo } from '../../../base/paths.js';
import { parseCommandLine } from '../../../base/shell/commands.js';
import { parseGitCall } from '../../../base/shell/git.js';
import { resolveWordPath } from '../../../base/shell/state.js';
import type { ShellName, ShellOptions, ShellWord, SimpleCommand } from '../../../base/shell/types.js';
import { programName } from '../../../base/shell/wrappers.js';

// Claude Code loads a file's rules for a plain `cat FILE`, but not for `cat FILE | head` or `git show REV:FILE`.

const MAX_FILES = 100;
const VIEWERS = ['cat', 'head', 'tail', 'nl', 'sed'];
/** A pipe into one of these still shows the file's lines. */
const FILTERS = [...VIEWERS, 'grep', 'rg', 'cut', 'tee'];
const FILTER_CMDLETS = ['Select-Object', 'Select-String', 'Where-Object', 'Out-String', 'Out-Host', 'Tee-Object'];
/** Saves parsing the many command lines that only end in `| head -20`. */
const MAY_SHOW_FILE: Record<ShellName, RegExp> = {
  bash: /\b(?:cat|head|tail|nl|sed)\b[^|;&\n]*\s[^-\s|;&\d]|\bgit\b.*\b(?:show|diff|blame)\b/,
  powershell: /\b(?:Get-Content|gc|cat|type|head|tail|nl|sed)\b|\bgit\b.*\b(?:show|diff|blame)\b/i,
};

function pathsOf(words: ShellWord[], cwd: string | undefined): string[] {
  const names = words.filter(({ text, glob }) => !glob && /^(?!-|\+?\d+$)[^\p{Cc}]{1,4096}$/u.test(text));
  return names.flatMap((word) => resolveWordPath(word, cwd) ?? []);
}

function filesShownByGit(command: SimpleCommand): string[] {
  const git = parseGitCall(command);
  if (!git?.cwd || git.overridesRepository || !['show', 'diff', 'blame'].includes(git.subcommand ?? '')) return [];
  const { args, cwd } = git;
  if (args.some(({ text }) => /^--(?:(?:num|short)?stat|name-only|name-status|quiet)\b/.test(text))) return [];
  const separator = args.findIndex(({ text }) => text === '--');
  if (separator >= 0) return pathsOf(args.slice(separator + 1), cwd);
  return args.flatMap((word) => {
    const text = git.subcommand === 'show' && /^(?!-)[^:]*:(?!\/)(.+)$/.exec(word.text)?.[1];
    if (!text) return [];
    // The path after a revision starts at the repository's root, unless it starts with `./` or `../`.
    const root = /^\.\.?\//.test(text)
      ? cwd
      : foldersDownTo(cwd).findLast((folder) => existsSync(join(folder, '.git')));
    return pathsOf([{ ...word, text }], root);
  });
}

function filesShownBy(command: SimpleCommand): string[] {
  const program = programName(command.words) ?? '';
  const args = command.words.slice(1);
  if (program !== 'sed') return VIEWERS.includes(program) ? pathsOf(args, command.cwd) : filesShownByGit(command);
  const [option, script, ...files] = args;
  return option?.text === '-n' && /^[\d,$]+p$/.test(script?.text ?? '') ? pathsOf(files, command.cwd) : [];
}

function reachesModel(commands: SimpleCommand[], index: number): boolean {
  const { output, redirections } = commands[index] as SimpleCommand;
  if (redirections.some(({ operator, descriptor = 1 }) => operator.includes('>') && descriptor === 1)) return false;
  if (output !== 'pipe') return output === 'caller';
  const next = commands[index + 1];
  if (!next) return false;
  const isFilter = next.cmdlet ? FILTER_CMDLETS.includes(next.cmdlet.name) : FILTERS.includes(programName(next.words));
  return isFilter && reachesModel(commands, index + 1);
}

/** The files whose content a command line prints, as far as its text shows. */
export function filesPrintedBy(line: string, options: ShellOptions): string[] {
  if (!MAY_SHOW_FILE[options.shell ?? 'bash'].test(line)) return [];
  const { commands } = parseCommandLine(line, options);
  const paths = commands.flatMap((command, index) => (reachesModel(commands, index) ? filesShownBy(command) : []));
  return unique(paths).slice(0, MAX_FILES);
}
