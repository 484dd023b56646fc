import { isBriefedError, orBriefedError } from '../../base/errors.js';
import { COUNTER } from '../../observe/ledger/audit-counters.js';
import { readLatestCheckpoint, readLogSize } from '../../observe/ledger/read.js';
import { readRowCounts } from '../../observe/ledger/row-counts.js';
import { readMeta } from '../../observe/ledger/schema.js';
import type { LedgerDb } from '../../observe/ledger/store.js';
import { lacksEvidence } from '../../prove/audit/combine.js';
import { readTrustEntries, trustChangesIn } from '../../prove/audit/trust-log.js';
import type { GateRecord, TrustChange } from '../../prove/audit/types.js';
import { type OutputStatus, readOutputStatuses } from '../exporters/status.js';
import { trustFingerprint } from '../jobs/auditor.js';
import { type AuditSection, SECTION_PREFIXES, subjectId } from '../jobs/findings.js';
import { scannedEntryCount } from '../jobs/stale.js';
import { removeWithheldDiffs } from '../own-records.js';
import type { ServerContext } from '../server-context.js';
import { type KnownMachine, listSilentMachines } from '../silent-machines.js';
import {
  countOccurrences,
  readTotals,
  type StoredAuditSummary,
  type StoredAuditTotals,
  summariseStoredAudits,
} from './audit-summary.js';
import { StoredAuditSums } from './audit-sums.js';
import { type FilterQuery, resolveFilter, resolveMachine } from './filter.js';

const MAX_LISTED_MACHINES = 200;
const MAX_LISTED_TRUST_CHANGES = 25;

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

/** Reads the head of the queue for each rank, so that the index answers. */
async function readOldestStale(db: LedgerDb): Promise<string | undefined> {
  const oldest = db.selectFrom('stale_audits').select('since').orderBy('since').limit(1);
  const rows = [...(await oldest.where('rank', '=', 0).execute()), ...(await oldest.where('rank', '=', 1).execute())];
  return rows.map(({ since }) => since).sort()[0];
}

async function readLedgerStatus(db: LedgerDb, server: ServerContext): Promise<LedgerStatus> {
  const size = await readLogSize(db);
  const basis = (await readMeta(db, 'basis'))?.split(' ') ?? [];
  const sessions = (await readRowCounts(db)).stale_audits ?? 0;
  return {
    size,
    key: server.ledger.key.verifier,
    checkpoint: await readLatestCheckpoint(db),
    lag: { entries: size - (await scannedEntryCount(db)), sessions, since: await readOldestStale(db) },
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
  /** The changes of signers and policy in the period. The latest are listed, newest first. */
  trustChanges: { total: number; listed: TrustChange[] };
  /** Present only on a collector. */
  machines?: SilentMachines;
}

export type AuditQuery = FilterQuery & { silent: number; machine?: string } & Partial<Record<AuditSection, number>>;

function auditOutcome(
  totals: StoredAuditTotals,
  failures: number,
  { lag, trust }: LedgerStatus,
): StoredAudit['outcome'] {
  if (failures + totals.unread.length > 0) return 'failed';
  if (lag.entries + lag.sessions > 0 || trust !== 'current') return 'behind';
  return lacksEvidence(totals) ? 'no-evidence' : 'passed';
}

export interface AuditTotals extends StoredAuditTotals, Pick<StoredAudit, 'outcome' | 'ledger'> {
  /** How often findings occur in each section, and how often the gate took each action. */
  counts: Record<AuditSection, number>;
  gate: Record<GateRecord['action'], number>;
}

/** The totals of all stored audits, without any finding. It reads a fixed number of rows. */
export function readAuditTotals(server: ServerContext): Promise<AuditTotals> {
  return server.ledger.store.read(async (db) => {
    const { counters } = await StoredAuditSums.read(db, {});
    const totals = await readTotals(db, counters);
    const ledger = await readLedgerStatus(db, server);
    const counts = {} as AuditTotals['counts'];
    for (const section of Object.keys(SECTION_PREFIXES) as AuditSection[])
      counts[section] = countOccurrences(counters, section);
    const gate = { refused: 0, stopped: 0, warned: 0, overridden: 0, replaced: 0, withheld: 0 };
    for (const action of Object.keys(gate) as GateRecord['action'][])
      gate[action] = counters[COUNTER.occurrences + subjectId('gate', [action])] ?? 0;
    return { outcome: auditOutcome(totals, counts.violations + counts.gaps, ledger), ...totals, ledger, counts, gate };
  });
}

export async function readStoredAudit(server: ServerContext, query: AuditQuery): Promise<StoredAudit> {
  const filter = { ...(await resolveFilter(server, query)), machine: await resolveMachine(server, query.machine) };
  const { store } = server.ledger;
  const audit = await store.read(async (db) => {
    const summary = await summariseStoredAudits(db, filter, query);
    const ledger = await readLedgerStatus(db, server);
    const machines = server.local ? undefined : await findSilentMachines(db, query.silent);
    const failures = summary.sections.violations.count + summary.sections.gaps.count;
    const changes = trustChangesIn(await readTrustEntries(store, db), filter).reverse();
    const trustChanges = { total: changes.length, listed: changes.slice(0, MAX_LISTED_TRUST_CHANGES) };
    return { outcome: auditOutcome(summary, failures, ledger), ...summary, ledger, trustChanges, machines };
  });
  const findings = Object.values(audit.sections).flatMap(({ items }) => items.map(({ finding }) => finding));
  const loads = findings.filter((finding) => finding.of === 'load');
  if (!server.local) await removeWithheldDiffs(store, loads);
  return audit;
}
