import { uniqueBy } from '../../base/collections.js';
import { COVERED } from './audit-counters.js';
import { withTotalsUpdated } from './audit-totals.js';
import { type LedgerTables, writeMeta } from './schema.js';
import { chunks, insertAll, type LedgerDb, queryInChunks } from './store.js';

// Every change to the stored audits goes through `replaceAudits`, which keeps their totals right. The audits and the
// queued exports contain paths and diffs, so they are also removed here when the log is pruned or texts are erased.

export interface AuditRows {
  audits: Omit<LedgerTables['audits'], 'machine' | 'covered'>[];
  findings: LedgerTables['findings'][];
  texts: LedgerTables['finding_texts'][];
}

async function insertAudits(db: LedgerDb, sessions: string[], results: AuditRows[]): Promise<void> {
  const owners = await db.selectFrom('owners').selectAll().where('session', 'in', sessions).execute();
  const machines = new Map(owners.map(({ session, name }) => [session, name]));
  const audits = results
    .flatMap((each) => each.audits)
    .map((row) => ({ ...row, machine: machines.get(row.session) ?? '', covered: COVERED.no }));
  const findings = results.flatMap((each) => each.findings);
  const texts = results.flatMap((each) => each.texts);
  await insertAll(db, 'audits', audits);
  await insertAll(db, 'findings', findings);
  for (const chunk of chunks(uniqueBy(texts, ({ finding }) => finding)))
    await db
      .insertInto('finding_texts')
      .values(chunk)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
}

/** Replaces the stored audits of up to one chunk of sessions, and deletes the finding texts that are no longer used. */
export async function replaceAudits(db: LedgerDb, sessions: string[], results: AuditRows[]): Promise<void> {
  const rows = await db.selectFrom('findings').select('finding').distinct().where('session', 'in', sessions).execute();
  await withTotalsUpdated(db, sessions, async () => {
    await db.deleteFrom('audits').where('session', 'in', sessions).execute();
    await db.deleteFrom('findings').where('session', 'in', sessions).execute();
    await insertAudits(db, sessions, results);
  });
  const unusedTexts = db
    .deleteFrom('finding_texts')
    .where(({ not, exists, selectFrom }) =>
      not(exists(selectFrom('findings').select('finding').whereRef('findings.finding', '=', 'finding_texts.finding'))),
    );
  const findings = rows.map(({ finding }) => finding);
  await queryInChunks(findings, (chunk) => unusedTexts.where('finding', 'in', chunk).execute());
}

export async function deleteAuditsOfPruned(db: LedgerDb, sessions: string[], size: number): Promise<void> {
  if (sessions.length === 0) return;
  await replaceAudits(db, sessions, []);
  await db.deleteFrom('outputs').where('session', 'in', sessions).execute();
  await writeMeta(db, 'pruned', String(size));
}

/** A finding does not record which texts its diff came from, so every audit with a diff has to be repeated. */
async function invalidateAuditsWithDiffs(db: LedgerDb, size: number): Promise<void> {
  const withDiff = db.selectFrom('finding_texts').select('finding').where('json', 'like', '%"diff":%');
  const rows = await db.selectFrom('findings').select('session').distinct().where('finding', 'in', withDiff).execute();
  const since = new Date().toISOString();
  for (const chunk of chunks(rows.map(({ session }) => session))) {
    await replaceAudits(db, chunk, []);
    await db
      .insertInto('stale_audits')
      .values(chunk.map((session) => ({ session, mark: size, rank: 0, since })))
      .onConflict((conflict) => conflict.column('session').doUpdateSet({ mark: size, rank: 0 }))
      .execute();
  }
}

/** Removes the diffs that may quote erased texts, both from the stored audits and from the queued exports. */
export async function removeDiffsOfErased(db: LedgerDb, erased: Set<string>, size: number): Promise<void> {
  await invalidateAuditsWithDiffs(db, size);
  const queued = db.selectFrom('outputs').select(['session', 'output', 'id', 'json']);
  for (const { json, ...key } of await queued.where('json', 'like', '%"diff":%').execute()) {
    if (!json?.match(/[0-9a-f]{64}/g)?.some((sha256) => erased.has(sha256))) continue;
    await db
      .updateTable('outputs')
      .set({ json: JSON.stringify({ ...JSON.parse(json), diff: undefined }) })
      .where((row) => row.and(key))
      .execute();
  }
  await writeMeta(db, 'pruned', String(size));
}
