import { createHash, type Hash } from 'node:crypto';
import { fstatSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readTextFile, removePath, replaceFile } from '../../base/disk.js';
import { BriefedError, causeOf } from '../../base/errors.js';
import { dataDir } from '../../base/folders.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { readRepository } from './git-copy.js';
import { isOtherWorktree } from './snapshot.js';
import type { Trial } from './trial.js';

/** A larger file, or a dependency, is compared by its size and time instead of its content. */
const MAX_HASHED_BYTES = 1 << 20;

/** The file that holds an unfinished experiment's runs, and the fingerprint of all that those runs depended on. */
export interface TrialStore {
  path: string;
  fingerprint: string;
}

function hashFolder(hash: Hash, context: LaunchContext, folder: string, ownOutput: number[]): void {
  for (const name of orUndefined(() => readdirSync(folder).sort()) ?? []) {
    const path = join(folder, name);
    const stat = orUndefined(() => lstatSync(path));
    if (!stat || name === '.git' || (stat.isFile() && ownOutput.includes(stat.ino))) continue;
    if (stat.isDirectory()) {
      if (!isOtherWorktree(context, path)) hashFolder(hash, context, path, ownOutput);
      continue;
    }
    hash.update(`\0${path}\0${stat.mode} ${stat.size}\0`);
    const isHashed = stat.isFile() && stat.size <= MAX_HASHED_BYTES && !folder.includes('node_modules');
    if (stat.isSymbolicLink()) hash.update(readlinkSync(path));
    else hash.update((isHashed && orUndefined(() => readFileSync(path))) || String(stat.mtimeMs));
  }
}

/** `conditions` is everything outside the project's files that a run depends on. */
export function trialStoreFor(context: LaunchContext, target: string, conditions: unknown): TrialStore {
  const repository = context.repository && readRepository(context.root, []);
  const hash = createHash('sha256').update(JSON.stringify([conditions, repository]));
  // The output of this command may be redirected to a file in the project.
  const ownOutput = [1, 2].flatMap((descriptor) => orUndefined(() => fstatSync(descriptor).ino) ?? []);
  hashFolder(hash, context, context.root, ownOutput);
  const name = createHash('sha256').update(`${context.cwd}\0${target}`).digest('hex').slice(0, 32);
  const path = join(dataDir(context.home, context.machine.env), 'experiments', `${name}.json`);
  return { path, fingerprint: hash.digest('hex') };
}

/** The runs so far. `isOutdated` means that there were some, but under other conditions. */
export function loadTrials({ path, fingerprint }: TrialStore): { trials: Trial[]; isOutdated: boolean } {
  const saved = orUndefined(() => JSON.parse(readTextFile(path) ?? ''));
  if (!Array.isArray(saved?.trials) || saved.trials.length === 0) return { trials: [], isOutdated: false };
  const isOutdated = saved.fingerprint !== fingerprint;
  return { trials: isOutdated ? [] : saved.trials, isOutdated };
}

export function saveTrials({ path, fingerprint }: TrialStore, trials: Trial[]): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    replaceFile(path, JSON.stringify({ fingerprint, trials }), 0o600);
  } catch (error) {
    const message = `Cannot write ${path} (${causeOf(error)}). Set BRIEFED_HOME to a writable folder.`;
    throw new BriefedError('file-access', message);
  }
}

export function forgetTrials({ path }: TrialStore): void {
  removePath(path, { force: true });
}
