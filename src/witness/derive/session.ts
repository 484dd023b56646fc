import type { Line, Observation, Seen } from '../observation.js';
import type { Moment, Session } from '../session.js';
import { type LoadEvent, reconcile } from './events.js';
import { Facts } from './facts.js';
import { gapsOfAgent, gapsOfSession } from './gaps.js';
import { groupBy } from './group.js';
import { heardAlone } from './heard.js';
import { Lane, type Surroundings } from './lane.js';
import { inheritanceOf, inOrder } from './lines.js';

/** Raise it when the same observations would give another result, so that ledgers work out their summaries again. */
export const DERIVATION = 1;

const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

function isLoadEvent(event: Seen<'event'>): event is LoadEvent {
  return event.name === 'InstructionsLoaded' && event.path !== undefined;
}

/** A session that was opened and closed without a prompt reports its launch files, and sends nothing. */
function neverPrompted(events: Seen<'event'>[]): boolean {
  return events.some(({ name }) => name === 'SessionEnd') && events.every(({ promptId }) => !promptId);
}

class Derivation {
  readonly session: Session;
  private readonly around: Surroundings;
  private readonly times: [step: number, at: string][] = [];
  private main: Lane | undefined;

  constructor(id: string, observations: Observation[], facts: Facts) {
    const { project, root, cwd, home } = observations.find((each) => each.kind === 'place') ?? {};
    const prunings = observations.filter((each) => each.kind === 'pruned');
    this.around = { facts, cwd, home, clock: { now: 0 } };
    this.session = {
      ...{ id, project: project ?? (prunings[0]?.project || undefined), root, cwd, home, started: '', ended: '' },
      ...{ agents: [], requests: 0, usage: { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 } },
      ...{ prompts: [], loads: [], compactions: [], edits: [], commits: [], changeNotes: [], unsent: [], gaps: [] },
    };
    for (const { started, ended } of prunings) this.span(started, ended);
  }

  addAgent(agentId: string | undefined, observations: Observation[]): void {
    const { session } = this;
    const lines = inOrder(observations.filter((each) => 'offset' in each));
    const events = observations.filter((each) => each.kind === 'event');
    events.sort((a, b) => byText(a.at, b.at) || byText(JSON.stringify(a), JSON.stringify(b)));
    const type = [...lines, ...events].flatMap((each) => ('agentType' in each && each.agentType) || [])[0];
    // Compaction runs an agent of its own, which has no type and no transcript.
    if (agentId && !type && lines.length === 0 && !events.some(isLoadEvent)) return;
    if (agentId) session.agents.push({ id: agentId, type });
    for (const each of [...events, ...lines]) if ('client' in each) session.client = each.client ?? session.client;
    for (const { at } of events) this.span(at);

    const lane = this.play(agentId, lines);
    const isWhole = !lines.some(({ kind }) => kind === 'unreadable');
    const { alone, unsent } = reconcile(events.filter(isLoadEvent), lane, isWhole);
    const isIdle = !agentId && lines.length === 0 && neverPrompted(events);
    if (isIdle) unsent.push(...alone.splice(0).map(({ at, path, reason = 'unknown' }) => ({ at, path, reason })));
    const heard = heardAlone(alone, events, lane, this.around.facts, (at) => this.stepAt(at));

    session.requests += lane.requests;
    for (const key of ['input', 'cacheWrite', 'cacheRead', 'output'] as const) session.usage[key] += lane.usage[key];
    session.model ??= lane.model;
    session.prompts = session.prompts.concat(lane.prompts, heard.prompts);
    session.loads = session.loads.concat(lane.loads, heard.loads);
    session.compactions = session.compactions.concat(lane.compactions, heard.compactions);
    session.edits = session.edits.concat(lane.edits);
    session.commits.push(...lane.commits);
    session.changeNotes.push(...lane.changeNotes);
    session.unsent.push(...unsent);
    const isAhead = heard.compactions.length > 0 || (isWhole && heard.loads.length > 0);
    session.gaps.push(...gapsOfAgent(agentId, lines, isAhead || (lines.length === 0 && events.length > 0 && !isIdle)));
  }

  /** Puts the agents' moments into one order, by time. */
  finish(observations: Observation[]): Session {
    const { session } = this;
    const steps = new Map(
      this.times.sort(([a, x], [b, y]) => byText(x, y) || a - b).map(([step], index) => [step, index]),
    );
    const renumbered = (step: number): number => steps.get(step) ?? step;
    const { prompts, loads, compactions, edits, commits, changeNotes } = session;
    for (const moments of [prompts, loads, compactions, edits, commits, changeNotes] as Moment[][]) {
      for (const moment of moments) moment.step = renumbered(moment.step);
      moments.sort((a, b) => a.step - b.step);
    }
    for (const load of loads) if (load.until !== undefined) load.until = renumbered(load.until);
    for (const prompt of prompts)
      prompt.requested &&= [renumbered(prompt.requested[0]), renumbered(prompt.requested[1])];
    if (!session.started) for (const { at } of observations) this.span(at);
    session.gaps.push(...gapsOfSession(observations, session.requests > 0 || loads.length > 0));
    return session;
  }

  private play(agentId: string | undefined, lines: Line[]): Lane {
    const lane = new Lane(agentId, this.around);
    const fork = agentId ? undefined : inheritanceOf(lines);
    if (fork) this.session.fork = { parent: fork.parent };
    const records = lines.filter((line) => 'uuid' in line);
    if (lines[0]?.kind === 'forked' && records[0]) this.inherit(lane, records[0]);
    const own = records.find((line) => line.kind === 'prompt' && line.offset >= (fork?.end ?? 0));
    for (const line of records) {
      const isInherited = fork !== undefined && line.offset < fork.end;
      // The copies bear the id of the fork's first prompt, unless they have kept their own.
      if (isInherited && line.kind === 'prompt' && own?.kind === 'prompt' && line.promptId === own.promptId) continue;
      lane.play(line, isInherited);
      if (!isInherited) this.span(line.at);
    }
    lane.finish();
    for (const time of lane.times) this.times.push(time);
    this.main ??= lane;
    return lane;
  }

  private inherit(lane: Lane, first: Line): void {
    const { main } = this;
    const [step = 0] = main?.times.findLast(([, at]) => at <= first.at) ?? [];
    const loads = main?.loads.filter((load) => load.step <= step && (load.until ?? Infinity) > step) ?? [];
    const promptId = main?.prompts.findLast((prompt) => prompt.step <= step)?.promptId;
    lane.inherit(
      loads,
      { step, at: first.at, epoch: 0, promptId },
      first.kind === 'request' ? first.message : undefined,
    );
  }

  private stepAt(at: string): number {
    this.times.push([++this.around.clock.now, at]);
    return this.around.clock.now;
  }

  private span(from: string, to = from): void {
    const { session } = this;
    if (!session.started || from < session.started) session.started = from;
    if (to > session.ended) session.ended = to;
  }
}

/**
 * Works out what happened in a session from its observations alone, in whatever order they came.
 * @param textOf Gives a stored text by its hash.
 */
export function deriveSession(
  id: string,
  observations: Observation[],
  textOf: (sha256: string) => string | undefined,
): Session {
  const derivation = new Derivation(id, observations, new Facts(textOf));
  const agents = groupBy(observations, ({ agent }) => agent ?? '');
  for (const agent of new Set(['', ...[...agents.keys()].sort()]))
    derivation.addAgent(agent || undefined, agents.get(agent) ?? []);
  return derivation.finish(observations);
}
