import { basename, dirname, join, resolve } from 'node:path';
import { isInside } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import { nestedFolders } from '../folders.js';
import { correctNameOf } from '../lookalikes.js';
import { type Advice, adviceForSkip } from '../skip-advice.js';
import { resolveImport } from '../text/import-path.js';
import { onDemandDisabledBy, resolveTrigger } from '../triggers.js';
import type { SkippedFile } from '../types.js';
import { howToImport } from './import-remedy.js';
import { noTriggerAdvice } from './no-trigger.js';
import { commonFolder, type Place, placeOf } from './place.js';
import type { WhyQuestion } from './source-answer.js';
import { mainCheckoutAdvice } from './worktrees.js';

// Explains a file that has the name of an instruction file, and that the loader never came to.

/** Each returns undefined if its cause does not apply. */
type Cause = (question: WhyQuestion, place: Place) => Advice | undefined;

const ADDED_FOLDERS_VARIABLE = 'CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD';

const doesNotExist: Cause = ({ loader, path, show }) => {
  const { files } = loader.context;
  if (files.stat(path)) return undefined;
  const similar = files.list(dirname(path)).find(({ name }) => correctNameOf(name) === basename(path));
  if (!similar) return { explanation: 'There is no such file.', remedy: 'Check the path, or create the file.' };
  return {
    explanation: `There is no such file. ${show(join(dirname(path), similar.name))} exists, but Claude Code does not look for that name.`,
    remedy: `Rename it to ${basename(path)}.`,
  };
};

const inUnusedHomeFolder: Cause = (question) => {
  const { loader, path, show } = question;
  const { home, configDir } = loader.context;
  const usual = join(home, '.claude');
  const isUsersFile = dirname(path) === usual || isInside(path, join(usual, 'rules'));
  if (configDir === usual || !isUsersFile || basename(path) === 'AGENTS.md') return undefined;
  return {
    explanation: `CLAUDE_CONFIG_DIR is set, so the user's files are read from ${show(configDir)} and not from ${show(usual)}.`,
    remedy: `Move it to ${show(configDir + path.slice(usual.length))}, or unset the variable.`,
  };
};

const globalAgentsMd: Cause = ({ loader, path, show }, { role }) => {
  const { configDir, managedDir, home } = loader.context;
  const folder = dirname(path);
  if (role !== 'agents-md' || ![configDir, managedDir, join(home, '.claude')].includes(folder)) return undefined;
  const claudeMd = join(folder === managedDir ? managedDir : configDir, 'CLAUDE.md');
  return {
    explanation: 'Claude Code has no user or managed AGENTS.md. It reads that name only as a project file.',
    remedy:
      dirname(claudeMd) === configDir
        ? `Add the line @${show(path)} to ${show(claudeMd)}.`
        : `Move its text to ${show(claudeMd)}.`,
  };
};

const localMdInDotClaude: Cause = ({ path, show }, { source, owner }) =>
  source === 'local' && basename(owner) === '.claude'
    ? adviceForSkip({ path, scope: 'Local', cause: 'wrong-place', instead: join(dirname(owner), basename(path)) }, show)
    : undefined;

const atRootOfDisk: Cause = ({ loader, show }, { owner }) =>
  dirname(owner) === owner
    ? {
        explanation: 'Claude Code never reads instruction files from the root of the disk, even when it starts there.',
        remedy: `Move it into the project's folder, or its text to ${show(join(loader.context.configDir, 'CLAUDE.md'))}.`,
      }
    : undefined;

const inAddedFolder: Cause = (question, { role, owner }) => {
  const { loader, realPath, show } = question;
  const { context } = loader;
  const { cwd, home, files } = context;
  if (isInside(owner, cwd) || isInside(cwd, owner)) return undefined;
  const holds = (folder: string): boolean => isInside(owner, folder) || isInside(owner, files.realPathSoFar(folder));
  const added = context.addDirs.find(holds);
  const isScoped = role === 'rule' && context.document(realPath)?.globs !== undefined;
  const gives = `its own CLAUDE.md files and rules without "paths", and only with ${ADDED_FOLDERS_VARIABLE}=1`;
  if (added) {
    const startThere = `start Claude Code in ${show(added)} or a folder above it`;
    if (isScoped) {
      return {
        explanation: `It is a rule with "paths" in the added folder ${show(added)}. Such a rule never loads: an added folder gives ${gives}.`,
        remedy: `Remove "paths" from it, copy it to the project's .claude/rules, or ${startThere}.`,
      };
    }
    if (role === 'agents-md') {
      return {
        explanation: `No AGENTS.md loads from the added folder ${show(added)}, which gives ${gives}.`,
        remedy: `Put a CLAUDE.md that links to it in the added folder, or ${startThere}.`,
      };
    }
    if (files.realPathSoFar(owner) === files.realPathSoFar(added)) return undefined;
    return {
      explanation: `It is in a subfolder of the added folder ${show(added)}. Nothing loads on demand there: an added folder gives ${gives}.`,
      remedy: `Also pass --add-dir ${quoteForUser(owner)} with that variable set, or ${startThere}.`,
    };
  }
  const setting = context.settings.find(({ data }) =>
    data.permissions?.additionalDirectories?.some((folder) => holds(resolveImport(folder, cwd, home))),
  );
  if (!setting) return undefined;
  const canBeAdded = !isScoped && role !== 'agents-md';
  return {
    explanation: `permissions.additionalDirectories in ${show(setting.path)} gives access to its folder, but no instruction file loads from such a folder, even with ${ADDED_FOLDERS_VARIABLE}=1.`,
    remedy: canBeAdded
      ? `Pass --add-dir ${quoteForUser(owner)} and set that variable.`
      : `Start Claude Code in ${show(owner)}.`,
  };
};

