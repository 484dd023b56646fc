import { basename, join, parse } from 'node:path';
import { addIfNew, getOrCreate } from '../base/collections.js';
import { foldersDownTo, isInside, isSamePath } from '../base/paths.js';
import { memoizeByText } from '../base/text-memo.js';
import type { LaunchContext } from './launch-context.js';
import { MAX_FILE_BYTES } from './limits.js';
import { type Frontmatter, readFrontmatter } from './text/frontmatter.js';
import type { Scope } from './types.js';
import type { ClaudeCodeVersion } from './versions.js';

// A definition is a skill, command, agent or output style. Each is a Markdown file with frontmatter.

export interface Definition {
  path: string;
  scope: Scope;
  /** The name of a skill's folder, or the file's relative path without `.md` and with `:` between folders. */
  name: string;
  source: string;
  data: Record<string, unknown>;
  body: string;
  /** Present if the frontmatter is invalid YAML. `data` is then empty. */
  error?: Frontmatter['error'];
  /** The plugin that supplies it, as `NAME@MARKETPLACE`. */
  plugin?: string;
}

export interface DefinitionFolder {
  /** A `.claude` folder, or the user's configuration folder. */
  folder: string;
  scope: Scope;
  /** Present for a folder given with `--add-dir`, and for the main checkout of a worktree. */
  via?: 'add-dir' | 'main-checkout';
}

/** The starting folder and its ancestors, nearest first. The search ends below the home folder or at the repository's root. */
function projectFolders({ cwd, home, repository, files }: LaunchContext): string[] {
  const all = [...new Set([parse(cwd).root, ...foldersDownTo(cwd)])];
  const folders = all.filter((folder) => !repository || isInside(folder, repository.root));
  const realHome = files.realPath(home) ?? home;
  return folders.slice(folders.findIndex((folder) => isSamePath(folder, realHome)) + 1).reverse();
}

/** A worktree whose root lacks `.claude/SUBFOLDER` uses that of the main checkout. Workflows are not shared in this way. */
function mainCheckoutFolders({ repository, files }: LaunchContext, subfolder: string | undefined): string[] {
  if (!subfolder || subfolder === 'workflows' || !repository || repository.main === repository.root) return [];
  return files.isDirectory(join(repository.root, '.claude', subfolder)) ? [] : [repository.main];
}

/** Like `definitionFolders`, but with the folders that `--setting-sources` leaves out. */
export function allDefinitionFolders(context: LaunchContext, subfolder?: string): DefinitionFolder[] {
  const inProject = (folders: string[], via?: DefinitionFolder['via']): DefinitionFolder[] =>
    folders.map((folder) => ({ folder: join(folder, '.claude'), scope: 'Project', via }));
  return [
    { folder: join(context.managedDir, '.claude'), scope: 'Managed' },
    { folder: context.configDir, scope: 'User' },
    ...inProject(projectFolders(context)),
    ...inProject(mainCheckoutFolders(context, subfolder), 'main-checkout'),
    ...inProject(context.addDirs, 'add-dir'),
  ];
}

/** Whether `--setting-sources` includes the definitions of a scope. */
export function isScopeRead({ sources }: LaunchContext, scope: Scope): boolean {
  return scope === 'Managed' || sources.has(scope === 'User' ? 'user' : 'project');
}

/**
 * In order: managed, user, the starting folder and its ancestors up to the repository's root, and added folders. With
 * `subfolder`, such as `skills`, a worktree's main checkout precedes the added folders if it supplies that kind.
 */
export function definitionFolders(context: LaunchContext, subfolder?: string): DefinitionFolder[] {
  return allDefinitionFolders(context, subfolder).filter(({ scope }) => isScopeRead(context, scope));
}

export const parseDefinition = memoizeByText(
  (source, claudeCode: ClaudeCodeVersion): Pick<Definition, 'data' | 'body' | 'error'> => {
    const frontmatter = readFrontmatter(source, claudeCode);
    return { data: frontmatter?.data ?? {}, body: source.slice(frontmatter?.end ?? 0), error: frontmatter?.error };
  },
);

/** Undefined if the file cannot be read, or is far larger than any definition that Claude Code accepts. */
export function readDefinitionSource({ files }: LaunchContext, path: string): string | undefined {
  return (files.stat(path)?.size ?? 0) > MAX_FILE_BYTES ? undefined : files.read(path);
}

/** The list is empty if the file cannot be read. */
export function readDefinition(context: LaunchContext, path: string, scope: Scope, name: string): Definition[] {
  const source = readDefinitionSource(context, path);
  return source === undefined ? [] : [{ path, scope, name, source, ...parseDefinition(source, context.claudeCode) }];
}

/** Under `commands`, a file of this name makes its folder one command. */
export const SKILL_MD_IN_ANY_CASE = /^skill\.md$/i;

/** The alphabetical order in which Claude Code lists definitions. */
export function compareNames(a: string, b: string): number {
  return a.localeCompare(b, 'en');
}

export function sortedNamesIn({ files }: LaunchContext, folder: string): string[] {
  const names = files.list(folder).map(({ name }) => name);
  return names.sort(compareNames);
}

const skillsByFolder = (): Map<string, Definition[]> => new Map();

export function skillsIn(context: LaunchContext, { folder, scope }: DefinitionFolder): Definition[] {
  const skills = join(folder, 'skills');
  const read = (): Definition[] =>
    sortedNamesIn(context, skills).flatMap((name) =>
      readDefinition(context, join(skills, name, 'SKILL.md'), scope, name),
    );
  return [...getOrCreate(context.once(skillsByFolder), `${scope} ${folder}`, read)];
}

/** Every Markdown file below `commands`, `agents` or `output-styles`. */
export function definitionsIn(context: LaunchContext, parent: DefinitionFolder, subfolder: string): Definition[] {
  const walked = new Set<string | undefined>();
  const readFolder = (folder: string, prefix: string): Definition[] => {
    if (!addIfNew(walked, context.files.realPath(folder))) return [];
    const names = sortedNamesIn(context, folder);
    // Under `commands`, a SKILL.md takes the name of its folder and hides the files beside it.
    const skillFile = subfolder === 'commands' && names.find((name) => SKILL_MD_IN_ANY_CASE.test(name));
    return names.flatMap((name) => {
      const path = join(folder, name);
      if (name === 'node_modules' && subfolder === 'commands' && context.claudeCode.skipsNodeModulesDefinitions)
        return [];
      if (context.files.isDirectory(path)) return readFolder(path, `${prefix}${name}:`);
      if (name === skillFile)
        return readDefinition(context, path, parent.scope, prefix.slice(0, -1) || basename(folder));
      if (skillFile || !name.endsWith('.md')) return [];
      return readDefinition(context, path, parent.scope, prefix + name.slice(0, -'.md'.length));
    });
  };
  const found = readFolder(join(parent.folder, subfolder), '');
  return subfolder === 'commands' ? found.sort((a, b) => compareNames(a.name, b.name)) : found;
}

export function isFrontmatterTrue(value: unknown): boolean {
  return typeof value !== 'object' && /^(?:true|yes|on|1)$/i.test(String(value).trim());
}
