import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { machineConfigSchema } from '../../base/config/machine-config.js';
import { parseConfig } from '../../base/config/parse.js';
import { effectivePolicy, effectiveScope } from '../../base/config/policy.js';
import { BriefedError, causeOf, invalidArgument } from '../../base/errors.js';
import { parseCheckpoint, parseNoteKey } from '../../observe/ledger/checkpoint.js';
import { verifyLedger } from '../../observe/ledger/verify.js';
import { canonicalText } from '../../prove/approval/format.js';
import { retirementTimes } from '../../prove/approval/trust.js';
import type { AuditorTrust } from '../../prove/evidence/auditor-trust.js';
import { verifyBundle } from '../../prove/evidence/verify.js';
import type { VerifyFlags } from '../declare/ledger.js';
import { expectEmbeddedLedger, withStoredLedger } from '../open-ledger.js';
import { decodeSavedOutput } from '../saved-output.js';
import { printJson, printLines, screenFor } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { verificationView } from '../views/ledger.js';
import { bundleSummary, bundleView } from '../views/ledger-bundle.js';

const BUNDLE_FLAGS = ['key', 'signers', 'revoked', 'retired', 'policy'] as const;
const MAX_BYTES = 16 << 20;

/** Returns the text without a byte-order mark and with LF line ends, which mail or an editor may have changed. */
function readInputFile(path: string, what: string): string {
  let cause = `it is a device, or larger than ${MAX_BYTES >> 20} MiB`;
  try {
    const stat = statSync(path);
    if (stat.size <= MAX_BYTES && !stat.isCharacterDevice())
      return canonicalText(decodeSavedOutput(readFileSync(path)));
  } catch (error) {
    cause = causeOf(error);
  }
  throw new BriefedError('file-access', `The ${what} ${path} cannot be read (${cause}).`);
}

/** A ledger's public key, given as its text or as a file that holds it. */
function readLedgerKey(written: string | undefined): string {
  const remedy = 'Give the output of `briefed ledger key` from the exporting machine, as text or in a file.';
  if (written === undefined) throw invalidArgument(`--key is missing: a bundle cannot vouch for itself. ${remedy}`);
  const key = (existsSync(written) ? readInputFile(written, 'key') : written).trim();
  if (parseNoteKey(key)) return key;
  // The message does not quote the value, because it may be the private key.
  throw invalidArgument(`--key is neither a ledger's public key nor a file with one. ${remedy}`);
}

/** Reads only the files that the flags name. This machine's own signers and policy do not apply to a bundle. */
function readTrustFiles({ signers, revoked, retired, policy }: VerifyFlags): AuditorTrust {
  if (signers === undefined)
    throw invalidArgument('--signers is missing. Give an allowed_signers file with the keys that may approve.');
  const retiredLists = retired === undefined ? [] : [retired];
  const config =
    policy === undefined ? undefined : parseConfig(machineConfigSchema, readInputFile(policy, 'policy'), policy);
  return {
    signers: readInputFile(signers, 'list of signers'),
    revoked: revoked === undefined ? '' : readInputFile(revoked, 'list of revoked keys').trim(),
    retired: retirementTimes(retiredLists.map((path) => ({ path, text: readInputFile(path, 'list of manifests') }))),
    policy: config && effectivePolicy(undefined, config.policy),
    ...effectiveScope(undefined, config?.policy),
  };
}

function readCheckpointFile(path: string): string {
  const note = `${readInputFile(path, 'checkpoint').trim()}\n`;
  if (parseCheckpoint(note)) return note;
  throw invalidArgument(`${path} is not a checkpoint. Give the whole output of \`briefed ledger checkpoint\`.`);
}

function verifyBundleFolder(path: string, flags: VerifyFlags): void {
  const result = verifyBundle(resolve(path), {
    key: readLedgerKey(flags.key),
    trust: readTrustFiles(flags),
    held: (flags.checkpoint ?? []).map(readCheckpointFile),
    build: BRIEFED_BUILD,
    summarise: bundleSummary,
  });
  // A bundle's paths belong to another machine, so the screen gets no folders to shorten them by.
  const screen = screenFor({}, flags.verbose);
  if (flags.json) printJson({ schema: 1, ...result });
  else printLines(bundleView(result, screen));
  if (!result.intact || !result.audit.passed) process.exitCode = 1;
}

async function verifyStoredLedger(flags: VerifyFlags): Promise<void> {
  const bundleFlag = BUNDLE_FLAGS.find((name) => name in flags);
  if (bundleFlag)
    throw invalidArgument(`--${bundleFlag} is for a bundle. Name its folder: briefed ledger verify BUNDLE.`);
  const { checkpoint = [], json, database } = flags;
  const checkpoints = checkpoint.map(readCheckpointFile);
  if (database === undefined) expectEmbeddedLedger();
  const result = await withStoredLedger({ database }, (ledger) =>
    withProgress((onProgress) => verifyLedger(ledger, checkpoints, onProgress)),
  );
  if (json) printJson({ schema: 1, ...result });
  else printLines(verificationView(result, screenFor()));
  if (!result.intact) process.exitCode = 1;
}

export async function run(bundle: string | undefined, flags: VerifyFlags): Promise<void> {
  if (bundle === undefined) await verifyStoredLedger(flags);
  else verifyBundleFolder(bundle, flags);
}
