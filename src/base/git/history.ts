import { getOrCreate } from '../collections.js';
import { orUndefined } from '../or-undefined.js';
import { readBlobs } from './revisions.js';
import { runGit } from './run.js';

// Only plumbing commands are used, which start no diff driver, filter or signature check. When git fails, as it does in
// a partial clone that lacks an object, the answer is that nothing is known. Paths are as git writes them.

/** How far back the history is read, along first parents. A merged branch counts as one commit. */
export const MAX_COMMITS = 2000;
/** In a commit that adds and removes more files than this, git pairs only identical files and files of the same name. */
const RENAME_LIMIT = 200;

/** A commit's id, or one file of that commit: the blob ids before and after, the status, and one or two paths. */
const RAW_RECORD = /([0-9a-f]{40,64})\0|:\d+ \d+ (\w+) (\w+) (?:R(\d+)\0([^\0]*)|(\w))\0([^\0]*)\0/y;
const NO_BLOB = /^0+$/;

/** What one commit did to one file. */
export interface FileEdit {
  commit: string;
  /** How many commits came after this one. */
  age: number;
  /** The ids of the file's content. One is absent if the commit added or removed the file. */
  before?: string;
  after?: string;
}

export interface Rename {
  to: string;
  /** From 50 to 100. */
  similarity: number;
  /** True when the commit added the same content under another name too. */
  hasTwin: boolean;
}

/** Paths by their last segment. The folders of each path are included. */
class PathsByName {
  private readonly paths = new Map<string, string[]>();
  private readonly folders = new Set<string>();

  add(path: string): void {
    const slash = path.lastIndexOf('/');
    getOrCreate(this.paths, path.slice(slash + 1), () => []).push(path);
    const folder = path.slice(0, Math.max(slash, 0));
    if (!folder || this.folders.has(folder)) return;
    this.folders.add(folder);
    this.add(folder);
  }

  /** The paths whose last segments are `tail`. */
  endingIn(tail: string): string[] {
    const named = this.paths.get(tail.slice(tail.lastIndexOf('/') + 1)) ?? [];
    return named.filter((path) => path === tail || path.endsWith(`/${tail}`));
  }
}

/** The files of one commit and what happened to files before it. Each part is read from git once, on first use. */
export class GitHistory {
  private tree: Map<string, string> | undefined;
  private log: Map<string, FileEdit[]> | undefined;
  private names: PathsByName | undefined;
  private readonly filesByFolder = new Map<string, string[]>();
  private readonly parents = new Map<string, string>();
  private readonly renames = new Map<string, Map<string, Rename>>();
  private readonly texts = new Map<string, string | undefined>();

  /** With a `depth` of 0, only the commit's own files are known. */
  constructor(
    private readonly root: string,
    readonly commit: string,
    private readonly depth = MAX_COMMITS,
  ) {}

  /** The blob id of each file in the commit. */
  files(): ReadonlyMap<string, string> {
    if (this.tree) return this.tree;
    this.tree = new Map();
    for (const record of this.git(['ls-tree', '-r', '-z', '--full-tree', this.commit])?.split('\0') ?? []) {
      const tab = record.indexOf('\t');
      if (tab > 0) this.tree.set(record.slice(tab + 1), record.slice(record.lastIndexOf(' ', tab) + 1, tab));
    }
    return this.tree;
  }

  /** The edits of a file, newest first. */
  editsOf(path: string): FileEdit[] {
    return this.edits().get(path) ?? [];
  }

  /** Every file that the commit has, or that an earlier commit had. */
  private *knownFiles(): Iterable<string> {
    const files = this.files();
    yield* files.keys();
    for (const path of this.edits().keys()) if (!files.has(path)) yield path;
  }

  knownFilesIn(folder: string): string[] {
    return getOrCreate(this.filesByFolder, folder, () =>
      [...this.knownFiles()].filter((file) => file.startsWith(`${folder}/`)),
    );
  }

  /** The known files and folders whose last segments are `tail`. */
  pathsEndingIn(tail: string): string[] {
    if (!this.names) {
      this.names = new PathsByName();
      for (const path of this.knownFiles()) this.names.add(path);
    }
    return this.names.endingIn(tail);
  }

