import { join, relative } from 'node:path';
import { unique, uniqueBy } from '../../../base/collections.js';
import { readTextFile } from '../../../base/disk.js';
import { findGitDirs } from '../../../base/git/git-dir.js';
import { withSlashes } from '../../../base/paths.js';
import type { HostFiles } from '../../../loader/host-files.js';
import { canonicalText, LOCK_NAME, MAX_LOCK_BYTES } from '../../approval/format.js';
import type { Approval } from '../../approval/judge.js';
import type { ManifestScope } from '../../approval/manifest-paths.js';
import { type FoundManifest, type LockFolders, lockPath } from '../../approval/manifests.js';
import { SignedManifestCopies, type SignedManifestCopy } from '../../approval/signed-manifests.js';
import { defaultBranches } from '../default-branches.js';
import { GitObjects } from './git-objects.js';

/** How many of the latest signatures in git are tried. Each takes two runs of `ssh-keygen`. */
const MAX_SIGNATURES = 20;
const GIT_BUDGET_MS = 8000;

export interface ManifestPlaces extends LockFolders {
  project: string;
  commonDir?: string;
  data: string;
}

function defaultBranchRefs(root: string): string[] {
  const branches = defaultBranches(findGitDirs(root, readTextFile).commonDir, readTextFile);
  return unique(branches).flatMap((branch) => [`refs/remotes/origin/${branch}`, `refs/heads/${branch}`]);
}

/** The latest commits that changed the manifest's signature, on the current branch and the default one. */
export function signatureCommits(git: GitObjects, lock = `.claude/${LOCK_NAME}`): { id: string; seconds: number }[] {
  const refs = ['HEAD', 'refs/remotes/origin/HEAD', ...defaultBranchRefs(git.root)];
  return git.commitsChanging(`${lock}.sig`, refs, MAX_SIGNATURES);
}

/** A cached result depends on the files that `files` was asked about, so a commit or a fetch then outdates it. */
function dependOnRefs(files: HostFiles, root: string): void {
  const { gitDir, commonDir } = findGitDirs(root, readTextFile);
  for (const name of ['packed-refs', 'shallow', 'reftable/tables.list', ...defaultBranchRefs(root)])
    files.stat(join(commonDir, name));
  files.stat(join(gitDir, 'logs/HEAD'));
}

function committedManifests(files: HostFiles, places: ManifestPlaces): SignedManifestCopy[] {
  const { root, commonDir } = places;
  if (!commonDir) return [];
  dependOnRefs(files, root);
  const git = new GitObjects(root, Date.now() + GIT_BUDGET_MS);
  const lock = withSlashes(relative(root, files.realPathSoFar(lockPath('project', places))));
  const commits = signatureCommits(git, lock);
  const names = commits.flatMap(({ id }) => [`${id}:${lock}`, `${id}:${lock}.sig`]);
  const texts = git.read(names, MAX_LOCK_BYTES);
  return commits.flatMap(({ seconds }, index) => {
    const [text, signature] = texts.slice(2 * index, 2 * index + 2);
    if (text === undefined || signature === undefined) return [];
    return [{ text: canonicalText(text), signature: canonicalText(signature), signedAt: seconds }];
  });
}

/**
 * A signature for the very manifest that is on disk comes first, and then the newest signature. A copy that this machine
 * has only used has no date, and comes last. The user's and the managed manifest go by their last use.
 */
function candidatesFor(
  files: HostFiles,
  scope: ManifestScope,
  places: ManifestPlaces,
  onDisk: FoundManifest | undefined,
): SignedManifestCopy[] {
  const copies = new SignedManifestCopies(places.data).list({ ...places, scope });
  if (scope !== 'project') return copies;
  const isOnDisk = ({ text }: SignedManifestCopy): number => Number(text === onDisk?.text);
  return [...committedManifests(files, places), ...copies].sort(
    (a, b) => isOnDisk(b) - isOnDisk(a) || (b.signedAt ?? 0) - (a.signedAt ?? 0),
  );
}

/** The last manifest of a scope that is validly signed today, for use when the one on disk authorises nothing. */
export function findLastSigned(
  files: HostFiles,
  scope: ManifestScope,
  places: ManifestPlaces,
  onDisk: FoundManifest | undefined,
  verify: (manifest: FoundManifest) => Approval,
): { manifest: FoundManifest; approval: Approval } | undefined {
  const names = { scope, project: scope === 'project' ? places.project : undefined, aliases: places.aliases };
  const candidates = uniqueBy(candidatesFor(files, scope, places, onDisk), ({ text, signature }) => text + signature);
  for (const { text, signature } of candidates) {
    if (text === onDisk?.text && signature === onDisk.signature) continue;
    const manifest = { ...names, text, signature };
    const approval = verify(manifest);
    if (approval.standing === 'signed') return { manifest, approval };
  }
  return undefined;
}
