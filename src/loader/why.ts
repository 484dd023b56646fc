import { join, resolve } from 'node:path';
import { type ContextEntry, totalTokens } from './context/entry.js';
import { toLoadedFile } from './delivery.js';
import type { InstructionNode } from './load-pass.js';
import type { Loader } from './loader.js';
import type { Advice } from './skip-advice.js';
import type { NoTriggerReason } from './triggers.js';
import type { LoadedFile, LoaderNote, SkippedFile } from './types.js';
import { SOURCE_EXPLAINERS } from './why/explainers.js';
import { failedExclusions } from './why/failed-exclusions.js';
import { failedNegations, type GoverningFile, governingFiles } from './why/governing.js';
import { fateOf, findNode, type InstructionFate } from './why/instruction-file.js';
import { memoryAdvice } from './why/memory.js';
import { type NearMiss, nearMisses } from './why/near-misses.js';
import { noTriggerAdvice } from './why/no-trigger.js';
import { brokenImportAdvice, notImportedAdvice } from './why/not-imported.js';
import { lookalikeAdvice } from './why/not-instructions.js';
import { questionAbout } from './why/question.js';
import { explainSkip } from './why/skipped.js';
import type { SourceAnswer, WhyQuestion } from './why/source-answer.js';
import { overallStatus, type WhyStatus } from './why/status.js';
import { homeAsProjectAdvice, unscopedAdvice } from './why/unexpected-load.js';
import { unreachedAdvice } from './why/unreached.js';
import { explainWaiting, type WaitingAnswer } from './why/waiting.js';
import { spelledFrom } from './windows-paths.js';

export interface WhyResult {
  schema: 1;
  cwd: string;
  path: string;
  exists: boolean;
  status: WhyStatus;
  /** What the file supplies apart from instruction files. */
  sources: SourceAnswer[];
  /** The imports that lead to the file, from the top. It ends with the file itself, unless that is skipped. */
  chain: LoadedFile[];
  waiting?: WaitingAnswer;
  /** Each route by which it fails to load. */
  skipped: (SkippedFile & Advice)[];
  /** The imports in the file that do not load. */
  failedImports: (SkippedFile & Advice)[];
  /** Why an `unreached` file does not load. For any other file, the first thing that does not work as it seems to. */
  advice?: Advice;
  moreAdvice: Advice[];
  /** For a file that does not load: every instruction in context once the model has read it. */
  governedBy: GoverningFile[];
  /** What else that Read adds, such as the skills that it lists. */
  alsoAdded: ContextEntry[];
  /** The instruction files that seem to be meant for it, and that the Read does not load. */
  nearMisses: NearMiss[];
  /** Why a Read of the file loads nothing. */
  none?: NoTriggerReason;
  /** `launch` covers the instruction files of the launch, `total` its whole context, and `added` the Read. */
  tokens: { launch: number; total: number; added: number };
  notes: LoaderNote[];
}

/** The answer for the file as an instruction file. */
interface OwnAnswer extends Pick<WhyResult, 'status' | 'waiting'> {
  advice: (Advice | undefined)[];
}

type ReadAnswer = Pick<WhyResult, 'governedBy' | 'alsoAdded' | 'nearMisses' | 'none'> & { advice: Advice[] };

const NO_READ: ReadAnswer = { governedBy: [], alsoAdded: [], nearMisses: [], advice: [] };

function withoutText<T extends { text?: string }>(item: T): T {
  return { ...item, text: undefined };
}

function ownAnswer(
  question: WhyQuestion,
  { loaded, waiting, skips }: InstructionFate,
  isOtherSource: boolean,
): OwnAnswer {
  const node = (loaded ?? waiting)?.node;
  if (node) {
    const { answer, advice = [] } = waiting ? explainWaiting(question, waiting) : {};
    const unscoped = waiting?.file.scoped ? undefined : unscopedAdvice(question, node);
    return {
      status: loaded ? 'loaded' : 'waiting',
      waiting: answer,
      advice: [...advice, unscoped, homeAsProjectAdvice(question, node), ...failedExclusions(question, node)],
    };
  }
  if (skips.length > 0) return { status: 'skipped', advice: [] };
  if (isOtherSource) return { status: 'ordinary', advice: [] };
  const unreached =
    brokenImportAdvice(question) ?? unreachedAdvice(question) ?? memoryAdvice(question) ?? lookalikeAdvice(question);
  return unreached
    ? { status: 'unreached', advice: [unreached] }
    : { status: 'ordinary', advice: [notImportedAdvice(question)] };
}

