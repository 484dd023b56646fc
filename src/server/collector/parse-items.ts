import { randomUUID } from 'node:crypto';
import { toJsonSchema } from '@valibot/to-json-schema';
import { type HookPayload, nonEmptyString, toEventObservation } from '../../observe/sessions/hook-event.js';
import { manifestId, NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { OBSERVATION_SCHEMA, type ObservationItem } from '../../observe/sessions/observation.js';
import { parseObservationItem } from '../../observe/sessions/parse-item.js';
import { abbreviateHome } from '../../observe/sessions/privacy/home.js';
import { projectNameId } from '../../observe/sessions/project-name.js';
import { sha256Of } from '../../observe/sessions/texts.js';
import { matchesWaiver } from '../../observe/sessions/waiver-item.js';
import { HttpError } from '../access.js';
import { objectSchema, STRING_SCHEMA } from '../openapi.js';
import { COLLECTOR_LIMITS } from './limits.js';

const HOME_OF_TRANSCRIPT = /^(.+?)[\\/]\.claude[\\/]projects[\\/]/;
const LOST_LINE_ID = /^-:lost:[0-9a-f]{32}$/;

export const HOOK_PAYLOAD_SCHEMA = objectSchema(
  { session_id: STRING_SCHEMA, hook_event_name: STRING_SCHEMA },
  { prompt_id: STRING_SCHEMA, agent_id: STRING_SCHEMA },
);

const ITEM_SCHEMA = objectSchema(
  {
    v: { type: 'integer', enum: [1] },
    id: { ...STRING_SCHEMA, description: 'Starts with the session id and a colon' },
    observation: toJsonSchema(OBSERVATION_SCHEMA, { target: 'openapi-3.0', errorMode: 'ignore' }),
  },
  { texts: { type: 'object', additionalProperties: STRING_SCHEMA, description: "The item's texts, by SHA-256" } },
);

export const BATCH_SCHEMA = objectSchema(
  { items: { type: 'array', maxItems: COLLECTOR_LIMITS.batchItems, items: ITEM_SCHEMA } },
  { filtered: { type: 'boolean', description: 'The sender removed personal text. If false, the collector does' } },
);

/** Items of no session, such as manifests, have ids computed from their content, so no sender can take another's id. */
function sharedSessionError({ id, observation }: ObservationItem): string | undefined {
  if (observation.kind === 'manifest')
    return id === manifestId(observation) ? undefined : '"id" does not match the manifest';
  if (observation.kind === 'project-name')
    return id === projectNameId(observation) ? undefined : '"id" does not match the project name';
  if (observation.kind === 'waiver')
    return matchesWaiver(id, observation) ? undefined : '"id" or "signature" does not match the waiver';
  if (observation.session !== NO_SESSION || (observation.kind === 'lost' && LOST_LINE_ID.test(id))) return undefined;
  return `the session "${NO_SESSION}" is only for manifests, waivers, project names and lost lines`;
}

/** Converts a payload of Claude Code's http hook to an item. The item has the collector's time and no texts. */
export function parseHookBody(body: unknown, idempotencyKey: string | undefined, now: Date): ObservationItem {
  const observation = toEventObservation((body ?? {}) as HookPayload, 'http', now);
  if (!observation) throw new HttpError(400, 'The payload must have a "session_id" and a "hook_event_name".');
  const suffix = idempotencyKey ? sha256Of(idempotencyKey).slice(0, 32) : randomUUID();
  const item = parseObservationItem({ v: 1, id: `${observation.session}:http:${suffix}`, observation });
  if (typeof item === 'string') throw new HttpError(400, `Invalid hook payload: ${item}.`);
  const problem = sharedSessionError(item);
  if (problem) throw new HttpError(400, `Invalid hook payload: ${problem}.`);
  const [, home] = HOME_OF_TRANSCRIPT.exec(nonEmptyString((body as HookPayload).transcript_path) ?? '') ?? [];
  return home ? { ...item, observation: abbreviateHome(item.observation, home) } : item;
}

export function parseBatchBody(body: unknown, now: Date): ObservationItem[] {
  const values = (body as { items?: unknown } | null | undefined)?.items;
  if (!Array.isArray(values)) throw new HttpError(400, 'The body must be { "items": [...] }.');
  if (values.length > COLLECTOR_LIMITS.batchItems)
    throw new HttpError(413, `A batch may have at most ${COLLECTOR_LIMITS.batchItems} items.`);
  const { hoursAhead } = COLLECTOR_LIMITS;
  const latest = new Date(now.getTime() + hoursAhead * 3_600_000).toISOString();
  return values.map((value, index) => {
    const item = parseObservationItem(value);
    if (typeof item === 'string') throw itemError(400, index, item);
    if (item.observation.at > latest)
      throw itemError(400, index, `its time is over ${hoursAhead} hours ahead of the collector's clock`);
    const problem = sharedSessionError(item);
    if (problem) throw itemError(400, index, problem);
    return item;
  });
}

export function itemError(status: number, index: number, problem: string): HttpError {
  return new HttpError(status, `Item ${index} is refused: ${problem}.`, { index });
}
