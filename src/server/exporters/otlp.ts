import { invalidArgument } from '../../base/errors.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { ExportDestination } from './destination.js';
import type { ExportRecord } from './records.js';

// OTLP/HTTP with the JSON encoding: https://opentelemetry.io/docs/specs/otlp/#json-protobuf-encoding

const SEVERITY = {
  load: { severityNumber: 9, severityText: 'INFO' },
  violation: { severityNumber: 13, severityText: 'WARN' },
  gate: { severityNumber: 9, severityText: 'INFO' },
  control: { severityNumber: 9, severityText: 'INFO' },
};
/** The default of OpenTelemetry's own exporters. */
const TIMEOUT_MS = 10_000;
/** OTLP forbids retrying after any other status. */
const RETRYABLE_STATUSES = [429, 502, 503, 504];

type OtlpRecord = Extract<ExportRecord, { type: keyof typeof SEVERITY }>;
type AttributeValue = string | number | string[];

function isOtlpRecord(record: ExportRecord): record is OtlpRecord {
  return record.type in SEVERITY;
}

/** Protobuf strings must be valid UTF-8, and its JSON encoding writes 64-bit integers as strings. */
function anyValue(value: AttributeValue): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return typeof value === 'number' ? { intValue: String(Math.round(value)) } : { stringValue: value.toWellFormed() };
}

function toAttributes(values: Record<string, AttributeValue | undefined>): object[] {
  return Object.entries(values).flatMap(([key, value]) =>
    value === undefined ? [] : [{ key, value: anyValue(value) }],
  );
}

/** OTLP times are unsigned 64-bit integers, where 0 means unknown. */
function nanoseconds(ms: number): string {
  const ns = BigInt(ms || 0) * 1_000_000n;
  return String(BigInt.asUintN(64, ns) === ns ? ns : 0);
}

function attributesByType(record: OtlpRecord): Record<string, AttributeValue | undefined> {
  if (record.type === 'control')
    return {
      'briefed.route': record.route,
      'briefed.installed': record.installed,
      'briefed.acted': record.acted,
      'briefed.via': record.via,
      'briefed.version': record.version,
      'briefed.effective_policy': record.policy && Object.entries(record.policy).map((setting) => setting.join('=')),
    };
  if (record.type === 'gate')
    return {
      'briefed.action': record.action,
      'briefed.occasion': record.occasion,
      'briefed.verdict': record.verdict,
      'briefed.kind': record.kind,
      'briefed.name': record.name,
      'briefed.source_sha256': record.sourceSha256,
      'briefed.offered_sha256': record.offeredSha256,
      'briefed.sha256': record.sentSha256,
    };
  const file = {
    'briefed.scope': record.scope,
    'briefed.reason': record.reason,
    'briefed.trigger': record.trigger,
    'briefed.globs': record.globs,
    'briefed.sha256': record.sha256,
    'briefed.source_sha256': record.sourceSha256,
    'briefed.witnesses': record.witnesses,
  };
  if (record.type === 'load')
    return { ...file, 'briefed.parent': record.parent, 'briefed.estimated_tokens': record.tokens };
  return {
    ...file,
    'briefed.verdict': record.verdict,
    'briefed.lineage': record.lineage.length > 0 ? record.lineage : undefined,
    'briefed.approved_sha256': record.approvedSha256,
    'briefed.manifest': record.manifest,
    'briefed.policy': record.policy,
    'briefed.diff': record.diff,
  };
}

function toLogRecord(record: OtlpRecord): object {
  const eventName = `briefed.${record.type}`;
  return {
    timeUnixNano: nanoseconds(Date.parse(record.at)),
    observedTimeUnixNano: nanoseconds(Date.now()),
    ...SEVERITY[record.type],
    eventName,
    body: anyValue(eventName),
    attributes: toAttributes({
      'event.name': eventName,
      'log.record.uid': record.id,
      'session.id': record.sessionId,
      'prompt.id': record.promptId,
      'file.path': ('path' in record && record.path) || undefined,
      'briefed.agent_id': record.agentId,
      'briefed.machine': record.machine,
      'briefed.project': record.project,
      ...attributesByType(record),
    }),
  };
}

function toExportRequest(records: ExportRecord[]): object {
  const resource = { attributes: toAttributes({ 'service.name': 'briefed', 'service.version': BRIEFED_VERSION }) };
  const scope = { name: 'briefed', version: BRIEFED_VERSION };
  return {
    resourceLogs: [{ resource, scopeLogs: [{ scope, logRecords: records.filter(isOtlpRecord).map(toLogRecord) }] }],
  };
}

/** Parses comma-separated `name=value` pairs. The values are secrets, so error messages never include them. */
function parseHeaders(env: NodeJS.ProcessEnv): Record<string, string> {
  const variable = env.OTEL_EXPORTER_OTLP_LOGS_HEADERS
    ? 'OTEL_EXPORTER_OTLP_LOGS_HEADERS'
    : 'OTEL_EXPORTER_OTLP_HEADERS';
  const headers = new Headers();
  for (const [index, pair] of (env[variable] ?? '').split(',').entries()) {
    if (!pair.trim()) continue;
    const [, name = '', value = ''] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
    try {
      headers.set(name.trim(), decodeURIComponent(value.trim()));
    } catch {
      throw invalidArgument(
        `Part ${index + 1} of ${variable} is not a valid header. Expected name=value, with the value percent-encoded.`,
      );
    }
  }
  headers.set('content-type', 'application/json');
  return Object.fromEntries(headers);
}

function quote(message: unknown): string {
  return JSON.stringify(String(message).slice(0, 200));
}

/** The body of a failure is a `google.rpc.Status`. */
function statusMessage(body: string): string | undefined {
  const message = orUndefined(() => JSON.parse(body).message);
  return message ? `It said ${quote(message)}.` : undefined;
}

/** Rejected records are only logged, because OTLP forbids retrying after a partial success. */
function partialSuccessWarning(body: string): string | undefined {
  return orUndefined(() => {
    const { rejectedLogRecords = 0, errorMessage = '' } = JSON.parse(body).partialSuccess;
    if (!Number(rejectedLogRecords) && !errorMessage) return undefined;
    return `rejected ${Number(rejectedLogRecords)} of its records, and said ${quote(errorMessage)}.`;
  });
}

export function otlpDestination(base: URL, env: NodeJS.ProcessEnv): ExportDestination {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/(?:\/v1\/logs)?\/*$/, '/v1/logs');
  const headers = parseHeaders(env);
  return {
    name: 'otlp',
    url,
    batchSize: 200,
    timeoutMs: TIMEOUT_MS,
    accepts: isOtlpRecord,
    buildRequest: (records) => ({ headers, body: JSON.stringify(toExportRequest(records)) }),
    isRetryable: (status) => RETRYABLE_STATUSES.includes(status),
    explanationIn: statusMessage,
    warningIn: partialSuccessWarning,
  };
}
