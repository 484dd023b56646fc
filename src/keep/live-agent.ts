import { isSamePath, pathKey } from '../base/paths.js';
import { type ContextFile, emptyAgentContext, replayRecord, shortDigest } from '../observe/sessions/agent-context.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { loaderBundle } from '../observe/sessions/hook-project.js';
import type { RecordedToolCall, TranscriptObservation } from '../observe/sessions/observation.js';
import type * as LoaderExports from './loader-exports.js';
import type { PackedFiles } from './pack.js';
import type { AgentHistory, AgentState, AgentTracker } from './route.js';
import type { DeliverableFile } from './rule.js';
import { recordsOfAgent } from './transcript-agent.js';

/** The fields of a transcript record that a replay reads. */
type LiveRecord =
  | { kind: 'request'; message: string; calls?: RecordedToolCall[] }
  | { kind: 'result'; failed: string[] }
  | { kind: 'lazy'; files: { path: string }[] }
  | { kind: 'parcel'; files: { path: string; sha256: string }[]; named?: string[] }
  | { kind: 'mention'; path: string; restored?: true; hasText?: boolean }
  | { kind: 'compaction'; preserved: string[] };

/**
 * Tracks an agent from the mod's events, which arrive in order and without delay. Each becomes the record that the
 * transcript will have for it, so that both routes share one replay.
 */
export class LiveAgent implements AgentTracker {
  readonly id: string | undefined;
  readonly state: AgentState = { context: emptyAgentContext(), sent: [], refused: [] };
  private records: TranscriptObservation[] = [];
  /** The records from the model's latest message on. A compaction of the main agent preserves them. */
  private tail: string[] = [];
  private isMessageOver = true;
  private hasReadTranscript = false;
  /** The instruction files that the agent has ever had. */
  private readonly instructionPaths = new Set<string>();

  /** @param since When the events began. Anything earlier is read from the transcript. */
  constructor(
    private readonly call: HookCall,
    private readonly since: number,
  ) {
    this.id = call.agent;
  }

  /** Adds what happened before the events began. A fork's transcript is written only after its first prompt. */
  readEarlierRecords(call: HookCall): void {
    const { context } = this.state;
    if (this.hasReadTranscript || context.lastCompaction !== undefined) return;
    const written = recordsOfAgent(call, this.id);
    this.hasReadTranscript = written.length > 0;
    const records = written.filter(({ at }) => Date.parse(at) < this.since);
    const earlier = emptyAgentContext();
    for (const record of records)
      for (const { path } of replayRecord(earlier, record).added ?? []) this.instructionPaths.add(pathKey(path));
    // The transcript of some versions does not show whether a mod changed a text.
    for (const file of earlier.files) if (file.origin === 'lazy') file.rewrite = 'unknown';
    this.records = [...records, ...this.records];
    context.files = [...earlier.files, ...context.files];
    const isTouchedSince = (path: string): boolean => context.touches.some((touch) => touch.path === path);
    context.touches = [...earlier.touches.filter(({ path }) => !isTouchedSince(path)), ...context.touches];
  }

  noteCall(call: RecordedToolCall | undefined): void {
    if (this.isMessageOver) this.startMessage();
    this.isMessageOver = false;
    if (call) this.add({ kind: 'request', message: this.state.context.lastMessage ?? '', calls: [call] });
  }

  noteFailure(callId: string): void {
    this.add({ kind: 'result', failed: [callId] });
  }

  /** The next call belongs to a new message of the model. */
  endMessage(): void {
    this.isMessageOver = true;
  }

  /** The model has answered without a call. */
  noteAnswer(): void {
    this.startMessage();
    this.isMessageOver = true;
  }

  noteMention(path: string): void {
    this.add({ kind: 'mention', path });
  }

  /** Notes a file that Claude Code has loaded on demand. After a resume, it offers the earlier ones again. */
  noteLoad(path: string, rewrite: ContextFile['rewrite']): void {
    const find = () => this.state.context.files.find((file) => file.origin === 'lazy' && isSamePath(file.path, path));
    if (!find()) this.add({ kind: 'lazy', files: [{ path }] });
    const file = find();
    // A text that was changed earlier can be offered again in its changed form.
    if (file) file.rewrite = rewrite ?? (file.rewrite && 'replaced');
  }

  /** Notes a file that a compaction has restored in the form of a Read. */
  noteRestore(path: string, rewrite: ContextFile['rewrite']): void {
    if (this.instructionPaths.has(pathKey(path))) this.noteLoad(path, rewrite);
    else this.add({ kind: 'mention', path, restored: true, hasText: rewrite !== 'removed' });
  }

  /** Whether keep's latest copy of a file is in context, and has this text if a hash is given. */
  hasKeptCopy(path: string, sha256?: string): boolean {
    const kept = this.state.context.files.findLast((file) => file.origin === 'kept' && isSamePath(file.path, path));
    return kept !== undefined && (sha256 === undefined || kept.digest === shortDigest(sha256));
  }

  /** Forgets the copies that have left the conversation, as they do when it is rewound or a call is interrupted. */
  forgetKeptCopies(isGone: (path: string) => boolean): void {
    const { state } = this;
    state.context.files = state.context.files.filter(({ origin, path }) => origin !== 'kept' || !isGone(path));
    state.sent = state.sent.filter(({ includedText, path }) => !includedText || !isGone(path));
  }

  catchUpTo(): string | undefined {
    return this.state.context.lastMessage;
  }

  noteDelivery(files: DeliverableFile[], named: DeliverableFile[] = []): void {
    const kept = files.map(({ path, sha256 }) => ({ path, sha256 }));
    this.add({ kind: 'parcel', files: kept, named: named.map(({ path }) => path) });
  }

  beforeCompaction(): AgentHistory {
    // No event says which agent invoked a skill. The transcript has had the time of the summary's request to show it.
    const written = emptyAgentContext();
    for (const record of recordsOfAgent(this.call, this.id)) replayRecord(written, record);
    const { skills, restoredFiles } = written;
    return {
      agentContext: { ...this.state.context, skills, restoredFiles },
      includesUnsent: true,
      listReads: () => loaderBundle<typeof LoaderExports>().agentReadsIn(this.records),
    };
  }

  noteCompaction({ files, named }: Pick<PackedFiles, 'files' | 'named'>): void {
    this.add({ kind: 'compaction', preserved: this.id ? [] : this.tail });
    this.tail = [];
    this.isMessageOver = true;
    this.state.sent = [];
    this.state.refused = [];
    this.noteDelivery(files, named);
  }

  // The state is always up to date, and lives only in memory.
  catchUp(): void {}
  save(): void {}
  saveIfNeeded(): void {}

  private startMessage(): void {
    this.tail = [];
    this.add({ kind: 'request', message: `message ${this.records.length}` });
  }

  private add(record: LiveRecord): void {
    const uuid = `record ${this.records.length}`;
    if (this.state.context.lastMessage !== undefined) this.tail.push(uuid);
    this.replay({ ...record, uuid, at: new Date().toISOString() } as TranscriptObservation);
  }

  private replay(record: TranscriptObservation): void {
    this.records.push(record);
    const { added = [] } = replayRecord(this.state.context, record);
    for (const { path } of added) this.instructionPaths.add(pathKey(path));
  }
}
