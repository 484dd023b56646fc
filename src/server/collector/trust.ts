import { hash } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { isBriefedError, orBriefedError } from '../../base/errors.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import type { LedgerStore } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { latestRevocationTime } from '../../prove/approval/revocations.js';
import type { Trust } from '../../prove/approval/trust.js';
import { termsOf } from '../../prove/approval/trust-changes.js';
import { toAuditLogEntry } from '../../prove/audit/entries.js';
import { withSignatureDates } from '../../prove/audit/trust-log.js';
import { HttpError } from '../access.js';
import { objectSchema, STRING_SCHEMA } from '../openapi.js';
import type { ServerContext } from '../server-context.js';
import { MachineWaivers } from './machine-waivers.js';

const TIMES_SCHEMA = { type: 'object', additionalProperties: STRING_SCHEMA };

const SCHEMA = {
  summary: 'The signers, revocations, retirements and policy that this collector audits by',
  querystring: objectSchema(
    {},
    { known: { ...STRING_SCHEMA, description: 'Answer 204 if this is still the version' } },
  ),
  response: {
    200: objectSchema(
      {
        version: STRING_SCHEMA,
        signers: { ...STRING_SCHEMA, description: 'The text of allowed_signers' },
        revoked: { ...STRING_SCHEMA, description: 'The text of revoked_keys' },
        retired: { ...TIMES_SCHEMA, description: 'The time of retirement, by the SHA-256 of the manifest' },
        policy: { type: 'object', additionalProperties: true },
      },
      {
        collectorWaivers: {
          type: 'array',
          items: { type: 'object', additionalProperties: true },
          description: "What valid waivers accept in this token's own sessions",
        },
        outOfScope: { type: 'array', items: STRING_SCHEMA },
        signaturesSeen: { ...TIMES_SCHEMA, description: 'When the log got each signature that a revocation may spare' },
      },
    ),
    204: { type: 'null', description: 'Nothing has changed' },
  },
};

const hashOf = (value: unknown): string => hash('sha256', JSON.stringify(value));

async function withDates(store: LedgerStore, trust: Trust): Promise<{ trust: Trust; version: string }> {
  const needsDates = latestRevocationTime(trust.revoked) !== undefined;
  const rows = needsDates ? await selectSessionEntries(store, store.db, NO_SESSION).execute() : [];
  const dated = withSignatureDates(
    trust,
    rows.map((row) => toAuditLogEntry(row.idx, parseLeaf(row))),
  );
  return { trust: dated, version: hashOf([termsOf(dated), dated.signaturesSeen]) };
}

export function addTrustRoute(app: FastifyInstance, { ledger: { store }, trust: readTrust }: ServerContext): void {
  const waivers = new MachineWaivers(store);
  // Every sync asks. What arrived before a time in the past cannot change, so the log is read once for each change.
  let cached: { key: string; dated: ReturnType<typeof withDates> } | undefined;
  const currentTrust = (): ReturnType<typeof withDates> => {
    const trust = orBriefedError(readTrust);
    if (isBriefedError(trust)) throw new HttpError(409, "The collector's trust files cannot be read.");
    const now = new Date().toISOString();
    const mayGrow = (latestRevocationTime(trust.revoked) ?? '') >= now;
    const key = JSON.stringify([termsOf(trust), mayGrow && now.slice(0, 16)]);
    if (cached?.key !== key) cached = { key, dated: withDates(store, trust) };
    return cached.dated.catch((error) => {
      cached = undefined;
      throw error;
    });
  };

  const options = { config: { roles: ['ingest' as const, 'read' as const] }, schema: SCHEMA };
  app.get<{ Querystring: { known?: string } }>('/v1/trust', options, async ({ query, bearer }, reply) => {
    const { trust, version: sharedVersion } = await currentTrust();
    const collectorWaivers = await waivers.validFor(bearer?.name ?? '', trust);
    const version = hashOf([sharedVersion, collectorWaivers]);
    if (version === query.known) return reply.code(204).send();
    return { version, ...termsOf(trust), signaturesSeen: trust.signaturesSeen, collectorWaivers };
  });
}
