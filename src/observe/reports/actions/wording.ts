import { formatNumber, plural } from '../../../base/format.js';
import { localTime } from '../time.js';
import type { Sample } from './types.js';

/** Says what the advice rests on, in the terminal and the dashboard. If there are actions, this is their heading. */
export function sampleSentence(sample: Sample, allSessions: number, actions: number): string {
  const { sessions, needed } = sample;
  const isPart = sessions < allSessions;
  if (sessions < needed)
    return `No advice yet: ${plural(sessions, 'session')}${isPart ? ' with a complete transcript' : ''} cannot show that something is seldom needed. That takes ${needed}.`;
  const [from, to] = [sample.from, sample.to].map((time) => time && localTime(time).slice(0, 10));
  const size = `${isPart ? 'the latest ' : ''}${formatNumber(sessions)} complete sessions`;
  const basis = `${size}, ${from === to ? `all on ${to}` : `${from} to ${to}`}`;
  return actions > 0 ? `Actions, from ${basis}` : `No action follows from ${basis}.`;
}
