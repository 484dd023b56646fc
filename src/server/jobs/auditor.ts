import { hash } from 'node:crypto';
import { sumBy } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import { type AuditRows, replaceAudits } from '../../observe/ledger/audit-tables.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { readSession } from '../../observe/ledger/queries.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import { type LedgerTables, readMeta, writeMeta } from '../../observe/ledger/schema.js';
import { insertAll, type LedgerDb, type Pace } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Trust } from '../../prove/approval/trust.js';
import { type AuditLogEntry, toAuditLogEntry } from '../../prove/audit/entries.js';
import { spoolLossGaps } from '../../prove/audit/gaps.js';
import { LedgerTextCache, readSessionSender, readSpoolLosses } from '../../prove/audit/ledger.js';
import { type BackgroundAuditContext, ManifestFollower } from '../../prove/audit/manifest-follower.js';
import { isTrustLogged, logTrust } from '../../prove/audit/trust-log.js';
import { waiveOutsideGaps } from '../../prove/waiver/apply.js';
import { type ArrivedRecord, withArrivalTimes } from '../exporters/arrival.js';
import { isWebhookEvent } from '../exporters/events.js';
import { enqueueRecords } from '../exporters/queue.js';
import { exportRecords, unownedGapRecords } from '../exporters/records.js';
import { removeWithheldDiffs } from '../own-records.js';
import type { ServerContext } from '../server-context.js';
import { DatedTrust } from './dated-trust.js';
import { auditToRows, unownedGapsToRows } from './findings.js';
import type { JobSettings } from './settings.js';
import { markStale, markStaleAudits } from './stale.js';

const SESSIONS_PER_RUN = 400;
/** Storing findings is slower than computing them and holds the write lock, so transactions are kept small. */
const ROWS_PER_TRANSACTION = 250;

type StaleAudit = LedgerTables['stale_audits'];
type AuditResult = AuditRows & { records: ArrivedRecord[] };
type AuditedSession = StaleAudit & AuditResult;

/** A hash of the trust files and of briefed's build, since either can change a verdict. */
export function trustFingerprint({ signersPath: _, ...trust }: Trust): string {
  return hash('sha256', JSON.stringify([BRIEFED_BUILD, trust]));
}

/**
 * Keeps a stored audit of every session, and queues new records for the outputs. The audits' "basis" is the trust
 * fingerprint and the names of the outputs. When the basis changes, every session is audited again.
 */
export class BackgroundAuditor {
  private readonly manifests: ManifestFollower;
  private readonly dated = new DatedTrust();
  /** This process's basis. The same `trust` object is reused, because signature checks are cached by it. */
  private adopted?: { basis: string; trust: Trust };

  constructor(
    private readonly server: ServerContext,
    private readonly settings: JobSettings,
  ) {
    this.manifests = new ManifestFollower(server.ledger.store);
  }

  /** Audits a limited number of stale sessions. Returns true if more are waiting. */
  async run(pace: Pace): Promise<boolean> {
    const { ledger } = this.server;
    const { store } = ledger;
    const { basis, trust } = await this.adoptBasis();
    // Pruning changes this value. It is read before any text, because texts are cached for the whole run.
    const pruned = await readMeta(store.db, 'pruned');
    const { entries } = this.manifests;
    await this.manifests.catchUp(pace);
    // A command with other trust files may have logged its own since this process last looked.
    if (!isTrustLogged(entries, trust)) await logTrust(ledger, trust, 'serve');
    const context = { trust: this.dated.of(trust, entries), texts: new LedgerTextCache(ledger), pace };
    await markStaleAudits(store, this.manifests, context);
    const waiting = store.db.selectFrom('stale_audits').selectAll().orderBy('rank').orderBy('since');
    const stale = await waiting.limit(SESSIONS_PER_RUN).execute();
    // Another collector may have marked these sessions because of a manifest that has only just arrived.
    await this.manifests.catchUp(pace);
    context.trust = this.dated.of(trust, entries);
    for (let done = 0; done < stale.length; await pace.pause()) {
      const batch: AuditedSession[] = [];
      for (const each of stale.slice(done)) {
        batch.push({ ...each, ...(await this.auditSession(each.session, context)) });
        const rows = sumBy(batch, ({ findings, records }) => findings.length + records.length);
        if (rows >= ROWS_PER_TRANSACTION || pace.shouldPause()) break;
      }
      // Auditing holds no lock. Discard the batch after a pruning, or a pruned text could be stored in a diff.
      await store.write(async (db) => {
        if ((await readMeta(db, 'basis')) === basis && (await readMeta(db, 'pruned')) === pruned)
          await this.save(db, batch);
      });
      done += batch.length;
    }
    return stale.length === SESSIONS_PER_RUN;
  }

