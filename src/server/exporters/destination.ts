import type { OutputName } from '../../observe/ledger/schema.js';
import type { ArrivedRecord } from './arrival.js';
import type { Subscription, WebhookEvent } from './events.js';
import type { ExportRecord } from './records.js';

export interface DeliveryFailure {
  /** 0 if the receiver did not answer. */
  status: number;
  /** How often these records have been tried, including this time. */
  attempts: number;
  /** How many of the output's requests have failed in a row, and when the first did. */
  failures: number;
  failingSince: string;
}

/** Where an output sends its records, and the protocol that the receiver speaks. */
export interface ExportDestination {
  name: OutputName;
  url: URL;
  batchSize: number;
  timeoutMs: number;
  /** Only for a webhook: the types that this server was told to send. */
  events?: WebhookEvent[];
  accepts(record: ArrivedRecord, subscription: Subscription): boolean;
  buildRequest(records: ExportRecord[]): { headers: Record<string, string>; body: string };
  /** Whether a request that failed with this HTTP status may be sent again. */
  isRetryable(status: number): boolean;
  /** Says, as a sentence, why nothing more should be sent after this failure. */
  reasonToDisable?(failure: DeliveryFailure): string | undefined;
  /** Finds the receiver's own account of a failure in the body of its response, and returns it as a sentence. */
  explanationIn?(body: string): string | undefined;
  /** Finds a warning in the body of a successful response. The result completes "The receiver ...". */
  warningIn?(body: string): string | undefined;
}

export interface ExportSettings {
  destinations: ExportDestination[];
  /** Whether a violation is sent with its diff. No other field holds the text of a file. */
  diffs: boolean;
  /** How long a gap, or a load that only a hook reported, waits for its transcript before it is sent. */
  holdSeconds: number;
  /** After how many days without a record a machine is reported as silent. */
  silentDays: number;
}
