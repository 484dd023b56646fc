import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath } from '../../base/disk.js';
import { BriefedError, causeOf, isSystemError } from '../../base/errors.js';
import { sessionStatePath } from '../../base/session-state.js';
import type { ObservationItem, TextInfo } from '../sessions/observation.js';
import { holdsCredentials } from '../sessions/privacy/credentials.js';
import { redactItem, withTextInfo } from '../sessions/privacy/redact.js';
import { readSpoolBatches } from '../sessions/spool/reader.js';
import { appendToSpool } from '../sessions/spool/writer.js';
import { sha256Of, textsNamedBy } from '../sessions/texts.js';
import type { IngestFolders } from './ingest.js';
import type { Ledger } from './ledger.js';
import { findAbsentTexts } from './log.js';
import { readErasedTextInfo } from './read.js';
import { type LedgerDb, queryInChunks } from './store.js';

// Removes pruned and erased content from the files outside the database. What to remove is decided from the ledger's
// current state, so a second run finishes an interrupted one.

const QUEUE_FOLDERS = ['spool', 'outbox', 'rejected'];
/** Nothing writes `reports` now, but earlier releases cached reports there, and they contain personal text. */
const CACHE_FOLDERS = ['cache', 'reports'];
/** State files in which one of keep's hooks passes text to another. */
const KEEP_PART = /^part\d/;
/** State files that must stay. Without its cursor, the capture hook would record a resumed session from the start. */
const CAPTURE_CURSOR = /^capture/;

function listFolder(folder: string): string[] {
  return existsSync(folder) && statSync(folder).isDirectory() ? readdirSync(folder) : [];
}

function remove(path: string): void {
  removePath(path, { recursive: true, force: true });
}

async function findPrunedIds(db: LedgerDb, items: ObservationItem[]): Promise<Set<string>> {
  const pruned = db.selectFrom('entries').select('id').where('leaf', 'is', null);
  const ids = items.map(({ id }) => id);
  const rows = await queryInChunks(ids, (chunk) => pruned.where('id', 'in', chunk).execute());
  return new Set(rows.map(({ id }) => id));
}

/** Attaches every remaining text that the item names, because the item that carried the text may be dropped. */
function withoutErasedTexts(
  item: ObservationItem,
  texts: Map<string, string>,
  erased: Map<string, TextInfo>,
): ObservationItem {
  const named = textsNamedBy(item.observation);
  const kept = [...texts].filter(([sha256]) => named.includes(sha256) && !erased.has(sha256));
  const erasedInfo = named.flatMap((sha256) => erased.get(sha256) ?? []);
  return withTextInfo(item, erasedInfo, Object.fromEntries(kept));
}

async function cleanQueue(db: LedgerDb, folder: string): Promise<void> {
  for (const { items, done } of readSpoolBatches(folder)) {
    const pruned = await findPrunedIds(db, items);
    const texts = new Map(items.flatMap((item) => Object.entries(item.texts ?? {})));
    const erased = await readErasedTextInfo(db, texts.keys());
    if (pruned.size === 0 && erased.size === 0 && ![...texts.values()].some(holdsCredentials)) continue;
    const kept = items
      .filter(({ id }) => !pruned.has(id))
      .map((item) => redactItem(withoutErasedTexts(item, texts, erased)));
    if (kept.length > 0) appendToSpool(folder, kept);
    done();
  }
}

async function cleanApprovedCopies(db: LedgerDb, folder: string): Promise<void> {
  const copies = listFolder(folder)
    .map((name) => join(folder, name))
    .map((path) => ({ path, sha256: sha256Of(readFileSync(path, 'utf8')) }));
  const hashes = copies.map(({ sha256 }) => sha256);
  const absent = await findAbsentTexts(db, hashes);
  for (const { path, sha256 } of copies) if (absent.has(sha256)) remove(path);
}

async function cleanSessionStates(db: LedgerDb, data: string): Promise<void> {
  const names = listFolder(join(data, 'state'));
  const prunedSessions = db.selectFrom('sessions').select('id').where('pruned', '=', 1);
  const rows = await queryInChunks(names, (chunk) => prunedSessions.where('id', 'in', chunk).execute());
  const pruned = new Set(rows.map(({ id }) => dirname(sessionStatePath({ data, session: id, owner: 'any' }))));
  for (const folder of names.map((name) => join(data, 'state', name)))
    for (const name of listFolder(folder))
      if (KEEP_PART.test(name) || (pruned.has(folder) && !CAPTURE_CURSOR.test(name))) remove(join(folder, name));
}

export async function cleanDataFolders(
  { store }: Ledger,
  folders: Pick<IngestFolders, 'data' | 'managedData'>,
): Promise<void> {
  try {
    for (const data of new Set([folders.data, folders.managedData ?? folders.data])) {
      for (const cache of CACHE_FOLDERS) remove(join(data, cache));
      await cleanApprovedCopies(store.db, join(data, 'approved'));
      await cleanSessionStates(store.db, data);
      for (const queue of QUEUE_FOLDERS) await cleanQueue(store.db, join(data, queue));
    }
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const { path = folders.data } = error;
    throw new BriefedError(
      'file-access',
      `The content is gone from the ledger, but ${path} cannot be cleaned (${causeOf(error)}). Fix that, and run this again.`,
    );
  }
}
