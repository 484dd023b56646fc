import { relative } from 'node:path';
import { BriefedError } from '../config/errors.js';
import { Files } from '../loader/files.js';
import { findRepository } from '../loader/git.js';
import { withSlashes } from '../loader/paths.js';
import { diskHost } from './disk.js';
import { attempt } from './git-command.js';

/** Asks git as Claude Code does: in any letter case, and a repository that git cannot read may track anything. */
export function gitTracks(folder: string, name: string): boolean {
  const root = findRepository(new Files(diskHost), folder)?.root;
  if (root === undefined) return false;
  const path = withSlashes(relative(root, `${folder}/${name}`));
  try {
    const { ok, output, complaint } = attempt(root, ['ls-files', '-z', '--', `:(icase,literal)${path}`]);
    return ok ? output.length > 0 : !complaint.includes('not a git repository');
  } catch (error) {
    if (error instanceof BriefedError) return false; // There is no git to ask.
    throw error;
  }
}
