import swagger from '@fastify/swagger';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { BriefedError } from '../config/errors.js';
import { guard } from './access.js';
import { aboutApi } from './api/about.js';
import { pages } from './pages.js';
import type { Service } from './service.js';

declare const BRIEFED_VERSION: string;

export interface AppOptions {
  /** The built dashboard. */
  web: string;
}

function answerFailures(app: FastifyInstance, { log }: Service): void {
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const { statusCode = error instanceof BriefedError ? 503 : 500 } = error;
    if (statusCode >= 500)
      log(`${request.method} ${request.routeOptions.url}: ${statusCode === 503 ? error.message : error.stack}`);
    // A failure of the server may name its files or its database.
    reply
      .code(statusCode)
      .send({ error: statusCode >= 500 ? 'The server could not do this. Try again later.' : error.message });
  });
  app.setNotFoundHandler((_, reply) => reply.code(404).send({ error: 'There is no such route.' }));
}

export async function createApp(service: Service, { web }: AppOptions): Promise<FastifyInstance> {
  const app = Fastify({ forceCloseConnections: 'idle', requestTimeout: 60_000 });
  await app.register(swagger, {
    openapi: {
      info: { title: 'briefed', version: BRIEFED_VERSION },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
  });
  guard(app, service);
  answerFailures(app, service);
  pages(app, web);
  app.register(async (api) => {
    api.addHook('onSend', async (_, reply) => {
      reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    });
    aboutApi(api, service);
  });
  return app;
}
