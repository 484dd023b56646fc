import canonicalize from 'canonicalize';
import type { Item, Observation } from '../witness/observation.js';
import { textsNamedBy } from '../witness/texts.js';
import { openCheckpoint } from './checkpoint.js';
import type { LedgerKey } from './key.js';
import { Frontier, leafHash } from './merkle.js';
import { type Entry, metaOf, setMeta } from './schema.js';
import { chunks, DamagedLedger, type Db, forKeys, insertAll } from './store.js';
import { subtreesOf } from './tree.js';

export interface Source {
  via: string;
  token?: string;
}

export interface Leaf {
  v: 1;
  id: string;
  receivedAt: string;
  /** `without` lists the texts that the observation names and that had not arrived, which tells them from removed ones. */
  source: Source & { without?: string[] };
  observation: Observation;
}

/** Several senders' submissions can share one transaction. */
export interface Submission {
  items: Item[];
  source: Source;
}

export interface Appended {
  added: number;
  size: number;
}

const UTF8 = new TextDecoder('utf-8', { fatal: true });

export function parseLeaf({ idx, leaf }: { idx: number; leaf: ArrayBuffer | Buffer }): Leaf {
  try {
    const parsed: Leaf = JSON.parse(UTF8.decode(leaf));
    if (parsed.observation.kind) return parsed;
  } catch {
    // Reported below, like JSON that is no leaf.
  }
  throw new DamagedLedger(`entry ${idx} cannot be read`);
}

/** The id of a session's nth pruning. No witness can claim it, as their ids have no `#`. */
export function pruningId(session: string, nth: number): string {
  return `${session}:pruned#${nth}`;
}

async function withoutKnown(db: Db, submissions: Submission[]): Promise<[Item, Source][]> {
  const ids = submissions.flatMap(({ items }) => items.map(({ id }) => id));
  const rows = await forKeys(ids, (some) => db.selectFrom('entries').select('id').where('id', 'in', some).execute());
  const known = new Set(rows.map(({ id }) => id));
  return submissions.flatMap(({ items, source }) =>
    items.filter(({ id }) => known.size < known.add(id).size).map((item): [Item, Source] => [item, source]),
  );
}

/** Those of the hashes whose texts are not stored. */
export async function absentTexts(db: Db, hashes: Iterable<string>): Promise<Set<string>> {
  const absent = new Set(hashes);
  const rows = await forKeys(absent, (some) =>
    db.selectFrom('texts').select('sha256').where('sha256', 'in', some).execute(),
  );
  for (const { sha256 } of rows) absent.delete(sha256);
  return absent;
}

/** Stores the named texts, which any item may have brought, even a known one. Gives the hashes that none brought. */
async function storeTexts(db: Db, named: string[], submissions: Submission[]): Promise<Set<string>> {
  const absent = await absentTexts(db, named);
  const rows = [];
  for (const { items } of submissions)
    for (const { texts = {} } of items)
      for (const sha256 in texts) if (absent.delete(sha256)) rows.push({ sha256, json: JSON.stringify(texts[sha256]) });
  await insertAll(db, 'texts', rows);
  return absent;
}

async function markDirty(db: Db, entries: Entry[]): Promise<void> {
  const latest = new Map(entries.map(({ session, idx }) => [session, idx]));
  for (const some of chunks([...latest]))
    await db
      .insertInto('dirty_sessions')
      .values(some.map(([session, last]) => ({ session, last })))
      .onConflict((conflict) => conflict.column('session').doUpdateSet((row) => ({ last: row.ref('excluded.last') })))
      .execute();
}

/** The writing end of the log. Call its methods under the ledger's lock. */
export class Log {
  private last?: { note: string; frontier: Frontier };

  constructor(private readonly key: LedgerKey) {}

  /** The signed head. It is checked against the entries, or the next signature would vouch for a log that was cut short. */
  async head(db: Db): Promise<{ note: string; frontier: Frontier }> {
    const note = (await metaOf(db, 'head')) ?? '';
    if (note === this.last?.note) return this.last;
    const signed = openCheckpoint(note, this.key.verifier);
    if (!signed) throw new DamagedLedger('its head is not signed by ledger.key');
    const frontier = new Frontier(signed.size, (await subtreesOf(db, [[0, signed.size]])).flat());
    const beyond = await db.selectFrom('entries').select('idx').where('idx', '>=', signed.size).limit(1).execute();
    if (frontier.root() !== signed.root || beyond.length > 0)
      throw new DamagedLedger('its entries do not match its signed head (`briefed ledger verify` tells where)');
    return { note, frontier };
  }

  async append(db: Db, submissions: Submission[]): Promise<Appended> {
    const { size, subtrees } = (await this.head(db)).frontier;
    const fresh = await withoutKnown(db, submissions);
    if (fresh.length === 0) return { added: 0, size };
    const named = fresh.flatMap(([{ observation }]) => textsNamedBy(observation));
    const absent = await storeTexts(db, named, submissions);

    const frontier = new Frontier(size, [...subtrees]);
    const receivedAt = new Date().toISOString();
    const entries = fresh.map(([{ id, observation }, from]): Entry => {
      const without = absent.size > 0 ? textsNamedBy(observation).filter((sha256) => absent.has(sha256)) : [];
      const source = without.length > 0 ? { ...from, without } : from;
      const leaf = canonicalize({ v: 1, id, receivedAt, source, observation } satisfies Leaf) as string;
      const [idx, hash, { session }] = [frontier.size, leafHash(leaf), observation];
      return {
        idx,
        id,
        session,
        hash,
        subtree: frontier.push(hash),
        seal: this.key.seal(idx, id, session, hash),
        leaf,
      };
    });
    await insertAll(db, 'entries', entries);
    await markDirty(db, entries);
    await this.sign(db, frontier);
    return { added: entries.length, size: frontier.size };
  }

  async sign(db: Db, frontier: Frontier): Promise<void> {
    this.last = { note: this.key.sign({ size: frontier.size, root: frontier.root() }), frontier };
    await setMeta(db, 'head', this.last.note);
  }
}
