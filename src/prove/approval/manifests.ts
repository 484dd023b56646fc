import { hash } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { canonicalProject } from '../../base/git/remote.js';
import { isSamePath } from '../../base/paths.js';
import type { HostFiles } from '../../loader/host-files.js';
import { LOCK_NAME, MANIFEST_SCOPES, parseManifest, readLockText } from './format.js';
import type { Approval } from './judge.js';
import { type ManifestScope, projectFieldOf, signatureNamespace } from './manifest-paths.js';
import { type SignatureCheck, type SignedText, verifySignature } from './signature.js';
import { isRetired, managedTrustDir, type Trust } from './trust.js';

/** A manifest's text and signature in canonical form. `project` is the project in which it was found. */
export interface FoundManifest {
  scope: ManifestScope;
  project?: string;
  /** Other spellings of the project's name. A manifest that was made for one of them is valid. */
  aliases?: string[];
  text: string;
  signature?: string;
}

export interface LockFolders {
  root: string;
  claudeDir: string;
  managedDir: string;
  aliases?: string[];
}

/** The path of a scope's manifest. Its signature has the same path with `.sig` added. */
export function lockPath(scope: ManifestScope, { root, claudeDir, managedDir }: LockFolders): string {
  const folders = { project: join(root, '.claude'), user: claudeDir, managed: managedTrustDir(managedDir) };
  return join(folders[scope], LOCK_NAME);
}

/** False in the home folder, where the project's manifest would be the user's. `root` is always a real path. */
export function hasProjectLock(files: HostFiles, { root, claudeDir }: LockFolders): boolean {
  return !isSamePath(join(root, '.claude'), join(files.realPathSoFar(dirname(claudeDir)), basename(claudeDir)));
}

/** Reads the project's, the user's and the managed manifest, where they exist. */
export function readManifests(files: HostFiles, folders: LockFolders, project: string): FoundManifest[] {
  return MANIFEST_SCOPES.flatMap((scope): FoundManifest[] => {
    if (scope === 'project' && !hasProjectLock(files, folders)) return [];
    const path = lockPath(scope, folders);
    const text = readLockText(files, path);
    if (text === undefined) return [];
    const signature = readLockText(files, `${path}.sig`);
    return [{ scope, project: scope === 'project' ? project : undefined, aliases: folders.aliases, text, signature }];
  });
}

/** The project name to verify a manifest for: the one written in it, if that is a spelling of this project's name. */
export function projectNameToVerify(
  written: string | undefined,
  { project, aliases = [] }: Pick<FoundManifest, 'project' | 'aliases'>,
): string | undefined {
  if (written === undefined || project === undefined) return project;
  return [project, ...aliases].map(canonicalProject).includes(canonicalProject(written)) ? written : project;
}

/** Labels the manifest of a repository below a session with its signed name. Sessions record no aliases for it. */
export function asCheckoutManifest(found: FoundManifest, checkout: string): FoundManifest & { checkout: string } {
  const manifest = parseManifest(found.text);
  const written = typeof manifest === 'string' ? undefined : manifest.project;
  return { ...found, project: projectNameToVerify(written, found), checkout };
}

export type SignatureVerifier = (signed: SignedText, trust: Trust, at: string) => SignatureCheck;

/** Decides whether a manifest authorises anything at the time `at`. */
export function verifyManifest(
  { scope, text, signature, ...names }: FoundManifest,
  trust: Trust,
  at: string,
  verify: SignatureVerifier = verifySignature,
): Approval {
  const sha256 = hash('sha256', text);
  const manifest = parseManifest(text);
  if (typeof manifest === 'string') return { scope, sha256, files: [], standing: 'void', fault: manifest };
  const common = { scope, sha256, files: manifest.files };
  const project = projectNameToVerify(manifest.project, names);
  const expected = projectFieldOf(project);
  if (manifest.scope !== scope || manifest.project !== expected) {
    const madeFor = manifest.project ?? `the ${manifest.scope} scope`;
    const fault = `it was made for ${madeFor}, not for ${expected ?? `the ${scope} scope`}`;
    return { ...common, standing: 'void', fault };
  }
  if (isRetired(trust, sha256, at)) return { ...common, standing: 'void', fault: 'it is retired' };
  if (signature === undefined) return { ...common, standing: 'unsigned', fault: 'it is not signed' };
  const verified = verify({ text, signature, namespace: signatureNamespace(scope, project) }, trust, at);
  return { ...common, standing: 'signer' in verified ? 'signed' : 'unsigned', ...verified };
}