  /** Finds the renames of several commits with one git process. */
  loadRenames(commits: string[]): void {
    const wanted = [...new Set(commits)].filter((commit) => !this.renames.has(commit));
    if (wanted.length === 0) return;
    for (const commit of wanted) this.renames.set(commit, new Map());
    // A partial clone may lack the contents, but the ids still show which files are identical.
    const output = this.diff(wanted, ['-M', `-l${RENAME_LIMIT}`]) ?? this.diff(wanted, ['-M100%']);
    let renames = new Map<string, Rename>();
    let firstWithContent = new Map<string, Rename>();
    for (const [, commit, , after = '', similarity, from, status, to = ''] of recordsIn(output)) {
      if (commit) {
        renames = getOrCreate(this.renames, commit, () => new Map());
        firstWithContent = new Map();
      } else if (from !== undefined || status === 'A') {
        const twin = firstWithContent.get(after);
        const rename = { to, similarity: Number(similarity), hasTwin: twin !== undefined };
        if (twin) twin.hasTwin = true;
        else firstWithContent.set(after, rename);
        if (from !== undefined) renames.set(from, rename);
      }
    }
  }

  renameIn(commit: string, path: string): Rename | undefined {
    this.loadRenames([commit]);
    return this.renames.get(commit)?.get(path);
  }

  /**
   * The blob id that a file had just before an earlier commit, also under an earlier name. Undefined if it did not exist.
   * @param fromAge The age of the first commit that is undone.
   */
  versionBefore(path: string, commit: string, fromAge = 0): string | undefined {
    const edits = this.editsOf(path);
    const lastAge = [...this.parents.keys()].indexOf(commit);
    let id = this.files().get(path);
    for (const edit of edits.filter(({ age }) => age >= fromAge && age <= lastAge)) {
      id = edit.before;
      if (id) continue;
      this.loadRenames([edit.commit]);
      const [from] = [...(this.renames.get(edit.commit) ?? [])].find(([, { to }]) => to === path) ?? [];
      return from && this.versionBefore(from, commit, edit.age);
    }
    return id;
  }

  /** The text of each blob, read with one git process. All are undefined if the clone lacks one of them. */
  read(ids: string[]): (string | undefined)[] {
    const wanted = [...new Set(ids)].filter((id) => !this.texts.has(id));
    const blobs = orUndefined(() => readBlobs(this.root, wanted));
    for (const [index, id] of wanted.entries()) this.texts.set(id, blobs?.[index]?.toString());
    return ids.map((id) => this.texts.get(id));
  }

  private edits(): Map<string, FileEdit[]> {
    if (this.log) return this.log;
    this.log = new Map();
    if (this.depth === 0) return this.log;
    const lines = this.git(['rev-list', '--first-parent', '--parents', `-n${this.depth}`, this.commit, '--']) ?? '';
    // The oldest commit of a shallow clone has no parent, so it is not taken to have added or removed anything.
    for (const [commit, parent] of lines.split('\n').map((line) => line.split(' '))) {
      if (commit && parent) this.parents.set(commit, parent);
    }
    const commits = [...this.parents.keys()];
    const blob = (id = ''): string | undefined => (NO_BLOB.test(id) ? undefined : id);
    let commit = '';
    let age = 0;
    for (const record of recordsIn(commits.length > 0 ? this.diff(commits, ['--no-renames']) : '')) {
      if (record[1]) {
        commit = record[1];
        age = commits.indexOf(commit, age);
      } else {
        const edit = { commit, age, before: blob(record[2]), after: blob(record[3]) };
        getOrCreate(this.log, record[7] ?? '', () => []).push(edit);
      }
    }
    return this.log;
  }

  private diff(commits: string[], flags: string[]): string | undefined {
    const input = commits.map((commit) => `${commit} ${this.parents.get(commit)}\n`).join('');
    return this.git(['diff-tree', '--stdin', '-r', '--raw', '-z', '--no-ext-diff', '--no-textconv', ...flags], input);
  }

  private git(args: string[], input?: string): string | undefined {
    const result = orUndefined(() => runGit(this.root, args, { input }));
    return result?.ok ? result.output.toString() : undefined;
  }
}

function recordsIn(output = ''): Iterable<RegExpExecArray> {
  return output.matchAll(new RegExp(RAW_RECORD, 'gy'));
}

/** Gives the history of a repository's HEAD, or undefined when git has none. */
export type HistorySource = (root: string) => GitHistory | undefined;

/** Each call asks git for HEAD. While that is unchanged the same history is returned, with all that it has read. */
export function historySource(): HistorySource {
  const histories = new Map<string, GitHistory>();
  return (root) => {
    const result = orUndefined(() => runGit(root, ['rev-parse', '--verify', '--quiet', 'HEAD^{commit}']));
    if (!result?.ok) return undefined;
    const head = result.output.toString().trim();
    if (histories.get(root)?.commit !== head) histories.set(root, new GitHistory(root, head));
    return histories.get(root);
  };
}
