import { isBriefedError, orBriefedError } from '../../base/errors.js';
import { readLatestCheckpoint, readLogSize } from '../../observe/ledger/read.js';
import { readMeta } from '../../observe/ledger/schema.js';
import type { LedgerDb } from '../../observe/ledger/store.js';
import { type OutputStatus, readOutputStatuses } from '../exporters/status.js';
import { trustFingerprint } from '../jobs/auditor.js';
import type { AuditSection } from '../jobs/findings.js';
import { scannedEntryCount } from '../jobs/stale.js';
import { removeWithheldDiffs } from '../own-records.js';
import type { ServerContext } from '../server-context.js';
import { type KnownMachine, listSilentMachines } from '../silent-machines.js';
import { type StoredAuditSummary, summariseStoredAudits } from './audit-summary.js';
import { type FilterQuery, resolveFilter } from './filter.js';

const MAX_LISTED_MACHINES = 200;

export interface LedgerStatus {
  size: number;
  key: string;
  checkpoint?: { size: number; at: string; note: string };
  /** The entries that the audit job has not scanned, and the sessions waiting for it (the oldest from `since`). */
  lag: { entries: number; sessions: number; since?: string };
  /** Whether the stored audits were made with the current trust files. */
  trust: 'current' | 'changed' | 'unreadable';
  outputs: OutputStatus[];
}

export interface SilentMachines {
  days: number;
  total: number;
  silent: number;
  /** The silent machines, most recently seen first. */
  listed: KnownMachine[];
}

function trustStatus(basis: string[], { trust }: ServerContext): LedgerStatus['trust'] {
  const current = orBriefedError(() => trustFingerprint(trust()));
  if (isBriefedError(current)) return 'unreadable';
  return basis[0] === current ? 'current' : 'changed';
}

async function readLedgerStatus(db: LedgerDb, server: ServerContext): Promise<LedgerStatus> {
  const size = await readLogSize(db);
  const basis = (await readMeta(db, 'basis'))?.split(' ') ?? [];
  const { sessions, first } = await db
    .selectFrom('stale_audits')
    .select(({ fn }) => [fn.countAll().as('sessions'), fn.min<string | null>('since').as('first')])
    .executeTakeFirstOrThrow();
  return {
    size,
    key: server.ledger.key.verifier,
    checkpoint: await readLatestCheckpoint(db),
    lag: { entries: size - (await scannedEntryCount(db)), sessions: Number(sessions), since: first ?? undefined },
    trust: trustStatus(basis, server),
    outputs: await readOutputStatuses(db),
  };
}

async function findSilentMachines(db: LedgerDb, days: number): Promise<SilentMachines> {
  const { total, silent } = await listSilentMachines(db, days);
  return { days, total, silent: silent.length, listed: silent.slice(0, MAX_LISTED_MACHINES) };
}

export interface StoredAudit extends StoredAuditSummary {
  /** `behind` means that nothing has failed so far, but some entries or sessions are not audited yet. */
  outcome: 'failed' | 'behind' | 'no-evidence' | 'passed';
  ledger: LedgerStatus;
  /** Present only on a collector. */
  machines?: SilentMachines;
}

export type AuditQuery = FilterQuery & { silent: number } & Partial<Record<AuditSection, number>>;

function auditOutcome(
  { sections, sessions, unread }: StoredAuditSummary,
  { lag, trust }: LedgerStatus,
): StoredAudit['outcome'] {
  if (sections.violations.count + sections.gaps.count + unread.length > 0) return 'failed';
  if (lag.entries + lag.sessions > 0 || trust !== 'current') return 'behind';
  return sessions > 0 ? 'passed' : 'no-evidence';
}

export async function readStoredAudit(server: ServerContext, query: AuditQuery): Promise<StoredAudit> {
  const filter = await resolveFilter(server, query);
  const { store } = server.ledger;
  const audit = await store.read(async (db) => {
    const summary = await summariseStoredAudits(db, filter, query);
    const ledger = await readLedgerStatus(db, server);
    const machines = server.local ? undefined : await findSilentMachines(db, query.silent);
    return { outcome: auditOutcome(summary, ledger), ...summary, ledger, machines };
  });
  const findings = Object.values(audit.sections).flatMap(({ items }) => items.map(({ finding }) => finding));
  const loads = findings.filter((finding) => finding.of === 'load');
  if (!server.local) await removeWithheldDiffs(store, loads);
  return audit;
}
