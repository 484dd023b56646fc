import type { FastifyInstance } from 'fastify';
import { Registry } from 'prom-client';
import { HttpError } from '../access.js';
import { objectSchema, plainTextResponse } from '../openapi.js';
import type { ServerContext } from '../server-context.js';
import { SILENT_DAYS_SCHEMA } from '../silent-machines.js';
import { readLedgerMetrics } from './ledger.js';

const INGEST_ROUTES = ['/v1/batch', '/v1/hook'];
/** These start at zero, because Prometheus does not see the increase with which a series first appears. */
const USUAL_STATUSES = [200, 400, 401, 403, 413, 429, 500, 503];

/** Serves `/metrics`, and counts the requests to the ingest routes of `app`. */
export function addMetrics(app: FastifyInstance, server: ServerContext): void {
  const { metrics, local } = server;
  for (const route of INGEST_ROUTES)
    for (const status of USUAL_STATUSES) metrics.ingestRequests.inc({ route, status }, 0);
  app.addHook('onResponse', (request, reply, done) => {
    const route = request.routeOptions.url ?? '';
    if (INGEST_ROUTES.includes(route)) metrics.ingestRequests.inc({ route, status: reply.statusCode });
    done();
  });

  const schema = {
    summary: 'Metrics for Prometheus',
    querystring: objectSchema({}, { silent: SILENT_DAYS_SCHEMA }),
    response: plainTextResponse("The metrics, in Prometheus's text format"),
  };
  app.get<{ Querystring: { silent: number } }>(
    '/metrics',
    { config: { roles: ['read'] }, schema },
    async ({ query, bearer }, reply) => {
      if (local && bearer?.id !== 'local')
        throw new HttpError(403, 'This dashboard is for its owner. Only a collector serves metrics to a token.');
      const registry = Registry.merge([await readLedgerMetrics(server, query.silent), metrics.registry]);
      return reply.type(registry.contentType).send(await registry.metrics());
    },
  );
}
