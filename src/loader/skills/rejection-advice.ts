import { basename, dirname, join, relative, sep } from 'node:path';
import { formatNumber } from '../../base/format.js';
import { isInside } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import type { ShowPath } from '../../base/show-path.js';
import type { LaunchContext } from '../launch-context.js';
import type { Advice } from '../skip-advice.js';
import { MAX_BYTES } from './discover.js';
import type { RejectionCause, SkillRecord } from './skill.js';
import { FOLDER_OF_FORM, isSkillFileName, skillFolderOf } from './strays.js';

interface Rejection extends SkillRecord {
  context: LaunchContext;
  show: ShowPath;
  /** The `skills`, `commands` or `workflows` folder that holds the file, or else the starting folder's. */
  folder: string;
}

/** Where a file would be read, if it were moved within its folder. */
function properPath({ form, path, folder }: Rejection): string {
  const stem = basename(path).replace(/\.[^.]+$/, '');
  if (form !== 'skill') return join(folder, `${stem}.${form === 'command' ? 'md' : 'js'}`);
  if (!isSkillFileName(basename(path))) return join(folder, stem, 'SKILL.md');
  return join(folder, dirname(path) === folder ? 'NAME' : basename(dirname(path)), 'SKILL.md');
}

function outsideAdvice(rejection: Rejection): Advice {
  const { context, form, folder, show } = rejection;
  const { repository, cwd, home, configDir, addDirs, managedDir } = context;
  const project = dirname(dirname(folder));
  const name = FOLDER_OF_FORM[form];
  const copy = `Copy it to ${show(join(cwd, '.claude', name))}`;
  if (project === home) {
    return {
      explanation: `CLAUDE_CONFIG_DIR is set, so the user's ${name} come from ${show(join(configDir, name))}.`,
      remedy: 'Move it there, or unset the variable.',
    };
  }
  if (form === 'workflow' && [managedDir, repository?.main, ...addDirs].includes(project)) {
    const explanation =
      "Workflows are not read from the managed folder, an added folder or a worktree's main checkout.";
    return { explanation, remedy: `${copy}.` };
  }
  if (repository && project === repository.main) {
    const own = show(join(repository.root, '.claude', name));
    return { explanation: `This worktree has its own ${own}, so the main checkout's is not read.`, remedy: `${copy}.` };
  }
  const where = isInside(cwd, project)
    ? `above ${repository ? "the repository's root" : 'the home folder'}, where the search for ${name} ends`
    : 'neither the starting folder nor above or below it';
  const add =
    form === 'workflow' ? 'start Claude Code there' : `start Claude Code with --add-dir ${quoteForUser(show(project))}`;
  return { explanation: `It belongs to ${project}, which is ${where}.`, remedy: `${copy}, or ${add}.` };
}

const ADVICE: Record<RejectionCause, (rejection: Rejection) => Advice> = {
  'too-deep': (rejection) => {
    const { form, path, folder, show } = rejection;
    const extra = relative(folder, path).split(sep).length - (form === 'skill' ? 2 : 1);
    const expected = show(form === 'skill' ? join(folder, 'NAME', 'SKILL.md') : join(folder, 'NAME.js'));
    return {
      explanation: `It is not a ${form}: it lies ${extra === 1 ? 'one folder' : `${extra} folders`} too deep. Claude Code looks only for ${expected}.`,
      remedy: `Move it to ${show(properPath(rejection))}.`,
    };
  },
  'wrong-name': ({ form }) => {
    const name = { skill: 'be named SKILL.md, in capitals', command: 'end in .md', workflow: 'end in .js' }[form];
    return { explanation: `It is not a ${form}: the file must ${name}.`, remedy: 'Rename it.' };
  },
  'wrong-folder': (rejection) => ({
    explanation:
      rejection.form === 'skill'
        ? `It is not a skill: Claude Code looks for a skill in a folder of its own, as in ${rejection.show(join(rejection.folder, 'NAME', 'SKILL.md'))}.`
        : 'It is not a command: Claude Code skips node_modules.',
    remedy: `Move it to ${rejection.show(properPath(rejection))}, or put a symlink to it there.`,
  }),
  outside: outsideAdvice,
  nested: ({ form, folder, context, show }) => ({
    explanation: `It is below the starting folder, where Claude Code finds skills but no ${FOLDER_OF_FORM[form]}.`,
    remedy: `Start Claude Code in ${show(dirname(dirname(folder)))}, or move it to ${show(join(context.cwd, '.claude', FOLDER_OF_FORM[form]))}.`,
  }),
  'git-ignored': ({ folder, show }) => ({
    explanation: `Git ignores ${show(dirname(dirname(folder)))}, and Claude Code takes no skills from an ignored subfolder.`,
    remedy: 'Start Claude Code in that folder, add it with --add-dir, or stop ignoring it.',
  }),
  'too-large': ({ form }) => ({
    explanation: `Claude Code skips a ${form} of more than ${formatNumber(MAX_BYTES[form])} bytes.`,
    remedy: 'Move most of it to other files.',
  }),
  unreadable: ({ context, path }) =>
    context.files.stat(path)
      ? { explanation: 'It cannot be read as a file.', remedy: 'Check its type and its permissions.' }
      : { explanation: 'There is no such file, or it is a broken symlink.', remedy: 'Check the path.' },
  'invalid-name': ({ form }) => ({
    explanation: `Claude Code rejects its name. "anthropic-skills"${form === 'skill' ? ' and "synced" are' : ' is'} reserved, and a name cannot contain <, > or control characters, or start or end with a space.`,
    remedy: `Rename the ${form === 'skill' ? 'folder' : 'file'}.`,
  }),
  'invalid-meta': () => ({
    explanation: 'It is not a workflow: its first statement is not a literal meta with a name and a description.',
    remedy:
      "Start it with export const meta = { name: '...', description: '...' }, without variables, calls or operators.",
  }),
};

/** Why Claude Code does not take a file as a skill, command or workflow, and how to change that. */
export function adviceForRejection(
  context: LaunchContext,
  record: SkillRecord,
  cause: RejectionCause,
  show: ShowPath,
): Advice {
  const folder = skillFolderOf(context, record.path)?.folder ?? join(context.cwd, '.claude', 'skills');
  return ADVICE[cause]({ ...record, context, show, folder });
}
