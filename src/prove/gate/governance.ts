import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Policy, tightenPolicy } from '../../base/config/policy.js';
import { readProjectConfig } from '../../base/config/project-config.js';
import { BriefedError, isBriefedError, orBriefedError } from '../../base/errors.js';
import { findGitDirs } from '../../base/git/git-dir.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { orUndefined } from '../../base/or-undefined.js';
import { foldersDownTo, isInside } from '../../base/paths.js';
import type { Machine } from '../../loader/host.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { manifestItem } from '../../observe/sessions/manifest-item.js';
import type { ObservationItem, ObservationOf } from '../../observe/sessions/observation.js';
import { ApprovedCopies } from '../approval/approved-copies.js';
import { portablePath } from '../approval/checkouts.js';
import { MANIFEST_SCOPES, type ManifestFile } from '../approval/format.js';
import { type Approval, type ApprovalContext, authorises, type JudgedFile } from '../approval/judge.js';
import type { ResolvedBases } from '../approval/manifest-paths.js';
import {
  asCheckoutManifest,
  type FoundManifest,
  hasProjectLock,
  type LockFolders,
  readManifests,
  type SignatureVerifier,
  verifyManifest,
} from '../approval/manifests.js';
import { isRenderingOf, sourceHash } from '../approval/renderings.js';
import { latestRevocationTime } from '../approval/revocations.js';
import { verifySignature } from '../approval/signature.js';
import { SignedManifestCopies } from '../approval/signed-manifests.js';
import { readApprovedSource, readApprovedSources, storedFilesOf } from '../approval/sources.js';
import { managedTrustDir, readMachineConfig, readTrust } from '../approval/trust.js';
import { defaultBranches } from './default-branches.js';
import { findLastSigned } from './enforce/last-signed.js';
import { SignedSources } from './enforce/signed-sources.js';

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
  /** The mode in which the session's gate was installed, if it has a gate. */
  gateMode?: Policy['gate'];
}

