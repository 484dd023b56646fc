import { simpleCommands } from '../../shell/commands.js';
import { gitCall } from '../../shell/git.js';
import type { ShellWord, SimpleCommand } from '../../shell/types.js';
import { withoutAlias } from './aliases.js';
import { Checkout } from './checkout.js';
import { isPush, Push, type Target } from './push.js';
import { Repositories } from './repository.js';

const PRINTS_BRANCH =
  /^(?:branch --show-current|rev-parse --abbrev-ref (?:HEAD|@)|symbolic-ref(?: -q| --quiet)? --short(?: -q| --quiet)? HEAD)$/;
const STAND_IN = /\0(\d+)\0/g;

/** One Bash command line, read once. Git is asked only what a caller needs. */
export class Line {
  readonly commands: SimpleCommand[];
  /** The words of each command, with its wrappers. */
  readonly written: ShellWord[][] = [];
  private readonly git: Repositories;
  /** The commands that print the current branch. A stand-in holds an index into them until a push needs the name. */
  private readonly printers: SimpleCommand[] = [];
  private expanded: SimpleCommand[] | undefined;

  constructor(text: string, cwd: string, home: string) {
    this.git = new Repositories(home, /\bGIT_(?:DIR|CONFIG\w*)=/.test(text));
    this.commands = simpleCommands(text, {
      cwd,
      variables: { HOME: home },
      written: (words) => this.written.push(words),
      substitute: ([command, more]) => {
        const call = command && !more ? gitCall(command) : undefined;
        const words = call ? [call.subcommand, ...call.args.map((word) => word.text)].join(' ') : '';
        return command && PRINTS_BRANCH.test(words) ? `\0${this.printers.push(command) - 1}\0` : undefined;
      },
    }).commands;
  }

  withAliases(): SimpleCommand[] {
    this.expanded ??= this.commands.flatMap((command) => withoutAlias(command, this.git));
    return this.expanded;
  }

  pushTargets(): Target[] {
    return this.withAliases().flatMap((command) => {
      const call = gitCall(command);
      if (!call || !isPush(call)) return [];
      const named = { ...call, args: call.args.map((word) => this.withBranch(word)) };
      return new Push(this.git, named, () => new Checkout(this.git, call, this.before(command))).targets();
    });
  }

  private before(command: SimpleCommand): SimpleCommand[] {
    const all = this.withAliases();
    return all.slice(0, all.indexOf(command));
  }

  private withBranch(word: ShellWord): ShellWord {
    let { known } = word;
    const text = word.text.replace(STAND_IN, (_, index: string) => {
      const command = this.printers[Number(index)];
      const call = command && gitCall(command);
      const branch = call && new Checkout(this.git, call, this.before(command)).branch;
      known &&= branch !== undefined;
      return branch ?? '$BRANCH';
    });
    return { ...word, text, known };
  }
}
