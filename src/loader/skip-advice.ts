import { basename, dirname, extname } from 'node:path';
import type { ShowPath } from '../base/show-path.js';
import { importSpelling } from './failed-imports.js';
import type { SkipCause, SkippedFile } from './types.js';
import { BEHAVIOURS } from './versions.js';

/** Why a file does not load, and what would make it. */
export interface Advice {
  explanation: string;
  remedy: string;
}

function describeSetting({ by, source }: SkippedFile, show: ShowPath): string {
  return source ? `${by} in ${show(source)}` : `${by}`;
}

function hiddenRemedy({ path, by = '', parent }: SkippedFile, show: ShowPath): string {
  if (parent) return 'Import that AGENTS.md from a CLAUDE.md.';
  const isInSameFolder = dirname(path) === dirname(by) || dirname(path) === dirname(dirname(by));
  if (isInSameFolder) return `Add the line @${importSpelling(path, dirname(by))} to ${show(by)}.`;
  return `Put a CLAUDE.md beside it with the line @${basename(path)}.`;
}

const ADVICE: Record<SkipCause, (skip: SkippedFile, show: ShowPath) => [explanation: string, remedy: string]> = {
  missing: ({ instead }) => [
    'There is no such file. An import is relative to the file that contains it.',
    instead ? `Did you mean @${instead}?` : 'Correct the path, or put it in backticks if it is not an import.',
  ],
  'broken-link': () => ['It is a broken or circular symlink.', 'Point the link at a file.'],
  'not-a-file': ({ parent }) => [
    parent ? 'Only one regular file can be imported, not a folder, a pattern or a pipe.' : 'It is not a regular file.',
    parent ? 'Import each file by name, or move them to .claude/rules.' : 'Put a text file in its place.',
  ],
  unreadable: ({ by }) => [`It cannot be read (${by}).`, 'Allow your user to read it.'],
  'too-large': () => ['It is larger than 4 MiB, so all of it is skipped.', 'Shorten it.'],
  blank: () => [
    'Nothing is left once its frontmatter and comments are removed.',
    'Add text outside them, or delete it.',
  ],
  'circular-paths': () => [
    'Its "paths" list contains itself through a YAML alias, and this version of Claude Code skips such a file.',
    'Remove that alias.',
  ],
  duplicate: ({ by = '' }, show) => [`The same text loads as ${show(by)}.`, 'No change is needed.'],
  excluded: (skip, show) => [`claudeMdExcludes has ${describeSetting(skip, show)}.`, 'Narrow or remove that pattern.'],
  denied: (skip, show) => [`permissions.deny has ${describeSetting(skip, show)}.`, 'Narrow or remove that rule.'],
  external: ({ by, lazy }, show) => {
    const place = by
      ? `It is a link to ${show(by)}, outside the starting folder`
      : 'It lies outside the starting folder';
    return lazy
      ? [
          `${place}, and a CLAUDE.md or rule that loads on demand cannot import from there.`,
          'Start in a folder that holds it, or copy it into the starting folder.',
        ]
      : [
          `${place}, and external imports are not approved.`,
          'Start in a folder that holds it, or approve external imports. Only an interactive session asks for that.',
        ];
  },
  'external-link': ({ by = '', lazy }, show) => [
    `It is a link to ${show(by)}, outside the starting folder.`,
    lazy
      ? 'Replace the link with a copy. Approving external imports does not help a rule that loads on demand.'
      : 'Replace the link with a copy, or approve external imports, which lets it load if it has no "paths".',
  ],
  'too-deep': () => ['It is five imports deep, and Claude Code follows four.', 'Import it from a file nearer the top.'],
  extension: ({ path }) => [
    `Claude Code does not import ${extname(path)} files.`,
    'Rename it to .md or .txt, or tell the model to read it.',
  ],
  spelling: ({ written, instead }) => [
    `The file exists, but Claude Code does not recognise @${written} as an import here.`,
    `Write @${instead} with a space or a line end on each side.`,
  ],
  markup: () => [
    'The import is inside an HTML block, where Claude Code does not follow imports.',
    'Put a blank line between the tag and the import.',
  ],
  'wrong-name': ({ path, instead = '' }) => [
    basename(path).toLowerCase() === basename(instead).toLowerCase()
      ? 'Its letter case is wrong, so it is not read on Linux.'
      : 'Claude Code does not look for this name.',
    `Rename it to ${basename(instead)}.`,
  ],
  'wrong-place': ({ instead = '' }, show) => ['Claude Code does not look for it here.', `Move it to ${show(instead)}.`],
  hidden: (skip, show) => [
    skip.parent
      ? `It is imported by an AGENTS.md that ${show(skip.by ?? '')} hides.`
      : `${show(skip.by ?? '')} hides it: AGENTS.md is read only where there is no ${basename(skip.by ?? '')}.`,
    hiddenRemedy(skip, show),
  ],
  'agents-md-off': (skip, show) => [
    `AGENTS.md is switched off by ${describeSetting(skip, show)}.`,
    'Remove that setting, or import the file from a CLAUDE.md.',
  ],
  'old-version': ({ by }) => [
    `Claude Code ${by} does not read AGENTS.md. That began with ${BEHAVIOURS.readsAgentsMd.from}.`,
    'Update Claude Code, or import the file from a CLAUDE.md.',
  ],
  'source-off': ({ by }) => [`--setting-sources leaves out "${by}".`, `Add ${by} to that flag.`],
  worktree: () => [
    'A session in a worktree reads only CLAUDE.local.md from the main checkout or bare repository around it.',
    'Put a copy in the worktree, or move its text to CLAUDE.local.md.',
  ],
  disabled: (skip, show) =>
    skip.by === 'CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD'
      ? ['By default, no instructions load from an added folder.', `Set ${skip.by}=1.`]
      : [`It is switched off by ${describeSetting(skip, show)}.`, 'Remove that flag, variable or setting.'],
};

export function adviceForSkip(skip: SkippedFile, show: ShowPath): Advice {
  const [explanation, remedy] = ADVICE[skip.cause](skip, show);
  return { explanation, remedy };
}
