import { basename, dirname, isAbsolute, parse, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { orUndefined } from '../../base/or-undefined.js';
import { isWindowsPath, withSlashes } from '../../base/paths.js';
import type { HostFiles } from '../host-files.js';
import { matchesPatterns, pathForPatterns } from '../patterns/match.js';
import { isTooCostlyToMatch } from '../patterns/steps.js';
import { belowAllDrives, expandRootedPath, portableRulePattern, withCapitalDrive } from '../windows-paths.js';
import type { SettingsFile } from './read.js';

type PathTest = (path: string) => boolean;

/** One entry of `claudeMdExcludes` or `permissions.deny`. */
export interface PathFilter {
  /** The entry as written. */
  by: string;
  /** The settings file that has the entry. */
  source: string;
  covers: PathTest;
}

/** Claude Code tries an absolute pattern a second time, with the symlinks resolved in the parent of its literal prefix. */
function withResolvedLinks(pattern: string, files: HostFiles): string[] {
  if (!isAbsolute(pattern)) return [pattern];
  const folder = dirname(pattern.split(/[*?{[]/, 1).join(''));
  // On Windows, resolving also gives `/work` the current drive. Looking up `//c/work` would ask the network for a server.
  if (sep !== '/' && pattern.startsWith('//')) return [pattern];
  const real = files.realPath(sep === '/' ? folder : resolve(folder));
  return real && real !== folder ? [pattern, withSlashes(real) + pattern.slice(folder.length)] : [pattern];
}

export function excludeMatcher(pattern: string, files: HostFiles): PathTest {
  if (isTooCostlyToMatch(pattern)) return () => false;
  const patterns = withResolvedLinks(pattern.replaceAll('\\', '/'), files).map(withCapitalDrive);
  // picomatch throws for an empty pattern.
  const test = orUndefined(() => picomatch(patterns, { dot: true }));
  return (path) => test?.(withCapitalDrive(withSlashes(path))) ?? false;
}

export function excludeFilters(settings: SettingsFile[], files: HostFiles): PathFilter[] {
  return settings.flatMap(({ path, data }) =>
    (data.claudeMdExcludes ?? []).map((by) => ({ by, source: path, covers: excludeMatcher(by, files) })),
  );
}

interface DenyRuleFolders {
  cwd: string;
  home: string;
  addDirs: string[];
  files: HostFiles;
}

/** The file that holds a permission rule. A plugin's file has no layer. */
type RuleSource = Pick<SettingsFile, 'path'> & Partial<Pick<SettingsFile, 'layer'>>;

const READ_RULE = /^Read(?:\((.*)\))?$/s;

function asIgnorePattern(written: string): string {
  const normalized = written.replace(/\/{2,}/g, '/').replace(/^\.\//, '');
  return normalized.replace(/\/\*\*$/, '') || '**';
}

/** The folder that a rule starting with `//`, `~/` or `/` is relative to. */
function folderOfPrefix(prefix: string, file: RuleSource, { cwd, home }: DenyRuleFolders): string {
  if (prefix === '//') return parse(cwd).root;
  if (prefix === '~/') return home;
  return file.layer === 'user' ? dirname(file.path) : cwd;
}

function denyMatcher(content: string, negations: string[], file: RuleSource, folders: DenyRuleFolders): PathTest {
  const isWindows = isWindowsPath(folders.cwd);
  const written = isWindows ? portableRulePattern(content) : content;
  if (written === '' || written === '*') return () => true;
  const prefix = /^(?:\/\/|~\/|\/)/.exec(written)?.[0];
  if (!prefix) {
    const patterns = [asIgnorePattern(written), ...negations];
    return matcherIn([folders.cwd, ...folders.addDirs], patterns);
  }
  const base = folderOfPrefix(prefix, file, folders);
  const pattern = asIgnorePattern(written.slice(prefix.length - 1));
  const spansDrives = isWindows && prefix === '//';
  const matchesAsWritten = spansDrives ? matcherOnAllDrives([pattern]) : matcherIn([base], [pattern]);
  // If the literal start of the pattern leads through a symlink, the rule also covers the link's target.
  const [, literal = '', rest = ''] = /^([^*?[]*)(\/.*|)$/s.exec(pattern) ?? [];
  const named = spansDrives ? expandRootedPath(literal) : resolve(base, `.${literal}`);
  const target = literal && folders.files.realPath(named);
  if (!target || target === named) return matchesAsWritten;
  const matchesTarget = matcherIn([dirname(target)], [`/${basename(target)}${rest}`]);
  return (path) => matchesAsWritten(path) || matchesTarget(path);
}

function matcherIn(bases: string[], patterns: string[]): PathTest {
  return (path) => bases.some((base) => matchesPatterns(patterns, pathForPatterns(base, path)));
}

function matcherOnAllDrives(patterns: string[]): PathTest {
  return (path) => matchesPatterns(patterns, belowAllDrives(path) || undefined);
}

/** Whether a permission rule, such as `Read(src/**)`, covers a Read of this path. */
export function ruleCoversRead(rule: string, path: string, file: RuleSource, folders: DenyRuleFolders): boolean {
  const match = READ_RULE.exec(rule);
  return match !== null && denyMatcher(match[1] ?? '', [], file, folders)(path);
}

/** The `Read` rules of `permissions.deny`. A `!` rule makes exceptions to the earlier rules in the same file. */
export function readDenyFilters(settings: SettingsFile[], folders: DenyRuleFolders): PathFilter[] {
  return settings.flatMap((file) => {
    const rules = (file.data.permissions?.deny ?? []).flatMap((by) => {
      const rule = typeof by === 'string' ? READ_RULE.exec(by) : null;
      return rule ? [{ by: rule[0], written: rule[1] ?? '' }] : [];
    });
    return rules.flatMap(({ by, written }, index) => {
      if (written.startsWith('!')) return [];
      const negations = rules.slice(index).flatMap((later) => (later.written.startsWith('!') ? [later.written] : []));
      return [{ by, source: file.path, covers: denyMatcher(written, negations, file, folders) }];
    });
  });
}
