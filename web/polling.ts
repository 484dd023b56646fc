import type { ServerInfo } from '../src/server/api/routes.js';

// How often each route is asked, and how long it may take.

export const ABOUT_ROUTE = '/api/about';

const SECOND_MS = 1000;
const MINUTE_MS = 60 * SECOND_MS;
/** A tab polls about two routes. This many intervals fit its polling into a quarter of the token's rate limit. */
const REQUESTS_RESERVED_PER_INTERVAL = 8;

interface Schedule {
  shortestMs: number;
  longestMs: number;
  /** The pause is this many times as long as the last answer took, which bounds a tab's share of the server's time. */
  restFactor: number;
  timeoutMs: number;
  /** How long an answer is kept after its view is left, so that Back can show it at once. */
  keepMs: number;
}

const LEDGER: Schedule = {
  shortestMs: 5 * SECOND_MS,
  longestMs: MINUTE_MS,
  restFactor: 10,
  timeoutMs: MINUTE_MS,
  keepMs: 5 * MINUTE_MS,
};
/** This cheap route shows whether the server is alive, so it has a short timeout. */
const ABOUT: Schedule = { ...LEDGER, restFactor: 0, timeoutMs: 10 * SECOND_MS };
/** These routes read the project again, and the server does nothing else meanwhile. */
const CONTEXT: Schedule = {
  shortestMs: 30 * SECOND_MS,
  longestMs: 10 * MINUTE_MS,
  restFactor: 30,
  timeoutMs: 2 * MINUTE_MS,
  // An earlier answer would bring back a finding that has been fixed since.
  keepMs: 0,
};
/** The projects' coverage seldom changes, and a stored text changes only by being erased. */
const SELDOM: Schedule = { ...LEDGER, shortestMs: 30 * SECOND_MS };

export function scheduleOf(href: string): Schedule {
  if (href === ABOUT_ROUTE) return ABOUT;
  if (href.startsWith('/api/context') || href.startsWith('/api/history/actions')) return CONTEXT;
  return href === '/api/projects' || href.startsWith('/api/session/text') ? SELDOM : LEDGER;
}

/** The pause between an answer and the next request for it. */
export function pollIntervalMs(href: string, tookMs: number, about?: Pick<ServerInfo, 'rate' | 'reading'>): number {
  const { shortestMs, longestMs, restFactor } = scheduleOf(href);
  const byRateMs = about?.rate ? (MINUTE_MS * REQUESTS_RESERVED_PER_INTERVAL) / about.rate : 0;
  const showsProgress = href === ABOUT_ROUTE && about?.reading !== undefined;
  const byCostMs = Math.min(Math.max(shortestMs, tookMs * restFactor), longestMs);
  return Math.max(showsProgress ? SECOND_MS / 2 : byCostMs, byRateMs);
}
