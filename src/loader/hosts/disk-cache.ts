import { lstatSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checksum } from '../../base/checksum.js';
import { addIfNew, getOrCreate } from '../../base/collections.js';
import { removePath, replaceFile } from '../../base/disk.js';
import type { Env } from '../../base/folders.js';
import type { Host, Machine } from '../host.js';

// A hook has a few milliseconds, and the loader needs about a hundred. So a hook's result is cached, together with the
// state of every file and environment variable that it was computed from.

/** A file can change twice within one tick of the disk's clock, so nothing is cached if an input is newer than this. */
const MIN_FILE_AGE_MS = 20;
/** Every new version, worktree and folder adds entries, so old ones are deleted. One that is still needed is recomputed. */
const MAX_ENTRY_AGE_MS = 7 * 86_400_000;
/** A cache file starts with the length of its header in this many digits, so that the body need not be parsed. */
const HEADER_LENGTH_DIGITS = 10;

/** `head` is parsed at once. `body` is for data that is large and seldom needed, and is parsed on first use. */
export interface CachedValue<Head, Body> {
  head: Head;
  body(): Body;
}

/** What a cached value was computed from. */
interface CacheInputs {
  paths: [path: string, isListed: boolean, signature: string][];
  env: Record<string, string | null>;
}

export interface CacheOptions<Head, Body> {
  isCurrent?: (head: Head) => boolean;
  maySave?: (body: Body) => boolean;
  /** The signatures seen so far. Lookups that answer one question share this, so that a path is checked only once. */
  signatures?: Map<string, string>;
}

/**
 * Returns the value cached in `folder` if none of its inputs has changed. Otherwise computes the value and caches it.
 * @param key Identifies everything that the value depends on, apart from what `compute` reads through `machine`.
 */
export function cachedOnDisk<Head, Body>(
  folder: string,
  key: string,
  machine: Machine,
  compute: (machine: Machine) => { head: Head; body: Body },
  { isCurrent = () => true, maySave = () => true, signatures }: CacheOptions<Head, Body> = {},
): CachedValue<Head, Body> {
  const file = join(folder, `${checksum(key)}.answer`);
  const cached = readCache<Head, Body>(file, key, machine.env, signatures);
  if (cached && isCurrent(cached.head)) return cached;
  const startedMs = Date.now();
  const recording = recordReads(machine);
  const { head, body } = compute(recording.machine);
  try {
    if (recording.lastChangeMs() < startedMs - MIN_FILE_AGE_MS && maySave(body)) {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      removeOldEntries(folder);
      const { paths, env } = recording.inputs;
      const header = JSON.stringify({ key, paths: withoutImpliedFolders(paths), env, head });
      const length = String(Buffer.byteLength(header)).padStart(HEADER_LENGTH_DIGITS);
      replaceFile(file, `${length}${header}\n${JSON.stringify(body ?? null)}`, 0o600, { flush: false });
    }
  } catch {
    // The value is still correct. It will be computed again next time.
  }
  return { head, body: () => body };
}

/** The signature includes the change time, which a program cannot set back, unlike the modification time. */
export function statSignature(path: string, isListed: boolean): { signature: string; changedMs: number } {
  try {
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (!stat) return { signature: '', changedMs: 0 };
    // The contents of a folder matter only if the folder was listed.
    if (!isListed && stat.isDirectory()) return { signature: `${stat.mode}`, changedMs: 0 };
    const { mode, ino, size, mtimeMs, ctimeMs } = stat;
    return { signature: `${mode} ${ino} ${size} ${mtimeMs} ${ctimeMs}`, changedMs: ctimeMs };
  } catch {
    return { signature: '?', changedMs: 0 };
  }
}

/**
 * The signature of a folder that was not listed is only its mode. A listing of the folder covers that. So does a listing
 * of its parent, which shows that it is still a folder: a change of its permissions shows in the paths below it.
 */
function withoutImpliedFolders(paths: CacheInputs['paths']): CacheInputs['paths'] {
  const listed = new Set(paths.flatMap(([path, isListed]) => (isListed ? [path] : [])));
  const isImplied = (path: string): boolean => listed.has(path) || listed.has(dirname(path));
  return paths.filter(([path, , signature]) => !(/^\d+$/.test(signature) && isImplied(path)));
}

/** The body is read with the head, so that it matches even if another hook replaces the file. It is parsed on use. */
function readCache<Head, Body>(
  file: string,
  key: string,
  env: Env,
  signatures?: Map<string, string>,
): CachedValue<Head, Body> | undefined {
  const signatureOf = (path: string, isListed: boolean): string =>
    signatures && !isListed
      ? getOrCreate(signatures, path, () => statSignature(path, false).signature)
      : statSignature(path, isListed).signature;
  try {
    const bytes = readFileSync(file);
    const headerEnd = HEADER_LENGTH_DIGITS + Number(bytes.toString('utf8', 0, HEADER_LENGTH_DIGITS));
    const header: CacheInputs & { key: string; head: Head } = JSON.parse(
      bytes.toString('utf8', HEADER_LENGTH_DIGITS, headerEnd),
    );
    const isUnchanged =
      header.key === key &&
      Object.entries(header.env).every(([name, value]) => (env[name] ?? null) === value) &&
      // Indexing is much faster than destructuring in code that runs too briefly to be optimised.
      header.paths.every((input) => signatureOf(input[0], input[1]) === input[2]);
    let parsed: { body: Body } | undefined;
    const body = (): Body => {
      parsed ??= { body: JSON.parse(bytes.toString('utf8', headerEnd)) };
      return parsed.body;
    };
    if (isUnchanged) return { head: header.head, body };
  } catch {
    // A missing or damaged cache file is written again.
  }
  return undefined;
}

/** Wraps a machine to record what is read from it. Each signature is taken before the read, so no change is missed. */
function recordReads(machine: Machine): { machine: Machine; inputs: CacheInputs; lastChangeMs(): number } {
  const inputs: CacheInputs = { paths: [], env: {} };
  const recorded = new Set<string>();
  let lastChangeMs = 0;
  const record = (path: string, isListed = false): string => {
    if (!addIfNew(recorded, isListed ? `${path}\0` : path)) return path;
    const { signature, changedMs } = statSignature(path, isListed);
    inputs.paths.push([path, isListed, signature]);
    lastChangeMs = Math.max(lastChangeMs, changedMs);
    return path;
  };
  const host: Host = {
    lstat: (path) => machine.host.lstat(record(path)),
    readLink: (path) => machine.host.readLink(record(path)),
    read: (path) => machine.host.read(record(path)),
    list: (path, diskOrder) => machine.host.list(record(path, true), diskOrder),
  };
  const get = (_: unknown, name: string): string | undefined => {
    inputs.env[name] = machine.env[name] ?? null;
    return machine.env[name];
  };
  return { machine: { ...machine, host, env: new Proxy<Env>({}, { get }) }, inputs, lastChangeMs: () => lastChangeMs };
}

function removeOldEntries(folder: string): void {
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const stat = lstatSync(path, { throwIfNoEntry: false });
    if (stat && Date.now() - stat.mtimeMs > MAX_ENTRY_AGE_MS) removePath(path, { force: true });
  }
}
