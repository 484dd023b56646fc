import { partitionPoint } from '../../../base/collections.js';
import { SHELL_TOOLS } from '../../../base/shell-tools.js';
import { AgentActivity } from '../activity.js';
import {
  addContextFiles,
  type ContextFile,
  emptyAgentContext,
  isOpenedInstruction,
  replayRecord,
} from '../agent-context.js';
import type { ObservationOf, RecordedToolCall, SentFile, TranscriptObservation } from '../observation.js';
import type {
  ChangeNote,
  Compaction,
  Load,
  LoadReason,
  SessionCommit,
  SessionEdit,
  SessionMoment,
  SessionPrompt,
} from '../session.js';
import { addCounts, zeroUsage } from '../summary.js';
import { inferImporters, inferTrigger } from './lineage.js';
import type { TextAnalyser } from './text-info.js';
import { TextTimeline } from './text-timeline.js';

export interface TimelineEnvironment {
  textAnalyser: TextAnalyser;
  cwd?: string;
  home?: string;
  /** Returns a new step for a moment at this time. Steps are renumbered by time once all agents are done. */
  stepAt(at: string): number;
}

/** The history of one agent: when each file entered and left its context, and what the agent did meanwhile. */
export class AgentTimeline {
  readonly prompts: SessionPrompt[] = [];
  readonly loads: Load[] = [];
  readonly compactions: Compaction[] = [];
  readonly edits: SessionEdit[] = [];
  readonly shellReads: SessionEdit[] = [];
  readonly otherTexts = new TextTimeline();
  readonly commits: SessionCommit[] = [];
  readonly changeNotes: ChangeNote[] = [];
  /** The moment of each record. Their times never decrease. */
  readonly moments: SessionMoment[] = [];
  readonly usage = zeroUsage();
  readonly activity: AgentActivity;
  requests = 0;
  model: string | undefined;
  /** False while more records of the latest prompt may follow. */
  isIdle = false;
  lastRequestAt = '';

  private now: SessionMoment;
  private readonly context = emptyAgentContext();
  private readonly loadsInContext = new Map<ContextFile, Load>();
  private readonly requestsAndCompactions: SessionMoment[] = [];
  private readonly seenMessages = new Set<string>();
  private readonly editsByCall = new Map<string, SessionEdit[]>();
  private readonly shellReadsByCall = new Map<string, SessionEdit[]>();
  /** The files of the latest prompt or message that can trigger an on-demand load. */
  private triggers: string[] = [];
  /** The latest compaction and the on-demand files that it dropped, until the next request shows which came back. */
  private openCompaction: { compaction: Compaction; dropped: Set<string> } | undefined;
  private launchReason: LoadReason = 'session_start';

  constructor(
    readonly agentId: string | undefined,
    private readonly environment: TimelineEnvironment,
  ) {
    this.now = { step: 0, at: '', epoch: 0, agentId };
    this.activity = new AgentActivity(agentId);
  }

  /** The time of the last record. Empty without a transcript. */
  get endsAt(): string {
    return this.now.at;
  }

  /** The time of the latest request or compaction before a step. */
  lastActivityBefore(step: number): string {
    const moments = this.requestsAndCompactions;
    return moments[partitionPoint(moments, (each) => each.step < step) - 1]?.at ?? '';
  }

  /** The prompt by which records and events are paired. A subagent has none, as it may outlive the prompt that began it. */
  pairingPromptId({ promptId }: { promptId?: string }): string | undefined {
    return this.agentId ? undefined : promptId;
  }

  replay(record: TranscriptObservation, inherited: boolean): void {
    this.advanceTo(record.at, inherited);
    if (!inherited) this.activity.addFiles(record);
    // The model made a request with the context as it was before the request's own calls.
    if (record.kind === 'request') this.addRequest(record);
    const { added = [], dropped = [] } = replayRecord(this.context, record);
    if (record.kind === 'prompt') this.addPrompt(record);
    if (record.kind === 'launch') this.addLaunchFiles(record, added);
    if (record.kind === 'lazy') this.addOnDemandFiles(record, added);
    if (record.kind === 'parcel' || record.kind === 'result')
      for (const [index, file] of (record.files ?? []).entries())
        this.addLoad(added[index], this.toLoad(file, 'reinjected', true));
    if (record.kind === 'result') this.addResult(record);
    if (record.kind === 'compaction') this.addCompaction(record, dropped);
    if (record.kind === 'compaction') this.otherTexts.compact(record.preserved, this.now.step);
    if (record.kind === 'context') this.otherTexts.add(record, this.now);
    if (record.kind === 'mention' && !record.restored) this.triggers.push(record.path);
    if (record.kind === 'change-note') this.changeNotes.push({ ...this.now, path: record.path, sha256: record.sha256 });
  }

