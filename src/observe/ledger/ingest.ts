import { join } from 'node:path';
import { sumBy } from '../../base/collections.js';
import { BriefedError, causeOf, isSystemError } from '../../base/errors.js';
import { isInside } from '../../base/paths.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import type { LoaderNote } from '../../loader/types.js';
import type { ObservationItem } from '../sessions/observation.js';
import { prepareForLocalLedger } from '../sessions/privacy/withhold.js';
import { readSpoolBatches } from '../sessions/spool/reader.js';
import { createContextExtractor } from '../sessions/transcripts/context/extract.js';
import { createOriginLookup } from '../sessions/transcripts/context/origins.js';
import { findAllTranscripts, type OnUnreadable, type TranscriptFile } from '../sessions/transcripts/find.js';
import { EXTRACTOR_VERSION, readTranscript, type TranscriptCursor } from '../sessions/transcripts/read.js';
import { assignRemovedWorktrees } from '../sessions/transcripts/removed-checkouts.js';
import type { Ledger } from './ledger.js';
import type { LedgerTables } from './schema.js';
import { chunks, insertAll, type LedgerDb, type OnProgress, yieldToEventLoop } from './store.js';
import { type TranscriptScope, transcriptsInScope } from './transcript-scope.js';

const BATCH_LIMITS = { items: 5000, characters: 8 << 20, transcripts: 500 };

export interface IngestFolders {
  data: string;
  claudeDir: string;
  home: string;
  /** The data folder that an organisation's hooks write to, if there are any. */
  managedData?: string;
}

export interface IngestResult {
  added: number;
  notes: LoaderNote[];
}

/** A transcript is read again only when its stamp has changed. */
function transcriptStamp({ size, mtimeMs }: TranscriptFile): string {
  return `${EXTRACTOR_VERSION} ${size} ${mtimeMs}`;
}

async function deleteCursors(db: LedgerDb, paths: string[]): Promise<void> {
  for (const chunk of chunks(paths)) await db.deleteFrom('cursors').where('path', 'in', chunk).execute();
}

/** Items not yet stored. A cursor, the read position in a transcript, is committed with its items, so none is skipped. */
class IngestBatch {
  added = 0;
  private items: ObservationItem[] = [];
  private characters = 0;
  private readonly cursors = new Map<string, LedgerTables['cursors']>();

  constructor(private readonly ledger: Ledger) {}

  add(items: ObservationItem[]): void {
    for (const item of items) {
      this.items.push(item);
      for (const sha256 in item.texts) this.characters += item.texts[sha256]?.length ?? 0;
    }
  }

  setCursor(path: string, cursor: TranscriptCursor, stamp = ''): void {
    this.cursors.set(path, { path, stamp, json: JSON.stringify(cursor) });
  }

  isFull(): boolean {
    if (this.items.length >= BATCH_LIMITS.items || this.characters >= BATCH_LIMITS.characters) return true;
    return this.cursors.size >= BATCH_LIMITS.transcripts;
  }

  async commit(): Promise<void> {
    const { ledger, items, cursors } = this;
    if (cursors.size === 0) return;
    const { added } = await ledger.store.write(async (db) => {
      await deleteCursors(db, [...cursors.keys()]);
      await insertAll(db, 'cursors', [...cursors.values()]);
      return ledger.log.append(db, [{ items, source: { via: 'transcript' } }]);
    });
    this.added += added;
    this.items = [];
    this.characters = 0;
    cursors.clear();
    await yieldToEventLoop();
  }
}

async function ingestSpool(ledger: Ledger, folder: string, home: string): Promise<number> {
  let added = 0;
  try {
    for (const { items, done } of readSpoolBatches(folder)) {
      added += (await ledger.append(prepareForLocalLedger(items, home), { via: 'spool' })).added;
      done();
      await yieldToEventLoop();
    }
  } catch (error) {
    if (!isSystemError(error)) throw error;
    const cause = `${error.path ?? folder} is not accessible (${causeOf(error)})`;
    throw new BriefedError('file-access', `The spool cannot be emptied: ${cause}. Check its permissions.`);
  }
  return added;
}

async function ingestTranscripts(
  ledger: Ledger,
  { claudeDir, home }: IngestFolders,
  scope: TranscriptScope,
  onUnreadable: OnUnreadable,
  onProgress?: OnProgress,
): Promise<number> {
  const cursors = ledger.store.db.selectFrom('cursors');
  const known = await cursors.select(['path', 'stamp']).execute();
  const stamps = new Map(known.map(({ path, stamp }) => [path, stamp]));
  const found = findAllTranscripts(claudeDir, onUnreadable);
  const unread = found.filter((each) => stamps.get(each.path) !== transcriptStamp(each));
  const changed = await transcriptsInScope(ledger, unread, scope, onUnreadable);
  const total = sumBy(changed, ({ size }) => size);
  const pending = new IngestBatch(ledger);
  const extractContext = createContextExtractor(createOriginLookup({ ...thisMachine(), home }));
  let bytesDone = 0;
  for (const transcript of changed) {
    const { path, size } = transcript;
    const row = stamps.has(path) ? await cursors.select('json').where('path', '=', path).executeTakeFirst() : undefined;
    let cursor: TranscriptCursor | undefined = row && JSON.parse(row.json);
    try {
      for (const batch of readTranscript(transcript, cursor, home, extractContext)) {
        if (pending.isFull()) await pending.commit();
        cursor = batch.cursor;
        pending.add(prepareForLocalLedger(assignRemovedWorktrees(scope.place, batch.items), home));
        pending.setCursor(path, cursor);
        onProgress?.({ task: 'Reading transcripts', done: bytesDone + Math.min(cursor.offset, size), total });
        // A server must keep answering while it reads long transcripts that hold few items.
        await yieldToEventLoop();
      }
      if (cursor) pending.setCursor(path, cursor, transcriptStamp(transcript));
    } catch (error) {
      if (!isSystemError(error)) throw error;
      if (causeOf(error) !== 'ENOENT') onUnreadable(path, error);
    }
    bytesDone += size;
  }
  await pending.commit();

  for (const { path } of found) stamps.delete(path);
  const deleted = [...stamps.keys()].filter((path) => isInside(path, join(claudeDir, 'projects')));
  if (pending.added > 0 && deleted.length > 0) await ledger.store.write((db) => deleteCursors(db, deleted));
  return pending.added;
}

/** Logs the new records in the spool and in the transcripts within `scope`, and updates the derived tables. */
export async function ingestNewRecords(
  ledger: Ledger,
  folders: IngestFolders,
  scope: TranscriptScope,
  onProgress?: OnProgress,
): Promise<IngestResult> {
  const notes: LoaderNote[] = [];
  const onUnreadable: OnUnreadable = (path, error) =>
    notes.push({ path, message: `It cannot be read (${causeOf(error)}), so what it records may be missing.` });
  let spooled = 0;
  for (const data of new Set([folders.data, folders.managedData ?? folders.data]))
    spooled += await ingestSpool(ledger, join(data, 'spool'), folders.home);
  // Choosing transcripts uses the derived sessions, since hook events can tell which project a removed worktree was in.
  await ledger.refresh(onProgress);
  const transcribed = await ingestTranscripts(ledger, folders, scope, onUnreadable, onProgress);
  await ledger.refresh(onProgress);
  return { added: spooled + transcribed, notes };
}
