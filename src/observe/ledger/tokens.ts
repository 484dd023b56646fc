import { hash, randomBytes } from 'node:crypto';
import { generateToken } from '../../base/access-token.js';
import { BriefedError, invalidArgument } from '../../base/errors.js';
import type { LedgerTables } from './schema.js';
import { chunks, type LedgerDb } from './store.js';

export type TokenRole = LedgerTables['tokens']['role'];
export const TOKEN_ROLES: TokenRole[] = ['ingest', 'read', 'admin', 'enrol'];

const DAY_MS = 86_400_000;
const ENROLMENT_DAYS = { default: 1, max: 30 };
const MAX_USES = 1_000_000;

/** The sender of a request. `id` is public, and distinguishes tokens that have had the same name. */
export type TokenIdentity = Pick<TokenRecord, 'id' | 'name' | 'role'>;
type TokenRow = LedgerTables['tokens'];

export interface TokenRecord extends Omit<TokenRow, 'hash' | 'max_uses' | 'enrolled_by'> {
  maxUses: number | null;
  enrolledBy: string | null;
}

/** The limits of an enrolment token. `expires` is a time in ISO 8601. */
export interface EnrolmentLimits {
  expires?: string;
  maxUses?: number;
}

/** A token has 256 random bits, so a fast hash protects it as well as a slow one would. */
export function tokenHash(token: string): string {
  return hash('sha256', token);
}

/** How an entry's `source` names its token. */
export function tokenLabel({ id, name }: TokenIdentity): string {
  return `${name}#${id}`;
}

export function normalizeName(name: string): string {
  return name.trim().normalize().toLowerCase();
}

export function listTokens(db: LedgerDb): Promise<TokenRecord[]> {
  return db
    .selectFrom('tokens')
    .select(['id', 'name', 'role', 'created', 'revoked', 'seen', 'expires'])
    .select(['max_uses as maxUses', 'enrolled_by as enrolledBy'])
    .orderBy('name')
    .orderBy('created')
    .execute();
}

/** Sessions belong to a token name, so a name typed in another letter case resolves to its first spelling. */
async function resolveTokenName(db: LedgerDb, input: string): Promise<string> {
  if (!/^[^\p{Cc}\p{Cs}]{1,100}$/u.test(input.trim()))
    throw invalidArgument("A token's name must have 1 to 100 characters, and no control character.");
  const names = await db.selectFrom('tokens').select('name').distinct().execute();
  return names.find(({ name }) => normalizeName(name) === normalizeName(input))?.name ?? input.trim();
}

function limitColumns(role: TokenRole, { expires, maxUses }: EnrolmentLimits): Partial<TokenRow> {
  if (role !== 'enrol') {
    if (expires === undefined && maxUses === undefined) return {};
    throw invalidArgument('Only a token with the role enrol can have an expiry or a limit on its uses.');
  }
  const now = Date.now();
  const end = expires === undefined ? now + ENROLMENT_DAYS.default * DAY_MS : Date.parse(expires);
  if (!(end > now && end <= now + ENROLMENT_DAYS.max * DAY_MS))
    throw invalidArgument(`An enrolment token must expire in the future, and within ${ENROLMENT_DAYS.max} days.`);
  if (maxUses !== undefined && !(Number.isInteger(maxUses) && maxUses >= 1 && maxUses <= MAX_USES))
    throw invalidArgument(`The limit on uses must be a whole number from 1 to ${MAX_USES}.`);
  return { expires: new Date(end).toISOString(), max_uses: maxUses ?? null };
}

/** Stores a token's hash, and never the token. */
export async function insertToken(
  db: LedgerDb,
  token: string,
  columns: Pick<TokenRow, 'name' | 'role'> & Partial<TokenRow>,
): Promise<void> {
  const row = { id: randomBytes(6).toString('hex'), hash: tokenHash(token), created: new Date().toISOString() };
  await db
    .insertInto('tokens')
    .values({ ...row, ...columns })
    .execute();
}

export async function createToken(
  db: LedgerDb,
  name: string,
  role: TokenRole,
  limits: EnrolmentLimits = {},
): Promise<string> {
  const token = generateToken(role === 'enrol');
  await insertToken(db, token, { name: await resolveTokenName(db, name), role, ...limitColumns(role, limits) });
  return token;
}

/**
 * Revokes the token with this id, or every token with this name, and with `enrolled` the tokens that they enrolled.
 * Returns the tokens that were not revoked until now.
 */
export async function revokeTokens(db: LedgerDb, nameOrId: string, enrolled = false): Promise<TokenRecord[]> {
  const all = await listTokens(db);
  const wanted = normalizeName(nameOrId);
  const byId = all.filter(({ id }) => id === wanted);
  const named = byId.length > 0 ? byId : all.filter(({ name }) => normalizeName(name) === wanted);
  if (named.length === 0)
    throw new BriefedError('not-found', `No token has the name or id "${nameOrId}". See \`briefed token list\`.`);
  const namedIds = new Set<string | null>(named.map(({ id }) => id));
  const active = all.filter(
    ({ id, enrolledBy, revoked }) => !revoked && (namedIds.has(id) || (enrolled && namedIds.has(enrolledBy))),
  );
  const revoked = new Date().toISOString();
  for (const ids of chunks(active.map(({ id }) => id)))
    await db.updateTable('tokens').set({ revoked }).where('id', 'in', ids).execute();
  return active.map((token) => ({ ...token, revoked }));
}

export function selectActiveTokens(db: LedgerDb) {
  return db
    .selectFrom('tokens')
    .where('revoked', 'is', null)
    .where((where) => where('expires', 'is', null).or('expires', '>', new Date().toISOString()));
}

export function authenticateToken(db: LedgerDb, token: string): Promise<TokenIdentity | undefined> {
  return selectActiveTokens(db).select(['id', 'name', 'role']).where('hash', '=', tokenHash(token)).executeTakeFirst();
}
