import { unique } from '../../base/collections.js';
import { pathKey } from '../../base/paths.js';
import { changeNoteDifferences } from '../../observe/sessions/change-note.js';
import type { Observation } from '../../observe/sessions/observation.js';
import type { ShownFile } from '../../observe/sessions/privacy/classify.js';
import { localDisk } from '../../observe/sessions/privacy/disk.js';
import { transcriptMarksRewrites } from '../../observe/sessions/transcripts/version.js';
import type { ApprovedCopies } from '../../prove/approval/approved-copies.js';
import { isRenderingOf, sourceHash } from '../../prove/approval/renderings.js';

// Under `enforce`, some records show a text whether or not it was sent. The gate's own record of it cannot settle that: it
// may be in another batch or in a fork's parent, and there is none if the mod withheld the text because its helper failed.

/** What a session's records have shown about its gate so far. */
export interface GateFacts {
  isEnforced?: boolean;
  client?: string;
  /** The keys of the files that an override let through. */
  overridden?: string[];
}

export function updateGateFacts(facts: GateFacts, observation: Observation): GateFacts {
  if (observation.kind === 'control' && observation.installed === 'enforce') return { ...facts, isEnforced: true };
  if (observation.kind === 'prompt' && observation.client)
    // One batch can hold the records of several versions, if the session was resumed.
    return facts.client && !transcriptMarksRewrites(facts.client) ? facts : { ...facts, client: observation.client };
  if (observation.kind !== 'gate' || observation.action !== 'overridden') return facts;
  const paths = observation.files.map(({ path }) => pathKey(path));
  return { ...facts, overridden: unique([...(facts.overridden ?? []), ...paths]) };
}

/** briefed's own records say what was sent. An event has the file as it is on disk, and no version records a replaced system prompt. */
function mayShowOriginal(record: Observation, client: string | undefined): boolean {
  if (['gate', 'delivery', 'governed', 'inventory'].includes(record.kind)) return false;
  if (record.kind === 'event' || (record.kind === 'context' && record.systemPrompt)) return true;
  return !client || !transcriptMarksRewrites(client);
}

function isApprovedText({ record, path, sha256, text }: ShownFile, copies: ApprovedCopies): boolean {
  if (copies.source(sha256) !== undefined) return true;
  const onDisk = localDisk.readFile(path);
  const source = onDisk === undefined ? undefined : copies.source(sourceHash(onDisk));
  if (source === undefined || text === undefined) return false;
  if (record.kind === 'change-note') return changeNoteDifferences(text, source).length === 0;
  return source.includes(text) || isRenderingOf(source, path, sha256);
}

/** Whether the gate may have kept this text from the model, although a record shows it. Without `copies`, no text counts as approved. */
export function mayBeKeptBack(file: ShownFile, facts: GateFacts, copies?: ApprovedCopies): boolean {
  if (!facts.isEnforced || !mayShowOriginal(file.record, facts.client)) return false;
  return !facts.overridden?.includes(pathKey(file.path)) && !(copies && isApprovedText(file, copies));
}
