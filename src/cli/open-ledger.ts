import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { BriefedError } from '../base/errors.js';
import { claudeDir, dataDir, managedDir } from '../base/folders.js';
import { identifyProject } from '../base/git/project-identity.js';
import { assertOutsideRepositories, refreshHooks } from '../install/bundles.js';
import { hasManagedHooks, managedHooksDataDir } from '../install/managed-folders.js';
import { HostFiles } from '../loader/host-files.js';
import { diskHost } from '../loader/hosts/disk.js';
import type { LoaderNote } from '../loader/types.js';
import { type IngestFolders, ingestNewRecords } from '../observe/ledger/ingest.js';
import {
  assertNoEarlierLog,
  hasEmbeddedDatabase,
  type Ledger,
  type LedgerOptions,
  ledgerDatabasePath,
  ledgerKeyPath,
  openLedger,
} from '../observe/ledger/ledger.js';
import { scopeOfProject, type TranscriptScope } from '../observe/ledger/transcript-scope.js';
import { linkNewSessions } from '../observe/reports/project-names.js';
import { nonEmpty } from './input.js';
import { withProgress } from './terminal/progress.js';

/** The URL from `--database` or BRIEFED_DATABASE. Without one, a command uses this machine's embedded ledger. */
export interface DatabaseFlag {
  database?: string;
}

export function ledgerPlaces(): IngestFolders {
  const home = resolve(homedir());
  const places = { home, data: dataDir(home, process.env), claudeDir: claudeDir(home, process.env) };
  return hasManagedHooks(managedDir(process.env))
    ? { ...places, managedData: managedHooksDataDir(home, places.claudeDir) }
    : places;
}

/** Throws if this machine has no ledger. Opening one would create an empty ledger, which would then verify as intact. */
export function expectEmbeddedLedger(): void {
  const { data } = ledgerPlaces();
  if (hasEmbeddedDatabase(data)) return;
  assertNoEarlierLog({ data });
  throw new BriefedError(
    'not-found',
    `There is no ledger at ${ledgerDatabasePath(data)}. Run \`briefed report\` first.`,
  );
}

/** Opens the ledger that the flag selects. The caller must close it. */
export function openNamedLedger(
  { database }: DatabaseFlag,
  options: Pick<LedgerOptions, 'existing' | 'replace'> = {},
): Promise<Ledger> {
  const { data } = ledgerPlaces();
  if (!existsSync(ledgerKeyPath(data))) assertOutsideRepositories(new HostFiles(diskHost), data);
  return openLedger({ data, database: nonEmpty('--database or BRIEFED_DATABASE', database), ...options });
}

/** Opens the ledger without updating it. It never creates one in PostgreSQL, because the collectors must own that key. */
export async function withStoredLedger<T>(flags: DatabaseFlag, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = await openNamedLedger(flags, { existing: flags.database !== undefined });
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

/** The sessions that a command is about, which determine the transcripts to read. */
interface TranscriptSelection {
  all?: boolean;
  /** A session's id, or the start of it. */
  session?: string;
  /** A folder of the project. The default is the working directory. */
  folder?: string;
  /** Names of the project. Without a `folder`, they replace the working directory's. */
  projects?: string[];
  /** Also update the sessions of other projects that are already in the ledger. */
  recorded?: boolean;
}

function transcriptScope({ all, session, recorded, folder, projects = [] }: TranscriptSelection): TranscriptScope {
  if (all) return { all };
  if (session) return { session };
  if (folder === undefined && projects.length > 0) return { projects };
  const scope = scopeOfProject(identifyProject(folder ?? process.cwd()));
  return { ...scope, projects: [...(scope.projects ?? []), ...projects], recorded };
}

/** Opens the ledger and brings it up to date. Only the embedded ledger ingests this machine's spool and transcripts. */
export function withUpdatedLedger<T>(
  flags: DatabaseFlag & TranscriptSelection,
  work: (ledger: Ledger, found: IngestFolders & { notes: LoaderNote[] }) => Promise<T>,
): Promise<T> {
  const places = ledgerPlaces();
  refreshHooks(places.data);
  return withStoredLedger(flags, async (ledger) => {
    const notes = await withProgress(async (onProgress) => {
      if (flags.database) {
        await ledger.refresh(onProgress);
        return [];
      }
      const ingested = await ingestNewRecords(ledger, places, transcriptScope(flags), onProgress);
      if (ingested.added > 0) await linkNewSessions(ledger, flags.folder ?? process.cwd(), flags);
      return ingested.notes;
    });
    return work(ledger, { ...places, notes });
  });
}
