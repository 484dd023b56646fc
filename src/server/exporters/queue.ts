import { groupBy } from '../../base/collections.js';
import type { LedgerTables } from '../../observe/ledger/schema.js';
import { insertAll, type LedgerDb } from '../../observe/ledger/store.js';
import { applyDiffSetting, type ExportRecord, type ExportSettings } from './records.js';

export type QueuedRecord = LedgerTables['outputs'];

export function timeFromNow(ms: number): string {
  return new Date(Date.now() + ms).toISOString();
}

/** Updates rows of one output, except those that another collector has sent in the meantime. */
export async function updateUnsent(db: LedgerDb, rows: QueuedRecord[], change: Partial<QueuedRecord>): Promise<void> {
  for (const [session, sessionRows] of groupBy(rows, (row) => row.session)) {
    const ids = sessionRows.map(({ id }) => id);
    await db
      .updateTable('outputs')
      .set(change)
      .where((row) => row.and({ session, output: rows[0]?.output }))
      .where('id', 'in', ids)
      .where('state', '!=', 'sent')
      .execute();
  }
}

/**
 * Replaces the queued records of these sessions with `records`. A record that was attempted at least once is left
 * unchanged, because the receiver may already have it.
 */
export async function enqueueRecords(
  db: LedgerDb,
  sessions: string[],
  records: ExportRecord[],
  { destinations, diffs, holdSeconds }: ExportSettings,
): Promise<void> {
  if (destinations.length === 0) return;
  const now = timeFromNow(0);
  const afterHold = timeFromNow(holdSeconds * 1000);
  const stored = await db.selectFrom('outputs').selectAll().where('session', 'in', sessions).execute();
  const newRows: QueuedRecord[] = [];
  for (const { name: output, accepts } of destinations) {
    const storedById = new Map(stored.filter((row) => row.output === output).map((row) => [row.id, row]));
    const remove = ({ session, id }: QueuedRecord) =>
      db
        .deleteFrom('outputs')
        .where((row) => row.and({ session, output, id }))
        .execute();
    for (const record of new Map(records.filter(accepts).map((each) => [each.id, each])).values()) {
      const { id, sessionId: session } = record;
      const earlier = storedById.get(id);
      storedById.delete(id);
      if (earlier && earlier.attempts > 0) continue;
      const json = JSON.stringify(applyDiffSetting(record, diffs));
      if (earlier?.json === json) continue;
      if (earlier) await remove(earlier);
      // Transcripts never mention a definition, so its record does not wait for one.
      const isComplete =
        !('witnesses' in record) || record.witnesses.includes('transcript') || record.reason === 'definition';
      const due = isComplete ? now : (earlier?.due ?? afterHold);
      newRows.push({ session, output, id, state: 'waiting', due, attempts: 0, json });
    }
    for (const obsolete of storedById.values()) if (obsolete.attempts === 0) await remove(obsolete);
  }
  await insertAll(db, 'outputs', newRows);
}
