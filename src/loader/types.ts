export type Scope = 'Managed' | 'User' | 'Project' | 'Local' | 'AutoMem';
export type InstructionKind = 'claude-md' | 'agents-md' | 'rule' | 'import' | 'auto-memory' | 'managed-setting';
/** Why a file loads, in the words of the InstructionsLoaded hook. */
export type PredictedLoadReason = 'session_start' | 'include' | 'nested_traversal' | 'path_glob_match';

/** How the loader reached a file. `parent` is the file that imports it. */
export interface DocumentRoute {
  path: string;
  scope: Scope;
  parent?: DocumentRoute;
}

/** Where a file's text is cut short on its way to the model. */
export interface TextCut {
  /** The limit that the text exceeded. */
  limit: number;
  unit: 'characters' | 'lines';
  /** The first line of the file that does not arrive whole. */
  line: number;
  lostTokens: number;
}

export interface LoadedFile {
  path: string;
  kind: InstructionKind;
  scope: Scope;
  reason: PredictedLoadReason;
  /** The file that imports it, and the line of the import. */
  parent?: string;
  line?: number;
  /** The file whose Read caused this one to load. Absent for a launch file. */
  trigger?: string;
  /** The patterns from `paths`, after Claude Code has split and expanded them. */
  globs?: string[];
  /** Present when `path` is a symlink or leads through one. */
  realPath?: string;
  /** True when the file is outside the repository, or outside the starting folder if there is no repository. */
  outside: boolean;
  lines: number;
  /** An estimate for the delivered text alone. */
  tokens: number;
  cut?: TextCut;
  /** The file's own text as it reaches the model. Present with the `text` option. */
  text?: string;
}

/** A file that loads once a matching file is touched. */
export interface WaitingFile extends Omit<LoadedFile, 'trigger'> {
  /** The folder under which a file must be touched. `globs` are relative to it. */
  base: string;
  /** True when the touched file must match `globs`. False when any file under `base` loads this one. */
  scoped: boolean;
  /** The patterns from `paths` as written. Present when `scoped` is true. */
  patterns?: string[];
  /** How many of the project's files would load this one. */
  matches: number;
  /** True when the file is in a folder that git ignores. */
  ignored: boolean;
}

export type SkipCause =
  | 'missing'
  | 'broken-link'
  | 'not-a-file'
  | 'unreadable'
  | 'too-large'
  | 'blank'
  | 'circular-paths'
  | 'duplicate'
  | 'excluded'
  | 'denied'
  | 'external'
  | 'external-link'
  | 'too-deep'
  | 'extension'
  | 'spelling'
  | 'markup'
  | 'wrong-name'
  | 'wrong-place'
  | 'hidden'
  | 'agents-md-off'
  | 'old-version'
  | 'source-off'
  | 'worktree'
  | 'disabled';

/** A file that was meant to load, or might be thought to, and does not. */
export interface SkippedFile {
  path: string;
  cause: SkipCause;
  scope: Scope;
  /** The file that imports it, and the line of the import. */
  parent?: string;
  line?: number;
  /** The import as written, without its `@`. */
  written?: string;
  /** What is responsible: the pattern, setting or flag, or the file that hides or duplicates this one. */
  by?: string;
  /** The settings file that holds `by`. */
  source?: string;
  /** The import's spelling, or the file's path, that would work. */
  instead?: string;
  /** True when it would have loaded on demand, not at launch. */
  lazy?: boolean;
}

/** Something that limits the prediction, or that Claude Code silently ignores. */
export interface LoaderNote {
  message: string;
  path?: string;
  line?: number;
}

/** An `@` in a file and the text that follows it, which may or may not be an import. */
export interface Mention {
  /** For a `searched` mention, the path that Claude Code captures. For any other, the rest of the line. */
  written: string;
  /** The offset of the `@` in the source. */
  offset: number;
  /** `searched` means that Claude Code treats the mention as an import. The other values say where an ignored one is. */
  place: 'searched' | 'text' | 'html';
}
