import type { HomeLinks } from '../../base/home-links.js';
import type { SourceKind } from '../../loader/context/source-kinds.js';
import type { Scope } from '../../loader/types.js';
import type { AgentActivity } from './activity.js';
import type { ObservationOf, SentFile, SentText, TextInfo } from './observation.js';

// What is derived from one session's observations. Times are ISO 8601, in UTC.

/** A later version of Claude Code may record a scope that briefed does not know. */
export type RecordedScope = Scope | (string & {});

export type LoadSource = 'hook' | 'transcript';

/**
 * Claude Code's hook reports the first five. `restored` is a file that Claude Code brings back after a compaction, and
 * `reinjected` is one that keep sends. An unknown version of Claude Code may report others.
 */
export type LoadReason =
  | 'session_start'
  | 'include'
  | 'nested_traversal'
  | 'path_glob_match'
  | 'compact'
  | 'restored'
  | 'reinjected'
  | (string & {});

/** A point in a session. Order moments by `step`, because their times can be equal. */
export interface SessionMoment {
  step: number;
  at: string;
  /** How many compactions that agent had before this moment. */
  epoch: number;
  promptId?: string;
  /** Absent for the main agent. */
  agentId?: string;
  /** True when it happened in the parent session or agent, and a fork inherited it. */
  inherited?: true;
}

/** One file's text entering one agent's context. */
export interface Load extends SessionMoment {
  path: string;
  scope: RecordedScope;
  reason: LoadReason;
  /** True for an on-demand file, false for a launch file. */
  lazy: boolean;
  parent?: string;
  trigger?: string;
  globs?: string[];
  /** The hash of the delivered text, trimmed, with LF line ends. Absent when only a hook saw the load. */
  sha256?: string;
  /** The hash of the file on disk when the hook ran. */
  sourceSha256?: string;
  /** True when Claude Code sent the file as it was on disk, including its frontmatter. */
  raw?: true;
  /** True when the gate sent this signed text in place of the one on disk. */
  replaced?: true;
  /** Set only while the session is being derived. */
  crlfTokens?: SentFile['crlfTokens'];
  /** An estimate for the delivered text, or else for the file on disk. 0 when neither is known. */
  tokens: number;
  /** Present when `tokens` is counted with the older tokenizer, because of the model that got the text. */
  tokenizer?: 'v3';
  /** How many requests carried it. 0 when only a hook saw the load. */
  requests: number;
  /** Its tokens over all those requests, if their models had different tokenizers. Use `costOf`. */
  cost?: number;
  /** The step at which it left the context. */
  until?: number;
  witnesses: LoadSource[];
}

/** A text other than an instruction file entering one agent's context. */
export interface SessionText extends SessionMoment, Omit<SentText, 'kind'>, Pick<Load, 'tokenizer'> {
  kind: SourceKind;
  /** True when the gate sent this signed text in place of the one on disk. */
  replaced?: true;
  /** How many requests carried it. */
  requests: number;
  /** Its tokens over all those requests, if their models had different tokenizers. Use `costOf`. */
  cost?: number;
  /** The step at which it left the context. */
  until?: number;
}

/** A use of a skill or command, or the start of a subagent. `agentId` is that of the subagent itself. */
export interface Invocation extends SessionMoment, Pick<SentText, 'name' | 'path' | 'scope' | 'plugin' | 'builtIn'> {
  kind: 'skill' | 'agent';
}

export interface SessionPrompt extends SessionMoment {
  promptId: string;
  /** The steps of its first and last request in that agent, if it made any. */
  requested?: [number, number];
  /** `gated` is true when the record shows that a gate ran during it, and `enforced` when that was the mod's. */
  gated?: true;
  enforced?: true;
}

/** One way in which briefed's gate or mod ran in a session. `at` is when it first did. */
export type SessionControl = Pick<
  ObservationOf<'control'>,
  'at' | 'via' | 'route' | 'installed' | 'acted' | 'policy' | 'version'
>;

export interface Compaction extends SessionMoment {
  /** `manual` or `auto`, or `unknown` without a transcript. A compaction's `epoch` includes the compaction itself. */
  trigger: string;
  /**
   * The on-demand files and pointers' targets that were in context before it but not at the next request. Absent without
   * a transcript.
   */
  lost?: string[];
}

/** A file that a tool call changed. */
export interface SessionEdit extends SessionMoment {
  path: string;
  tool: string;
  /** The instruction files that the model had when it made the call: those that were loaded, and those that it had read. */
  had: string[];
}

/** A sentence in an instruction file that sends the model to another file. */
export interface SessionPointer {
  /** The file that holds it. */
  path: string;
  written: string;
  /** The files that the written path can mean. They need not exist. */
  targets: string[];
  /** The size of its line. */
  tokens: number;
}

