import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { readMeta } from '../../observe/ledger/schema.js';
import type { TokenIdentity } from '../../observe/ledger/tokens.js';
import { redactItem } from '../../observe/sessions/privacy/redact.js';
import { HttpError } from '../access.js';
import { COUNT_SCHEMA, objectSchema } from '../openapi.js';
import type { ServerContext } from '../server-context.js';
import { addEnrolRoute } from './enrol.js';
import { COLLECTOR_LIMITS } from './limits.js';
import { BATCH_SCHEMA, HOOK_PAYLOAD_SCHEMA, parseBatchBody, parseHookBody } from './parse-items.js';
import { addProofRoutes } from './proofs.js';
import { addTokenRoutes } from './tokens.js';
import { addTrustRoute } from './trust.js';
import { withholdPersonalText } from './withhold.js';
import { WriteQueue } from './write-queue.js';

const HEALTH_TIMEOUT_MS = 5000;

/** The body schemas are only for OpenAPI. `parse-items.ts` validates bodies, and can name the invalid item. */
const INGEST_ROUTE = {
  config: { roles: ['ingest' as const], rechecksToken: true },
  validatorCompiler: () => () => true,
};

function bodyBytes({ headers, routeOptions }: FastifyRequest): number {
  return Number(headers['content-length'] ?? routeOptions.bodyLimit);
}

function addIngestRoutes(app: FastifyInstance, { ledger }: ServerContext): void {
  const queue = new WriteQueue(ledger);
  const hook = {
    summary: "Stores one payload of Claude Code's http hook, without its prompt, tool input or output",
    headers: objectSchema({}, { 'idempotency-key': { type: 'string', description: 'A repeated key is ignored' } }),
    body: HOOK_PAYLOAD_SCHEMA,
    response: { 200: objectSchema({}) },
  };
  app.post('/v1/hook', { ...INGEST_ROUTE, bodyLimit: COLLECTOR_LIMITS.hookBytes, schema: hook }, async (request) => {
    const item = parseHookBody(request.body, request.headers['idempotency-key'] as string | undefined, new Date());
    // Free the payload, which can be large, while the event waits in the queue.
    request.body = undefined;
    await queue.submit({ bearer: request.bearer as TokenIdentity, via: 'http', items: [item] }, bodyBytes(request));
    return {};
  });

  const batch = {
    summary: 'Stores all of the observations or none. An item whose id is already stored is ignored',
    body: BATCH_SCHEMA,
    response: { 200: objectSchema({ added: COUNT_SCHEMA, size: COUNT_SCHEMA }) },
  };
  app.post('/v1/batch', { ...INGEST_ROUTE, bodyLimit: COLLECTOR_LIMITS.batchBytes, schema: batch }, async (request) => {
    const parsed = parseBatchBody(request.body, new Date());
    const isFiltered = (request.body as { filtered?: unknown }).filtered === true;
    request.body = undefined;
    const items = isFiltered
      ? parsed.map((item) => redactItem(item))
      : await withholdPersonalText(ledger.store, parsed);
    return queue.submit({ bearer: request.bearer as TokenIdentity, via: 'batch', items }, bodyBytes(request));
  });
}

function addHealthRoute(app: FastifyInstance, { ledger }: ServerContext): void {
  const schema = {
    summary: 'Whether the database answers',
    response: { 200: objectSchema({ ok: { type: 'boolean' } }) },
  };
  // This route needs no token, so concurrent requests share one query.
  let runningQuery: Promise<unknown> | undefined;
  app.get('/healthz', { config: { roles: 'anyone' }, schema }, async () => {
    runningQuery ??= Promise.race([
      readMeta(ledger.store.db, 'schema'),
      sleep(HEALTH_TIMEOUT_MS, undefined, { ref: false }),
    ])
      .catch(() => undefined)
      .finally(() => (runningQuery = undefined));
    if (!(await runningQuery)) throw new HttpError(503, 'The database does not answer.');
    return { ok: true };
  });
}

export function addCollectorRoutes(app: FastifyInstance, server: ServerContext): void {
  addHealthRoute(app, server);
  addIngestRoutes(app, server);
  addProofRoutes(app, server);
  addTrustRoute(app, server);
  addTokenRoutes(app, server);
  addEnrolRoute(app, server);
  const schema = { summary: 'This OpenAPI description' };
  app.get('/v1/openapi.json', { config: { roles: ['ingest', 'read'] }, schema }, () => app.swagger());
}
