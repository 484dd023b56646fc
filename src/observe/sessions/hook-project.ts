import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { managedDir } from '../../base/folders.js';
import { hookArgument } from '../../base/hook-argument.js';
import { isInside } from '../../base/paths.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../../base/session-state.js';
import { AGENTS_MD_NAMES, foldersBelow, LOCAL_MD_NAME } from '../../loader/folders.js';
import type { Machine } from '../../loader/host.js';
import { HostFiles } from '../../loader/host-files.js';
import { type CachedValue, cachedOnDisk } from '../../loader/hosts/disk-cache.js';
import { sessionFolder } from '../../loader/hosts/removed-folder.js';
import type { LaunchOptions } from '../../loader/launch-context.js';
import type { Loader } from '../../loader/loader.js';
import { findRepository, type Repository } from '../../loader/repository.js';
import { claudeCodeVersionFromEnv, type HookCall, projectFolderFromEnv } from './hook-call.js';
import { includesCredentials } from './privacy/credentials.js';
import { SessionPolicy } from './session-policy.js';

/**
 * Loads the bundle that holds the loader, which most runs of a hook do not need. `Exports` is the type of one of the
 * modules that src/hooks/loader-bundle.ts puts into it.
 */
export function loaderBundle<Exports>(): Exports {
  return require(join(dirname(__filename), 'model.cjs'));
}

/** A folder with none of these entries adds no instructions for the files below it. */
const INSTRUCTION_ENTRIES = ['CLAUDE.md', '.claude', LOCAL_MD_NAME, AGENTS_MD_NAMES[0] as string];

/** Undefined if Claude Code has not filled in the argument's placeholder. */
export function startFolderArgument(): string | undefined {
  const given = hookArgument('cwd');
  return given && !given.startsWith('${') ? given : undefined;
}

/** The project that a hook runs in, with cached access to the loader. */
export class HookProject {
  /** The real path of `givenFolder`, which is spelled as Claude Code was started in it. */
  readonly cwd: string;
  readonly givenFolder: string;
  readonly machine: Machine;
  private readonly claudeCodeVersion = claudeCodeVersionFromEnv();
  /** Set when the session has removed the worktree that it started in. */
  private readonly repository?: Repository;
  private readonly policy?: SessionPolicy;

  /** `folder` replaces the folder that the session started in. */
  constructor(
    private readonly call: HookCall,
    folder?: string,
  ) {
    this.givenFolder = resolve(folder ?? startFolderArgument() ?? projectFolderFromEnv(call) ?? '.');
    const { cwd, host } = sessionFolder(this.givenFolder);
    this.cwd = cwd;
    const worktree = existsSync(cwd) ? undefined : readSessionState<Repository>(this.worktreeKey);
    if (worktree && isInside(cwd, worktree.root)) this.repository = worktree;
    const managedFolder = hookArgument('managed') ?? managedDir({});
    this.policy = SessionPolicy.of(call, managedFolder);
    this.machine = { host, env: call.env, home: call.home, managedDir: managedFolder, readPolicy: this.policy?.read };
  }

  get options(): LaunchOptions {
    return { cwd: this.cwd, client: this.claudeCodeVersion, repository: this.repository };
  }

  private get worktreeKey(): SessionStateKey {
    return { data: this.call.data, session: this.call.session, owner: 'worktree' };
  }

  /** Claude Code still treats a worktree as one after it is removed, when the disk no longer shows what it was. */
  saveWorktree(): void {
    if (!existsSync(this.cwd)) return;
    const repository = findRepository(new HostFiles(this.machine.host), this.cwd);
    if (repository && repository.main !== repository.root) writeSessionState(this.worktreeKey, repository);
  }

  loader(machine: Machine = this.machine): Loader {
    return new (loaderBundle<{ Loader: typeof Loader }>().Loader)(machine, this.options);
  }

  /** Computes a value with the loader, or takes it from the cache if none of the files that it depends on has changed. */
  cached<Head, Body>(
    keyParts: string[],
    compute: (machine: Machine) => { head: Head; body: Body },
    isCurrent?: (head: Head) => boolean,
    signatures?: Map<string, string>,
  ): CachedValue<Head, Body> {
    const { machine, claudeCodeVersion, cwd, repository } = this;
    const key = [BRIEFED_BUILD, claudeCodeVersion, machine.home, machine.managedDir, cwd, repository, ...keyParts];
    const policyChecksum = this.policy?.checksum;
    if (policyChecksum) key.push(policyChecksum);
    // The value was computed from the present policy, which may be newer than the checksum in the key.
    const maySave = (body: Body): boolean => this.policy?.refresh() === policyChecksum && !includesCredentials(body);
    return cachedOnDisk(join(this.call.data, 'cache'), JSON.stringify(key), machine, compute, {
      isCurrent,
      maySave,
      signatures,
    });
  }

  /** The deepest folder above a file that may hold instructions. Files that share it have the same candidate rules. */
  instructionFolderOf(path: string): string {
    const holdsAny = (folder: string): boolean => INSTRUCTION_ENTRIES.some((name) => existsSync(join(folder, name)));
    return foldersBelow(this.cwd, dirname(path)).findLast(holdsAny) ?? this.cwd;
  }
}
