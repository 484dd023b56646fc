import { compareText, groupBy } from '../../../base/collections.js';
import type { Observation, ObservationOf, TextInfo, TranscriptObservation } from '../observation.js';
import { addPointers, type RecordMoments } from '../pointers/derive.js';
import { restoreHome } from '../privacy/home.js';
import type { Session, SessionMoment } from '../session.js';
import { addCounts, zeroUsage } from '../summary.js';
import type { TextLookup } from '../texts.js';
import { resolveAgentCopies } from './agent-copies.js';
import { addControls, modStartTimes } from './controls.js';
import { correctTranscript } from './correct-transcript.js';
import { type HookEvent, isCompactionEvent, TranscriptCoverage } from './coverage.js';
import { type LoadEvent, loadOccasionOf, reconcileEvents } from './events.js';
import { gapsOfAgent, gapsOfSession, isLaunchUnrecorded, NO_LAUNCH_GAP } from './gaps.js';
import { loadsFromHookEvents } from './hook-only-loads.js';
import { invocationsIn, nameForkedSkills, shareOrigins } from './origins.js';
import { forkInheritanceOf, inTranscriptOrder } from './record-order.js';
import { markReplacements, type RecordedRewrite, removedFileTest, rewritesIn } from './rewrites.js';
import { ranOnWindows, withOneSpelling } from './spellings.js';
import { TextAnalyser } from './text-info.js';
import type { SkillCall } from './text-timeline.js';
import { AgentTimeline, type TimelineEnvironment } from './timeline.js';
import { countTokensByModel } from './token-counts.js';

/** Raise this when the same observations would give a different session, so that ledgers rebuild their summaries. */
export const DERIVATION_VERSION = 11;

function isLoadEvent(event: HookEvent): event is LoadEvent {
  return event.name === 'InstructionsLoaded' && event.path !== undefined;
}

/** Turns a delivery by keep into one event for each file, like the events of Claude Code's hook. */
function deliveryAsEvents({ files, occasion: _, ...common }: ObservationOf<'delivery'>): HookEvent[] {
  return files.map((file) => ({ ...common, ...file, kind: 'event', name: 'InstructionsLoaded', reason: 'reinjected' }));
}

function uniqueInTimeOrder<T extends Observation>(observations: T[]): T[] {
  const byKey = new Map(observations.map((each) => [each.at + JSON.stringify(each), each]));
  return [...byKey].sort(([a], [b]) => compareText(a, b)).map(([, each]) => each);
}

function hookEventsIn(observations: Observation[]): HookEvent[] {
  const events = observations.filter((each) => each.kind === 'event');
  const deliveries = observations.filter((each) => each.kind === 'delivery');
  return uniqueInTimeOrder([...events, ...deliveries.flatMap(deliveryAsEvents)]);
}

/** The times of a subagent's compactions, if no hook event attributes a compaction to that subagent. */
function unattributedCompactionTimes(observations: Observation[]): string[] {
  if (observations.some((each) => each.kind === 'event' && isCompactionEvent(each))) return [];
  return [...new Set(observations.flatMap(({ kind, at }) => (kind === 'compaction' ? [at] : [])))].sort();
}

/** A subagent that runs a skill has no prompt record, so only its body names its type. */
function agentTypeIn(observations: Observation[]): string | undefined {
  const types = observations.flatMap((each) => {
    if (each.kind === 'context') return each.entries.find(({ kind }) => kind === 'agent')?.name ?? [];
    return ('agentType' in each && each.agentType) || [];
  });
  return types[0];
}

/** Whether the first request's records were read by an extractor that looks for more than instruction files. */
function hasAllTexts(records: TranscriptObservation[]): boolean {
  const first = records.find(({ kind }) => kind === 'request' || kind === 'context') ?? records[0];
  return first !== undefined && first.extractor > 1;
}

function withoutKindAndSession<T extends Observation>({ kind, session, ...rest }: T): Omit<T, 'kind' | 'session'> {
  return rest;
}

/** `push(...list)` overflows the stack on a long list. */
function append<T>(to: T[], ...lists: T[][]): void {
  for (const list of lists) for (const item of list) to.push(item);
}

class SessionBuilder {
  readonly session: Session;
  private readonly environment: TimelineEnvironment;
  /** The time of each step. A step is an index into this list until `finish` renumbers it. */
  private readonly stepTimes: string[] = [];
  private readonly skillCalls: SkillCall[] = [];
  private readonly recordMoments: RecordMoments[] = [];
  private readonly controls: ObservationOf<'control'>[];
  private readonly rewrites: RecordedRewrite[];
  private mainTimeline: AgentTimeline | undefined;

