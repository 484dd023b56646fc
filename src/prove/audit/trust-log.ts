import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { selectUnprunedEntries } from '../../observe/ledger/read.js';
import type { LedgerDb, LedgerStore } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { TrustRecord } from '../../observe/sessions/observation.js';
import { latestRevocationTime } from '../approval/revocations.js';
import type { Trust } from '../approval/trust.js';
import { NO_TRUST, TRUST_TERMS_SCHEMA, type TrustTerms, termsOf, trustDifferences } from '../approval/trust-changes.js';
import { type AuditLogEntry, toAuditLogEntry } from './entries.js';
import type { TrustChange } from './types.js';

// The log's record of the signers and policy that it was audited by. Only the ledger's own machine writes these entries:
// spools and collectors accept neither their kind nor an id with `#`.

export type TrustLogEntry = AuditLogEntry<TrustRecord>;

export function isTrustEntry(entry: AuditLogEntry): entry is TrustLogEntry {
  return entry.observation.kind === 'trust';
}

function termsIn(entry: TrustLogEntry | undefined): TrustTerms {
  return entry ? v.parse(TRUST_TERMS_SCHEMA, entry.observation) : NO_TRUST;
}

/** The terms in the latest entry. Undefined if there is none, as in the logs of earlier releases. */
export function latestLoggedTrust(entries: AuditLogEntry[]): TrustTerms | undefined {
  const latest = entries.findLast(isTrustEntry);
  return latest && termsIn(latest);
}

/** Whether the log's latest entry has these terms. A log starts with no signers and the default policy. */
export function isTrustLogged(entries: AuditLogEntry[], trust: TrustTerms): boolean {
  const asStored = ({ signers, revoked, ...rest }: TrustTerms): unknown =>
    JSON.parse(JSON.stringify([signers.trim(), revoked.trim(), rest]));
  return isDeepStrictEqual(asStored(latestLoggedTrust(entries) ?? NO_TRUST), asStored(termsOf(trust)));
}

export async function readTrustEntries(store: LedgerStore, db: LedgerDb = store.db): Promise<TrustLogEntry[]> {
  // `$` is the character after `#`, so this range covers every id with the prefix.
  const entries = selectUnprunedEntries(store, db).where('id', '>', `${NO_SESSION}:trust#`);
  const rows = await entries.where('id', '<', `${NO_SESSION}:trust$`).execute();
  return rows.map((row) => toAuditLogEntry(row.idx, parseLeaf(row))).filter(isTrustEntry);
}

/** Logs the terms, unless they are the latest in the log already. `via` names the command that saw them. */
export async function logTrust({ store, log }: Ledger, trust: TrustTerms, via: string): Promise<void> {
  if (isTrustLogged(await readTrustEntries(store), trust)) return;
  await store.write(async (db) => {
    // Another process may have logged them before this one got the lock.
    const earlier = await readTrustEntries(store, db);
    if (isTrustLogged(earlier, trust)) return;
    const at = new Date().toISOString();
    const observation: TrustRecord = { kind: 'trust', session: NO_SESSION, at, ...termsOf(trust) };
    const id = `${NO_SESSION}:trust#${earlier.length + 1}`;
    await log.append(db, [{ items: [{ id, observation }], source: { via } }]);
  });
}

/**
 * The changes that were logged from a time on, oldest first. Those after the end of an audit's period belong to it too,
 * because every load is judged by the latest terms. `entries` must hold all of the log's trust entries.
 */
export function trustChangesIn(entries: AuditLogEntry[], { since = '' }: { since?: string }): TrustChange[] {
  const logged = entries.filter(isTrustEntry);
  return logged.flatMap((entry, position) => {
    const { at } = entry.observation;
    if (at < since) return [];
    return trustDifferences(termsIn(logged[position - 1]), termsIn(entry)).map((change) => ({ at, ...change }));
  });
}

/**
 * When the log first had each signature that a revocation may spare. What another machine sent is dated by its arrival,
 * because the sender could claim any time. This machine's own records may wait in the spool, so they keep their time.
 */
function firstSeenSignatures(entries: AuditLogEntry[], revoked: string): Trust['signaturesSeen'] {
  const latest = latestRevocationTime(revoked);
  if (latest === undefined) return undefined;
  const seen: Record<string, string> = {};
  for (const { observation, machine, receivedAt } of entries) {
    if (!('signature' in observation) || observation.signature === undefined) continue;
    const at = machine === undefined ? observation.at : receivedAt;
    if (at < (seen[observation.signature] ?? latest)) seen[observation.signature] = at;
  }
  return seen;
}

/** Dates the signatures by this log, unless a collector has dated them by its own. */
export function withSignatureDates<T extends TrustTerms & Pick<Trust, 'signaturesSeen'>>(
  trust: T,
  entries: AuditLogEntry[],
): T {
  const signaturesSeen = trust.signaturesSeen ? undefined : firstSeenSignatures(entries, trust.revoked);
  return signaturesSeen ? { ...trust, signaturesSeen } : trust;
}
