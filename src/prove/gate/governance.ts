import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Policy, tightenPolicy } from '../../base/config/policy.js';
import { readProjectConfig } from '../../base/config/project-config.js';
import { BriefedError, isBriefedError, orBriefedError } from '../../base/errors.js';
import { findGitDirs } from '../../base/git/git-dir.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { foldersDownTo, isInside } from '../../base/paths.js';
import type { Machine } from '../../loader/host.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { manifestItem } from '../../observe/sessions/manifest-item.js';
import type { ObservationItem, ObservationOf } from '../../observe/sessions/observation.js';
import { portablePath } from '../approval/checkouts.js';
import type { ManifestFile } from '../approval/format.js';
import type { ApprovalContext, JudgedFile } from '../approval/judge.js';
import type { ResolvedBases } from '../approval/manifest-paths.js';
import {
  asCheckoutManifest,
  type FoundManifest,
  type LockFolders,
  readManifests,
  type SignatureVerifier,
  verifyManifest,
} from '../approval/manifests.js';
import { isRenderingOf, sourceHash } from '../approval/renderings.js';
import { verifySignature } from '../approval/signature.js';
import { readApprovedSource, readApprovedSources } from '../approval/sources.js';
import { readTrust } from '../approval/trust.js';

interface GateEnvironment extends LockFolders {
  cwd: string;
  project: string;
  commonDir?: string;
  home: string;
  data: string;
  /** True when the hook was installed in an organisation's managed settings. */
  isManaged: boolean;
  /** True for a repository below the folder in which the session started. */
  isBelowSession?: boolean;
}

/** Whether HEAD is a branch other than the default one. `main` and `master` always count as default branches. */
function isOnBranch(files: HostFiles, { root, commonDir }: GateEnvironment): boolean {
  if (!commonDir) return false;
  const { gitDir } = findGitDirs(root, (path) => files.read(path));
  const branch = /^ref: refs\/heads\/(.+)/.exec(files.read(join(gitDir, 'HEAD')) ?? '')?.[1];
  const originHead = files.read(join(commonDir, 'refs/remotes/origin/HEAD')) ?? '';
  const defaultBranch = /^ref: refs\/remotes\/origin\/(.+)/.exec(originHead)?.[1];
  // With git's reftable format, the file HEAD always names the branch `.invalid`.
  return branch !== undefined && ![defaultBranch, 'main', 'master', '.invalid'].includes(branch);
}

/**
 * The strictest of the policies from the repository's root down to the starting folder. An invalid configuration is an
 * error here only if it might hide a policy.
 */
export function projectPolicy(
  files: HostFiles,
  { cwd, root }: { cwd: string; root: string },
): Partial<Policy> | undefined {
  const folders = new Set([root, ...foldersDownTo(cwd).filter((folder) => isInside(folder, root))]);
  const policies = [...folders].flatMap((folder) => {
    const { config, damaged, problem } = readProjectConfig(files, folder);
    if (problem && damaged.includes('policy')) throw new BriefedError('invalid-config', problem);
    return config.policy ?? [];
  });
  return policies.length > 0 ? policies.reduce((strictest, policy) => tightenPolicy(strictest, policy)) : undefined;
}

/** A signature that cannot be checked counts as invalid. */
const verifyWithoutThrowing: SignatureVerifier = (signed, trust, at) => {
  const result = orBriefedError(() => verifySignature(signed, trust, at));
  return isBriefedError(result) ? { fault: result.message.replace(/\.$/, '') } : result;
};

/** Reads a session's manifests, and verifies them for the time `at`. The returned `policy` is the project's own. */
export function loadApprovals(
  files: HostFiles,
  environment: GateEnvironment,
  at: string,
): { context: ApprovalContext; manifests: FoundManifest[]; policy?: Partial<Policy> } {
  const { root, home, managedDir, project, isManaged } = environment;
  const trust = readTrust(files, environment, isManaged);
  const manifests = readManifests(files, environment, project);
  const policy = projectPolicy(files, environment);
  const context = {
    approvals: manifests.map((manifest) => verifyManifest(manifest, trust, at, verifyWithoutThrowing)),
    policy: tightenPolicy(trust.policy, policy),
    bases: { root, home, managed: managedDir, ...resolveHomeLinks(home) },
    isBranch: isOnBranch(files, environment),
  };
  return { context, manifests, policy };
}

/** A manifest is spooled again after this long, in case a ledger has been lost or a collector added. */
const RESEND_AFTER_MS = 86_400_000;

/** The manifests and policy that apply to a session. Hooks cache this on disk, so it must be plain JSON. */
export interface Governance {
  /** When the signatures were checked, in milliseconds since 1970. */
  at: number;
  context: ApprovalContext;
  /** The fields of the session's `governed` observation. */
  record: Pick<ObservationOf<'governed'>, 'manifests' | 'managedDir' | 'isBranch' | 'policy'>;
}

interface ManifestSpool {
  name: string;
  add(items: ObservationItem[]): void;
}

/** A repository below the session's folder is another project, so its sources are not recorded. */
function manifestItemOf(found: FoundManifest, environment: GateEnvironment, bases: ResolvedBases): ObservationItem {
  const { data, root, home, managedDir, isBelowSession } = environment;
  const at = new Date().toISOString();
  if (isBelowSession) return manifestItem(asCheckoutManifest(found, portablePath(root, bases)), [], at);
  const sources = readApprovedSources(new HostFiles(diskHost), found, { root, home, managed: managedDir }, data);
  return manifestItem(found, sources, at);
}

function spoolOnce(item: ObservationItem, data: string, spool: ManifestSpool): void {
  const marker = join(data, 'cache', `${spool.name}-${item.id.slice(-32)}`);
  if (Date.now() - (statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0) < RESEND_AFTER_MS) return;
  spool.add([item]);
  mkdirSync(join(data, 'cache'), { recursive: true, mode: 0o700 });
  writeFileSync(marker, item.id);
}

/** Reads and verifies the manifests, and spools new ones for the ledger. */
export function loadGovernance({ host }: Machine, environment: GateEnvironment, spool: ManifestSpool): Governance {
  const { data, managedDir, isBelowSession } = environment;
  const at = Date.now();
  const { context, manifests, policy } = loadApprovals(new HostFiles(host), environment, new Date(at).toISOString());
  for (const each of manifests)
    if (each.scope === 'project' || !isBelowSession)
      spoolOnce(manifestItemOf(each, environment, context.bases), data, spool);
  const hashes = manifests.map(({ scope, text, signature }) => ({
    scope,
    sha256: sourceHash(text),
    signature: signature === undefined ? undefined : sourceHash(signature),
  }));
  const record = { manifests: hashes, managedDir, isBranch: context.isBranch || undefined, policy };
  return { at, context, record };
}

/** Whether a text in the transcript was made from the approved source, which must still be on disk. */
export function isRenderingOfFileOnDisk(entry: ManifestFile, { path, sha256 = '' }: JudgedFile, data: string): boolean {
  const source = readApprovedSource(new HostFiles(diskHost), path, entry, data);
  return source !== undefined && isRenderingOf(source.replaceAll('\r\n', '\n'), path, sha256);
}
