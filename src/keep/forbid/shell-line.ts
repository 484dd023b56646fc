import { isAbsolute, posix, relative } from 'node:path';
import { findWorktreeRoot } from '../../base/git/project-identity.js';
import { mayLookAt } from '../../base/network-share.js';
import { withSlashes } from '../../base/paths.js';
import { parseCommandLine } from '../../base/shell/commands.js';
import { ShellLimitError } from '../../base/shell/errors.js';
import { parseGitCall } from '../../base/shell/git.js';
import type { ShellOptions, ShellWord, SimpleCommand } from '../../base/shell/types.js';
import { escapePattern } from '../../base/shell/words.js';
import { programName } from '../../base/shell/wrappers.js';
import type { ShellCall } from '../../base/shell-tools.js';
import { expandGitAlias } from './aliases.js';
import { PredictedCheckout } from './checkout.js';
import { expandWildcard } from './disk.js';
import { commandsOfFind } from './find.js';
import { GitQueries } from './git-queries.js';
import { GitPush, isPush, type PushTarget } from './push.js';

const PRINTS_BRANCH =
  /^(?:branch --show-current|rev-parse --abbrev-ref (?:HEAD|@)|symbolic-ref(?: -q| --quiet)? --short(?: -q| --quiet)? HEAD)$/;
const BRANCH_PLACEHOLDER = /\0(\d+)\0/g;

/** Checking a push replays all commands before it, so the number of pushes is limited. */
const MAX_PUSHES = 200;

function gitWordsOf(command: SimpleCommand): string | undefined {
  const call = parseGitCall(command);
  return call && [call.subcommand, ...call.args.map((word) => word.text)].join(' ');
}

/** The folder that `pwd` or `git rev-parse --show-toplevel` prints. */
function printedFolder(command: SimpleCommand): string | undefined {
  if (programName(command.words) === 'pwd') return command.cwd;
  const cwd = gitWordsOf(command) === 'rev-parse --show-toplevel' ? parseGitCall(command)?.cwd : undefined;
  return cwd && mayLookAt(cwd) ? findWorktreeRoot(cwd) : undefined;
}

/** Shell options that expand wildcards and known substitutions against the real disk. */
export function shellOptionsAt(cwd: string, home: string): ShellOptions {
  return {
    cwd,
    variables: { HOME: home },
    substitute: ([command, more]) => (command && !more ? printedFolder(command) : undefined),
    matches: (pattern, from) =>
      isAbsolute(pattern)
        ? expandWildcard(pattern)
        : expandWildcard(posix.join(escapePattern(withSlashes(from)), pattern)).map((path) => relative(from, path)),
  };
}

/** A parsed command line. Git is run only when a method needs it. */
export class ShellLine {
  readonly commands: SimpleCommand[];
  /** The size limit that the line exceeds, if any. `commands` is then incomplete. */
  readonly exceeded: string | undefined;
  /** The words of each command, with its wrappers. */
  readonly written: ShellWord[][] = [];
  private readonly git: GitQueries;
  /** The commands that print the current branch. Their output is a placeholder with an index into this list. */
  private readonly branchPrinters: SimpleCommand[] = [];
  private expanded: SimpleCommand[] | undefined;

  constructor({ line, shell }: ShellCall, cwd: string, home: string) {
    this.git = new GitQueries(home, /\bGIT_(?:DIR|CONFIG\w*)\}?\s*=/i.test(line));
    const { commands, exceeded } = parseCommandLine(line, {
      shell,
      ...shellOptionsAt(cwd, home),
      written: (words) => this.written.push(words),
      starts: commandsOfFind,
      substitute: ([command, more]) => {
        if (!command || more) return undefined;
        if (!PRINTS_BRANCH.test(gitWordsOf(command) ?? '')) return printedFolder(command);
        return `\0${this.branchPrinters.push(command) - 1}\0`;
      },
    });
    this.commands = commands;
    this.exceeded = exceeded;
  }

  commandsWithAliases(): SimpleCommand[] {
    this.expanded ??= this.commands.flatMap((command) => expandGitAlias(command, this.git));
    return this.expanded;
  }

  pushTargets(): PushTarget[] {
    let pushes = 0;
    return this.commandsWithAliases().flatMap((command) => {
      const call = parseGitCall(command);
      if (!call || !isPush(call)) return [];
      if (++pushes > MAX_PUSHES) throw new ShellLimitError(`has more than ${MAX_PUSHES} pushes`);
      const withBranches = { ...call, args: call.args.map((word) => this.fillBranchPlaceholders(word)) };
      const readCheckout = (): PredictedCheckout => new PredictedCheckout(this.git, call, this.commandsBefore(command));
      return new GitPush(this.git, withBranches, readCheckout).targets();
    });
  }

  private commandsBefore(command: SimpleCommand): SimpleCommand[] {
    const all = this.commandsWithAliases();
    return all.slice(0, all.indexOf(command));
  }

  private fillBranchPlaceholders(word: ShellWord): ShellWord {
    let { known } = word;
    const text = word.text.replace(BRANCH_PLACEHOLDER, (_, index: string) => {
      const command = this.branchPrinters[Number(index)];
      const call = command && parseGitCall(command);
      const branch = call && new PredictedCheckout(this.git, call, this.commandsBefore(command)).branch;
      known &&= branch !== undefined;
      return branch ?? '$BRANCH';
    });
    return { ...word, text, known };
  }
}
