import { BriefedError, invalidArgument } from '../../base/errors.js';
import type { LedgerDb } from './store.js';
import { insertToken, listTokens, normalizeName, type TokenRecord, tokenHash } from './tokens.js';

/** The name comes from the machine, so it may not look like a flag, a formula or a name with a number after `~`. */
const MACHINE_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._'’-]{0,79}$/u;

export interface Enrolment {
  /** The name under which the machine sends. */
  name: string;
  /** False if the collector already knew the machine's token. */
  created: boolean;
}

/** A name stays taken after its tokens are revoked, because it still owns their sessions. `revoke` also takes ids. */
function unusedName(wanted: string, tokens: TokenRecord[]): string {
  const taken = new Set(tokens.flatMap(({ id, name }) => [id, normalizeName(name)]));
  let name = wanted;
  for (let count = 2; taken.has(normalizeName(name)); count++) name = `${wanted}~${count}`;
  return name;
}

/**
 * Registers a token that a machine generated as an ingest token, under a name that no token has had. Repeating the call
 * with the same token changes nothing, so a machine can retry after a lost response. Call it under the ledger's lock.
 */
export async function enrolMachine(
  db: LedgerDb,
  enroller: Pick<TokenRecord, 'id' | 'maxUses'>,
  machine: { name: string; token: string },
): Promise<Enrolment> {
  const known = await db
    .selectFrom('tokens')
    .select(['name', 'role', 'revoked'])
    .where('hash', '=', tokenHash(machine.token))
    .executeTakeFirst();
  if (known && known.role !== 'ingest') throw invalidArgument("The machine's token has a role other than ingest.");
  if (known?.revoked) throw new BriefedError('refused', `The token of ${known.name} was revoked.`);
  if (known) return { name: known.name, created: false };

  const wanted = machine.name.trim().normalize();
  if (!MACHINE_NAME.test(wanted))
    throw invalidArgument(
      "A machine's name must start with a letter or a digit, and have at most 80 letters, digits, spaces and . _ ' -",
    );
  const tokens = await listTokens(db);
  const uses = tokens.filter(({ enrolledBy }) => enrolledBy === enroller.id).length;
  if (enroller.maxUses !== null && uses >= enroller.maxUses)
    throw new BriefedError('limit-exceeded', `The enrolment token has reached its limit of uses (${uses}).`);
  const name = unusedName(wanted, tokens);
  await insertToken(db, machine.token, { name, role: 'ingest', enrolled_by: enroller.id });
  return { name, created: true };
}
