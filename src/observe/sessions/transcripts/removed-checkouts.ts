import { existsSync, readdirSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { getOrCreate, unique, uniqueBy } from '../../../base/collections.js';
import { identifyProject, type ProjectIdentity } from '../../../base/git/project-identity.js';
import { runGit } from '../../../base/git/run.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { isSamePath } from '../../../base/paths.js';
import type { ObservationItem } from '../observation.js';
import type { RemovedCheckout } from './origin.js';

/** `possible` means that no known repository has a commit of the transcript, and that it may have been this one's. */
export type RepositoryMembership = 'certain' | 'possible' | 'none';

export type PlacedCheckout = RemovedCheckout & { root: string };

/** Returns the revisions that exist in the repository, or undefined when git cannot be run. */
function knownCommits(root: string, revisions: string[]): Set<string> | undefined {
  const input = revisions.map((revision) => `${revision.replace(/\s/g, '?')}^{commit}\n`).join('');
  const result = orUndefined(() => runGit(root, ['cat-file', '--batch-check=%(objecttype)'], { input }));
  if (!result?.ok) return undefined;
  const types = result.output.toString().split('\n');
  return new Set(revisions.filter((_, index) => types[index] === 'commit'));
}

/** The words of a path's last segment, each between hyphens. */
function lastNameOf(path: string): string {
  const name = path.split(/[\\/]/).findLast((segment) => segment && segment !== '.git') ?? '';
  return `-${name.toLowerCase().replace(/[\s._]/g, '-')}-`;
}

/** Whether a folder is named after the project, as `shop-review` is after `github.com/acme/shop`. */
function isNamedAfter(folder: string, { project, root }: ProjectIdentity): boolean {
  return [project, root].some((name) => lastNameOf(folder).includes(lastNameOf(name)));
}

function mainCheckoutsIn(folder: string): ProjectIdentity[] {
  const names = (isAbsolute(folder) && orUndefined(() => readdirSync(folder))) || [];
  const isMainCheckout = (path: string): boolean => existsSync(join(path, '.git', 'HEAD'));
  return names
    .map((name) => join(folder, name))
    .filter(isMainCheckout)
    .map(identifyProject);
}

/** The main checkouts that a folder is beside and is named after: `shop` for `shop-review` or `shop.worktrees/review`. */
function namesakesOf(root: string, checkoutsIn: (folder: string) => ProjectIdentity[]): ProjectIdentity[] {
  return [root, dirname(root)].flatMap((folder) =>
    checkoutsIn(dirname(folder)).filter((checkout) => isNamedAfter(folder, checkout)),
  );
}

/** Decides the checkouts whose commits are in another repository. That can be a clone of the same project. */
function decideByCommits(
  checkouts: PlacedCheckout[],
  place: ProjectIdentity,
  repositories: ProjectIdentity[],
): Map<PlacedCheckout, RepositoryMembership> {
  const decided = new Map<PlacedCheckout, RepositoryMembership>();
  for (const { project, root, commonDir } of uniqueBy(repositories, (each) => each.commonDir)) {
    const undecided = checkouts.filter((each) => !decided.has(each));
    if (undecided.length === 0 || !commonDir || isSamePath(commonDir, place.commonDir)) continue;
    const revisions = undecided.flatMap(({ commits }) => commits);
    const known = knownCommits(root, revisions);
    for (const checkout of undecided.filter(({ commits }) => commits.some((commit) => known?.has(commit))))
      decided.set(checkout, isSamePath(project, place.project) ? 'certain' : 'none');
  }
  return decided;
}

/**
 * Whether each removed checkout belonged to this repository, going by the commits that its transcript listed. Git drops
 * the commits of a deleted branch, so their absence alone does not rule a repository out. If no repository has them, a
 * worktree that is beside another project and is named after it is left to that project's audit.
 * @param otherFolders Where sessions have run on this machine. Their repositories are asked for the commits too, as are
 * those beside a removed checkout.
 */
export function membershipsOf(
  checkouts: PlacedCheckout[],
  place: ProjectIdentity,
  otherFolders: string[],
): RepositoryMembership[] {
  if (!place.commonDir || checkouts.length === 0) return checkouts.map(() => 'none');
  const refsOf = (branch?: string): string[] =>
    branch ? [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`] : [];
  const revisions = checkouts.flatMap(({ commits, branch }) => [...commits, ...refsOf(branch)]);
  const known = knownCommits(place.root, revisions);
  const hasAny = (some: string[]): boolean => some.some((revision) => known?.has(revision));
  const resemblesProject = ({ branch, root }: PlacedCheckout): boolean =>
    hasAny(refsOf(branch)) || isNamedAfter(root, place);
  const isUndecided = (each: PlacedCheckout): boolean =>
    !hasAny(each.commits) && (each.worktree === true || resemblesProject(each));

  const listings = new Map<string, ProjectIdentity[]>();
  const checkoutsIn = (folder: string): ProjectIdentity[] =>
    getOrCreate(listings, folder, () => mainCheckoutsIn(folder));
  const withCommits = checkouts.filter((each) => isUndecided(each) && each.commits.length > 0);
  const withSessions = withCommits.length > 0 ? unique(otherFolders).filter(existsSync).map(identifyProject) : [];
  const nearby = withCommits.flatMap(({ root }) => [...namesakesOf(root, checkoutsIn), ...checkoutsIn(dirname(root))]);
  const decided = decideByCommits(withCommits, place, [...withSessions, ...nearby]);

  const isLeftToNamesake = (checkout: PlacedCheckout): boolean => {
    if (!known || checkout.commits.length === 0 || resemblesProject(checkout)) return false;
    const namesakes = namesakesOf(checkout.root, checkoutsIn);
    return namesakes.length > 0 && !namesakes.some(({ project }) => isSamePath(project, place.project));
  };
  return checkouts.map((checkout) => {
    if (!isUndecided(checkout)) return hasAny(checkout.commits) ? 'certain' : 'none';
    return decided.get(checkout) ?? (isLeftToNamesake(checkout) ? 'none' : 'possible');
  });
}

/** Records a removed worktree of this repository under the project's name, since git may later delete its commits. */
export function assignRemovedWorktrees(
  place: ProjectIdentity | undefined,
  items: ObservationItem[],
): ObservationItem[] {
  return items.map((item) => {
    const { observation } = item;
    if (!place || observation.kind !== 'place' || !observation.removed?.worktree) return item;
    if (membershipsOf([{ ...observation.removed, root: observation.root }], place, [])[0] !== 'certain') return item;
    const { removed: _, ...rest } = observation;
    return { ...item, observation: { ...rest, project: place.project, aliases: place.aliases } };
  });
}
