import * as v from 'valibot';
import { ACCEPTED_SCHEMA } from './accepted.js';

const text = v.string();
const optionalText = v.optional(text);

/**
 * The part of a collector's valid waiver that concerns one machine. The signed statement can name other people's files,
 * so a machine does not get it, and takes the collector's word as it does for the signers.
 */
export const COLLECTOR_WAIVER_SCHEMA = v.object({
  waiver: v.object({ sha256: text, reason: text, signer: text, at: text, until: optionalText }),
  project: optionalText,
  accepts: v.array(v.object(ACCEPTED_SCHEMA.entries)),
});

export type CollectorWaiver = v.InferOutput<typeof COLLECTOR_WAIVER_SCHEMA>;
