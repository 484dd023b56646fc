import { compareText, getOrCreate, sumBy } from '../../base/collections.js';
import { absoluteFrom, pathKey, pathModuleFor } from '../../base/paths.js';
import { createLoader } from '../../loader/hosts/machine.js';
import type { Loader } from '../../loader/loader.js';
import { addFileCosts, emptyFileCosts, type FileCosts, type PeriodCosts } from '../../observe/ledger/costs.js';
import { readCostRows } from '../../observe/ledger/queries.js';
import { findNeverLoaded } from '../../observe/reports/never-loaded.js';
import { rankSources, sourceCosts } from '../../observe/reports/sources.js';
import type { LaunchDay, NeverLoaded, RankedFile, SourceCosts } from '../../observe/reports/types.js';
import type { SizeNote } from '../../observe/sessions/size-notes.js';
import { addSource, type SourceSummary } from '../../observe/sessions/source-summary.js';
import { type SessionsSummary, SummaryTotal } from '../../observe/sessions/summary.js';
import type { ServerContext } from '../server-context.js';
import { type FilterQuery, resolveFilter } from './filter.js';
import { type TruncatedList, truncateList } from './truncated-list.js';

export interface CostedFile extends Pick<RankedFile, 'cost' | 'tokens' | 'loads' | 'sessions' | 'lost' | 'uncosted'> {
  /** Relative to the project's root, or absolute for a file outside the project. */
  path: string;
  /** Absent for a file outside the project, such as the user's own. That file has one row for all projects. */
  project?: string;
  /** Why `tokens`, the size of the latest load, can differ from the predicted size. */
  sizeNotes?: SizeNote[];
  /** The predicted size of the file as it is now. Present only if the project is on this machine, and the sizes differ. */
  tokensToday?: number;
}

/** `path` and `project` are as in `CostedFile`. */
export type CostedSource = SourceSummary & { project?: string };

export interface HistoryResponse
  extends SourceCosts,
    Pick<SessionsSummary, 'sessions' | 'requests' | 'compactions' | 'gaps'> {
  /** The start of the period. The sessions that were active then or later are counted in full. */
  from?: string;
  /** The cost of the instruction files. */
  cost: number;
  /** The number of loads that only a hook reported. Their cost is unknown, so `cost` leaves them out. */
  uncosted: number;
  launches: LaunchDay[];
  costliest: TruncatedList<CostedFile>;
  lost: TruncatedList<CostedFile>;
  /** The sources other than instruction files, costliest first. */
  sources: TruncatedList<CostedSource>;
  /** The files that never loaded. Present only for the project whose files are on this machine. */
  never?: { [List in 'cannot' | 'untouched' | 'atLaunch']: TruncatedList<NeverLoaded[List][number]> };
}

type Checkout = { root: string; loader: Loader };

function toCostedFile(costs: FileCosts, project?: string): CostedFile {
  const { path, cost, tokens, sizeNotes, loads, sessions, lost, uncosted } = costs;
  return { path, project, cost, tokens, sizeNotes, loads, sessions, lost, uncosted };
}

/** Two projects can each have a skill of one name. A source outside the projects has one row for all of them. */
function keyByOrigin(sources: PeriodCosts['sources'], project: string): Record<string, CostedSource> {
  const entries = Object.entries(sources).map(([key, source]) => {
    const { path = '' } = source;
    const owner = path && !pathModuleFor(path).isAbsolute(path) ? project : undefined;
    return [JSON.stringify([key, owner]), { ...source, project: owner }];
  });
  return Object.fromEntries(entries);
}

/** Sums the stored costs. With `asProject`, rows stored under a project's earlier names all count for it. */
function sumHistory(
  rows: Iterable<PeriodCosts & { project: string }>,
  asProject?: string,
): { total: SessionsSummary; launches: LaunchDay[]; files: CostedFile[] } {
  const total = new SummaryTotal();
  const byDay = new Map<string, SummaryTotal>();
  const byProject = new Map<string, Map<string, FileCosts>>();
  const sourcesByProject = new Map<string, PeriodCosts['sources']>();
  const outside = new Map<string, FileCosts>();
  const newFile = (path: string): FileCosts =>
    pathModuleFor(path).isAbsolute(path)
      ? getOrCreate(outside, path, () => emptyFileCosts(path))
      : emptyFileCosts(path);
  for (const { project, launches, files, sources, ...counts } of rows) {
    total.add(counts);
    const projectSources = getOrCreate(sourcesByProject, asProject ?? project, () => Object.create(null));
    for (const key in sources) addSource(projectSources, key, sources[key] as SourceSummary);
    for (const [day, launch] of launches) getOrCreate(byDay, day, () => new SummaryTotal()).add({ launch });
    const projectFiles = getOrCreate(byProject, asProject ?? project, () => new Map());
    addFileCosts(files, (path) => getOrCreate(projectFiles, path, () => newFile(path)));
  }
  for (const [project, sources] of sourcesByProject) total.add({ sources: keyByOrigin(sources, project) });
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

function addSizesOfToday({ root, loader }: Checkout, files: CostedFile[]): void {
  const sizes = new Map(
    [...loader.atLaunch(), ...loader.scan().waiting].map(({ file }) => [pathKey(file.path), file.tokens]),
  );
  for (const file of files) {
    const today = sizes.get(pathKey(absoluteFrom(root, file.path)));
    if (today !== file.tokens) file.tokensToday = today;
  }
}

function neverLoadedLists(
  { root, loader }: Checkout,
  files: CostedFile[],
  total: SessionsSummary,
): HistoryResponse['never'] {
  const loaded = files.map(({ path }) => ({ path: absoluteFrom(root, path) }));
  const { cannot, untouched, atLaunch } = findNeverLoaded(loader, loaded, total);
  return { cannot: truncateList(cannot), untouched: truncateList(untouched), atLaunch: truncateList(atLaunch) };
}

export async function readHistory(server: ServerContext, query: FilterQuery): Promise<HistoryResponse> {
  const { localProject, ...filter } = await resolveFilter(server, query);
  const { total, launches, files } = sumHistory(await readCostRows(server.ledger, filter), localProject?.project);
  const { sessions, requests, compactions, gaps } = total;
  files.sort((a, b) => b.cost - a.cost || b.tokens * b.loads - a.tokens * a.loads || compareText(a.path, b.path));
  const root = sessions > 0 ? localProject?.root : undefined;
  const checkout = root === undefined ? undefined : { root, loader: createLoader({ cwd: root }) };
  if (checkout) addSizesOfToday(checkout, files);
  return {
    from: filter.since,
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
    sources: truncateList(rankSources(total)),
    never: checkout && neverLoadedLists(checkout, files, total),
  };
}
