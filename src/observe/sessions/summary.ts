import { addIfNew, compareText, getOrCreate, groupBy } from '../../base/collections.js';
import { relativeInside } from '../../base/paths.js';
import { addModelSummaries, type ModelSummary, summariseModels } from './activity-summary.js';
import { launchOf } from './context.js';
import { addControlSummary, type ControlSummary, emptyControlSummary, summariseControl } from './control-summary.js';
import { type PointerSummary, summarisePointers, sumPointers } from './pointers/summary.js';
import {
  costOf,
  type GapKind,
  type RecordedScope,
  type Session,
  type SessionEdit,
  type TokenUsage,
} from './session.js';
import { type SizeNote, sizeNotesOf } from './size-notes.js';
import { addSourcesSummary, emptySourcesSummary, type SourcesSummary, summariseSources } from './source-summary.js';

// Summaries can be added together, so a report over a million loads reads only one row for each project and day.

export interface FileSummary {
  scope: RecordedScope;
  /** A file that a fork inherited costs tokens, but is not counted here. */
  loads: number;
  sessions: number;
  /** The file's tokens, multiplied by the requests that carried it. */
  cost: number;
  /** `tokens`, `sha256` and `last` describe the latest load. `first` is the time of the first load. */
  tokens: number;
  sha256?: string;
  /** Why the latest load's size can differ from the predicted one. */
  sizeNotes?: SizeNote[];
  first: string;
  last: string;
  reasons: Record<string, number>;
  /** The files that triggered it most often. */
  triggers: Record<string, number>;
  /** How many compactions dropped it. */
  lost: number;
  /** How many of its loads only a hook saw, so that their cost is unknown. */
  uncosted: number;
}

/** Changes to one file that were made with the same instructions. */
export interface EditSummary {
  path: string;
  /** An index into `contexts`. */
  context: number;
  count: number;
  last: string;
  /** The session that made the last change. */
  session: string;
}

/** Paths inside the worktree are relative to its root and use slashes, so that checkouts can be added together. */
export interface SessionsSummary extends SourcesSummary {
  sessions: number;
  /** How many of the sessions have only their instruction files on record. */
  filesOnly: number;
  requests: number;
  compactions: number;
  usage: TokenUsage;
  models: Record<string, ModelSummary>;
  /** How many sessions show the main agent's launch, and the sum and the maximum of its tokens. */
  launch: { sessions: number; total: number; most: number };
  /** How many sessions have each kind of gap. */
  gaps: Partial<Record<GapKind, number>>;
  /** Events that the transcript contradicts. */
  unsent: number;
  control: ControlSummary;
  files: Record<string, FileSummary>;
  /** Each is the sorted list of the instruction files that the model had at some edit. */
  contexts: string[][];
  edits: EditSummary[];
  shellReads: EditSummary[];
  pointers: PointerSummary[];
}

/** The ways in which the model can work on a file without getting its rules. */
const FILE_USES = ['edits', 'shellReads'] as const;
export type FileUse = (typeof FILE_USES)[number];

const MAX_TRIGGERS = 20;

/** The object has no prototype, because its keys are paths and a path may be `__proto__`. */
function emptyRecord<T>(): Record<string, T> {
  return Object.create(null);
}

export function zeroUsage(): TokenUsage {
  return { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };
}

export function addCounts<K extends string>(sum: Partial<Record<K, number>>, more: Partial<Record<K, number>>): void {
  for (const key in more) sum[key] = (sum[key] ?? 0) + (more[key] ?? 0);
}

function mostFrequent(counts: Record<string, number>): Record<string, number> {
  const entries = Object.entries(counts);
  if (entries.length <= MAX_TRIGGERS) return counts;
  return Object.fromEntries(entries.sort(([a, x], [b, y]) => y - x || compareText(a, b)).slice(0, MAX_TRIGGERS));
}

/** Adds summaries up, one at a time. */
export class SummaryTotal {
  private readonly sum: SessionsSummary = {
    ...emptySourcesSummary(),
    sessions: 0,
    filesOnly: 0,
    requests: 0,
    compactions: 0,
    usage: zeroUsage(),
    models: emptyRecord(),
    launch: { sessions: 0, total: 0, most: 0 },
    gaps: {},
    unsent: 0,
    control: emptyControlSummary(),
    files: emptyRecord(),
    contexts: [],
    edits: [],
    shellReads: [],
    pointers: [],
  };
  private readonly contexts = new Map<string, number>();
  private readonly byFile = { edits: new Map<string, EditSummary>(), shellReads: new Map<string, EditSummary>() };

