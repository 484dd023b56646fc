import { statSync } from 'node:fs';
import { isBriefedError } from '../base/errors.js';
import { HostFiles } from '../loader/host-files.js';
import { diskHost } from '../loader/hosts/disk.js';
import type { LoaderNote } from '../loader/types.js';
import { ledgerDatabasePath } from '../observe/ledger/ledger.js';
import { enforcedManagedDir } from '../prove/approval/trust.js';
import { logTrust } from '../prove/audit/trust-log.js';
import { readAuditTrust } from '../server/sync/collector-trust.js';
import { ledgerPlaces, withStoredLedger } from './open-ledger.js';

/** Under `sudo`, the data folder may be another user's, who could then not open the files that SQLite leaves there. */
function hasOwnLedger(data: string): boolean {
  const stat = statSync(ledgerDatabasePath(data), { throwIfNoEntry: false });
  return stat !== undefined && stat.size > 0 && stat.uid === (process.getuid?.() ?? stat.uid);
}

/** Logs a change of the trust files at once, if this user has a ledger. A failure is returned as a note. */
export async function logChangedTrust(): Promise<LoaderNote[]> {
  const places = ledgerPlaces();
  const database = process.env.BRIEFED_DATABASE || undefined;
  if (!database && !hasOwnLedger(places.data)) return [];
  try {
    const files = new HostFiles(diskHost);
    const { trust } = readAuditTrust(files, { ...places, managedDir: enforcedManagedDir(files).managedDir });
    await withStoredLedger({ database }, (ledger) => logTrust(ledger, trust, 'trust'));
    return [];
  } catch (error) {
    if (!isBriefedError(error)) throw error;
    return [{ message: `The change is saved, and the next audit will log it. It is not logged yet: ${error.message}` }];
  }
}
