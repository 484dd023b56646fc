import { isSamePath, pathModuleFor, relativeInside } from '../../../base/paths.js';
import { matchesPatterns } from '../../../loader/patterns/match.js';
import type { SentFile } from '../observation.js';
import type { TextAnalyser } from './text-info.js';

// A transcript names neither the importer of a launch file nor the trigger of an on-demand file, so both are inferred.

const LOADS_BY_ITSELF = /[\\/](?:CLAUDE|CLAUDE\.local|AGENTS)\.md$|[\\/]rules[\\/].*\.md$|^<.*>$/;

function importsPath(importer: SentFile, path: string, analyser: TextAnalyser, home: string | undefined): boolean {
  const { dirname, isAbsolute, join, resolve } = pathModuleFor(importer.path);
  return analyser.imports(importer.sha256).some((name) => {
    if (isAbsolute(name)) return isSamePath(resolve(dirname(importer.path), name), path);
    if (!name.startsWith('~/')) return isSamePath(join(dirname(importer.path), name), path);
    return home !== undefined && isSamePath(join(home, name.slice(2)), path);
  });
}

/**
 * Files that were sent together, each with its importer. An import follows its importer, depth first. A resume
 * sends only what changed, so there the importer may be one of the `earlier` files.
 */
export function inferImporters(
  files: SentFile[],
  analyser: TextAnalyser,
  home: string | undefined,
  earlier: SentFile[] = [],
): (SentFile & { isImport: boolean })[] {
  const chain: SentFile[] = [];
  return files.map((file) => {
    const depth = chain.findLastIndex((importer) => importsPath(importer, file.path, analyser, home));
    const loadsByItself = file.scope === 'AutoMem' || LOADS_BY_ITSELF.test(file.path);
    const importer =
      chain[depth] ??
      (loadsByItself ? undefined : earlier.find((each) => importsPath(each, file.path, analyser, home)));
    const parent = file.parent ?? importer?.path;
    chain.splice(depth + 1, Infinity, file);
    // A file can be an import without a known importer, because that may be a scoped rule that has not loaded.
    return { ...file, parent, isImport: parent !== undefined || !loadsByItself };
  });
}

/** Which of the recently touched files triggered an on-demand file. */
export function inferTrigger(
  { path, globs, scope }: SentFile,
  touched: string[],
  cwd: string | undefined,
): string | undefined {
  if (touched.length <= 1) return touched[0];
  const ownFolder = path.replace(/[\\/](?:\.claude[\\/].*|[^\\/]*)$/, '');
  const base = scope === 'User' || scope === 'Managed' ? cwd : ownFolder;
  const fitting = touched.find((each) => {
    const inner = relativeInside(base, each);
    return inner !== each && (!globs || matchesPatterns(globs, inner));
  });
  return fitting ?? touched[0];
}
