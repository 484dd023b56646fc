import type { OutputName } from './schema.js';
import type { LedgerDb } from './store.js';

type QueueName = 'stale_audits' | `outputs ${OutputName} ${'waiting' | 'refused' | 'sent'}`;

/** The number of rows in each queue. Triggers keep these counts, so reading them takes the same time for any backlog. */
export async function readRowCounts(db: LedgerDb): Promise<Partial<Record<QueueName, number>>> {
  const rows = await db.selectFrom('row_counts').selectAll().execute();
  return Object.fromEntries(rows.map(({ name, amount }) => [name, amount]));
}
