import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { expectOutsideRepositories, refreshHooks } from '../client/install/bundles.js';
import { hasManagedHooks, managedData } from '../client/install/managed-places.js';
import { BriefedError } from '../config/errors.js';
import { claudeDir, dataDir, managedDir } from '../config/places.js';
import { diskHost } from '../hosts/disk.js';
import { ingest, type Places } from '../ledger/ingest.js';
import { databasePath, keyPath, type Ledger, openLedger } from '../ledger/ledger.js';
import { Files } from '../loader/files.js';
import type { Note } from '../loader/types.js';
import { given } from './flags.js';
import { withProgress } from './terminal/progress.js';

/** As `databaseOption` declares it. */
export interface DatabaseFlag {
  database?: string;
}

export function ledgerPlaces(): Places {
  const home = resolve(homedir());
  const places = { home, data: dataDir(home, process.env), claudeDir: claudeDir(home, process.env) };
  return hasManagedHooks(managedDir(process.env))
    ? { ...places, managedData: managedData(home, places.claudeDir) }
    : places;
}

/** Opening would make an empty ledger, and that is intact. */
export function expectEmbeddedLedger(): void {
  const path = databasePath(ledgerPlaces().data);
  if (!existsSync(path) || statSync(path).size === 0)
    throw new BriefedError(`There is no ledger at ${path}. \`briefed report\` starts one.`);
}

/** Opens the ledger in the database that the flag or BRIEFED_DATABASE names, or else this machine's. The caller closes it. */
export function openNamedLedger({ database }: DatabaseFlag, { existing = false } = {}): Promise<Ledger> {
  const { data } = ledgerPlaces();
  if (!existsSync(keyPath(data))) expectOutsideRepositories(new Files(diskHost), data);
  return openLedger({ data, database: given('--database or BRIEFED_DATABASE', database), existing });
}

/** Opens the ledger as it is. It starts none in PostgreSQL, whose key belongs with the collectors. */
export async function withStoredLedger<T>(flags: DatabaseFlag, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = await openNamedLedger(flags, { existing: flags.database !== undefined });
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

/** Opens the ledger, and brings it up to date. Only the embedded one takes in this machine's history. */
export function withLedger<T>(
  flags: DatabaseFlag,
  work: (ledger: Ledger, found: Places & { notes: Note[] }) => Promise<T>,
): Promise<T> {
  const places = ledgerPlaces();
  refreshHooks(places.data);
  return withStoredLedger(flags, async (ledger) => {
    const { notes } = await withProgress(async (onProgress) => {
      if (!flags.database) return ingest(ledger, places, onProgress);
      await ledger.refresh(onProgress);
      return { notes: [] };
    });
    return work(ledger, { ...places, notes });
  });
}
