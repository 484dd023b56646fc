import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { TRIAL_SESSION } from '../config/own-hook.js';
import { itemOf } from './item.js';
import type { Item } from './observation.js';
import { UNFINISHED } from './spool-writer.js';
import { sha256Of } from './texts.js';

/** An append that is still unfinished after this long was killed, so what it wrote is taken. */
const ABANDONED_MS = 10 * 60_000;
const BATCH = { items: 2000, bytes: 4 << 20 };

export interface SpoolBatch {
  items: Item[];
  /** Deletes its files. Call it once the items are stored. */
  done(): void;
}

/** Undefined when another reader has taken the file. */
function contentOf(path: string): { text: string; time: Date } | undefined {
  try {
    const stat = statSync(path);
    const isBusy = path.endsWith(UNFINISHED) && Date.now() - stat.mtimeMs < ABANDONED_MS;
    return stat.isFile() && !isBusy ? { text: readFileSync(path, 'utf8'), time: stat.mtime } : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

function parsed(line: string): Item | string {
  try {
    return itemOf(JSON.parse(line));
  } catch {
    return 'it is torn';
  }
}

function itemsIn(name: string, text: string, time: Date): Item[] {
  return text.split('\n').flatMap((line, index): Item[] => {
    if (!line.trim()) return [];
    const item = parsed(line);
    if (typeof item !== 'string') return [item];
    const session = /^\{"v":\d+,"id":"([\w-][\w.-]{0,127}):/.exec(line)?.[1] ?? '-';
    const id = `${session}:lost:${sha256Of(`${name}:${index}`).slice(0, 32)}`;
    return [{ id, observation: { kind: 'lost', session, at: time.toISOString(), cause: item.slice(0, 200) } }];
  });
}

/** What waits in a spool, oldest first. A line that cannot be read becomes an observation of that loss. */
export function* spoolBatches(folder: string): Generator<SpoolBatch> {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  for (let next = 0; next < names.length; ) {
    const [items, paths]: [Item[], string[]] = [[], []];
    for (let bytes = 0; next < names.length && items.length < BATCH.items && bytes < BATCH.bytes; next++) {
      const path = join(folder, names[next] as string);
      const content = /\.jsonl(?:\.part)?$/.test(path) && contentOf(path);
      if (!content || content.text.startsWith(`{"v":1,"id":"${TRIAL_SESSION}`)) continue;
      for (const item of itemsIn(basename(path), content.text, content.time)) items.push(item);
      paths.push(path);
      bytes += content.text.length;
    }
    const done = (): void => {
      for (const path of paths) rmSync(path, { force: true });
    };
    if (paths.length > 0) yield { items, done };
  }
}
