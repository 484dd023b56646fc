import { lstatSync, mkdtempSync } from 'node:fs';
import { removePath, renamePath } from '../../base/disk.js';
import { BriefedError, causeOf, isSystemError } from '../../base/errors.js';
import { type Checkpoint, parseCheckpoint } from '../../observe/ledger/checkpoint.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { DamagedLedgerError, type OnProgress } from '../../observe/ledger/store.js';
import { verifyLedger } from '../../observe/ledger/verify.js';
import type { Trust } from '../approval/trust.js';
import { termsOf } from '../approval/trust-changes.js';
import { isManifestEntry } from '../audit/entries.js';
import type { Audit } from '../audit/types.js';
import { BundleFolder } from './folder.js';
import { BUNDLE_FILES, type BundleMetadata } from './format.js';
import { planBundle } from './plan.js';
import { sealFiles } from './seal.js';
import type { SessionSelection } from './select-sessions.js';
import { auditBundle, type SummariseBundle, verdictFiles } from './verdicts.js';
import { BundleLogWriter, writeBundleFiles } from './write-log.js';

export interface ExportResult {
  path: string;
  key: string;
  exported: { sessions: number; entries: number; manifests: number };
  /** Whether the bundle holds personal text. */
  personal: boolean;
  audit: Audit;
}

interface ExportOptions {
  path: string;
  chosen: SessionSelection;
  about: Omit<BundleMetadata, 'trust' | 'withheld'>;
  trust: Trust;
  summarise: SummariseBundle;
}

function refuseExisting(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false }))
    throw new BriefedError('refused', `${path} exists, and an export never overwrites anything. Give another name.`);
}

/** Writes to a temporary folder, and renames it to `path` when it is complete. */
async function writeFolderAtomically<T>(path: string, write: (root: string) => Promise<T>): Promise<T> {
  let root: string | undefined;
  try {
    refuseExisting(path);
    root = mkdtempSync(`${path}.partial-`);
    const result = await write(root);
    refuseExisting(path);
    renamePath(root, path);
    return result;
  } catch (error) {
    if (root) removePath(root, { recursive: true, force: true });
    if (!isSystemError(error)) throw error;
    const remedy = 'Choose a path in an existing, writable folder with enough free space.';
    throw new BriefedError('file-access', `${path} cannot be written (${causeOf(error)}). ${remedy}`);
  }
}

/** Writes the evidence for the chosen sessions to a new folder. */
export function exportBundle(
  ledger: Ledger,
  { path, chosen, about, trust, summarise }: ExportOptions,
  onProgress?: OnProgress,
): Promise<ExportResult> {
  const { store, key } = ledger;
  return writeFolderAtomically(path, async (root) => {
    // Without this check, the seal could vouch for a session from which someone without the key had removed an entry.
    const { fault } = await verifyLedger(ledger, [], onProgress);
    if (fault) throw new DamagedLedgerError(fault.message.replace(/\.$/, ''));

    const note = await ledger.checkpoint();
    const checkpoint = parseCheckpoint(note) as Checkpoint;
    const { personal } = about;
    const plan = await planBundle(ledger, checkpoint.size, { chosen, trust, personal }, onProgress);
    const { entries, sessionless, withheld } = await store.read(async (db) => {
      const writer = new BundleLogWriter({ store, db, size: checkpoint.size }, root, plan);
      await writer.write(chosen, onProgress);
      return writer;
    });
    const metadata = { ...about, trust: termsOf(trust), withheld: [...withheld.values()] };
    const audit = auditBundle(new BundleFolder(root), sessionless, metadata);
    writeBundleFiles(root, [
      [BUNDLE_FILES.checkpoint, note],
      [BUNDLE_FILES.about, `${JSON.stringify(metadata, null, 2)}\n`],
      ...verdictFiles({ audit, about: metadata, checkpoint, entries }, summarise),
    ]);
    writeBundleFiles(root, sealFiles(new BundleFolder(root), key));
    const manifests = sessionless.filter(isManifestEntry).length;
    const exported = { sessions: chosen.sessions.length, entries, manifests };
    return { path, key: key.verifier, exported, personal, audit };
  });
}
