import { closeSync, existsSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { identifyProject, isLinkedWorktree, type ProjectIdentity } from '../../../base/git/project-identity.js';
import { isSamePath, pathBelow } from '../../../base/paths.js';
import { nonEmptyString } from '../hook-event.js';
import type { ObservationOf } from '../observation.js';
import { readLinesFrom } from './lines.js';
import { asFields, asList, parseRecord, type RecordFields } from './record.js';

// Finds the project in which a session ran. If its checkout has been removed, the transcript's first records decide.

export type RemovedCheckout = NonNullable<ObservationOf<'place'>['removed']>;
export type SessionOrigin = ProjectIdentity & { removed?: RemovedCheckout };

/** What the records before the first answer say about the checkout. */
interface CheckoutClues {
  branch?: string;
  /** Older versions of Claude Code do not record these two. */
  isGitRepo?: boolean;
  isWorktree?: boolean;
  commits: string[];
  /** The folders that the project's launch files apply to. */
  launchFolders: string[];
}

const MAX_COMMITS = 10;
const USUAL_BRANCHES = ['HEAD', 'main', 'master'];
const CLAUDE_WORKTREE = /^.*[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/;
const LAUNCH_FILE = /^(.*?)[\\/](?:\.claude[\\/].*|CLAUDE(?:\.local)?\.md|AGENTS\.md)$/;

function* firstRecords(path: string): Generator<RecordFields> {
  const fd = openSync(path, 'r');
  try {
    for (const { bytes } of readLinesFrom(fd, 0)) {
      const record = (bytes && parseRecord(bytes)) || {};
      yield record;
      if (record.type === 'assistant') return;
    }
  } finally {
    closeSync(fd);
  }
}

function readCheckoutClues(path: string): CheckoutClues {
  const clues: CheckoutClues = { commits: [], launchFolders: [] };
  for (const record of firstRecords(path)) {
    const { type, snapshot, context, files } = asFields(record.attachment);
    clues.branch ??= nonEmptyString(record.gitBranch);
    if (type === 'environment') {
      clues.isGitRepo ??= asFields(snapshot).isGitRepo === true;
      clues.isWorktree ??= asFields(snapshot).isWorktree === true;
    }
    const log = nonEmptyString(asFields(context).gitStatus)?.split('\nRecent commits:\n')[1];
    if (log) clues.commits = (log.match(/^[0-9a-f]{7,64}(?= |$)/gm) ?? []).slice(0, MAX_COMMITS);
    for (const file of type === 'instructions' ? asList(files).map(asFields) : []) {
      const base = file.type === 'Project' && LAUNCH_FILE.exec(String(file.path))?.[1];
      if (base) clues.launchFolders.push(base);
    }
  }
  return clues;
}

/** The transcript does not name the root. It is taken to be the outermost removed folder that had a launch file. */
function rootOfRemoved(cwd: string, { launchFolders }: CheckoutClues): string {
  let root = cwd;
  for (let folder = cwd; !existsSync(folder) && folder !== dirname(folder); folder = dirname(folder))
    if (launchFolders.some((each) => isSamePath(each, folder))) root = folder;
  return root;
}

/** The project and root of a session that started in `cwd`. `path` is its transcript. */
export function sessionOriginOf(path: string, cwd: string): SessionOrigin {
  const place = identifyProject(cwd);
  if (place.commonDir && existsSync(cwd)) return place;
  const ownWorktree = CLAUDE_WORKTREE.exec(cwd)?.[0];
  if (place.commonDir && ownWorktree && pathBelow(place.root, ownWorktree)) return { ...place, root: ownWorktree };

  const clues = readCheckoutClues(path);
  const { commits, isWorktree } = clues;
  const branch = USUAL_BRANCHES.includes(clues.branch ?? 'HEAD') ? undefined : clues.branch?.slice(0, 256);
  const root = rootOfRemoved(cwd, clues);
  if (place.commonDir) {
    const isRemovedSubfolder = !isWorktree || isLinkedWorktree(place.root);
    if (isRemovedSubfolder) return place;
    if (commits.length === 0) return { ...place, root };
  } else if (!(clues.isGitRepo ?? branch)) return place;
  // Checkouts of different repositories are often made at the same path, one after another.
  const project = commits[0] ? `${root}@${commits[0]}` : root;
  return { project, root, removed: { commits, branch, worktree: isWorktree || undefined } };
}
