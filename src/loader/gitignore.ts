import { basename, dirname, join } from 'node:path';
import { foldersBelow } from './folders.js';
import type { HostFiles } from './host-files.js';
import { parseSteps } from './patterns/steps.js';
import { TreeMatcher } from './patterns/tree-matcher.js';

type FileReader = Pick<HostFiles, 'read'>;

export type GitignoreMatcher = TreeMatcher<'ignored'>;

/** Adds the `.gitignore` of `folder`. `ignores` must already have entered that folder. */
export function withGitignore(files: FileReader, ignores: GitignoreMatcher, folder: string): GitignoreMatcher {
  const lines = (files.read(join(folder, '.gitignore')) ?? '').split('\n').map((line) => line.trim());
  const patterns = lines.filter((line) => line && !line.startsWith('#'));
  // Unusual patterns go in a separate list, so that one of them does not force the whole file onto the slow matcher.
  const lists = [patterns.filter((pattern) => parseSteps(pattern)), patterns.filter((pattern) => !parseSteps(pattern))];
  return ignores.with(lists.filter((list) => list.length > 0).map((list) => ['ignored', list]));
}

/** A matcher for `folder`, with every `.gitignore` from `root` down to the folder's parent. */
export function gitignoresAbove(files: FileReader, root: string, folder: string): GitignoreMatcher {
  return foldersBelow(root, folder).reduce(
    (ignores, each) => withGitignore(files, ignores, dirname(each)).enter(basename(each)),
    new TreeMatcher<'ignored'>(),
  );
}

/** Whether a `.gitignore` of the repository covers a file, which need not exist. */
export function isGitIgnored(files: FileReader, root: string, path: string): boolean {
  const folder = dirname(path);
  return withGitignore(files, gitignoresAbove(files, root, folder), folder).matchFile(basename(path)).length > 0;
}
