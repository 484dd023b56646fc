import { NO_SESSION } from '../sessions/manifest-item.js';
import type { ClassifyOptions } from '../sessions/privacy/classify.js';
import { textsNamedBy } from '../sessions/texts.js';
import { eraseTexts } from './erased-texts.js';
import type { Ledger } from './ledger.js';
import { readSessionObservations } from './log.js';
import {
  findPrivateSources,
  findPrivateTexts,
  type LoggedManifest,
  readLoggedManifests,
  readStoredHashes,
} from './private-texts.js';
import {
  type AuditBeforePruning,
  discardReferencedHashes,
  type IgnoresReference,
  type PruneResult,
  pruneLedger,
} from './prune.js';
import { type LedgerStore, type OnProgress, queryInChunks } from './store.js';

/** `machine` is the name of a collector's token, and `projects` are all the names of one project. */
export type EraseTarget =
  { session: string } | { machine: string } | { projects: string[] } | { personal: ClassifyOptions };

export interface ErasePlan {
  sessions: string[];
  entries: number;
  texts: Set<string>;
  /** How many of the target's texts stay, because another session or manifest refers to them. */
  shared: number;
  /** Only when personal texts are erased: the sessions that stay but lose a text. */
  affectedSessions?: string[];
  /** For any other target: which references belong to it, and the index up to which the log was searched for others. */
  search?: { isOwn: IgnoresReference; next: number };
}

async function findTargetSessions(
  { db }: LedgerStore,
  target: Exclude<EraseTarget, { personal: unknown }>,
): Promise<string[]> {
  if ('session' in target) return [target.session];
  const rows = await ('machine' in target
    ? db.selectFrom('owners').select('session as id').where('name', '=', target.machine).execute()
    : db.selectFrom('sessions').select('id').where('project', 'in', target.projects).execute());
  return rows.map(({ id }) => id).filter((id) => id !== NO_SESSION);
}

/** The target's sessions that still have content. */
export async function unprunedSessionsOf(
  { store }: Ledger,
  target: Exclude<EraseTarget, { personal: unknown }>,
): Promise<string[]> {
  const unpruned = store.db.selectFrom('sessions').select('id').where('pruned', '=', 0);
  const rows = await queryInChunks(await findTargetSessions(store, target), (chunk) =>
    unpruned.where('id', 'in', chunk).execute(),
  );
  return rows.map(({ id }) => id);
}

/**
 * Finds the target's manifests, and those of their source texts that are to be erased. Manifests themselves stay, since
 * they hold only paths and hashes and may apply to later sessions. A project loses all sources of its manifests. A
 * machine loses only the private ones, because other machines rely on the project manifests that it sent.
 */
async function findTargetSources(
  store: LedgerStore,
  target: EraseTarget,
): Promise<{ own: LoggedManifest[]; sources: string[] }> {
  if ('projects' in target) {
    const own = (await readLoggedManifests(store)).filter(
      ({ observation: { project } }) => project !== undefined && target.projects.includes(project),
    );
    const named = own.flatMap(({ observation }) =>
      textsNamedBy(observation).filter((hash) => hash !== observation.sha256 && hash !== observation.signature),
    );
    return { own, sources: named };
  }
  if (!('machine' in target)) return { own: [], sources: [] };
  const own = (await readLoggedManifests(store)).filter(
    ({ source }) => source.token?.replace(/#[^#]*$/, '') === target.machine,
  );
  return { own, sources: await findPrivateSources(store, own) };
}

/** Works out what `applyErasure` would remove, without changing anything. The derived tables must be up to date. */
export async function planErasure({ store }: Ledger, target: EraseTarget, onProgress?: OnProgress): Promise<ErasePlan> {
  if ('personal' in target) {
    const found = await findPrivateTexts(store, target.personal, onProgress);
    return { sessions: [], entries: 0, shared: 0, ...found };
  }
  const { own, sources } = await findTargetSources(store, target);
  const named = new Set(sources);
  const sessions = new Set<string>();
  let entries = 0;
  for (const session of await findTargetSessions(store, target))
    for (const observation of await readSessionObservations(store, store.db, session)) {
      if (observation.kind === 'pruned') continue;
      sessions.add(session);
      entries++;
      for (const sha256 of textsNamedBy(observation)) if (sha256 !== observation.homeSha256) named.add(sha256);
    }

  const stored = await readStoredHashes(store);
  const texts = new Set([...named].filter((sha256) => stored.has(sha256)));
  const candidateCount = texts.size;
  const ownManifests = new Set(own.map(({ idx }) => idx));
  const ownSources = new Set(sources);
  const isOwn: IgnoresReference = (idx, { session }, sha256) =>
    sessions.has(session) || (ownManifests.has(idx) && ownSources.has(sha256));
  const next = await discardReferencedHashes(store, store.db, 0, texts, isOwn);
  return { sessions: [...sessions], entries, texts, shared: candidateCount - texts.size, search: { isOwn, next } };
}

/** Removes the texts before the sessions, so that an interrupted run still finds the sessions when it is repeated. */
export async function applyErasure(
  ledger: Ledger,
  plan: ErasePlan,
  audit: AuditBeforePruning,
  onProgress?: OnProgress,
): Promise<PruneResult> {
  const { store } = ledger;
  const { sessions, texts, affectedSessions, search } = plan;
  await store.write(async (db) => {
    if (search) await discardReferencedHashes(store, db, search.next, texts, search.isOwn);
    await eraseTexts(ledger, db, { texts, affectedSessions, includesHistory: !search });
  });
  const pruned = await pruneLedger(ledger, { before: new Date().toISOString(), sessions, audit }, onProgress);
  return { ...pruned, texts: pruned.texts + texts.size };
}
