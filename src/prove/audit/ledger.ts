import type { Ledger } from '../../observe/ledger/ledger.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { listSessions, readLedgerTexts, readSession } from '../../observe/ledger/queries.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import { type OnProgress, yieldToEventLoop } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Observation } from '../../observe/sessions/observation.js';
import type { Session } from '../../observe/sessions/session.js';
import type { TextLookup } from '../../observe/sessions/texts.js';
import type { Trust } from '../approval/trust.js';
import { outsideFindings } from '../waiver/apply.js';
import { combineAudits } from './combine.js';
import { type AuditLogEntry, observationsInEntries, toAuditLogEntry } from './entries.js';
import { missedSessionGaps, spoolLossGaps } from './gaps.js';
import { ManifestLog } from './manifest-log.js';
import { trustChangesIn, withSignatureDates } from './trust-log.js';
import type { Audit, AuditQuery, SessionAudit } from './types.js';

const MAX_CACHED_CHARACTERS = 16 << 20;

/** Gives synchronous code access to the ledger's texts, which can only be read asynchronously. */
export class LedgerTextCache {
  private readonly texts = new Map<string, string | undefined>();
  private characters = 0;

  constructor(private readonly ledger: Ledger) {}

  /** Runs `work`, reads the texts that it asked for, and repeats until it asks for no new text. */
  async withTexts<T>(work: (textOf: TextLookup) => T): Promise<T> {
    if (this.characters > MAX_CACHED_CHARACTERS) {
      this.texts.clear();
      this.characters = 0;
    }
    for (;;) {
      const wanted = new Set<string>();
      const result = work((sha256) => {
        if (!this.texts.has(sha256)) wanted.add(sha256);
        return this.texts.get(sha256);
      });
      if (wanted.size === 0) return result;
      const found = await readLedgerTexts(this.ledger, wanted);
      for (const sha256 of wanted) {
        this.texts.set(sha256, found.get(sha256));
        this.characters += sha256.length + (found.get(sha256)?.length ?? 0);
      }
    }
  }
}

/** Reads the observations that belong to no session, except for manifests. They include the spool's losses. */
export async function readSpoolLosses({ store }: Ledger): Promise<Observation[]> {
  const sessionless = selectSessionEntries(store, store.db, NO_SESSION);
  const rows = await sessionless.where('id', 'not like', `${NO_SESSION}:manifest:%`).execute();
  return rows.map((row) => parseLeaf(row).observation);
}

/** The name of the token that sent a session to a collector. */
export async function readSessionSender({ store }: Ledger, session: string): Promise<string | undefined> {
  return (await store.db.selectFrom('owners').select('name').where('session', '=', session).executeTakeFirst())?.name;
}

/** Audits a ledger's sessions one at a time, against the manifests and waivers that it held when it was opened. */
export class LedgerAuditor {
  readonly log: ManifestLog;
  readonly trust: Trust;
  readonly now = new Date().toISOString();
  private readonly texts: LedgerTextCache;

  private constructor(
    readonly ledger: Ledger,
    readonly sessionless: AuditLogEntry[],
    undated: Trust,
  ) {
    this.log = new ManifestLog(sessionless);
    this.trust = withSignatureDates(undated, sessionless);
    this.texts = new LedgerTextCache(ledger);
  }

  static async open(ledger: Ledger, trust: Trust): Promise<LedgerAuditor> {
    const rows = await selectSessionEntries(ledger.store, ledger.store.db, NO_SESSION).execute();
    return new LedgerAuditor(
      ledger,
      rows.map((row) => toAuditLogEntry(row.idx, parseLeaf(row))),
      trust,
    );
  }

  async audit(id: string): Promise<{ session: Session; audit: SessionAudit } | undefined> {
    const { ledger, log, trust, now } = this;
    const session = id === NO_SESSION ? undefined : await readSession(ledger, id);
    if (!session) return undefined;
    const machine = await readSessionSender(ledger, id);
    return { session, audit: await this.texts.withTexts((textOf) => log.audit(session, machine, textOf, trust, now)) };
  }

  async select({ sessions, projects, since, until, machine }: AuditQuery): Promise<string[]> {
    return sessions ?? (await listSessions(this.ledger, { projects, since, until, machine })).map(({ id }) => id);
  }

  /** Yields each session that a query selects, with its audit. */
  async *auditEach(
    query: AuditQuery,
    onProgress?: OnProgress,
  ): AsyncGenerator<{ session: Session; audit: SessionAudit }> {
    const ids = await this.select(query);
    for (const [index, id] of ids.entries()) {
      const audited = await this.audit(id);
      if (audited) yield audited;
      onProgress?.({ task: 'Auditing', done: index + 1, total: ids.length });
      await yieldToEventLoop();
    }
  }
}

/** Audits the sessions that a query selects. Only one session is in memory at a time. */
export async function auditLedger(
  ledger: Ledger,
  query: AuditQuery,
  trust: Trust,
  onProgress?: OnProgress,
): Promise<Audit> {
  const auditor = await LedgerAuditor.open(ledger, trust);
  const { sessionless, log } = auditor;
  const results: SessionAudit[] = [];
  for await (const { audit } of auditor.auditEach(query, onProgress)) results.push(audit);
  const from = query.sessions ? results.map(({ started }) => started).sort()[0] : query.since;
  const losses = spoolLossGaps(observationsInEntries(sessionless), from);
  const outside = outsideFindings(losses, await missedSessionGaps(ledger, query), log.waivers, auditor);
  return { ...combineAudits(results, outside), trustChanges: trustChangesIn(sessionless, { since: from }) };
}
