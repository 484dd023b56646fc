// Decides which of the organisation's manifests a machine had, or should have had, when a session loaded its files.
import type { Session } from '../../observe/sessions/session.js';
import type { ManifestRef } from './manifest-checker.js';
import type { TurnTime } from './manifest-timeline.js';

/** How long device management may take to bring a manifest to every machine, once one machine has sent it. */
export const DELIVERY_DAYS = 7;

export interface DatedManifest extends ManifestRef {
  at: string;
  /** Set if another machine sent the manifest. `at` is then the time of its arrival. */
  isFromOtherMachine?: boolean;
}

/** A moment at which the main agent got its launch files: the session's start, or a compaction. */
export interface LaunchMoment {
  at: string;
  /** For the start, the first prompt that reached the model. */
  firstPrompt?: TurnTime;
}

/** Whether the manifest had been known for long enough that every machine should have it. */
export function isDueEverywhere(manifest: DatedManifest, at: string): boolean {
  return Date.parse(manifest.at) + DELIVERY_DAYS * 86_400_000 <= Date.parse(at);
}

/** Whether the session's machine had logged the manifest by then, or should have received it. */
export function isExpectedOnMachine(manifest: DatedManifest, at: string): boolean {
  return manifest.isFromOtherMachine ? isDueEverywhere(manifest, at) : manifest.at <= at;
}

/**
 * The latest time of a hook's record that describes the disk at a launch. The first record comes after the start, and
 * without the gate only at the end of the first turn. One that first comes in a later turn shows a later delivery.
 */
export function lastRecordTimeFor({ at, firstPrompt }: LaunchMoment, [first]: Session['governed']): string {
  if (!first || !firstPrompt) return at;
  return isInTurnOrBefore(first, firstPrompt) && first.at > at ? first.at : at;
}

function isInTurnOrBefore(record: TurnTime, turn: TurnTime): boolean {
  return record.at <= turn.at || record.promptId === undefined || record.promptId === turn.promptId;
}
