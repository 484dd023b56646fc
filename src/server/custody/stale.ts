import { sql } from 'kysely';
import { sizeOfLog } from '../../ledger/custody.js';
import { metaOf, setMeta } from '../../ledger/schema.js';
import { chunks, type Db, type Pace, type Store } from '../../ledger/store.js';
import { projectKey } from './findings.js';
import type { SentManifest, SharedManifests } from './shared.js';

// Which sessions need an audit.

const ENTRIES_AT_ONCE = 5000;

export async function markedEntries(db: Db): Promise<number> {
  return Number((await metaOf(db, 'audited')) ?? 0);
}

function storedAudits(db: Db, mark: number) {
  const constants = [sql.lit(mark).as('mark'), sql.lit(1).as('rank'), sql.lit(new Date().toISOString()).as('since')];
  return db.selectFrom('audits').select('session').select(constants).where('parent', '=', '');
}

async function markAgain(db: Db, audits: ReturnType<typeof storedAudits>): Promise<void> {
  await db
    .insertInto('stale_audits')
    .columns(['session', 'mark', 'rank', 'since'])
    .expression(audits)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function markAll(db: Db): Promise<void> {
  return markAgain(db, storedAudits(db, 0));
}

/** A managed manifest can make demands. Any other can only mend what was wrong, in its project or on its machine. */
async function markJudgedBy(db: Db, arrived: SentManifest[], mark: number): Promise<void> {
  // An audit that is under way has not seen them.
  await db.updateTable('stale_audits').set({ mark }).execute();
  if (arrived.some(({ manifest }) => manifest.scope === 'managed')) return markAgain(db, storedAudits(db, mark));
  const faulty = storedAudits(db, mark).where('clean', '=', 0);
  const users = arrived.filter(({ manifest }) => manifest.scope === 'user');
  if (users.some(({ machine }) => machine === undefined)) return markAgain(db, faulty);
  for (const some of chunks([...new Set(arrived.flatMap(({ manifest }) => manifest.project ?? []))]))
    await markAgain(db, faulty.where('project', 'in', some.map(projectKey)));
  for (const some of chunks(users.flatMap(({ machine }) => machine ?? [])))
    await markAgain(
      db,
      faulty.where('session', 'in', db.selectFrom('owners').select('session').where('name', 'in', some)),
    );
}

async function markChanged(db: Db, sessions: string[], mark: number): Promise<void> {
  const since = new Date().toISOString();
  for (const some of chunks(sessions))
    await db
      .insertInto('stale_audits')
      .values(some.map((session) => ({ session, mark, rank: 0, since })))
      .onConflict((conflict) => conflict.column('session').doUpdateSet({ mark, rank: 0 }))
      .execute();
}

/** Follows the log to where it ends now, and marks the sessions that its new entries bear on. */
export async function markNews(store: Store, manifests: SharedManifests, pace: Pace): Promise<void> {
  const size = await sizeOfLog(store.db);
  await manifests.catchUp(pace);
  for (let from = await markedEntries(store.db); from < size; from = await markedEntries(store.db)) {
    const to = Math.min(size, from + ENTRIES_AT_ONCE);
    const entries = store.db.selectFrom('entries').where('idx', '>=', from).where('idx', '<', to);
    const sessions = new Set((await entries.select('session').execute()).map(({ session }) => session));
    const arrived = manifests.all.filter(({ idx }) => idx >= from && idx < to);
    await store.write(async (db) => {
      if ((await markedEntries(db)) !== from) return;
      await markChanged(db, [...sessions], to);
      if (arrived.length > 0) await markJudgedBy(db, arrived, to);
      await setMeta(db, 'audited', String(to));
    });
    await pace.rest();
  }
}
