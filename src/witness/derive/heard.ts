import type { Seen } from '../observation.js';
import type { Compaction, Load, Prompt } from '../session.js';
import { type LoadEvent, occasionOf } from './events.js';
import type { Facts } from './facts.js';
import { groupBy } from './group.js';
import type { Lane } from './lane.js';

type Event = Seen<'event'>;

/** The times of an agent's compactions by its hooks. Each kind of event from each entry tells of every one. */
function compactionEvents(events: Event[]): Event[] {
  const told = events.filter(
    ({ name, reason }) => name === 'PostCompact' || (name === 'SessionStart' && reason === 'compact'),
  );
  return [...groupBy(told, ({ name, via }) => `${name} ${via}`).values()].sort((a, b) => b.length - a.length)[0] ?? [];
}

export interface Heard {
  loads: Load[];
  compactions: Compaction[];
  prompts: Prompt[];
}

/** What the hooks alone tell of the time after the transcript's end, which without a transcript is all of it. */
export function heardAlone(
  alone: LoadEvent[],
  events: Event[],
  lane: Lane,
  facts: Facts,
  stepAt: (at: string) => number,
): Heard {
  const { agentId } = lane;
  const end = lane.times.at(-1)?.[1] ?? '';
  const seenPrompts = new Set(lane.prompts.map(({ promptId }) => promptId));
  const isLater = ({ at, promptId }: Event): boolean => at > end && !(promptId && seenPrompts.has(promptId));
  const compactions = compactionEvents(events)
    .filter(isLater)
    .map(({ at, promptId, name, reason }, index): Compaction => {
      const trigger = (name === 'PostCompact' && reason) || 'unknown';
      return { step: stepAt(at), at, epoch: lane.compactions.length + index + 1, promptId, agentId, trigger };
    });
  const epochAt = (at: string): number => [...lane.compactions, ...compactions].filter((each) => each.at <= at).length;
  const prompts = [...groupBy(events.filter(isLater), ({ promptId }) => promptId)].flatMap(([promptId, [first]]) =>
    promptId && first ? [{ step: stepAt(first.at), at: first.at, epoch: epochAt(first.at), promptId, agentId }] : [],
  );

  const keyOf = ({ at, promptId, path, reason, parent, sourceSha256 }: Event): string =>
    [epochAt(at), promptId, path, reason, parent, sourceSha256].join('\0');
  const loads = [...groupBy(alone, keyOf).values()].map(([event]): Load => {
    const {
      at,
      path,
      scope = 'unknown',
      reason = 'unknown',
      promptId,
      parent,
      trigger,
      globs,
      sourceSha256,
    } = event as LoadEvent;
    const tokens = sourceSha256 ? facts.tokensOfSource(sourceSha256) : 0;
    const lazy = occasionOf(event as Event) === 'lazy';
    const moment = { step: stepAt(at), at, epoch: epochAt(at), promptId, agentId };
    return {
      path,
      scope,
      reason,
      lazy,
      parent,
      trigger,
      globs,
      sourceSha256,
      ...moment,
      tokens,
      requests: 0,
      witnesses: ['hook'],
    };
  });
  for (const load of lane.loads) load.until ??= compactions[0]?.step;
  for (const load of loads) load.until = [...lane.compactions, ...compactions][load.epoch]?.step;
  return { loads, compactions, prompts };
}
