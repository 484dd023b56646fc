import { hash } from 'node:crypto';
import { groupBy } from '../../base/collections.js';
import { backoffMs, type HttpResponse, sendRequest } from '../../base/http.js';
import type { LedgerDb } from '../../observe/ledger/store.js';
import type { ServerContext } from '../server-context.js';
import type { ExportDestination } from './destination.js';
import { subscribe } from './events.js';
import { type QueuedRecord, selectDueRecords, timeFromNow, updateUnsent } from './queue.js';
import { applyDiffSetting } from './records.js';
import { type ReceiverStatus, readReceiverStatus, resumeOutput, writeReceiverStatus } from './status.js';

const REQUEST_OPTIONS = { maxResponseCharacters: 64 << 10, keepAlive: true };
const MAX_REQUEST_CHARACTERS = 512 << 10;
/** Claimed records are due again this long after the request's timeout, in case their collector dies while sending. */
const CLAIM_MARGIN_MS = 20_000;
const MAX_RECEIVER_PAUSE_MS = 300_000;
const MAX_RECORD_DELAY_MS = 3_600_000;

/** The jitter keeps several collectors from retrying at the same moment. */
function retryDelayMs(failures: number, longestMs: number): number {
  return backoffMs(failures, 1000, longestMs) * (0.75 + Math.random() / 4);
}

function describeProblem({ status, failure }: HttpResponse): string {
  if (status === 0) return `The receiver did not answer (${failure}).`;
  return `The receiver answered ${status}${status < 400 ? ', and redirects are not followed' : ''}.`;
}

/** The shorter pause is for a status that these records may have caused, so that the others wait only briefly. */
function pauseAfter({ status, retryAfterMs = 0 }: HttpResponse, failures: number, isRefused: boolean): number {
  const isAboutRecords = !isRefused && status !== 0 && status < 500 && status !== 429;
  return Math.max(retryAfterMs, retryDelayMs(isAboutRecords ? 1 : failures, MAX_RECEIVER_PAUSE_MS));
}

/** Sends one output's queued records to its receiver. Retries go through the queue, so they survive a restart. */
export class Exporter {
  private hasStarted = false;
  private readonly urlHash: string;

  constructor(
    private readonly server: ServerContext,
    private readonly destination: ExportDestination,
    private readonly includesDiffs: boolean,
  ) {
    this.urlHash = hash('sha256', destination.url.href);
    for (const result of ['sent', 'failed']) server.metrics.outputRequests.inc({ output: destination.name, result }, 0);
  }

  /** Sends one request. Returns true if it succeeded, so that the next one can follow at once. */
  async run(): Promise<boolean> {
    const { store } = this.server.ledger;
    if (!this.hasStarted) await store.write((db) => this.start(db));
    this.hasStarted = true;
    if ((await this.dueRecords(store.db, 1)).length === 0) return false;
    const rows = await store.write((db) => this.claim(db));
    if (rows.length === 0) return false;
    const records = rows.map(({ json }) => applyDiffSetting(JSON.parse(json as string), this.includesDiffs));
    const { url, timeoutMs, buildRequest } = this.destination;
    const { headers: ownHeaders, body } = buildRequest(records);
    const headers = { 'user-agent': `briefed/${BRIEFED_VERSION}`, ...ownHeaders };
    const response = await sendRequest({ url, headers, body, timeoutMs, ...REQUEST_OPTIONS });
    const isSent = response.status >= 200 && response.status < 300;
    this.server.metrics.outputRequests.inc({ output: this.destination.name, result: isSent ? 'sent' : 'failed' });
    await store.write((db) => (isSent ? this.saveSuccess(db, rows, response) : this.saveFailure(db, rows, response)));
    return isSent;
  }

  private async start(db: LedgerDb): Promise<void> {
    const { name, events } = this.destination;
    if (events) await subscribe(db, events);
    // What was disabled is one URL, so a server that starts with another URL sends again.
    const { disabledUrl, problem } = await readReceiverStatus(db, name);
    if (disabledUrl === this.urlHash)
      this.server.log(`The ${name} output is disabled. ${problem} ${this.howToResume()}`);
    else if (disabledUrl) await resumeOutput(db, name);
  }

  private howToResume(): string {
    return `The records are kept. To send them, fix the receiver and run \`briefed outputs resume ${this.destination.name}\`.`;
  }

  private async dueRecords(db: LedgerDb, limit: number): Promise<QueuedRecord[]> {
    const { pausedUntil = '', disabledUrl } = await readReceiverStatus(db, this.destination.name);
    if (disabledUrl || pausedUntil > timeFromNow(0)) return [];
    return selectDueRecords(db, this.destination.name, limit);
  }

  private async claim(db: LedgerDb): Promise<QueuedRecord[]> {
    let characters = 0;
    const rows = (await this.dueRecords(db, this.destination.batchSize)).filter(({ json }, index) => {
      characters += json?.length ?? 0;
      return index === 0 || characters <= MAX_REQUEST_CHARACTERS;
    });
    for (const [attempts, same] of groupBy(rows, (row) => row.attempts + 1))
      await updateUnsent(db, same, { attempts, due: timeFromNow(this.destination.timeoutMs + CLAIM_MARGIN_MS) });
    return rows;
  }

  private async saveSuccess(db: LedgerDb, rows: QueuedRecord[], response: HttpResponse): Promise<void> {
    const { name, warningIn } = this.destination;
    const warning = warningIn?.(response.text);
    if (warning) this.server.log(`The ${name} receiver ${warning}`);
    await updateUnsent(db, rows, { state: 'sent', json: null });
    const { problem, pausedUntil, disabledUrl } = await readReceiverStatus(db, name);
    // Another collector may have disabled the output while this request was under way.
    if (!problem || disabledUrl) return;
    this.server.log(`The ${name} receiver accepts records again.`);
    await writeReceiverStatus(db, name, { failures: 0, pausedUntil });
  }

  private async saveFailure(db: LedgerDb, rows: QueuedRecord[], response: HttpResponse): Promise<void> {
    const { name, isRetryable, reasonToDisable, explanationIn } = this.destination;
    const { status } = response;
    const isRefused = status !== 0 && !isRetryable(status);
    const attempts = Math.min(...rows.map((row) => row.attempts)) + 1;
    const due = timeFromNow(retryDelayMs(attempts, MAX_RECORD_DELAY_MS));
    await updateUnsent(db, rows, isRefused ? { state: 'refused' } : { due });

    const before = await readReceiverStatus(db, name);
    if (before.disabledUrl) return;
    const failures = before.failures + 1;
    const { failingSince = timeFromNow(0) } = before;
    const pausedUntil = [timeFromNow(pauseAfter(response, failures, isRefused)), before.pausedUntil ?? '']
      .sort()
      .at(-1);
    const problem = describeProblem(response);
    const after: ReceiverStatus = { failures, failingSince, pausedUntil, problem };
    const reason = reasonToDisable?.({ status, attempts, failures, failingSince });
    if (reason) {
      await writeReceiverStatus(db, name, { ...after, problem: `${problem} ${reason}`, disabledUrl: this.urlHash });
      return this.server.log(`The ${name} output is disabled. ${problem} ${reason} ${this.howToResume()}`);
    }
    await writeReceiverStatus(db, name, after);
    if (problem === before.problem) return;
    const next = isRefused ? this.howToResume() : 'The records will be sent again later.';
    this.server.log(
      [`The ${name} output failed.`, problem, explanationIn?.(response.text), next].filter(Boolean).join(' '),
    );
  }
}
