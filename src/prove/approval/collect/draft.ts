import type { HomeLinks } from '../../../base/home-links.js';
import type { Machine } from '../../../loader/host.js';
import type { LaunchContext } from '../../../loader/launch-context.js';
import type { ManifestFile } from '../format.js';
import { type ManifestBases, type ManifestScope, manifestPathOf } from '../manifest-paths.js';
import { sourceHash } from '../renderings.js';
import type { CatalogueFile } from './catalogue.js';

export interface CollectRequest {
  machine: Machine;
  /** A launch at the project's root that ignores settings. A session in another folder may not apply their excludes. */
  context: LaunchContext;
  bases: Required<ManifestBases> & HomeLinks;
  data: string;
  previousEntries: ManifestFile[];
  /** The files and folders that the user has named. */
  named: string[];
  /** Add no target of a pointer, since a manifest is up to date without one. */
  isVerifying?: boolean;
}

/** A file that can load, and is approved only when named. */
export interface LeftOutFile {
  path: string;
  /** `link`: it links outside the repository. `machine`: a route exists only here. `changed`: edited since named. */
  cause: 'untracked' | 'link' | 'machine' | 'changed';
}

export interface ManifestDraft {
  entries: ManifestFile[];
  /** The sources of the entries, by hash. */
  sources: Map<string, string>;
  leftOut: LeftOutFile[];
  /** The paths of the entries that were kept although their files are absent. */
  unchecked?: string[];
}

/** In a symlinked home folder, two paths of one file give the same entry. The first is kept, with all the routes. */
export function mergeEntriesByPath(entries: ManifestFile[]): ManifestFile[] {
  const byPath = new Map<string, ManifestFile>();
  for (const entry of entries) {
    const first = byPath.get(entry.path);
    byPath.set(entry.path, first ? { ...first, routes: [...first.routes, ...entry.routes] } : entry);
  }
  return [...byPath.values()];
}

/** Turns files into manifest entries. Files that the scope's manifest cannot list are dropped. */
export function buildDraft(scope: ManifestScope, files: Iterable<CatalogueFile>, bases: ManifestBases): ManifestDraft {
  const sources = new Map<string, string>();
  const entries = [...files].flatMap(({ path, kind, pluginName, source, text, steering, routes }): ManifestFile[] => {
    const name = manifestPathOf(scope, path, bases);
    if (name === undefined) return [];
    const sha256 = sourceHash(source);
    sources.set(sha256, source.replaceAll('\r\n', '\n'));
    const relativeRoutes = routes.map((route) => ({
      ...route,
      parent: route.parent && manifestPathOf(scope, route.parent, bases),
    }));
    const hashes = { sha256, text, steering: steering && sourceHash(steering) };
    return [{ path: name, kind, plugin: pluginName, ...hashes, routes: relativeRoutes }];
  });
  return { entries: mergeEntriesByPath(entries), sources, leftOut: [] };
}
