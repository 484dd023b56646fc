import { isSamePath } from '../../base/paths.js';
import { SHELL_TOOLS } from '../../base/shell-tools.js';
import type { ObservationOf, TranscriptObservation } from './observation.js';

// Replays a transcript into what one agent has in its context. Keep, the gate and the derivation of sessions all use it.
// Times are in milliseconds.

/** One copy of an instruction file in the context. A file that was sent twice has two. */
export interface ContextFile {
  path: string;
  /** `lazy` is loaded on demand, `kept` is sent by keep, and `named` is a file that keep only told the model to read. */
  origin: 'launch' | 'lazy' | 'kept' | 'named';
  /** The id and the time of the record that holds it. */
  uuid: string;
  at: number;
  /** The id of the model's message that it followed. */
  afterMessage?: string;
  /** For a `kept` file, the short hash of its text. The label proves nothing, since any hook or tool can print it. */
  digest?: string;
  /** What the mod did to a `lazy` file. Claude Code does not restore the text of a file that a mod has changed. */
  rewrite?: 'replaced' | 'removed' | 'unknown';
}

/** A file that the model read or changed. */
export interface TouchedFile {
  path: string;
  at: number;
  /** When the model last saw its content, if that was since the last compaction. Claude Code may restore such a file. */
  openedAt?: number;
  /** When the model last changed it, or tried to. */
  changedAt?: number;
}

export interface InvokedSkill {
  path: string;
  length: number;
  at: number;
  /** When Claude Code first restored it after a compaction. */
  restoredAt?: number;
}

/** Hooks store this as JSON. Raise `REPLAY_VERSION` when its shape or its meaning changes. */
export interface AgentContext {
  files: ContextFile[];
  /** Oldest first, as are the skills. */
  touches: TouchedFile[];
  skills: InvokedSkill[];
  /** The files other than instructions that the last compaction restored. The next one may restore them again. */
  restoredFiles: { path: string; at: number }[];
  /** The id of the model's latest message since the last compaction. */
  lastMessage?: string;
  /** The latest calls that failed or were refused. */
  failedCalls: string[];
  /** The files that the latest calls opened, each with its earlier `openedAt`, which applies again if the call fails. */
  recentOpens: { call: string; path: string; openedAt?: number }[];
  /** The id of the latest compaction's record. */
  lastCompaction?: string;
}

/** What one record did to the context. `added` is in the order of the record's own `files`. */
export interface ContextChange {
  added?: ContextFile[];
  dropped?: ContextFile[];
}

/** These keep the stored state of a long session small. */
const LIMITS = { touches: 400, failedCalls: 20, recentOpens: 40 };
const INSTRUCTION_PATH = /(?:CLAUDE|AGENTS|[\\/]rules[\\/]).*\.md$/;

export function emptyAgentContext(): AgentContext {
  return { files: [], touches: [], skills: [], restoredFiles: [], failedCalls: [], recentOpens: [] };
}

export function replayRecord(context: AgentContext, record: TranscriptObservation): ContextChange {
  const at = Date.parse(record.at);
  switch (record.kind) {
    case 'launch':
    case 'lazy':
      return { added: addContextFiles(context, record.files, record.kind, at, record.uuid) };
    case 'parcel':
      addContextFiles(context, record.named?.map((path) => ({ path })) ?? [], 'named', at, record.uuid);
      return { added: addContextFiles(context, record.files, 'kept', at, record.uuid) };
    case 'result':
      undoFailedCalls(context, record.failed ?? []);
      return { added: addContextFiles(context, record.files ?? [], 'kept', at, record.uuid) };
    case 'compaction':
      return { dropped: compact(context, record) };
    case 'request':
      // Only earlier messages' entries are dropped, because any call of the current message can still fail.
      if (record.message !== context.lastMessage) context.recentOpens = context.recentOpens.slice(-LIMITS.recentOpens);
      context.lastMessage = record.message;
      for (const { id, tool, reads = [], changes = [] } of record.calls ?? []) {
        for (const path of reads) touchFile(context, { path, at, openedAt: at }, id);
        // A shell command changes a file without showing it to the model.
        for (const path of changes)
          touchFile(context, { path, at, changedAt: at, openedAt: SHELL_TOOLS.has(tool) ? undefined : at }, id);
      }
      break;
    case 'mention':
      if (record.restored) context.restoredFiles.push({ path: record.path, at });
      else touchFile(context, { path: record.path, at, openedAt: at });
      break;
    case 'skills':
      addSkills(context, record, at);
  }
  return {};
}

