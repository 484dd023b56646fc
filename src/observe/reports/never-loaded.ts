import { compareText, uniqueBy } from '../../base/collections.js';
import { pathKey, shortPath } from '../../base/paths.js';
import type { Loader } from '../../loader/loader.js';
import { adviceForSkip } from '../../loader/skip-advice.js';
import type { SessionsSummary } from '../sessions/summary.js';
import type { NeverLoaded, RankedFile } from './types.js';

/** Finds the current instruction files that none of the report's sessions loaded. Files of dependencies are left out. */
export function findNeverLoaded(
  loader: Loader,
  files: Pick<RankedFile, 'path'>[],
  { sessions, gaps }: Pick<SessionsSummary, 'sessions' | 'gaps'>,
): NeverLoaded {
  const loaded = new Set(files.map(({ path }) => pathKey(path)));
  const isUnseen = ({ path, realPath }: { path: string; realPath?: string }): boolean =>
    !loaded.has(pathKey(path)) && !loaded.has(pathKey(realPath ?? path));
  const { waiting, complete } = loader.scan();
  const unseen = waiting.map(({ file }) => file).filter((file) => !file.ignored && isUnseen(file));
  // A scan that stopped early may have missed the files that match.
  const matchesNothing = ({ scoped, matches }: (typeof unseen)[0]): boolean => complete && scoped && matches === 0;
  const skipped = loader.skipped().filter((skip) => skip.cause !== 'duplicate' && isUnseen(skip));
  const cannot: NeverLoaded['cannot'] = uniqueBy(skipped, ({ path }) => path).map((skip) => ({
    path: skip.path,
    cause: skip.cause,
    message: adviceForSkip(skip, (path) => shortPath(path, loader.context)).explanation,
  }));
  for (const { path, patterns = [] } of unseen.filter(matchesNothing))
    cannot.push({ path, cause: 'matches-nothing', message: `No file matches ${patterns.join(', ')}.` });
  // A session whose launch is unknown may have loaded any of the launch files.
  const launchFiles = gaps['no-launch'] ? [] : loader.atLaunch().map(({ file }) => file);
  return {
    sessions,
    cannot: cannot.sort((a, b) => compareText(a.path, b.path)),
    untouched: unseen
      .filter((file) => !matchesNothing(file))
      .map(({ path, tokens, matches }) => ({ path, tokens, matches }))
      .sort((a, b) => b.tokens - a.tokens || compareText(a.path, b.path)),
    atLaunch: launchFiles.filter(isUnseen).map(({ path, tokens }) => ({ path, tokens })),
  };
}
