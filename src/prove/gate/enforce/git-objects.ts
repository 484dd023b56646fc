import { uniqueBy } from '../../../base/collections.js';
import { runGit } from '../../../base/git/run.js';
import { orUndefined } from '../../../base/or-undefined.js';

/** The most recent commits of a path that are searched. */
const MAX_COMMITS = 200;
const MAX_BLOBS = 5000;
const MAX_TOTAL_BYTES = 64 << 20;

interface Blob {
  id: string;
  size: number;
}

/**
 * Reads committed files. It runs only plumbing commands, which start no hook, filter or signature program. If git is
 * missing, fails or runs out of time, nothing is found.
 */
export class GitObjects {
  /** @param deadline In milliseconds since 1970. No command runs past it. */
  constructor(
    readonly root: string,
    private readonly deadline: number,
  ) {}

  /** The commits of these refs that changed a path, newest first. A ref need not exist. */
  commitsChanging(path: string, refs: string[], limit: number): { id: string; seconds: number }[] {
    const options = ['--ignore-missing', '--date-order', '--timestamp', `-${limit}`];
    const output = this.run(['rev-list', ...options, ...refs, '--', `:(literal)${path}`]).toString();
    return [...output.matchAll(/^(\d+) (\w+)$/gm)].map(([, seconds, id = '']) => ({ id, seconds: Number(seconds) }));
  }

  /** The ids of the versions that the matching files have had on any branch, in the stash or in the reflog. */
  versionsOf(pathspecs: string[]): string[] {
    const revisions = ['rev-list', '--all', '--reflog', '--full-history', `-${MAX_COMMITS}`];
    const commits = this.run([...revisions, '--', ...pathspecs]).toString();
    if (commits === '') return [];
    const diff = ['diff-tree', '--stdin', '-r', '-m', '--root', '--raw', '--no-renames', '--no-abbrev'];
    const changes = this.run([...diff, '--', ...pathspecs], commits).toString();
    return [...changes.matchAll(/^:\d+ \d+ (\w+) (\w+) /gm)].flatMap(([, before = '', after = '']) => [after, before]);
  }

  /** The text of each object, such as `HEAD:CLAUDE.md`. Undefined for one that is missing, too large or not a file. */
  read(names: string[], maxBytes: number): (string | undefined)[] {
    const blobs = this.findBlobs(names);
    const wanted: Blob[] = [];
    let totalBytes = 0;
    for (const blob of uniqueBy(blobs, (each) => each?.id)) {
      if (!blob || blob.size > maxBytes || totalBytes + blob.size > MAX_TOTAL_BYTES) continue;
      totalBytes += blob.size;
      wanted.push(blob);
    }
    const texts = this.readBlobs(wanted.slice(0, MAX_BLOBS));
    return blobs.map((blob) => blob && texts.get(blob.id));
  }

  private findBlobs(names: string[]): (Blob | undefined)[] {
    if (names.length === 0) return [];
    // Git reads one name from each line, so a name with a line break is replaced by one that does not exist.
    const input = names.map((name) => `${/[\r\n]/.test(name) ? ':0:' : name}\n`).join('');
    const lines = this.run(['cat-file', '--batch-check'], input).toString().split('\n');
    return names.map((_, index) => {
      const [, id, size] = /^([0-9a-f]+) blob (\d+)$/.exec(lines[index] ?? '') ?? [];
      return id === undefined ? undefined : { id, size: Number(size) };
    });
  }

  private readBlobs(blobs: Blob[]): Map<string, string> {
    const texts = new Map<string, string>();
    if (blobs.length === 0) return texts;
    const output = this.run(['cat-file', '--batch'], blobs.map(({ id }) => `${id}\n`).join(''));
    let offset = 0;
    for (const { id, size } of blobs) {
      const start = output.indexOf('\n', offset) + 1;
      if (start === 0) break;
      const isPresent = output.toString('latin1', offset, start) === `${id} blob ${size}\n`;
      if (isPresent) texts.set(id, output.toString('utf8', start, start + size));
      offset = isPresent ? start + size + 1 : start;
    }
    return texts;
  }

  private run(args: string[], input?: string): Buffer {
    const timeoutMs = this.deadline - Date.now();
    const result = timeoutMs > 0 ? orUndefined(() => runGit(this.root, args, { input, timeoutMs })) : undefined;
    return result?.output ?? Buffer.alloc(0);
  }
}
