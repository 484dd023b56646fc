import { buildHref } from '../navigation.js';

/** A session, or something that happened in it. A finding's occurrence fits as it is. */
export interface SessionTarget {
  sessionId: string;
  promptId?: string;
  agentId?: string;
  /** When it happened. This selects one load of a file, and places an event whose prompt is not in the transcript. */
  at?: string;
  /** The file that it concerns: absolute, relative to the checkout, or starting with `~/`. */
  path?: string;
}

/** `filter` is kept in the URL for the way back to the list. */
export function sessionHref(
  { sessionId, promptId, agentId, at, path }: SessionTarget,
  filter: Record<string, string | undefined> = {},
): string {
  const selection = { at: promptId, agent: agentId, file: path, time: at };
  return buildHref(`/sessions/${encodeURIComponent(sessionId)}`, { ...filter, ...selection });
}