/** A pointer's target, or a part of it, entering one agent's context. It is not a load. */
export interface PointerRead extends SessionMoment {
  path: string;
  /** The file that holds the pointer. */
  pointer: string;
  /** The tool that read it, `mention` for an `@` in a prompt, or `restored` if a compaction brought it back. */
  via: string;
  /** The step at which it left the context. */
  until?: number;
}

export interface SessionCommit extends SessionMoment {
  /** As git printed it, usually abbreviated. */
  sha: string;
}

/** The changed lines of an instruction file, which Claude Code sends to the model without a hook event. */
export interface ChangeNote extends SessionMoment {
  path: string;
  sha256: string;
}

/** An InstructionsLoaded event that the transcript contradicts. */
export type UnsentLoad = Pick<Load, 'at' | 'path' | 'reason' | 'promptId' | 'agentId'>;

export type GapKind = 'no-transcript' | 'no-launch' | 'no-hook' | 'no-project' | 'unreadable-record' | 'pruned';

/** A part of a session that briefed could not see. */
export interface Gap {
  kind: GapKind;
  agentId?: string;
  /** Says what is missing, and what is therefore unknown. */
  message: string;
}

export type TokenUsage = ObservationOf<'request'>['usage'];

export interface Session extends HomeLinks {
  id: string;
  /** Sizes and other facts for the texts that are not stored. */
  textInfo?: TextInfo[];
  /** These four are absent for a session that was seen only through the http hook. */
  project?: string;
  root?: string;
  cwd?: string;
  home?: string;
  /** True if the session ran on Windows. A path that starts with `~/` does not show that. */
  isWindows?: true;
  /** Other spellings of the project's name on that machine. */
  aliases?: string[];
  /** For a fork, this is the time of its own first record. */
  started: string;
  ended: string;
  client?: string;
  model?: string;
  /** Present for a fork. `parent` is known from Claude Code 2.1.358 on. */
  fork?: { parent?: string };
  agents: { id: string; type?: string }[];
  /** The requests of the session and its subagents, without those that a fork inherited. */
  requests: number;
  usage: TokenUsage;
  activity: AgentActivity[];
  prompts: SessionPrompt[];
  loads: Load[];
  /** What the set-up added besides instruction files. */
  texts: SessionText[];
  /** The listing lines and bodies that are taken to be Claude Code's own skills and agents. */
  builtInTexts: SessionText[];
  invocations: Invocation[];
  /** True when only instruction files are on record: there is no transcript, or only an earlier release has read it. */
  filesOnly?: true;
  compactions: Compaction[];
  edits: SessionEdit[];
  /** Files that a shell command showed to the model in a way that loads no rules, such as `git show`. */
  shellReads: SessionEdit[];
  pointers: SessionPointer[];
  pointerReads: PointerRead[];
  commits: SessionCommit[];
  changeNotes: ChangeNote[];
  unsent: UnsentLoad[];
  /** The manifests that applied to the session, and what the gate did, in order of time. */
  governed: Omit<ObservationOf<'governed'>, 'kind' | 'session'>[];
  gate: Omit<ObservationOf<'gate'>, 'kind' | 'session'>[];
  /** Usually one. Empty when no record shows that a gate or the mod ran. */
  controls: SessionControl[];
  /** The second copies that keep suppressed, and what its budget left out. */
  omissions: Omit<ObservationOf<'omission'>, 'kind' | 'session'>[];
  inventories: Omit<ObservationOf<'inventory'>, 'kind' | 'session'>[];
  gaps: Gap[];
  /** Present if any of its records were pruned or erased. */
  prunings?: Pick<ObservationOf<'pruned'>, 'at' | 'audited'>[];
}

/** The tokens that a load or text added to all the requests that carried it. */
export function costOf({ tokens, requests, cost }: Load | SessionText): number {
  return cost ?? tokens * requests;
}

/** The main agent's own prompts that reached the model. */
export function sentPrompts({ prompts }: Pick<Session, 'prompts'>): SessionPrompt[] {
  return prompts.filter(({ agentId, inherited, requested }) => !agentId && !inherited && requested);
}

export function textsInContext({ texts }: Session, step: number, agentId?: string): SessionText[] {
  return texts.filter((text) => text.agentId === agentId && text.step <= step && (text.until ?? Infinity) > step);
}

export function loadsInContext({ loads }: Session, step: number, agentId?: string): Load[] {
  return loads.filter((load) => load.agentId === agentId && load.step <= step && (load.until ?? Infinity) > step);
}
