import * as v from 'valibot';
import { policySchema } from '../../base/config/policy.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { Observation, ObservationOf } from '../../observe/sessions/observation.js';
import type { TextLookup } from '../../observe/sessions/texts.js';
import { signatureNamespace } from '../approval/manifest-paths.js';
import type { AuditGap } from '../audit/types.js';
import { waiverNamespace } from '../waiver/signature.js';
import { parseStatement } from '../waiver/statement.js';

// The files of an evidence bundle, as docs/evidence.md describes them.

export const BUNDLE_FILES = {
  sums: 'SHA256SUMS',
  seal: 'SHA256SUMS.note',
  about: 'bundle.json',
  checkpoint: 'checkpoint',
  entries: 'entries.jsonl',
  inclusion: 'inclusion.jsonl',
  consistency: 'consistency.jsonl',
  verdicts: 'verdicts.json',
  summary: 'SUMMARY.md',
} as const;

export const bundleTextPath = (sha256: string): string => `texts/${sha256}`;

/** The text that the ledger's key signs. Its first line is not the log's name, so it cannot pass for a checkpoint. */
export function sealText(origin: string, sumsSha256: string): string {
  return `${origin}/bundle/v1\n${sumsSha256}\n`;
}

const optionalText = v.optional(v.string());

/** A text that an entry refers to and the bundle omits. `bytes` is absent if the ledger did not hold the text either. */
const WITHHELD_TEXT = v.object({
  sha256: v.string(),
  bytes: v.optional(v.number()),
  /** For an approved source: the hashes of the texts, other than its usual one, that it was delivered as. */
  renderings: v.optional(v.array(v.string())),
  /** For a change note: the hashes of the approved sources that contain its lines. */
  sources: v.optional(v.array(v.string())),
});

export type WithheldText = v.InferOutput<typeof WITHHELD_TEXT>;

/**
 * The schema of bundle.json. Bundles from every earlier release must match it, so a new field needs a default.
 * `trust` is the exporter's. It is used to reproduce the stored verdicts, and never to decide whether the audit passes.
 */
export const BUNDLE_METADATA = v.object({
  version: v.string(),
  /** Identifies the code that produced and worded the verdicts. */
  build: optionalText,
  exportedAt: v.string(),
  selection: v.object({
    project: optionalText,
    machine: optionalText,
    since: optionalText,
    until: optionalText,
    session: optionalText,
    commit: optionalText,
  }),
  /** Whether the bundle holds personal text. Bundles without this field hold all texts. */
  personal: v.optional(v.boolean(), true),
  /** Problems that may have kept sessions out of the export, such as an unreadable file. Each becomes a gap. */
  unread: v.array(
    v.object({
      kind: v.optional(
        v.custom<AuditGap['kind']>((kind) => typeof kind === 'string'),
        'unreadable-record',
      ),
      path: optionalText,
      /** The time by which a waiver can name the gap. */
      at: optionalText,
      message: v.string(),
    }),
  ),
  trust: v.object({
    signers: v.string(),
    revoked: v.string(),
    retired: v.record(v.string(), v.string()),
    policy: policySchema,
    outOfScope: v.optional(v.array(v.string())),
  }),
  withheld: v.optional(v.array(WITHHELD_TEXT), []),
});

export type BundleMetadata = v.InferOutput<typeof BUNDLE_METADATA>;

const PROOF = v.object({ at: v.number(), hashes: v.array(v.string()) });

/** `at` is an entry's index for an inclusion proof, and the older size for a consistency proof. Hashes are hex. */
export type MerkleProof = v.InferOutput<typeof PROOF>;

export function formatProofLine({ at, hashes }: MerkleProof): string {
  return `${JSON.stringify({ at, hashes: hashes.map((hash) => Buffer.from(hash, 'hex').toString('base64')) })}\n`;
}

export function parseProof(line: Buffer): MerkleProof | undefined {
  const proof = parseJsonAs(PROOF, line);
  return proof && { at: proof.at, hashes: proof.hashes.map((hash) => Buffer.from(hash, 'base64').toString('hex')) };
}

export function parseJsonAs<T>(schema: v.GenericSchema<unknown, T>, bytes: Buffer): T | undefined {
  return orUndefined(() => v.parse(schema, JSON.parse(bytes.toString())));
}

/** Returns the path and content of each file that `ssh-keygen -Y verify` needs for the manifest in an entry. */
export function bundleManifestFiles(
  index: number,
  { scope, project, sha256, signature, at }: ObservationOf<'manifest'>,
  textOf: TextLookup,
): [string, string][] {
  const files = {
    'briefed.lock': textOf(sha256),
    'briefed.lock.sig': signature && textOf(signature),
    namespace: `${signatureNamespace(scope, project)}\n`,
    seen: `${at}\n`,
  };
  return Object.entries(files).flatMap(([name, text]): [string, string][] =>
    text === undefined ? [] : [[`manifests/${index}/${name}`, text]],
  );
}

/** The files that let `ssh-keygen` check a waiver. An entry of another kind has none. */
export function bundleWaiverFiles(entry: {
  index: number;
  observation: Observation;
  receivedAt: string;
}): [string, string][] {
  const { index, observation, receivedAt } = entry;
  if (observation.kind !== 'waiver') return [];
  const files = {
    'waiver.json': observation.statement,
    'waiver.json.sig': observation.signatureText,
    namespace: `${waiverNamespace(parseStatement(observation.statement)?.project)}\n`,
    seen: `${receivedAt}\n`,
  };
  return Object.entries(files).map(([name, text]) => [`waivers/${index}/${name}`, text]);
}

export interface BundleFault {
  kind: 'seal' | 'altered' | 'added' | 'removed' | 'checkpoint' | 'proof' | 'verdicts';
  file: string;
  message: string;
}

/** Ends verification at the first difference from what was exported. */
export class NotIntactError extends Error {
  constructor(
    readonly kind: BundleFault['kind'],
    readonly file: string,
    message: string,
  ) {
    super(message);
  }
}
