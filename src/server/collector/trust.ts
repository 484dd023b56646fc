import { hash } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { isBriefedError, orBriefedError } from '../../base/errors.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import type { LedgerStore } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import { latestRevocationTime } from '../../prove/approval/revocations.js';
import { type TrustTerms, termsOf } from '../../prove/approval/trust-changes.js';
import { toAuditLogEntry } from '../../prove/audit/entries.js';
import { firstSeenSignatures } from '../../prove/audit/trust-log.js';
import { HttpError } from '../access.js';
import { objectSchema, STRING_SCHEMA } from '../openapi.js';
import type { ServerContext } from '../server-context.js';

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
        outOfScope: { type: 'array', items: STRING_SCHEMA },
        signaturesSeen: { ...TIMES_SCHEMA, description: 'When the log got each signature that a revocation may spare' },
      },
    ),
    204: { type: 'null', description: 'Nothing has changed' },
  },
};

async function describeTrust(store: LedgerStore, terms: TrustTerms): Promise<{ version: string }> {
  const needsDates = latestRevocationTime(terms.revoked) !== undefined;
  const rows = needsDates ? await selectSessionEntries(store, store.db, NO_SESSION).execute() : [];
  const entries = rows.map((row) => toAuditLogEntry(row.idx, parseLeaf(row)));
  const content = { ...terms, signaturesSeen: firstSeenSignatures(entries, terms.revoked) };
  return { version: hash('sha256', JSON.stringify(content)), ...content };
}

export function addTrustRoute(app: FastifyInstance, { ledger, trust }: ServerContext): void {
  // Every sync asks. What arrived before a time in the past cannot change, so the log is read once for each change.
  let cached: { key: string; answer: Promise<{ version: string }> } | undefined;
  const config = { roles: ['ingest' as const, 'read' as const] };
  app.get<{ Querystring: { known?: string } }>('/v1/trust', { config, schema: SCHEMA }, async ({ query }, reply) => {
    const current = orBriefedError(trust);
    if (isBriefedError(current)) throw new HttpError(409, "The collector's trust files cannot be read.");
    const terms = termsOf(current);
    const thisMinute = new Date().toISOString().slice(0, 16);
    const mayGrow = (latestRevocationTime(terms.revoked) ?? '') >= thisMinute;
    const key = JSON.stringify([terms, mayGrow && thisMinute]);
    if (cached?.key !== key) cached = { key, answer: describeTrust(ledger.store, terms) };
    const answer = await cached.answer.catch((error) => {
      cached = undefined;
      throw error;
    });
    return answer.version === query.known ? reply.code(204).send() : answer;
  });
}