  constructor(id: string, observations: Observation[], textAnalyser: TextAnalyser) {
    const { project, aliases, root, cwd, home, realHome, realClaudeDir } =
      observations.find((each) => each.kind === 'place') ?? {};
    const prunings = observations.filter((each) => each.kind === 'pruned');
    this.controls = uniqueInTimeOrder(observations.filter((each) => each.kind === 'control'));
    const byMod = uniqueInTimeOrder(observations.filter(({ kind }) => kind === 'gate' || kind === 'omission'));
    const transcribed = new Set(observations.flatMap((each) => ('offset' in each ? [each.agent] : [])));
    this.rewrites = rewritesIn(byMod).map((each) => ({ ...each, isOfCompaction: !transcribed.has(each.agent) }));
    this.environment = { textAnalyser, cwd, home, stepAt: (at) => this.stepTimes.push(at) - 1 };
    this.session = {
      id,
      // An entry that arrives after a pruning cannot move the session to another project.
      project: prunings.find((each) => each.project)?.project ?? project,
      root,
      cwd,
      home,
      started: '',
      ended: '',
      aliases,
      realHome,
      realClaudeDir,
      agents: [],
      requests: 0,
      usage: zeroUsage(),
      activity: [],
      prompts: [],
      loads: [],
      texts: [],
      builtInTexts: [],
      invocations: [],
      compactions: [],
      edits: [],
      shellReads: [],
      pointers: [],
      pointerReads: [],
      commits: [],
      changeNotes: [],
      unsent: [],
      gaps: [],
      ...(prunings.length > 0 && { prunings: prunings.map(({ at, audited }) => ({ at, audited })) }),
      governed: uniqueInTimeOrder(observations.filter((each) => each.kind === 'governed')).map(withoutKindAndSession),
      gate: uniqueInTimeOrder(observations.filter((each) => each.kind === 'gate')).map(withoutKindAndSession),
      controls: [],
      omissions: uniqueInTimeOrder(observations.filter((each) => each.kind === 'omission')).map(withoutKindAndSession),
      inventories: uniqueInTimeOrder(observations.filter((each) => each.kind === 'inventory')).map(
        withoutKindAndSession,
      ),
    };
    for (const { started, ended } of prunings) this.extendSpan(started, ended);
  }

  addAgent(agentId: string | undefined, observations: Observation[], unattributed: string[] = []): void {
    const { session } = this;
    const records = inTranscriptOrder(observations.filter((each) => 'offset' in each));
    const events = hookEventsIn(observations);
    const type = agentTypeIn([...records, ...events]);
    // Compaction runs an agent of its own, which has no type and no transcript.
    if (agentId && !type && records.length === 0 && !events.some(isLoadEvent)) return;
    if (agentId) session.agents.push({ id: agentId, type });
    for (const each of [...events, ...records]) if ('client' in each) session.client = each.client ?? session.client;
    for (const { at } of events) this.extendSpan(at);

    const timeline = this.replayTranscript(agentId, records);
    const isReadable = !records.some(({ kind }) => kind === 'unreadable');
    const refused = session.gate.filter(({ action, occasion }) => action === 'refused' && occasion === 'prompt');
    const coverage = new TranscriptCoverage(events, timeline, unattributed, refused);
    if (!agentId && isLaunchUnrecorded(records, forkInheritanceOf(records)?.end)) session.gaps.push(NO_LAUNCH_GAP);
    const lacksLaunch = session.gaps.includes(NO_LAUNCH_GAP);
    const isLaunchEvent = (event: HookEvent): boolean => ['start', 'compact'].includes(loadOccasionOf(event));
    const wouldShow = (event: HookEvent): boolean => isReadable && !(lacksLaunch && isLaunchEvent(event));
    const { uncovered, unsent } = reconcileEvents(events.filter(isLoadEvent), timeline, coverage, wouldShow);
    // Claude Code reports a file even if the mod then removes it.
    const isRemoved = removedFileTest(this.rewrites, agentId);
    const mayBeSent = uncovered.filter(({ path }) => !isRemoved(path));
    const hookOnly = loadsFromHookEvents(mayBeSent, events, timeline, coverage, this.environment);

    session.requests += timeline.requests;
    addCounts(session.usage, timeline.usage);
    session.activity.push(timeline.activity);
    session.model ??= timeline.model;
    append(session.prompts, timeline.prompts, hookOnly.prompts);
    append(session.loads, timeline.loads, hookOnly.loads);
    append(session.compactions, timeline.compactions, hookOnly.compactions);
    append(session.edits, timeline.edits);
    append(session.shellReads, timeline.shellReads);
    append(session.texts, timeline.otherTexts.texts);
    append(this.skillCalls, timeline.otherTexts.skillCalls);
    append(session.commits, timeline.commits);
    append(session.changeNotes, timeline.changeNotes);
    append(
      session.unsent,
      unsent.filter(({ path }) => !isRemoved(path)),
    );
    for (const text of timeline.otherTexts.texts) text.until ??= hookOnly.compactions[0]?.step;
    if (!agentId && !hasAllTexts(records)) session.filesOnly = true;
    const hasLaterLoads = hookOnly.loads.some(({ lazy }) => lazy || !lacksLaunch);
    const isAhead = hookOnly.compactions.length > 0 || (isReadable && (coverage.isBehind || hasLaterLoads));
    const isMissing = records.length === 0 && events.some((event) => !coverage.isUnprompted(event));
    session.gaps.push(...gapsOfAgent(agentId, records, isAhead || isMissing));
  }

