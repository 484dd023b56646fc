import { BriefedError, invalidArgument } from '../../base/errors.js';
import { totalTokens } from '../../loader/context/entry.js';
import {
  type Load,
  loadsInContext,
  type Session,
  type SessionCommit,
  type SessionText,
  textsInContext,
} from '../sessions/session.js';
import { LAST_STEP, PromptSpans, type StepSpan } from './prompt-spans.js';
import { localTime } from './time.js';

/** The loads and other texts that were in one agent's context at one moment. */
export interface ContextSnapshot {
  at: { time: string; promptId?: string; commit?: string; agentId?: string; inferred?: true };
  /** The last step of the session that the snapshot covers. */
  step: number;
  loads: Load[];
  texts: SessionText[];
  /** The most tokens that were in context together. For a prompt with a compaction, this is less than the lists' sum. */
  tokens: number;
}

const MAX_LISTED = 10;

export function ambiguousMatchError(input: string, noun: string, candidates: string[], remedy: string): BriefedError {
  const more = candidates.length > MAX_LISTED ? ['… and more'] : [];
  const lines = [...candidates.slice(0, MAX_LISTED), ...more].map((line) => `\n  ${line.replaceAll('\n', '\\x0a')}`);
  return invalidArgument(`"${input}" matches more than one ${noun}. ${remedy}:${lines.join('')}`);
}

/** Returns the ids that start with `input`, ignoring case. An exact match is returned alone. */
export function idsMatchingPrefix(ids: string[], input: string): string[] {
  const prefix = input.toLowerCase();
  const found = [...new Set(ids)].filter((id) => id.toLowerCase().startsWith(prefix));
  const exact = found.find((id) => id.length === prefix.length);
  return exact ? [exact] : found;
}

function resolveId(session: Session, ids: string[], input: string, noun: string): string {
  const [id, ...others] = idsMatchingPrefix(ids, input);
  const listing = `briefed session ${session.id}`;
  if (!id) throw new BriefedError('not-found', `The session has no ${noun} "${input}". List them with: ${listing}`);
  if (others.length > 0) throw ambiguousMatchError(input, noun, [id, ...others], 'Give more of the id');
  return id;
}

export function resolveAgentId(session: Session, input: string): string {
  const ids = session.agents.map(({ id }) => id);
  return resolveId(session, ids, input, 'subagent');
}

/** Returns what any request of a prompt carried. For a prompt without requests, returns what was in context at its end. */
export function snapshotAtPrompt(session: Session, input: string, agentId?: string): ContextSnapshot {
  const prompts = new PromptSpans(session, agentId);
  const promptId = resolveId(session, prompts.ids, input, agentId ? "subagent's prompt" : 'prompt');
  const parts = prompts.partsOf(promptId);
  const spans = parts.map(({ span }) => span);
  // A compaction can drop a file between the tool call that loaded it and the next request.
  const wasSent = ({ requests, inherited, sha256 }: Load | SessionText): boolean =>
    requests > 0 || !!inherited || !sha256;
  const isInSpan = (load: Load | SessionText, [first, last]: StepSpan): boolean =>
    load.step <= last && (load.until ?? LAST_STEP) > first && (load.step <= first || wasSent(load));
  const wasCarried = (each: Load | SessionText): boolean =>
    each.agentId === agentId && spans.some((span) => isInSpan(each, span));
  return {
    at: { time: parts[0]?.prompt.at ?? session.started, promptId, agentId },
    step: spans.at(-1)?.[1] ?? LAST_STEP,
    loads: session.loads.filter(wasCarried),
    texts: session.texts.filter(wasCarried),
    tokens: prompts.peakTokens(promptId),
  };
}

/** A subagent has no context before its first record. Reporting an empty one would suggest that it had no instructions. */
function assertAgentStarted({ prompts, loads }: Session, step: number, time: string, agentId?: string): void {
  const own = [...prompts, ...loads].filter((each) => each.agentId === agentId);
  const [first] = own.sort((a, b) => a.step - b.step);
  if (agentId && first && first.step > step)
    throw invalidArgument(
      `Subagent ${agentId} began at ${localTime(first.at)}, after ${localTime(time)}. Ask for a later moment, or leave out --agent.`,
    );
}

export function contextAtStep(session: Session, step: number, agentId?: string): Omit<ContextSnapshot, 'at'> {
  const loads = loadsInContext(session, step, agentId);
  const texts = textsInContext(session, step, agentId);
  return { step, loads, texts, tokens: totalTokens([...loads, ...texts]) };
}

/** The last step at or before a time, or -1. */
export function stepAtTime(session: Session, time: string): number {
  const moments = [
    ...session.prompts,
    ...session.loads,
    ...session.texts,
    ...session.compactions,
    ...session.changeNotes,
  ];
  return moments.reduce((latest, each) => (each.at <= time ? Math.max(latest, each.step) : latest), -1);
}

export function snapshotAtTime(session: Session, time: string, agentId?: string): ContextSnapshot {
  const step = stepAtTime(session, time);
  if (step < 0 && time < session.started)
    throw invalidArgument(
      `${localTime(time)} is before the session began, at ${localTime(session.started)}. Give a later time.`,
    );
  assertAgentStarted(session, step, time, agentId);
  const promptId = session.prompts.findLast((each) => each.agentId === agentId && each.step <= step)?.promptId;
  return { at: { time, promptId, agentId }, ...contextAtStep(session, step, agentId) };
}

export function snapshotAtCommit(session: Session, commit: SessionCommit): ContextSnapshot {
  const { sha, step, at, promptId, agentId } = commit;
  assertAgentStarted(session, step, at, agentId);
  return { at: { time: at, promptId, commit: sha, agentId }, ...contextAtStep(session, step, agentId) };
}
