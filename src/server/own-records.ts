import type { FastifyInstance } from 'fastify';
import { sql } from 'kysely';
import { type LogLeaf, parseLeaf } from '../observe/ledger/log.js';
import { readTexts, selectSessionEntries } from '../observe/ledger/read.js';
import type { LedgerStore } from '../observe/ledger/store.js';
import { NO_SESSION } from '../observe/sessions/manifest-item.js';
import { classifyTexts } from '../observe/sessions/privacy/classify.js';
import { localDisk } from '../observe/sessions/privacy/disk.js';
import { type HomeFolder, hideHome } from '../observe/sessions/privacy/home.js';
import { mayBeKeptBack, updateGateFacts } from './sync/enforced-texts.js';

// A machine removes personal text before it sends records to a collector. The records of the server's own machine never
// went through that step, so this file withholds their personal text from a collector's readers and from outputs.

/**
 * Lists the sessions that were recorded on this machine. Every session is audited, queued with rank 0, or among the
 * entries that the audit job has not scanned, so the sessions of other machines need not be read.
 */
async function ownSessions({ db }: LedgerStore): Promise<string[]> {
  const scanned = sql<number>`coalesce((select cast(value as bigint) from meta where name = 'audited'), 0)`;
  const candidates = db
    .selectFrom('audits')
    .select('session as id')
    .where('machine', '=', '')
    .union(db.selectFrom('stale_audits').select('session as id').where('rank', '=', 0))
    .union(db.selectFrom('entries').select('session as id').where('idx', '>=', scanned));
  const rows = await db
    .selectFrom(candidates.as('known'))
    .leftJoin('owners', 'owners.session', 'known.id')
    .select('known.id')
    .where('owners.session', 'is', null)
    .execute();
  return rows.map(({ id }) => id).filter((id) => id !== NO_SESSION);
}

/** Reads the entries that this machine recorded for a session, if any of them mentions one of the hashes. */
async function ownLeaves(store: LedgerStore, session: string, hashes: string[]): Promise<LogLeaf[]> {
  const entries = selectSessionEntries(store, store.db, session);
  const mentioning = entries.where((row) => row.or(hashes.map((sha256) => row('entries.leaf', 'like', `%${sha256}%`))));
  const isOwn = ({ source }: LogLeaf): boolean => source.token === undefined;
  const found = (await mentioning.execute()).map(parseLeaf).filter(isOwn);
  // A manifest can be classified alone, but classifying a session's file needs the whole session.
  if (session === NO_SESSION || found.length === 0) return found;
  return (await entries.execute()).map(parseLeaf).filter(isOwn);
}

/**
 * Returns the hashes whose texts were recorded on this machine and would not be sent to a collector.
 * @param sessions The sessions to search, besides the manifests. The default is all of this machine's sessions.
 */
export async function withheldTexts(store: LedgerStore, hashes: string[], sessions?: string[]): Promise<Set<string>> {
  const withheld = new Set<string>();
  const undecided = new Set(hashes);
  if (undecided.size === 0) return withheld;
  for (const session of [NO_SESSION, ...(sessions ?? (await ownSessions(store)))]) {
    const observations = (await ownLeaves(store, session, [...undecided])).map(({ observation }) => observation);
    const hashesToRead = observations.flatMap((each) =>
      each.kind === 'manifest' ? each.sha256 : (each.homeSha256 ?? []),
    );
    const texts = await readTexts(store, store.db, hashesToRead);
    const gate = observations.reduce(updateGateFacts, {});
    const classes = classifyTexts(observations, (sha256) => texts.get(sha256), {
      realPath: localDisk.realPath,
      mayBeKeptBack: (file) => mayBeKeptBack(file, gate),
    });
    for (const sha256 of undecided) {
      // A text that any session may share is not withheld.
      if (classes.get(sha256) === 'shareable') {
        withheld.delete(sha256);
        undecided.delete(sha256);
      } else if (classes.has(sha256)) withheld.add(sha256);
    }
    if (undecided.size === 0) break;
  }
  return withheld;
}

type FindingWithDiff = { diff?: string; sha256?: string; sourceSha256?: string };

/** Removes, in place, each diff that would reveal a withheld text. */
export async function removeWithheldDiffs(
  store: LedgerStore,
  findings: FindingWithDiff[],
  sessions?: string[],
): Promise<void> {
  const withDiff = findings.filter(({ diff }) => diff !== undefined);
  // A diff shows the file on disk if the delivered text is the approved one, so either hash can name its text.
  const hashesOf = ({ sha256, sourceSha256 }: FindingWithDiff): string[] => [sha256 ?? [], sourceSha256 ?? []].flat();
  const withheld = await withheldTexts(store, withDiff.flatMap(hashesOf), sessions);
  for (const finding of withDiff)
    if (hashesOf(finding).some((sha256) => withheld.has(sha256))) finding.diff = undefined;
}

/** Replaces this machine's home folder with `~` in API responses, if the ledger has sessions of this machine. */
export function hideOwnHome(api: FastifyInstance, store: LedgerStore, home: HomeFolder): void {
  api.addHook('preSerialization', async (request, _, response) => {
    if (!request.routeOptions.url?.startsWith('/api/')) return response;
    const hidden = hideHome(response, home);
    if (JSON.stringify(hidden) === JSON.stringify(response)) return response;
    return (await ownSessions(store)).length > 0 ? hidden : response;
  });
}
