import { basename, dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { unique } from '../../base/collections.js';
import { diskSpelling } from '../../base/disk-spelling.js';
import { relativeIfInside } from '../../base/paths.js';
import { isListed } from '../../base/shell/arguments.js';
import { filesChangedBy } from '../../base/shell/effects.js';
import { parseGitCall } from '../../base/shell/git.js';
import { resolveWordPath } from '../../base/shell/state.js';
import type { ShellWord, SimpleCommand } from '../../base/shell/types.js';
import { programName } from '../../base/shell/wrappers.js';
import { globHints, matchesHints } from '../rule.js';
import { expandWildcard, pathKind, pathsBelow, realWritePath } from './disk.js';

/** A name that only a pattern for a whole folder matches. */
const ANY_FILE = '\u0001';

/** The same as \p{Cc}, which would load Unicode tables on every shell call. */
const CONTROL_CHARACTER = /[^ -~\u00a0-\uffff]/g;

export interface PathChange {
  path: string;
  /** True when the change also affects everything inside the path, as a removal or a move does. */
  includesContents: boolean;
  /** The folders whose contents are copied or moved to `path`. */
  sources?: string[];
}

/**
 * Treats a word as known if its folder is known: `db/$name.sql` is in `db`, whatever the name is. Control characters,
 * which include those of a branch placeholder, become `_`.
 */
function withKnownFolder(word: ShellWord): ShellWord {
  const text = word.text.replace(CONTROL_CHARACTER, '_');
  return { ...word, text, known: word.known || /^[^$`~<>{]+[\\/]/.test(text) };
}

/** Returns a function that lists the folders which a command copies or moves to a given path. */
function sourceFinder({ words, cwd }: SimpleCommand): (target: string) => string[] {
  if (!isListed('cp mv rsync', programName(words))) return () => [];
  const operands = words.slice(1).filter(({ text }) => !text.startsWith('-'));
  const sources = words.some(({ text }) => /^(?:-t$|--target-directory)/.test(text)) ? operands : operands.slice(0, -1);
  const folders = sources.flatMap((word) => {
    const path = resolveWordPath(word, cwd);
    // `cp -r a/. b` and `rsync a/ b` copy what the folder holds, without its name.
    const isMerged = sources.length === 1 || /[\\/]\.?$/.test(word.text);
    return path !== undefined && pathKind(path) === 'folder' ? [{ path, isMerged }] : [];
  });
  return (target) =>
    folders.filter(({ path, isMerged }) => isMerged || basename(path) === basename(target)).map(({ path }) => path);
}

export function pathChangesOf(command: SimpleCommand): PathChange[] {
  const { changes, patterns, perhaps } = filesChangedBy({
    ...command,
    words: command.words.map(withKnownFolder),
    redirections: command.redirections.map((each) => ({ ...each, target: withKnownFolder(each.target) })),
  });
  const includesContents = isListed('rm mv', parseGitCall(command)?.subcommand ?? programName(command.words));
  // `cp a b` changes `b/a` if `b` is a folder, and else `b`.
  const inFolders = perhaps.filter((path) => pathKind(dirname(path)) === 'folder');
  const targetFolders = new Set(inFolders.map(dirname));
  const named = changes.filter((path) => !targetFolders.has(path));
  // The pattern itself stands for the new files of `cp *.sql db/`.
  const matched = patterns.flatMap((pattern) => [
    ...expandWildcard(pattern, command.cmdlet !== undefined),
    pattern.replace(/\\(.)/g, '$1'),
  ]);
  const sourcesOf = sourceFinder(command);
  return [...named, ...inFolders, ...matched].map((path) => ({
    path: diskSpelling(path),
    includesContents,
    sources: sourcesOf(path),
  }));
}

/** The part of a pattern before its first wildcard, below which all its matches lie. */
function literalPrefixOf(pattern: string): string {
  if (!/\/./.test(pattern)) return /[*?[\\]/.test(pattern) ? '' : pattern;
  return pattern.replace(/[^/]*[*?[\\].*/, '');
}

/** Matches changed paths against the patterns of one `path` entry. */
export class ForbiddenPaths {
  private readonly lines: string[];
  private readonly hints: string[][];
  private compiled: Ignore | undefined;
  /** Each pattern's literal prefix with its real path, because the prefix may be a symlink. */
  private readonly realBases: [string, string][];
  private readonly searchRoots: string[];

  constructor(
    written: string[],
    private readonly root: string,
  ) {
    this.lines = written.map((each) => each.trim().normalize());
    const positive = this.lines.filter((each) => !each.startsWith('!'));
    this.hints = globHints(positive);
    const bases = unique(['', ...positive.map(literalPrefixOf)]);
    this.realBases = bases.map((base) => [base, realWritePath(join(root, base))]);
    this.searchRoots = positive.map((each) => realWritePath(join(root, /\/./.test(each) ? literalPrefixOf(each) : '')));
  }

  /** A forbidden file that the change affects, relative to the project's root. */
  forbiddenFileIn({ path, includesContents, sources = [] }: PathChange): string | undefined {
    const real = realWritePath(path);
    const kind = pathKind(real);
    const own = this.match(path, kind !== 'file') ?? this.match(real, kind !== 'file');
    if (own !== undefined) return own;
    for (const source of includesContents && kind === 'folder' ? [real, ...sources] : sources) {
      const name = this.matchContents(source, real);
      if (name !== undefined) return name;
    }
    return undefined;
  }

  /** Finds a file in `source` that would be forbidden in `target`. It searches only where a pattern can match. */
  private matchContents(source: string, target: string): string | undefined {
    for (const base of new Set(this.searchRoots)) {
      const rest = relativeIfInside(target, base) ?? (relativeIfInside(base, target) === undefined ? undefined : '');
      const top = rest === undefined ? undefined : join(source, rest);
      if (top === undefined || !pathKind(top)) continue;
      for (const paths of [[top], pathsBelow(top)]) {
        for (const each of paths) {
          const name = this.match(join(target, relative(source, each)), false);
          if (name !== undefined) return name;
        }
      }
    }
    return undefined;
  }

  private match(path: string, mayBeFolder: boolean): string | undefined {
    return [['', this.root] as const, ...this.realBases]
      .flatMap(([base, real]) => {
        const rest = relativeIfInside(real, path);
        return rest === undefined ? [] : [join('.', base, rest).replaceAll(sep, '/').replace(/\/$/, '').normalize()];
      })
      .filter((name) => name !== '.' && matchesHints(this.hints, name.toLowerCase()))
      .find((name) => this.patterns.ignores(name) || (mayBeFolder && this.isWholeFolder(name)));
  }

  private get patterns(): Ignore {
    this.compiled ??= ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true }).add(this.lines);
    return this.compiled;
  }

  /** Whether the patterns forbid every file in a folder. A name that a `!` pattern exempts does not count. */
  private isWholeFolder(name: string): boolean {
    return !this.patterns.test(name).unignored && this.patterns.ignores(`${name}/${ANY_FILE}`);
  }
}
