import type { Observation } from '../witness/observation.js';
import { parseLeaf } from './log.js';
import { DamagedLedger, type Db, forKeys } from './store.js';

/** A session's entries that still have their content, in the log's order. */
export async function liveEntries(db: Db, session: string): Promise<{ idx: number; observation: Observation }[]> {
  const rows = await db
    .selectFrom('entries')
    .select(['idx', 'leaf'])
    .where('session', '=', session)
    .where('leaf', 'is not', null)
    .orderBy('idx')
    .execute();
  return rows.map((row) => ({ idx: row.idx, observation: parseLeaf(row).observation }));
}

/** Undefined unless it is a JSON string. */
export function parseText(json: string): string | undefined {
  try {
    const text: unknown = JSON.parse(json);
    return typeof text === 'string' ? text : undefined;
  } catch {
    return undefined;
  }
}

export async function readTexts(db: Db, hashes: Iterable<string>): Promise<Map<string, string>> {
  const rows = await forKeys(new Set(hashes), (some) =>
    db.selectFrom('texts').selectAll().where('sha256', 'in', some).execute(),
  );
  return new Map(
    rows.map(({ sha256, json }) => {
      const text = parseText(json);
      if (text === undefined) throw new DamagedLedger(`the text ${sha256} cannot be read`);
      return [sha256, text];
    }),
  );
}
