import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import { isBriefedError } from '../base/errors.js';
import { addAccessControl, HttpError } from './access.js';
import { addDashboardRoutes } from './api/routes.js';
import { addCollectorRoutes } from './collector/routes.js';
import { addJsonParser } from './json-body.js';
import { addMetrics } from './metrics/routes.js';
import { addOpenApi } from './openapi.js';
import { hideOwnHome } from './own-records.js';
import { addPageRoutes, notFoundPage } from './pages.js';
import type { ServerContext } from './server-context.js';

export interface AppOptions {
  /** The folder that holds the built dashboard. */
  web: string;
  /** The number of requests a minute per token, or 0 for no limit. */
  rate: number;
  /** The addresses of proxies whose `X-Forwarded-For` header is trusted. */
  trustProxy?: string;
}

function addErrorHandlers(app: FastifyInstance, { log }: ServerContext): void {
  app.setErrorHandler((error: FastifyError, request, reply) => {
    if (error instanceof HttpError) {
      const { index, retryAfter } = error.details;
      if (error.statusCode === 401) reply.header('www-authenticate', 'Bearer');
      if (retryAfter !== undefined) reply.header('retry-after', retryAfter);
      reply.code(error.statusCode).send({ error: error.message, index });
      return;
    }
    const { statusCode = isBriefedError(error) ? 503 : 500 } = error;
    if (statusCode === 413) error.message = `The body may have at most ${request.routeOptions.bodyLimit} bytes.`;
    if (statusCode >= 500)
      log(`${request.method} ${request.routeOptions.url}: ${statusCode === 503 ? error.message : error.stack}`);
    // The message of a server error may name files or the database, so the caller does not get it.
    reply
      .code(statusCode)
      .send({ error: statusCode >= 500 ? 'The server could not handle the request. Try again later.' : error.message });
  });
  app.setNotFoundHandler((_, reply) => reply.code(404).send({ error: 'There is no such route.' }));
}

export async function createApp(
  server: ServerContext,
  { web, rate, trustProxy }: AppOptions,
): Promise<FastifyInstance> {
  const sendNotFoundPage = notFoundPage(web);
  const app = Fastify({
    forceCloseConnections: 'idle',
    requestTimeout: 60_000,
    trustProxy,
    frameworkErrors(error, request, reply: FastifyReply) {
      if (!sendNotFoundPage(request, reply)) reply.code(error.statusCode ?? 400).send({ error: error.message });
    },
  });
  await addOpenApi(app);
  // This comes before the check of tokens, because a browser sends none when it opens a page.
  app.addHook('onRequest', (request, reply, done) => {
    if (!request.is404 || !sendNotFoundPage(request, reply)) done();
  });
  await addAccessControl(app, server, rate);
  addJsonParser(app);
  addErrorHandlers(app, server);
  addPageRoutes(app, web);
  app.register(async (api) => {
    api.addHook('onSend', (_, reply, __, done) => {
      reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
      done();
    });
    if (!server.local && server.home) hideOwnHome(api, server.ledger.store, server.home);
    addMetrics(api, server);
    addCollectorRoutes(api, server);
    await addDashboardRoutes(api, server, rate);
  });
  return app;
}
