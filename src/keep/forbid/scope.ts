import { basename, dirname, join, relative } from 'node:path';
import type { ForbidEntry } from '../../base/config/forbid.js';
import type { ProjectConfigFile } from '../../base/config/project-config.js';
import { projectConfigPath } from '../../base/folders.js';
import { mayLookAt } from '../../base/network-share.js';
import { orUndefined } from '../../base/or-undefined.js';
import { foldersDownTo, isInside } from '../../base/paths.js';
import { type ParsedCommandPattern, parseCommandPattern } from '../../base/shell/match.js';
import type { HostFiles } from '../../loader/host-files.js';
import { findRepository, type Repository } from '../../loader/repository.js';
import { pathsBelow } from './disk.js';

/** The `command` patterns of a configuration, each by its text. */
type CommandPatterns = [pattern: string, parsed: ParsedCommandPattern][];

/** A configuration file as hooks cache it. */
export interface ForbidConfigFile extends ProjectConfigFile {
  commandPatterns?: CommandPatterns;
}

/** Parsing a pattern loads the Bash parser, which a PowerShell call does not otherwise need. */
export function withCommandPatterns(file: ProjectConfigFile, home: string): ForbidConfigFile {
  const patterns = (file.config.forbid ?? []).flatMap(({ command }) => command ?? []);
  // If the parser cannot be loaded, only the calls that need it are refused.
  const commandPatterns = orUndefined(
    (): CommandPatterns => patterns.map((each) => [each, parseCommandPattern(each, home)]),
  );
  return { ...file, commandPatterns };
}

/** The `forbid` section of one configuration file, as it applies in one checkout. */
export interface ForbidSection {
  file: string;
  /** The folder that path patterns are relative to, in the worktree that is being checked. */
  root: string;
  entries: ForbidEntry[];
  commandPatterns?: CommandPatterns;
  /** Why the section cannot be read. */
  problem?: string;
}

/** Finds the `forbid` sections that apply in a folder, for a session that started in `start`. */
export class ForbidScope {
  /** The linked worktree that the session started in, if the hook entries that check its calls are stored there. */
  readonly worktreeWithHooks: string | undefined;
  private readonly repository: Repository | undefined;
  /** The top folder of the checkout that the session started in. */
  private readonly root: string;
  private readonly sectionsByFolder = new Map<string, ForbidSection[]>();
  private readonly configs = new Map<string, ForbidConfigFile | undefined>();

  /** `start` is a real path. `read` is called only for folders that have a `.claude`. */
  constructor(
    private readonly files: HostFiles,
    readonly start: string,
    private readonly read: (folder: string) => ForbidConfigFile,
    hasCommittedHooks = false,
  ) {
    this.repository = findRepository(files, start);
    this.root = this.repository?.root ?? start;
    const isLinked = this.repository !== undefined && this.repository.main !== this.root;
    this.worktreeWithHooks = hasCommittedHooks && isLinked ? this.root : undefined;
  }

  /**
   * The sections that apply in a folder, which need not exist. They come from each folder between the top of its
   * checkout and the folder itself, and between the top and the session's starting folder.
   */
  sectionsAt(folder: string): ForbidSection[] {
    // A folder on another share is outside the checkout, and only the starting folder's sections apply there.
    if (!mayLookAt(folder)) return this.sectionsAt(this.start);
    const known = this.sectionsByFolder.get(folder);
    if (known) return known;
    const checkout = this.checkoutOf(folder);
    const start = join(checkout, relative(this.root, this.start));
    const folders = [start, folder, this.files.realPathSoFar(folder)]
      .flatMap(foldersDownTo)
      .filter((each) => isInside(each, checkout));
    const sources = this.configCheckoutsFor(checkout);
    const sections = [...new Set([checkout, ...folders])].flatMap((root) =>
      sources.flatMap((source) => this.sectionOf(join(source, relative(checkout, root)), root)),
    );
    this.sectionsByFolder.set(folder, sections);
    return sections;
  }

  /** The sections of a folder and of its subfolders. Another worktree inside the folder is skipped. */
  sectionsBelow(folder: string): ForbidSection[] {
    if (!mayLookAt(folder)) return [];
    const checkout = this.checkoutOf(dirname(folder));
    const top = isInside(checkout, folder) ? checkout : folder;
    if (!isInside(top, checkout)) return [];
    return this.configCheckoutsFor(checkout)
      .flatMap((source) =>
        [...pathsBelow(join(source, relative(checkout, top)))]
          .filter((path) => basename(path) === '.claude')
          .map((path) => join(checkout, relative(source, dirname(path)))),
      )
      .filter((each) => this.checkoutOf(each) === checkout)
      .flatMap((each) => this.sectionsAt(each));
  }

  /** The top folder of the worktree that holds a folder, or of the session's own if the folder is in none. */
  checkoutOf(folder: string): string {
    const { files, repository } = this;
    if (!repository) return this.root;
    const commonDir = files.realPath(repository.commonDir);
    let found = findRepository(files, files.realPathSoFar(folder));
    // A submodule, or any other repository inside a worktree, is part of that worktree.
    while (found && files.realPath(found.commonDir) !== commonDir) found = findRepository(files, dirname(found.root));
    return found?.root ?? this.root;
  }

  /** A worktree lacks a configuration that is uncommitted or newer than its branch, so the other checkouts are read too. */
  private configCheckoutsFor(checkout: string): string[] {
    return [...new Set([this.root, this.repository?.main ?? this.root, checkout])];
  }

  private sectionOf(folder: string, root: string): ForbidSection[] {
    if (!this.configs.has(folder)) {
      const mayExist = this.files.isDirectory(dirname(projectConfigPath(folder)));
      this.configs.set(folder, mayExist ? this.read(folder) : undefined);
    }
    const found = this.configs.get(folder);
    if (found?.damaged.includes('forbid')) return [{ file: found.path, root, entries: [], problem: found.problem }];
    if (!found?.config.forbid?.length) return [];
    return [{ file: found.path, root, entries: found.config.forbid, commandPatterns: found.commandPatterns }];
  }
}
