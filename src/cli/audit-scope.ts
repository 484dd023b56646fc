import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { unique, uniqueBy } from '../base/collections.js';
import { BriefedError, invalidArgument } from '../base/errors.js';
import { identifyProject, type ProjectIdentity } from '../base/git/project-identity.js';
import { canonicalProject } from '../base/git/remote.js';
import { orUndefined } from '../base/or-undefined.js';
import { isSamePath } from '../base/paths.js';
import type { LoaderNote } from '../loader/types.js';
import type { IngestFolders } from '../observe/ledger/ingest.js';
import type { Ledger } from '../observe/ledger/ledger.js';
import { listLastSessions, listProjectRoots, type SessionScope } from '../observe/ledger/queries.js';
import { FULL_SPEED } from '../observe/ledger/store.js';
import { findMachine, matchProjectName, spellingsOfProject, suggestNames } from '../observe/reports/find-names.js';
import { projectHistories, projectNames } from '../observe/reports/project-names.js';
import { parseSince, parseUntil } from '../observe/reports/time.js';
import { manifestsByProject } from '../prove/audit/coverage.js';
import { ManifestFollower } from '../prove/audit/manifest-follower.js';
import type { AuditSelection } from '../prove/audit/types.js';
import { nonEmpty } from './input.js';
import { type DatabaseFlag, withUpdatedLedger } from './open-ledger.js';

// Turns the flags of `audit` and `ledger export` into the sessions that they select.

export interface ScopeFlags extends DatabaseFlag {
  all?: boolean;
  session?: string;
  commit?: string;
  project?: string;
  machine?: string;
  since?: string;
  until?: string;
}

export interface AuditScope {
  filter: SessionScope;
  selection: AuditSelection;
  /** A folder in each checkout of the selected project. Undefined unless one project is selected. */
  folders?: string[];
}

interface NamedProject {
  project: string;
  names: string[];
  folders: string[];
}

function parsePeriod(flags: ScopeFlags): Pick<SessionScope, 'since' | 'until'> {
  const now = Date.now();
  const since = flags.since === undefined ? undefined : parseSince(flags.since, now);
  const until = flags.until === undefined ? undefined : parseUntil(flags.until, now);
  if (since && until && until < since)
    throw invalidArgument(`The period is empty, because --until ${flags.until} is before --since ${flags.since}.`);
  return { since, until };
}

function isFolder(path: string): boolean {
  return orUndefined(() => statSync(path).isDirectory()) ?? false;
}

/** A plain word may be the name of a project too, so it is first taken for a folder only if that is a checkout. */
function isClearlyFolder(written: string): boolean {
  const looksLikePath = isAbsolute(written) || /^\.\.?(?:[\\/]|$)/.test(written);
  return isFolder(written) && (looksLikePath || existsSync(join(written, '.git')));
}

function inFolder(folder: string): NamedProject {
  return { project: identifyProject(folder).project, names: [], folders: [folder] };
}

async function checkoutsOf(ledger: Ledger, names: string[], roots: string[]): Promise<ProjectIdentity[]> {
  const places = uniqueBy(roots.filter(isFolder).map(identifyProject), ({ root }) => root);
  const histories = await projectHistories(ledger, places);
  return places.filter((_, index) => histories[index]?.names.some((name) => names.includes(name)));
}

async function findRecordedProject(ledger: Ledger, written: string): Promise<NamedProject> {
  const manifests = new ManifestFollower(ledger.store);
  await manifests.catchUp(FULL_SPEED);
  const here = identifyProject(process.cwd());
  const roots = await listProjectRoots(ledger);
  const known = unique([
    ...(await listLastSessions(ledger)).map(({ project }) => project),
    ...manifestsByProject(manifests.entries).keys(),
    ...(here.commonDir ? [here.project] : []),
  ]).sort();
  const byName = matchProjectName(written, known);
  const byRoot = roots.filter(({ root }) => root === written || isSamePath(root, resolve(written)));
  if (byName.length === 0 && isFolder(written)) return inFolder(resolve(written));
  if (byName.length === 0 && byRoot.length > 1)
    throw invalidArgument(
      `Several projects were in ${written}. Give one of: ${byRoot.map(({ project }) => project).join(', ')}.`,
    );
  const names = byName.length > 0 ? byName : byRoot.flatMap(({ project }) => project || []);
  if (names[0] === undefined)
    throw new BriefedError(
      'not-found',
      `"${written}" is neither a folder nor a recorded project. ${suggestNames(written, known)} \`briefed projects\` lists all.`,
    );
  const ownRoots = roots.filter(({ project }) => names.includes(project)).map(({ root }) => root);
  const checkouts = await checkoutsOf(ledger, names, [here.root, ...ownRoots]);
  return { project: canonicalProject(names[0]), names, folders: checkouts.map(({ root }) => root) };
}

/** `--machine` alone selects all of that machine's projects, because a collector has no checkout to stand in. */
async function selectProject(flags: ScopeFlags): Promise<NamedProject | undefined> {
  const written = nonEmpty('--project', flags.project);
  if (written === undefined) {
    const isElsewhere = flags.all || [flags.session, flags.commit, flags.machine].some((each) => each !== undefined);
    return isElsewhere ? undefined : inFolder(process.cwd());
  }
  if (isClearlyFolder(written)) return inFolder(resolve(written));
  const transcripts = { database: flags.database, projects: spellingsOfProject(written) };
  return withUpdatedLedger(transcripts, (ledger) => findRecordedProject(ledger, written));
}

/** Opens the ledger, reads the new records of the selected sessions, and gives `work` the selection. */
export async function withScopedLedger<T>(
  flags: ScopeFlags,
  work: (ledger: Ledger, found: IngestFolders & { notes: LoaderNote[] }, scope: AuditScope) => Promise<T>,
): Promise<T> {
  const period = parsePeriod(flags);
  const writtenMachine = nonEmpty('--machine', flags.machine);
  const named = await selectProject(flags);
  const { folders, names = [] } = named ?? {};
  return withUpdatedLedger({ ...flags, folder: folders?.[0], projects: names }, async (ledger, found) => {
    const machine = writtenMachine && (await findMachine(ledger, writtenMachine));
    const projects = [...names];
    for (const folder of folders ?? []) projects.push(...(await projectNames(ledger, identifyProject(folder))));
    const filter = { ...period, machine, projects: named && unique(projects) };
    return work(ledger, found, { filter, selection: { project: named?.project, machine, ...period }, folders });
  });
}
