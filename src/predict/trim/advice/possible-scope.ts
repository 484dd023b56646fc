import { unique } from '../../../base/collections.js';
import { quoteForUser } from '../../../base/shell/quote.js';
import { fitsInScopedRule } from '../../analysis/move-candidates.js';
import { baseFolderOf, type LaunchPart, moveTargetArgument, partSource, partTokens } from '../../analysis/parts.js';
import type { Project } from '../../project.js';
import { governedFiles } from './governed-files.js';
import { isNamedAfterEverydayWork, whyItStays } from './must-stay.js';
import { isProjectDocument, isSharedWithOtherTools } from './repeats.js';
import { REACHES_FURTHER } from './scoping.js';
import { canJudgeWords, openingOf } from './text.js';
import type { ManualSaving } from './types.js';
import { COMMAND_FOLDER, pathsIn, toPattern } from './written-paths.js';

/** A smaller part is not worth a person's time. */
const MIN_TOKENS = 1000;
const MIN_PATHS = 3;
/** A text that names more scripts and documents is about a way of working. */
const MIN_CODE_SHARE = 0.85;
const MAX_FOLDERS = 5;
/** The top folder of a path, or the one below it if the top folder holds all kinds of code. */
const AREA = /^(?:(?:src|lib|apps?|packages|crates|internal|pkg)\/)?[\w.-]+\//;

/** A question about a long part whose paths lie in a few folders. Only its author knows whether it governs others too. */
export function possibleScope(project: Project, part: LaunchPart): ManualSaving[] {
  const { node } = part;
  const saves = partTokens(project, part);
  if (saves < MIN_TOKENS || !canJudgeWords(part) || !fitsInScopedRule(project, part)) return [];
  if (isSharedWithOtherTools(project, node) || isProjectDocument(project, node)) return [];
  const stays = whyItStays(project, part, 'stated');
  if ((stays && stays.cause !== 'everyday-work') || isNamedAfterEverydayWork(part)) return [];
  if (governedFiles(project, part) || openingOf(part).some(({ text }) => REACHES_FURTHER.test(text))) return [];
  const base = baseFolderOf(project, node);
  const mentions = unique(pathsIn(project, base, partSource(part)));
  const paths = mentions.filter((path) => !COMMAND_FOLDER.test(path) && !/^(?:\.|docs?\/)/.test(path));
  if (paths.length < Math.max(MIN_PATHS, mentions.length * MIN_CODE_SHARE)) return [];
  const folders = unique(paths.flatMap((path) => AREA.exec(path)?.[0] ?? [])).sort();
  if (folders.length === 0 || folders.length > MAX_FOLDERS) return [];
  const target = quoteForUser(moveTargetArgument(project, part));
  const patterns = quoteForUser(folders.map((folder) => toPattern(project, base, folder)).join(','));
  const summary = 'It does not say which files it governs. Check and complete these folders, which it only mentions:';
  const command = `briefed trim --dry-run --move ${target} --to rule --paths ${patterns}`;
  return [{ kind: 'needs-review', path: node.path, saves, summary, command }];
}
