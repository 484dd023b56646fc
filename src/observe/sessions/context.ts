import { sumBy } from '../../base/collections.js';
import { type ContextEntry, totalTokens } from '../../loader/context/entry.js';
import type { SourceKind } from '../../loader/context/source-kinds.js';
import type { InstructionKind } from '../../loader/types.js';
import type { Load, Session, SessionMoment, SessionText } from './session.js';

/** One text of any kind entering one agent's context. An instruction file also has a `Load`, with more details. */
export interface ObservedEntry
  extends SessionMoment,
    Omit<ContextEntry, 'scope'>,
    Pick<SessionText, 'scope' | 'requests' | 'until' | 'tokenizer' | 'rewritten' | 'commandSha256' | 'reads'> {
  /** Absent for a file that only a hook saw. */
  sha256?: string;
  /** Absent for an instruction file. */
  bytes?: number;
  reason?: string;
}

/** The size of the main agent's first launch. `files` is the part that instruction files make up. */
export interface ObservedLaunchContext {
  files: number;
  total: number;
  loads: Load[];
  texts: SessionText[];
}

export function kindOfLoad({ path, scope, parent, reason }: Load): InstructionKind {
  if (scope === 'AutoMem') return 'auto-memory';
  if (parent !== undefined || reason === 'include') return 'import';
  if (path.startsWith('<')) return 'managed-setting';
  if (/[\\/]\.claude[\\/]rules[\\/]/.test(path)) return 'rule';
  if (/[\\/]AGENTS\.md$/.test(path)) return 'agents-md';
  if (/[\\/]CLAUDE(?:\.local)?\.md$/.test(path)) return 'claude-md';
  return /[\\/]rules[\\/]/.test(path) ? 'rule' : 'import';
}

/** An agent's memory is recorded apart from its body, and is shown as part of its prompt, as `explain` does. */
export function kindOfText({ kind }: SessionText): SourceKind {
  return kind === 'auto-memory' ? 'agent' : kind;
}

function entryOfLoad(load: Load): ObservedEntry {
  const { path, scope, trigger, reason, sha256, step, at, epoch, promptId, agentId, inherited, requests, until } = load;
  const tokens = (sha256 ?? load.sourceSha256) ? load.tokens : null;
  const moment = { step, at, epoch, promptId, agentId, inherited };
  return {
    kind: kindOfLoad(load),
    path,
    scope,
    tokens,
    tokenizer: load.tokenizer,
    trigger,
    reason,
    sha256,
    ...moment,
    requests,
    until,
  };
}

/** Merges instruction files and other texts into one list, in the order of the transcript. */
export function observedContext(loads: Load[], texts: SessionText[]): ObservedEntry[] {
  return [...loads.map(entryOfLoad), ...texts.map((text) => ({ ...text, kind: kindOfText(text) }))].sort(
    (a, b) => a.step - b.step,
  );
}

/** A skill that the first prompt invokes is not part of the launch. Nor is what a fork's parent gathered as it ran. */
function isLaunchText({ kind, name, inherited }: SessionText): boolean {
  const isGathered = kind === 'unknown' || (kind === 'hook-output' && name !== 'SessionStart');
  return kind !== 'skill' && !(inherited && isGathered);
}

/** What the main agent's first request carried. Undefined when no transcript or file on disk shows the launch files. */
export function launchOf(session: Session): ObservedLaunchContext | undefined {
  const { requests, prompts, gaps } = session;
  const main = session.loads.filter(({ agentId, lazy }) => !agentId && !lazy);
  const isUnrecorded = gaps.some(({ kind }) => kind === 'no-launch');
  const first = prompts.find(({ agentId, inherited, requested }) => !agentId && !inherited && requested)
    ?.requested?.[0];
  const isInFirstRequest = ({ step, until = Infinity }: Load | SessionText): boolean =>
    first !== undefined && step <= first && until > first;
  const loads =
    first === undefined || isUnrecorded
      ? [...new Map(main.flatMap((load) => (load.epoch === 0 ? [[load.path, load]] : []))).values()]
      : main.filter(isInFirstRequest);
  const isKnown =
    loads.length > 0 ? loads.every((load) => load.sha256 ?? load.sourceSha256) : requests > 0 && !isUnrecorded;
  if (!isKnown) return undefined;
  const texts = session.texts.filter((text) => !text.agentId && isInFirstRequest(text) && isLaunchText(text));
  const files = sumBy(loads, ({ tokens }) => tokens);
  return { files, total: files + totalTokens(texts), loads, texts };
}
