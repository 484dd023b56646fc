import { dirname, join } from 'node:path';
import { addIfNew } from '../base/collections.js';
import { isInside, isSamePath, pathKey } from '../base/paths.js';
import { diagnoseFailedImport } from './failed-imports.js';
import { AGENTS_MD_NAMES, CLAUDE_MD_NAMES, LOCAL_MD_NAME } from './folders.js';
import type { LaunchContext } from './launch-context.js';
import { MAX_FILE_BYTES, MAX_IMPORT_HOPS } from './limits.js';
import { containsItself } from './patterns/paths-key.js';
import type { ParsedDocument } from './text/document.js';
import { importedName, isImportable, resolveImport } from './text/import-path.js';
import type { InstructionKind, Scope, SkippedFile } from './types.js';
import { withDriveOf } from './windows-paths.js';

/** An instruction file that has been read, as a node in the tree of imports. `parent` is the file that imports it. */
export interface InstructionNode {
  /** The path that Claude Code reports. */
  path: string;
  realPath: string;
  kind: InstructionKind;
  scope: Scope;
  document: ParsedDocument;
  parent?: InstructionNode;
  /** The line of the import in `parent`. */
  line?: number;
}

export interface LaunchFiles {
  /** In the order sent. */
  nodes: InstructionNode[];
  skipped: SkippedFile[];
  /** The file that hides every AGENTS.md, if there is one. */
  agentsHiddenBy?: string;
}

export function isUnscoped(node: InstructionNode): boolean {
  return !node.document.globs;
}

/** The file at the top of a chain of imports. */
export function importRootOf(node: InstructionNode): InstructionNode {
  return node.parent ? importRootOf(node.parent) : node;
}

/** Finding out why an `@word` imports nothing takes several file system calls, so only this many are tried in a file. */
const MAX_DIAGNOSED_MENTIONS = 1000;

type ImportRoute = Pick<InstructionNode, 'path' | 'kind' | 'scope' | 'parent' | 'line'> & { written?: string };
export type SkipReason = Pick<SkippedFile, 'cause' | 'by' | 'source'>;

/**
 * One pass over instruction files, in which each real file is read only once. Each `read` method returns the files that
 * load, each followed by its imports, and adds the others to `skipped`.
 */
export class LoadPass {
  /** Maps the key of each real path to the path under which the file was first read. */
  private readonly firstPaths = new Map<string, string>();

  constructor(
    private readonly context: LaunchContext,
    /** Whether files other than the user's may import from outside the starting folder. */
    private readonly allowsExternal: () => boolean = () => false,
    readonly skipped: SkippedFile[] = [],
  ) {}

  hasRead(path: string): boolean {
    return this.firstPaths.has(pathKey(path)) || [...this.firstPaths.values()].some((first) => isSamePath(first, path));
  }

  /** Treats a file as already read, but not its imports. */
  markAsRead(realPath: string): void {
    this.firstPaths.set(pathKey(realPath), realPath);
  }

  readFile(path: string, kind: InstructionKind, scope: Scope): InstructionNode[] {
    const { files } = this.context;
    return files.stat(path) || files.isLink(path) ? this.readWithImports({ path, kind, scope }, 0) : [];
  }

  readClaudeMds(folder: string, names: string[] = CLAUDE_MD_NAMES): InstructionNode[] {
    return names.flatMap((name) => this.readFile(join(folder, name), 'claude-md', 'Project'));
  }

  readLocalMd(folder: string): InstructionNode[] {
    return this.readFile(join(folder, LOCAL_MD_NAME), 'claude-md', 'Local');
  }

  readAgentsMds(folder: string, names: string[] = AGENTS_MD_NAMES): InstructionNode[] {
    return names.flatMap((name) => this.readFile(join(folder, name), 'agents-md', 'Project'));
  }

  readProjectRules(folder: string): InstructionNode[] {
    return this.readRules(join(folder, '.claude', 'rules'), 'Project', folder);
  }

  readManagedRules(): InstructionNode[] {
    return this.readRules(join(this.context.managedDir, '.claude', 'rules'), 'Managed', this.context.managedDir);
  }

  readUserRules(): InstructionNode[] {
    return this.readRules(join(this.context.configDir, 'rules'), 'User', this.context.configDir);
  }

  /** Reads a file as if a project file had imported it. */
  readAsImport(path: string): InstructionNode[] {
    return this.context.files.stat(path) ? this.readWithImports({ path, kind: 'import', scope: 'Project' }, 1) : [];
  }

