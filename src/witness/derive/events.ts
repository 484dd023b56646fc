import type { Seen } from '../observation.js';
import type { Load, Unsent } from '../session.js';
import { groupBy } from './group.js';
import type { Lane } from './lane.js';

type Event = Seen<'event'>;
export type LoadEvent = Event & { path: string };

/** How much later than its transcript record an event can be timed, on a busy machine. */
const SLACK_MS = 5000;

/** A launch event names a prompt only after compaction, and only an on-demand one names a trigger. */
export function occasionOf({ trigger, promptId, reason }: Event): 'lazy' | 'compact' | 'start' {
  if (trigger || reason === 'nested_traversal' || reason === 'path_glob_match') return 'lazy';
  return reason === 'compact' || (promptId && reason !== 'session_start') ? 'compact' : 'start';
}

function vouch(load: Load, event: Event): void {
  if (load.witnesses.includes('hook')) return;
  load.witnesses = ['hook', ...load.witnesses];
  load.reason = event.reason ?? load.reason;
  load.parent = event.parent;
  load.trigger = event.trigger ?? load.trigger;
  load.globs = event.globs ?? load.globs;
  load.sourceSha256 = event.sourceSha256;
}

const distance = (load: Load, event: Event): number => Math.abs(Date.parse(load.at) - Date.parse(event.at));

/** Pairs the events of one path, occasion and prompt with the transcript's loads. False when there is none for them. */
function pair(events: LoadEvent[], loads: Load[], lane: Lane): boolean {
  const [first] = events as [LoadEvent];
  const occasion = occasionOf(first);
  const compactedIn = (load: Load): string | undefined => lane.compactions[load.epoch - 1]?.promptId;
  const fitting = loads.filter((load) => {
    if (load.lazy !== (occasion === 'lazy') || load.reason === 'restored' || load.reason === 'reinjected') return false;
    if (occasion === 'lazy') return !first.promptId || !load.promptId || load.promptId === first.promptId;
    return occasion === 'start' || (load.epoch > 0 && [compactedIn(load), load.promptId].includes(first.promptId));
  });
  const open = fitting.filter(({ witnesses, inherited }) => !inherited && !witnesses.includes('hook'));
  if (occasion !== 'start') {
    // Two compactions in one prompt give equal events, and times are too coarse to tell them apart, but order does.
    for (const heard of groupBy(events, ({ via }) => via).values())
      for (const [index, load] of open.slice(0, heard.length).entries()) vouch(load, heard[index] as Event);
    return fitting.length > 0;
  }
  // Every resume reports every launch file, so a load goes with the nearest event that did not come well after it.
  const left = new Set(events);
  for (const load of open) {
    const earlier = [...left].filter(({ at }) => Date.parse(at) <= Date.parse(load.at) + SLACK_MS);
    const nearest = earlier.sort((a, b) => distance(load, a) - distance(load, b))[0];
    if (nearest && left.delete(nearest)) vouch(load, nearest);
  }
  return fitting.length > 0;
}

/** Whether the transcript reaches far enough to have shown the load. */
function isCovered(event: Event, lane: Lane): boolean {
  const end = lane.times.at(-1)?.[1];
  if (!end) return false;
  const index = lane.prompts.findIndex(({ promptId }) => promptId === event.promptId);
  if (index >= 0) return index < lane.prompts.length - 1 || lane.isAtRest;
  return event.promptId ? end > event.at : Date.parse(end) + SLACK_MS >= Date.parse(event.at);
}

export interface Reconciled {
  /** The events that the transcript does not reach. */
  alone: LoadEvent[];
  unsent: Unsent[];
}

/** Adds the hook as a witness to the transcript's loads. `isWhole` is false when a record could not be read. */
export function reconcile(events: LoadEvent[], lane: Lane, isWhole: boolean): Reconciled {
  const result: Reconciled = { alone: [], unsent: [] };
  const loadsOf = groupBy(lane.loads, ({ path }) => path);
  const groups = [...groupBy(events, (event) => [occasionOf(event), event.promptId, event.path].join('\0')).values()];
  // The loads after a compaction go to its own events first. Any that are left came with a resume.
  const isStart = ([event]: LoadEvent[]): number => Number(event && occasionOf(event) === 'start');
  for (const group of groups.sort((a, b) => isStart(a) - isStart(b))) {
    const [{ at, path, reason = 'unknown', promptId, agent }] = group as [LoadEvent];
    const isPaired = pair(group, loadsOf.get(path) ?? [], lane);
    const beyond = group.filter((event) => !isCovered(event, lane));
    if (isPaired) {
      const texts = new Set(loadsOf.get(path)?.map(({ sourceSha256 }) => sourceSha256));
      result.alone.push(
        ...beyond.filter(({ sourceSha256 }) => isStart(group) && !texts.has(sourceSha256) && !texts.has(undefined)),
      );
    } else if (isWhole && beyond.length === 0) result.unsent.push({ at, path, reason, promptId, agentId: agent });
    else result.alone.push(...group);
  }
  return result;
}
