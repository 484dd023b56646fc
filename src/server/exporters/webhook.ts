import { createHmac } from 'node:crypto';
import { invalidArgument } from '../../base/errors.js';
import type { ExportDestination, ExportRecord } from './records.js';

// Requests are signed as in https://www.standardwebhooks.com, so that a receiver can verify them with a library.

const MIN_KEY_BYTES = 24;

function parseSigningKey(secret: string | undefined): Buffer {
  const remedy = `Set BRIEFED_WEBHOOK_SECRET to a random value, and give the receiver the same one. To make one, run: node -p "crypto.randomBytes(32).toString('base64')"`;
  if (!secret) throw invalidArgument(`A webhook needs a secret to sign with. ${remedy}`);
  const key = Buffer.from(/^(?:whsec_)?([A-Za-z0-9+/]+={0,2})$/.exec(secret.trim())?.[1] ?? '', 'base64');
  if (key.length >= MIN_KEY_BYTES) return key;
  throw invalidArgument(`The webhook secret must be at least ${MIN_KEY_BYTES} bytes, in base64. ${remedy}`);
}

export function webhookDestination(url: URL, secret: string | undefined): ExportDestination {
  const key = parseSigningKey(secret);
  return {
    name: 'webhook',
    url,
    batchSize: 1,
    accepts: ({ type }) => type === 'violation',
    buildRequest([record]) {
      const { type, ...data } = record as ExportRecord;
      const body = JSON.stringify({ type: `briefed.${type}`, timestamp: data.at, data });
      const timestamp = String(Math.floor(Date.now() / 1000));
      const signature = createHmac('sha256', key).update(`${data.id}.${timestamp}.${body}`).digest('base64');
      const signed = { 'webhook-id': data.id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
      return { headers: { 'content-type': 'application/json', ...signed }, body };
    },
    isRetryable: (status) => status !== 410,
  };
}
