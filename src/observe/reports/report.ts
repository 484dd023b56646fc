import { compareText, getOrCreate } from '../../base/collections.js';
import type { ProjectIdentity } from '../../base/git/project-identity.js';
import type { PriceOverrides } from '../../base/prices.js';
import type { Machine } from '../../loader/host.js';
import { HostFiles } from '../../loader/host-files.js';
import { createLoader } from '../../loader/hosts/machine.js';
import { modelLimits } from '../../loader/limits.js';
import type { Loader } from '../../loader/loader.js';
import { behavioursOf } from '../../loader/versions.js';
import { readSample } from '../ledger/activity.js';
import type { Ledger } from '../ledger/ledger.js';
import { listProjectRoots, listSessions, readDaySummaries, readSession } from '../ledger/queries.js';
import { rankPointers } from '../sessions/pointers/summary.js';
import type { GapKind, Session } from '../sessions/session.js';
import { findActions } from './actions/actions.js';
import { evaluateLaunchBudget } from './budget.js';
import { findDisagreements, type LoaderFactory } from './disagreements.js';
import { findMissedRules, readEarliestStarts } from './missed-rules.js';
import { priceUsage } from './money.js';
import { findNeverLoaded } from './never-loaded.js';
import { projectNames } from './project-names.js';
import { launchesByDay, rankFiles } from './ranking.js';
import { rankSources, sourceCosts } from './sources.js';
import { createTriggerLookup } from './trigger-lookup.js';
import type { Report } from './types.js';

export interface ReportQuery {
  /** The project to report on. By default the report covers all projects. */
  place?: ProjectIdentity;
  /** Selects the sessions that were active at this time or later. Each of them is counted in full. */
  since?: string;
  budget?: number;
  prices?: PriceOverrides;
  /** The folder in which the actions' commands must work. The default is the project's root. */
  workingFolder?: string;
}

/** How many of the latest sessions are compared with the prediction. Older ones mostly differ by later changes. */
const COMPARED_SESSIONS = 3;

/** Launches that would load the same files share one loader, as most sessions of a project do. */
function sharedLoaders(machine: Machine): LoaderFactory {
  const loaders = new Map<string, Loader>();
  return (options) => {
    const { version } = behavioursOf(options.client);
    const key = JSON.stringify([options.cwd, version, modelLimits(options.model, false)]);
    return getOrCreate(loaders, key, () => createLoader({ ...options, machine }));
  };
}

/** Without a `machine`, the report opens no instruction file, and omits the parts that need a prediction. */
export async function buildReport(ledger: Ledger, query: ReportQuery, machine?: Machine): Promise<Report> {
  const { place, since, budget: limit } = query;
  const names = place && (await projectNames(ledger, place));
  const storedDays = await readDaySummaries(ledger, { projects: names, since });
  const budget = limit === undefined ? undefined : await evaluateLaunchBudget(ledger, storedDays, since, limit);
  const latest: Session[] = [];
  for (const { id } of await listSessions(ledger, { projects: names, since, used: true, limit: COMPARED_SESSIONS })) {
    const session = await readSession(ledger, id);
    if (session) latest.push(session);
  }

  // Days that were stored under the project's earlier names are counted under its current one.
  const days = place ? storedDays.map((day) => ({ ...day, project: place.project })) : storedDays;
  const roots = new Map((place ? [place] : await listProjectRoots(ledger)).map(({ project, root }) => [project, root]));
  const { total, cost, projects, files } = rankFiles(days, roots);

  const loaderFor = machine && sharedLoaders(machine);
  const loader = place && total.sessions > 0 ? loaderFor?.({ cwd: place.root }) : undefined;
  const scanned = loader && { loader, lookUpTrigger: createTriggerLookup(loader) };
  const predicted: Pick<Report, 'neverLoaded' | 'editsWithoutRule' | 'readsWithoutRule'> = {};
  const sources = rankSources(total);
  const pointers = rankPointers(days, roots, machine && new HostFiles(machine.host));
  const costs = sourceCosts(total, total.launch.sessions);
  const money = priceUsage(total.models, query.prices);
  let advice: Pick<Report, 'sample' | 'unused' | 'actions'> = { unused: [], actions: [] };
  if (place && names && scanned) {
    const earliestStarts = await readEarliestStarts(ledger, names, since);
    const recentLoads = latest.flatMap(({ loads }) => loads);
    predicted.neverLoaded = findNeverLoaded(scanned.loader, files, total);
    const history = { root: place.root, days, earliestStarts, files, recentLoads };
    predicted.editsWithoutRule = findMissedRules(scanned, history, 'edits');
    predicted.readsWithoutRule = findMissedRules(scanned, history, 'shellReads');
    const { root } = place;
    const { workingFolder = root } = query;
    const sample = await readSample(ledger, { projects: names, since });
    advice = await findActions(
      { root, loader: scanned.loader, sample, sources, pointers, workingFolder, notJudged: [] },
      money.setUp === null ? undefined : money.setUp / Math.max(1, costs.totalCost),
    );
  }
  return {
    schema: 1,
    project: place?.project,
    root: place?.root,
    since,
    sessions: total.sessions,
    requests: total.requests,
    compactions: total.compactions,
    usage: total.usage,
    cost,
    ...costs,
    projects,
    files,
    sources,
    pointers,
    launches: launchesByDay(days),
    ...predicted,
    ...findDisagreements(latest, loaderFor, scanned),
    unsent: total.unsent,
    control: total.control,
    gaps: Object.entries(total.gaps)
      .map(([kind, count]) => ({ kind: kind as GapKind, sessions: count }))
      .sort((a, b) => compareText(a.kind, b.kind)),
    budget,
    money,
    ...advice,
  };
}
