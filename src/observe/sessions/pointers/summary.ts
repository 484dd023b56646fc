import { compareText, groupBy, uniqueBy } from '../../../base/collections.js';
import { absoluteFrom, relativeInside } from '../../../base/paths.js';
import type { HostFiles } from '../../../loader/host-files.js';
import type { Session } from '../session.js';
import { inMainCheckout } from './derive.js';
import { findPointers } from './find.js';

export interface PointerCounts {
  /** How many sessions had the pointer in context, and how many of them read its target. */
  sessions: number;
  read: number;
  /** How many compactions dropped the target. */
  lost: number;
  /** The size of the pointer's line, and the end of the latest session that had it. */
  tokens: number;
  last: string;
}

export interface PointerSummary extends PointerCounts {
  /** The file that holds the pointer. */
  path: string;
  written: string;
  /** The files that it can mean. After a session has read one of them, only that one. */
  targets: string[];
}

export interface ReportedPointer extends PointerCounts {
  path: string;
  /** The pointer's line in `path` today. Absent if the file no longer has the pointer, or was not opened. */
  line?: number;
  target: string;
}

/** A pointer counts as not followed only if the record would have shown a read, and its target did not load anyway. */
export function summarisePointers(session: Session): PointerSummary[] {
  const { root, pointers, pointerReads, loads, compactions, gaps, ended } = session;
  const isComplete = !gaps.some(({ kind }) => kind === 'no-transcript' || kind === 'unreadable-record');
  const lostPaths = compactions.flatMap(({ lost = [], inherited }) => (inherited ? [] : lost));
  const portable = (path: string): string =>
    relativeInside(inMainCheckout(`${root}/`).slice(0, -1), inMainCheckout(path));
  const summaries = pointers.flatMap(({ path, written, tokens, targets }): PointerSummary[] => {
    const possible = targets.map(portable);
    const read = possible.find((target) => pointerReads.some((each) => portable(each.path) === target));
    if (!read && (!isComplete || loads.some((load) => targets.includes(load.path)))) return [];
    const lost = lostPaths.filter((each) => portable(each) === read).length;
    const counts = { sessions: 1, read: read ? 1 : 0, lost, tokens, last: ended };
    return [{ path: portable(path), written, targets: read ? [read] : possible, ...counts }];
  });
  return uniqueBy(summaries, keyOf);
}

function keyOf({ path, written }: PointerSummary): string {
  return `${path}\0${written}`;
}

/** Adds up the summaries of the same pointer. */
export function sumPointers(pointers: PointerSummary[]): PointerSummary[] {
  return [...groupBy(pointers, keyOf).values()].map((same) =>
    same.reduce((sum, more) => ({
      ...(more.last < sum.last ? sum : more),
      targets: (more.read > 0 ? more : sum).targets,
      sessions: sum.sessions + more.sessions,
      read: sum.read + more.read,
      lost: sum.lost + more.lost,
    })),
  );
}

/**
 * The pointers of some days, the least followed first. One that no session followed is listed only if `files` has its
 * target, because a sentence can look like a pointer and name no file.
 */
export function rankPointers(
  days: { project: string; summary: { pointers?: PointerSummary[] } }[],
  roots: Map<string, string>,
  files?: HostFiles,
): ReportedPointer[] {
  const withAbsolutePaths = days.flatMap(({ project, summary: { pointers = [] } }) => {
    const absolute = (path: string): string => absoluteFrom(roots.get(project), path);
    return pointers.map((each) => ({ ...each, path: absolute(each.path), targets: each.targets.map(absolute) }));
  });
  const byFile = groupBy(sumPointers(withAbsolutePaths), ({ path }) => path);
  const reported = [...byFile].flatMap(([path, pointers]) => {
    const current = findPointers(files?.read(path) ?? '');
    return pointers.flatMap(({ written, targets, ...counts }): ReportedPointer[] => {
      const target = counts.read > 0 ? targets[0] : targets.find((each) => files?.isFile(each));
      return target ? [{ ...counts, target, line: current.find((each) => each.written === written)?.line }] : [];
    });
  });
  return reported.sort(
    (a, b) => a.read / a.sessions - b.read / b.sessions || b.sessions - a.sessions || compareText(a.target, b.target),
  );
}
