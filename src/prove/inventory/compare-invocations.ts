import { basename, dirname, join, parse, relative } from 'node:path';
import { getOrCreate, unique } from '../../base/collections.js';
import { isInside } from '../../base/paths.js';
import type { Machine } from '../../loader/host.js';
import { LaunchContext, type LaunchOptions } from '../../loader/launch-context.js';
import { MAX_FILE_BYTES } from '../../loader/limits.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import { committedVersions } from '../approval/committed-versions.js';
import { splitDefinition } from '../approval/definitions/texts.js';
import { textHash } from '../approval/renderings.js';
import type { InventoryDefinition } from './definitions.js';
import type { InvokedSkills } from './invoked-skills.js';
import { argumentNamesOf, isInvocationOf } from './skill-template.js';
import { isInvocationOfWorkflow } from './workflow-template.js';

export type ComparedInvocation = ObservationOf<'inventory'>['invocations'][number];

const FOLDER_LINE = /^Base directory for this skill: (.+)/;

/** Compares invoked skills with their files. A file's commits are searched only if the file on disk does not fit. */
class InvocationComparer {
  private readonly history = new Map<string, string[]>();

  constructor(
    private readonly context: LaunchContext,
    private readonly definitions: InventoryDefinition[],
    private readonly calls: InvokedSkills['calls'],
  ) {}

  compare(sha256: string, text: string): ComparedInvocation {
    const [folderLine = '', folder] = FOLDER_LINE.exec(text) ?? [];
    const paths = folder ? this.filesOfSkill(folder) : this.calledFiles();
    const matches = new Set<string>();
    const differs = new Set<string>();
    for (const versionsOf of [this.versionsOnDisk, this.versionsInGit]) {
      if (matches.size > 0) break;
      for (const path of paths) {
        const folders = [folder ?? dirname(path), this.context.cwd];
        for (const source of versionsOf(path)) {
          const { body, data } = splitDefinition(source);
          const names = argumentNamesOf(data);
          const fits = (args: string): boolean =>
            path.endsWith('.js')
              ? isInvocationOfWorkflow(text, source, args)
              : isInvocationOf(text.slice(folderLine.length), body, names, { args, folders });
          (this.argumentsFor(path, data.name).some(fits) ? matches : differs).add(textHash(body));
        }
      }
    }
    return { sha256, matches: [...matches], differs: [...differs] };
  }

  /** A worktree that has been removed has the same files as the checkout around it, or as one of its commits. */
  private filesOfSkill(folder: string): string[] {
    const path = join(folder, 'SKILL.md');
    const inCheckout = path.replace(/[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/, '');
    const { files } = this.context;
    if (files.isFile(path)) return [path];
    const called = this.calledFiles().filter((each) => basename(dirname(each)) === basename(folder));
    return unique([inCheckout, ...called]);
  }

  /** The text of a command does not name its file, so every command that the session called is tried. */
  private calledFiles(): string[] {
    const { cwd, root } = this.context;
    const called = [...this.calls.keys()].flatMap((name) => {
      const known = this.definitions.filter(({ kind, names }) => kind !== 'agent' && names?.includes(name));
      if (known.length > 0) return known.map(({ path }) => path);
      return [cwd, root].flatMap((folder) => [
        `${join(folder, '.claude', 'commands', ...name.split(':'))}.md`,
        join(folder, '.claude', 'workflows', `${name}.js`),
      ]);
    });
    return unique(called);
  }

  /** The arguments of the calls that may have meant this file. An agent's `skills` are loaded without any. */
  private argumentsFor(path: string, writtenName: unknown): string[] {
    const names = this.definitions.find((each) => each.path === path)?.names ?? [];
    const ownName = /^skill\.md$/i.test(basename(path)) ? basename(dirname(path)) : parse(path).name;
    const isMeant = (name: string): boolean =>
      names.includes(name) || [ownName, writtenName].includes(name.split(':').at(-1));
    return ['', ...[...this.calls].flatMap(([name, args]) => (isMeant(name) ? [...args] : []))];
  }

  private versionsOnDisk = (path: string): string[] => {
    const { files } = this.context;
    const source = (files.stat(path)?.size ?? 0) > MAX_FILE_BYTES ? undefined : files.read(path);
    return source === undefined ? [] : [source];
  };

  private versionsInGit = (path: string): string[] => {
    const { root, repository, files } = this.context;
    const real = files.realPathSoFar(path);
    if (!repository || !isInside(real, root)) return [];
    return getOrCreate(this.history, real, () => [...committedVersions(root, relative(root, real))]);
  };
}

/** For each text, the hashes of the bodies that it can have been made from, and of those that it cannot. */
export function compareInvocations(
  machine: Machine,
  options: LaunchOptions,
  definitions: InventoryDefinition[],
  { texts, calls }: InvokedSkills,
): ComparedInvocation[] {
  const comparer = new InvocationComparer(new LaunchContext(machine, options), definitions, calls);
  return [...texts].map(([sha256, text]) => comparer.compare(sha256, text));
}
