import type { HookCall } from '../observe/sessions/hook-call.js';
import type { HookProject } from '../observe/sessions/hook-project.js';
import type { DeliverableFile } from './rule.js';

export interface GatedFiles {
  /** The files that may be sent. Under `enforce`, a changed file has its signed text. */
  files: DeliverableFile[];
  /** What to tell the user about the others. */
  notice?: string;
}

/** What keep asks the gate. The gate is a higher layer, so each entry point passes one in. */
export interface KeepGate {
  filter(call: HookCall, project: HookProject, files: DeliverableFile[]): GatedFiles;
  /** Whether a manifest covers the file's scope, but does not list the file with this text. */
  lacksApproval(call: HookCall, project: HookProject, file: DeliverableFile): boolean;
}
