import { setTimeout as sleep } from 'node:timers/promises';
import { ingest } from '../ledger/ingest.js';
import type { Service } from './service.js';

const ROUND_MS = 2000;

/** Keeps what is derived up to date, until it is stopped. */
export function startJobs({ ledger, local, log }: Service): { stop(): Promise<void> } {
  const stopping = new AbortController();
  const running = (async () => {
    while (!stopping.signal.aborted) {
      await (local ? ingest(ledger, local) : ledger.refresh()).catch((error: Error) => log(error.message));
      await sleep(ROUND_MS, undefined, { signal: stopping.signal }).catch(() => {});
    }
  })();
  return {
    stop() {
      stopping.abort();
      return running;
    },
  };
}
