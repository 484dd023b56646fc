import type { FastifyInstance } from 'fastify';
import {
  createToken,
  type EnrolmentLimits,
  listTokens,
  revokeTokens,
  TOKEN_ROLES,
  type TokenRole,
} from '../../observe/ledger/tokens.js';
import { rethrowWithStatus } from '../access.js';
import { objectSchema, STRING_SCHEMA } from '../openapi.js';
import type { ServerContext } from '../server-context.js';

const ROLE_SCHEMA = { type: 'string', enum: TOKEN_ROLES };
const TIME_SCHEMA = { type: 'string', nullable: true };
const TOKEN_SCHEMA = objectSchema({
  id: STRING_SCHEMA,
  name: STRING_SCHEMA,
  role: ROLE_SCHEMA,
  created: STRING_SCHEMA,
  revoked: TIME_SCHEMA,
  seen: TIME_SCHEMA,
  expires: TIME_SCHEMA,
  maxUses: { type: 'integer', nullable: true },
  enrolledBy: { type: 'string', nullable: true },
});
const TOKENS_RESPONSE = { 200: objectSchema({ tokens: { type: 'array', items: TOKEN_SCHEMA } }) };

type CreateBody = { name: string; role: TokenRole } & EnrolmentLimits;
type RevokeBody = { name: string; enrolled?: boolean };

/** These routes list no roles, so only admins may use them. */
export function addTokenRoutes(app: FastifyInstance, { ledger: { store }, log }: ServerContext): void {
  app.get('/v1/tokens', { schema: { summary: 'Lists the tokens', response: TOKENS_RESPONSE } }, async () => ({
    tokens: await listTokens(store.db),
  }));

  const create = {
    summary: 'Creates a token, which is returned only once',
    body: objectSchema(
      { name: STRING_SCHEMA, role: ROLE_SCHEMA },
      { expires: { type: 'string', format: 'date-time' }, maxUses: { type: 'integer' } },
    ),
    response: { 200: objectSchema({ token: STRING_SCHEMA }) },
  };
  app.post<{ Body: CreateBody }>('/v1/tokens', { schema: create }, async ({ body, bearer }) => {
    const token = await store
      .write((db) => createToken(db, body.name, body.role, body))
      .catch(rethrowWithStatus({ 'invalid-argument': 400 }));
    log(`${bearer?.name} created a token for ${body.name.trim()}, with the role ${body.role}.`);
    return { token };
  });

  const revoke = {
    summary: 'Revokes all tokens of a name, or one by its id, and lists the tokens that it revoked',
    body: objectSchema({ name: STRING_SCHEMA }, { enrolled: { type: 'boolean' } }),
    response: TOKENS_RESPONSE,
  };
  app.post<{ Body: RevokeBody }>('/v1/tokens/revoke', { schema: revoke }, async ({ body, bearer }) => {
    const tokens = await store
      .write((db) => revokeTokens(db, body.name, body.enrolled))
      .catch(rethrowWithStatus({ 'not-found': 404 }));
    for (const { id, name } of tokens) log(`${bearer?.name} revoked the token ${id} of ${name}.`);
    return { tokens };
  });
}
