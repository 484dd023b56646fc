import { compareText, getOrCreate, sumBy } from '../../base/collections.js';
import { absoluteFrom, pathModuleFor } from '../../base/paths.js';
import { createLoader } from '../../loader/hosts/machine.js';
import { addFileCosts, emptyFileCosts, type FileCosts, type PeriodCosts } from '../../observe/ledger/costs.js';
import { utcDay } from '../../observe/ledger/days.js';
import { readCostRows } from '../../observe/ledger/queries.js';
import { findNeverLoaded } from '../../observe/reports/never-loaded.js';
import { sourceCosts } from '../../observe/reports/sources.js';
import type { LaunchDay, NeverLoaded, RankedFile, SourceCosts } from '../../observe/reports/types.js';
import { type SessionsSummary, SummaryTotal } from '../../observe/sessions/summary.js';
import type { ServerContext } from '../server-context.js';
import { type FilterQuery, resolveFilter } from './filter.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

export interface CostedFile extends Pick<RankedFile, 'cost' | 'tokens' | 'loads' | 'sessions' | 'lost' | 'uncosted'> {
  /** Relative to the project's root, or absolute for a file outside the project. */
  path: string;
  /** Absent for a file outside the project, such as the user's own. That file has one row for all projects. */
  project?: string;
}

export interface HistoryResponse
  extends SourceCosts,
    Pick<SessionsSummary, 'sessions' | 'requests' | 'compactions' | 'gaps'> {
  /** The first UTC day of the period. */
  from?: string;
  /** The cost of the instruction files. */
  cost: number;
  /** The number of loads that only a hook reported. Their cost is unknown, so `cost` leaves them out. */
  uncosted: number;
  launches: LaunchDay[];
  costliest: TruncatedList<CostedFile>;
  lost: TruncatedList<CostedFile>;
  /** The files that never loaded. Present only for the project whose files are on this machine. */
  never?: { [List in 'cannot' | 'untouched' | 'atLaunch']: TruncatedList<NeverLoaded[List][number]> };
}

function toCostedFile(costs: FileCosts, project?: string): CostedFile {
  const { path, cost, tokens, loads, sessions, lost, uncosted } = costs;
  return { path, project, cost, tokens, loads, sessions, lost, uncosted };
}

/** Sums the stored costs. With `asProject`, rows stored under a project's earlier names all count for it. */
function sumHistory(
  rows: Iterable<PeriodCosts & { project: string }>,
  asProject?: string,
): { total: SessionsSummary; launches: LaunchDay[]; files: CostedFile[] } {
  const total = new SummaryTotal();
  const byDay = new Map<string, SummaryTotal>();
  const byProject = new Map<string, Map<string, FileCosts>>();
  const outside = new Map<string, FileCosts>();
  const newFile = (path: string): FileCosts =>
    pathModuleFor(path).isAbsolute(path)
      ? getOrCreate(outside, path, () => emptyFileCosts(path))
      : emptyFileCosts(path);
  for (const { project, launches, files, ...counts } of rows) {
    total.add(counts);
    for (const [day, launch] of launches) getOrCreate(byDay, day, () => new SummaryTotal()).add({ launch });
    const projectFiles = getOrCreate(byProject, asProject ?? project, () => new Map());
    addFileCosts(files, (path) => getOrCreate(projectFiles, path, () => newFile(path)));
  }
  const inside = [...byProject].flatMap(([project, projectFiles]) =>
    [...projectFiles.values()].filter(({ path }) => !outside.has(path)).map((file) => toCostedFile(file, project)),
  );
  const launches = [...byDay].map(([day, sum]) => {
    const { sessions, total: tokens, most } = sum.summary().launch;
    return { day, sessions, mean: Math.round(tokens / sessions), most };
  });
  return {
    total: total.summary(),
    launches: launches.sort((a, b) => compareText(a.day, b.day)),
    files: [...inside, ...[...outside.values()].map((file) => toCostedFile(file))],
  };
}

function neverLoadedLists(root: string, files: CostedFile[], total: SessionsSummary): HistoryResponse['never'] {
  const loaded = files.map(({ path }) => ({ path: absoluteFrom(root, path) }));
  const { cannot, untouched, atLaunch } = findNeverLoaded(createLoader({ cwd: root }), loaded, total);
  return { cannot: truncateList(cannot), untouched: truncateList(untouched), atLaunch: truncateList(atLaunch) };
}

export async function readHistory(server: ServerContext, query: FilterQuery): Promise<HistoryResponse> {
  const { localProject, ...filter } = await resolveFilter(server, query);
  const { total, launches, files } = sumHistory(await readCostRows(server.ledger, filter), localProject?.project);
  const { sessions, requests, compactions, gaps } = total;
  files.sort((a, b) => b.cost - a.cost || b.tokens * b.loads - a.tokens * a.loads || compareText(a.path, b.path));
  return {
    from: filter.since && utcDay(filter.since),
    sessions,
    requests,
    compactions,
    gaps,
    launches,
    cost: sumBy(files, ({ cost }) => cost),
    ...sourceCosts(
      total,
      sumBy(launches, (day) => day.sessions),
    ),
    uncosted: sumBy(files, ({ uncosted }) => uncosted),
    costliest: truncateList(files),
    lost: truncateList(files.filter(({ lost }) => lost > 0).sort((a, b) => b.lost - a.lost)),
    never: localProject && sessions > 0 ? neverLoadedLists(localProject.root, files, total) : undefined,
  };
}
