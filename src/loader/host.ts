import type { Env } from '../base/folders.js';
import type { HistorySource } from '../base/git/history.js';
import type { RunCache } from './run-cache.js';

export type EntryKind = 'file' | 'directory' | 'link' | 'other';

export interface FolderEntry {
  name: string;
  kind: EntryKind;
}

export interface FileStat {
  kind: EntryKind;
  size: number;
  mtimeMs: number;
}

/**
 * A tree of files: the disk, a git revision or a map. Paths are absolute, and only their last segment can be a symlink,
 * because the loader follows links itself. A method throws when the entry exists but cannot be read.
 */
export interface Host {
  /** Describes the entry itself, even if it is a link. Undefined when there is none. */
  lstat(path: string): FileStat | undefined;
  readLink(path: string): string;
  /** With `diskOrder`, the entries must be in the order of an unsorted listing, because rules load in that order. */
  list(path: string, diskOrder: boolean): FolderEntry[];
  /** The bytes decoded as UTF-8, with a byte-order mark kept. */
  read(path: string): string;
  /** Which of these files of the repository at `root` are not executable, here or in a clone. Absent if the host has no modes. */
  withoutExecuteBit?(root: string, paths: string[]): string[];
}

/** Managed settings that the operating system holds: a registry value, or a macOS property list. */
export interface DevicePolicy {
  /** The registry value's full name, or the property list's path. */
  path: string;
  /** The settings as JSON. */
  text: string;
  /** Why Claude Code cannot use the value, as a clause. */
  invalid?: string;
  /** Why the policy, if there is one, could not be read. */
  unreadable?: string;
}

/** `admin` is HKLM or a macOS profile. `user` is HKCU, which the user can write to. */
export type PolicyScope = 'admin' | 'user';
export type PolicyReader = (scope: PolicyScope) => DevicePolicy | undefined;

/** Everything apart from its command line that affects what Claude Code loads. */
export interface Machine {
  host: Host;
  env: Env;
  home: string;
  managedDir: string;
  /** Reads the registry or the managed preferences. Without this function, the managed folder is the only managed source. */
  readPolicy?: PolicyReader;
  /** @internal True when this stands for any machine with a clone of the repository. The repository's own plugins then count as trusted. */
  isFreshClone?: boolean;
  /** @internal Lets a program that runs the loader many times reuse the results whose inputs have not changed. */
  cache?: RunCache;
  /** Whether git tracks the file `name` of a folder. Without this function, every file counts as untracked. */
  tracks?: (folder: string, name: string) => boolean;
  /** The paths that git tracks as symbolic links in the repository at `root`. Undefined when git cannot tell. */
  trackedLinks?: (root: string) => ReadonlySet<string> | undefined;
  /** @internal Git's history, which shows what a missing file was. Without this function, nothing is known about the past. */
  history?: HistorySource;
}
