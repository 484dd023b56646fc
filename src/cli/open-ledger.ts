import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { refreshHooks } from '../client/install/bundles.js';
import { hasManagedHooks, managedData } from '../client/install/managed-places.js';
import { claudeDir, dataDir, managedDir } from '../config/places.js';
import { ingest, type Places } from '../ledger/ingest.js';
import { type Ledger, openLedger } from '../ledger/ledger.js';
import type { Note } from '../loader/types.js';
import { withProgress } from './terminal/progress.js';

export function ledgerPlaces(): Places {
  const home = resolve(homedir());
  const places = { home, data: dataDir(home, process.env), claudeDir: claudeDir(home, process.env) };
  return hasManagedHooks(managedDir(process.env))
    ? { ...places, managedData: managedData(home, places.claudeDir) }
    : places;
}

/** Opens this machine's ledger as it is. */
export async function withStoredLedger<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = await openLedger(ledgerPlaces());
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

/** Opens this machine's ledger, and first takes in what is new. */
export function withLedger<T>(work: (ledger: Ledger, found: Places & { notes: Note[] }) => Promise<T>): Promise<T> {
  const places = ledgerPlaces();
  refreshHooks(places.data);
  return withStoredLedger(async (ledger) => {
    const { notes } = await withProgress((onProgress) => ingest(ledger, places, onProgress));
    return work(ledger, { ...places, notes });
  });
}
