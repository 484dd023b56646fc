import type { FastifyInstance } from 'fastify';
import { type Bearer, bearerOf, type Role, tokenHash } from '../ledger/tokens.js';
import type { Service } from './service.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Who may use the route besides an admin. A route that does not say is for admins alone. */
    roles?: Role[] | 'anyone';
  }
  interface FastifyRequest {
    bearer: Bearer | null;
  }
}

/** An answer for the caller, as opposed to a failure of the server. */
export class Refusal extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/i;

/** No cookie is ever used, so another site cannot make a browser ask in its user's name. */
export function guard(app: FastifyInstance, { ledger, local }: Service): void {
  const owner = local && tokenHash(local.secret);
  app.decorateRequest('bearer', null);
  app.addHook('onRequest', async (request, reply) => {
    // Another site can point a name of its own at this machine.
    if (local && !LOOPBACK_HOST.test(request.headers.host ?? ''))
      throw new Refusal(403, 'Use the address that briefed serve printed.');
    const { roles = [] } = request.routeOptions.config;
    if (roles === 'anyone') return;
    const token = /^Bearer +(\S+) *$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    const bearer: Bearer | undefined =
      tokenHash(token) === owner
        ? { id: 'local', name: 'local', role: 'read' }
        : await bearerOf(ledger.store.db, token);
    if (!bearer) {
      reply.header('www-authenticate', 'Bearer');
      throw new Refusal(401, 'Give a valid token as "Authorization: Bearer TOKEN".');
    }
    if (bearer.role !== 'admin' && !roles.includes(bearer.role) && !request.is404)
      throw new Refusal(403, `A token with the role ${bearer.role} may not do this.`);
    request.bearer = bearer;
  });
}
