import { isDeepStrictEqual } from 'node:util';
import { BriefedError, causeOf, isSystemError } from '../../base/errors.js';
import { isManifestEntry } from '../audit/entries.js';
import { latestLoggedTrust } from '../audit/trust-log.js';
import type { Audit, AuditSelection } from '../audit/types.js';
import { type AppliedPolicy, type AuditorTrust, trustForBundle } from './auditor-trust.js';
import { checkBundleEntries, checkBundleExtends, readSignedCheckpoint } from './check-log.js';
import { BundleFolder } from './folder.js';
import {
  BUNDLE_FILES,
  BUNDLE_METADATA,
  type BundleFault,
  type BundleMetadata,
  NotIntactError,
  parseJsonAs,
} from './format.js';
import { checkSeal } from './seal.js';
import { checkReproduced, isSameOutcome, readStoredOutcome } from './stored-verdicts.js';
import { auditBundle, type SummariseBundle, verdictFiles } from './verdicts.js';

/** Everything here comes from the auditor, and nothing from the bundle. */
export interface VerifyBundleOptions {
  key: string;
  trust: AuditorTrust;
  /** Signed checkpoints that were kept elsewhere. */
  held: string[];
  /** Identifies the running build of briefed. */
  build: string;
  summarise: SummariseBundle;
}

export type BundleVerification =
  | { intact: false; fault: BundleFault }
  | {
      intact: true;
      origin: string;
      size: number;
      checked: { entries: number; texts: number; manifests: number };
      /** For each held checkpoint, its size and how many of the bundle's entries it covers. */
      extends: { size: number; covers: number }[];
      /** How many texts the bundle gives only by their hashes. */
      withheld: number;
      /** The sessions that the exporter chose. The bundle says nothing about any others. */
      selection: AuditSelection;
      /** The version of briefed that wrote the bundle. */
      exportedBy: string;
      /** True if the running build wrote the bundle, so that the verdicts and the summary were checked byte for byte. */
      reproduced: boolean;
      policy: AppliedPolicy;
      /** The audit under the auditor's signers and that policy. */
      audit: Audit;
      /** False when the exporter's signers, policy or version gave other verdicts, or a waiver has expired since. */
      asStored: boolean;
    };

function readMetadata(folder: BundleFolder): BundleMetadata {
  const about = parseJsonAs(BUNDLE_METADATA, folder.read(BUNDLE_FILES.about));
  if (about) return about;
  throw new BriefedError('newer-format', `${BUNDLE_FILES.about} has an unknown format. Upgrade briefed to read it.`);
}

function checkBundle(folder: BundleFolder, options: VerifyBundleOptions): BundleVerification {
  const { key, held, build, summarise } = options;
  checkSeal(folder, key);
  const about = readMetadata(folder);
  const checkpoint = readSignedCheckpoint(folder, key);
  const { indexes, texts, sessionless, sessions } = checkBundleEntries(folder, checkpoint, about.withheld);
  const sizes = held.map((note) => checkBundleExtends(folder, checkpoint, note, key));

  const entries = indexes.length;
  // Another build may decide or word verdicts differently, so its verdicts are only the exporter's signed statement.
  const repeated = about.build === build ? auditBundle(folder, sessionless, about) : undefined;
  if (repeated) checkReproduced(folder, verdictFiles({ audit: repeated, about, checkpoint, entries }, summarise));
  const stored = repeated ?? readStoredOutcome(folder, sessions);

  const { trust, policy } = trustForBundle(options.trust, latestLoggedTrust(sessionless), about.trust.policy);
  // Waivers expire by the auditor's clock, because the exporter could state any time.
  const hasWaivers = sessionless.some(({ observation }) => observation.kind === 'waiver');
  const audit =
    repeated && !hasWaivers && isDeepStrictEqual(trust, about.trust)
      ? repeated
      : auditBundle(folder, sessionless, { ...about, trust }, new Date().toISOString());
  return {
    intact: true,
    origin: checkpoint.origin,
    size: checkpoint.size,
    checked: { entries, texts, manifests: sessionless.filter(isManifestEntry).length },
    extends: sizes.map((size) => ({ size, covers: indexes.filter((index) => index < size).length })),
    withheld: about.withheld.length,
    selection: about.selection,
    exportedBy: about.version,
    reproduced: repeated !== undefined,
    policy,
    audit,
    asStored: isSameOutcome(audit, stored),
  };
}

/** Checks that a bundle is intact, and audits its sessions again. No ledger is needed. */
export function verifyBundle(path: string, options: VerifyBundleOptions): BundleVerification {
  const { seal, sums, entries } = BUNDLE_FILES;
  try {
    const folder = new BundleFolder(path);
    if (![seal, sums, entries].some((file) => folder.files.has(file)))
      throw new BriefedError('invalid-bundle', `${path} is not a bundle. Give the folder that holds ${sums}.`);
    return checkBundle(folder, options);
  } catch (error) {
    if (error instanceof NotIntactError)
      return { intact: false, fault: { kind: error.kind, file: error.file, message: error.message } };
    if (!isSystemError(error)) throw error;
    const message = `The bundle ${path} cannot be read (${causeOf(error)}). Give the path of the unpacked folder.`;
    throw new BriefedError('file-access', message);
  }
}
