import { dirname, isAbsolute, parse } from 'node:path';
import picomatch from 'picomatch';
import type { Files } from '../files.js';
import { withSlashes } from '../paths.js';
import { matches, relativeTo } from '../patterns/match.js';
import type { SettingsFile } from './read.js';

/** One entry of `claudeMdExcludes` or `permissions.deny`. */
export interface Filter {
  /** The entry as written. */
  by: string;
  /** Its settings file. */
  source: string;
  covers(path: string): boolean;
}

/** The pattern, and for an absolute one the same with links resolved above the last segment of its literal start. */
function spellings(pattern: string, files: Files): string[] {
  if (!isAbsolute(pattern)) return [pattern];
  const folder = dirname(pattern.split(/[*?{[]/, 1).join(''));
  const real = files.realPath(folder);
  return real && real !== folder ? [pattern, withSlashes(real) + pattern.slice(folder.length)] : [pattern];
}

export function excludeTest(pattern: string, files: Files): (path: string) => boolean {
  try {
    const test = picomatch(spellings(pattern.replaceAll('\\', '/'), files), { dot: true });
    return (path) => test(withSlashes(path));
  } catch {
    return () => false; // Empty, or longer than the matcher takes.
  }
}

export function excludesOf(settings: SettingsFile[], files: Files): Filter[] {
  return settings.flatMap(({ path, data }) =>
    (data.claudeMdExcludes ?? []).map((by) => ({ by, source: path, covers: excludeTest(by, files) })),
  );
}

interface Places {
  cwd: string;
  home: string;
  addDirs: string[];
}

function denyTest(written: string, file: SettingsFile, { cwd, home, addDirs }: Places): (path: string) => boolean {
  if (written === '' || written === '*') return () => true;
  let [bases, pattern] = [[cwd, ...addDirs], written.replace(/^\.\//, '')];
  if (written.startsWith('//')) [bases, pattern] = [[parse(cwd).root], written.slice(1)];
  else if (written.startsWith('~/')) [bases, pattern] = [[home], written.slice(1)];
  else if (written.startsWith('/')) bases = [file.layer === 'user' ? dirname(file.path) : cwd];
  const patterns = [pattern.replace(/\/\*\*$/, '') || '**'];
  return (path) => bases.some((base) => matches(patterns, relativeTo(base, path)));
}

/** The `Read` rules of `permissions.deny`. */
export function readDenialsOf(settings: SettingsFile[], places: Places): Filter[] {
  return settings.flatMap((file) =>
    (file.data.permissions?.deny ?? []).flatMap((by) => {
      const rule = typeof by === 'string' ? /^Read(?:\((.*)\))?$/s.exec(by) : null;
      return rule ? [{ by: rule[0], source: file.path, covers: denyTest(rule[1] ?? '', file, places) }] : [];
    }),
  );
}
