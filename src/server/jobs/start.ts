import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../base/http.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { cleanDataFolders } from '../../observe/ledger/clean-data-folder.js';
import { ingestNewRecords } from '../../observe/ledger/ingest.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { removeMovedCopy } from '../../observe/ledger/moved-copy.js';
import { pruneLedger, sessionsToPrune } from '../../observe/ledger/prune.js';
import { readLatestCheckpoint, readLogSize } from '../../observe/ledger/read.js';
import { findRetentionLimit } from '../../observe/ledger/retention.js';
import type { Pace } from '../../observe/ledger/store.js';
import { auditBeforeRemoval } from '../../prove/audit/before-removal.js';
import { checkoutsOfSessions, logManifests } from '../../prove/audit/log-manifests.js';
import { trackReading } from '../api/reading.js';
import { Exporter } from '../exporters/exporter.js';
import type { ServerContext } from '../server-context.js';
import { BackgroundAuditor } from './auditor.js';
import { LocalIngest } from './local-ingest.js';
import { Pacer } from './pace.js';
import type { JobSettings } from './settings.js';
import { queueSilentMachines } from './silence.js';

const SECOND_MS = 1000;
const HOUR_MS = 3600 * SECOND_MS;
const DAY_MS = 24 * HOUR_MS;
const MAX_RETRY_DELAY_MS = 30 * SECOND_MS;

interface Job {
  /** The job's label in the metrics, and its name in the log. */
  task: string;
  name: string;
  intervalMs: number;
  /** Resolves to true if there is more work, so that the job runs again without waiting. */
  run(pace: Pace): Promise<unknown>;
}

/** The time of the last checkpoint is in the ledger, so a restart or a second collector keeps the schedule. */
export async function checkpointHourly(ledger: Ledger, now = Date.now()): Promise<void> {
  const { db } = ledger.store;
  const latest = await readLatestCheckpoint(db);
  const isDue = !latest || Math.abs(now - Date.parse(latest.at)) >= HOUR_MS;
  if (isDue && (await readLogSize(db)) > (latest?.size ?? 0)) await ledger.checkpoint();
}

async function applyRetention(
  { ledger, local, embeddedData, log, trust }: ServerContext,
  days: number,
  pace: Pace,
): Promise<void> {
  if (local) await ingestNewRecords(ledger, local, { recorded: true });
  const clock = { now: Date.now(), uptimeMs: performance.now() };
  const { beforeIndex, skippedMs } = await findRetentionLimit(ledger.store, days * DAY_MS, clock, pace);
  if (skippedMs > 0)
    log(
      `Retention ignores ${Math.ceil(skippedMs / DAY_MS)} days in which the log was idle or the clock jumped. If the clock is right, \`briefed ledger prune\` removes what is overdue.`,
    );
  const before = new Date(clock.now - days * DAY_MS).toISOString();
  if (local) {
    // The last audit of a session that no hook saw needs the manifest on disk.
    const checkouts = await checkoutsOfSessions(ledger, await sessionsToPrune(ledger, { before, beforeIndex }));
    await logManifests(ledger, new HostFiles(diskHost), checkouts, local);
  }
  const audit = await auditBeforeRemoval(ledger, trust());
  const { sessions, texts } = await pruneLedger(ledger, { before, beforeIndex, pace, audit });
  if (local && sessions + texts > 0) await cleanDataFolders(ledger, local);
  if (embeddedData && sessions + texts > 0) await removeMovedCopy(ledger, embeddedData);
  if (sessions > 0)
    log(`Retention pruned the sessions whose last record arrived before ${before} (${sessions} in all).`);
}

function createJobs(server: ServerContext, settings: JobSettings, signal: AbortSignal): Job[] {
  const { ledger, local } = server;
  const { retainDays, destinations } = settings;
  const auditor = new BackgroundAuditor(server, settings);
  const localIngest = local && new LocalIngest(ledger, local, signal);
  const audit = async (pace: Pace): Promise<boolean> => {
    // Manifests on disk are logged first. Auditing a session without its manifest would raise a false alarm.
    if (localIngest) await trackReading(server, (onProgress) => localIngest.run(onProgress));
    return auditor.run(pace);
  };
  const jobs: Job[] = [
    { task: 'audit', name: 'The audit', intervalMs: localIngest ? 2 * SECOND_MS : SECOND_MS, run: audit },
    { task: 'checkpoint', name: 'The checkpoint', intervalMs: 10 * SECOND_MS, run: () => checkpointHourly(ledger) },
  ];
  if (!localIngest)
    jobs.push({
      task: 'refresh',
      name: 'The refresh',
      intervalMs: 2 * SECOND_MS,
      run: (pace) => trackReading(server, (onProgress) => ledger.refresh(onProgress, pace)),
    });
  if (retainDays)
    jobs.push({
      task: 'retention',
      name: 'Retention',
      intervalMs: DAY_MS,
      run: (pace) => applyRetention(server, retainDays, pace),
    });
  if (destinations.some(({ events }) => events?.includes('silent_machine')))
    jobs.push({
      task: 'silence',
      name: 'The search for silent machines',
      intervalMs: 60 * SECOND_MS,
      run: () => queueSilentMachines(ledger.store, settings),
    });
  for (const destination of destinations) {
    const exporter = new Exporter(server, destination, settings.diffs);
    jobs.push({
      task: destination.name,
      name: `The ${destination.name} output`,
      intervalMs: SECOND_MS / 2,
      run: () => exporter.run(),
    });
  }
  return jobs;
}

/** A job that fails is retried, since the database may come back. The same error is logged only once. */
async function runUntilStopped(
  { task, name, intervalMs, run }: Job,
  { ledger, log, metrics }: ServerContext,
  signal: AbortSignal,
): Promise<void> {
  const pace = new Pacer(() => readLogSize(ledger.store.db), signal);
  let failures = 0;
  let lastError = '';
  metrics.jobFailures.inc({ task }, 0);
  metrics.jobFailing.set({ task }, 0);
  while (!signal.aborted) {
    let waitMs = 0;
    try {
      pace.begin();
      if ((await run(pace)) !== true) waitMs = intervalMs;
      if (failures > 0) log(`${name} works again.`);
      failures = 0;
      lastError = '';
    } catch (error) {
      if (signal.aborted) return;
      if (lastError !== String(error)) log(`${name} failed, and will be tried again: ${(error as Error).message}`);
      lastError = String(error);
      failures++;
      metrics.jobFailures.inc({ task });
      waitMs = backoffMs(failures, SECOND_MS, MAX_RETRY_DELAY_MS);
    }
    metrics.jobFailing.set({ task }, Number(failures > 0));
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
}

/** Starts the background jobs. Each has its own loop, so that a failing job does not block the others. */
export function startJobs(server: ServerContext, settings: JobSettings): { stop(): Promise<void> } {
  const stopping = new AbortController();
  const running = createJobs(server, settings, stopping.signal).map((job) =>
    runUntilStopped(job, server, stopping.signal),
  );
  return {
    async stop() {
      stopping.abort();
      await Promise.all(running);
    },
  };
}
