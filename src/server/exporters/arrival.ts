import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { AuditLogEntry } from '../../prove/audit/entries.js';
import type { ExportRecord } from './records.js';

/** `arrivedAt` decides whether a record is from before its type was chosen. It is neither stored nor sent. */
export type ArrivedRecord = ExportRecord & { arrivedAt?: string };

/**
 * Dates records by when the collector got their entries, because a machine's clock may be wrong and its spool may be old.
 * A session's gap has no entry of its own, and gets the time of the latest. Records of the server's own machine keep their
 * time, since it may read old transcripts at any moment.
 */
export function withArrivalTimes(records: ExportRecord[], entries: AuditLogEntry[]): ArrivedRecord[] {
  const arrivals = new Map<string, string>();
  let latest: string | undefined;
  for (const { observation, receivedAt, machine } of entries) {
    latest = machine === undefined ? observation.at : receivedAt;
    if (!arrivals.has(observation.at)) arrivals.set(observation.at, latest);
  }
  return records.map((record) => {
    const isSessionGap = record.type === 'gap' && record.sessionId !== NO_SESSION;
    return { ...record, arrivedAt: isSessionGap ? latest : (arrivals.get(record.at) ?? latest) };
  });
}
