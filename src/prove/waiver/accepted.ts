import * as v from 'valibot';
import { safeId } from '../../observe/sessions/observation.js';

const optionalText = v.optional(v.string());

/** An item of a waiver's `accepts`: findings that differ only in their times. Each time accepts one. */
export const ACCEPTED_SCHEMA = v.strictObject({
  session: safeId,
  gap: optionalText,
  path: optionalText,
  sha256: optionalText,
  /** For a session's gap: how many prompts the session had. */
  prompts: v.optional(v.number()),
  times: v.array(v.string()),
});
