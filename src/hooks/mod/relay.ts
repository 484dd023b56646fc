import type { EventSource, HelperMessage } from '../../base/helper-protocol.js';
import type { Input, MessageName, Output } from '../helper/messages.js';
import type { Engine } from './engine.js';
import { locate } from './location.js';
import { type Connection, connect, disconnect, exchange } from './transport.js';

// Passes events to the helper, which is started on first use and again after it has ended or stopped answering.

/** The longest time that a message that needs no answer waits for a question to travel with. */
const QUEUE_DELAY_MS = 250;
/** A helper that has owed an answer for this long is replaced. One answer can take two searches of 8 s in git. */
const MAX_SILENCE_MS = 20_000;

/** What the latest classic event of the main agent said about the session. */
interface SessionFacts {
  session_id?: string;
  transcript_path?: string;
  prompt_id?: string;
}

let helper: Promise<Connection> | undefined;
/** When the first request since the helper's last reply was made. */
let silentSinceMs: number | undefined;
let onHelperEnd: (() => void) | undefined;
let queue: Promise<HelperMessage>[] = [];
let queueDelivery: Promise<unknown> = Promise.resolve();
let isFlushScheduled = false;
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
    if (helper !== started) return;
    helper = undefined;
    silentSinceMs = undefined;
  };
  const started = connect($, () => {
    forget();
    onHelperEnd?.();
  });
  started.catch(forget);
  helper = started;
  return started;
}

/** Checking at each request saves a timer for each request. */
function replaceHungHelper($: Engine): void {
  if (silentSinceMs === undefined || Date.now() - silentSinceMs < MAX_SILENCE_MS) return;
  helper?.then((hung) => disconnect($, hung)).catch(() => {});
  helper = undefined;
  silentSinceMs = undefined;
  queueDelivery = Promise.resolve();
  onHelperEnd?.();
}

async function toMessage($: Engine, name: string, input: unknown, source: EventSource): Promise<HelperMessage> {
  const atMs = Date.now();
  const latest = facts;
  const { session, root, cwd } = await locate($, source.payload);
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
  silentSinceMs = undefined;
  for (const notice of notices) $.ui.log(notice);
  if (error !== undefined) throw new Error(error);
  return output;
}

/** Requests can overtake each other, so each waits for the last one that carried queued messages. */
function send($: Engine, question?: Promise<HelperMessage>): Promise<unknown> {
  replaceHungHelper($);
  silentSinceMs ??= Date.now();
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
  replaceHungHelper($);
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
  queue.push(message);
  if (isFlushScheduled) return;
  $.clock.after(QUEUE_DELAY_MS, () => {
    isFlushScheduled = false;
    void flush($);
  });
  isFlushScheduled = true;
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
