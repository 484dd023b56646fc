import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findCollectorConfig } from '../../base/config/collector.js';
import { removePath } from '../../base/disk.js';
import { orUndefined } from '../../base/or-undefined.js';
import { countBacklog } from './state.js';
import { sync } from './sync.js';

// The Stop hook starts this as a detached process: `node sync.cjs DATA MANAGED_DIR`. It can outlive the session.
// Records that it fails to send stay in the outbox for the next run.

const RETRY_FOR_MS = 5 * 60_000;
const HEARTBEAT_MS = 5000;

const [data = '', managedDir = ''] = process.argv.slice(2);
const lockPath = join(data, 'sync.lock');

/** Process ids are reused after a reboot, so the lock also counts as free once its heartbeat stops. */
function isLocked(): boolean {
  const hasHeartbeat = orUndefined(() => Date.now() - statSync(lockPath).mtimeMs < 4 * HEARTBEAT_MS);
  const isRunning = orUndefined(() => process.kill(Number(readFileSync(lockPath, 'utf8')) || process.pid, 0));
  return Boolean(hasHeartbeat && isRunning);
}

/** The lock only stops processes from piling up while the collector is down. Concurrent syncs are safe. */
function takeLock(): boolean {
  if (isLocked()) return false;
  writeFileSync(lockPath, String(process.pid), { mode: 0o600 });
  return true;
}

async function syncInBackground(): Promise<void> {
  const collector = findCollectorConfig({ data, managedDir });
  while (collector && takeLock()) {
    const heartbeat = setInterval(() => utimesSync(lockPath, new Date(), new Date()), HEARTBEAT_MS);
    const { failure, sent } = await sync(collector, { data, managedDir, retryForMs: RETRY_FOR_MS }).finally(() => {
      clearInterval(heartbeat);
      removePath(lockPath, { force: true });
    });
    // A sync that started meanwhile found the lock taken and exited, so this process must send its records too.
    if (failure || sent === 0 || countBacklog(data).waiting === 0) return;
  }
}

// Nothing reads this process's output. `briefed doctor` and `briefed sync` report failures.
syncInBackground().catch(() => {
  process.exitCode = 1;
});