  /** Renumbers the steps of all agents into one sequence, in order of time. */
  finish(observations: Observation[]): Session {
    const { session } = this;
    markReplacements(session, this.rewrites);
    addControls(session, this.controls);
    resolveAgentCopies(session);
    countTokensByModel(session, this.recordMoments, this.environment.textAnalyser);
    addPointers(session, this.recordMoments, this.environment.textAnalyser);
    const inTimeOrder = [...this.stepTimes.entries()].sort(([, a], [, b]) => compareText(a, b));
    const steps = new Map(inTimeOrder.map(([step], index) => [step, index]));
    const renumbered = (step: number): number => steps.get(step) ?? step;
    const { prompts, loads, texts, compactions, edits, shellReads, commits, changeNotes, pointerReads } = session;
    const lists: SessionMoment[][] = [prompts, loads, texts, compactions, edits, shellReads, commits, changeNotes];
    for (const moments of [...lists, pointerReads]) {
      for (const moment of moments) moment.step = renumbered(moment.step);
      moments.sort((a, b) => a.step - b.step);
    }
    for (const each of [...loads, ...texts, ...pointerReads])
      if (each.until !== undefined) each.until = renumbered(each.until);
    nameForkedSkills(texts, this.skillCalls);
    shareOrigins(texts);
    session.invocations = invocationsIn(session, texts);
    session.texts = texts.filter(({ builtIn }) => !builtIn);
    session.builtInTexts = texts.filter(({ builtIn }) => builtIn);
    for (const prompt of prompts)
      prompt.requested &&= [renumbered(prompt.requested[0]), renumbered(prompt.requested[1])];
    for (const agent of session.activity) agent.requestSteps = agent.requestSteps.map(renumbered);
    if (!session.started) for (const { kind, at } of observations) if (kind !== 'inventory') this.extendSpan(at);
    session.gaps.push(...gapsOfSession(observations, session.requests > 0 || loads.length > 0));
    return session;
  }

  private replayTranscript(agentId: string | undefined, records: TranscriptObservation[]): AgentTimeline {
    const timeline = new AgentTimeline(agentId, this.environment);
    const fork = agentId ? undefined : forkInheritanceOf(records);
    if (fork) this.session.fork = { parent: fork.parent };
    const byMod = { rewrites: this.rewrites, modStarts: modStartTimes(this.controls) };
    const conversation = correctTranscript(records, agentId, byMod, fork?.end).filter((record) => 'uuid' in record);
    if (records[0]?.kind === 'forked' && conversation[0])
      timeline.inherit(this.mainTimeline ?? timeline, conversation[0]);
    const prompts = records.filter((record) => record.kind === 'prompt');
    const ownPromptId = prompts.find(({ offset }) => offset >= (fork?.end ?? 0))?.promptId;
    const moments: RecordMoments = new Map();
    this.recordMoments.push(moments);
    for (const record of conversation) {
      const isInherited = fork !== undefined && record.offset < fork.end;
      // In older versions, the copied prompts have the id of the fork's own first prompt.
      if (isInherited && record.kind === 'prompt' && record.promptId === ownPromptId) continue;
      timeline.replay(record, isInherited);
      moments.set(record, timeline.moments.at(-1) as SessionMoment);
      if (!isInherited) this.extendSpan(record.at);
    }
    timeline.closeCompaction();
    timeline.otherTexts.finish();
    this.mainTimeline ??= timeline;
    return timeline;
  }

  private extendSpan(from: string, to = from): void {
    const { session } = this;
    if (!session.started || from < session.started) session.started = from;
    if (to > session.ended) session.ended = to;
  }
}

/** Moves the `textInfo` of all observations into one list without duplicates. */
function splitTextInfo(stored: Observation[]): { observations: Observation[]; textInfo: TextInfo[] } {
  const found = new Map<string, TextInfo>();
  const observations = stored.map((observation) => {
    if (!observation.textInfo || observation.kind === 'manifest') return observation;
    const { textInfo, ...rest } = observation;
    for (const info of textInfo) found.set(JSON.stringify(info), info);
    return rest;
  });
  return { observations, textInfo: [...found].sort(([a], [b]) => compareText(a, b)).map(([, info]) => info) };
}

/** Works out what happened in a session from its observations alone, in whatever order they came. */
export function deriveSession(id: string, stored: Observation[], textOf: TextLookup): Session {
  const isWindows = ranOnWindows(stored);
  const restored = restoreHome(stored, textOf);
  const { observations, textInfo } = splitTextInfo(isWindows ? withOneSpelling(restored) : restored);
  const builder = new SessionBuilder(id, observations, new TextAnalyser(textOf, textInfo));
  if (isWindows) builder.session.isWindows = true;
  if (textInfo.length > 0) builder.session.textInfo = textInfo;
  const agents = groupBy(observations, ({ agent }) => agent ?? '');
  const subagents = [...agents].filter(([agent]) => agent).sort(([a], [b]) => compareText(a, b));
  const unattributed = subagents.flatMap(([, own]) => unattributedCompactionTimes(own));
  builder.addAgent(undefined, agents.get('') ?? [], unattributed);
  for (const [agent, own] of subagents) builder.addAgent(agent, own);
  return builder.finish(observations);
}
