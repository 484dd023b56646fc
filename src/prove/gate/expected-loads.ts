import { basename, dirname, join } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import { foldersDownTo, isInside, normalPath } from '../../base/paths.js';
import { realWritePath } from '../../keep/forbid/disk.js';
import { isTriggeredBy } from '../../keep/rule.js';
import type { Machine } from '../../loader/host.js';
import { type HookProject, loaderBundle } from '../../observe/sessions/hook-project.js';
import type { PathSpeller } from '../../observe/sessions/path-speller.js';
import type { JudgedFile } from '../approval/judge.js';
import type { ExpectedFile } from './inventory.js';
import type * as LoaderExports from './loader-exports.js';
import { MAX_TRIGGERS } from './triggers.js';

export type TriggeredFile = ExpectedFile & { trigger?: string };

export function fileVersionKey({ path, sha256, sourceSha256 }: JudgedFile): string {
  return `${sourceSha256 ?? sha256} ${path}`;
}

/** Predicts what Claude Code is about to load, whether or not it is approved. */
export class ExpectedLoads {
  private readonly sourceReaders: (() => Record<string, string>)[] = [];
  /** The launch and the triggers depend on many of the same files, which one event checks only once. */
  private readonly signatures = new Map<string, string>();

  /** @param projects The session's starting folder, and any worktree that it entered. Both can supply instructions. */
  constructor(
    private readonly projects: HookProject[],
    private readonly data: string,
    private readonly speller: PathSpeller,
  ) {}

  /** The launch files, the definitions and the settings that affect loading, as they are on disk now. */
  atLaunch(): ExpectedFile[] {
    const { projects, data } = this;
    return projects.flatMap((project) =>
      this.inventory(project, ['launch', data], (loader, machine) =>
        loader.launchInventory(machine, project.options, data),
      ),
    );
  }

  /** The version and hash of each installed plugin. */
  plugins(): ExpectedFile[] {
    return this.projects.flatMap((project) =>
      this.inventory(project, ['plugins'], (loader, machine) => loader.pluginInventory(machine, project.options)),
    );
  }

  private inventory<Head>(
    project: HookProject,
    keyParts: string[],
    take: (loader: typeof LoaderExports, machine: Machine) => { head: Head; body: Record<string, string> },
  ): Head {
    const compute = (machine: Machine) => take(loaderBundle<typeof LoaderExports>(), machine);
    const { head, body } = project.cached(keyParts, compute, undefined, this.signatures);
    this.sourceReaders.push(body);
    return head;
  }

  triggeredBy(paths: string[]): TriggeredFile[] {
    if (paths.length > MAX_TRIGGERS)
      throw new BriefedError('limit-exceeded', `the prompt or call names more than ${MAX_TRIGGERS} files`);
    return this.projects.flatMap((project) => this.triggeredInProject(project, paths));
  }

  /**
   * The disk's spelling of a path, and the written one below the project's folder. Both count, because Claude Code's
   * excludes are case-sensitive: a file that `vendor/` excludes still loads for a Read in `VENDOR/`.
   */
  private spellingsOf(path: string, { cwd }: HookProject): string[] {
    const onDisk = this.speller.file(path);
    if (onDisk === path) return [path];
    const written = normalPath(path);
    const start = foldersDownTo(written).find((folder) => this.speller.file(folder) === cwd);
    return start === undefined ? [onDisk] : [onDisk, join(cwd, written.slice(start.length))];
  }

  /** Gives a file the path that it will have when it is read from the transcript. */
  private asRecorded(file: ExpectedFile, trigger: string): TriggeredFile {
    const { speller } = this;
    speller.addTrigger(trigger);
    const { path, parent, lineage } = file;
    return {
      ...file,
      path: speller.instructionFile(path),
      parent: parent && speller.instructionFile(parent),
      lineage: lineage?.map((each) => speller.instructionFile(each)),
      trigger: speller.file(trigger),
    };
  }

  /** Claude Code matches a path as written, or by its real folder. Either may be outside the starting folder. */
  private triggeredInProject(project: HookProject, paths: string[]): TriggeredFile[] {
    const spellings = paths.flatMap((path) => this.spellingsOf(path, project));
    const triggers = spellings.flatMap((path) =>
      isInside(path, project.cwd) ? [path] : [path, join(realWritePath(dirname(path)), basename(path))],
    );
    const triggered = new Map<string, TriggeredFile>();
    for (const [folder, inFolder] of groupBy(new Set(triggers), (trigger) => project.instructionFolderOf(trigger))) {
      const head = this.inventory(project, ['reachable', folder], (loader, machine) =>
        loader.onDemandInventory(machine, project.options, folder),
      );
      for (const trigger of inFolder) {
        const isTriggered = isTriggeredBy(project.cwd, trigger);
        // Reading an instruction file does not load it, so the model can review it. Reading a skill does list it.
        for (const { file, rule } of head)
          if (!rule || (file.path !== trigger && isTriggered(rule)))
            triggered.set(
              [fileVersionKey(file), file.scope, file.reason, file.lineage].join(),
              this.asRecorded(file, trigger),
            );
      }
    }
    return [...triggered.values()];
  }

  /** The source of a file that this object has predicted. */
  sourceOf = (sha256: string): string | undefined => this.sourceReaders.map((body) => body()[sha256]).find(Boolean);
}
