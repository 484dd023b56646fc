import { homedir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { getOrCreate } from '../../base/collections.js';
import { managedDir } from '../../base/folders.js';
import { historySource } from '../../base/git/history.js';
import { runGit } from '../../base/git/run.js';
import { orUndefined } from '../../base/or-undefined.js';
import { withSlashes } from '../../base/paths.js';
import type { Machine } from '../host.js';
import { HostFiles } from '../host-files.js';
import type { LaunchOptions } from '../launch-context.js';
import { Loader } from '../loader.js';
import { findRepository } from '../repository.js';
import { devicePolicyReader } from './device-policy.js';
import { diskHost } from './disk.js';
import { withInstalledVersion } from './installed-version.js';

export interface LoaderOptions extends Partial<LaunchOptions> {
  /** The folder that Claude Code starts in. The default is the current folder. */
  cwd?: string;
  /** Replaces parts of this machine: its files, environment, home or managed folder. */
  machine?: Partial<Machine>;
}

/** Asks git as Claude Code does, ignoring letter case. If git cannot read the repository, the file counts as tracked. */
function gitTracks(folder: string, name: string): boolean {
  const root = findRepository(new HostFiles(diskHost), folder)?.root;
  if (root === undefined) return false;
  const path = withSlashes(relative(root, `${folder}/${name}`));
  const result = orUndefined(() => runGit(root, ['ls-files', '-z', '--', `:(icase,literal)${path}`]));
  if (!result) return false; // git is not installed.
  return result.ok ? result.output.length > 0 : !result.stderr.includes('not a git repository');
}

function listTrackedLinks(root: string): Set<string> | undefined {
  const result = orUndefined(() => runGit(root, ['ls-files', '--stage', '-z']));
  if (!result?.ok) return undefined;
  const records = result.output.toString().split('\0');
  const links = records.filter((record) => record.startsWith('120000 '));
  return new Set(links.map((record) => join(root, record.slice(record.indexOf('\t') + 1))));
}

export function thisMachine({ host = diskHost, env = process.env, ...given }: Partial<Machine> = {}): Machine {
  const linksByRoot = new Map<string, Set<string> | undefined>();
  const trackedLinks: Machine['trackedLinks'] = (root) => getOrCreate(linksByRoot, root, () => listTrackedLinks(root));
  const managedFolder = resolve(given.managedDir ?? managedDir(env));
  return {
    host,
    env,
    home: resolve(given.home ?? homedir()),
    managedDir: managedFolder,
    readPolicy: given.readPolicy ?? (host === diskHost ? devicePolicyReader(managedFolder) : undefined),
    tracks: given.tracks ?? (host === diskHost ? gitTracks : undefined),
    trackedLinks: given.trackedLinks ?? (host === diskHost ? trackedLinks : undefined),
    history: given.history ?? (host === diskHost ? historySource() : undefined),
  };
}

export function createLoader(options: LoaderOptions): Loader {
  const machine = thisMachine(options.machine);
  return new Loader(machine, withInstalledVersion(machine, { ...options, cwd: resolve(options.cwd ?? '.') }));
}