  /** If collectors disagree, the one that started or changed last wins. Otherwise each would undo the other. */
  private async adoptBasis(): Promise<{ basis: string; trust: Trust }> {
    const { store } = this.server.ledger;
    const trust = this.server.trust();
    const basis = [trustFingerprint(trust), ...this.settings.destinations.map(({ name }) => name)].join(' ');
    if (basis !== this.adopted?.basis) {
      await store.write(async (db) => {
        if ((await readMeta(db, 'basis')) === basis) return;
        await markStale(db);
        await writeMeta(db, 'basis', basis);
      });
      this.adopted = { basis, trust };
    }
    if ((await readMeta(store.db, 'basis')) === basis) return this.adopted;
    throw new BriefedError(
      'invalid-config',
      'Another server on this ledger has different trust files, outputs or version, and audits instead of this one. Configure both alike, or restart the one that should audit.',
    );
  }

  private async auditSession(id: string, context: BackgroundAuditContext): Promise<AuditResult> {
    const { ledger } = this.server;
    const { db } = ledger.store;
    if (id === NO_SESSION) {
      const losses = spoolLossGaps(await readSpoolLosses(ledger));
      const gaps = waiveOutsideGaps(losses, this.manifests.log.waivers, { ...context, now: new Date().toISOString() });
      const records = unownedGapRecords(gaps.filter(([, gap]) => !('waiver' in gap)));
      const lostLines = this.manifests.entries.filter(({ observation }) => observation.kind === 'lost');
      return { ...unownedGapsToRows(gaps), records: withArrivalTimes(records, lostLines) };
    }
    const session = await readSession(ledger, id);
    if (!session) return { audits: [], findings: [], texts: [], records: [] };
    const machine = await readSessionSender(ledger, id);
    const audit = await this.manifests.audit(session, machine, context);
    if (this.settings.destinations.length === 0) return { ...auditToRows(audit, session), records: [] };
    const parent = session.fork?.parent;
    const hasParent = parent && (await selectSessionEntries(ledger.store, db, parent).limit(1).executeTakeFirst());
    // A forked session's inherited findings are sent with its parent, unless the ledger does not have the parent.
    const parts = hasParent || !audit.inherited ? [audit] : [audit, audit.inherited];
    const records = exportRecords(session, parts, machine);
    const violationRecords = records.filter((record) => record.type === 'violation');
    if (machine === undefined) await removeWithheldDiffs(ledger.store, violationRecords, [id]);
    const hasWebhook = this.settings.destinations.some(({ name }) => name === 'webhook');
    const needsArrivals = machine !== undefined && hasWebhook && records.some(isWebhookEvent);
    return {
      ...auditToRows(audit, session),
      records: needsArrivals ? withArrivalTimes(records, await this.readEntries(id)) : records,
    };
  }

  private async readEntries(session: string): Promise<AuditLogEntry[]> {
    const { store } = this.server.ledger;
    const rows = await selectSessionEntries(store, store.db, session).execute();
    return rows.map((row) => toAuditLogEntry(row.idx, parseLeaf(row)));
  }

  private async save(db: LedgerDb, batch: AuditedSession[]): Promise<void> {
    const batchIds = batch.map(({ session }) => session);
    const stale = await db.selectFrom('stale_audits').selectAll().where('session', 'in', batchIds).execute();
    // A session that is no longer stale was saved by another collector.
    const ids = stale.map(({ session }) => session);
    if (ids.length === 0) return;
    const unsaved = batch.filter(({ session }) => ids.includes(session));
    const records = unsaved.flatMap((each) => each.records);
    await replaceAudits(db, ids, unsaved);
    await enqueueRecords(db, ids, records, this.settings);

    // A session whose mark changed during its audit stays stale, and moves to the end of the queue.
    const auditedMarks = new Map(batch.map(({ session, mark }) => [session, mark]));
    const since = new Date().toISOString();
    const stillStale = stale
      .filter((row) => row.mark !== auditedMarks.get(row.session))
      .map((row) => ({ ...row, since }));
    await db.deleteFrom('stale_audits').where('session', 'in', ids).execute();
    await insertAll(db, 'stale_audits', stillStale);
  }
}
