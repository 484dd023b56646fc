import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { BriefedError } from '../../config/errors.js';
import { replaceFile } from '../../config/replace-file.js';
import type { Context } from '../../loader/context.js';
import type { Files } from '../../loader/files.js';
import { findRepository } from '../../loader/git.js';
import { writing } from './settings-file.js';

declare const BRIEFED_VERSION: string;

/** A package's dist/hooks. */
export interface Bundles {
  folder: string;
  version: string;
}

/** Which version wrote a copy, and which files. Only those are ever removed. */
interface Stamp {
  version: string;
  files: string[];
}

const STAMP = 'stamp.json';

export function ownBundles(): Bundles {
  return { folder: join(dirname(__filename), 'hooks'), version: BRIEFED_VERSION };
}

function stampIn(folder: string): Stamp | undefined {
  try {
    const { version, files } = JSON.parse(readFileSync(join(folder, STAMP), 'utf8'));
    return { version: version.trim(), files: files.filter((name: string) => name === basename(name)) };
  } catch {
    return undefined; // The next copy writes it anew.
  }
}

function isNewer(a: string, b: string): boolean {
  // A release follows its prereleases, so it gets a suffix that sorts after theirs.
  const key = (version: string): string => (version.includes('-') ? version.replace('-', '-a') : `${version}-b`);
  return key(a).localeCompare(key(b), 'en', { numeric: true }) > 0;
}

/** The version of the copy in a folder, if it is newer than these bundles. */
export function newerVersionIn(folder: string, than: Bundles): string | undefined {
  const version = stampIn(folder)?.version;
  return version && isNewer(version, than.version) ? version : undefined;
}

/** Beside a bundle may lie its bytecode, which the hook makes for the Node that runs it. */
function bundlesIn({ folder }: Bundles): string[] {
  return readdirSync(folder)
    .filter((name) => !name.includes('.cache'))
    .sort();
}

function holds(path: string, bytes: Buffer): boolean {
  return existsSync(path) && readFileSync(path).equals(bytes);
}

/** Whether a folder holds exactly these bundles. */
export function isCopyOf(from: Bundles, folder: string): boolean {
  return bundlesIn(from).every((name) => holds(join(folder, name), readFileSync(join(from.folder, name))));
}

export function expectOutsideRepositories(files: Files, data: string): void {
  const repository = findRepository(files, files.realPathSoFar(data));
  if (repository)
    throw new BriefedError(
      `The data folder ${data} is inside the repository at ${repository.root}, where it could be committed. Set BRIEFED_HOME to a folder outside it.`,
    );
}

/** Makes the data folder, private and outside every repository. */
export function prepareData({ files }: Context, data: string): void {
  expectOutsideRepositories(files, data);
  writing(data, () => {
    mkdirSync(data, { recursive: true, mode: 0o700 });
    // A folder that others use too, such as /tmp, must keep its mode.
    const names = readdirSync(data);
    if (names.length === 0 || names.includes('spool') || names.includes('installs')) chmodSync(data, 0o700);
  });
}

/** Brings `<data>/hooks` up to these bundles. A newer version's copy only gets the files that it lacks. */
export function copyHooks(data: string, from: Bundles, mode = 0o600): void {
  const folder = join(data, 'hooks');
  const before = stampIn(folder);
  const keeps = before !== undefined && isNewer(before.version, from.version);
  const files = bundlesIn(from);
  const put = (name: string, bytes: Buffer): void => {
    const path = join(folder, name);
    if (keeps ? existsSync(path) : holds(path, bytes)) return;
    replaceFile(path, bytes, mode);
    rmSync(`${path}.cache`, { force: true });
  };
  writing(folder, () => {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of files) put(name, readFileSync(join(from.folder, name)));
    if (keeps) return;
    for (const name of before?.files ?? []) if (!files.includes(name)) rmSync(join(folder, name), { force: true });
    put(STAMP, Buffer.from(`${JSON.stringify({ version: from.version, files })}\n`));
  });
}

/** Updates the installed hooks, if there are any, after an upgrade. It never downgrades them, and never fails. */
export function refreshHooks(data: string, from: Bundles = ownBundles()): void {
  const stamp = stampIn(join(data, 'hooks'));
  try {
    if (stamp && !isNewer(stamp.version, from.version)) copyHooks(data, from);
  } catch {
    // The earlier hooks go on working, and the command that called has its own job. `briefed init` names the cause.
  }
}
