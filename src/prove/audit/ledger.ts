import type { Ledger } from '../../observe/ledger/ledger.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { listSessions, readLedgerTexts, readSession } from '../../observe/ledger/queries.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import { type OnProgress, yieldToEventLoop } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Observation } from '../../observe/sessions/observation.js';
import type { TextLookup } from '../../observe/sessions/texts.js';
import type { Trust } from '../approval/trust.js';
import { combineAudits } from './combine.js';
import { toAuditLogEntry } from './entries.js';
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

/** Audits the sessions that a query selects. Only one session is in memory at a time. */
export async function auditLedger(
  ledger: Ledger,
  query: AuditQuery,
  undated: Trust,
  onProgress?: OnProgress,
): Promise<Audit> {
  const { sessions, projects, since } = query;
  const losses = await readSpoolLosses(ledger);
  const ids = sessions ?? (await listSessions(ledger, { projects, since })).map(({ id }) => id);
  const texts = new LedgerTextCache(ledger);
  const rows = await selectSessionEntries(ledger.store, ledger.store.db, NO_SESSION).execute();
  const sessionless = rows.map((row) => toAuditLogEntry(row.idx, parseLeaf(row)));
  const log = new ManifestLog(sessionless);
  const trust = withSignatureDates(undated, sessionless);
  const results: SessionAudit[] = [];
  for (const [index, id] of ids.entries()) {
    const session = id === NO_SESSION ? undefined : await readSession(ledger, id);
    if (session) {
      const machine = await readSessionSender(ledger, id);
      results.push(await texts.withTexts((textOf) => log.audit(session, machine, textOf, trust)));
    }
    onProgress?.({ task: 'Auditing', done: index + 1, total: ids.length });
    await yieldToEventLoop();
  }
  const from = sessions ? results.map(({ started }) => started).sort()[0] : since;
  const audit = combineAudits(results, {
    gaps: [...spoolLossGaps(losses, from), ...(await missedSessionGaps(ledger, query))],
  });
  return { ...audit, trustChanges: trustChangesIn(sessionless, { ...query, since: from }) };
}
