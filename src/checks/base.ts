import { join } from 'node:path';
import { BriefedError } from '../config/errors.js';
import type { ProjectConfig } from '../config/schema.js';
import { revisionHost } from '../hosts/git.js';
import { overlay } from '../hosts/overlay.js';
import { Files } from '../loader/files.js';
import type { Host } from '../loader/host.js';
import { totalTokens } from '../loader/model.js';
import { foldersDownTo } from '../loader/paths.js';
import { CHECKS } from './all.js';
import { asFindings, type Found } from './findings.js';
import { ignoredIn } from './ignores.js';
import { Project } from './project.js';
import { renamesBetween } from './renames.js';
import type { BaseComparison } from './result.js';

function without(host: Host, paths: string[]): Host {
  return overlay(host, new Map(paths.map((path) => [path, undefined])));
}

/** The revision, made fit to start in: the starting folder is there, and its own configuration is not. */
function startable(host: Host, { cwd, root }: { cwd: string; root: string }): Host {
  const notFolders = foldersDownTo(cwd).filter((folder) => host.lstat(folder)?.kind !== 'directory');
  const withStart =
    notFolders.length > 0 ? overlay(without(host, notFolders), new Map([[join(cwd, '.gitkeep'), '']])) : host;
  const files = new Files(withStart);
  const configs = [cwd, root].flatMap((folder) => files.realPath(join(folder, '.claude', 'briefed.json')) ?? []);
  return configs.length > 0 ? without(withStart, configs) : withStart;
}

/** A project's earlier files, judged with today's configuration. */
class EarlierProject extends Project {
  override readonly config: ProjectConfig;
  override readonly configPath: string;

  constructor(today: Project, host: Host) {
    const { context } = today.model;
    super({ ...today.machine, host: startable(host, context) }, { ...today.options, cwd: context.cwd });
    this.config = today.config;
    this.configPath = today.configPath;
  }
}

/** The fingerprints of the earlier findings, under the names that their files have today. */
function knownFingerprints(earlier: Project, today: Project): Set<string> {
  const renames = renamesBetween(earlier, today);
  const isIgnored = ignoredIn(earlier);
  const problems = CHECKS.flatMap((check) => [...check(earlier)])
    .filter((problem) => !isIgnored(problem))
    .map((problem) => ({ ...problem, path: renames.get(problem.path) ?? problem.path }));
  return new Set(asFindings(earlier, problems).map(({ finding }) => finding.fingerprint));
}

/** The loader passes over a file that it cannot read. In the base that would count as growth. */
function assertRead(earlier: Project, today: Project): void {
  for (const [path, cause] of earlier.model.context.files.unreadable) {
    if (!today.model.context.files.unreadable.has(path))
      throw new BriefedError(`${today.show(path)} cannot be read in the base revision. ${cause}`);
  }
}

function launchOf({ model }: Project): BaseComparison['entered'] {
  return model.atLaunch().map(({ file: { path, tokens } }) => ({ path, tokens }));
}

/** Keeps the findings that the revision `ref` did not have, and says how the launch has changed since. */
export function compareWithBase(
  project: Project,
  found: Found[],
  ref: string,
): { found: Found[]; base: BaseComparison } {
  const { host, commit, isIgnored } = revisionHost(project.machine.host, project.model.context.root, ref);
  const earlier = new EarlierProject(project, host);
  const known = found.length > 0 ? knownFingerprints(earlier, project) : new Set();
  const fresh = found.filter(({ finding }) => !known.has(finding.fingerprint) && !isIgnored(finding.path));
  const [then, now] = [launchOf(earlier), launchOf(project)];
  assertRead(earlier, project);
  return {
    found: fresh,
    base: {
      ref,
      commit,
      entered: now.filter(({ path }) => !then.some((file) => file.path === path)),
      left: then.filter(({ path }) => !now.some((file) => file.path === path)),
      tokens: { launch: totalTokens(then), growth: totalTokens(now) - totalTokens(then) },
      known: found.length - fresh.length,
    },
  };
}
