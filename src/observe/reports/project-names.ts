import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { unique } from '../../base/collections.js';
import { readTextFile } from '../../base/disk.js';
import { isSystemError } from '../../base/errors.js';
import { mainCheckoutOf } from '../../base/git/git-dir.js';
import { currentProjectNames, identifyProject, type ProjectIdentity } from '../../base/git/project-identity.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { isSamePath, pathBelow } from '../../base/paths.js';
import type { Ledger } from '../ledger/ledger.js';
import { parseLeaf } from '../ledger/log.js';
import { listLatestInEachRoot, listProjectRoots } from '../ledger/queries.js';
import { selectSessionEntries, selectUnprunedEntries } from '../ledger/read.js';
import { queryInChunks } from '../ledger/store.js';
import { NO_SESSION } from '../sessions/manifest-item.js';
import type { ObservationItem, ObservationOf } from '../sessions/observation.js';
import { restorePath } from '../sessions/privacy/home.js';
import { gitDirCreatedAt, projectNameItems, repositoryId } from '../sessions/project-name.js';
import { type RemovedCheckout, sessionOriginOf } from '../sessions/transcripts/origin.js';
import { membershipsOf } from '../sessions/transcripts/removed-checkouts.js';

// A session is stored under the name that its project had at the time. This file finds all names of one project.

export interface ProjectHistory {
  /** The project's current names, its names under an earlier `origin`, and the names of its removed checkouts. */
  names: string[];
  /** The names of removed checkouts that may have belonged to this project or to another. */
  uncertain: string[];
  /** Log items that link together those of the names under which anything was recorded. */
  links: ObservationItem[];
}

interface RecordedPlace extends Pick<ObservationOf<'place'>, 'project' | 'root' | 'removed'> {
  /** When the project's name was read from the disk, in milliseconds since the epoch. */
  namedAt: number;
}

interface RecordedProjects {
  places: RecordedPlace[];
  /** The names that this machine has linked before. */
  linked: ObservationOf<'project-name'>[];
}

/** Maps the root of each of a repository's checkouts to the time at which it was created. */
function listCheckouts({ root, commonDir }: ProjectIdentity): Map<string, number> {
  if (!commonDir) return new Map();
  const checkouts = new Map([[mainCheckoutOf(commonDir) ?? root, gitDirCreatedAt(commonDir)]]);
  const folder = join(commonDir, 'worktrees');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const dotGit = readTextFile(join(folder, name, 'gitdir'))?.trim();
    if (dotGit) checkouts.set(dirname(resolve(folder, name, dotGit)), gitDirCreatedAt(join(folder, name)));
  }
  return checkouts;
}

