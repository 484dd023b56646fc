import type { SessionDetail } from '../../src/server/api/sessions.js';
import { buildHref, currentHrefWith } from '../navigation.js';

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

/** The open session at another prompt or of another agent. The selected file stays selected. */
export function promptHref({ agentId }: SessionDetail, at: string | undefined, more: { file?: string } = {}): string {
  return currentHrefWith({ at, agent: agentId, time: undefined, ...more });
}

/** The open session at the same moment, with another file selected or none. */
export function fileHref({ agentId, chosen }: SessionDetail, file: string | undefined, time = chosen?.time): string {
  return currentHrefWith({ file, agent: agentId, time });
}

/** An event of the open session. */
export function eventHref({ promptId, agentId, at, path }: Omit<SessionTarget, 'sessionId'>): string {
  return currentHrefWith({ at: promptId, agent: agentId, file: path, time: at });
}
