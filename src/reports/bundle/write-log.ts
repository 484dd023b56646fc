import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BriefedError } from '../../config/errors.js';
import { parseLeaf } from '../../ledger/log.js';
import { readTexts, sessionEntries } from '../../ledger/read.js';
import { chunks, type Db, type OnProgress, type Store, turn } from '../../ledger/store.js';
import { consistencyProof, inclusionProofs } from '../../ledger/tree.js';
import { NO_SESSION } from '../../witness/manifest-item.js';
import type { Observation, Seen } from '../../witness/observation.js';
import { textsNamedBy } from '../../witness/texts.js';
import type { Chosen } from './choose.js';
import { FILES, manifestFiles, proofLine, textFile } from './format.js';
import { approvedTexts, bearsOn } from './needs.js';

const ENTRIES_AT_ONCE = 2000;
const TEXTS_AT_ONCE = 50;
const NEWLINE = Buffer.from('\n');

interface Entry {
  index: number;
  leaf: Buffer;
  observation: Observation;
}

export function writeFiles(root: string, files: [string, string][]): void {
  for (const [file, content] of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }
}

/** Copies sessions out of the first `size` entries of a log, a few at a time. */
export class LogWriter {
  /** The entries that belong to no session. */
  readonly unowned: Observation[] = [];
  entries = 0;
  private readonly texts = new Set<string>();

  constructor(
    private readonly from: { store: Store; db: Db; size: number },
    private readonly root: string,
  ) {}

  async write({ sessions, from }: Chosen, onProgress?: OnProgress): Promise<void> {
    writeFiles(
      this.root,
      [FILES.entries, FILES.inclusion, FILES.consistency].map((file) => [file, '']),
    );
    const projects = new Set(sessions.map(({ project }) => project));
    let waiting: Entry[] = [];
    for (const [done, { id }] of sessions.entries()) {
      const entries = await this.entriesOf(id);
      if (entries.length === 0) throw new BriefedError(`Session ${id} was pruned during the export. Run it again.`);
      waiting = waiting.concat(entries);
      if (waiting.length >= ENTRIES_AT_ONCE) await this.copy(waiting.splice(0));
      onProgress?.({ task: 'Exporting', done: done + 1, total: sessions.length });
    }
    await this.copy(waiting);
    await this.copyUnowned(projects, from);
    await this.proveConsistency();
  }

  private async entriesOf(session: string): Promise<Entry[]> {
    const { store, db, size } = this.from;
    const rows = await sessionEntries(store, db, session).where('idx', '<', size).execute();
    return rows.map((row) => ({
      index: row.idx,
      leaf: Buffer.from(row.leaf),
      observation: parseLeaf(row).observation,
    }));
  }

  private async copy(entries: Entry[]): Promise<void> {
    const { db, size } = this.from;
    for (const some of chunks(entries, ENTRIES_AT_ONCE)) {
      const indexes = some.map(({ index }) => index);
      const proofs = await inclusionProofs(db, indexes, size);
      const lines = indexes.map((at, place) => proofLine({ at, hashes: proofs[place] as string[] }));
      appendFileSync(join(this.root, FILES.entries), Buffer.concat(some.flatMap(({ leaf }) => [leaf, NEWLINE])));
      appendFileSync(join(this.root, FILES.inclusion), lines.join(''));
      await turn();
    }
    await this.copyTexts(entries.flatMap(({ observation }) => textsNamedBy(observation)));
    this.entries += entries.length;
  }

  private async copyTexts(hashes: string[]): Promise<void> {
    const fresh = hashes.filter((sha256) => this.texts.size < this.texts.add(sha256).size);
    for (const some of chunks(fresh, TEXTS_AT_ONCE))
      for (const [sha256, text] of await readTexts(this.from.store, this.from.db, some))
        writeFiles(this.root, [[textFile(sha256), text]]);
  }

  private async copyManifest(index: number, manifest: Seen<'manifest'>): Promise<void> {
    const { sha256, signature = sha256 } = manifest;
    const texts = await readTexts(this.from.store, this.from.db, [sha256, signature]);
    const textOf = (each: string): string | undefined => texts.get(each);
    writeFiles(this.root, manifestFiles(index, manifest, textOf));
    await this.copyTexts(approvedTexts(manifest, textOf));
  }

  private async copyUnowned(projects: Set<string | undefined>, from: string): Promise<void> {
    const needed = (await this.entriesOf(NO_SESSION)).filter(({ observation }) => bearsOn(observation, projects, from));
    await this.copy(needed);
    for (const { index, observation } of needed) {
      this.unowned.push(observation);
      if (observation.kind === 'manifest') await this.copyManifest(index, observation);
    }
  }

  /** From each checkpoint that was ever printed or exported, since an auditor may hold any of them. */
  private async proveConsistency(): Promise<void> {
    const { db, size } = this.from;
    const kept = db.selectFrom('checkpoints').select('size').where('size', '>', 0).where('size', '<', size);
    for (const { size: at } of await kept.orderBy('size').execute()) {
      const hashes = await consistencyProof(db, at, size);
      appendFileSync(join(this.root, FILES.consistency), proofLine({ at, hashes }));
    }
  }
}
