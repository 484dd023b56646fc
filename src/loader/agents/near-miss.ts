import { basename, dirname, join } from 'node:path';
import { foldersDownTo, isInside } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import type { LaunchContext } from '../launch-context.js';
import { pluginFolderOf } from '../plugins/locate.js';
import type { Advice } from '../skip-advice.js';
import type { WhyQuestion } from '../why/source-answer.js';
import { rejectionAdvice } from './advice.js';
import { type DefinitionSubfolder, foldersByPrecedence, MAX_DEFINITION_BYTES } from './definition-files.js';

// Why a file that looks like an agent or an output style is not among those that Claude Code finds.

/** The right name of each folder, and the names that people give it by mistake. */
const FOLDER_NAMES: Record<DefinitionSubfolder, RegExp> = {
  agents: /^(?:sub-?)?agents?$/i,
  'output-styles': /^(?:output[-_]?)?styles?$/i,
};

function isConfigFolder({ configDir }: LaunchContext, folder: string): boolean {
  return basename(folder) === '.claude' || folder === configDir;
}

function unreadFolderAdvice({ loader, show }: WhyQuestion, folder: string, subfolder: DefinitionSubfolder): Advice {
  const { cwd, root, home, configDir, addDirs, repository } = loader.context;
  const owner = dirname(dirname(folder));
  const orAdd = subfolder === 'agents' ? `, pass --add-dir ${quoteForUser(show(owner))},` : ',';
  const remedy = `Start Claude Code in ${show(owner)}${orAdd} or move the file to ${show(join(root, '.claude', subfolder))}.`;
  const unread = `Claude Code does not read ${show(folder)}`;
  if (owner === home)
    return {
      explanation: `${unread}, because CLAUDE_CONFIG_DIR names another folder.`,
      remedy: `Move the file to ${show(join(configDir, subfolder))}.`,
    };
  if (addDirs.includes(owner)) return { explanation: `${unread}: --add-dir adds no output styles.`, remedy };
  if (owner === repository?.main)
    return { explanation: `${unread}, because this worktree has its own .claude/${subfolder}.`, remedy };
  if (isInside(owner, cwd))
    return {
      explanation: `${unread}: it is below the starting folder, and reading a file there does not add it.`,
      remedy,
    };
  if (isInside(cwd, owner))
    return {
      explanation: `${unread}: the search ends at ${repository ? "the repository's root" : 'the home folder'}.`,
      remedy,
    };
  return { explanation: `${unread}, because it is neither in the starting folder nor above it.`, remedy };
}

function unreadFileAdvice({ loader, path }: WhyQuestion): Advice {
  const { files } = loader.context;
  const stat = files.stat(path);
  if (!stat) {
    const explanation = files.isLink(path) ? 'It is a broken symlink.' : 'There is no such file.';
    return { explanation, remedy: 'Check the path, or create the file.' };
  }
  if (!path.endsWith('.md'))
    return { explanation: 'Only files whose names end in ".md", in lowercase, are read here.', remedy: 'Rename it.' };
  if (stat.size > MAX_DEFINITION_BYTES) return rejectionAdvice({ cause: 'too-large' });
  return { explanation: 'It cannot be read.', remedy: 'Check its permissions.' };
}

/** Undefined for a file that does not look like one of this kind, and for a plugin's file. */
export function nearMissAdvice(question: WhyQuestion, subfolder: DefinitionSubfolder): Advice | undefined {
  const { loader, path, realPath, show } = question;
  const { context } = loader;
  const folder = foldersDownTo(dirname(path)).findLast(
    (each) => FOLDER_NAMES[subfolder].test(basename(each)) && isConfigFolder(context, dirname(each)),
  );
  if (!folder || context.files.isDirectory(path) || pluginFolderOf(context, realPath)) return undefined;
  if (basename(folder) !== subfolder)
    return {
      explanation: `Claude Code reads the folder "${subfolder}", not "${basename(folder)}".`,
      remedy: `Move the file to ${show(join(dirname(folder), subfolder))}.`,
    };
  const realParent = context.files.realPathSoFar(dirname(folder));
  const isRead = foldersByPrecedence(context, subfolder).some(
    (each) => context.files.realPathSoFar(each.folder) === realParent,
  );
  return isRead ? unreadFileAdvice(question) : unreadFolderAdvice(question, folder, subfolder);
}

/** The files of `candidates` that the question is about: by their own path or through a symlink. */
export function filesAskedAbout<T extends { path: string }>(question: WhyQuestion, candidates: T[]): T[] {
  const { files } = question.loader.context;
  return candidates.filter(({ path }) => path === question.path || files.realPath(path) === question.realPath);
}
