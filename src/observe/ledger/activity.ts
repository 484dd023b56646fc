import { getOrCreate } from '../../base/collections.js';
import { absoluteFrom } from '../../base/paths.js';
import type { SessionFiles } from '../../predict/trim/advice/types.js';
import type { SessionActivity } from '../sessions/activity-summary.js';
import type { SessionsSummary } from '../sessions/summary.js';
import type { Ledger } from './ledger.js';
import type { HistoryFilter } from './queries.js';

export interface SampledSession extends SessionsSummary, SessionActivity {
  ended: string;
}

/** The files of each session, as they are named in the checkout at `root`. */
export function filesOfSessions(sessions: SessionActivity[], root: string): SessionFiles[] {
  const known = new Map<string, string>();
  const absolute = (path: string): string => getOrCreate(known, path, () => absoluteFrom(root, path));
  return sessions.map(({ touched, changed }) => ({ read: touched.map(absolute), changed: changed.map(absolute) }));
}

/** Advice rests on the latest sessions, because the set-up and the work both change. */
const MAX_SAMPLE = 100;

/** The latest sessions whose whole transcript is on record, newest first. Only these can show that something was not used. */
export async function readSample({ store }: Ledger, { projects, since }: HistoryFilter): Promise<SampledSession[]> {
  if (projects?.length === 0) return [];
  let query = store.db.selectFrom('sessions').select(['ended', 'summary']).where('requests', '>', 0);
  if (projects) query = query.where('project', 'in', projects);
  if (since) query = query.where('ended', '>=', since);
  const rows = await query.orderBy('ended', 'desc').orderBy('id', 'desc').limit(MAX_SAMPLE).execute();
  return rows
    .map(({ ended, summary }): SampledSession => ({ ...JSON.parse(summary), ended }))
    .filter(({ filesOnly, gaps }) => filesOnly === 0 && Object.keys(gaps).every((kind) => kind === 'no-hook'));
}
