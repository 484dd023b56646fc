import { mkdirSync } from 'node:fs';
import type { CollectorConfig } from '../../base/config/collector.js';
import { type VerifiedCheckpoint, verifyCollectorLog } from './checkpoint-verifier.js';
import { fetchCollectorTrust } from './collector-trust.js';
import { collectsPersonalText } from './outgoing.js';
import { OutboxSender, SyncError } from './send.js';
import { countBacklog, readSyncState, type SyncState, saveSyncState } from './state.js';

export interface SyncResult extends Omit<SyncState, 'acknowledged'> {
  schema: 1;
  /** True if everything was sent, nothing was rejected in this run, and the log extends the one seen before. */
  ok: boolean;
  /** The number of observations that the collector acknowledged. */
  sent: number;
  /** `waiting` and `rejected` count files, not observations. */
  waiting: number;
  rejected: number;
  rejections: string[];
}

export interface SyncOptions {
  data: string;
  managedDir: string;
  retryForMs: number;
  /** Accepts the collector's current log, and forgets the saved checkpoint. */
  accept?: boolean;
}

/** If a concurrent sync saves a checkpoint meanwhile, the log is verified again against that checkpoint. */
async function verifyAgainstLatest(
  sender: OutboxSender,
  readSaved: () => SyncState | undefined,
): Promise<VerifiedCheckpoint> {
  for (;;) {
    const { witnessed: before, acknowledged = 0 } = readSaved() ?? {};
    const witnessed = await verifyCollectorLog(sender, before, Math.max(acknowledged, sender.acknowledgedSize));
    if (witnessed.rewritten || readSaved()?.witnessed?.checkpoint === before?.checkpoint) return witnessed;
  }
}

/** Sends the outbox, verifies the collector's log and copies its trust. Concurrent runs are safe. */
export async function sync(
  collector: CollectorConfig,
  { data, managedDir, retryForMs, accept }: SyncOptions,
): Promise<SyncResult> {
  const { url } = collector;
  mkdirSync(data, { recursive: true, mode: 0o700 });
  const readSaved = (): SyncState | undefined => {
    const state = accept ? undefined : readSyncState(data);
    return state?.url === url ? state : undefined;
  };
  const sender = new OutboxSender(collector, data, Date.now() + retryForMs, collectsPersonalText(managedDir));
  let witnessed: VerifiedCheckpoint | undefined;
  let failure: string | undefined;
  try {
    await sender.drain();
    witnessed = await verifyAgainstLatest(sender, readSaved);
    if (!witnessed.rewritten) await fetchCollectorTrust(sender, url, data);
  } catch (error) {
    if (!(error instanceof SyncError)) throw error;
    failure = error.message;
  }
  const at = new Date().toISOString();
  // A failed `--accept` must leave the saved checkpoint in place.
  if (failure && accept)
    return { schema: 1, ok: false, url, at, failure, sent: sender.sent, ...countBacklog(data), rejections: [] };
  // A concurrent sync may have detected a rewrite, and that evidence must be kept.
  const saved = readSaved();
  if (!witnessed || saved?.witnessed?.rewritten) witnessed = saved?.witnessed;
  const state = { url, at, failure, witnessed };
  saveSyncState(data, { ...state, acknowledged: Math.max(saved?.acknowledged ?? 0, sender.acknowledgedSize) });
  const rejections = [...sender.rejections];
  const ok = !failure && !witnessed?.rewritten && rejections.length === 0;
  return { schema: 1, ok, ...state, sent: sender.sent, ...countBacklog(data), rejections };
}
