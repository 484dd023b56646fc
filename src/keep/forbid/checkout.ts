import { isListed, ParsedArguments } from '../../base/shell/arguments.js';
import { type GitCall, parseGitCall } from '../../base/shell/git.js';
import { resolveWordPath } from '../../base/shell/state.js';
import type { ShellWord, SimpleCommand } from '../../base/shell/types.js';
import { programName } from '../../base/shell/wrappers.js';
import { pathKind } from './disk.js';
import type { GitQueries } from './git-queries.js';

const CREATE_BRANCH_OPTIONS = '-b -B -c -C --create --force-create --orphan';
const STATE_CHANGING_SUBCOMMANDS = 'checkout switch branch tag rebase stash config';

/** The state in which a git command will find the repository, once the earlier commands of its line have run. */
export class PredictedCheckout {
  /** Undefined when it is not known, or HEAD is detached. */
  branch: string | undefined;
  /** Undefined when git cannot list them. */
  readonly refs: Set<string> | undefined;
  /** True when an earlier command, which has not run yet, changes an upstream branch. */
  upstreamChanged = false;
  /** True when an earlier command changes a setting that decides what is pushed. */
  pushSettingsChanged = false;
  private previousBranch: (() => string | undefined) | undefined;

  constructor(git: GitQueries, call: GitCall, earlier: readonly SimpleCommand[]) {
    const branchName = (ref: string | undefined): string | undefined => /^refs\/heads\/(.+)/.exec(ref ?? '')?.[1];
    const refs = git.refs(call);
    this.refs = refs && new Set(refs);
    this.branch = branchName(git.query(call, 'symbolic-ref', '--quiet', 'HEAD'));
    this.previousBranch = () => branchName(git.query(call, 'rev-parse', '--symbolic-full-name', '@{-1}'));
    for (const command of earlier) {
      const other = parseGitCall(command);
      if (programName(command.words) === 'gh' && command.words[2]?.text === 'checkout') this.switchTo(undefined);
      if (!other || !isListed(STATE_CHANGING_SUBCOMMANDS, other.subcommand ?? '')) continue;
      const same = git.isSameCheckout(call, other);
      const before = this.branch;
      if (same !== false) this.apply(other);
      if ((same === undefined || command.alternative) && this.branch !== before) this.branch = undefined;
    }
  }

  /** The full name of a local branch or tag. */
  resolve(name: string): string | undefined {
    return [name, `refs/${name}`, `refs/heads/${name}`, `refs/tags/${name}`].find((ref) => this.refs?.has(ref));
  }

  private apply({ subcommand, args: words, cwd }: GitCall): void {
    const args = new ParsedArguments(words, { valued: optionsWithValue(subcommand) });
    const [first, second] = args.operands;
    if (subcommand === 'checkout') this.applyCheckout(args, cwd);
    else if (subcommand === 'switch') this.applyCheckout(args, undefined);
    else if (subcommand === 'branch') this.applyBranchCommand(args);
    else if (subcommand === 'tag' && first && !args.has('-d --delete -l --list'))
      this.refs?.add(`refs/tags/${first.text}`);
    else if (second && (subcommand === 'rebase' || (subcommand === 'stash' && first?.text === 'branch')))
      this.switchTo(literalName(second));
    else if (subcommand === 'config' && second)
      this.pushSettingsChanged ||= args.operands.some(({ text }) =>
        /^(?:push\.default|remote\..*(?:push|mirror)|branch\.)/i.test(text),
      );
  }

  private applyBranchCommand(args: ParsedArguments): void {
    const [first, second] = args.operands;
    this.upstreamChanged ||= args.has('-u --set-upstream-to') || second !== undefined;
    if (args.has('-m -M --move')) {
      if (!second || first?.text === this.branch) this.switchTo(literalName(second ?? first));
      else this.refs?.add(`refs/heads/${second.text}`);
    } else if (first && !args.has('-d -D --delete -l --list -u --set-upstream-to --contains --merged --no-merged'))
      this.refs?.add(`refs/heads/${first.text}`);
  }

  /** With `cwd`, an operand may be a file to restore. */
  private applyCheckout(args: ParsedArguments, cwd: string | undefined): void {
    const [created] = args.values(CREATE_BRANCH_OPTIONS);
    const [target, extra] = args.operands;
    if (created) {
      this.upstreamChanged ||= target !== undefined;
      this.switchTo(literalName(created));
    } else if (args.has('-d --detach')) this.switchTo(undefined);
    else if (!target || extra || args.operandsAfterDashes?.length || args.has('-p --patch --ours --theirs')) return;
    else if (target.text === '-') this.switchTo(this.previousBranch?.());
    else if (args.has('-t --track')) this.switchTo(literalName(target)?.replace(/^[^/]*\//, ''));
    else if (this.isBranch(target.text)) this.switchTo(target.text);
    else if (!cwd || !(target.glob || pathKind(resolveWordPath(target, cwd) ?? ''))) this.switchTo(undefined);
  }

  /** A remote's branch counts too, because checking it out creates a local branch. */
  private isBranch(name: string): boolean {
    return [...(this.refs ?? [])].some((ref) => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '') === name);
  }

  private switchTo(branch: string | undefined): void {
    const previous = this.branch;
    this.previousBranch = () => previous;
    this.branch = branch;
    if (branch) this.refs?.add(`refs/heads/${branch}`);
  }
}

function optionsWithValue(subcommand: string | undefined): string {
  if (subcommand === 'checkout' || subcommand === 'switch') return `${CREATE_BRANCH_OPTIONS} --conflict`;
  return subcommand === 'branch' ? '-u' : '-m -F -u -s -X --onto --exec -x';
}

function literalName(word: ShellWord | undefined): string | undefined {
  return word?.known && !word.text.includes('\0') ? word.text : undefined;
}
