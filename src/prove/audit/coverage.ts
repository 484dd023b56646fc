import { compareText, groupBy, unique } from '../../base/collections.js';
import { canonicalProject } from '../../base/git/remote.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { listLastSessions } from '../../observe/ledger/queries.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import { yieldToEventLoop } from '../../observe/ledger/store.js';
import type { TextLookup } from '../../observe/sessions/texts.js';
import type { Trust } from '../approval/trust.js';
import { type AuditLogEntry, isManifestEntry, type ManifestLogEntry } from './entries.js';
import { LedgerTextCache } from './ledger.js';
import { ManifestChecker } from './manifest-checker.js';
import type { ManifestLog } from './manifest-log.js';
import { isOutOfScope } from './out-of-scope.js';

export interface ProjectCoverage {
  project: string;
  /**
   * `signed` if any of the project's manifests has a trusted signature and is not retired. Otherwise it describes the
   * newest one, which is `invalid` if it was edited or retired, or if its key is not trusted.
   */
  manifest: 'signed' | 'unsigned' | 'invalid' | 'none';
  outOfScope: boolean;
  /** The latest session that reached the model. `gate` is the mode in which the gate last acted there, or `none`. */
  lastSession?: { id: string; ended: string; machine?: string; gate: string };
}

/** The entries of a log that belong to no session, and their index. */
export interface SessionlessLog {
  entries: AuditLogEntry[];
  log: ManifestLog;
}

export function manifestsByProject(entries: AuditLogEntry[]): Map<string, ManifestLogEntry[]> {
  const manifests = entries
    .filter(isManifestEntry)
    .filter(({ observation }) => observation.scope === 'project' && observation.project);
  return groupBy(manifests, ({ observation }) => canonicalProject(observation.project as string));
}

/** Each check may run `ssh-keygen`, so the newest manifest, which is most likely to count, is checked first. */
function manifestStanding(
  entries: ManifestLogEntry[],
  aliases: string[],
  trust: Trust,
  textOf: TextLookup,
): ProjectCoverage['manifest'] {
  const newestFirst = entries.toSorted((a, b) => b.index - a.index);
  const now = new Date().toISOString();
  const standingOf = ({ observation }: ManifestLogEntry) =>
    ManifestChecker.forTrust(trust).check({ ...observation, aliases }, now, { textOf }).standing;
  const [newest] = newestFirst;
  if (!newest) return 'none';
  if (newestFirst.some((entry) => entry.observation.signature && standingOf(entry) === 'signed')) return 'signed';
  return standingOf(newest) === 'unsigned' ? 'unsigned' : 'invalid';
}

async function lastGateMode({ store }: Ledger, session: string): Promise<string> {
  const rows = await selectSessionEntries(store, store.db, session)
    .where('id', '>', `${session}:control:`)
    .where('id', '<', `${session}:control;`)
    .execute();
  const controls = rows.map((each) => parseLeaf(each).observation).filter((each) => each.kind === 'control');
  return controls.sort((a, b) => compareText(a.at, b.at)).at(-1)?.acted ?? 'none';
}

/** Lists each project that has a session or a manifest in the ledger, by name. */
export async function listCoverage(
  ledger: Ledger,
  { entries, log }: SessionlessLog,
  trust: Trust,
): Promise<ProjectCoverage[]> {
  const manifests = manifestsByProject(entries);
  const recorded = groupBy(await listLastSessions(ledger), ({ project }) => canonicalProject(project));
  const texts = new LedgerTextCache(ledger);
  const projects: ProjectCoverage[] = [];
  for (const project of unique([...recorded.keys(), ...manifests.keys()]).sort()) {
    const sessions = (recorded.get(project) ?? []).flatMap(({ session }) => session ?? []);
    const last = sessions.sort((a, b) => compareText(a.ended, b.ended)).at(-1);
    const names = unique([project, ...log.namesOf(project, last?.machine)].map(canonicalProject));
    const candidates = names.flatMap((name) => manifests.get(name) ?? []);
    projects.push({
      project,
      manifest: await texts.withTexts((textOf) => manifestStanding(candidates, names, trust, textOf)),
      outOfScope: isOutOfScope(project, trust.outOfScope),
      lastSession: last && { ...last, gate: await lastGateMode(ledger, last.id) },
    });
    await yieldToEventLoop();
  }
  return projects;
}
