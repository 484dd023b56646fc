import { basename, join, relative, sep } from 'node:path';
import type { Context } from './context.js';
import type { Entry } from './host.js';
import type { Scope, SkippedFile } from './types.js';

// Files that look like instructions and that the client never asks for.

const NAMES: [RegExp, string][] = [
  [/^\.?claude\s*\.(?:md|markdown|txt)(?:\.md|\.txt)?\s*$/i, 'CLAUDE.md'],
  [/^claude[._-]local\.md$|^claude\.md\.local$/i, 'CLAUDE.local.md'],
  [/^agents\.md$/i, 'AGENTS.md'],
];
const RULE_LIKE = /\.(?:md|mdc|mdx|markdown|txt)$/i;
/** In these, `claude.md` is a page about Claude. */
const PROSE_FOLDER =
  /^(?:\..*|docs?|documentation|content|pages|blog|posts|wiki|site|website|guides?|agents|commands|skills|prompts|examples?|templates?|fixtures?|providers|models)$/i;

function misnamed(folder: string, entries: Entry[], scope: Scope): SkippedFile[] {
  return entries.flatMap(({ name, kind }) => {
    const right = kind === 'directory' ? undefined : NAMES.find(([pattern]) => pattern.test(name))?.[1];
    if (!right || right === name) return [];
    return [{ path: join(folder, name), cause: 'wrong-name', scope, instead: join(folder, right) }];
  });
}

function misnamedRules(context: Context, folder: string, scope: Scope): SkippedFile[] {
  return context.files.list(folder).flatMap(({ name, kind }) => {
    const path = join(folder, name);
    if (kind === 'directory') return misnamedRules(context, path, scope);
    if (name.endsWith('.md') || !RULE_LIKE.test(name)) return [];
    return [{ path, cause: 'wrong-name', scope, instead: path.replace(/(?:\.md)?\.\w+$/, '.md') }];
  });
}

function misplaced({ files }: Context, path: string, instead: string, scope: Scope): SkippedFile[] {
  return files.stat(path) ? [{ path, cause: 'wrong-place', scope, instead }] : [];
}

function isProse(context: Context, folder: string, entries: Entry[]): boolean {
  if (
    relative(context.cwd, folder)
      .split(sep)
      .some((name) => PROSE_FOLDER.test(name))
  )
    return true;
  return entries.filter(({ name }) => /^[a-z].*\.mdx?$/.test(name)).length > 1;
}

/** The lookalikes in the starting folder or one below it, and in its `.claude`. */
export function projectLookalikes(context: Context, folder: string, entries: Entry[]): SkippedFile[] {
  if (basename(folder) === '.claude') return [];
  const nested = folder !== context.cwd;
  const own = misnamed(folder, entries, 'Project').filter(({ path }) => {
    return !nested || (!/^agents/.test(basename(path)) && !isProse(context, folder, entries));
  });
  const dotClaude = join(folder, '.claude');
  const inside = context.files.list(dotClaude);
  const misspeltRules = inside.filter(
    ({ name, kind }) => kind === 'directory' && name !== 'rules' && /^rules?$/i.test(name),
  );
  return [
    ...own,
    ...misnamed(dotClaude, inside, 'Project').filter(({ path }) => basename(path) !== 'agents.md'),
    ...misplaced(context, join(dotClaude, 'CLAUDE.local.md'), join(folder, 'CLAUDE.local.md'), 'Local'),
    ...misspeltRules.map(
      ({ name }): SkippedFile => ({
        path: join(dotClaude, name),
        cause: 'wrong-name',
        scope: 'Project',
        instead: join(dotClaude, 'rules'),
      }),
    ),
    ...misnamedRules(context, join(dotClaude, 'rules'), 'Project'),
  ];
}

/** The lookalikes among the user's and the machine's files. */
export function globalLookalikes(context: Context): SkippedFile[] {
  const { configDir, managedDir, files } = context;
  const users = join(configDir, 'CLAUDE.md');
  const managed = join(managedDir, 'CLAUDE.md');
  return [
    ...misnamed(configDir, files.list(configDir), 'User'),
    ...misplaced(context, join(configDir, 'CLAUDE.local.md'), users, 'User'),
    ...misnamedRules(context, join(configDir, 'rules'), 'User'),
    ...misplaced(context, join(managedDir, 'rules'), join(managedDir, '.claude', 'rules'), 'Managed'),
    ...misplaced(context, join(managedDir, '.claude', 'CLAUDE.md'), managed, 'Managed'),
    ...misplaced(context, join(managedDir, 'CLAUDE.local.md'), managed, 'Managed'),
  ];
}
