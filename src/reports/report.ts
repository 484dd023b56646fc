import type { Ledger } from '../ledger/ledger.js';
import { daySummaries, projectRoots, sessionRows } from '../ledger/queries.js';
import type { Model } from '../loader/model.js';
import type { Place } from '../witness/place.js';
import type { GapKind } from '../witness/session.js';
import { judgeBudget } from './budget.js';
import { disagreementsIn, type ModelOf } from './disagreements.js';
import { governing } from './governing.js';
import { beginnings, keysOf, sessionsOf } from './history.js';
import { missedRules } from './missed-rules.js';
import { neverLoaded } from './never-loaded.js';
import { byText, launchesByDay, rank } from './ranking.js';
import type { Report } from './types.js';

export interface ReportQuery {
  /** One project; by default, all. */
  place?: Place;
  /** Only the sessions that were active then or later, each whole. */
  since?: string;
  budget?: number;
}

/** Today's files. Without them, a report opens no recorded path and leaves out what needs a prediction. */
export interface Today {
  /** Of the project's root. */
  model?: () => Model;
  modelOf?: ModelOf;
}

/** Each is derived from the log and compared file by file. Older ones mostly differ by what has changed since. */
const COMPARED_SESSIONS = 3;

export async function buildReport(ledger: Ledger, query: ReportQuery, today: Today = {}): Promise<Report> {
  const { place, since, budget } = query;
  const filter = { projects: place && keysOf(place), since };
  const stored = await daySummaries(ledger, filter);
  const days = place ? stored.map((day) => ({ ...day, project: place.project })) : stored;
  const roots = new Map((place ? [place] : await projectRoots(ledger)).map(({ project, root }) => [project, root]));
  const { total, cost, projects, files } = rank(days, (project) => roots.get(project));
  const { sessions, requests, compactions, usage, unsent } = total;
  const rows = await sessionRows(ledger, { ...filter, used: true, limit: COMPARED_SESSIONS });
  const latest = await sessionsOf(ledger, rows);

  const model = place && sessions > 0 ? today.model?.() : undefined;
  const surveyed = model && { model, visitsFor: governing(model) };
  const predicted = place &&
    surveyed && {
      neverLoaded: neverLoaded(surveyed.model, files, sessions),
      editsWithoutRule: missedRules(surveyed.model, surveyed.visitsFor, {
        ...{ root: place.root, days, files, recent: latest.flatMap(({ loads }) => loads) },
        began: await beginnings(ledger, keysOf(place), since),
      }),
    };
  return {
    ...{ schema: 1, project: place?.project, root: place?.root, since, sessions, requests, compactions, usage },
    ...{ cost, projects, files, launches: launchesByDay(days), ...predicted },
    ...disagreementsIn(latest, today.modelOf, surveyed),
    unsent,
    gaps: Object.entries(total.gaps)
      .map(([kind, count]) => ({ kind: kind as GapKind, sessions: count }))
      .sort((a, b) => byText(a.kind, b.kind)),
    budget: budget === undefined ? undefined : await judgeBudget(ledger, stored, filter, budget),
  };
}
