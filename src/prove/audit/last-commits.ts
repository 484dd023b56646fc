import { readlinkSync } from 'node:fs';
import { isBriefedError } from '../../base/errors.js';
import { runGit } from '../../base/git/run.js';
import { pathBelow } from '../../base/paths.js';
import type { HostFiles } from '../../loader/host-files.js';
import { canonicalText } from '../approval/format.js';
import type { Audit, Violation } from './types.js';

/** Each file costs three runs of git. Violations are sorted by urgency, so the most urgent files are covered. */
const MAX_FILES = 500;

function readLastCommit(files: HostFiles, path: string, root: string): Violation['lastCommit'] {
  const name = pathBelow(root, path);
  if (name === undefined) return undefined;
  try {
    if (!runGit(root, ['rev-parse', '--git-dir']).ok) return undefined;
    const blob = runGit(root, ['cat-file', 'blob', `HEAD:${name}`]);
    if (!blob.ok) return 'untracked';
    // To show a signature, git would run a program that the repository can configure.
    const format = ['-1', '--no-show-signature', '--no-follow', '--format=%H%x00%at%x00%an <%ae>'];
    const log = runGit(root, ['log', ...format, '--', `:(literal)${name}`]);
    const [sha, seconds, author] = log.output.toString().trim().split('\0');
    if (!sha || !author) return undefined;
    // The blob is compared here, because `git status` would run the repository's filters.
    const onDisk = files.isLink(path) ? readlinkSync(path) : files.read(path);
    const isSame = onDisk !== undefined && canonicalText(onDisk) === canonicalText(blob.output.toString());
    return { sha, author, at: new Date(Number(seconds) * 1000).toJSON() ?? '', modified: !isSame || undefined };
  } catch (error) {
    if (isBriefedError(error)) return undefined; // git is not installed.
    throw error;
  }
}

/** Adds to each violation the last commit that changed its file. */
export function withLastCommits(audit: Audit, files: HostFiles): Audit {
  const commits = new Map<string, Violation['lastCommit']>();
  const addCommit = (violation: Violation): Violation => {
    const { path, root } = violation;
    const key = `${root}\0${path}`;
    if (root && !commits.has(key) && commits.size < MAX_FILES) commits.set(key, readLastCommit(files, path, root));
    return { ...violation, lastCommit: commits.get(key) };
  };
  return { ...audit, violations: audit.violations.map(addCommit), pending: audit.pending.map(addCommit) };
}
