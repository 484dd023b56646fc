import { LAST_STEP } from '../../observe/reports/prompt-spans.js';
import { notesInContext } from '../../observe/reports/session.js';
import {
  type ContextSnapshot,
  contextAtStep,
  idsMatchingPrefix,
  snapshotAtPrompt,
  stepAtTime,
} from '../../observe/reports/snapshot.js';
import type { ChangeNote, Load, Session, SessionText } from '../../observe/sessions/session.js';
import type { PromptChart } from './sessions-chart.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

export const MAX_FILES = 1000;

export interface SelectedPrompt {
  /** The position of the prompt among the agent's prompts. */
  index: number;
  /** The most tokens that were in context together. */
  tokens: number;
  /** Present if the link names no prompt of the transcript. The lists then hold what was in context at this time. */
  time?: string;
  /** What the gate refused, if it refused the whole prompt or `/compact`. */
  refused?: { at: string; occasion: string };
  /** True for a `/compact` that made no request on record. The lists hold what was left after it. */
  isCompactCommand?: true;
  /** `since` is the index of the prompt in which the file loaded. `isDropped` if it left the context during the prompt. */
  loads: TruncatedList<Load & { since: number; isDropped: boolean }>;
  /** The texts other than instruction files, the largest first. `tokens` includes them. */
  texts: TruncatedList<SessionText & { isDropped: boolean }>;
  notes: TruncatedList<ChangeNote>;
}

export interface PromptQuery {
  /** The start of a prompt's id. */
  at?: string;
  time?: string;
  agentId?: string;
}

export type PromptSnapshot = ContextSnapshot & { notes: ChangeNote[]; isByTime: boolean };

/**
 * Finds what was in context at the prompt whose id starts with `at`. A prompt that only a hook saw, such as a refused one,
 * is placed by its time. The default is the last prompt, or else the session's end.
 */
export function findSnapshot(session: Session, chart: PromptChart, query: PromptQuery): PromptSnapshot | undefined {
  const { at, agentId } = query;
  const ids = chart.prompts.map(({ promptId }) => promptId);
  const hookRecords = [...session.gate, ...session.governed];
  const named = at === undefined ? [] : idsMatchingPrefix(ids, at);
  const time = query.time ?? hookRecords.find(({ promptId }) => at !== undefined && promptId === at)?.at;
  if (named.length > 1 || (at !== undefined && named.length === 0 && time === undefined)) return undefined;
  const id = named[0] ?? (time === undefined ? ids.at(-1) : undefined);
  const step = time === undefined ? LAST_STEP : stepAtTime(session, time);
  const snapshot =
    id === undefined
      ? { at: { time: time ?? session.ended, promptId: at, agentId }, ...contextAtStep(session, step, agentId) }
      : snapshotAtPrompt(session, id, agentId);
  return { ...snapshot, notes: notesInContext(session, snapshot), isByTime: id === undefined && time !== undefined };
}

export function describePrompt(session: Session, chart: PromptChart, snapshot: PromptSnapshot): SelectedPrompt {
  const { at, step, loads, texts, notes, tokens, isByTime } = snapshot;
  const found = isByTime ? -1 : chart.prompts.findIndex(({ promptId }) => promptId === at.promptId);
  const hasRequest = chart.prompts[found]?.requested !== undefined;
  const refusal = session.gate.find(
    ({ action, occasion, promptId, at: time }) =>
      action === 'refused' &&
      (occasion === 'prompt' || occasion === 'compaction') &&
      (promptId === undefined ? isByTime && time === at.time : promptId === at.promptId),
  );
  const isCompacted = session.compactions.some(
    ({ trigger, promptId, agentId }) => trigger === 'manual' && promptId === at.promptId && agentId === at.agentId,
  );
  const isDropped = ({ until = Infinity }: Load | SessionText): boolean => until <= step;
  return {
    index: found < 0 ? chart.promptIndexOf(step) : found,
    tokens,
    time: isByTime ? at.time : undefined,
    refused: refusal && !hasRequest ? { at: refusal.at, occasion: refusal.occasion } : undefined,
    isCompactCommand: (found >= 0 && isCompacted && !hasRequest) || undefined,
    loads: truncateList(
      loads.map((load) => ({ ...load, since: chart.promptIndexOf(load.step), isDropped: isDropped(load) })),
      MAX_FILES,
    ),
    texts: truncateList(
      texts.toSorted((a, b) => b.tokens - a.tokens).map((text) => ({ ...text, isDropped: isDropped(text) })),
      MAX_FILES,
    ),
    notes: truncateList(notes),
  };
}