  add(more: Partial<SessionsSummary>): this {
    const { sum } = this;
    for (const key of ['sessions', 'filesOnly', 'requests', 'compactions', 'unsent'] as const)
      sum[key] += more[key] ?? 0;
    addCounts(sum.usage, more.usage ?? {});
    addModelSummaries(sum.models, more.models ?? {});
    if (more.control) addControlSummary(sum.control, more.control);
    addCounts(sum.gaps, more.gaps ?? {});
    const { sessions = 0, total = 0, most = 0 } = more.launch ?? {};
    addCounts(sum.launch, { sessions, total });
    sum.launch.most = Math.max(sum.launch.most, most);
    for (const [path, file] of Object.entries(more.files ?? {})) this.addFile(path, file);
    const contexts = more.contexts?.map((paths) => this.contextIndex(paths)) ?? [];
    for (const list of FILE_USES)
      for (const use of more[list] ?? []) this.addFileUse(list, { ...use, context: contexts[use.context] ?? 0 });
    if (more.pointers?.length) sum.pointers = sumPointers([...sum.pointers, ...more.pointers]);
    addSourcesSummary(sum, more);
    return this;
  }

  addFile(path: string, more: FileSummary): void {
    const zeroCounts = { loads: 0, sessions: 0, cost: 0, lost: 0, uncosted: 0 };
    const sum = this.sum.files[path] ?? { ...more, ...zeroCounts, reasons: emptyRecord(), triggers: emptyRecord() };
    this.sum.files[path] = sum;
    for (const key of ['loads', 'sessions', 'cost', 'lost', 'uncosted'] as const) sum[key] += more[key];
    addCounts(sum.reasons, more.reasons);
    addCounts(sum.triggers, more.triggers);
    if (more.first < sum.first) sum.first = more.first;
    if (more.last < sum.last) return;
    sum.last = more.last;
    sum.scope = more.scope;
    sum.tokens = more.tokens;
    sum.sha256 = more.sha256;
    sum.sizeNotes = more.sizeNotes;
  }

  contextIndex(paths: string[]): number {
    return getOrCreate(this.contexts, paths.join('\0'), () => this.sum.contexts.push(paths) - 1);
  }

  addFileUse(list: FileUse, edit: EditSummary): void {
    const key = `${edit.context} ${edit.path}`;
    const known = this.byFile[list].get(key);
    const latest = known && known.last > edit.last ? known : edit;
    this.byFile[list].set(key, { ...latest, count: edit.count + (known?.count ?? 0) });
  }

  summary(): SessionsSummary {
    for (const file of Object.values(this.sum.files)) file.triggers = mostFrequent(file.triggers);
    return { ...this.sum, edits: [...this.byFile.edits.values()], shellReads: [...this.byFile.shellReads.values()] };
  }
}

/** A session that made no request contributes only its gaps. */
export function summariseSession(session: Session): SessionsSummary {
  const { id, root, loads, requests, usage } = session;
  const relativeToRoot = (path: string): string => relativeInside(root, path);
  const compactions = session.compactions.filter(({ inherited }) => !inherited);
  const launch = launchOf(session);
  const sessions = requests > 0 || loads.length > 0 ? 1 : 0;
  const total = new SummaryTotal().add({
    ...(sessions > 0 && summariseSources(session, launch)),
    sessions,
    filesOnly: session.filesOnly ? sessions : 0,
    requests,
    usage,
    models: summariseModels(session),
    compactions: compactions.length,
    launch: launch && { sessions: 1, total: launch.total, most: launch.total },
    gaps: Object.fromEntries(session.gaps.map(({ kind }) => [kind, 1])),
    unsent: session.unsent.length,
    control: sessions > 0 ? summariseControl(session) : undefined,
    pointers: summarisePointers(session),
  });

  const lostPaths = compactions.flatMap(({ lost = [] }) => lost);
  const losses = groupBy(lostPaths, (path) => path);
  const counted = new Set<string>();
  for (const load of loads) {
    const { path, scope, tokens, sha256, at, trigger, inherited } = load;
    if (inherited && load.requests === 0) continue;
    const isFirst = addIfNew(counted, path);
    const sizeNotes = sizeNotesOf(load);
    total.addFile(relativeToRoot(path), {
      scope,
      tokens,
      sha256,
      sizeNotes: sizeNotes.length > 0 ? sizeNotes : undefined,
      first: at,
      last: at,
      loads: inherited ? 0 : 1,
      sessions: isFirst ? 1 : 0,
      cost: costOf(load),
      reasons: inherited ? {} : { [load.reason]: 1 },
      triggers: trigger && !inherited ? { [relativeToRoot(trigger)]: 1 } : {},
      lost: isFirst ? (losses.get(path)?.length ?? 0) : 0,
      uncosted: load.witnesses.includes('transcript') ? 0 : 1,
    });
  }
  const addUse = (list: FileUse, { path, had, at }: SessionEdit): void => {
    const context = total.contextIndex(had.map(relativeToRoot).sort());
    total.addFileUse(list, { path: relativeToRoot(path), context, count: 1, last: at, session: id });
  };
  for (const list of FILE_USES) for (const use of session[list]) if (!use.inherited) addUse(list, use);
  return total.summary();
}
