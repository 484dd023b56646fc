import { dirname, join } from 'node:path';
import { shortPath } from '../../base/paths.js';
import { explain } from '../../loader/explain.js';
import type { Loader } from '../../loader/loader.js';
import { resolveImport } from '../../loader/text/import-path.js';
import type { NoTriggerReason } from '../../loader/triggers.js';
import { why } from '../../loader/why.js';
import { type ContextSource, describeTrigger, otherSources } from './context-overview.js';

const MAX_SUGGESTIONS = 20;

export interface ReadPreview {
  /** Absent when no path was given. */
  outcome?: {
    name: string;
    /** Absent for a path outside the project, so that the response does not reveal whether it exists. */
    exists?: boolean;
    /** The files that the Read loads, each with the pattern or folder that triggers it. */
    files: { name: string; tokens: number; because: string }[];
    /** The skills that the Read makes known, and the hooks that add text around it. Absent if there are none. */
    sources?: ContextSource[];
    none?: NoTriggerReason;
  };
  /** The project's files whose paths contain the input. Those that start with it come first. */
  suggestions: string[];
}

function suggestPaths(loader: Loader, input: string): string[] {
  const search = input.replace(/^\.\//, '').toLowerCase();
  const prefixMatches: string[] = [];
  const otherMatches: string[] = [];
  for (const [path, names] of loader.scan().files) {
    const folder = shortPath(path, loader.context);
    for (const name of names) {
      const candidate = folder === '.' ? name : `${folder}/${name}`;
      const at = candidate.toLowerCase().indexOf(search);
      const list = at === 0 ? prefixMatches : otherMatches;
      if (at >= 0 && list.length < MAX_SUGGESTIONS) list.push(candidate);
    }
  }
  return [...prefixMatches.sort(), ...otherMatches.sort()].slice(0, MAX_SUGGESTIONS);
}

/** For an instruction file, `why` explains how the file itself loads, so this asks `explain` instead. */
function loadsForInstructionFile(
  loader: Loader,
  path: string,
): Pick<Required<ReadPreview>['outcome'], 'files' | 'none'> {
  const { loaded, touches } = explain(loader, { touch: [path] });
  const waiting = new Map(loader.scan().waiting.map(({ file }) => [file.path, file]));
  const files = loaded
    .filter(({ trigger }) => trigger)
    .map(({ path: loadedPath, tokens }) => {
      const { base = dirname(loadedPath), patterns } = waiting.get(loadedPath) ?? {};
      return { name: shortPath(loadedPath, loader.context), tokens, because: describeTrigger(loader, base, patterns) };
    });
  return { files, none: touches[0]?.none };
}

function sourcesForRead(loader: Loader, path: string): ContextSource[] | undefined {
  const added = explain(loader, { touch: [path] }).context.filter(({ trigger }) => trigger);
  const sources = otherSources(loader, added);
  return sources.length > 0 ? sources : undefined;
}

function readOutcome(loader: Loader, input: string): ReadPreview['outcome'] {
  const { context } = loader;
  const path = resolveImport(input, context.cwd, context.home);
  const isNewFolder = input.endsWith('/') && !context.files.stat(path);
  const { status, exists, governedBy, none } = why(loader, isNewFolder ? join(path, 'file') : path);
  const name = shortPath(path, context);
  // Which hooks run depends on whether the Read succeeds, which must not be revealed outside the project.
  const sources = exists && !none ? sourcesForRead(loader, path) : undefined;
  if (status === 'loaded' || status === 'waiting')
    return { name, exists, sources, ...loadsForInstructionFile(loader, path) };
  const files = governedBy
    .filter(({ because }) => because !== 'launch')
    .map(({ path: loadedPath, tokens, base = context.cwd, pattern }) => ({
      name: shortPath(loadedPath, context),
      tokens,
      because: describeTrigger(loader, base, pattern ? [pattern] : undefined),
    }));
  return { name, exists: none ? undefined : exists, files, sources, none };
}

/** Predicts what a Read loads. The input may have spaces or quotes around it, or backslashes as separators. */
export function previewRead(loader: Loader, rawInput: string): ReadPreview {
  const input = rawInput
    .trim()
    .replace(/^(["'`])(.*)\1$/, '$2')
    .replaceAll('\\', '/');
  return { outcome: input ? readOutcome(loader, input) : undefined, suggestions: suggestPaths(loader, input) };
}
