import { groupBy } from '../../base/collections.js';
import type { LedgerTables, OutputName } from '../../observe/ledger/schema.js';
import { insertAll, type LedgerDb } from '../../observe/ledger/store.js';
import { scannedEntryCount } from '../jobs/stale.js';
import type { ArrivedRecord } from './arrival.js';
import type { ExportSettings } from './destination.js';
import { readSubscription } from './events.js';
import { applyDiffSetting, type ExportRecord, MACHINES_KEY, patternOfType } from './records.js';

export type QueuedRecord = LedgerTables['outputs'];

const ALERT_TYPES: ExportRecord['type'][] = ['violation', 'gap', 'silent_machine'];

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
 * Selects the records that may be sent now. A gap also waits for the audit of its session's latest entries, which may
 * hold the transcript that closes it.
 */
export async function selectDueRecords(db: LedgerDb, output: OutputName, limit: number): Promise<QueuedRecord[]> {
  const scanned = await scannedEntryCount(db);
  return db
    .selectFrom('outputs')
    .selectAll()
    .where((row) => row.and({ output, state: 'waiting' }))
    .where('due', '<=', timeFromNow(0))
    .where(({ eb, or, not, exists, selectFrom }) => {
      const stale = selectFrom('stale_audits as stale')
        .select('mark')
        .whereRef('stale.session', '=', 'outputs.session');
      const entries = selectFrom('entries').select('idx').whereRef('entries.session', '=', 'outputs.session');
      const isBehind = or([exists(stale), exists(entries.where('idx', '>=', scanned))]);
      return or([eb('json', 'not like', patternOfType('gap')), not(isBehind)]);
    })
    .orderBy('due')
    .limit(limit)
    .execute();
}

/** When a record may be sent. Until then a transcript can still complete it or show that it is wrong. */
function dueTime(record: ExportRecord, earlier: QueuedRecord | undefined, holdSeconds: number): string {
  const afterHold = timeFromNow(holdSeconds * 1000);
  // While a session runs, its hook events can stay ahead of its transcript. So this gap waits again after each change.
  if (record.type === 'gap') return record.kind === 'no-transcript' ? afterHold : (earlier?.due ?? afterHold);
  // Transcripts never mention a definition, so its record does not wait for one.
  const isComplete =
    !('witnesses' in record) || record.witnesses.includes('transcript') || record.reason === 'definition';
  return isComplete ? timeFromNow(0) : (earlier?.due ?? afterHold);
}

/** An alert that no longer holds, such as a waived violation, is withdrawn even if an attempt to send it has failed. */
function canWithdraw({ attempts, state, json }: QueuedRecord): boolean {
  return attempts === 0 || (state === 'waiting' && ALERT_TYPES.includes(JSON.parse(json as string).type));
}

/**
 * Replaces the queued records of these sessions with `records`. A record that was attempted at least once is not
 * rewritten, because the receiver may already have it.
 */
export async function enqueueRecords(
  db: LedgerDb,
  sessions: string[],
  records: ArrivedRecord[],
  { destinations, diffs, holdSeconds }: ExportSettings,
): Promise<void> {
  if (destinations.length === 0) return;
  const subscription = await readSubscription(db);
  const stored = await db.selectFrom('outputs').selectAll().where('session', 'in', sessions).execute();
  const newRows: QueuedRecord[] = [];
  for (const { name: output, accepts } of destinations) {
    const storedById = new Map(stored.filter((row) => row.output === output).map((row) => [row.id, row]));
    const remove = ({ session, id }: QueuedRecord) =>
      db
        .deleteFrom('outputs')
        .where((row) => row.and({ session, output, id }))
        .execute();
    const accepted = records.filter((record) => accepts(record, subscription));
    for (const { arrivedAt: _, ...record } of new Map(accepted.map((each) => [each.id, each])).values()) {
      const { id } = record;
      const session = record.type === 'silent_machine' ? MACHINES_KEY : record.sessionId;
      const earlier = storedById.get(id);
      storedById.delete(id);
      if (earlier && earlier.attempts > 0) continue;
      const json = JSON.stringify(applyDiffSetting(record, diffs));
      if (earlier?.json === json) continue;
      if (earlier) await remove(earlier);
      const due = dueTime(record, earlier, holdSeconds);
      newRows.push({ session, output, id, state: 'waiting', due, attempts: 0, json });
    }
    for (const obsolete of storedById.values()) if (canWithdraw(obsolete)) await remove(obsolete);
  }
  await insertAll(db, 'outputs', newRows);
}
