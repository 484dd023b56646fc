import { posix, win32 } from 'node:path';
import { fromGitBashPath, isWindowsPath, normalPath } from '../paths.js';
import type { ShellWord } from './types.js';

/** Whether a command in this folder runs on Windows. */
export function isOnWindows(cwd: string | undefined): boolean {
  return cwd === undefined ? process.platform === 'win32' : isWindowsPath(cwd);
}

/**
 * The absolute path that a word names, when the word and the folder it depends on are known. On Windows, `/c/work` is
 * read as Git Bash reads it. The paths of PowerShell's cmdlets already have their drive.
 */
export function resolveWordPath(word: ShellWord | undefined, cwd: string | undefined): string | undefined {
  if (!word?.known) return undefined;
  if (!isOnWindows(cwd))
    return posix.isAbsolute(word.text) ? posix.resolve(word.text) : cwd && posix.resolve(cwd, word.text);
  const path = fromGitBashPath(word.text);
  return isWindowsPath(path) ? normalPath(path) : cwd && normalPath(win32.resolve(cwd, path));
}

/** The working folder and variables of one shell process. Unknown values are undefined. */
export class ShellState {
  constructor(
    public cwd: string | undefined,
    readonly variables: Map<string, string>,
    private readonly folderStack: (string | undefined)[] = [],
  ) {}

  get(name: string): string | undefined {
    return name === 'PWD' ? this.cwd : this.variables.get(name);
  }

  set(name: string, value: ShellWord | undefined): void {
    if (value?.known) this.variables.set(name, value.text);
    else this.variables.delete(name);
  }

  /** Sets `$1` to `$9`, and returns what they were. */
  setArguments(args: (ShellWord | undefined)[]): (ShellWord | undefined)[] {
    return [...'123456789'].map((name, index) => {
      const text = this.get(name);
      this.set(name, args[index]);
      return text === undefined ? undefined : { text, known: true, glob: false };
    });
  }

  copy(): ShellState {
    return new ShellState(this.cwd, new Map(this.variables), [...this.folderStack]);
  }

  /** Whether the folder, or a variable that was known in the earlier state, has changed. */
  differsFrom(earlier: ShellState): boolean {
    return earlier.cwd !== this.cwd || [...earlier.variables].some(([name, value]) => this.get(name) !== value);
  }

  /** Forgets whatever differs in a branch that may or may not have run. */
  merge(branch: ShellState): void {
    if (branch.cwd !== this.cwd) this.cwd = undefined;
    for (const [name, value] of this.variables) if (branch.variables.get(name) !== value) this.variables.delete(name);
  }

  /** Applies the built-in commands that change the folder or make a variable's value unknown. */
  applyBuiltin(program: string, args: ShellWord[]): void {
    const operands = args.filter(({ text }) => !/^-./.test(text));
    if (program === 'read' || program === 'unset') for (const { text } of operands) this.set(text, undefined);
    if (program === 'shift') this.setArguments([]);
    if (program === 'pushd') this.folderStack.push(this.cwd);
    if (program === 'popd') this.cwd = this.folderStack.pop();
    if (program !== 'cd' && program !== 'pushd') return;
    const [target] = operands;
    const from = this.cwd;
    if (!target) this.cwd = program === 'cd' ? this.get('HOME') : undefined;
    else if (target.text === '-') this.cwd = this.get('OLDPWD');
    else this.cwd = target.glob ? undefined : resolveWordPath(target, from);
    this.set('OLDPWD', { text: from ?? '', known: from !== undefined, glob: false });
  }
}
