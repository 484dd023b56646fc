import { dirname, join, sep } from 'node:path';
import { getOrCreate, uniqueBy } from '../base/collections.js';
import { findProjectConfig, type ProjectConfigFile } from '../base/config/project-config.js';
import type { ProjectConfig } from '../base/config/project-schema.js';
import { BriefedError } from '../base/errors.js';
import { isInside, isSamePath, shortPath } from '../base/paths.js';
import { estimateTokens } from '../base/tokens/estimate.js';
import { breakdownOf, type ContextBreakdown } from '../loader/context/breakdown.js';
import { totalTokens } from '../loader/context/entry.js';
import { type Definition, skillsIn } from '../loader/definitions.js';
import { isGitIgnored } from '../loader/gitignore.js';
import type { Machine } from '../loader/host.js';
import { HostFiles } from '../loader/host-files.js';
import { asFreshClone } from '../loader/hosts/fresh-clone.js';
import { withInstalledVersion } from '../loader/hosts/installed-version.js';
import { type LaunchContext, type LaunchOptions, startingFolder } from '../loader/launch-context.js';
import { type LoadedInstruction, Loader } from '../loader/loader.js';
import type { WaitingFile } from '../loader/types.js';
import type { LaunchText } from './check-types.js';
import type { Problem } from './finding.js';

export interface ProjectOptions extends LaunchOptions {
  /** Also check this machine's user files, the files of parent folders, and auto memory. */
  personal?: boolean;
}

/** An instruction file. `waiting` is set when it loads on demand, and absent when it loads at launch. */
export interface CheckedFile extends LoadedInstruction {
  waiting?: WaitingFile;
}

/** A check reads the project and yields its problems. It prints nothing, and reads files only through the project. */
export type Check = (project: Project) => Iterable<Problem>;

const DEPENDENCY_FOLDER = /^(?:node_modules|vendor|third[-_]party|site-packages|bower_components|Pods|\.venv)$/;
const SAMPLE_FOLDER =
  /^[._]*(?:.*[-_])?(?:templates?|boilerplates?|scaffolds?|skeletons?|starters?|fixtures?|testdata|examples?|samples?|stubs?)_*$/i;

/** What the checks look at: the loader's prediction, briefed's configuration, and the project's files. */
export class Project {
  readonly options: ProjectOptions;
  readonly loader: Loader;
  readonly context: LaunchContext;
  readonly files: HostFiles;
  readonly config: ProjectConfig;
  readonly configFile: ProjectConfigFile;
  private checkedFiles: CheckedFile[] | undefined;
  private readonly namesByFolder = new Map<string, string[]>();

  /** `configFile` replaces the project's own configuration. */
  constructor(
    readonly machine: Machine,
    options: ProjectOptions,
    configFile?: ProjectConfigFile,
  ) {
    // Without `personal`, the result must be the same on every machine.
    this.options = options.personal ? withInstalledVersion(machine, options) : options;
    const machineFiles = new HostFiles(machine.host);
    const cwd = startingFolder(machineFiles, options.cwd);
    this.loader = new Loader(options.personal ? machine : asFreshClone(machine, cwd), { ...this.options, cwd });
    this.context = this.loader.context;
    this.files = this.context.files;
    // The configuration may be a link that leads out of the repository. The hooks follow such a link, so this does too.
    this.configFile = configFile ?? findProjectConfig(machineFiles, cwd, this.context.root, this.show);
    if (this.configFile.problem) throw new BriefedError('invalid-config', this.configFile.problem);
    this.config = this.configFile.config;
  }

  /** Each instruction file once: the launch in order, then the waiting files. Omits dependencies and managed files. */
  instructions(): CheckedFile[] {
    if (this.checkedFiles) return this.checkedFiles;
    const waiting = this.loader.scan().waiting.filter(({ file }) => !file.ignored && !this.isInDependency(file.base));
    const all = [...this.loader.atLaunch(), ...waiting.map(({ node, file }) => ({ node, file, waiting: file }))];
    const unmanaged = all.filter(({ file }) => file.scope !== 'Managed');
    this.checkedFiles = uniqueBy(unmanaged, ({ node }) => node.realPath);
    return this.checkedFiles;
  }

  /** The instruction file that a path leads to, through any symbolic links. */
  instructionAt(path: string): CheckedFile | undefined {
    const real = this.realPath(path);
    return this.instructions().find(({ node }) => isSamePath(node.realPath, real));
  }

  /** The skills and commands of the launch, then the waiting skills. Omits dependencies and managed skills. */
  skills(): Definition[] {
    const { nestedProjects } = this.loader.scan();
    const nested = nestedProjects
      .filter(({ path, ignored }) => !ignored && !this.isInDependency(path))
      .flatMap(({ path }) => skillsIn(this.context, { folder: join(path, '.claude'), scope: 'Project' }));
    return [...this.loader.skills(), ...nested].filter(({ scope }) => scope !== 'Managed');
  }

  readonly show = (path: string): string => shortPath(path, this.context);

  /** The text of a file, or an empty string when it cannot be read. */
  read(path: string): string {
    return this.files.read(path) ?? '';
  }

  /** Resolves symbolic links. A path that does not exist is returned unchanged. */
  realPath(path: string): string {
    return this.files.realPath(path) ?? path;
  }

  tokens(text: string): number {
    return estimateTokens(text, this.context.limits.tokenizer);
  }

  tokensInFile(path: string): number {
    return this.tokens(this.read(path));
  }

  /** The tokens of the instruction files that load at launch. */
  launchFileTokens(): number {
    return totalTokens(this.loader.atLaunch().map(({ file }) => file));
  }

  /** The launch's total, which every budget limits. */
  launchTokens(): number {
    return totalTokens(this.loader.contextAtLaunch());
  }

  launchTexts(): LaunchText[] {
    return this.loader
      .contextAtLaunch()
      .flatMap(({ kind, name, path, tokens }) => (path && tokens !== null ? [{ kind, name, path, tokens }] : []));
  }

  launchBreakdown(): ContextBreakdown {
    return breakdownOf(this.loader.contextAtLaunch(), this.context.limits);
  }

  loadsAtLaunch(path: string): boolean {
    const real = this.realPath(path);
    return this.loader.launch.nodes.some(({ realPath }) => isSamePath(realPath, real));
  }

  isGitIgnored(path: string): boolean {
    return isInside(path, this.context.root) && isGitIgnored(this.files, this.context.root, path);
  }

  /** Whether a folder is, or is inside, a folder of third-party code. */
  isInDependency(folder: string): boolean {
    return this.namesBelowStart(folder).some((name) => DEPENDENCY_FOLDER.test(name));
  }

  /** Whether a file is in a template, fixture or example, whose instructions are meant for another project. */
  isSample(path: string): boolean {
    return this.namesBelowStart(dirname(path)).some((name) => SAMPLE_FOLDER.test(name));
  }

  /** Whether a file is in a template or fixture. Unlike an example, these may name files that they do not have. */
  isTemplate(path: string): boolean {
    const names = this.namesBelowStart(dirname(path));
    return names.some((name) => SAMPLE_FOLDER.test(name) && !/example|sample/i.test(name));
  }

  /** The names of the folders from below the starting folder down to `folder`. Empty if it is not below. */
  namesBelowStart(folder: string): readonly string[] {
    const { cwd } = this.context;
    return getOrCreate(this.namesByFolder, folder, () =>
      isInside(folder, cwd) ? folder.slice(cwd.length).split(sep).filter(Boolean) : [],
    );
  }
}