function readAnswer(question: WhyQuestion, isOrdinary: boolean): ReadAnswer {
  const { loader, path } = question;
  // For a folder, answer as for a new file inside it.
  const subject = loader.context.files.isDirectory(path) ? join(path, 'file') : path;
  const { added, skills, none } = loader.session().read(subject, true);
  const governedBy = governingFiles(question, subject, added);
  if (!isOrdinary) return { ...NO_READ, governedBy, alsoAdded: skills, none };
  const inContext = new Set([...loader.atLaunch(), ...added].map(({ node }) => node.realPath));
  const misses = nearMisses(question, subject, inContext);
  const isExplained = misses.some(({ cause }) => cause === 'no-trigger');
  const obstacles = none && none !== 'binary' && !isExplained ? [noTriggerAdvice(question, subject, none)] : [];
  return {
    governedBy,
    alsoAdded: skills,
    nearMisses: misses,
    none,
    advice: [...obstacles, ...failedNegations(question, added)],
  };
}

function chainTo(loader: Loader, node: InstructionNode | undefined): LoadedFile[] {
  if (!node) return [];
  const onDemand = !loader.launch.nodes.some((each) => each.path === node.path);
  return [...chainTo(loader, node.parent), withoutText(toLoadedFile(loader.context, node, onDemand))];
}

/** `file` is absolute, or relative to the starting folder. */
export function why(loader: Loader, file: string): WhyResult {
  const { context } = loader;
  const question = questionAbout(loader, spelledFrom(context.cwd, resolve(context.cwd, file)));
  const { path, realPath } = question;
  const sources = SOURCE_EXPLAINERS.flatMap((explainer) => explainer(question));
  const fate = fateOf(question);
  const own = ownAnswer(question, fate, sources.length > 0);
  const status = overallStatus(own.status, sources);
  const node = (fate.loaded ?? fate.waiting)?.node;
  const isSourceCode = sources.length === 0 && !/\.md$/i.test(path);
  const read = node ? NO_READ : readAnswer(question, status === 'ordinary' || isSourceCode);
  const [advice, ...moreAdvice] = [...own.advice, ...read.advice].filter((each) => each !== undefined);
  const importer = findNode([...loader.atLaunch(), ...loader.scan().waiting], fate.skips[0]?.parent)?.node;
  const failedImports = loader
    .skipped()
    .filter(({ parent, cause }) => node && parent === node.path && cause !== 'duplicate');

  return {
    schema: 1,
    cwd: context.cwd,
    path,
    exists: context.files.stat(path) !== undefined,
    status,
    sources: sources.map((source) => ({ ...source, entries: source.entries.map(withoutText) })),
    chain: chainTo(loader, node ?? importer),
    waiting: own.waiting,
    skipped: fate.skips.map((skip) => ({ ...skip, ...explainSkip(question, skip) })),
    failedImports: failedImports.map((skip) => ({ ...skip, ...explainSkip(questionAbout(loader, skip.path), skip) })),
    advice,
    moreAdvice,
    governedBy: read.governedBy,
    alsoAdded: read.alsoAdded.map(withoutText),
    nearMisses: read.nearMisses,
    none: read.none,
    tokens: {
      launch: totalTokens(loader.atLaunch().map((each) => each.file)),
      total: totalTokens(loader.contextAtLaunch()),
      added: totalTokens([...read.governedBy.filter(({ because }) => because !== 'launch'), ...read.alsoAdded]),
    },
    notes: loader
      .notes()
      .filter(
        (note) => !note.path || note.path === realPath || context.settings.some((each) => each.path === note.path),
      ),
  };
}
