import type { Costs } from '../../ledger/days.js';
import type { LaunchDay, RankedFile } from '../../reports/types.js';
import { pathsFor } from '../../witness/place-paths.js';
import { type Summary, Total } from '../../witness/summary.js';

export interface CostedFile extends Pick<RankedFile, 'cost' | 'tokens' | 'loads' | 'sessions' | 'lost' | 'uncosted'> {
  /** From the root of its project, or absolute for a file outside it. */
  path: string;
  /** Absent for a file outside, such as the user's own, which is one row however many projects load it. */
  project?: string;
}

export interface Sums {
  total: Summary;
  launches: LaunchDay[];
  files: CostedFile[];
}

/** One literal, as objects that are made by spreading are ten times slower to add to. */
function unused(path: string, project?: string): CostedFile {
  return { path, project, cost: 0, tokens: 0, loads: 0, sessions: 0, lost: 0, uncosted: 0 };
}

function within<T>(map: Map<string, T>, key: string, create: () => T): T {
  return map.get(key) ?? (map.set(key, create()).get(key) as T);
}

/** Takes the oldest day first. With `asProject`, all days are of that one project, under its several names. */
export function addUp(days: Iterable<Costs & { project: string; day: string }>, asProject?: string): Sums {
  const total = new Total();
  const byDay = new Map<string, Total>();
  const byProject = new Map<string, Map<string, CostedFile>>();
  const outside = new Map<string, CostedFile>();
  const newFile = (path: string, project: string): CostedFile =>
    pathsFor(path).isAbsolute(path) ? within(outside, path, () => unused(path)) : unused(path, project);
  for (const { project: name, day, files, ...counts } of days) {
    total.add(counts);
    if (counts.launch.sessions > 0) within(byDay, day, () => new Total()).add({ launch: counts.launch });
    const project = asProject ?? name;
    const own = within(byProject, project, () => new Map());
    files.paths.forEach((path, index) => {
      const file = own.get(path) ?? within(own, path, () => newFile(path, project));
      file.tokens = files.tokens[index] ?? 0;
      file.cost += files.cost[index] ?? 0;
      file.loads += files.loads[index] ?? 0;
      file.sessions += files.sessions[index] ?? 0;
      file.lost += files.lost[index] ?? 0;
      file.uncosted += files.uncosted[index] ?? 0;
    });
  }
  return {
    total: total.summary(),
    launches: [...byDay].map(([day, sum]) => {
      const { sessions, total: tokens, most } = sum.summary().launch;
      return { day, sessions, mean: Math.round(tokens / sessions), most };
    }),
    files: [...new Set([...byProject.values()].flatMap((own) => [...own.values()]))],
  };
}
