import { readRowCounts } from '../../observe/ledger/row-counts.js';
import { type OutputName, readMeta, writeMeta } from '../../observe/ledger/schema.js';
import type { LedgerDb } from '../../observe/ledger/store.js';

export const OUTPUT_NAMES: OutputName[] = ['otlp', 'webhook'];

/** A receiver's recent failures. They are stored so that a restart or a second collector honours the same pause. */
export interface ReceiverStatus {
  /** The number of requests that have failed in a row, and the time of the first. */
  failures: number;
  failingSince?: string;
  pausedUntil?: string;
  problem?: string;
  /** The hash of the URL to which nothing is sent any more. The URL itself may contain a secret. */
  disabledUrl?: string;
}

export interface OutputStatus extends Pick<ReceiverStatus, 'problem' | 'pausedUntil'> {
  name: OutputName;
  waiting: number;
  refused: number;
  /** Nothing is sent until `briefed outputs resume`. `problem` says why. */
  disabled?: true;
}

export async function readReceiverStatus(db: LedgerDb, output: OutputName): Promise<ReceiverStatus> {
  return JSON.parse((await readMeta(db, `output ${output}`)) ?? '{"failures":0}');
}

export function writeReceiverStatus(db: LedgerDb, output: OutputName, status: ReceiverStatus): Promise<void> {
  return writeMeta(db, `output ${output}`, JSON.stringify(status));
}

/** Lists the outputs that the auditing server has, and any other that still has unsent records. */
export async function readOutputStatuses(db: LedgerDb): Promise<OutputStatus[]> {
  const basis = (await readMeta(db, 'basis'))?.split(' ') ?? [];
  const counts = await readRowCounts(db);
  const outputs: OutputStatus[] = [];
  for (const name of OUTPUT_NAMES) {
    const waiting = counts[`outputs ${name} waiting`] ?? 0;
    const refused = counts[`outputs ${name} refused`] ?? 0;
    if (!basis.includes(name) && waiting + refused === 0) continue;
    const { problem, pausedUntil, disabledUrl } = await readReceiverStatus(db, name);
    const failure = disabledUrl ? { problem, disabled: true as const } : problem && { problem, pausedUntil };
    outputs.push({ name, waiting, refused, ...failure });
  }
  return outputs;
}

/** Ends an output's pause, enables it, and makes every record that it failed to deliver due now. */
export async function resumeOutput(db: LedgerDb, output: OutputName): Promise<void> {
  await writeReceiverStatus(db, output, { failures: 0 });
  await db
    .updateTable('outputs')
    .set({ state: 'waiting', due: new Date().toISOString() })
    .where('output', '=', output)
    .where('state', 'in', ['waiting', 'refused'])
    .where('attempts', '>', 0)
    .execute();
}