const inNestedWorktree: Cause = ({ loader, show }, { role, owner }) => {
  const { cwd } = loader.context;
  const isBelow = owner !== cwd && isInside(owner, cwd);
  if (!isBelow || role === 'agents-md' || nestedFolders(cwd, owner).at(-1) === owner) return undefined;
  return {
    explanation:
      "Claude Code skips the top-level files and rules of a worktree in .claude/worktrees. The starting folder's own files apply there.",
    remedy: `Start Claude Code in ${show(owner)}.`,
  };
};

/** The starting folder is resolved before its ancestors are read, so the folders above a link to it are not read. */
const aboveLinkToStartingFolder: Cause = (question, { owner }) => {
  const { files, cwd, options, machine } = question.loader.context;
  if (isInside(cwd, owner) || isInside(owner, cwd)) return undefined;
  const spellings = [
    options.cwd,
    resolve(machine.env.PWD ?? cwd),
    ...files.list(owner).map(({ name }) => join(owner, name)),
  ];
  const link = spellings.find(
    (each) => isInside(each, owner) && isInside(cwd, files.realPath(each) ?? each) && each !== owner,
  );
  if (!link) return undefined;
  return {
    explanation: `${link} leads to the starting folder through a symlink. Claude Code resolves it first, and reads only the folders above the real path, ${cwd}.`,
    remedy: `Move it to a folder above the real path, or ${howToImport(question)}.`,
  };
};

const inUnrelatedFolder: Cause = (question, { role, owner, source }) => {
  const { loader, realPath, show } = question;
  const { context } = loader;
  const { cwd, root } = context;
  if (source === 'user' || !source || isInside(owner, cwd) || isInside(cwd, owner)) return undefined;
  const common = commonFolder(cwd, owner);
  const start = common && isInside(common, root) ? `${common} or ${show(owner)}` : show(owner);
  const canBeAdded = role !== 'agents-md' && !context.document(realPath)?.globs;
  const add = canBeAdded ? `, or pass --add-dir ${quoteForUser(owner)} with ${ADDED_FOLDERS_VARIABLE}=1` : '';
  return {
    explanation: `Its folder, ${show(owner)}, is neither above nor below the starting folder, ${cwd}. Reading a file there does not load it either.`,
    remedy: `Start Claude Code in ${start}${add}.`,
  };
};

const switchedOff: Cause = ({ loader, path, show }, { source }) => {
  const { context } = loader;
  const skip = (reason: Pick<SkippedFile, 'cause' | 'by' | 'source'>): Advice =>
    adviceForSkip({ path, scope: 'Project', ...reason }, show);
  if (context.disabled) return skip({ cause: 'disabled', ...context.disabled });
  if (source && !context.sources.has(source)) return skip({ cause: 'source-off', by: source });
  const disabledBy = onDemandDisabledBy(context);
  return disabledBy && skip({ cause: 'disabled', ...disabledBy });
};

const withoutTrigger: Cause = (question, { owner }) => {
  const { context } = question.loader;
  if (owner === context.cwd || !isInside(owner, context.cwd)) return undefined;
  const trigger = resolveTrigger(context, question.path);
  if (!('none' in trigger)) return undefined;
  const { explanation, remedy } = noTriggerAdvice(question, question.path, trigger.none);
  return { explanation: `It would load when a file in its folder is read. But ${explanation}`, remedy };
};

/** Causes that no flag can remove come first, so that following a remedy is enough. */
const CAUSES: Cause[] = [
  doesNotExist,
  inUnusedHomeFolder,
  globalAgentsMd,
  localMdInDotClaude,
  atRootOfDisk,
  inAddedFolder,
  mainCheckoutAdvice,
  inNestedWorktree,
  aboveLinkToStartingFolder,
  inUnrelatedFolder,
  switchedOff,
  withoutTrigger,
];

/** Undefined for a file that does not have the name of an instruction file. */
export function unreachedAdvice(question: WhyQuestion): Advice | undefined {
  const { context } = question.loader;
  const place = placeOf(context, question.path);
  if (!place) return undefined;
  // The project may be named through a link, as /tmp is on macOS.
  const isOnTheWalk = (folder: string): boolean => isInside(folder, context.cwd) || isInside(context.cwd, folder);
  const realOwner = context.files.realPathSoFar(place.owner);
  const owner = !isOnTheWalk(place.owner) && isOnTheWalk(realOwner) ? realOwner : place.owner;
  for (const cause of CAUSES) {
    const advice = cause(question, { ...place, owner });
    if (advice) return advice;
  }
  return {
    explanation:
      'Nothing that Claude Code reads from this starting folder leads to it, and briefed cannot name the cause.',
    remedy: `To load it at launch, ${howToImport(question)}.`,
  };
}
