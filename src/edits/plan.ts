import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { sync as writeAtomically } from 'write-file-atomic';
import { Project } from '../checks/project.js';
import { BriefedError, causeOf } from '../config/errors.js';
import { overlay } from '../hosts/overlay.js';
import { isInside, withSlashes } from '../loader/paths.js';

/** One file before and after. No `before` means that it is new, and no `after` that it is renamed away. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
  renamedFrom?: string;
}

/** Changes to a project's files, held in memory, so that the model can judge them before anything is written. */
export class Plan {
  private preview: Project | undefined;

  constructor(
    private readonly original: Project,
    private readonly byPath: ReadonlyMap<string, Change> = new Map(),
  ) {}

  get changes(): Change[] {
    return [...this.byPath.values()].filter(({ before, after }) => before !== after);
  }

  /** The project as it would be. */
  get project(): Project {
    const { machine, options } = this.original;
    const texts = new Map(this.changes.map(({ path, after }) => [path, after]));
    this.preview ??= texts.size
      ? new Project({ ...machine, host: overlay(machine.host, texts) }, options)
      : this.original;
    return this.preview;
  }

  /** A plan that also gives a file, new or not, this text. A link is followed. */
  with(path: string, text: string): Plan {
    return this.plus({ ...this.changeOf(path), after: text });
  }

  /** A plan that also moves a file, with its text as planned, to a name that is free. */
  withRename(from: string, to: string): Plan {
    const change = this.changeOf(from);
    return this.plus(
      { ...change, after: undefined },
      { path: this.writable(to), after: change.after, renamedFrom: change.path },
    );
  }

  /** The changes as a unified diff, with paths from the repository's root. */
  diff(): string {
    const name = (path: string): string => withSlashes(relative(this.original.model.context.root, path));
    const patches = this.changes.map(({ path, before, after }) => {
      const [from, to] = [
        before === undefined ? '/dev/null' : `a/${name(path)}`,
        after === undefined ? '/dev/null' : `b/${name(path)}`,
      ];
      return createTwoFilesPatch(from, to, before ?? '', after ?? '', undefined, undefined, {
        context: 3,
        headerOptions: FILE_HEADERS_ONLY,
      });
    });
    return patches.join('');
  }

  /** Writes each file atomically. New files come first, so that text which moves is never only in memory. */
  write(): void {
    const { show, machine } = this.original;
    const changes = this.changes.toSorted((a, b) => Number(a.before !== undefined) - Number(b.before !== undefined));
    const attempt = (path: string, action: () => void): void => {
      try {
        action();
      } catch (error) {
        throw error instanceof BriefedError
          ? error
          : new BriefedError(`${show(path)} cannot be written (${causeOf(error)}).`);
      }
    };
    for (const { path, before, renamedFrom } of changes) {
      attempt(path, () => {
        const same =
          before === undefined
            ? renamedFrom || !machine.host.lstat(path)
            : readFileSync(path).equals(Buffer.from(before));
        if (!same)
          throw new BriefedError(`${show(path)} has just changed, so nothing was written. Run the command again.`);
      });
    }
    for (const { path, after, renamedFrom } of changes) {
      if (after === undefined) continue;
      attempt(path, () => {
        mkdirSync(dirname(path), { recursive: true });
        if (renamedFrom) renameSync(renamedFrom, path);
        writeAtomically(path, after);
      });
    }
  }

  private plus(...changes: Change[]): Plan {
    return new Plan(
      this.original,
      new Map([...this.byPath, ...changes.map((change) => [change.path, change] as const)]),
    );
  }

  private changeOf(written: string): Change {
    const path = this.writable(written);
    const before = this.original.model.context.files.read(path);
    if (before && /[\0\uFFFD]/.test(before))
      throw new BriefedError(
        `${this.original.show(path)} is not plain UTF-8, and an edit would damage it. Save it as UTF-8 first.`,
      );
    return this.byPath.get(path) ?? { path, before, after: before };
  }

  private writable(path: string): string {
    const { files, root } = this.original.model.context;
    const real = files.realPathSoFar(path);
    if (isInside(real, root) && !files.isLink(real) && !isInside(real, join(root, '.git'))) return real;
    throw new BriefedError(
      `${this.original.show(path)} leads outside the repository's files, where briefed writes nothing.`,
    );
  }
}
