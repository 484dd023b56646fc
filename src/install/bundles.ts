import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath, replaceFile } from '../base/disk.js';
import { BriefedError } from '../base/errors.js';
import { orUndefined } from '../base/or-undefined.js';
import { foldersDownTo, isInside, withSlashes } from '../base/paths.js';
import { compareVersions } from '../base/versions.js';
import type { HostFiles } from '../loader/host-files.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { findRepository } from '../loader/repository.js';
import { withWriteError } from './settings-file.js';
import { refreshUserMods } from './user-mod.js';

interface Build {
  version: string;
  /** The build time in seconds since 1970, which orders the builds of one version. */
  builtAt?: number;
}

/** The hook bundles that a package ships in dist/hooks. */
export interface HookBundles extends Build {
  folder: string;
}

/** Stored beside an installed copy of the bundles, to record which build wrote which files. */
interface Stamp extends Build {
  files: string[];
  /** The SHA-256 of each file, by name. */
  hashes?: Record<string, string>;
}

const STAMP_FILE = 'stamp.json';
/** Files of earlier releases that a stamp may not list: V8 bytecode, and the bundles that it was compiled from. */
const OBSOLETE_FILES = /\.cjs\.cache(?:\.\d+)?$|-main\.cjs$/;

export function packagedBundles(): HookBundles {
  return { folder: join(dirname(__filename), 'hooks'), version: BRIEFED_VERSION, builtAt: BRIEFED_BUILD_TIME };
}

/** A relative path with forward slashes that stays inside its folder. */
function isBundleName(name: string): boolean {
  return name.split('/').every((part) => /^[\w.-]+$/.test(part) && part !== '.' && part !== '..');
}

/** The files of a package's bundles, including those of the mod's folder, in sorted order. */
function bundleFiles(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map(withSlashes);
  return names.filter((name) => statSync(join(folder, name)).isFile()).sort();
}

/** Creates a folder that those who may read a file of this mode can enter, whatever the umask is. */
function makeFolder(folder: string, fileMode: number): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
  removePath(folder, { force: true });
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, fileMode | ((fileMode & 0o444) >> 2));
}

/** Undefined if the stamp is missing or damaged. */
function readStamp(folder: string): Stamp | undefined {
  return orUndefined(() => {
    const { version, builtAt, files, hashes } = JSON.parse(readFileSync(join(folder, STAMP_FILE), 'utf8'));
    return { version: version.trim(), builtAt, files: files.filter(isBundleName), hashes };
  });
}

const isNewer = (a: string, b: string): boolean => compareVersions(a, b) > 0;

/** The version of the copy in a folder, if it is newer than these bundles. */
export function newerVersionIn(folder: string, than: HookBundles): string | undefined {
  const version = readStamp(folder)?.version;
  return version && isNewer(version, than.version) ? version : undefined;
}

function isLaterBuild(a: Build, b: Build): boolean {
  return a.version === b.version ? (a.builtAt ?? 0) > (b.builtAt ?? 0) : isNewer(a.version, b.version);
}

/** Undefined for anything but a readable file. */
function hashFile(path: string): string | undefined {
  const content = orUndefined(() => (statSync(path).isFile() ? readFileSync(path) : undefined));
  return content && createHash('sha256').update(content).digest('hex');
}

/** Whether a folder holds exactly these bundles. */
export function isCopyOf(from: HookBundles, folder: string): boolean {
  return bundleFiles(from.folder).every((name) => hashFile(join(folder, name)) === hashFile(join(from.folder, name)));
}

/** Whether every file of a copy is as its build wrote it. */
function isIntact(folder: string, { files, hashes }: Stamp): boolean {
  return hashes !== undefined && files.every((name) => hashFile(join(folder, name)) === hashes[name]);
}

/** Checks an installed copy against its stamp. Undefined if there is no stamp, as in a copy made by hand. */
export function checkInstalledCopy(folder: string): 'intact' | 'damaged' | 'outdated' | undefined {
  const stamp = readStamp(folder);
  if (!stamp) return undefined;
  if (!stamp.hashes) return 'outdated';
  return isIntact(folder, stamp) ? 'intact' : 'damaged';
}

export function assertOutsideRepositories(files: HostFiles, data: string): void {
  const repository = findRepository(files, files.realPathSoFar(data));
  if (repository)
    throw new BriefedError(
      'refused',
      `The data folder ${data} is inside the repository at ${repository.root}, where it could be committed. Set BRIEFED_HOME to a folder outside it.`,
    );
}

/** Creates the data folder with private permissions. Throws if the folder is inside a repository. */
export function prepareDataFolder({ files }: LaunchContext, data: string): void {
  assertOutsideRepositories(files, data);
  withWriteError(data, () => {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    // A folder that others use too, such as /tmp, must keep its mode.
    const names = readdirSync(data);
    if (names.length === 0 || names.includes('spool') || names.includes('installs')) chmodSync(data, 0o700);
  });
}

/** Makes `<data>/hooks` a copy of these bundles. If a newer version's copy is intact, only missing files are added. */
export function copyHooks(data: string, from: HookBundles, mode = 0o600): void {
  const folder = join(data, 'hooks');
  const stamp = readStamp(folder);
  const keepsNewer = stamp !== undefined && isNewer(stamp.version, from.version) && isIntact(folder, stamp);
  // Sorting puts NAME-hook.cjs in place before NAME.cjs, the launcher that runs it.
  const files = bundleFiles(from.folder);
  const hashes = Object.fromEntries(files.map((name) => [name, hashFile(join(from.folder, name))]));
  const writeIfChanged = (name: string, content: Buffer | string): void => {
    const path = join(folder, name);
    for (const above of foldersDownTo(dirname(path))) if (isInside(above, folder)) makeFolder(above, mode);
    if (hashFile(path) === undefined) removePath(path, { recursive: true, force: true });
    else if (readFileSync(path).equals(Buffer.from(content))) return;
    replaceFile(path, content, mode);
  };
  withWriteError(folder, () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of files)
      if (!keepsNewer || !existsSync(join(folder, name))) writeIfChanged(name, readFileSync(join(from.folder, name)));
    if (keepsNewer) return;
    const isStale = (name: string): boolean => OBSOLETE_FILES.test(name) || (stamp?.files.includes(name) ?? false);
    for (const name of [...readdirSync(folder), ...(stamp?.files ?? [])])
      if (isStale(name) && !files.includes(name)) removePath(join(folder, name), { recursive: true, force: true });
    writeIfChanged(STAMP_FILE, `${JSON.stringify({ version: from.version, builtAt: from.builtAt, files, hashes })}\n`);
  });
  // A mod must be of the same build as the helper that it starts.
  refreshUserMods(data);
}

/** Updates the installed bundles after an upgrade, unless a later build installed them. Never throws. */
export function refreshHooks(data: string, from: HookBundles = packagedBundles()): void {
  const stamp = readStamp(join(data, 'hooks'));
  // If the copy fails, the old bundles still work, and `briefed init` reports the cause.
  if (stamp && !isLaterBuild(stamp, from)) orUndefined(() => copyHooks(data, from));
}