  /** Starts a forked subagent with its parent's loads. Its first record repeats the parent's answer that started it. */
  inherit(parent: AgentTimeline, first: TranscriptObservation): void {
    const { step = -1 } = parent.moments.findLast(({ at }) => at <= first.at) ?? {};
    this.advanceTo(first.at, true);
    this.now.promptId = parent.prompts.findLast((prompt) => prompt.step <= step)?.promptId;
    for (const { until = Infinity, ...load } of parent.loads) {
      if (load.step > step || until <= step) continue;
      const [file] = addContextFiles(this.context, [load], load.lazy ? 'lazy' : 'launch');
      this.addLoad(file, { ...load, ...this.now, requests: 0 });
    }
    this.otherTexts.inherit(parent.otherTexts, step, this.now);
    if (first.kind === 'request') this.seenMessages.add(first.message);
  }

  /** Records which files the latest compaction lost. Call it after the last record too. */
  closeCompaction(): void {
    if (!this.openCompaction) return;
    const { compaction, dropped } = this.openCompaction;
    for (const { path } of this.loadsInContext.values()) dropped.delete(path);
    compaction.lost = [...dropped];
    this.openCompaction = undefined;
  }

  private advanceTo(time: string, inherited: boolean): void {
    const at = time > this.now.at ? time : this.now.at;
    this.now = { ...this.now, step: this.environment.stepAt(at), at, inherited: inherited || undefined };
    this.moments.push(this.now);
  }

  private addPrompt({ promptId, summary }: ObservationOf<'prompt'>): void {
    if (promptId === this.now.promptId) return;
    this.now.promptId = promptId;
    this.triggers = [];
    this.isIdle = false;
    // `/compact` is a prompt of its own, whose id first appears in the summary that follows the compaction.
    const compaction = summary ? this.compactions.at(-1) : undefined;
    const { step, at } = compaction ?? this.now;
    this.prompts.push({ ...this.now, step, at, promptId });
    if (!compaction) return;
    const laterLoads = this.loads.slice(partitionPoint(this.loads, (load) => load.step <= step));
    const { texts } = this.otherTexts;
    const laterTexts = texts.slice(partitionPoint(texts, (text) => text.step <= step));
    for (const moment of [compaction, ...laterLoads, ...laterTexts]) moment.promptId = promptId;
  }

  /** Each block of one message is a record of its own. Only the first counts as a request. */
  private addRequest(record: ObservationOf<'request'>): void {
    const { message, model, usage, calls = [] } = record;
    if (!this.seenMessages.has(message)) {
      this.seenMessages.add(message);
      this.triggers = [];
      this.closeCompaction();
      this.requestsAndCompactions.push(this.now);
      const { step, at, inherited } = this.now;
      this.lastRequestAt = at;
      this.activity.requestSteps.push(step);
      const prompt = this.prompts.at(-1);
      if (prompt) prompt.requested = [prompt.requested?.[0] ?? step, step];
      if (!inherited) {
        this.requests++;
        this.model = model;
        this.otherTexts.addRequest();
        for (const load of this.loadsInContext.values()) load.requests++;
        addCounts(this.usage, usage);
        this.activity.addRequest(record);
      }
    }
    for (const call of calls) this.addCall(call);
    this.isIdle = this.triggers.length === 0;
  }

