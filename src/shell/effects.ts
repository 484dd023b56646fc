import type { ShellOptions } from './types.js';

/** What a Bash command line does to files, as far as its text tells. Paths are absolute. */
export interface Effects {
  /** The files that Claude Code takes it to have read, so that they trigger on-demand loads if it succeeds. */
  reads: string[];
  /** The files that it writes, creates, moves or removes. One may hold wildcards, or be a folder. */
  changes: string[];
  /** True when it may change other files too: it runs a script or an unknown program, or names an unknown path. */
  unclear: boolean;
  /** True when it runs a git command that makes a commit. */
  commits: boolean;
}

export declare function effectsOf(line: string, options: ShellOptions): Effects;
