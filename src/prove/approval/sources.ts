import { isAbsolute, join, relative } from 'node:path';
import type { HostFiles } from '../../loader/host-files.js';
import { MAX_FILE_BYTES } from '../../loader/limits.js';
import { parseSettings } from '../../loader/settings/read.js';
import { committedVersions } from './committed-versions.js';
import { isHashOnly } from './definitions/kinds.js';
import { firstReleaseSettingsSource, loadingSettingsOf } from './definitions/settings.js';
import { entriesInText, type ManifestFile } from './format.js';
import type { ManifestBases, ManifestScope } from './manifest-paths.js';
import type { FoundManifest } from './manifests.js';
import { sourceHash } from './renderings.js';

const PARENT_SEGMENT = /(?:^|[\\/])\.\.(?:[\\/]|$)/;

/** The inverse of `manifestPathOf`, on the machine where the manifest was found. */
export function resolveManifestPath(
  scope: ManifestScope,
  name: string,
  { root, home, managed }: Required<ManifestBases>,
): string {
  if (name.startsWith('<') || (scope !== 'project' && isAbsolute(name))) return name;
  return scope === 'user' ? join(home, name.slice(2)) : join(scope === 'project' ? root : managed, name);
}

/** The part of a file that has an entry's hash: the whole text, or for settings the keys that affect loading. */
export function sourceWithHash(
  files: HostFiles,
  { path, kind, text, sha256 }: Record<'path' | 'kind' | 'text' | 'sha256', string>,
  data: string,
): string | undefined {
  const settings = kind === 'settings' && loadingSettingsOf(files, parseSettings('project', path, text), data);
  const sources = settings ? settings.flatMap(({ source }) => [source, firstReleaseSettingsSource(source)]) : [text];
  return sources.find((source) => sourceHash(source) === sha256);
}

/** Reads an entry's source only if it still has the approved hash, so a manifest cannot expose any other file. */
export function readApprovedSource(
  files: HostFiles,
  path: string,
  { kind, sha256 }: ManifestFile,
  data: string,
): string | undefined {
  const text = (files.stat(path)?.size ?? 0) > MAX_FILE_BYTES ? undefined : files.read(path);
  return text === undefined ? undefined : sourceWithHash(files, { path, kind, text, sha256 }, data);
}

/** Finds the source with this hash among the committed versions of a file. */
export function committedSource(
  files: HostFiles,
  root: string,
  path: string,
  { kind, sha256 }: Pick<ManifestFile, 'kind' | 'sha256'>,
  data: string,
): string | undefined {
  for (const text of committedVersions(root, relative(root, path))) {
    const source = sourceWithHash(files, { path, kind, text, sha256 }, data);
    if (source !== undefined) return source.replaceAll('\r\n', '\n');
  }
  return undefined;
}

/** The files whose sources may be stored. Anyone can write a manifest, so paths with `..` are skipped. */
export function storedFilesOf(
  { scope, text }: FoundManifest,
  bases: Required<ManifestBases>,
): { path: string; entry: ManifestFile }[] {
  return entriesInText(text)
    .filter(({ path, kind }) => !PARENT_SEGMENT.test(path) && !isHashOnly(kind))
    .map((entry) => ({ path: resolveManifestPath(scope, entry.path, bases), entry }));
}

/** Reads the approved sources that are on disk. */
export function readApprovedSources(
  files: HostFiles,
  manifest: FoundManifest,
  bases: Required<ManifestBases>,
  data: string,
): string[] {
  return storedFilesOf(manifest, bases).flatMap(
    ({ path, entry }) => readApprovedSource(files, path, entry, data) ?? [],
  );
}