/** Omit `uuid` for files that no record shows. The next compaction drops those. */
export function addContextFiles(
  context: AgentContext,
  files: { path: string; sha256?: string }[],
  origin: ContextFile['origin'],
  at = 0,
  uuid = '',
): ContextFile[] {
  const added = files.map(({ path, sha256 }) => {
    const digest = origin === 'kept' && sha256 ? shortDigest(sha256) : undefined;
    return { path, origin, uuid, at, afterMessage: context.lastMessage, digest };
  });
  for (const file of added) context.files.push(file);
  return added;
}

/**
 * Whether the model has a file's text, because it was sent or because the model opened the file itself.
 * @param digest The short hash of the current text. With it, a different text that keep sent does not count.
 */
export function hasFileInContext({ files, touches }: AgentContext, path: string, digest?: string): boolean {
  const copies = files.filter((file) => isSamePath(file.path, path));
  const kept = copies.findLast(({ origin }) => origin === 'kept');
  if (kept && (!digest || !kept.digest || kept.digest === digest)) return true;
  if (copies.some(({ origin, rewrite }) => origin === 'launch' || (origin === 'lazy' && rewrite !== 'removed')))
    return true;
  return touches.some((touch) => isSamePath(touch.path, path) && touch.openedAt !== undefined);
}

export function isOpenedInstruction({ path, openedAt }: TouchedFile): boolean {
  return openedAt !== undefined && path.endsWith('.md') && INSTRUCTION_PATH.test(path);
}

export function shortDigest(sha256: string): string {
  return sha256.slice(0, 12);
}

function touchFile({ touches, recentOpens }: AgentContext, touch: TouchedFile, call?: string): void {
  const index = touches.findLastIndex(({ path }) => path === touch.path);
  const [earlier] = index < 0 ? [] : touches.splice(index, 1);
  touches.push({
    ...touch,
    openedAt: touch.openedAt ?? earlier?.openedAt,
    changedAt: touch.changedAt ?? earlier?.changedAt,
  });
  if (touches.length > LIMITS.touches) {
    const oldest = touches.findIndex((each) => !isOpenedInstruction(each));
    if (oldest >= 0) touches.splice(oldest, 1);
  }
  if (call && touch.openedAt !== undefined) recentOpens.push({ call, path: touch.path, openedAt: earlier?.openedAt });
}

/** A call that failed or was refused does not count as having shown its files to the model. */
function undoFailedCalls(context: AgentContext, calls: string[]): void {
  const { recentOpens, touches } = context;
  context.failedCalls = [...context.failedCalls, ...calls].slice(-LIMITS.failedCalls);
  for (const failed of recentOpens.filter(({ call }) => calls.includes(call))) {
    const index = recentOpens.indexOf(failed);
    recentOpens.splice(index, 1);
    // If a later call opened the file too, its own failure must go back to the time before both calls.
    const next = [...recentOpens.slice(index), ...touches].find(({ path }) => path === failed.path);
    if (next) next.openedAt = failed.openedAt;
  }
}

function addSkills(context: AgentContext, { skills, restored }: ObservationOf<'skills'>, at: number): void {
  // Claude Code restores the newest skill first.
  for (const { path, length } of restored ? skills.toReversed() : skills) {
    const known = context.skills.find((skill) => skill.path === path);
    if (restored && known) known.restoredAt ??= at;
    else {
      const others = context.skills.filter((skill) => skill !== known);
      context.skills = [...others, { path, length, at, restoredAt: restored ? at : undefined }];
    }
  }
}

/** Returns the files that leave the context. */
function compact(context: AgentContext, { uuid, preserved }: ObservationOf<'compaction'>): ContextFile[] {
  // Claude Code 2.1.300 can write the same record twice.
  if (uuid === context.lastCompaction) return [];
  const dropped = context.files.filter((file) => !preserved.includes(file.uuid));
  context.files = context.files.filter((file) => preserved.includes(file.uuid));
  for (const touch of context.touches) touch.openedAt = undefined;
  context.restoredFiles = [];
  context.recentOpens = [];
  context.lastMessage = undefined;
  context.lastCompaction = uuid;
  return dropped;
}
