import { getOrCreate, unique } from '../../base/collections.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { selectUnprunedEntries } from '../../observe/ledger/read.js';
import { type LedgerStore, queryInChunks, yieldToEventLoop } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Trust } from '../../prove/approval/trust.js';
import { toAuditLogEntry } from '../../prove/audit/entries.js';
import type { CollectorWaiver } from '../../prove/waiver/collector-waiver.js';
import { type LoggedWaiver, WaiverLog } from '../../prove/waiver/log.js';

/** Follows the log's waivers, and which machine sent each session that they name. */
export class MachineWaivers {
  private readonly log = new WaiverLog();
  private readonly sessionsByMachine = new Map<string, Set<string>>();
  /** A waiver can arrive before the sessions that it names. */
  private readonly unowned = new Set<string>();
  private nextIndex = 0;
  private reading?: Promise<void>;

  constructor(private readonly store: LedgerStore) {}

  /** Pass the same `trust` object while it is unchanged, because signature checks are cached by it. */
  async validFor(machine: string, trust: Trust): Promise<CollectorWaiver[]> {
    // Concurrent requests share one read, so that no waiver is added twice.
    this.reading ??= this.catchUp().finally(() => (this.reading = undefined));
    await this.reading;
    const sessions = this.sessionsByMachine.get(machine) ?? new Set();
    const naming: LoggedWaiver[] = unique([...sessions].flatMap((session) => this.log.naming(session)));
    const valid: CollectorWaiver[] = [];
    for (const logged of naming) {
      const { waiver } = this.log.statusOf(logged, { trust, now: new Date().toISOString() });
      const { project, accepts } = logged.statement;
      if (waiver) valid.push({ waiver, project, accepts: accepts.filter(({ session }) => sessions.has(session)) });
      await yieldToEventLoop();
    }
    return valid;
  }

  private async catchUp(): Promise<void> {
    const { store, log, unowned } = this;
    // `;` follows `:`, so this range holds every waiver's id. `+ 0` keeps the planner on the index of ids.
    const rows = await selectUnprunedEntries(store, store.db)
      .clearOrderBy()
      .where('id', '>', `${NO_SESSION}:waiver:`)
      .where('id', '<', `${NO_SESSION}:waiver;`)
      .where((row) => row(row('idx', '+', 0), '>=', this.nextIndex))
      .execute();
    const known = log.all.length;
    for (const row of rows.toSorted((a, b) => a.idx - b.idx)) {
      log.add(toAuditLogEntry(row.idx, parseLeaf(row)));
      this.nextIndex = row.idx + 1;
    }
    for (const { sessions } of log.all.slice(known)) for (const session of sessions) unowned.add(session);
    const owners = await queryInChunks(unowned, (chunk) =>
      store.db.selectFrom('owners').select(['session', 'name']).where('session', 'in', chunk).execute(),
    );
    for (const { session, name } of owners) {
      getOrCreate(this.sessionsByMachine, name, () => new Set()).add(session);
      unowned.delete(session);
    }
  }
}
