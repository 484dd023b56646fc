import { BriefedError } from '../../base/errors.js';
import { deriveSessionOrGap } from '../../observe/ledger/deriver.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import { type LedgerDb, type LedgerStore, type OnProgress, yieldToEventLoop } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Trust } from '../approval/trust.js';
import {
  type AuditLogEntry,
  isManifestEntry,
  observationsInEntries,
  sendingMachineOf,
  toAuditLogEntry,
} from '../audit/entries.js';
import { LedgerTextCache } from '../audit/ledger.js';
import { ManifestLog } from '../audit/manifest-log.js';
import { isTrustEntry, withSignatureDates } from '../audit/trust-log.js';
import { ManifestChooser } from './manifests.js';
import type { SessionSelection } from './select-sessions.js';
import { TextChooser } from './texts.js';

/** What a bundle takes from a ledger, besides the entries of its sessions. */
export interface BundlePlan {
  /** The indexes of the entries without a session: manifests, waivers, trust, project names, and lost or pruned records. */
  sessionless: Set<number>;
  texts: TextChooser;
}

export interface BundlePlanOptions {
  chosen: SessionSelection;
  trust: Trust;
  personal: boolean;
}

export interface EntryWithBytes extends AuditLogEntry {
  leaf: Buffer;
}

export type LogPrefix = { store: LedgerStore; db: LedgerDb; size: number };

export async function readEntries({ store, db, size }: LogPrefix, session: string): Promise<EntryWithBytes[]> {
  const rows = await selectSessionEntries(store, db, session).where('idx', '<', size).execute();
  return rows.map((row) => ({ ...toAuditLogEntry(row.idx, parseLeaf(row)), leaf: Buffer.from(row.leaf) }));
}

/** A lost record may belong to any session that had started by the time of the loss. */
function isGapSince({ observation }: AuditLogEntry, from: string): boolean {
  if (observation.kind === 'pruned') return observation.ended >= from;
  return observation.kind === 'lost' && observation.at >= from;
}

/** Audits the chosen sessions within the first `size` entries, to find the manifests and texts that they need. */
export async function planBundle(
  ledger: Ledger,
  size: number,
  { chosen, trust: given, personal }: BundlePlanOptions,
  onProgress?: OnProgress,
): Promise<BundlePlan> {
  const prefix = { store: ledger.store, db: ledger.store.db, size };
  const cache = new LedgerTextCache(ledger);
  const sessionless: AuditLogEntry[] = await readEntries(prefix, NO_SESSION);
  const log = new ManifestLog(sessionless);
  // A bundle can prove only when its own log saw a signature.
  const trust = withSignatureDates({ ...given, signaturesSeen: undefined }, sessionless);
  const manifests = new ManifestChooser(log, trust);
  const texts = new TextChooser(cache, personal);
  const indexes = new Set(sessionless.filter((entry) => isGapSince(entry, chosen.from)).map(({ index }) => index));
  for (const { index } of sessionless.filter(isTrustEntry)) indexes.add(index);

  const addWaiversOf = (session: string): void => {
    for (const { index } of log.waivers.naming(session)) indexes.add(index);
  };
  addWaiversOf(NO_SESSION);

  for (const [done, { id }] of chosen.sessions.entries()) {
    addWaiversOf(id);
    const entries = await readEntries(prefix, id);
    const machine = sendingMachineOf(entries);
    if (personal && machine !== undefined)
      throw new BriefedError(
        'refused',
        `--personal works only on a machine's own ledger, and session ${id} was sent by "${machine}". Export it on that machine, or leave out --personal.`,
      );
    const observations = observationsInEntries(entries);
    const { target, needed } = await cache.withTexts((textOf) => {
      const target = log.prepareSession(deriveSessionOrGap(id, observations, textOf), machine, textOf);
      return { target, needed: manifests.neededBy(target) };
    });
    await texts.addSession({ session: target.session, observations, machine }, observationsInEntries(needed));
    for (const { index } of [...needed, ...manifests.namesNeededBy(target, needed)]) indexes.add(index);
    onProgress?.({ task: 'Choosing the evidence', done: done + 1, total: chosen.sessions.length });
    await yieldToEventLoop();
  }
  for (const { index, observation } of sessionless.filter(isManifestEntry))
    if (indexes.has(index)) await texts.addManifest(observation);
  return { sessionless: indexes, texts };
}
