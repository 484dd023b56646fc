import type { Loader } from '../loader/loader.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import type { HookProject } from '../observe/sessions/hook-project.js';
import type { DeliverableFile } from './rule.js';

export interface GatedFiles {
  /** The files that may be sent. Under `enforce`, a changed file has its signed text. */
  files: DeliverableFile[];
  /** What to tell the user about the others. */
  notice?: string;
}

export type FileVersion = Pick<DeliverableFile, 'path' | 'scope' | 'sourceSha256'>;
/** What keep needs of a loader to find on-demand files. */
export type RuleFinder = Pick<Loader, 'context' | 'launch'>;

/** What keep asks the gate. The gate is a higher layer, so each entry point passes one in. */
export interface KeepGate {
  filter(call: HookCall, project: HookProject, files: DeliverableFile[]): GatedFiles;
  /** Whether a manifest covers the file's scope, but does not list the file with this text. */
  lacksApproval(call: HookCall, project: HookProject, file: DeliverableFile): boolean;
  /** Under `enforce`, and if one of these files has changed: finds rules by their signed patterns and imports. */
  signedRuleFinder?(call: HookCall, project: HookProject, files: FileVersion[]): RuleFinder | undefined;
}
