import { TextAnalyser } from '../sessions/derive/text-info.js';
import { NO_SESSION } from '../sessions/manifest-item.js';
import type { ObservationItem, TextInfo } from '../sessions/observation.js';
import { removeDiffsOfErased } from './audit-tables.js';
import type { Ledger } from './ledger.js';
import { erasureId } from './log.js';
import { readTexts } from './read.js';
import { chunks, type LedgerDb } from './store.js';

const TEXTS_PER_ENTRY = 1000;
const TEXTS_PER_BATCH = 50;

export interface TextErasure {
  texts: Set<string>;
  /** The sessions that stay and refer to one of the texts. They are derived again. */
  affectedSessions?: string[];
  /** Stops sessions that ran before now from storing the texts again. A manifest can never store them again. */
  includesHistory?: boolean;
}

function measureText(sha256: string, text: string): TextInfo {
  const analyser = new TextAnalyser(() => text);
  const bytes = Buffer.byteLength(text);
  return { sha256, bytes, ...analyser.tokenFigures(sha256) };
}

async function countErasures(db: LedgerDb): Promise<number> {
  // `$` is the character after `#`, so this range covers every id with the prefix.
  const entries = db.selectFrom('entries').select('idx').where('id', '>', `${NO_SESSION}:erased#`);
  return (await entries.where('id', '<', `${NO_SESSION}:erased$`).execute()).length;
}

/**
 * Deletes texts that entries may still refer to. Their hashes are logged, which lets `ledger verify` tell an erasure
 * from tampering. Call this inside `store.write`.
 */
export async function eraseTexts({ store, log }: Ledger, db: LedgerDb, erasure: TextErasure): Promise<void> {
  const { affectedSessions = [], includesHistory } = erasure;
  const hashes = [...erasure.texts].sort();
  if (hashes.length === 0) return;
  const at = new Date().toISOString();
  const earlier = await countErasures(db);
  const items = [...chunks(hashes, TEXTS_PER_ENTRY)].map(
    (texts, index): ObservationItem => ({
      id: erasureId(earlier + index + 1),
      observation: { kind: 'erased', session: NO_SESSION, at, texts },
    }),
  );
  const { size } = await log.append(db, [{ items, source: { via: 'erase' } }]);
  const until = includesHistory ? at : '';
  for (const chunk of chunks(hashes, TEXTS_PER_BATCH)) {
    const texts = [...(await readTexts(store, db, chunk))];
    const rows = texts.map(([sha256, text]) => ({ sha256, until, info: JSON.stringify(measureText(sha256, text)) }));
    await store.insert(db, [{ table: 'erased_texts', rows, replaceBy: 'sha256' }]);
    await db.deleteFrom('texts').where('sha256', 'in', chunk).execute();
  }
  const dirty = affectedSessions.map((session) => ({ session, last: size - 1 }));
  await store.insert(db, [{ table: 'dirty_sessions', rows: dirty, replaceBy: 'session' }]);
  await removeDiffsOfErased(db, erasure.texts, size);
}
