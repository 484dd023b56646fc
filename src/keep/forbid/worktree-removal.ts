import { isInside, pathKey, withSlashes } from '../../base/paths.js';
import { isListed } from '../../base/shell/arguments.js';
import { parseGitCall } from '../../base/shell/git.js';
import { resolveWordPath } from '../../base/shell/state.js';
import type { ShellWord, SimpleCommand } from '../../base/shell/types.js';
import { programName } from '../../base/shell/wrappers.js';
import { entryPath, realWritePath } from './disk.js';
import { pathChangesOf } from './paths.js';

function operandsOf(args: ShellWord[]): ShellWord[] {
  return args.filter(({ text }) => !text.startsWith('-'));
}

/** Git also accepts the last parts of a worktree's path as its name. */
function namesWorktree(word: ShellWord, cwd: string | undefined, worktree: string): boolean {
  const path = resolveWordPath(word, cwd);
  if (path !== undefined && isInside(worktree, realWritePath(path))) return true;
  return word.known && withSlashes(pathKey(worktree)).toLowerCase().endsWith(`/${word.text.toLowerCase()}`);
}

/** Whether a command removes or moves a worktree, or a folder that holds it. `worktree` is a real path. */
export function removesWorktree(command: SimpleCommand, worktree: string): boolean {
  const git = parseGitCall(command);
  if (git) {
    const [action, target] = git.subcommand === 'worktree' ? operandsOf(git.args) : [];
    return (
      target !== undefined && isListed('remove move', action?.text ?? '') && namesWorktree(target, git.cwd, worktree)
    );
  }
  const program = programName(command.words);
  if (!isListed('rm mv', program)) return false;
  const operands = operandsOf(command.words.slice(1));
  // The last operand of a move is its destination.
  const removed = program === 'mv' ? operands.slice(0, -1) : operands;
  const words = [{ text: 'rm', known: true, glob: false }, ...removed];
  return pathChangesOf({ ...command, words, redirections: [] }).some(({ path }) => isInside(worktree, entryPath(path)));
}
