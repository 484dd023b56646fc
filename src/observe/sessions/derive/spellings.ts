import { compareText, getOrCreate } from '../../../base/collections.js';
import { foldCase, isWindowsPath, normalPath, pathKey } from '../../../base/paths.js';
import type { Observation } from '../observation.js';
import { mapPaths } from '../path-fields.js';

// One Windows session can name a file in several spellings. Its machine resolves them when it records the session, but not
// for the http hook, for a file that is gone, or in an earlier release. The rest of the derivation compares paths as text.

function firstPathOf(observation: Observation): string | undefined {
  if (observation.kind === 'place') return observation.cwd;
  if ('path' in observation) return observation.path;
  if ('managedDir' in observation) return observation.managedDir;
  return 'files' in observation ? observation.files?.[0]?.path : undefined;
}

/** Give the observations as they are stored. Where the home folder is unknown, restoring them removes the backslashes. */
export function ranOnWindows(stored: Observation[]): boolean {
  return stored.some((observation) => isWindowsPath(firstPathOf(observation) ?? ''));
}

function keyOf(path: string): string {
  return path.startsWith('~/') ? foldCase(path) : pathKey(path);
}

function withRoot(path: string, root: string | undefined): string {
  if (root === undefined || !/^[\\/]?$/.test(path.charAt(root.length))) return path;
  return keyOf(path).startsWith(keyOf(root)) ? root + path.slice(root.length) : path;
}

/** Gives each file of a Windows session one spelling, which does not depend on the order of the observations. */
export function withOneSpelling(observations: Observation[]): Observation[] {
  const place = observations.find((each) => each.kind === 'place');
  const root = place && normalPath(place.root);
  const found = { loaded: new Set<string>(), other: new Set<string>() };
  const normal = observations.map((observation) =>
    mapPaths(observation, (written, field) => {
      const path = withRoot(normalPath(written), root);
      found[field === 'path' && observation.kind !== 'mention' ? 'loaded' : 'other'].add(path);
      return path;
    }),
  );
  // The name under which a file loaded is preferred, because the loader and manifests use that name too.
  const spellings = new Map<string, string>();
  for (const paths of [found.loaded, found.other])
    for (const path of [...paths].sort(compareText)) getOrCreate(spellings, keyOf(path), () => path);
  return mapPaths(normal, (path) => spellings.get(keyOf(path)) ?? path);
}
