import { getOrCreate } from '../../base/collections.js';
import type { SizeNote } from '../sessions/size-notes.js';
import { type SessionsSummary, SummaryTotal } from '../sessions/summary.js';

// The part of a summary that the dashboard adds up. It is stored for each day and each month of a project.

const FIGURES = ['last', 'tokens', 'cost', 'loads', 'sessions', 'lost', 'uncosted'] as const;
type Figure = (typeof FIGURES)[number];

/** `last` is the time of the latest load, in milliseconds. `tokens` and `sizeNotes` describe that load. */
export type FileCosts = { path: string; sizeNotes?: SizeNote[] } & Record<Figure, number>;

type PeriodFigure = 'sessions' | 'filesOnly' | 'requests' | 'compactions' | 'gaps' | 'kinds' | 'plugins' | 'sources';

export interface PeriodCosts extends Pick<SessionsSummary, PeriodFigure> {
  launches: [day: string, launch: SessionsSummary['launch']][];
  /**
   * One array for each figure, in the order of `paths`. This parses faster than one object for each file. Few files have
   * `sizeNotes`, so those are keyed by index.
   */
  files: { paths: string[]; sizeNotes: Record<number, SizeNote[]> } & Record<Figure, number[]>;
}

/** Written as one literal, because V8 updates an object that was built by spreading ten times more slowly. */
export function emptyFileCosts(path: string): FileCosts {
  return { path, last: 0, tokens: 0, sizeNotes: undefined, cost: 0, loads: 0, sessions: 0, lost: 0, uncosted: 0 };
}

/** Adds each file's figures to the running total that `sumOf` returns for its path. */
export function addFileCosts(files: PeriodCosts['files'], sumOf: (path: string) => FileCosts): void {
  files.paths.forEach((path, index) => {
    const sum = sumOf(path);
    const last = files.last[index] ?? 0;
    sum.cost += files.cost[index] ?? 0;
    sum.loads += files.loads[index] ?? 0;
    sum.sessions += files.sessions[index] ?? 0;
    sum.lost += files.lost[index] ?? 0;
    sum.uncosted += files.uncosted[index] ?? 0;
    if (last < sum.last) return;
    sum.last = last;
    sum.sizeNotes = files.sizeNotes[index];
    sum.tokens = files.tokens[index] ?? 0;
  });
}

function buildPeriodCosts(
  { sessions, filesOnly, requests, compactions, gaps, kinds, plugins, sources }: SessionsSummary,
  launches: PeriodCosts['launches'],
  files: FileCosts[],
): PeriodCosts {
  const lists = Object.fromEntries(FIGURES.map((figure) => [figure, files.map((file) => file[figure])]));
  const paths = files.map(({ path }) => path);
  const notes = files.flatMap(({ sizeNotes }, index) => (sizeNotes ? [[index, sizeNotes]] : []));
  return {
    sessions,
    filesOnly,
    requests,
    compactions,
    gaps,
    kinds,
    plugins,
    sources,
    launches,
    files: { paths, sizeNotes: Object.fromEntries(notes), ...lists } as PeriodCosts['files'],
  };
}

export function costsOfDay(day: string, summary: SessionsSummary): PeriodCosts {
  const files = Object.entries(summary.files).map(([path, file]) => ({ ...file, path, last: Date.parse(file.last) }));
  return buildPeriodCosts(summary, summary.launch.sessions > 0 ? [[day, summary.launch]] : [], files);
}

export function costsOfMonth(days: PeriodCosts[]): PeriodCosts {
  const total = new SummaryTotal();
  const sums = new Map<string, FileCosts>();
  for (const { files, launches: _, ...counts } of days) {
    total.add(counts);
    addFileCosts(files, (path) => getOrCreate(sums, path, () => emptyFileCosts(path)));
  }
  const launches = days.flatMap((day) => day.launches);
  return buildPeriodCosts(total.summary(), launches, [...sums.values()]);
}
