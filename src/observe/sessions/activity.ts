import { getOrCreate, sumBy } from '../../base/collections.js';
import type { BilledTokens } from '../../base/prices.js';
import type { ObservationOf, TranscriptObservation } from './observation.js';

export type ModelUsage = Required<BilledTokens> & { requests: number };

/** What one agent did, without what it inherited from a fork. */
export class AgentActivity {
  readonly models = new Map<string, ModelUsage>();
  /** The files that it tried to read or change, and those that a prompt named with `@`. */
  readonly touched = new Set<string>();
  readonly changed = new Set<string>();
  /** The step of each request, in order. Unlike the other fields, this includes inherited requests. */
  requestSteps: number[] = [];

  constructor(readonly agentId: string | undefined) {}

  addRequest({ model, usage, cacheWrite1h = 0 }: ObservationOf<'request'>): void {
    const sum = getOrCreate(this.models, model, zeroModelUsage);
    sum.requests++;
    sum.input += usage.input;
    sum.cacheWrite += usage.cacheWrite;
    sum.cacheWrite1h += cacheWrite1h;
    sum.cacheRead += usage.cacheRead;
    sum.output += usage.output;
  }

  addFiles(record: TranscriptObservation): void {
    if (record.kind === 'mention') this.touched.add(record.path);
    if (record.kind !== 'request') return;
    for (const { reads = [], shows = [], changes = [] } of record.calls ?? []) {
      for (const path of [...reads, ...shows, ...changes]) this.touched.add(path);
      for (const path of changes) this.changed.add(path);
    }
  }

  get requests(): number {
    return sumBy([...this.models.values()], ({ requests }) => requests);
  }
}

function zeroModelUsage(): ModelUsage {
  return { requests: 0, input: 0, cacheWrite: 0, cacheWrite1h: 0, cacheRead: 0, output: 0 };
}
