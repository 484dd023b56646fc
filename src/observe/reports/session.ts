import type { SourceKind } from '../../loader/context/source-kinds.js';
import { modelLimits } from '../../loader/limits.js';
import type { Ledger } from '../ledger/ledger.js';
import { readLedgerTexts, type SessionRow } from '../ledger/queries.js';
import { launchOf, type ObservedEntry, observedContext } from '../sessions/context.js';
import type { ChangeNote, Load, Session } from '../sessions/session.js';
import { summariseSources } from '../sessions/source-summary.js';
import type { ContextSnapshot } from './snapshot.js';

export interface ReportedLoad extends Load {
  /** The text as it was sent to the model. */
  text?: string;
  /** For a load that only a hook saw: the file as it was on disk, which may differ from what the model received. */
  sourceText?: string;
}

/** The main agent's first launch. `launch` counts its instruction files, and `total` everything that the set-up added. */
export interface LaunchTokens {
  launch: number;
  total: number;
  kinds: { kind: SourceKind; tokens: number }[];
  plugins: { plugin: string; tokens: number }[];
  /** The default context window of the session's model. Absent when the model is not on record. */
  window?: number;
  /** An estimate of Claude Code's own prompt, tools, skills and agents for that model. It is not in `total`. */
  builtIn?: number;
}

export interface SessionReport
  extends Omit<Session, 'loads' | 'texts' | 'builtInTexts' | 'changeNotes' | 'pointers' | 'activity'> {
  schema: 1;
  /** Present when `loads` holds only the loads that were in context at one moment. */
  at?: ContextSnapshot['at'];
  /** Present with `at`: the most tokens that were in context together. Do not add up `context` for this. */
  tokensInForce?: number;
  loads: ReportedLoad[];
  /** Every text that the set-up added, including the loads. It covers the same agents and moments as `loads`. */
  context: ObservedEntry[];
  /** Absent when the record does not show the launch. */
  tokens?: LaunchTokens;
  /** The project's latest sessions, when no session was asked for. */
  recent?: SessionRow[];
  changeNotes: (ChangeNote & { text?: string })[];
}

export function launchTokens(session: Session): LaunchTokens | undefined {
  const launch = launchOf(session);
  if (!launch) return undefined;
  const { kinds, plugins } = summariseSources(session, launch);
  const largestFirst = (groups: Record<string, { launch: number }>): [string, number][] =>
    Object.entries(groups)
      .flatMap(([key, group]): [string, number][] => (group.launch > 0 ? [[key, group.launch]] : []))
      .sort(([, a], [, b]) => b - a);
  const limits = session.model ? modelLimits(session.model, false) : undefined;
  return {
    launch: launch.files,
    total: launch.total,
    kinds: largestFirst(kinds).map(([kind, tokens]) => ({ kind: kind as SourceKind, tokens })),
    plugins: largestFirst(plugins).map(([plugin, tokens]) => ({ plugin, tokens })),
    window: limits?.window,
    builtIn: limits?.builtIn,
  };
}

function commonFields(session: Session): Omit<SessionReport, 'context'> {
  const { texts: _, builtInTexts: __, pointers: ___, activity: ____, ...fields } = session;
  return { schema: 1, ...fields, tokens: launchTokens(session) };
}

/** Reports a whole session, or one subagent's part of it. */
export function sessionReport(session: Session, agentId?: string): SessionReport {
  const ofAgent = <T extends { agentId?: string }>(items: T[]): T[] =>
    agentId ? items.filter((item) => item.agentId === agentId) : items;
  return {
    ...commonFields(session),
    context: observedContext(ofAgent(session.loads), ofAgent(session.texts)),
    invocations: ofAgent(session.invocations),
    shellReads: ofAgent(session.shellReads),
    pointerReads: ofAgent(session.pointerReads),
    prompts: ofAgent(session.prompts),
    loads: ofAgent(session.loads),
    compactions: ofAgent(session.compactions),
    edits: ofAgent(session.edits),
    commits: ofAgent(session.commits),
    changeNotes: ofAgent(session.changeNotes),
    unsent: ofAgent(session.unsent),
    omissions: session.omissions.filter(({ agent }) => !agentId || agent === agentId),
  };
}

/** The change notes that had amended the loads of one moment by then. */
export function notesInContext({ changeNotes }: Session, { at, step, loads }: ContextSnapshot): ChangeNote[] {
  return changeNotes.filter(
    (note) =>
      note.agentId === at.agentId &&
      note.step <= step &&
      loads.some((load) => load.path === note.path && load.step < note.step),
  );
}

/** Reports a session with only what was in context at one moment. */
export function snapshotReport(session: Session, snapshot: ContextSnapshot): SessionReport {
  const { at, loads, texts } = snapshot;
  const changeNotes = notesInContext(session, snapshot);
  // A prompt's snapshot covers all its requests, so it has the reads that left the context during it.
  const first = session.prompts.find(
    (each) => each.agentId === at.agentId && each.at === at.time && each.promptId === at.promptId,
  );
  const since = Math.min(first?.requested?.[0] ?? snapshot.step, snapshot.step);
  const pointerReads = session.pointerReads.filter(
    ({ agentId, step, until = Infinity }) => agentId === at.agentId && step <= snapshot.step && until > since,
  );
  const context = observedContext(loads, texts);
  return { ...commonFields(session), at, tokensInForce: snapshot.tokens, loads, context, changeNotes, pointerReads };
}

export async function withStoredTexts(ledger: Ledger, report: SessionReport): Promise<SessionReport> {
  const loadHashes = report.loads.flatMap(({ sha256, sourceSha256 }) => sha256 ?? sourceSha256 ?? []);
  const texts = await readLedgerTexts(ledger, [
    ...loadHashes,
    ...[...report.context, ...report.changeNotes].flatMap(({ sha256 }) => sha256 ?? []),
  ]);
  return {
    ...report,
    loads: report.loads.map((load) =>
      load.sha256
        ? { ...load, text: texts.get(load.sha256) }
        : { ...load, sourceText: texts.get(load.sourceSha256 ?? '') },
    ),
    context: report.context.map((entry) => ({ ...entry, text: texts.get(entry.sha256 ?? '') })),
    changeNotes: report.changeNotes.map((note) => ({ ...note, text: texts.get(note.sha256) })),
  };
}
