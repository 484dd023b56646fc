export type ShellName = 'bash' | 'powershell';

/** A word as the program gets it, without its quotes. */
export interface ShellWord {
  /** An expansion whose value is not known stays as it was written. */
  text: string;
  /** False if the word contains an expansion whose value is not known. */
  known: boolean;
  /** True when the shell will replace it with the files that it matches. */
  glob: boolean;
  /** With `glob`, the text with a backslash before each special character that was quoted. */
  pattern?: string;
  /** Set on the first word that `ShellOptions.written` gets, if that word names a PowerShell cmdlet. */
  cmdlet?: CmdletCall;
}

export interface ShellRedirection {
  /** Such as `>`, `>>`, `<` or `<<`. */
  operator: string;
  /** The number before the operator, if any. */
  descriptor?: number;
  /** The file or descriptor, or the text of a here-document or here-string. */
  target: ShellWord;
  /** The folder in which the shell opens the target. A group may change folder before the command runs. */
  cwd: string | undefined;
}

export interface CmdletCall {
  /** The full name, such as `Remove-Item` for `ri`. */
  name: string;
  /** The arguments by the full name of their parameter. A switch that is on has an empty list. */
  parameters: Record<string, ShellWord[]>;
}

export interface SimpleCommand {
  /**
   * The program and its arguments, without assignments and wrappers. Empty for a bare redirection. A PowerShell cmdlet
   * is given as the POSIX command that does the same to files: `Remove-Item a` is `rm a`, and `Set-Content a` is `tee a`.
   */
  words: ShellWord[];
  /** The PowerShell cmdlet that `words` stands for. */
  cmdlet?: CmdletCall;
  /** The redirections of the enclosing groups, then the command's own. */
  redirections: ShellRedirection[];
  /** The working folder. Undefined after a `cd` to an unknown place. */
  cwd: string | undefined;
  /** Where standard output goes unless it is redirected. */
  output: 'caller' | 'pipe' | 'substitution';
  /** True if the command runs in place of an earlier command: after `||` or `else`, or in a later arm of a `case`. */
  alternative: boolean;
}

export interface ShellOptions {
  /** The language of the line. The default is Bash. */
  shell?: ShellName;
  /** The absolute path of the folder in which the line starts. A drive letter or a UNC path selects Windows' rules. */
  cwd: string;
  /** The variables that are known, with `0`, `1` and so on for a script's arguments. `HOME` also expands `~`. */
  variables?: Record<string, string>;
  /** Treats every variable outside `variables` as unknown, even one that the line sets, since it may hold a secret. */
  hidesValues?: boolean;
  /** What the commands of a `$(...)` print, if the caller knows. */
  substitute?: (commands: SimpleCommand[]) => string | undefined;
  /** The names that a wildcard in the list of a `for` loop matches, if the caller knows. */
  matches?: (pattern: string, cwd: string) => string[];
  /** The further commands that a command starts, such as those after `find -exec`. */
  starts?: (words: ShellWord[]) => ShellWord[][];
  /**
   * Called with the words of each command before wrappers, `eval` and `bash -c` are removed. A cmdlet that has a POSIX
   * counterpart is reported in both spellings.
   */
  written?: (words: ShellWord[]) => void;
}

export interface CommandLine {
  /** In the order in which they would start. */
  commands: SimpleCommand[];
  /** False when the line has a syntax error or is too large, so that commands may be missing. */
  complete: boolean;
  /** The size limit that the line exceeds. The text completes a sentence that starts "The command". */
  exceeded?: string;
}
