import type { SourceKind } from '../../loader/context/source-kinds.js';
import type { SkipCause } from '../../loader/types.js';
import type { ControlSummary } from '../sessions/control-summary.js';
import type { ReportedPointer } from '../sessions/pointers/summary.js';
import type { GapKind, TokenUsage } from '../sessions/session.js';
import type { GroupSummary, SourceSummary } from '../sessions/source-summary.js';
import type { FileSummary } from '../sessions/summary.js';
import type { Action, Sample, UnusedSource } from './actions/types.js';
import type { Money } from './money.js';

// Paths are absolute, times are ISO 8601 in UTC, and tokens are estimates, except for `usage`.

export interface PathCount {
  path: string;
  count: number;
}

export interface RankedFile extends Omit<FileSummary, 'sha256' | 'sizeNotes' | 'triggers'> {
  path: string;
  /** The fraction of the report's sessions that loaded the file, from 0 to 1. */
  share: number;
  /** The most frequent triggers, in descending order. */
  triggers: PathCount[];
}

export interface LaunchDay {
  day: string;
  sessions: number;
  mean: number;
  most: number;
}

export interface ObservedLaunch {
  sessionId: string;
  at: string;
  tokens: number;
}

export interface NeverLoaded {
  /** How many sessions were examined. */
  sessions: number;
  cannot: { path: string; cause: SkipCause | 'matches-nothing'; message?: string }[];
  /** `matches` is how many of the project's files would trigger the load. */
  untouched: { path: string; tokens: number; matches: number }[];
  /** Launch files that no session loaded, because they are newer than the sessions or the prediction is wrong. */
  atLaunch: { path: string; tokens: number }[];
}

export interface MissedRule {
  rule: string;
  /** A lower bound on the number of edits. */
  edits: number;
  /** The edited files, the most frequent first. */
  files: PathCount[];
  /** The time of the latest edit. */
  last: string;
  sessionId: string;
}

export interface Disagreement {
  /** In order: predicted but not sent, sent but not predicted, sent with other text, reported by a hook but not sent. */
  kind: 'missing' | 'unexpected' | 'text' | 'unsent';
  path: string;
  /** The latest session that shows the disagreement. */
  sessionId: string;
}

export interface LaunchBudget {
  limit: number;
  passed: boolean;
  /** How many launches were observed, and how many of them are above the limit. */
  launches: number;
  over: number;
  /** How many sessions have a launch of unknown size. The budget passes only if there is none. */
  unknown: number;
  worst: ObservedLaunch;
  latest: ObservedLaunch;
}

/** The figures of one kind of source, or of one plugin. Here `launch` is its mean size in the observed launches. */
export type GroupCost = GroupSummary;

export interface SourceCosts {
  /** The cost of everything that the set-up sent, instruction files included. */
  totalCost: number;
  /** Both lists are sorted by cost, highest first. */
  kinds: (GroupCost & { kind: SourceKind })[];
  plugins: (GroupCost & { plugin: string })[];
  /** How many sessions have only their instruction files on record. Their other sources are in no figure. */
  filesOnly: number;
}

export interface Report extends SourceCosts {
  schema: 1;
  /** `project` and `root` are absent from a report on all projects. */
  project?: string;
  root?: string;
  since?: string;
  sessions: number;
  requests: number;
  compactions: number;
  usage: TokenUsage;
  /** The cost of the instruction files. */
  cost: number;
  projects: { project: string; root?: string; sessions: number; cost: number; totalCost: number }[];
  /** Sorted by cost, highest first. */
  files: RankedFile[];
  /** The sources other than instruction files, sorted in the same way. */
  sources: SourceSummary[];
  /** The pointers that sessions had in context, the least followed first. */
  pointers: ReportedPointer[];
  /** The size of everything that the set-up added to the main agent's first request on each day, oldest day first. */
  launches: LaunchDay[];
  /** This field and the next two need the project's files, so a report on all projects has none of them. */
  neverLoaded?: NeverLoaded;
  editsWithoutRule?: MissedRule[];
  /** Files that were read through the shell without their rule. Here `edits` counts reads. */
  readsWithoutRule?: MissedRule[];
  /** How many of the latest sessions were compared with the prediction. */
  compared: number;
  disagreements: Disagreement[];
  /** How many hook events in the whole period the transcripts contradict. */
  unsent: number;
  /** The controls that ran, and what they kept from the model. Here paths in a checkout are relative to its root. */
  control: ControlSummary;
  gaps: { kind: GapKind; sessions: number }[];
  budget?: LaunchBudget;
  money: Money;
  /** The sessions that `unused` and `actions` rest on. A report on all projects has no sample, and both lists are empty. */
  sample?: Sample;
  /** Both lists are sorted by tokens, largest first. */
  unused: UnusedSource[];
  actions: Action[];
}
