import { basename, dirname, join } from 'node:path';
import { PROJECT_LAUNCHER } from '../../../base/hook-entry.js';
import type { HostFiles } from '../../../loader/host-files.js';
import { MAX_FILE_BYTES } from '../../../loader/limits.js';
import { sourceHash } from '../renderings.js';

/**
 * The hash of every `PROJECT_LAUNCHER` that briefed ships or has shipped. When the launcher changes, add its new hash
 * and keep the released ones: projects have committed them, and an upgrade must not invalidate their manifests.
 */
const RELEASED_LAUNCHER_HASHES = ['ed91aaa06ecd6afe85554c58b485175c14940d5081899f42be5548d1d7816814'];

/** If a script is missing, Node tries its path with each of these extensions. */
const NODE_EXTENSIONS = ['.js', '.json', '.node'];

/**
 * Describes the launcher that a project's committed hook entries would run, unless briefed released it. A missing
 * launcher runs nothing, so `approve` gives the same manifest before and after `git add`.
 */
export function describeUnknownLauncher(files: HostFiles, settingsPath: string): string | undefined {
  const path = join(dirname(settingsPath), basename(PROJECT_LAUNCHER));
  const found = [path, ...NODE_EXTENSIONS.map((extension) => path + extension)].find(
    (each) => files.stat(each) || files.isLink(each),
  );
  if (found === undefined) return undefined;
  const text = files.isFile(found) && (files.stat(found)?.size ?? 0) <= MAX_FILE_BYTES ? files.read(found) : undefined;
  if (text === undefined) return `${basename(found)}, which cannot be read as a file`;
  const sha256 = sourceHash(text);
  return RELEASED_LAUNCHER_HASHES.includes(sha256) ? undefined : `${basename(found)} with SHA-256 ${sha256}`;
}
