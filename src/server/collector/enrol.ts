import type { FastifyInstance } from 'fastify';
import { enrolMachine } from '../../observe/ledger/enrolment.js';
import { selectActiveTokens, type TokenIdentity } from '../../observe/ledger/tokens.js';
import { HttpError, invalidTokenError, rethrowWithStatus } from '../access.js';
import { objectSchema, STRING_SCHEMA } from '../openapi.js';
import type { ServerContext } from '../server-context.js';
import { COLLECTOR_LIMITS } from './limits.js';

const SCHEMA = {
  summary: 'Registers a token that a machine generated as its ingest token, under a name that no token has had',
  body: objectSchema({ name: STRING_SCHEMA, token: { type: 'string', pattern: '^[!-~]{43,200}$' } }),
  response: {
    200: objectSchema({ name: STRING_SCHEMA, created: { type: 'boolean' } }),
    409: { ...objectSchema({ error: STRING_SCHEMA }), description: "The machine's token was revoked" },
  },
};

export function addEnrolRoute(app: FastifyInstance, { ledger: { store }, log }: ServerContext): void {
  const max = COLLECTOR_LIMITS.enrolmentsPerMinute;
  const countRequest = app.createRateLimit({ timeWindow: 60_000, max, keyGenerator: ({ bearer }) => bearer?.id ?? '' });
  const options = { config: { roles: ['enrol' as const] }, bodyLimit: COLLECTOR_LIMITS.enrolBytes, schema: SCHEMA };
  app.post<{ Body: { name: string; token: string } }>('/v1/enrol', options, async (request) => {
    const bearer = request.bearer as TokenIdentity;
    const limit = await countRequest(request);
    if (!limit.isAllowed && limit.isExceeded)
      throw new HttpError(429, `A token may enrol ${max} machines a minute.`, { retryAfter: limit.ttlInSeconds });
    const enrolment = await store
      .write(async (db) => {
        // The token may have been revoked while the request waited for the lock.
        const active = selectActiveTokens(db).select(['id', 'max_uses as maxUses']).where('id', '=', bearer.id);
        return enrolMachine(db, await active.executeTakeFirstOrThrow(invalidTokenError), request.body);
      })
      .catch(rethrowWithStatus({ 'invalid-argument': 400, 'limit-exceeded': 403, refused: 409 }));
    if (enrolment.created) log(`${bearer.name} enrolled ${enrolment.name}, from ${request.ip}.`);
    return enrolment;
  });
}
