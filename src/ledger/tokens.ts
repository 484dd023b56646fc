import { hash, randomBytes } from 'node:crypto';
import type { Tables } from './schema.js';
import type { Db } from './store.js';

export type Role = Tables['tokens']['role'];

/** Who is asking. `id` is public, and tells apart tokens that have had the same name. */
export interface Bearer {
  id: string;
  name: string;
  role: Role;
}

/** A token has 256 random bits, so a quick hash keeps it as well as a slow one would. */
export function tokenHash(token: string): string {
  return hash('sha256', token);
}

/** Stores a new token's hash, and gives the token. */
export async function createToken(db: Db, name: string, role: Role): Promise<string> {
  const token = `briefed_${randomBytes(32).toString('base64url')}`;
  const row = {
    id: randomBytes(6).toString('hex'),
    name,
    role,
    hash: tokenHash(token),
    created: new Date().toISOString(),
  };
  await db
    .insertInto('tokens')
    .values({ ...row, revoked: null, seen: null })
    .execute();
  return token;
}

export function bearerOf(db: Db, token: string): Promise<Bearer | undefined> {
  return db
    .selectFrom('tokens')
    .select(['id', 'name', 'role'])
    .where('hash', '=', tokenHash(token))
    .where('revoked', 'is', null)
    .executeTakeFirst();
}
