import type { EventSource, HelperMessage } from '../../base/helper-protocol.js';
import type { Input, MessageName, Output } from '../helper/messages.js';
import type { Engine } from './engine.js';
import { type Connection, connect, exchange } from './transport.js';

// Passes events to the helper, which is started on first use and again after it has ended.

/** How long a message that needs no answer waits for a question to travel with. */
const QUEUE_DELAY_MS = 250;

/** What the latest classic event of the main agent said about the session. */
interface SessionFacts {
  session_id?: string;
  transcript_path?: string;
  prompt_id?: string;
}

let helper: Promise<Connection> | undefined;
let onHelperEnd: (() => void) | undefined;
let queue: Promise<HelperMessage>[] = [];
let queueDelivery: Promise<unknown> = Promise.resolve();
let facts: SessionFacts = {};
const reportedFailures = new Set<string>();

export function rememberSession({ session_id, transcript_path, prompt_id }: SessionFacts): void {
  facts = { session_id, transcript_path, prompt_id };
  reportedFailures.clear();
}

/** Replaces the function that is called when a helper has ended. */
export function whenHelperEnds(callback: () => void): void {
  onHelperEnd = callback;
}

function connection($: Engine): Promise<Connection> {
  if (helper) return helper;
  const forget = (): void => {
    if (helper === started) helper = undefined;
  };
  const started = connect($, () => {
    forget();
    onHelperEnd?.();
  });
  started.catch(forget);
  helper = started;
  return started;
}

async function toMessage($: Engine, name: string, input: unknown, source: EventSource): Promise<HelperMessage> {
  const atMs = Date.now();
  const latest = facts;
  const [session, root, cwd] = await Promise.all([$.session.id(), $.session.root(), $.session.cwd()]);
  const known = latest.session_id === session ? latest : {};
  const payload = { ...known, session_id: session, cwd, agent_id: source.agentId, ...source.payload };
  return { name, input, atMs, root, payload };
}

async function sendAfter(
  $: Engine,
  earlier: Promise<unknown>,
  waiting: Promise<HelperMessage>[],
  question?: Promise<HelperMessage>,
): Promise<unknown> {
  const [settled, asked] = await Promise.all([Promise.allSettled(waiting), question, earlier]);
  const queued = settled.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  const { output, error, notices } = await exchange($, await connection($), { queued, question: asked });
  for (const notice of notices) $.ui.log(notice);
  if (error !== undefined) throw new Error(error);
  return output;
}

/** Requests can overtake each other, so each waits for the last one that carried queued messages. */
function send($: Engine, question?: Promise<HelperMessage>): Promise<unknown> {
  const sending = sendAfter($, queueDelivery, queue, question);
  if (queue.length > 0) queueDelivery = sending.catch(() => {});
  queue = [];
  return sending;
}

/** Sends a message and waits for its answer. Rejects if the handler throws or the helper ends, and does not retry. */
export function ask<Name extends MessageName>(
  $: Engine,
  name: Name,
  input: Input<Name>,
  source: EventSource = {},
): Promise<Output<Name>> {
  return send($, toMessage($, name, input, source)) as Promise<Output<Name>>;
}

/** Sends the queued messages. Never rejects. */
export async function flush($: Engine): Promise<void> {
  if (queue.length > 0) await send($).catch((error: Error) => reportFailure($, 'some events were not recorded', error));
  await queueDelivery;
}

/** Queues a message that needs no answer. The helper handles it before any question that is asked later. */
export function tell<Name extends MessageName>(
  $: Engine,
  name: Name,
  input: Input<Name>,
  source: EventSource = {},
): void {
  const message = toMessage($, name, input, source);
  message.catch(() => {});
  if (queue.push(message) === 1) $.clock.after(QUEUE_DELAY_MS, () => void flush($));
}

/**
 * Tells the user that a handler failed, once for each prompt. Never throws, so a `.catch` can call it first.
 * @param effect Completes the sentence "The mod failed, so ...".
 */
export function reportFailure($: Engine, effect: string, { message }: { message?: string }): void {
  const notice = `The mod failed (${message ?? 'its helper did not answer'}), so ${effect}. Run briefed doctor.`;
  if (reportedFailures.has(notice)) return;
  reportedFailures.add(notice);
  try {
    $.ui.log(notice);
  } catch {
    // A `.catch` that throws is skipped, and the text that it should withhold would be sent.
  }
}
