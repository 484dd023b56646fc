import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type ErrorCode, isBriefedError, orBriefedError } from '../base/errors.js';
import type { LedgerDb } from '../observe/ledger/store.js';
import {
  authenticateToken,
  selectActiveTokens,
  type TokenIdentity,
  type TokenRole,
  tokenHash,
} from '../observe/ledger/tokens.js';
import type { ServerContext } from './server-context.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The roles that may use the route, besides admin. A route without `roles` is for admins only. */
    roles?: TokenRole[] | 'anyone';
    /** The route checks the token again inside its transaction, so the first check may use the cache. */
    rechecksToken?: boolean;
  }
  interface FastifyRequest {
    bearer: TokenIdentity | null;
  }
}

/** An error whose status and message are sent to the caller. Other server errors are only logged. */
export class HttpError extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
    /** `index` is the position of the first invalid item in a batch. `retryAfter` is in seconds. */
    readonly details: { index?: number; retryAfter?: number } = {},
  ) {
    super(message);
  }
}

/** Runs an action. If it throws a BriefedError, the caller gets that error's message with the given status. */
export function withErrorStatus<T>(status: number, action: () => T): T {
  const result = orBriefedError(action);
  if (isBriefedError(result)) throw new HttpError(status, result.message);
  return result;
}

/** A handler for `catch` that gives these errors a status. Any other, such as the database's, stays a server error. */
export function rethrowWithStatus(statuses: Partial<Record<ErrorCode, number>>): (error: unknown) => never {
  return (error) => {
    const status = isBriefedError(error) && statuses[error.code];
    throw status ? new HttpError(status, error.message) : error;
  };
}

export function invalidTokenError(): HttpError {
  return new HttpError(401, 'The token is missing or invalid. Send it as "Authorization: Bearer TOKEN".');
}

const LOOPBACK_HOST = /^(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/i;
const PER_MINUTE = { timeWindow: 60_000, cache: 100_000 };
const MAX_FAILURES_PER_MINUTE = 300;
const TOKEN_CACHE_MS = 1000;

/** Caches token lookups for one second. */
class TokenCache {
  private expiresAt = 0;
  private identities = new Map<string, TokenIdentity>();
  private validHashes?: Promise<Set<string>>;

  constructor(private readonly db: LedgerDb) {}

  cached(token: string): TokenIdentity | undefined {
    this.expire();
    return this.identities.get(token);
  }

  async lookUp(token: string): Promise<TokenIdentity | undefined> {
    const bearer = await authenticateToken(this.db, token);
    if (bearer) this.identities.set(token, bearer);
    return bearer;
  }

  /** Runs at most one query a second, however many requests arrive. */
  async isValid(token: string): Promise<boolean> {
    this.expire();
    this.validHashes ??= selectActiveTokens(this.db)
      .select('hash')
      .execute()
      .then((rows) => new Set(rows.map(({ hash }) => hash)));
    return (await this.validHashes).has(tokenHash(token));
  }

  private expire(): void {
    const now = performance.now();
    if (now <= this.expiresAt) return;
    this.expiresAt = now + TOKEN_CACHE_MS;
    this.identities = new Map();
    this.validHashes = undefined;
  }
}

/** After too many failures an address gets 429. Valid tokens still pass, since an office may share one address. */
function createAuthenticator(
  app: FastifyInstance,
  db: LedgerDb,
): (request: FastifyRequest, token: string) => Promise<TokenIdentity> {
  const cache = new TokenCache(db);
  const countFailure = app.createRateLimit({ ...PER_MINUTE, max: MAX_FAILURES_PER_MINUTE });
  return async (request, token) => {
    const cached = request.routeOptions.config.rechecksToken && cache.cached(token);
    if (cached) return cached;
    const limit = await countFailure(request, { increment: false });
    if (!limit.isAllowed && limit.isExceeded && !(await cache.isValid(token)))
      throw new HttpError(429, 'Too many requests from this address had no valid token.', {
        retryAfter: limit.ttlInSeconds,
      });
    const bearer = await cache.lookUp(token);
    if (bearer) return bearer;
    await countFailure(request);
    throw invalidTokenError();
  };
}

/**
 * Checks the token, its role and its rate before the request body is read. Cookies are never used, so cross-site
 * request forgery is not possible. `rate` is the number of requests a minute per token, or 0 for no limit.
 */
export async function addAccessControl(
  app: FastifyInstance,
  { ledger, local }: ServerContext,
  rate: number,
): Promise<void> {
  await app.register(rateLimit, { global: false });
  const ownerHash = local && tokenHash(local.secret);
  const authenticate = createAuthenticator(app, ledger.store.db);
  const countRequest = app.createRateLimit({
    ...PER_MINUTE,
    max: rate,
    keyGenerator: ({ bearer }) => bearer?.id ?? '',
  });
  app.decorateRequest('bearer', null);
  app.addHook('onRequest', async (request) => {
    // This stops DNS rebinding, in which another site points its own host name at this machine.
    if (local && !LOOPBACK_HOST.test(request.headers.host ?? ''))
      throw new HttpError(403, 'Use the address that briefed serve printed.');
    const { roles = [] } = request.routeOptions.config;
    if (roles === 'anyone') return;
    const token = /^Bearer +(\S+) *$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    const isOwner = local && tokenHash(token) === ownerHash;
    const bearer: TokenIdentity = isOwner
      ? { id: 'local', name: 'local', role: 'read' }
      : await authenticate(request, token);
    request.bearer = bearer;
    const limit = rate > 0 && !isOwner && (await countRequest(request));
    if (limit && !limit.isAllowed && limit.isExceeded)
      throw new HttpError(429, `A token may make ${rate} requests a minute.`, { retryAfter: limit.ttlInSeconds });
    if (bearer.role !== 'admin' && !roles.includes(bearer.role) && !request.is404)
      throw new HttpError(403, `A token with the role ${bearer.role} may not do this.`);
    // A local dashboard shows its owner's personal files, so other tokens may not read it.
    if (local && !isOwner && request.routeOptions.url?.startsWith('/api/'))
      throw new HttpError(403, 'This dashboard is for its owner. Restart briefed serve to make it a collector.');
  });
}