  /** Reads every rule below `folder`, scoped or not. Symlinks in the path of `owner` do not make a rule external. */
  readRules(folder: string, scope: Scope, owner: string): InstructionNode[] {
    const { files } = this.context;
    if (!files.isDirectory(folder)) return [];
    const folderWithoutLinks = join(files.realPathSoFar(owner), folder.slice(owner.length));
    const walked = new Set<string>();

    const walk = (path: string, pathWithoutLinks: string, name: string): InstructionNode[] => {
      const real = files.realPath(path);
      const isFolder = files.isDirectory(path);
      if (!isFolder && !name.endsWith('.md')) return [];
      const route: ImportRoute = { path, kind: 'rule', scope };
      if (real === undefined) return this.skip(route, { cause: 'broken-link' });
      const leavesProject = real !== pathWithoutLinks && scope !== 'User' && !isInside(real, this.context.cwd);
      if (leavesProject && !this.allowsExternal()) return this.skip(route, { cause: 'external-link', by: real });
      if (!isFolder) {
        const reason = this.filterReason(path, path, scope);
        return reason ? this.skip(route, reason) : this.readWithImports({ path: real, kind: 'rule', scope }, 0);
      }
      if (!addIfNew(walked, real)) return [];
      return files.list(real).flatMap((entry) => walk(join(path, entry.name), join(real, entry.name), entry.name));
    };
    return walk(folder, folderWithoutLinks, '');
  }

  private readWithImports(route: ImportRoute, hops: number): InstructionNode[] {
    const { path, kind, scope, parent, line } = route;
    const realPath = this.context.files.realPath(withDriveOf(this.context.cwd, path));
    if (realPath === undefined) return this.skip(route, { cause: 'broken-link' });
    const first = this.firstPaths.get(pathKey(realPath));
    if (first !== undefined) return isSamePath(first, path) ? [] : this.skip(route, { cause: 'duplicate', by: first });
    const reason = this.skipReason(route, realPath, hops);
    if (reason) return this.skip(route, reason);

    const document = this.context.document(realPath, route);
    if (!document) return this.skip(route, { cause: 'unreadable', by: this.context.files.unreadable.get(realPath) });
    if (!document.text.trim()) return this.skip(route, { cause: 'blank' });
    if (this.context.claudeCode.skipsCircularPaths && containsItself(document.frontmatter?.data.paths))
      return this.skip(route, { cause: 'circular-paths' });
    this.firstPaths.set(pathKey(realPath), path);
    const node: InstructionNode = { path, realPath, kind, scope, document, parent, line };
    return [node, ...this.readImports(node, hops + 1)];
  }

  protected readImports(parent: InstructionNode, hops: number): InstructionNode[] {
    const { claudeCode, files, home } = this.context;
    let failures = 0;
    return parent.document.mentions.flatMap((mention) => {
      const name = mention.place === 'searched' ? importedName(mention.written, claudeCode) : undefined;
      const path = name && resolveImport(name, dirname(parent.realPath), home);
      const { line, written } = mention;
      if (path && files.isFile(path)) {
        return this.readWithImports({ path, kind: 'import', scope: parent.scope, parent, line, written }, hops);
      }
      const failure = failures++ < MAX_DIAGNOSED_MENTIONS && diagnoseFailedImport(this.context, parent, mention, name);
      if (failure) this.skipped.push({ ...failure, scope: parent.scope, parent: parent.path, line });
      return [];
    });
  }

  private skipReason({ path, scope, kind }: ImportRoute, realPath: string, hops: number): SkipReason | undefined {
    const { cwd, files } = this.context;
    const stat = files.stat(realPath);
    if (stat?.kind !== 'file') return { cause: 'not-a-file' };
    if (!isImportable(path)) return { cause: 'extension' };
    const isExternal = kind === 'import' && scope !== 'User' && !(isInside(path, cwd) && isInside(realPath, cwd));
    if (isExternal && !this.allowsExternal())
      return { cause: 'external', by: isInside(path, cwd) ? realPath : undefined };
    if (hops > MAX_IMPORT_HOPS) return { cause: 'too-deep' };
    const filtered = this.filterReason(path, realPath, scope);
    return filtered ?? (stat.size > MAX_FILE_BYTES ? { cause: 'too-large' } : undefined);
  }

  /** `claudeMdExcludes` is tested against the path alone. A deny rule is also tested against the real path. */
  private filterReason(path: string, realPath: string, scope: Scope): SkipReason | undefined {
    const { excludes, denials } = this.context;
    const exclude = scope !== 'Managed' && excludes.find(({ covers }) => covers(path));
    if (exclude) return { cause: 'excluded', by: exclude.by, source: exclude.source };
    if (scope !== 'Project' && scope !== 'Local') return undefined;
    const denial = denials.find(({ covers }) => covers(path) || covers(realPath));
    return denial ? { cause: 'denied', by: denial.by, source: denial.source } : undefined;
  }

  private skip({ path, scope, parent, line, written }: ImportRoute, reason: SkipReason): InstructionNode[] {
    this.skipped.push({ path, ...reason, scope, parent: parent?.path, line, written });
    return [];
  }
}

export function asSkipped(nodes: InstructionNode[], reason: SkipReason): SkippedFile[] {
  return nodes.map(({ path, scope, parent, line }) => ({ path, ...reason, scope, parent: parent?.path, line }));
}
