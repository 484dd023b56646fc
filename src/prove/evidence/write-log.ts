import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unique } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import { consistencyProof, inclusionProofs } from '../../observe/ledger/proofs.js';
import { readTexts } from '../../observe/ledger/read.js';
import { chunks, type OnProgress, yieldToEventLoop } from '../../observe/ledger/store.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import { textsNamedBy } from '../../observe/sessions/texts.js';
import type { AuditLogEntry } from '../audit/entries.js';
import {
  BUNDLE_FILES,
  bundleManifestFiles,
  bundleTextPath,
  bundleWaiverFiles,
  formatProofLine,
  type WithheldText,
} from './format.js';
import { type BundlePlan, type EntryWithBytes, type LogPrefix, readEntries } from './plan.js';
import type { SessionSelection } from './select-sessions.js';
import { approvedTextHashes, filesListedInManifest } from './texts.js';

const ENTRIES_PER_BATCH = 2000;
const TEXTS_PER_BATCH = 50;
const NEWLINE = Buffer.from('\n');

export function writeBundleFiles(root: string, files: [string, string][]): void {
  for (const [file, content] of files) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), content);
  }
}

/** Copies sessions from the first `size` entries of a log into a bundle, a few at a time. */
export class BundleLogWriter {
  readonly sessionless: AuditLogEntry[] = [];
  entries = 0;
  /** The texts that the entries refer to and the bundle omits, by hash. */
  readonly withheld = new Map<string, WithheldText>();
  private readonly copied = new Set<string>();

  constructor(
    private readonly from: LogPrefix,
    private readonly root: string,
    private readonly plan: BundlePlan,
  ) {}

  async write({ sessions }: SessionSelection, onProgress?: OnProgress): Promise<void> {
    for (const file of [BUNDLE_FILES.entries, BUNDLE_FILES.inclusion, BUNDLE_FILES.consistency])
      writeFileSync(join(this.root, file), '');
    let batch: EntryWithBytes[] = [];
    for (const [done, { id }] of sessions.entries()) {
      const entries = await readEntries(this.from, id);
      if (entries.length === 0)
        throw new BriefedError('ledger-unavailable', `Session ${id} was pruned during the export. Run it again.`);
      batch = batch.concat(entries);
      if (batch.length >= ENTRIES_PER_BATCH) await this.copy(batch.splice(0));
      onProgress?.({ task: 'Exporting', done: done + 1, total: sessions.length });
    }
    await this.copy(batch);
    await this.copySessionless();
    await this.proveConsistency();
  }

  private async copy(entries: EntryWithBytes[]): Promise<void> {
    const { db, size } = this.from;
    for (const chunk of chunks(entries, ENTRIES_PER_BATCH)) {
      const indexes = chunk.map(({ index }) => index);
      const proofs = await inclusionProofs(db, indexes, size);
      const lines = indexes.map((at, position) => formatProofLine({ at, hashes: proofs[position] as string[] }));
      appendFileSync(
        join(this.root, BUNDLE_FILES.entries),
        Buffer.concat(chunk.flatMap(({ leaf }) => [leaf, NEWLINE])),
      );
      appendFileSync(join(this.root, BUNDLE_FILES.inclusion), lines.join(''));
      await yieldToEventLoop();
    }
    const named = entries.flatMap(({ observation }) => textsNamedBy(observation));
    await this.copyTexts(named, { listAllWithheld: true });
    this.entries += entries.length;
  }

  /** Copies the texts that the plan includes. Of the others, lists either all or only those that a verdict needs. */
  private async copyTexts(hashes: string[], { listAllWithheld }: { listAllWithheld: boolean }): Promise<void> {
    const { texts: chooser } = this.plan;
    const fresh = unique(hashes).filter((sha256) => !this.copied.has(sha256) && !this.withheld.has(sha256));
    for (const chunk of chunks(fresh, TEXTS_PER_BATCH)) {
      const texts = await readTexts(this.from.store, this.from.db, chunk);
      for (const sha256 of chunk) {
        const text = texts.get(sha256);
        const description = chooser.describe(sha256, text);
        if (text !== undefined && chooser.includes(sha256)) {
          writeBundleFiles(this.root, [[bundleTextPath(sha256), text]]);
          this.copied.add(sha256);
        } else if (listAllWithheld || description.renderings) this.withheld.set(sha256, description);
      }
    }
  }

  private async copyManifest(index: number, manifest: ObservationOf<'manifest'>): Promise<void> {
    const hashes = [manifest.sha256, manifest.signature ?? []].flat().filter((sha256) => this.copied.has(sha256));
    const texts = await readTexts(this.from.store, this.from.db, hashes);
    const textOf = (sha256: string): string | undefined => texts.get(sha256);
    writeBundleFiles(this.root, bundleManifestFiles(index, manifest, textOf));
    await this.copyTexts(approvedTextHashes(filesListedInManifest(manifest, textOf)), { listAllWithheld: false });
  }

  private async copySessionless(): Promise<void> {
    const needed = (await readEntries(this.from, NO_SESSION)).filter(({ index }) => this.plan.sessionless.has(index));
    if (needed.length < this.plan.sessionless.size)
      throw new BriefedError('ledger-unavailable', 'The ledger was pruned during the export. Run it again.');
    await this.copy(needed);
    for (const entry of needed) {
      this.sessionless.push(entry);
      writeBundleFiles(this.root, bundleWaiverFiles(entry));
      if (entry.observation.kind === 'manifest') await this.copyManifest(entry.index, entry.observation);
    }
  }

  /** Writes a proof from every checkpoint that was ever printed or exported, since an auditor may hold any of them. */
  private async proveConsistency(): Promise<void> {
    const { db, size } = this.from;
    const kept = db.selectFrom('checkpoints').select('size').where('size', '>', 0).where('size', '<', size);
    for (const { size: at } of await kept.orderBy('size').execute()) {
      const hashes = await consistencyProof(db, at, size);
      appendFileSync(join(this.root, BUNDLE_FILES.consistency), formatProofLine({ at, hashes }));
    }
  }
}
