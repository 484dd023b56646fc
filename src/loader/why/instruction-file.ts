import { join, relative } from 'node:path';
import { isInside, isSamePath } from '../../base/paths.js';
import { nestedAgentsMds } from '../agents-md.js';
import { toLoadedFile } from '../delivery.js';
import { nestedFolders } from '../folders.js';
import type { InstructionNode } from '../load-pass.js';
import type { LoadedInstruction } from '../loader.js';
import { nestedCandidates, onDemandPass } from '../on-demand.js';
import { writtenPatterns } from '../patterns/paths-key.js';
import type { WaitingInstruction } from '../project-scan.js';
import { resolveTrigger } from '../triggers.js';
import type { SkippedFile } from '../types.js';
import { placeOf } from './place.js';
import { questionAbout } from './question.js';
import type { WhyQuestion } from './source-answer.js';

/** What the loader does with a file. It can be waiting and also be skipped by another route. */
export interface InstructionFate {
  loaded?: LoadedInstruction;
  waiting?: WaitingInstruction;
  skips: SkippedFile[];
}

export function findNode<T extends { node: InstructionNode }>(list: T[], path: string | undefined): T | undefined {
  return list.find(({ node }) => isSamePath(node.realPath, path) || isSamePath(node.path, path));
}

function concerns({ loader, path, realPath }: WhyQuestion, skip: SkippedFile): boolean {
  const real = loader.context.files.realPath(skip.path) ?? skip.path;
  if (isSamePath(real, realPath)) return true;
  if (skip.cause === 'external-link') return realPath.endsWith('.md') && isInside(realPath, real);
  return !skip.parent && isInside(path, skip.path);
}

/**
 * The scan of the project does not enter `.git` or linked folders, and reports no skipped file in an ignored folder.
 * This reads the file's folder as a Read there would.
 */
function fateInOwnFolder(question: WhyQuestion): InstructionFate {
  const { context, launch } = question.loader;
  const owner = placeOf(context, question.path)?.owner;
  if (!owner || owner === context.cwd || !isInside(owner, context.cwd)) return { skips: [] };
  const skipped: SkippedFile[] = [];
  const isSearched = nestedFolders(context.cwd, owner).at(-1) === owner;
  const candidates = [
    ...(isSearched ? nestedCandidates(context, onDemandPass(context, skipped), owner) : []),
    ...nestedAgentsMds(context, launch, owner, skipped),
  ];
  const found = findNode(candidates, question.realPath);
  if ('none' in resolveTrigger(context, join(owner, 'file')) && found) return { skips: [] };
  if (!found)
    return { skips: skipped.filter((skip) => concerns(question, skip)).map((skip) => ({ ...skip, lazy: true })) };
  const { node, base, scoped } = found;
  const patterns = scoped ? writtenPatterns(node.document.frontmatter?.data.paths) : undefined;
  const file = { ...toLoadedFile(context, node, true), base, scoped, patterns, matches: 0, ignored: false };
  return { waiting: { node, file }, skips: [] };
}

/** A file of an added folder also loads on demand if a link in the project leads to its folder. */
function fateThroughLinks({ loader, realPath }: WhyQuestion): InstructionFate | undefined {
  const { context } = loader;
  const { files } = context;
  if (isInside(realPath, context.cwd) || !placeOf(context, realPath)) return undefined;
  if ('none' in resolveTrigger(context, realPath)) return undefined;
  for (const folder of loader.scan().files.keys()) {
    for (const { name, kind } of files.scan(folder)) {
      const target = kind === 'link' && files.realPath(join(folder, name));
      if (!target || !isInside(realPath, target)) continue;
      const fate = fateInOwnFolder(questionAbout(loader, join(folder, name, relative(target, realPath))));
      if (fate.waiting) return fate;
    }
  }
  return undefined;
}

export function fateOf(question: WhyQuestion): InstructionFate {
  const { loader, path, realPath } = question;
  // A waiting file that is asked for by its own path wins over a launch file that has the same real path.
  const byOwnPath = loader.scan().waiting.find(({ node }) => node.path === path);
  const loaded = byOwnPath ? undefined : findNode(loader.atLaunch(), realPath);
  if (loaded) return { loaded, skips: [] };
  const waiting = byOwnPath ?? findNode(loader.scan().waiting, realPath);
  const skips = loader.skipped().filter((skip) => concerns(question, skip));
  if (waiting) return { waiting, skips };
  const inOwnFolder = fateInOwnFolder(question);
  if (inOwnFolder.waiting) return inOwnFolder;
  return fateThroughLinks(question) ?? (skips.length > 0 ? { skips } : inOwnFolder);
}
