import { existsSync } from 'node:fs';
import { unique, uniqueBy } from '../../../base/collections.js';
import { identifyProject, type ProjectIdentity } from '../../../base/git/project-identity.js';
import { runGit } from '../../../base/git/run.js';
import { orUndefined } from '../../../base/or-undefined.js';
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

/** Decides the `possible` checkouts whose commits are in another repository. That can be a clone of the same project. */
function resolveByOtherRepositories(
  memberships: Map<PlacedCheckout, RepositoryMembership>,
  place: ProjectIdentity,
  folders: string[],
): void {
  const undecided = (): PlacedCheckout[] =>
    [...memberships.keys()].filter((each) => memberships.get(each) === 'possible' && each.commits.length > 0);
  if (undecided().length === 0) return;
  const repositories = unique(folders).filter(existsSync).map(identifyProject);
  for (const { project, root, commonDir } of uniqueBy(repositories, (each) => each.commonDir)) {
    const checkouts = undecided();
    if (checkouts.length === 0 || !commonDir || commonDir === place.commonDir) continue;
    const known = knownCommits(
      root,
      checkouts.flatMap(({ commits }) => commits),
    );
    for (const checkout of checkouts.filter(({ commits }) => commits.some((commit) => known?.has(commit))))
      memberships.set(checkout, project === place.project ? 'certain' : 'none');
  }
}

/**
 * Whether each removed checkout belonged to this repository, going by the commits that its transcript listed. Git drops
 * the commits of a deleted branch, so their absence alone does not rule a repository out.
 * @param otherFolders Where sessions have run on this machine. Their repositories are asked for the commits too.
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
  const membershipOf = ({ commits, branch, worktree, root }: PlacedCheckout): RepositoryMembership => {
    if (hasAny(commits)) return 'certain';
    return worktree || hasAny(refsOf(branch)) || isNamedAfter(root, place) ? 'possible' : 'none';
  };
  const memberships = new Map(checkouts.map((checkout) => [checkout, membershipOf(checkout)]));
  resolveByOtherRepositories(memberships, place, otherFolders);
  return [...memberships.values()];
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
