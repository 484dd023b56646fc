import { dirname, join, relative, sep } from 'node:path';
import { isInside } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import type { LaunchContext } from '../launch-context.js';
import { importRootOf } from '../load-pass.js';
import { countGlobMatches } from '../matching-files.js';
import { matchesPatterns, pathForPatterns } from '../patterns/match.js';
import type { WaitingInstruction } from '../project-scan.js';
import type { Advice } from '../skip-advice.js';
import { resolveTrigger, workingFolders } from '../triggers.js';
import type { WaitingFile } from '../types.js';
import { noTriggerAdvice } from './no-trigger.js';
import { globsOf, literalPrefix, patternErrorAdvice, patternHints } from './pattern-hints.js';
import { showFolder } from './question.js';
import type { WhyQuestion } from './source-answer.js';

export interface WaitingAnswer extends WaitingFile {
  /** A file of the project whose Read loads it. */
  example?: string;
  /** True for an AGENTS.md and its imports, which a Write or an Edit does not load. */
  needsRead: boolean;
  /** False when its patterns, or the files that they match, keep it from loading from this starting folder. */
  canLoad: boolean;
}

/** Whether a glob can match a file inside `folder`. A glob without a slash in it matches at any depth. */
function canMatchIn(glob: string, base: string, folder: string): boolean {
  if (isInside(base, folder)) return true;
  if (!isInside(folder, base)) return false;
  if (!glob.replace(/\/$/, '').includes('/')) return true;
  const segments = glob.split('/').filter(Boolean);
  for (const [index, name] of relative(base, folder).split(sep).entries()) {
    const segment = segments[index];
    if (segment === undefined || segment === '**') return true;
    if (!matchesPatterns([`/${segment}`], name) && !matchesPatterns([`/${segment}/`], `${name}/`)) return false;
  }
  return true;
}

function isFor({ scoped, globs = [], base }: WaitingFile, path: string): boolean {
  return !scoped || matchesPatterns(globs, pathForPatterns(base, path));
}

function* matchingFiles({ loader }: WhyQuestion, { file, node, example }: WaitingInstruction): Generator<string> {
  if (example === undefined) return;
  if (example !== node.path) yield example;
  for (const [folder, names] of loader.scan().files) {
    if (!isInside(folder, file.base)) continue;
    for (const path of names.map((name) => join(folder, name))) {
      // A file that the model has read itself does not load as instructions.
      if (isFor(file, path) && path !== node.path) yield path;
    }
  }
}

/** A matching file whose Read loads the waiting one. If there is none, the reason that applies to the first match. */
function findTrigger(question: WhyQuestion, waiting: WaitingInstruction): { example?: string; obstacle?: Advice } {
  let obstacle: Advice | undefined;
  for (const path of matchingFiles(question, waiting)) {
    const trigger = resolveTrigger(question.loader.context, path);
    if ('path' in trigger) return { example: path };
    obstacle ??= noTriggerAdvice(question, path, trigger.none);
  }
  return { obstacle };
}

/** Whether a text file that is added beside the matching ones would load it. */
function newFileWouldTrigger(context: LaunchContext, { file, example }: WaitingInstruction): boolean {
  const path = join(example ? dirname(example) : file.base, 'file.txt');
  return isFor(file, path) && 'path' in resolveTrigger(context, path);
}

function isOutOfReach(context: LaunchContext, pattern: string, base: string): boolean {
  const folders = workingFolders(context);
  return !globsOf(context, [pattern]).some((glob) => folders.some((folder) => canMatchIn(glob, base, folder)));
}

/** Whether the pattern names an existing folder or file in which a Read is no trigger. */
function namesOutsidePath(context: LaunchContext, pattern: string, base: string): boolean {
  const named = join(base, literalPrefix(pattern));
  const overlaps = (folder: string): boolean => isInside(named, folder) || isInside(folder, named);
  return context.files.stat(named) !== undefined && !workingFolders(context).some(overlaps);
}

function patternAdvice(question: WhyQuestion, file: WaitingFile): { advice: Advice[]; canLoad: boolean } {
  const { loader } = question;
  const { context } = loader;
  const { base, patterns = [], matches } = file;
  const positive = patterns.filter((pattern) => !pattern.startsWith('!'));
  if (positive.length === 0) {
    const advice = {
      explanation: 'All its patterns start with "!", which only takes files away.',
      remedy: 'Add a pattern for the files that the rule is for.',
    };
    return { advice: [advice], canLoad: false };
  }
  const advice: Advice[] = patterns.flatMap((pattern) => patternErrorAdvice(pattern, base) ?? []);
  const valid = positive.filter((pattern) => !patternErrorAdvice(pattern, base));
  const outside = valid.filter(
    (pattern) => isOutOfReach(context, pattern, base) || namesOutsidePath(context, pattern, base),
  );
  if (outside.length > 0) {
    advice.push({
      explanation: `The files of ${outside.join(', ')} in ${showFolder(question, base)} lie outside the starting folder, so reading them loads nothing.`,
      remedy: `Start Claude Code in ${base}, or pass --add-dir ${quoteForUser(base)}.`,
    });
  }
  const reachable = valid.filter((pattern) => !outside.includes(pattern));
  const hints = reachable.map((pattern) => ({ pattern, hints: patternHints(question, pattern, base) }));
  const lists = hints.flatMap(({ pattern, hints }) => [[pattern], ...hints.map(({ meant }) => meant)]);
  const counts = countGlobMatches(
    loader,
    base,
    lists.map((list) => globsOf(context, list)),
  );
  for (const { hints: own } of hints) {
    const [asWritten, ...asMeant] = counts.splice(0, own.length + 1);
    const hint = asWritten?.count === 0 && own.find((_, index) => asMeant[index]?.count);
    if (hint) advice.push(hint);
  }
  return { advice, canLoad: matches > 0 || reachable.length > 0 };
}

export function explainWaiting(
  question: WhyQuestion,
  waiting: WaitingInstruction,
): { answer: WaitingAnswer; advice: Advice[] } {
  const { node, file } = waiting;
  const { example, obstacle } = findTrigger(question, waiting);
  const patterns = file.scoped ? patternAdvice(question, file) : { advice: [], canLoad: true };
  const needsRead = importRootOf(node).kind === 'agents-md';
  return {
    answer: {
      ...file,
      text: undefined,
      example,
      needsRead,
      canLoad: patterns.canLoad && (!obstacle || newFileWouldTrigger(question.loader.context, waiting)),
    },
    advice: [...patterns.advice, ...(obstacle ? [obstacle] : [])].map(({ explanation, remedy }) => ({
      explanation,
      remedy,
    })),
  };
}
