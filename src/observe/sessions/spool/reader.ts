import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { removePath } from '../../../base/disk.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { NO_SESSION } from '../manifest-item.js';
import type { ObservationItem } from '../observation.js';
import { parseObservationItem } from '../parse-item.js';
import { sha256Of } from '../texts.js';
import { isDoctorTrial, PACK_SUFFIX, PACKING_SUFFIX, readPack } from './packer.js';
import { UNFINISHED_SUFFIX } from './writer.js';

/** A writer that has not finished after this long was killed, so its partial file is read as it is. */
const ABANDONED_MS = 10 * 60_000;
const BATCH_LIMITS = { items: 2000, bytes: 4 << 20 };

export interface SpoolBatch {
  items: ObservationItem[];
  /** Deletes the batch's files. Call it once the items are stored. */
  done(): void;
}

function readSpoolText(path: string): string {
  if (!path.endsWith(PACK_SUFFIX)) return readFileSync(path, 'utf8');
  const { text, isDamaged } = readPack(readFileSync(path));
  // The lost part may belong to any session, so it is reported as an incomplete line without a session.
  return isDamaged ? `${text}\n{` : text;
}

/** Undefined when another reader or a packer has taken the file. */
function readFinishedFile(path: string): { text: string; time: Date } | undefined {
  try {
    const stat = statSync(path);
    const isBusy = path.endsWith(UNFINISHED_SUFFIX) && Date.now() - stat.mtimeMs < ABANDONED_MS;
    return stat.isFile() && !isBusy ? { text: readSpoolText(path), time: stat.mtime } : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function parseSpoolFile(name: string, text: string, time: Date): ObservationItem[] {
  return text.split('\n').flatMap((line, index): ObservationItem[] => {
    if (!line.trim()) return [];
    const item = orUndefined(() => parseObservationItem(JSON.parse(line))) ?? 'it is torn';
    if (typeof item !== 'string') return [item];
    const session = /^\{"v":\d+,"id":"([\w-][\w.-]{0,127}):/.exec(line)?.[1] ?? NO_SESSION;
    const id = `${session}:lost:${sha256Of(`${name}:${index}`).slice(0, 32)}`;
    return [{ id, observation: { kind: 'lost', session, at: time.toISOString(), cause: item.slice(0, 200) } }];
  });
}

/** Whether a file of a spool holds finished records: one append, or a pack of many. */
export function isSpoolFile(name: string): boolean {
  return name.endsWith('.jsonl') || name.endsWith(PACK_SUFFIX);
}

function* readBatches(folder: string, names: string[]): Generator<SpoolBatch> {
  for (let next = 0; next < names.length; ) {
    const items: ObservationItem[] = [];
    const paths: string[] = [];
    let bytes = 0;
    while (next < names.length && items.length < BATCH_LIMITS.items && bytes < BATCH_LIMITS.bytes) {
      const path = join(folder, names[next++] as string);
      const content = (isSpoolFile(path) || path.endsWith(`.jsonl${UNFINISHED_SUFFIX}`)) && readFinishedFile(path);
      if (!content || isDoctorTrial(content.text)) continue;
      for (const item of parseSpoolFile(basename(path), content.text, content.time)) items.push(item);
      paths.push(path);
      bytes += content.text.length;
    }
    const done = (): void => {
      for (const path of paths) removePath(path, { force: true });
    };
    if (paths.length > 0) yield { items, done };
  }
}

/** Yields the items of a spool, oldest first. A line that cannot be read becomes a `lost` observation. */
export function* readSpoolBatches(folder: string): Generator<SpoolBatch> {
  const list = (): string[] => (existsSync(folder) ? readdirSync(folder).sort() : []);
  const seen = new Set<string>();
  let names = list();
  do {
    for (const name of names) seen.add(name);
    yield* readBatches(folder, names);
    // A hook may have packed files meanwhile. A finished pack is read too, so that nothing is missed. An unfinished one
    // is cancelled, so that it cannot bring back what the caller has deleted.
    for (const name of list()) if (name.endsWith(PACKING_SUFFIX)) removePath(join(folder, name), { force: true });
    names = list().filter((name) => name.endsWith(PACK_SUFFIX) && !seen.has(name));
  } while (names.length > 0);
}
