import { invalidArgument } from '../../base/errors.js';
import { readMeta, writeMeta } from '../../observe/ledger/schema.js';
import type { LedgerDb } from '../../observe/ledger/store.js';
import type { ArrivedRecord } from './arrival.js';
import { type ExportRecord, patternOfType } from './records.js';

// Which types of event a webhook gets. The choice is stored, so that all collectors queue the same records.

const WEBHOOK_EVENTS = ['violation', 'gap', 'gate', 'silent_machine'] as const;
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

/** For each chosen type, the time at which it was chosen. Events that arrived earlier are not sent. */
export type Subscription = Partial<Record<ExportRecord['type'], string>>;

/** A new webhook gets all violations, however old. */
const FIRST_SUBSCRIPTION: Subscription = { violation: '' };

/** Accepts each name with or without the prefix that it has in a webhook's body. */
export function parseWebhookEvents(names: string[]): WebhookEvent[] {
  const wanted = names
    .map((name) =>
      name
        .trim()
        .toLowerCase()
        .replace(/^briefed\./, '')
        .replaceAll('-', '_'),
    )
    .filter(Boolean);
  const known: string[] = [...WEBHOOK_EVENTS, 'all'];
  const invalid = wanted.length === 0 ? '' : wanted.find((name) => !known.includes(name));
  if (invalid !== undefined)
    throw invalidArgument(`Invalid webhook event "${invalid}". Expected all, or some of ${WEBHOOK_EVENTS.join(', ')}.`);
  return WEBHOOK_EVENTS.filter((event) => wanted.includes(event) || wanted.includes('all'));
}

export async function readSubscription(db: LedgerDb): Promise<Subscription> {
  const stored = await readMeta(db, 'webhook events');
  return stored === undefined ? FIRST_SUBSCRIPTION : JSON.parse(stored);
}

/** A type that was chosen before keeps its start. The unsent records of the types that are not chosen are dropped. */
export async function subscribe(db: LedgerDb, events: WebhookEvent[]): Promise<void> {
  const before = await readSubscription(db);
  const now = new Date().toISOString();
  const after: Subscription = Object.fromEntries(events.map((event) => [event, before[event] ?? now]));
  await writeMeta(db, 'webhook events', JSON.stringify(after));
  for (const dropped of WEBHOOK_EVENTS.filter((event) => event in before && !(event in after)))
    await db
      .deleteFrom('outputs')
      .where('output', '=', 'webhook')
      .where('state', 'in', ['waiting', 'refused'])
      .where('json', 'like', patternOfType(dropped))
      .execute();
}

export function isWebhookEvent({ type }: ExportRecord): boolean {
  return WEBHOOK_EVENTS.some((event) => event === type);
}

export function isSubscribed(subscription: Subscription, record: ArrivedRecord): boolean {
  const since = subscription[record.type];
  const { arrivedAt = record.at } = record;
  return since !== undefined && arrivedAt >= since && !(record.type === 'gate' && record.outOfScope);
}
