import { setTimeout as sleep } from 'node:timers/promises';
import type { Pace } from '../../ledger/store.js';

const SLICE_MS = 25;
/** From this many new entries a second on, a job works for a twentieth of the time. */
const HEAVY = { perSecond: 500, restPerWork: 19, longestRestMs: 5000 };
const SAMPLE_MS = 250;

/** Paces one background job. It watches the log and not the requests, so it gives way to other collectors too. */
export class Pacer implements Pace {
  private started = performance.now();
  private sample?: { at: number; size: number };
  private isHeavy = false;

  constructor(
    private readonly sizeOfLog: () => Promise<number>,
    private readonly signal: AbortSignal,
  ) {}

  begin(): void {
    this.started = performance.now();
  }

  isSpent(): boolean {
    return performance.now() - this.started >= SLICE_MS;
  }

  async rest(): Promise<void> {
    const at = performance.now();
    const { sample, signal } = this;
    if (!sample || at - sample.at >= SAMPLE_MS) {
      const size = await this.sizeOfLog();
      this.isHeavy = sample !== undefined && ((size - sample.size) * 1000) / (at - sample.at) >= HEAVY.perSecond;
      this.sample = { at, size };
    }
    const ms = this.isHeavy ? Math.min((at - this.started) * HEAVY.restPerWork, HEAVY.longestRestMs) : 1;
    await sleep(ms, undefined, { signal });
    this.begin();
  }
}
