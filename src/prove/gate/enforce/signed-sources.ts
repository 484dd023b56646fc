import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { groupBy, unique } from '../../../base/collections.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { foldersDownTo, withSlashes } from '../../../base/paths.js';
import { HostFiles } from '../../../loader/host-files.js';
import { diskHost } from '../../../loader/hosts/disk.js';
import { MAX_FILE_BYTES } from '../../../loader/limits.js';
import { ApprovedCopies } from '../../approval/approved-copies.js';
import { isHashOnly } from '../../approval/definitions/kinds.js';
import type { ManifestFile } from '../../approval/format.js';
import { sourceHash } from '../../approval/renderings.js';
import { readApprovedSource, sourceWithHash } from '../../approval/sources.js';
import { GitObjects } from './git-objects.js';
import { signatureCommits } from './last-signed.js';

/** How long one search may spend in git. */
const GIT_BUDGET_MS = 8000;

/** A manifest's entry, with the absolute path that the file has here. */
export interface SignedFile {
  path: string;
  entry: ManifestFile;
}

/** A signed file, with its path in one repository. */
type CommittedFile = SignedFile & { root: string; name: string };

/** Lists the objects of a repository that may hold the files with these paths. */
type GitSearch = (git: GitObjects, names: string[]) => string[];

const inCheckout: GitSearch = (_, names) => names.flatMap((name) => [`HEAD:${name}`, `:0:${name}`]);
const atSignatures: GitSearch = (git, names) =>
  signatureCommits(git).flatMap(({ id }) => names.map((name) => `${id}:${name}`));
const inHistory: GitSearch = (git, names) => git.versionsOf(names.map((name) => `:(literal)${name}`));
/** Finds a text that was committed only under another name, or that a symlink used to point to. */
const underAnyName: GitSearch = (git) => git.versionsOf([':(icase)*.md']);

/** Finds signed sources by their hashes, so it does not matter who could write to the places that it searches. */
export class SignedSources {
  private readonly files = new HostFiles(diskHost);
  private readonly copies: ApprovedCopies;
  private readonly found = new Map<string, string>();
  private readonly notFound = new Set<string>();

  constructor(private readonly data: string) {
    this.copies = new ApprovedCopies(data);
  }

  /** The source, with LF line ends. */
  sourceOf(file: SignedFile): string | undefined {
    this.search([file]);
    return this.found.get(file.entry.sha256);
  }

  isOnDisk({ path, entry }: SignedFile): boolean {
    return readApprovedSource(this.files, path, entry, this.data) !== undefined;
  }

  /** Looks for several sources at once, which takes no more git processes than looking for one. */
  search(files: SignedFile[]): void {
    const missing = this.searchIn(files, [inCheckout, atSignatures, inHistory, underAnyName]);
    for (const { entry } of missing) this.notFound.add(entry.sha256);
  }

  /** Finds what it can without a search of the history. Those sources stay findable after their files change. */
  collect(files: SignedFile[]): { sources: string[]; missing: SignedFile[] } {
    // A clone often lacks a file that had to be named, and git does not have it either.
    const named = files.filter(({ entry }) => entry.named);
    const tracked = files.filter(({ entry }) => !entry.named);
    const missing = [...this.searchIn(named, []), ...this.searchIn(tracked, [inCheckout, atSignatures])];
    return { sources: files.flatMap(({ entry }) => this.found.get(entry.sha256) ?? []), missing };
  }

  /** Returns the files that are still missing. */
  private searchIn(files: SignedFile[], searches: GitSearch[]): SignedFile[] {
    const isMissing = ({ path, entry }: SignedFile): boolean =>
      isAbsolute(path) && !this.found.has(entry.sha256) && !this.notFound.has(entry.sha256);
    for (const { path, entry } of files.filter(isMissing)) {
      const copy = orUndefined(() => this.copies.source(entry.sha256));
      if (copy === undefined) this.add(entry, readApprovedSource(this.files, path, entry, this.data));
      else this.found.set(entry.sha256, copy);
    }
    const deadline = Date.now() + GIT_BUDGET_MS;
    for (const search of searches) {
      const committed = files.filter(isMissing).flatMap((file) => this.inRepositories(file));
      for (const [root, inRoot] of groupBy(committed, (file) => file.root))
        this.searchRepository(new GitObjects(root, deadline), search, inRoot.filter(isMissing));
    }
    return files.filter(isMissing);
  }

  /** A file can be in a submodule, or be a symlink into another repository, such as one for dotfiles. */
  private inRepositories(file: SignedFile): CommittedFile[] {
    return unique([this.files.realPathSoFar(file.path), file.path]).flatMap((path) =>
      foldersDownTo(dirname(path))
        .filter((folder) => existsSync(join(folder, '.git')))
        .reverse()
        .map((root) => ({ ...file, root, name: withSlashes(relative(root, path)) })),
    );
  }

  private searchRepository(git: GitObjects, search: GitSearch, files: CommittedFile[]): void {
    if (files.length === 0) return;
    const objects = unique(search(git, unique(files.map(({ name }) => name))));
    const texts = unique(git.read(objects, MAX_FILE_BYTES)).filter((text) => text !== undefined);
    const byHash = new Map(texts.map((text) => [sourceHash(text), text]));
    for (const { path, entry } of files) {
      const { kind, sha256 } = entry;
      // The hash of a settings file covers only some of its keys.
      if (kind !== 'settings') this.add(entry, byHash.get(sha256));
      else
        for (const text of texts) this.add(entry, sourceWithHash(this.files, { path, kind, text, sha256 }, this.data));
    }
  }

  private add({ kind, sha256 }: ManifestFile, text: string | undefined): void {
    if (text === undefined || this.found.has(sha256)) return;
    const source = text.replaceAll('\r\n', '\n').toWellFormed();
    this.found.set(sha256, source);
    // A copy that cannot be written only means that the source has to be found again.
    if (!isHashOnly(kind)) orUndefined(() => this.copies.remember(sha256, source));
  }
}
