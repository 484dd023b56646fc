import { dirname, extname } from 'node:path';
import { isInside } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import { type Advice, adviceForSkip } from '../skip-advice.js';
import { stateFilePath } from '../state-file.js';
import { resolveImport } from '../text/import-path.js';
import { type NoTriggerReason, onDemandDisabledBy, workingFolders } from '../triggers.js';
import { commonFolder, firstLinkIn } from './place.js';
import type { WhyQuestion } from './source-answer.js';

function outsideAdvice({ loader, show }: WhyQuestion, path: string): Advice {
  const { context } = loader;
  const { files, cwd, home, root } = context;
  const real = files.realPathSoFar(path);
  const isWorking = (each: string): boolean => workingFolders(context).some((folder) => isInside(each, folder));
  const link = firstLinkIn(context, path);
  if (link && isWorking(path)) {
    const target = files.realPathSoFar(link);
    return {
      explanation: `${show(link)} is a link to ${show(target)}, outside the starting folder, so reading ${show(path)} loads nothing.`,
      remedy: `Start Claude Code with --add-dir ${quoteForUser(files.isDirectory(target) ? target : dirname(target))}.`,
    };
  }
  if (isWorking(real)) {
    return {
      explanation: `${show(path)} reaches ${show(real)} through a link outside the starting folder, so reading it loads nothing.`,
      remedy: `Have the model use the path ${show(real)}.`,
    };
  }
  const untrusted = context.settings.find(({ data }) =>
    data.permissions?.additionalDirectories?.some((folder) => isInside(path, resolveImport(folder, cwd, home))),
  );
  const explanation = `${show(path)} lies outside the starting folder, so reading it loads nothing.`;
  if (untrusted) {
    return {
      explanation: `${explanation} permissions.additionalDirectories in ${show(untrusted.path)} names its folder, but counts only in a trusted project.`,
      remedy: `Accept the trust dialog, which sets hasTrustDialogAccepted in ${show(stateFilePath(context))}, or use --add-dir.`,
    };
  }
  const folder = commonFolder(cwd, path);
  const start = folder && isInside(folder, root) ? folder : 'a folder that holds it';
  return { explanation, remedy: `Start Claude Code in ${start}.` };
}

/** Why a Read of `path` loads no instructions, and what would change that. */
export function noTriggerAdvice(question: WhyQuestion, path: string, reason: NoTriggerReason): Advice {
  const { loader, show } = question;
  const { context } = loader;
  switch (reason) {
    case 'outside':
      return outsideAdvice(question, path);
    case 'binary':
      return {
        explanation: `Read refuses ${extname(path)} files, so ${show(path)} triggers nothing.`,
        remedy: 'Put the instructions for such files where they load at launch, or for a text file beside them.',
      };
    case 'denied': {
      const real = context.files.realPathSoFar(path);
      const denial = context.denials.find(({ covers }) => covers(path) || covers(real));
      return {
        explanation: `permissions.deny has ${denial?.by} in ${show(denial?.source ?? '')}, so a Read of ${show(path)} is refused and loads nothing.`,
        remedy: 'Narrow or remove that rule, or put the instructions where they load at launch.',
      };
    }
    case 'disabled': {
      const { by, source } = onDemandDisabledBy(context) ?? {};
      const { remedy } = adviceForSkip({ path, scope: 'Project', cause: 'disabled', by, source }, show);
      return { explanation: `${by}${source ? ` in ${show(source)}` : ''} switches off all loads on demand.`, remedy };
    }
  }
}
