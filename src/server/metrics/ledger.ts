import { Gauge, Registry } from 'prom-client';
import { type AuditTotals, type LedgerStatus, readAuditTotals, type StoredAudit } from '../api/audit.js';
import type { OutputStatus } from '../exporters/status.js';
import type { ServerContext } from '../server-context.js';
import { listSilentMachines } from '../silent-machines.js';

// These metrics are read from the database at each scrape, so all collectors that share it report the same values.

const OUTCOMES: StoredAudit['outcome'][] = ['passed', 'failed', 'behind', 'no-evidence'];
const TRUST_STATES: LedgerStatus['trust'][] = ['current', 'changed', 'unreadable'];

class Gauges {
  readonly registry = new Registry();

  add(name: string, help: string, value: number): void {
    new Gauge({ name: `briefed_${name}`, help, registers: [this.registry] }).set(value);
  }

  addByLabel(name: string, help: string, label: string, values: [string, number | boolean][]): void {
    const gauge = new Gauge({ name: `briefed_${name}`, help, labelNames: [label], registers: [this.registry] });
    for (const [key, value] of values) gauge.set({ [label]: key }, Number(value));
  }

  /** Gives the current state the value 1, and every other state 0. */
  addState(name: string, help: string, label: string, states: string[], current: string): void {
    this.addByLabel(
      name,
      help,
      label,
      states.map((state) => [state, state === current]),
    );
  }
}

function addLogGauges(gauges: Gauges, { size, checkpoint }: LedgerStatus): void {
  gauges.add('log_entries', 'Entries in the log.', size);
  gauges.add('checkpoint_entries', 'Entries that the latest stored checkpoint covers.', checkpoint?.size ?? 0);
  const signedAt = checkpoint ? Date.parse(checkpoint.at) / 1000 : 0;
  gauges.add('checkpoint_timestamp_seconds', 'When the latest stored checkpoint was signed, or 0.', signedAt);
}

function addLagGauges(gauges: Gauges, { lag, trust }: LedgerStatus): void {
  gauges.add('audit_lag_entries', 'Entries that the audit has not scanned.', lag.entries);
  gauges.add('audit_lag_sessions', 'Sessions that are waiting to be audited.', lag.sessions);
  const waitedMs = lag.since ? Math.max(0, Date.now() - Date.parse(lag.since)) : 0;
  gauges.add('audit_lag_seconds', 'The longest time that a session has been waiting to be audited.', waitedMs / 1000);
  const help = "Whether the stored audits were made with this process's trust files.";
  gauges.addState('audit_trust', help, 'state', TRUST_STATES, trust);
}

function addOutputGauges(gauges: Gauges, outputs: OutputStatus[]): void {
  const add = (name: string, help: string, read: (output: OutputStatus) => number | boolean): void =>
    gauges.addByLabel(
      `output_${name}`,
      help,
      'output',
      outputs.map((output) => [output.name, read(output)]),
    );
  add('waiting_records', 'Records that are waiting to be sent.', ({ waiting }) => waiting);
  add('refused_records', 'Records that the receiver refused, and that are not sent again.', ({ refused }) => refused);
  add('failing', 'Whether the latest request to the receiver failed.', ({ problem }) => problem !== undefined);
  add('disabled', 'Whether the output sends nothing until it is resumed.', ({ disabled }) => disabled === true);
}

function addFindingGauges(gauges: Gauges, totals: AuditTotals): void {
  const { outcome, sessions, outOfScope, counts, unread, gate } = totals;
  gauges.addState('audit_outcome', 'The outcome of the audit of all sessions.', 'outcome', OUTCOMES, outcome);
  gauges.add('audit_sessions', 'Audited sessions that reached the model.', sessions);
  gauges.add('out_of_scope_sessions', 'Sessions that the policy leaves out of the audit.', outOfScope.sessions);
  gauges.add('open_violations', 'Violations that are not waived.', counts.violations);
  gauges.add('failing_gaps', 'Gaps that fail the audit and are not waived.', counts.gaps + unread.length);
  gauges.add('waived_findings', 'Violations and gaps that a waiver accepts.', counts.waived);
  const help = "The gate's actions in the sessions that are not pruned.";
  gauges.addByLabel('gate_actions', help, 'action', Object.entries(gate));
}

export async function readLedgerMetrics(server: ServerContext, silentDays: number): Promise<Registry> {
  const totals = await readAuditTotals(server);
  const { total, silent } = await listSilentMachines(server.ledger.store.db, silentDays);
  const gauges = new Gauges();
  addLogGauges(gauges, totals.ledger);
  addLagGauges(gauges, totals.ledger);
  addFindingGauges(gauges, totals);
  addOutputGauges(gauges, totals.ledger.outputs);
  gauges.add('machines', 'Token names that have a valid ingest token.', total);
  gauges.add('silent_machines', `Machines that have sent nothing for ${silentDays} days.`, silent.length);
  return gauges.registry;
}
