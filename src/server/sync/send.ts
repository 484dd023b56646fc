import { join } from 'node:path';
import type { CollectorConfig } from '../../base/config/collector.js';
import { type HttpResponse, isRetryable, sendWithRetry } from '../../base/http.js';
import { orUndefined } from '../../base/or-undefined.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { readSpoolBatches } from '../../observe/sessions/spool/reader.js';
import { appendToSpool } from '../../observe/sessions/spool/writer.js';
import { prepareForCollector } from './outgoing.js';

const TIMEOUT_MS = 30_000;
/** Requests have a time limit, so a request that is too large for a slow connection would never succeed. */
const MAX_REQUEST_CHARACTERS = 256 << 10;

/** The collector cannot be reached, or accepts nothing from this machine. Unacknowledged records stay in the outbox. */
export class SyncError extends Error {}

export function responseJson({ text }: HttpResponse): Record<string, unknown> {
  return orUndefined(() => JSON.parse(text)) ?? {};
}

/** Describes a failed response in a clause that can follow "The sync failed:". */
export function describeFailure(response: HttpResponse): string {
  const { status, failure, isUntrusted } = response;
  if (isUntrusted)
    return `the collector's certificate is not trusted (${failure}); for a private certificate authority, run briefed init again with --collector URL --ca FILE`;
  if (failure) return `the collector did not answer (${failure})`;
  const { error } = responseJson(response);
  // The collector's own words for a 401 are about the header, which a sync always sends.
  if (status === 401 && typeof error === 'string')
    return "the collector answered 401 (it does not accept this machine's token, which may have been revoked; ask whoever runs it)";
  const reason = typeof error === 'string' ? ` (${error.slice(0, 300).replace(/\.$/, '')})` : '';
  return `the collector answered ${status}${reason}`;
}

/** Splits the items into requests, keeping their order. An item over the size limit gets a request of its own. */
function* splitIntoRequests(items: ObservationItem[]): Generator<ObservationItem[]> {
  let start = 0;
  let characters = 0;
  for (const [index, item] of items.entries()) {
    const { length } = JSON.stringify(item);
    if (index > start && characters + length > MAX_REQUEST_CHARACTERS) {
      yield items.slice(start, index);
      start = index;
      characters = 0;
    }
    characters += length;
  }
  yield items.slice(start);
}

/** Sends the outbox to a collector, and deletes each file once the collector has acknowledged it. */
export class OutboxSender {
  sent = 0;
  /** The largest log size that the collector reported in an acknowledgement. */
  acknowledgedSize = 0;
  /** The distinct reasons for which the collector rejected items. */
  readonly rejections = new Set<string>();

  constructor(
    private readonly collector: CollectorConfig,
    private readonly data: string,
    private readonly deadline: number,
    private readonly includesPersonal: boolean,
  ) {}

  /** Hooks may add to the outbox meanwhile, so this repeats until it finds the outbox empty. */
  async drain(): Promise<void> {
    for (let isEmpty = false; !isEmpty; ) {
      isEmpty = true;
      for (const { items, done } of readSpoolBatches(join(this.data, 'outbox'))) {
        for (const requestItems of splitIntoRequests(prepareForCollector(items, this.data, this.includesPersonal)))
          await this.send(requestItems);
        done();
        isEmpty = false;
      }
    }
  }

  /** Sends a GET, or with `body` a POST. Throws if there is still no usable response at the deadline. */
  async request(route: string, body?: string, maxResponseCharacters = 1 << 20): Promise<HttpResponse> {
    const { url: base, token, ca } = this.collector;
    const url = new URL(route, base.replace(/\/*$/, '/'));
    const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
    const response = await sendWithRetry(
      { url, headers, body, ca, timeoutMs: TIMEOUT_MS, maxResponseCharacters },
      this.deadline,
    );
    if (response.isUntrusted || isRetryable(response)) throw new SyncError(describeFailure(response));
    return response;
  }

  private async send(all: ObservationItem[]): Promise<void> {
    for (let items = all; items.length > 0; ) {
      const body = { filtered: true, items: items.map((item) => ({ v: 1, ...item })) };
      const response = await this.request('v1/batch', JSON.stringify(body));
      const { size, index } = responseJson(response);
      // A proxy's sign-in page also answers 200, so only a response with `size` is an acknowledgement.
      if (response.status === 200 && typeof size === 'number') {
        this.sent += items.length;
        this.acknowledgedSize = Math.max(this.acknowledgedSize, size);
        return;
      }
      if (response.status === 413 && items.length > 1) {
        const half = Math.floor(items.length / 2);
        await this.send(items.slice(0, half));
        items = items.slice(half);
      } else items = this.setAsideRejected(items, response, response.status === 413 ? 0 : index);
    }
  }

  /** Moves a rejected item to `rejected/`, so that it does not block the others. Returns the items left to send. */
  private setAsideRejected(items: ObservationItem[], response: HttpResponse, index: unknown): ObservationItem[] {
    const invalidItem =
      [400, 403, 413].includes(response.status) && typeof index === 'number' ? items[index] : undefined;
    if (!invalidItem) throw new SyncError(describeFailure(response));
    const { session } = invalidItem.observation;
    const isRejected = (item: ObservationItem): boolean =>
      item === invalidItem ||
      (response.status === 403 && session !== NO_SESSION && item.observation.session === session);
    appendToSpool(join(this.data, 'rejected'), items.filter(isRejected));
    this.rejections.add(describeFailure(response));
    return items.filter((item) => !isRejected(item));
  }
}
