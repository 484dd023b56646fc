import * as v from 'valibot';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import { type Checkpoint, openCheckpoint } from '../../observe/ledger/checkpoint.js';
import { leafHash, provesConsistency, provesInclusion } from '../../observe/ledger/merkle.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { LAST_AUDIT_SCHEMA, OBSERVATION_SCHEMA } from '../../observe/sessions/observation.js';
import { textsNamedBy } from '../../observe/sessions/texts.js';
import { TRUST_TERMS_SCHEMA } from '../approval/trust-changes.js';
import { type AuditLogEntry, toAuditLogEntry } from '../audit/entries.js';
import type { BundleFolder } from './folder.js';
import {
  BUNDLE_FILES,
  bundleManifestFiles,
  bundleTextPath,
  bundleWaiverFiles,
  NotIntactError,
  parseJsonAs,
  parseProof,
  type WithheldText,
} from './format.js';
import { approvedTextHashes, filesListedInManifest } from './texts.js';

const text = v.string();
const PRUNING = v.object({
  kind: v.literal('pruned'),
  session: text,
  at: text,
  before: text,
  ranges: v.array(v.tuple([v.number(), v.number()])),
  project: text,
  started: text,
  ended: text,
  audited: v.optional(LAST_AUDIT_SCHEMA),
});
const TRUST = v.object({
  kind: v.literal('trust'),
  session: v.literal(NO_SESSION),
  at: text,
  ...TRUST_TERMS_SCHEMA.entries,
});
const LEAF = v.object({
  receivedAt: text,
  source: v.object({ token: v.optional(text), without: v.optional(v.array(text)) }),
  observation: v.variant('kind', [OBSERVATION_SCHEMA, PRUNING, TRUST]),
});

export interface ProvenContents {
  indexes: number[];
  texts: number;
  sessionless: AuditLogEntry[];
  sessions: Set<string>;
}

interface ProvenEntry extends AuditLogEntry {
  /** The texts that the entry refers to and that never reached the ledger. */
  without: string[];
}

export function readSignedCheckpoint(folder: BundleFolder, key: string): Checkpoint {
  const checkpoint = openCheckpoint(folder.read(BUNDLE_FILES.checkpoint).toString(), key);
  if (checkpoint) return checkpoint;
  throw new NotIntactError('checkpoint', BUNDLE_FILES.checkpoint, 'The checkpoint is not signed by the given key.');
}

/** Yields each entry after checking the proof that it is in the log. */
function* provenEntries(folder: BundleFolder, checkpoint: Checkpoint): Generator<ProvenEntry> {
  const proofs = folder.lines(BUNDLE_FILES.inclusion);
  let line = 0;
  try {
    for (const bytes of folder.lines(BUNDLE_FILES.entries)) {
      const where = `Line ${++line} of ${BUNDLE_FILES.entries}`;
      const proof = parseProof(proofs.next().value ?? Buffer.of());
      if (!proof || !provesInclusion(proof.hashes, proof.at, leafHash(bytes), checkpoint))
        throw new NotIntactError('proof', BUNDLE_FILES.entries, `${where} is not proven to be in the log.`);
      const leaf = parseJsonAs(LEAF, bytes);
      if (!leaf) throw new BriefedError('newer-format', `${where} has an unknown format. Upgrade briefed to read it.`);
      yield { ...toAuditLogEntry(proof.at, leaf), without: leaf.source.without ?? [] };
    }
    if (!proofs.next().done)
      throw new NotIntactError('removed', BUNDLE_FILES.entries, `A proof has no line in ${BUNDLE_FILES.entries}.`);
  } finally {
    proofs.return(undefined);
  }
}

/** Checks that the entries are in the log, and that the bundle has the texts and manifests they name, unless withheld. */
export function checkBundleEntries(
  folder: BundleFolder,
  checkpoint: Checkpoint,
  withheld: WithheldText[],
): ProvenContents {
  const expected = new Set<string>(Object.values(BUNDLE_FILES));
  const withheldHashes = new Set(withheld.map(({ sha256 }) => sha256));
  const sessions = new Set<string>();
  const proven: ProvenContents = { indexes: [], texts: 0, sessionless: [], sessions };
  let last = { session: '', index: -1 };
  for (const entry of provenEntries(folder, checkpoint)) {
    const { index, observation, without } = entry;
    const { session } = observation;
    if (session === last.session ? index <= last.index : sessions.has(session))
      throw new NotIntactError('altered', BUNDLE_FILES.entries, `Entry ${index} is repeated or out of order.`);
    sessions.add(session);
    last = { session, index };
    proven.indexes.push(index);

    const approved =
      observation.kind === 'manifest' ? approvedTextHashes(filesListedInManifest(observation, folder.textOf)) : [];
    const present = approved.filter((sha256) => folder.files.has(bundleTextPath(sha256)));
    for (const sha256 of [...textsNamedBy(observation), ...present]) {
      const file = bundleTextPath(sha256);
      const mayBeAbsent = without.includes(sha256) || withheldHashes.has(sha256);
      if (expected.has(file) || (mayBeAbsent && !folder.files.has(file))) continue;
      if (folder.sha256(file) !== sha256) throw new NotIntactError('altered', file, `${file} has another hash.`);
      expected.add(file);
      proven.texts++;
    }
    if (session === NO_SESSION) proven.sessionless.push(entry);
    const signed =
      observation.kind === 'manifest'
        ? bundleManifestFiles(index, observation, folder.textOf)
        : bundleWaiverFiles(entry);
    for (const [file, content] of signed) {
      if (!folder.read(file).equals(Buffer.from(content)))
        throw new NotIntactError('altered', file, `${file} is not what entry ${index} recorded.`);
      expected.add(file);
    }
  }
  for (const file of folder.files)
    if (!expected.has(file)) throw new NotIntactError('added', file, `No entry names ${file}.`);
  return proven;
}

/** Checks that the log extends a checkpoint that was kept elsewhere, and returns the size of that checkpoint. */
export function checkBundleExtends(folder: BundleFolder, checkpoint: Checkpoint, note: string, key: string): number {
  const fault = (message: string): NotIntactError =>
    new NotIntactError('checkpoint', BUNDLE_FILES.consistency, message);
  const held = openCheckpoint(note, key);
  if (!held) throw fault('The given checkpoint is not signed by the given key.');
  if (held.size === 0) throw invalidArgument('The given checkpoint covers an empty log, so it proves nothing.');
  if (held.size > checkpoint.size)
    throw invalidArgument(
      `The given checkpoint signs ${held.size} entries, but the bundle's checkpoint signs only ${checkpoint.size}. Give one from before the export. If this one is from before it, the log was rolled back.`,
    );
  let hashes: string[] = [];
  for (const line of folder.lines(BUNDLE_FILES.consistency)) {
    const proof = parseProof(line);
    if (proof?.at === held.size) hashes = proof.hashes;
  }
  if (provesConsistency(hashes, held, checkpoint)) return held.size;
  throw fault(`Nothing proves that the log's first ${held.size} entries are those of the given checkpoint.`);
}
