import type { ShowPath } from '../../base/show-path.js';
import type { ContextEntry } from '../context/entry.js';
import type { SourceKind } from '../context/source-kinds.js';
import type { Loader } from '../loader.js';
import type { Advice } from '../skip-advice.js';

/** The file that `why` is asked about. It need not exist. */
export interface WhyQuestion {
  loader: Loader;
  /** Absolute, with symlinks as the user wrote them. */
  path: string;
  realPath: string;
  /** Shortens a path for use in a sentence. */
  show: ShowPath;
}

export type SourceState =
  /** Its text is in the first request. */
  | 'sent'
  /** Its name and description are in a listing. */
  | 'listed'
  /** A listing has its name without its description. */
  | 'name-only'
  /** It is sent or listed once the model reads a matching file. */
  | 'waiting'
  /** Nothing is sent until someone invokes, selects or opens it. */
  | 'on-request'
  /** It configures a hook or server, whose text cannot be known without running it. */
  | 'run-time'
  /** Another source of the same name is used in its place. */
  | 'hidden'
  /** A setting, flag or variable switches it off. */
  | 'off'
  /** Claude Code does not find it, or finds it and rejects it. */
  | 'not-registered';

/** What a file supplies apart from instruction files: a skill, an agent, an output style, a setting, a hook or a server. */
export interface SourceAnswer {
  kind: SourceKind;
  name?: string;
  /** The plugin that supplies it, as `NAME@MARKETPLACE`. */
  plugin?: string;
  state: SourceState;
  /** Whole sentences that say what the file is, and why it is in this state. */
  explanation: string;
  /** How to change the state. Absent when nothing is wrong. */
  remedy?: string;
  /** The file that is responsible for the state: the one that hides this file, or the settings file that affects it. */
  by?: string;
  /** What it adds to the first request or, when it is waiting, what it will add. */
  entries: ContextEntry[];
  /** Further problems with the file, such as a pattern that never matches. */
  problems?: Advice[];
}

/** Answers for the files of one kind, and returns an empty list for any other file. */
export type SourceExplainer = (question: WhyQuestion) => SourceAnswer[];
