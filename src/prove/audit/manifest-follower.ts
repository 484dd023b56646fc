import { isBriefedError } from '../../base/errors.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import type { LedgerStore, Pace } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Session } from '../../observe/sessions/session.js';
import type { Trust } from '../approval/trust.js';
import { emptyFindings } from './combine.js';
import { type AuditLogEntry, type ManifestLogEntry, toAuditLogEntry } from './entries.js';
import type { LedgerTextCache } from './ledger.js';
import { ManifestChecker } from './manifest-checker.js';
import { isSignedDuring, ManifestLog } from './manifest-log.js';
import type { AuditGap, SessionAudit } from './types.js';

const ENTRIES_PER_PAGE = 500;

export interface BackgroundAuditContext {
  trust: Trust;
  texts: LedgerTextCache;
  pace: Pace;
}

/**
 * Audits sessions in the background of a server. It reads each of the log's manifests, waivers and project names only once,
 * which is safe because they are never pruned.
 */
export class ManifestFollower {
  readonly entries: AuditLogEntry[] = [];
  readonly log = new ManifestLog();
  private nextIndex = 0;

  constructor(private readonly store: LedgerStore) {}

  async catchUp(pace: Pace): Promise<void> {
    const { store } = this;
    for (; ; await pace.pause()) {
      const sessionless = selectSessionEntries(store, store.db, NO_SESSION).where('idx', '>=', this.nextIndex);
      const rows = await sessionless.limit(ENTRIES_PER_PAGE).execute();
      for (const row of rows) {
        const entry = toAuditLogEntry(row.idx, parseLeaf(row));
        this.entries.push(entry);
        this.log.add(entry);
        this.nextIndex = row.idx + 1;
      }
      if (rows.length < ENTRIES_PER_PAGE) return;
    }
  }

  /** A signed managed manifest can require files at launch, so it can turn any clean session into a violation. */
  async affectsAllSessions(
    { observation, receivedAt }: ManifestLogEntry,
    context: BackgroundAuditContext,
  ): Promise<boolean> {
    if (observation.scope !== 'managed') return false;
    const checker = ManifestChecker.forTrust(context.trust);
    const times = [observation.at, receivedAt];
    const isSigned = await context.texts.withTexts((textOf) => checker.isSignedAtAny(observation, times, textOf));
    if (context.pace.shouldPause()) await context.pace.pause();
    return isSigned;
  }

  async audit(session: Session, machine: string | undefined, context: BackgroundAuditContext): Promise<SessionAudit> {
    const { trust, texts, pace } = context;
    // The audit is synchronous and cannot pause, so the slow signature checks are run and cached before it.
    for (const { observation } of this.log.relatedTo(session, machine)) {
      await texts.withTexts((textOf) => isSignedDuring(observation, { session, textOf }, trust));
      if (pace.shouldPause()) await pace.pause();
    }
    for (const waiver of this.log.waivers.naming(session.id)) {
      this.log.waivers.checkSignature(waiver, trust);
      if (pace.shouldPause()) await pace.pause();
    }
    return texts.withTexts((textOf) => {
      try {
        return this.log.audit(session, machine, textOf, trust);
      } catch (error) {
        if (isBriefedError(error)) throw error;
        return failedAudit(session, error);
      }
    });
  }
}

/** A session that cannot be audited must not pass, and must not stop the audit of the others. */
function failedAudit({ id: sessionId, project, started, ended }: Session, error: unknown): SessionAudit {
  const message = `briefed failed to audit this session (${error}).`;
  const gaps: AuditGap[] = [{ kind: 'unreadable-record', sessionId, message, fails: true }];
  const controls = { sessionId, controls: [], prompts: 0, ungated: 0 };
  return { ...emptyFindings(), sessionId, project, started, ended, isEvidence: false, gate: [], controls, gaps };
}