  private addCall({ id, tool, reads = [], shows = [], changes = [] }: RecordedToolCall): void {
    const loadsRulesOnChange = !SHELL_TOOLS.has(tool) && tool !== 'NotebookEdit';
    for (const path of loadsRulesOnChange ? [...reads, ...changes] : reads) this.triggers.push(path);
    if (changes.length + shows.length === 0) return;
    const instructions = [...this.loadsInContext.values(), ...this.context.touches.filter(isOpenedInstruction)];
    const had = [...new Set(instructions.map(({ path }) => path))];
    const edits = changes.map((path) => ({ ...this.now, path, tool, had }));
    this.editsByCall.set(id, edits);
    for (const edit of edits) this.edits.push(edit);
    const shellReads = shows.map((path) => ({ ...this.now, path, tool, had }));
    this.shellReadsByCall.set(id, shellReads);
    for (const read of shellReads) this.shellReads.push(read);
  }

  private addResult({ failed = [], ran = [], commits = [] }: ObservationOf<'result'>): void {
    const neverRan = failed.filter((id) => !ran.includes(id));
    for (const edit of neverRan.flatMap((id) => this.editsByCall.get(id)?.splice(0).reverse() ?? []))
      this.edits.splice(this.edits.lastIndexOf(edit), 1);
    for (const read of failed.flatMap((id) => this.shellReadsByCall.get(id)?.splice(0) ?? []))
      this.shellReads.splice(this.shellReads.lastIndexOf(read), 1);
    for (const sha of commits) this.commits.push({ ...this.now, sha });
  }

  /** At a resume, the earlier text of a changed or removed file stays in the conversation, so no load ends here. */
  private addLaunchFiles({ files, changed }: ObservationOf<'launch'>, added: ContextFile[]): void {
    const { textAnalyser, home } = this.environment;
    const reason = changed ? 'session_start' : this.launchReason;
    this.launchReason = 'session_start';
    const current = changed ? [...this.loadsInContext.values()] : [];
    const earlier = current.flatMap(({ sha256, ...load }) => (sha256 ? [{ ...load, sha256 }] : []));
    for (const [index, { isImport, ...file }] of inferImporters(files, textAnalyser, home, earlier).entries())
      this.addLoad(added[index], this.toLoad(file, isImport ? 'include' : reason, false));
  }

  private addOnDemandFiles({ files, restored, raw }: ObservationOf<'lazy'>, added: ContextFile[]): void {
    const { textAnalyser, home } = this.environment;
    for (const [index, { isImport: _, ...file }] of inferImporters(files, textAnalyser, home).entries()) {
      const load = this.toLoad(file, restored ? 'restored' : onDemandReason(file), true);
      this.addLoad(added[index], { ...load, trigger: restored ? undefined : this.triggerOf(file), raw });
    }
  }

  private triggerOf(file: SentFile): string | undefined {
    const loads = file.parent ? [...this.loadsInContext.values()] : [];
    const importer = loads.findLast(({ path, lazy }) => lazy && path === file.parent);
    // The files that an automatic compaction restores trigger their rules again.
    const candidates = [...this.triggers, ...this.context.restoredFiles.map(({ path }) => path)];
    return importer?.trigger ?? inferTrigger(file, candidates, this.environment.cwd);
  }

  private addCompaction({ trigger }: ObservationOf<'compaction'>, droppedFiles: ContextFile[]): void {
    this.closeCompaction();
    const dropped = new Set<string>();
    for (const file of droppedFiles) {
      const load = this.loadsInContext.get(file);
      this.loadsInContext.delete(file);
      if (load) load.until = this.now.step;
      if (load?.lazy) dropped.add(load.path);
    }
    this.now.epoch++;
    this.launchReason = 'compact';
    const compaction = { ...this.now, trigger };
    this.compactions.push(compaction);
    this.requestsAndCompactions.push(compaction);
    this.openCompaction = { compaction, dropped };
  }

  private toLoad(file: SentFile, reason: LoadReason, lazy: boolean): Load {
    const tokens = file.crlfTokens?.v47 ?? this.environment.textAnalyser.tokens(file.sha256);
    return { ...file, reason, lazy, ...this.now, tokens, requests: 0, witnesses: ['transcript'] };
  }

  private addLoad(file: ContextFile | undefined, load: Load): void {
    this.loads.push(load);
    if (file) this.loadsInContext.set(file, load);
  }
}

function onDemandReason({ globs, parent }: SentFile): LoadReason {
  if (globs) return 'path_glob_match';
  return parent ? 'include' : 'nested_traversal';
}
