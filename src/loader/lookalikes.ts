import { basename, dirname, join, relative, sep } from 'node:path';
import type { FolderEntry } from './host.js';
import type { LaunchContext } from './launch-context.js';
import type { Scope, SkippedFile } from './types.js';

// Finds files that look like instruction files, but have a name or location that Claude Code does not read.

const CORRECT_NAMES: [RegExp, string][] = [
  [/^\.?claude\s*\.(?:md|markdown|txt)(?:\.md|\.txt)?\s*$/i, 'CLAUDE.md'],
  [/^claude[._-]local\.md$|^claude\.md\.local$/i, 'CLAUDE.local.md'],
  [/^agents\.md$/i, 'AGENTS.md'],
];
const RULE_LIKE = /\.(?:md|mdc|mdx|markdown|txt)$/i;
/** In these folders, a `claude.md` is probably a page about Claude. */
const DOCUMENTATION_FOLDER =
  /^(?:\..*|docs?|documentation|content|pages|blog|posts|wiki|site|website|guides?|agents|commands|skills|prompts|examples?|templates?|fixtures?|providers|models)$/i;

function wrongName(path: string, instead: string, scope: Scope): SkippedFile {
  return { path, cause: 'wrong-name', scope, instead };
}

/** The name that Claude Code looks for, if `name` is a misspelling of one. */
export function correctNameOf(name: string): string | undefined {
  const correct = CORRECT_NAMES.find(([pattern]) => pattern.test(name))?.[1];
  return correct === name ? undefined : correct;
}

function misnamedFiles(folder: string, entries: FolderEntry[], scope: Scope): SkippedFile[] {
  return entries.flatMap(({ name, kind }) => {
    const correct = kind === 'directory' ? undefined : correctNameOf(name);
    return correct ? [wrongName(join(folder, name), join(folder, correct), scope)] : [];
  });
}

/** Whether a misnamed file or folder loads all the same, because this disk ignores letter case. */
export function loadsDespiteCase({ files }: LaunchContext, { path, cause, instead }: SkippedFile): boolean {
  if (cause !== 'wrong-name' || path.toLowerCase() !== instead?.toLowerCase()) return false;
  // Claude Code opens these by name, but it finds a rule in a listing.
  const isOpenedByName = files.isDirectory(path) || !/[\\/]rules[\\/]/.test(path.slice(path.lastIndexOf('.claude')));
  const isListed = files.list(dirname(instead)).some(({ name }) => name === basename(instead));
  return isOpenedByName && !isListed && files.stat(instead) !== undefined;
}

function misnamedRules(context: LaunchContext, folder: string, scope: Scope): SkippedFile[] {
  return context.files.list(folder).flatMap(({ name, kind }) => {
    const path = join(folder, name);
    if (kind === 'directory') return misnamedRules(context, path, scope);
    if (name.endsWith('.md') || !RULE_LIKE.test(name)) return [];
    return [wrongName(path, path.replace(/(?:\.md)?\.\w+$/, '.md'), scope)];
  });
}

function misplacedFile({ files }: LaunchContext, path: string, instead: string, scope: Scope): SkippedFile[] {
  return files.stat(path) ? [{ path, cause: 'wrong-place', scope, instead }] : [];
}

function isDocumentationFolder(context: LaunchContext, folder: string, entries: FolderEntry[]): boolean {
  const segments = relative(context.cwd, folder).split(sep);
  if (segments.some((name) => DOCUMENTATION_FOLDER.test(name))) return true;
  return entries.filter(({ name }) => /^[a-z].*\.mdx?$/.test(name)).length > 1;
}

/** The lookalikes in the starting folder or one below it, and in its `.claude`. */
export function projectLookalikes(context: LaunchContext, folder: string, entries: FolderEntry[]): SkippedFile[] {
  if (basename(folder) === '.claude') return [];
  const nested = folder !== context.cwd;
  const own = misnamedFiles(folder, entries, 'Project').filter(({ path }) => {
    return !nested || (!/^agents/.test(basename(path)) && !isDocumentationFolder(context, folder, entries));
  });
  const dotClaude = join(folder, '.claude');
  const inside = context.files.list(dotClaude);
  const rules = join(dotClaude, 'rules');
  const misnamedRulesFolders = inside
    .filter(({ name, kind }) => kind === 'directory' && name !== 'rules' && /^rules?$/i.test(name))
    .map(({ name }) => wrongName(join(dotClaude, name), rules, 'Project'));
  return [
    ...own,
    ...misnamedFiles(dotClaude, inside, 'Project').filter(({ path }) => basename(path) !== 'agents.md'),
    ...misplacedFile(context, join(dotClaude, 'CLAUDE.local.md'), join(folder, 'CLAUDE.local.md'), 'Local'),
    ...misnamedRulesFolders,
    ...misnamedRules(context, rules, 'Project'),
  ];
}

/** The lookalikes in the user's configuration folder and the managed folder. */
export function globalLookalikes(context: LaunchContext): SkippedFile[] {
  const { configDir, managedDir, files } = context;
  const users = join(configDir, 'CLAUDE.md');
  const managed = join(managedDir, 'CLAUDE.md');
  return [
    ...misnamedFiles(configDir, files.list(configDir), 'User'),
    ...misplacedFile(context, join(configDir, 'CLAUDE.local.md'), users, 'User'),
    ...misnamedRules(context, join(configDir, 'rules'), 'User'),
    ...misplacedFile(context, join(managedDir, 'rules'), join(managedDir, '.claude', 'rules'), 'Managed'),
    ...misplacedFile(context, join(managedDir, '.claude', 'CLAUDE.md'), managed, 'Managed'),
    ...misplacedFile(context, join(managedDir, 'CLAUDE.local.md'), managed, 'Managed'),
  ];
}
