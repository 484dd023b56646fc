import type { Files } from '../loader/files.js';
import { type LockPlaces, manifestsOnDisk } from '../manifest/approval.js';
import { sourcesOnDisk } from '../manifest/sources.js';
import { manifestItem, NO_SESSION } from '../witness/manifest-item.js';
import type { Item, Seen } from '../witness/observation.js';
import type { Ledger } from './ledger.js';
import { parseLeaf } from './log.js';
import { sessionEntries } from './read.js';

/** What the log holds that belongs to no session, in its order. */
export interface Unowned {
  manifests: Seen<'manifest'>[];
  lost: Seen<'lost'>[];
  prunings: Seen<'pruned'>[];
}

/** A fleet has many manifests, so a reader that needs none can leave them out. */
export async function unownedIn({ store }: Ledger, withManifests = true): Promise<Unowned> {
  const all = sessionEntries(store, store.db, NO_SESSION);
  const rows = await (withManifests ? all : all.where('id', 'not like', `${NO_SESSION}:manifest:%`)).execute();
  const observations = rows.map((row) => parseLeaf(row).observation);
  return {
    manifests: observations.filter((each) => each.kind === 'manifest'),
    lost: observations.filter((each) => each.kind === 'lost'),
    prunings: observations.filter((each) => each.kind === 'pruned'),
  };
}

/** Logs the manifests that are on disk now, so that sessions which no hook saw can be judged. */
export async function logManifests(
  ledger: Ledger,
  files: Files,
  checkouts: { project: string; root: string }[],
  { home, data, claudeDir, managedDir }: Omit<LockPlaces, 'root'> & { home: string; data: string },
): Promise<void> {
  const at = new Date().toISOString();
  const seen = new Set<string>();
  for (const { project, root } of checkouts) {
    const items: Item[] = manifestsOnDisk(files, { root, claudeDir, managedDir }, project)
      .filter(({ scope }) => scope === 'project' || seen.size < seen.add(scope).size)
      .map((found) => manifestItem(found, sourcesOnDisk(files, found, { root, home, managed: managedDir }, data), at));
    if (items.length > 0) await ledger.append(items, { via: 'audit' });
  }
  await ledger.refresh();
}
