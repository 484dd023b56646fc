import { compareText, groupBy, sumBy } from '../../base/collections.js';
import { absoluteFrom } from '../../base/paths.js';
import type { DaySummary } from '../ledger/queries.js';
import { type FileSummary, type SessionsSummary, SummaryTotal } from '../sessions/summary.js';
import { costOfAllSources } from './sources.js';
import type { LaunchDay, PathCount, RankedFile, Report } from './types.js';

export function sortByCount(counts: Iterable<[string, number]>): PathCount[] {
  return [...counts]
    .map(([path, count]) => ({ path, count }))
    .sort((a, b) => b.count - a.count || compareText(a.path, b.path));
}

/** Edits and their contexts are left out, because `findMissedRules` examines them day by day. */
function sumDays(days: DaySummary[]): SessionsSummary {
  const total = new SummaryTotal();
  for (const { summary } of days) total.add({ ...summary, contexts: [], edits: [], shellReads: [] });
  return total.summary();
}

function withAbsolutePaths(summary: SessionsSummary, root: string | undefined): SessionsSummary {
  const rekey = <T>(table: Record<string, T>, mapValue = (value: T): T => value): Record<string, T> =>
    Object.fromEntries(Object.entries(table).map(([path, value]) => [absoluteFrom(root, path), mapValue(value)]));
  const sources = Object.entries(summary.sources).map(([key, source]) => {
    const path = source.path && absoluteFrom(root, source.path);
    // Two projects can each have a skill of the same name.
    return [`${key} ${path ?? ''}`, { ...source, path, reads: source.reads?.map((each) => absoluteFrom(root, each)) }];
  });
  const files = rekey(summary.files, (file) => ({ ...file, triggers: rekey(file.triggers) }));
  return { ...summary, files, sources: Object.fromEntries(sources) };
}

function costOfFiles({ files }: SessionsSummary): number {
  return sumBy(Object.values(files), ({ cost }) => cost);
}

function toRankedFile(path: string, file: FileSummary, sessionCount: number): RankedFile {
  const { scope, cost, tokens, loads, sessions, lost, uncosted, first, last } = file;
  const share = sessions / Math.max(sessionCount, sessions, 1);
  const reasons = Object.fromEntries(sortByCount(Object.entries(file.reasons)).map((each) => [each.path, each.count]));
  const triggers = sortByCount(Object.entries(file.triggers));
  return { path, scope, cost, tokens, loads, sessions, share, reasons, triggers, lost, uncosted, first, last };
}

export function launchesByDay(days: DaySummary[]): LaunchDay[] {
  const withLaunch = days.filter(({ summary }) => summary.launch.sessions > 0);
  return [...groupBy(withLaunch, ({ day }) => day)]
    .map(([day, projectDays]) => {
      const total = new SummaryTotal();
      for (const { summary } of projectDays) total.add({ launch: summary.launch });
      const { launch } = total.summary();
      return { day, sessions: launch.sessions, mean: Math.round(launch.total / launch.sessions), most: launch.most };
    })
    .sort((a, b) => compareText(a.day, b.day));
}

/** Adds up the days, and ranks files by cost. A file that several projects load, such as the user's own, gets one row. */
export function rankFiles(
  days: DaySummary[],
  roots: Map<string, string>,
): { total: SessionsSummary } & Pick<Report, 'cost' | 'projects' | 'files'> {
  const sum = new SummaryTotal();
  const projects = [...groupBy(days, ({ project }) => project)].map(([project, projectDays]) => {
    const root = roots.get(project);
    const summary = withAbsolutePaths(sumDays(projectDays), root);
    sum.add(summary);
    return {
      project,
      root,
      sessions: summary.sessions,
      cost: costOfFiles(summary),
      totalCost: costOfAllSources(summary),
    };
  });
  const total = sum.summary();
  return {
    total,
    cost: costOfFiles(total),
    projects: projects
      .filter(({ sessions }) => sessions > 0)
      .sort((a, b) => b.totalCost - a.totalCost || compareText(a.project, b.project)),
    files: Object.entries(total.files)
      .map(([path, file]) => toRankedFile(path, file, total.sessions))
      .sort((a, b) => b.cost - a.cost || b.tokens * b.loads - a.tokens * a.loads || compareText(a.path, b.path)),
  };
}