/** Whether HEAD is a branch other than the default one. */
function isOnBranch(files: HostFiles, { root, commonDir }: GateEnvironment): boolean {
  if (!commonDir) return false;
  const { gitDir } = findGitDirs(root, (path) => files.read(path));
  const branch = /^ref: refs\/heads\/(.+)/.exec(files.read(join(gitDir, 'HEAD')) ?? '')?.[1];
  const defaults = defaultBranches(commonDir, (path) => files.read(path));
  // With git's reftable format, the file HEAD always names the branch `.invalid`.
  return branch !== undefined && ![...defaults, '.invalid'].includes(branch);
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

function isEnforcing({ gateMode }: GateEnvironment, policy: Policy): boolean {
  return gateMode !== undefined && tightenPolicy(policy, { gate: gateMode }).gate === 'enforce';
}

/**
 * Reads a session's manifests, and verifies them for the time `at`. Under `enforce`, the last signed manifest is added
 * where the one on disk authorises nothing. `manifests` and `context.approvals` have the same order. The returned
 * `policy` is the project's own.
 */
export function loadApprovals(
  files: HostFiles,
  environment: GateEnvironment,
  at: string,
): { context: ApprovalContext; manifests: FoundManifest[]; policy?: Partial<Policy> } {
  const { root, home, managedDir, project, isManaged } = environment;
  const trust = readTrust(files, environment, isManaged);
  const manifests = readManifests(files, environment, project);
  const policy = projectPolicy(files, environment);
  // A hook opens no ledger, so a revocation spares only the signatures that this machine's gate had used by then.
  const copies = latestRevocationTime(trust.revoked) ? new SignedManifestCopies(environment.data) : undefined;
  const verify = (manifest: FoundManifest): Approval =>
    verifyManifest(manifest, { ...trust, signaturesSeen: copies?.firstSeen(manifest) }, at, verifyWithoutThrowing);
  const context = {
    approvals: manifests.map(verify),
    policy: tightenPolicy(trust.policy, policy),
    bases: { root, home, managed: managedDir, ...resolveHomeLinks(home) },
    isBranch: isOnBranch(files, environment),
  };
  for (const scope of isEnforcing(environment, context.policy) ? MANIFEST_SCOPES : []) {
    if (context.approvals.some((each) => each.scope === scope && authorises(each, context.policy))) continue;
    const onDisk = manifests.find((each) => each.scope === scope);
    // A branch may be older than the project's manifest. The other two are missing only if their owner wants none.
    if (!onDisk && !(scope === 'project' && hasProjectLock(files, environment))) continue;
    const lastSigned = findLastSigned(files, scope, environment, onDisk, verify);
    if (!lastSigned) continue;
    const faultOnDisk = context.approvals.find((each) => each.scope === scope)?.fault ?? 'it does not exist';
    manifests.push(lastSigned.manifest);
    context.approvals.push({ ...lastSigned.approval, faultOnDisk });
  }
  return { context, manifests, policy };
}

/** A manifest is spooled again after this long, in case a ledger has been lost or a collector added. */
const RESEND_AFTER_MS = 86_400_000;

/** The manifests and policy that apply to a session. Hooks cache this on disk, so it must be plain JSON. */
export interface Governance {
  /** When the signatures were checked, in milliseconds since 1970. */
  at: number;
  context: ApprovalContext;
  /** How to get instructions approved, in the organisation's words. */
  approvalHelp?: string;
  /** The fields of the session's `governed` observation. */
  record: Pick<ObservationOf<'governed'>, 'manifests' | 'managedDir' | 'isBranch' | 'policy'>;
}

interface ManifestSpool {
  name: string;
  add(items: ObservationItem[]): void;
}

/** Keeps copies of a signed manifest's sources, for when they change. Returns the sources. */
function rememberSources(files: HostFiles, found: FoundManifest, environment: GateEnvironment): string[] {
  const { data, root, home, managedDir } = environment;
  const { sources, missing } = new SignedSources(data).collect(
    storedFilesOf(found, { root, home, managed: managedDir }),
  );
  // The cached result now depends on these copies, so the manifest is spooled again when one of them is found later.
  for (const { entry } of missing) files.stat(new ApprovedCopies(data).pathOf(entry.sha256));
  return sources;
}

/** A repository below the session's folder is another project, so its sources are not recorded. */
function manifestItemOf(
  found: FoundManifest,
  environment: GateEnvironment,
  bases: ResolvedBases,
  signedSources: string[] | undefined,
): ObservationItem {
  const { data, root, home, managedDir, isBelowSession } = environment;
  const at = new Date().toISOString();
  if (isBelowSession) return manifestItem(asCheckoutManifest(found, portablePath(root, bases)), [], at);
  const sources =
    signedSources ?? readApprovedSources(new HostFiles(diskHost), found, { root, home, managed: managedDir }, data);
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
  const files = new HostFiles(host);
  const { context, manifests, policy } = loadApprovals(files, environment, new Date(at).toISOString());
  for (const [index, manifest] of manifests.entries()) {
    if (manifest.scope !== 'project' && isBelowSession) continue;
    const isSigned = context.approvals[index]?.standing === 'signed';
    if (isSigned && environment.gateMode) orUndefined(() => new SignedManifestCopies(data).save(manifest));
    const isEnforced = isSigned && isEnforcing(environment, context.policy);
    const signedSources = isEnforced ? rememberSources(files, manifest, environment) : undefined;
    spoolOnce(manifestItemOf(manifest, environment, context.bases, signedSources), data, spool);
  }
  const hashes = manifests.map(({ scope, text, signature }) => ({
    scope,
    sha256: sourceHash(text),
    signature: signature === undefined ? undefined : sourceHash(signature),
  }));
  const record = { manifests: hashes, managedDir, isBranch: context.isBranch || undefined, policy };
  const approvalHelp = readMachineConfig(files, managedTrustDir(managedDir))?.approvalHelp;
  return { at, context, approvalHelp, record };
}

/** Whether a text in the transcript was made from the approved source, which must still be on disk. */
export function isRenderingOfFileOnDisk(entry: ManifestFile, { path, sha256 = '' }: JudgedFile, data: string): boolean {
  const source = readApprovedSource(new HostFiles(diskHost), path, entry, data);
  return source !== undefined && isRenderingOf(source.replaceAll('\r\n', '\n'), path, sha256);
}
