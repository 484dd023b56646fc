import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { foldersDownTo } from '../base/paths.js';
import { type DoctorProblem, doctorWarning } from './problems.js';

const STICKY_BIT = 0o1000;

/** A path and its ancestors, both as written and with symlinks resolved. */
function pathAndAncestors(path: string): string[] {
  return existsSync(path) ? [path, realpathSync(path)].flatMap(foldersDownTo) : [];
}

function isWritableByNonRoot(path: string): boolean {
  const stat = statSync(path);
  // In a sticky folder, others can add a file but not replace one.
  const isSticky = stat.isDirectory() && (stat.mode & STICKY_BIT) !== 0;
  const nonRootWriteBits = stat.gid === 0 ? 0o002 : 0o022;
  return stat.uid !== 0 || (!isSticky && (stat.mode & nonRootWriteBits) !== 0);
}

function isUnreadableByOthers(path: string): boolean {
  const stat = statSync(path);
  return !(stat.mode & (stat.isDirectory() ? 0o001 : 0o004));
}

function problemsWith(paths: string[], what: string, alternative = ''): DoctorProblem[] {
  const problems: DoctorProblem[] = [];
  const writable = paths.flatMap(pathAndAncestors).find(isWritableByNonRoot);
  if (writable) {
    const message = `Someone other than root can write to this path, and so replace ${what}.`;
    problems.push(doctorWarning('managed-exposed', writable, message, `Let only root write to it${alternative}.`));
  }
  const unreadable = paths.flatMap(pathAndAncestors).find(isUnreadableByOthers);
  if (unreadable) {
    const message = `Other users cannot read this path, so they cannot run ${what}.`;
    problems.push(doctorWarning('managed-closed', unreadable, message, `Let everyone read it${alternative}.`));
  }
  return problems;
}

/** Warns if a user other than root can change what managed entries run, or cannot read it. Does nothing on Windows. */
export function permissionProblems(node: string, hooks: string, settings: string): DoctorProblem[] {
  if (process.platform === 'win32') return [];
  const bundles = existsSync(hooks)
    ? readdirSync(hooks, { recursive: true, encoding: 'utf8' }).map((name) => join(hooks, name))
    : [];
  return [
    ...problemsWith([node], "the hooks' Node", ', or give --node another path'),
    ...problemsWith([...bundles, settings, dirname(settings)], 'the hooks'),
  ];
}
