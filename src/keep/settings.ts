import type { KeepConfig } from '../base/config/keep.js';
import { findProjectConfig } from '../base/config/project-config.js';
import type { HostFiles } from '../loader/host-files.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import type { HookProject } from '../observe/sessions/hook-project.js';
import type { FileVersion, GatedFiles, RuleFinder } from './gate.js';
import type { KeepRoute } from './route.js';
import type { DeliverableFile } from './rule.js';

/** The `keep` section of a project's `.claude/briefed.json`. */
export interface KeepSettings {
  /** Where the file is, or would be. */
  path: string;
  exists: boolean;
  /** The folder that the section's paths are relative to. */
  root: string;
  keep: KeepConfig;
  problem?: string;
}

/** What each of keep's deliveries is given. */
export interface KeepRun {
  call: HookCall;
  project: HookProject;
  settings: KeepSettings;
  route: KeepRoute;
  /** Returns the files that the session's gate allows keep to send, and what to tell the user about the others. */
  gate(files: DeliverableFile[]): GatedFiles;
  /** Whether a manifest covers the file's scope, but does not list the file with this text. */
  lacksApproval(file: DeliverableFile): boolean;
  /** Defined if the gate would send one of these files in its signed version. */
  signedRuleFinder(files: FileVersion[]): RuleFinder | undefined;
}

export function readKeepSettings(files: HostFiles, cwd: string, repositoryRoot: string): KeepSettings {
  const { path, exists, folder, config, damaged, problem } = findProjectConfig(files, cwd, repositoryRoot);
  const keep: KeepConfig = damaged.includes('keep') ? { beforeChange: 'off' } : (config.keep ?? {});
  return { path, exists, root: folder, keep, problem };
}
