import type { ModFeatures } from './mod-options.js';

// What the mod and the helper send each other, as JSON.

/** The first line of the helper's standard input. */
export interface HelperSetup {
  features: ModFeatures;
  /** The version of Claude Code. */
  version: string;
  /** Claude Code's values of the variables that the loader reads. */
  variables: Record<string, string | undefined>;
  /** The PATH that `briefed init` chose, if any. */
  path?: string;
}

/** What a handler of the mod knows about an event. */
export interface EventSource {
  /** The subagent that the event is about. */
  agentId?: string;
  /** Fields for `HookCall.payload`, such as a whole classic event. */
  payload?: object;
}

export interface HelperMessage {
  name: string;
  input: unknown;
  /** When the mod got the event. */
  atMs: number;
  /** The session's root folder, which moves when it enters a worktree. */
  root: string;
  /** As a command hook would get it, as far as the mod knows. */
  payload: Record<string, unknown>;
}

export interface HelperRequest {
  id: number;
  /** Messages that need no answer, oldest first. */
  queued: HelperMessage[];
  question?: HelperMessage;
}

export interface HelperReply {
  id: number;
  output?: unknown;
  error?: string;
  /** Messages for the user, not the model. */
  notices: string[];
}
