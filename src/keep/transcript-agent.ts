import { orUndefined } from '../base/or-undefined.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../base/session-state.js';
import { addContextFiles } from '../observe/sessions/agent-context.js';
import { agentStateKey, type HookCall, sleepSync } from '../observe/sessions/hook-call.js';
import { loaderBundle } from '../observe/sessions/hook-project.js';
import type { TranscriptObservation } from '../observe/sessions/observation.js';
import { type TranscriptFile, transcriptOfAgent } from '../observe/sessions/transcripts/find.js';
import {
  continueReplay,
  emptyReplay,
  REPLAY_VERSION,
  type TranscriptReplay,
} from '../observe/sessions/transcripts/replay.js';
import type * as LoaderExports from './loader-exports.js';
import type { PackedFiles } from './pack.js';
import type { AgentHistory, AgentState, AgentTracker } from './route.js';

/** Claude Code writes its transcript about ten times a second. */
const TRANSCRIPT_WAIT = { maxMs: 700, pollMs: 5, idleMs: 5000 };
/** Reading this much of a transcript again costs less than saving the state. */
const SAVE_THRESHOLD = { records: 8, bytes: 1 << 16 };

interface KeepState extends TranscriptReplay, AgentState {
  /** True after waiting for the transcript has timed out, until the transcript shows a call again. */
  isTranscriptLate?: boolean;
}

/** Reads an agent's whole transcript. The stored state holds only what every tool call needs. */
export function recordsOfAgent({ transcriptPath, home }: HookCall, agent: string | undefined): TranscriptObservation[] {
  const records: TranscriptObservation[] = [];
  const transcript = transcriptOfAgent(transcriptPath, agent);
  if (transcript) continueReplay(emptyReplay(), transcript, home, (record) => records.push(record));
  return records;
}

/** Tracks an agent for the command hooks, by replaying its transcript. The state is stored between their runs. */
export class TranscriptAgent implements AgentTracker {
  readonly state: KeepState;
  private readonly key: SessionStateKey;
  private saved: { deliveries: string; offset: number };
  private unsavedRecords = 0;
  private hasTranscript = true;

  constructor(
    private readonly call: HookCall,
    readonly id: string | undefined = call.agent,
  ) {
    this.key = { ...agentStateKey(call, 'keep'), agent: id };
    const stored = readSessionState<KeepState>(this.key);
    this.state = stored?.version === REPLAY_VERSION ? stored : { ...emptyReplay(), sent: [], refused: [] };
    this.saved = this.snapshot();
  }

  /** Replays the transcript's new records. Returns undefined if the agent has no transcript. */
  catchUp(): TranscriptFile | undefined {
    const { state, call } = this;
    const transcript = transcriptOfAgent(call.transcriptPath, this.id);
    if (!transcript) return undefined;
    const { lastCompaction } = state.context;
    const { wasReplaced } = continueReplay(state, transcript, call.home, () => this.unsavedRecords++);
    if (wasReplaced || state.context.lastCompaction !== lastCompaction) this.forgetSent();
    for (const sent of state.sent) sent.message ??= this.messageOf(sent.call);
    return transcript;
  }

  /** Waits until the transcript shows a call, and thus everything before it. Returns the id of the call's message. */
  catchUpTo(id: string): string | undefined {
    const { state, call } = this;
    for (; ; sleepSync(TRANSCRIPT_WAIT.pollMs)) {
      const transcript = this.catchUp();
      const message = this.messageOf(id);
      // A delivery whose call is still not among the latest calls belongs to some earlier message.
      if (message) {
        for (const sent of state.sent) sent.message ??= '';
        state.isTranscriptLate = undefined;
      }
      // After a long silence, nothing but the call itself can be waiting to be written.
      const isIdle = transcript && Date.now() - transcript.mtimeMs > TRANSCRIPT_WAIT.idleMs && state.sent.length === 0;
      if (message || state.isTranscriptLate || isIdle) return message;
      state.isTranscriptLate = Date.now() - call.at.getTime() > TRANSCRIPT_WAIT.maxMs || undefined;
    }
  }

  noteDelivery(): void {
    // Only the transcript shows whether it arrives.
  }

  beforeCompaction(): AgentHistory {
    this.hasTranscript = this.catchUp() !== undefined;
    const { context, sent } = this.state;
    // Without a transcript, only the files that keep has sent are known to be in context.
    if (!this.hasTranscript) addContextFiles(context, sent, 'kept');
    const listReads = () => loaderBundle<typeof LoaderExports>().agentReadsIn(recordsOfAgent(this.call, this.id));
    return { agentContext: context, listReads };
  }

  noteCompaction({ files, named }: PackedFiles): void {
    const { context } = this.state;
    if (!this.hasTranscript) {
      context.files = [];
      addContextFiles(context, files, 'kept');
      addContextFiles(context, named, 'named');
    }
    this.forgetSent();
    orUndefined(() => this.save()); // If this fails, the next hook replays the same records.
  }

  private forgetSent(): void {
    this.state.sent = [];
    this.state.refused = [];
  }

  save(): void {
    writeSessionState(this.key, this.state);
    this.saved = this.snapshot();
    this.unsavedRecords = 0;
  }

  /** Saves the state if it has changes that the transcript does not show, or that would be slow to replay. */
  saveIfNeeded(): void {
    const { deliveries, offset } = this.snapshot();
    const isSlowToReplay =
      this.unsavedRecords >= SAVE_THRESHOLD.records || Math.abs(offset - this.saved.offset) >= SAVE_THRESHOLD.bytes;
    if (isSlowToReplay || deliveries !== this.saved.deliveries) this.save();
  }

  private snapshot(): { deliveries: string; offset: number } {
    const { cursor, context: _, ...deliveries } = this.state;
    return { deliveries: JSON.stringify(deliveries), offset: cursor?.offset ?? 0 };
  }

  private messageOf(id: string): string | undefined {
    return this.state.cursor?.memory.calls?.find(([each]) => each === id)?.[1];
  }
}
