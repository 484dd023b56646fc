import type { HomeLinks } from '../../base/home-links.js';
import { foldCase, isWindowsPath, pathBelow } from '../../base/paths.js';
import type { Manifest } from './format.js';

export type ManifestScope = Manifest['scope'];

/** The folders that the paths in manifests are relative to, on the machine where a session ran. */
export interface ManifestBases {
  root?: string;
  home?: string;
  /** The managed folder. Each platform's default location is recognised too. */
  managed?: string;
}

/** The same folders, with the real paths of a symlinked home folder or `~/.claude`. */
export interface ResolvedBases extends ManifestBases, HomeLinks {
  /** Needed only where the folders start with `~`, which does not show the platform. */
  isWindows?: boolean;
}

/** What to compare the names in a manifest by. A session on Windows finds a listed file in any letter case. */
export function nameKeyFor({ isWindows, root = '' }: ResolvedBases): (name: string) => string {
  return isWindows || isWindowsPath(root) ? foldCase : (name) => name;
}

const MANAGED_FOLDERS = [
  '/etc/claude-code',
  '/Library/Application Support/ClaudeCode',
  'C:\\Program Files\\ClaudeCode',
];

/**
 * A file's path in a manifest: relative to the project's root, to `~/`, or to the managed folder. User and managed
 * manifests give other files their absolute path. A project manifest cannot list them, so the result is undefined.
 */
export function manifestPathOf(scope: ManifestScope, path: string, bases: ResolvedBases): string | undefined {
  const { root, home, managed, realHome, realClaudeDir } = bases;
  // Claude Code's own worktrees, and the checkout around them, are checkouts of the same project.
  if (scope === 'project') {
    const main = root?.replace(/[\\/]\.claude[\\/]worktrees[\\/][^\\/]+$/, '');
    return (pathBelow(root, path) ?? pathBelow(main, path))?.replace(/^\.claude\/worktrees\/[^/]+\//, '').normalize();
  }
  if (scope === 'managed')
    return [managed, ...MANAGED_FOLDERS].flatMap((folder) => pathBelow(folder, path) ?? [])[0] ?? path;
  const inHome = pathBelow(home, path) ?? pathBelow(realHome, path);
  if (inHome !== undefined) return `~/${inHome}`;
  const inClaudeDir = pathBelow(realClaudeDir, path);
  return inClaudeDir === undefined ? path : `~/.claude/${inClaudeDir}`;
}

/** Whether a project is identified by its folder, because it has no remote. */
export function isFolderProject(project: string): boolean {
  return /^(?:[\\/]|[A-Za-z]:[\\/])/.test(project);
}

/** The `project` field of a manifest. A folder's path is left out, because the manifest may be committed. */
export function projectFieldOf(project: string | undefined): string | undefined {
  return project !== undefined && isFolderProject(project) ? 'local' : project;
}

/**
 * The SSH namespace in which a manifest is signed. It binds the manifest to its project, and lets `namespaces=` in
 * `allowed_signers` limit a signer to some projects.
 */
export function signatureNamespace(scope: ManifestScope, project: string | undefined): string {
  if (scope !== 'project' || project === undefined) return `briefed:${scope}`;
  if (!isFolderProject(project)) return `briefed:${project}`;
  return `briefed:local/${process.getBuiltinModule('node:crypto').hash('sha256', project).slice(0, 16)}`;
}
