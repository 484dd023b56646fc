import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { sep } from 'node:path';
import { getOrCreate, unique } from '../../base/collections.js';
import { causeOf } from '../../base/errors.js';
import { currentProjectNames, identifyProject, type ProjectIdentity } from '../../base/git/project-identity.js';
import { orUndefined } from '../../base/or-undefined.js';
import { isInside } from '../../base/paths.js';
import type { OnUnreadable, TranscriptFile } from '../sessions/transcripts/find.js';
import { readLinesFrom } from '../sessions/transcripts/lines.js';
import { sessionOriginOf } from '../sessions/transcripts/origin.js';
import { membershipsOf, type PlacedCheckout } from '../sessions/transcripts/removed-checkouts.js';
import type { Ledger } from './ledger.js';

/** Which transcripts a command reads. Other projects' transcripts hold instructions that nobody asked briefed to store. */
export interface TranscriptScope {
  all?: boolean;
  /** All names of one project. */
  projects?: string[];
  /** That project's checkout, whose commits identify its removed worktrees. */
  place?: ProjectIdentity;
  /** A session's id, or the start of it. */
  session?: string;
  /** Adds every session in the ledger. Pruning needs this, since an unread part of a transcript could restore a text. */
  recorded?: boolean;
}

export function scopeOfProject(place: ProjectIdentity): TranscriptScope {
  return { projects: currentProjectNames(place), place };
}

/** The first record that names a folder is nearly always within this many bytes. */
const HEAD_BYTES = 32 << 10;

function workingFolderInRecord(line: string): string | undefined {
  const cwd: unknown = orUndefined(() => JSON.parse(line).cwd);
  return typeof cwd === 'string' && cwd ? cwd : undefined;
}

/** Reads the folder in which a session started. The transcript's own path is ambiguous, since folders can share one. */
function readStartingFolder(path: string): string | undefined {
  const fd = openSync(path, 'r');
  try {
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    const lines = head.toString('utf8', 0, readSync(fd, head, 0, HEAD_BYTES, 0)).split('\n');
    for (const line of lines) {
      const folder = workingFolderInRecord(line);
      if (folder) return folder;
    }
    for (const { bytes } of readLinesFrom(fd, 0)) {
      const folder = bytes && workingFolderInRecord(bytes.toString());
      if (folder) return folder;
    }
    return undefined;
  } finally {
    closeSync(fd);
  }
}

/** A subagent may run in another folder, so its project is decided by the transcript of its session. */
function mainTranscriptOf({ path, session, agent }: TranscriptFile): string {
  if (!agent) return path;
  return `${path.slice(0, path.lastIndexOf(`${sep}${session}${sep}subagents${sep}`))}${sep}${session}.jsonl`;
}

/** Cached because the dashboard asks every few seconds. A transcript's first record never changes. */
const startingFolders = new Map<string, string>();

function sessionFolder(transcript: TranscriptFile, onUnreadable: OnUnreadable): string | undefined {
  for (const path of new Set([mainTranscriptOf(transcript), transcript.path])) {
    try {
      const folder = startingFolders.get(path) ?? readStartingFolder(path);
      if (folder === undefined) continue;
      startingFolders.set(path, folder);
      return folder;
    } catch (error) {
      // The error is reported, because an unreadable transcript may belong to this project.
      if (causeOf(error) !== 'ENOENT' && path === transcript.path) onUnreadable(path, error);
    }
  }
  return undefined;
}

/** The sessions whose folder is gone, and whose transcript suggests that it was a checkout of this repository. */
function sessionsInRemovedCheckouts(
  transcripts: TranscriptFile[],
  place: ProjectIdentity,
  onUnreadable: OnUnreadable,
): string[] {
  const removed: (PlacedCheckout & { session: string })[] = [];
  const folders: string[] = [];
  for (const transcript of transcripts) {
    const { path, session, agent } = transcript;
    // A failure to read the folder is reported by the caller.
    const folder = agent ? undefined : sessionFolder(transcript, () => {});
    if (folder === undefined) continue;
    folders.push(folder);
    try {
      const origin = existsSync(folder) ? undefined : sessionOriginOf(path, folder);
      if (origin?.removed) removed.push({ ...origin.removed, root: origin.root, session });
    } catch (error) {
      if (causeOf(error) !== 'ENOENT') onUnreadable(path, error);
    }
  }
  const memberships = membershipsOf(removed, place, folders);
  return removed.filter((_, index) => memberships[index] !== 'none').map(({ session }) => session);
}

async function selectTranscripts(
  { store }: Ledger,
  transcripts: TranscriptFile[],
  { all, projects = [], place, session }: TranscriptScope,
  onUnreadable: OnUnreadable,
): Promise<TranscriptFile[]> {
  if (all || transcripts.length === 0) return transcripts;
  if (session) return transcripts.filter((each) => each.session.toLowerCase().startsWith(session.toLowerCase()));
  if (projects.length === 0) return [];

  // The disk no longer shows which project a removed worktree belonged to, but the sessions recorded in it do.
  const recorded = await store.db
    .selectFrom('sessions')
    .select(['id', 'root'])
    .where('project', 'in', projects)
    .execute();
  const sessions = new Set(recorded.map(({ id }) => id));
  const others = transcripts.filter((each) => !sessions.has(each.session));
  if (place) for (const id of sessionsInRemovedCheckouts(others, place, onUnreadable)) sessions.add(id);
  const roots = unique(recorded.flatMap(({ root }) => root ?? []));
  const isInProject = (folder: string): boolean => {
    const { project, commonDir, root } = identifyProject(folder);
    if ([project, commonDir ?? project, root].some((key) => projects.includes(key))) return true;
    const isRemoved = commonDir === undefined && !existsSync(folder);
    return isRemoved && roots.some((each) => isInside(folder, each) && !existsSync(each));
  };
  const isInProjectByFolder = new Map<string, boolean>();
  return transcripts.filter((transcript) => {
    if (sessions.has(transcript.session)) return true;
    const folder = sessionFolder(transcript, onUnreadable);
    return folder !== undefined && getOrCreate(isInProjectByFolder, folder, () => isInProject(folder));
  });
}

export async function transcriptsInScope(
  ledger: Ledger,
  transcripts: TranscriptFile[],
  scope: TranscriptScope,
  onUnreadable: OnUnreadable,
): Promise<TranscriptFile[]> {
  const selected = new Set(await selectTranscripts(ledger, transcripts, scope, onUnreadable));
  const rows = scope.recorded ? await ledger.store.db.selectFrom('sessions').select('id').execute() : [];
  const recorded = new Set(rows.map(({ id }) => id));
  return transcripts.filter((each) => selected.has(each) || recorded.has(each.session));
}