/** Earlier releases recorded a removed checkout as a plain folder, but its transcript can still identify the repository. */
function removedCheckoutAt(root: string, transcript: string | undefined): RemovedCheckout | undefined {
  try {
    return transcript === undefined ? undefined : sessionOriginOf(transcript, root).removed;
  } catch (error) {
    // Ingestion reports a transcript that cannot be read.
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

async function transcriptsBySession({ store }: Ledger): Promise<Map<string, string>> {
  const cursors = await store.db.selectFrom('cursors').select('path').execute();
  return new Map(cursors.map(({ path }) => [basename(path, '.jsonl'), path]));
}

/** Reads where this machine found each manifest, and where the latest session of each project and root ran. */
async function readRecordedProjects(ledger: Ledger): Promise<RecordedProjects> {
  const { store } = ledger;
  const { db } = store;
  const rows = await listLatestInEachRoot(ledger);
  // The entry abbreviates the home folder to `~`, whereas the session's row has the full path.
  const roots = new Map(rows.map(({ id, root }) => [`${id}:place`, root]));
  const entries = await queryInChunks(new Set(roots.keys()), (some) =>
    selectUnprunedEntries(store, db).where('id', 'in', some).execute(),
  );
  const sessionless = await selectSessionEntries(store, db, NO_SESSION).execute();
  // Entries that other machines sent are skipped, because the same path on another machine is a different checkout.
  const leaves = [...entries, ...sessionless].map(parseLeaf).filter(({ source }) => source.token === undefined);
  const home = { home: homedir(), ...resolveHomeLinks(homedir()) };
  const places: RecordedPlace[] = [];
  let transcripts: Map<string, string> | undefined;
  for (const { id, observation, source, receivedAt } of leaves) {
    if (observation.kind !== 'place' && observation.kind !== 'manifest') continue;
    const { project, session } = observation;
    const root = roots.get(id) ?? (observation.root && restorePath(observation.root, home));
    if (!project || !root) continue;
    let removed = observation.kind === 'place' ? observation.removed : undefined;
    if (!removed && source.via === 'transcript' && isSamePath(project, root) && !existsSync(root)) {
      transcripts ??= await transcriptsBySession(ledger);
      removed = removedCheckoutAt(root, transcripts.get(session));
    }
    const namedAt = Date.parse(source.via === 'transcript' ? receivedAt : observation.at);
    places.push({ project, root, removed, namedAt });
  }
  const linked = leaves.map(({ observation }) => observation).filter((each) => each.kind === 'project-name');
  return { places, linked };
}

/** Returns the names that the log links to this clone, and those of the removed checkouts of other clones of its remote. */
function linkedNames({ project, commonDir }: ProjectIdentity, { places, linked }: RecordedProjects): string[] {
  if (!commonDir) return [];
  const own = repositoryId(commonDir);
  const hasRemote = project !== commonDir;
  const clones = linked.filter((each) => hasRemote && each.project === project).map((each) => each.repository);
  const isRemoved = (name: string): boolean => places.some((each) => each.removed && each.project === name);
  return linked
    .filter((each) => each.repository === own || (clones.includes(each.repository) && isRemoved(each.project)))
    .map((each) => each.project);
}

function buildProjectHistory(place: ProjectIdentity, recorded: RecordedProjects): ProjectHistory {
  const { places, linked } = recorded;
  const checkouts = [...listCheckouts(place)];
  // The time is compared too, because the folder may have held another repository before this one.
  const ranHere = ({ root, namedAt }: RecordedPlace): boolean =>
    checkouts.some(
      ([checkout, since]) =>
        namedAt >= since && (isSamePath(root, checkout) || pathBelow(join(checkout, '.claude', 'worktrees'), root)),
    );
  const removed = places.flatMap(({ removed: checkout, ...rest }) => (checkout ? [{ ...rest, ...checkout }] : []));
  const roots = places.map(({ root }) => root);
  const memberships = membershipsOf(removed, place, roots);
  const certain = removed.filter((_, index) => memberships[index] === 'certain');
  const uncertain = removed.filter((_, index) => memberships[index] === 'possible').map(({ project }) => project);
  // A project without a remote is named by a path, which an earlier release stored in any spelling.
  const respelled = places.filter(({ project }) =>
    currentProjectNames(place).some((name) => isSamePath(name, project)),
  );
  const earlierNames = [...places.filter(ranHere), ...respelled, ...certain].map(({ project }) => project);
  const names = unique([...currentProjectNames(place), ...linkedNames(place, recorded), ...earlierNames]);
  const used = names.filter((name) => name === place.project || places.some(({ project }) => project === name));
  return {
    names,
    uncertain: uncertain.filter((name) => ![...names, ...linked.map(({ project }) => project)].includes(name)),
    links: place.commonDir ? projectNameItems(repositoryId(place.commonDir), used) : [],
  };
}

export async function projectHistories(ledger: Ledger, places: ProjectIdentity[]): Promise<ProjectHistory[]> {
  const recorded = await readRecordedProjects(ledger);
  return places.map((place) => buildProjectHistory(place, recorded));
}

/** Every name under which the ledger may hold this project's sessions. */
export async function projectNames(ledger: Ledger, place: ProjectIdentity): Promise<string[]> {
  return buildProjectHistory(place, await readRecordedProjects(ledger)).names;
}

/** Logs which names belong together. Audits use only the log, because it outlasts checkouts and commits. */
export async function logProjectNames(ledger: Ledger, histories: ProjectHistory[]): Promise<void> {
  const items = histories.flatMap(({ links }) => links);
  if (items.length === 0) return;
  await ledger.append(items, { via: 'audit' });
  await ledger.refresh();
}

/** Links newly read sessions to the repository at `folder`. With `all` or `session`, any recorded repository qualifies. */
export async function linkNewSessions(
  ledger: Ledger,
  folder: string,
  { all, session }: { all?: boolean; session?: string },
): Promise<void> {
  const others = all || session ? await listProjectRoots(ledger) : [];
  const places = [folder, ...others.map(({ root }) => root)].map(identifyProject);
  await logProjectNames(ledger, await projectHistories(ledger, places));
}
