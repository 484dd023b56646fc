import { createHmac } from 'node:crypto';
import { invalidArgument } from '../../base/errors.js';
import type { DeliveryFailure, ExportDestination } from './destination.js';
import { isSubscribed, type WebhookEvent } from './events.js';
import type { ExportRecord } from './records.js';

// Requests follow https://www.standardwebhooks.com, so that a receiver can verify them with a library.

const MIN_KEY_BYTES = 24;
/** The specification advises 15 to 30 seconds, and bodies below 20 kB. */
const TIMEOUT_MS = 30_000;
const MAX_BODY_BYTES = 20_000;
const CUT_NOTICE = '\n… cut to fit the webhook';
const DAYS_UNTIL_DISABLED = 5;
const FAILURES_UNTIL_DISABLED = 50;

/** There are several secrets while one is being replaced. */
function parseSigningKeys(secrets: string | undefined): Buffer[] {
  const remedy = `Set BRIEFED_WEBHOOK_SECRET to a random value, and give the receiver the same one. To make one, run: node -p "crypto.randomBytes(32).toString('base64')"`;
  if (!secrets?.trim()) throw invalidArgument(`A webhook needs a secret to sign with. ${remedy}`);
  const keys = secrets
    .trim()
    .split(/[ ,]+/)
    .map((secret) => Buffer.from(/^(?:whsec_)?([A-Za-z0-9+/]+={0,2})$/.exec(secret)?.[1] ?? '', 'base64'));
  if (keys.every((key) => key.length >= MIN_KEY_BYTES)) return keys;
  throw invalidArgument(`The webhook secret must be at least ${MIN_KEY_BYTES} bytes, in base64. ${remedy}`);
}

function toBody({ type, ...data }: ExportRecord): string {
  return JSON.stringify({ type: `briefed.${type}`, timestamp: data.at, data });
}

/** Only a diff is shortened. Every other field identifies the event. */
function toSmallBody(record: ExportRecord): string {
  let body = toBody(record);
  if (record.type !== 'violation' || !record.diff) return body;
  for (let { length } = record.diff; length > 0 && Buffer.byteLength(body) >= MAX_BODY_BYTES; ) {
    length = Math.floor(length * 0.9);
    body = toBody({ ...record, diff: record.diff.slice(0, length).toWellFormed() + CUT_NOTICE });
  }
  return body;
}

/**
 * Only a record's first attempt can disable the endpoint, so that one record that the receiver cannot handle does not.
 * The number of failures matters because the server may have been stopped for most of the time.
 */
function reasonToDisable({ status, attempts, failures, failingSince }: DeliveryFailure): string | undefined {
  if (status === 410) return 'That asks for no more webhooks.';
  const days = (Date.now() - Date.parse(failingSince)) / 86_400_000;
  const isDead = attempts === 1 && failures >= FAILURES_UNTIL_DISABLED && days >= DAYS_UNTIL_DISABLED;
  return isDead ? `Every request has failed since ${failingSince}.` : undefined;
}

export function webhookDestination(url: URL, secrets: string | undefined, events: WebhookEvent[]): ExportDestination {
  const keys = parseSigningKeys(secrets);
  return {
    name: 'webhook',
    url,
    batchSize: 1,
    timeoutMs: TIMEOUT_MS,
    events,
    accepts: (record, subscription) => isSubscribed(subscription, record),
    buildRequest(records) {
      const record = records[0] as ExportRecord;
      const body = toSmallBody(record);
      const timestamp = String(Math.floor(Date.now() / 1000));
      const sign = (key: Buffer): string =>
        `v1,${createHmac('sha256', key).update(`${record.id}.${timestamp}.${body}`).digest('base64')}`;
      const headers = {
        'content-type': 'application/json',
        'webhook-id': record.id,
        'webhook-timestamp': timestamp,
        'webhook-signature': keys.map(sign).join(' '),
      };
      return { headers, body };
    },
    isRetryable: () => true,
    reasonToDisable,
  };
}
