import { expect, test } from 'vitest';
import { pollIntervalMs } from '../../web/polling.js';

const READING = { task: 'Reading transcripts', done: 1, total: 2 };

test.each([
  ['a quick view is asked every 5 seconds', '/api/audit?since=7d', 20, {}, 5000],
  ['a slow view rests ten times as long as it took', '/api/history', 2000, {}, 20_000],
  ['an answer that a frozen server delayed does not end the polling', '/api/audit', 55_000, {}, 60_000],
  ['the Context view is asked every 30 seconds', '/api/context?file=a.md', 300, {}, 30_000],
  ['a large project gets a thirtieth of the time', '/api/context', 4000, {}, 120_000],
  ['the server is checked as often after a slow answer', '/api/about', 9000, {}, 5000],
  ['progress is asked for twice a second', '/api/about', 5, { reading: READING }, 500],
  ['the default rate limit changes nothing', '/api/audit', 20, { rate: 3000 }, 5000],
  ['a low rate limit slows the views', '/api/audit', 20, { rate: 20 }, 24_000],
  ['a low rate limit slows the progress', '/api/about', 5, { rate: 20, reading: READING }, 24_000],
])('%s', (_, href, tookMs, about, expected) => {
  expect(pollIntervalMs(href, tookMs, about)).toBe(expected);
});
