import { sql } from 'kysely';
import { compareText, getOrCreate, sumBy } from '../../base/collections.js';
import { absoluteFrom, foldCase, isSamePath, isWindowsPath, pathKey, relativeInside } from '../../base/paths.js';
import type { InstructionNode } from '../../loader/load-pass.js';
import { resolveTrigger } from '../../loader/triggers.js';
import type { Ledger } from '../ledger/ledger.js';
import type { DaySummary } from '../ledger/queries.js';
import type { Load } from '../sessions/session.js';
import type { FileUse } from '../sessions/summary.js';
import type { ScannedLoader } from './disagreements.js';
import { sortByCount } from './ranking.js';
import type { MissedRule, RankedFile } from './types.js';

interface EditHistory {
  root: string;
  days: DaySummary[];
  /** For each day, a time that all of its edits came after. */
  earliestStarts: Map<string, string>;
  files: RankedFile[];
  recentLoads: Load[];
}

interface TrackedRule {
  path: string;
  /** The names under which summaries may list the rule: its path, and its real path if it is reached through a link. */
  names: string[];
  /** The time from which the rule is known to have applied. */
  since: string;
  /** How many edits of each file were made without the rule. */
  counts: Map<string, number>;
  latest?: { last: string; session: string };
}

/** For each day, reads the earliest start of the sessions that ended on that day. */
export async function readEarliestStarts(ledger: Ledger, projects: string[], since = ''): Promise<Map<string, string>> {
  const day = sql<string>`substr(ended, 1, 10)`;
  const rows = await ledger.store.db
    .selectFrom('sessions')
    .select((row) => [day.as('day'), row.fn.min<string>('started').as('earliest')])
    .where('project', 'in', projects)
    .where('ended', '>=', since)
    .groupBy(day)
    .execute();
  return new Map(rows.map((row) => [row.day, row.earliest]));
}

/** Finds the rules that a Read of a file would load now, and that were not in context when the file was used in this way. */
export function findMissedRules(
  { loader, lookUpTrigger }: ScannedLoader,
  history: EditHistory,
  use: FileUse,
): MissedRule[] {
  const { root, days, earliestStarts, files, recentLoads } = history;
  const firstLoads = new Map(files.map(({ path, first }) => [pathKey(path), first]));
  const rules = new Map<string, TrackedRule>();
  const rulesByEditedFile = new Map<string, TrackedRule[]>();
  const ignoresCase = isWindowsPath(root);
  const toKey = (name: string): string => (ignoresCase ? foldCase(name) : name);

  function appliesSince({ path, document, parent }: InstructionNode): string {
    const modified = new Date(loader.context.files.stat(path)?.mtimeMs ?? Date.now()).toISOString();
    // If the rule's `paths` have changed, its first load does not show since when the current ones have applied.
    const hadOtherPatterns = recentLoads.some(
      (load) => isSamePath(load.path, path) && load.globs && String(load.globs) !== String(document.globs),
    );
    const firstLoad = hadOtherPatterns ? undefined : firstLoads.get(pathKey(path));
    let onDisk = parent ? appliesSince(parent) : modified;
    if (modified > onDisk) onDisk = modified;
    return firstLoad && firstLoad < onDisk ? firstLoad : onDisk;
  }

  function trackRule(node: InstructionNode): TrackedRule {
    return getOrCreate(rules, node.path, () => ({
      path: node.path,
      // The names are compared millions of times, and V8 compares a copied string much faster than a sliced one.
      names: structuredClone([...new Set([node.path, node.realPath])].map((path) => toKey(relativeInside(root, path)))),
      since: appliesSince(node),
      counts: new Map(),
    }));
  }

  const findRules = (name: string): TrackedRule[] => lookUpTrigger(absoluteFrom(root, name)).map(trackRule);
  for (const { day, summary } of days) {
    const contexts = ignoresCase ? summary.contexts.map((names) => names.map(toKey)) : summary.contexts;
    for (const edit of summary[use]) {
      const inContext = contexts[edit.context] ?? [];
      for (const rule of getOrCreate(rulesByEditedFile, edit.path, () => findRules(edit.path))) {
        if (edit.last <= rule.since || rule.names.some((name) => inContext.includes(name))) continue;
        if (!rule.counts.has(edit.path) && 'none' in resolveTrigger(loader.context, absoluteFrom(root, edit.path)))
          continue;
        // Only a day's last edit has a time. If the rule appeared during the day, only that edit certainly came after it.
        const count = rule.since <= (earliestStarts.get(day) ?? '') ? edit.count : 1;
        rule.counts.set(edit.path, (rule.counts.get(edit.path) ?? 0) + count);
        if (edit.last > (rule.latest?.last ?? '')) rule.latest = edit;
      }
    }
  }
  return [...rules.values()]
    .flatMap(({ path, counts, latest }) => {
      if (!latest) return [];
      const edited = sortByCount([...counts].map(([name, count]) => [absoluteFrom(root, name), count]));
      const edits = sumBy(edited, ({ count }) => count);
      return [{ rule: path, edits, files: edited, last: latest.last, sessionId: latest.session }];
    })
    .sort((a, b) => b.edits - a.edits || compareText(a.rule, b.rule));
}
