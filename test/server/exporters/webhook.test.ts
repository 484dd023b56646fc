import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { parseWebhookEvents } from '../../../src/server/exporters/events.js';
import { webhookDestination } from '../../../src/server/exporters/webhook.js';

const KEYS = [Buffer.alloc(32, 1), Buffer.alloc(24, 2)];
const secrets = `whsec_${KEYS[0].toString('base64')} ${KEYS[1].toString('base64')}\r\n`;
const webhook = webhookDestination(new URL('http://127.0.0.1'), secrets, ['violation']);
const violation = (diff) => ({ type: 'violation', id: 'id', at: '2026-01-02T03:04:05.000Z', diff });

test('a request is signed with each secret', () => {
  const { headers, body } = webhook.buildRequest([violation('+a')]);
  const signed = `id.${headers['webhook-timestamp']}.${body}`;
  expect(headers['webhook-signature'].split(' ')).toEqual(
    KEYS.map((key) => `v1,${createHmac('sha256', key).update(signed).digest('base64')}`),
  );
});

test('a long diff is cut so that the body stays below 20 kB', () => {
  const { body } = webhook.buildRequest([violation('😀規"'.repeat(5000))]);
  expect(Buffer.byteLength(body)).toBeLessThan(20_000);
  expect(JSON.parse(body).data.diff).toMatch(/^(?:😀規"){1500}.*\n… cut to fit the webhook$/u);
});

test.each([
  ['a 410', { status: 410, failures: 1, days: 0 }, true],
  ['five days of failures', {}, true],
  ['four days of failures', { days: 4 }, false],
  ['one old record that keeps failing', { attempts: 120 }, false],
  ['a few failures around a long stop of the server', { failures: 3 }, false],
])('whether the endpoint is disabled after %s', (_, { days = 5.1, ...more }, isDisabled) => {
  const failingSince = new Date(Date.now() - days * 86_400_000).toISOString();
  const reason = webhook.reasonToDisable({ status: 500, attempts: 1, failures: 1000, failingSince, ...more });
  expect(reason !== undefined).toBe(isDisabled);
});

test('event types are accepted as people write them', () => {
  expect(parseWebhookEvents([' Silent-Machine', 'briefed.gap', ''])).toEqual(['gap', 'silent_machine']);
  expect(parseWebhookEvents(['ALL'])).toEqual(['violation', 'gap', 'gate', 'silent_machine']);
  expect(() => parseWebhookEvents([])).toThrow('Invalid webhook event');
});
