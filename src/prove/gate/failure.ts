import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { visit } from 'jsonc-parser';
import { readTextLeniently } from '../../base/config/unparsed.js';
import { causeOf, isBriefedError } from '../../base/errors.js';
import { managedDir, projectConfigPath } from '../../base/folders.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { hookArgument } from '../../base/hook-argument.js';
import { sessionFolder } from '../../loader/hosts/removed-folder.js';
import type { HookCall } from '../../observe/sessions/hook-call.js';
import { type GateDecision, type GateMode, recordGateAction } from './decision.js';
import { activeOverride, type GateOverride } from './override.js';

// What the gate does when an error stops it from checking an event.

const FULL_DISK = ['ENOSPC', 'EDQUOT', 'EFBIG'];

/** The error may have come from this very file, so it is read without the schema, and the parser skips syntax errors. */
function setsPolicy(path: string, key: 'gate' | 'override', value: string): boolean {
  let isSet = false;
  visit(readTextLeniently(path) ?? '', {
    onLiteralValue(literal, _offset, _length, _line, _column, jsonPath) {
      isSet ||= literal === value && jsonPath().at(-1) === key;
    },
  });
  return isSet;
}

function organisationFolder(): string {
  return join(hookArgument('managed') ?? managedDir({}), 'briefed');
}

/** Whether the gate was installed to do more than warn, or the user's or the organisation's policy tells it to. */
export function blocksAfterFailure(mode: GateMode, data: string | undefined): boolean {
  const folders = [organisationFolder(), ...(data ? [data] : [])];
  const isTightenedIn = (folder: string): boolean =>
    ['enforce', 'block'].some((value) => setsPolicy(join(folder, 'config.json'), 'gate', value));
  return mode !== 'warn' || folders.some(isTightenedIn);
}

/** An organisation must have allowed overrides, and neither the user nor the project may have refused them. */
function mayOverride({ via, data }: HookCall, projectFolders: string[]): boolean {
  const folder = organisationFolder();
  const isManaged =
    via === 'managed' || ['config.json', 'allowed_signers'].some((name) => existsSync(join(folder, name)));
  if (isManaged && !setsPolicy(join(folder, 'config.json'), 'override', 'allow')) return false;
  const paths = [join(data, 'config.json'), ...projectFolders.map(projectConfigPath)];
  return !paths.some((path) => setsPolicy(path, 'override', 'refuse'));
}

/** Whether a gate that has failed may be overridden, and the override that is in force. */
export function overrideAfterFailure(call: HookCall): { isOverridable: boolean; override?: GateOverride } {
  const { cwd } = sessionFolder(hookArgument('cwd') ?? '.');
  const { project, root } = identifyProject(cwd);
  const isOverridable = mayOverride(call, [cwd, root]);
  return { isOverridable, override: isOverridable ? activeOverride(call.data, project) : undefined };
}

/** A blocking gate refuses after a failure, unless an override is in force. Even an unrecorded override applies. */
export function verdictAfterFailure(
  call: HookCall,
  mode: GateMode,
  occasion: string | undefined,
  error: unknown,
): GateDecision {
  const cause = isBriefedError(error) ? error.message.replace(/\.$/, '') : causeOf(error);
  const { isOverridable, override } = overrideAfterFailure(call);
  const actionWhenBlocking = override ? 'overridden' : 'refused';
  const action = blocksAfterFailure(mode, call.data) ? actionWhenBlocking : 'warned';
  const isRefusing = action === 'refused' && occasion !== undefined;
  const sentences = [
    `The gate failed (${cause}), so ${isRefusing ? 'it refuses' : 'nothing was checked'}.`,
    FULL_DISK.includes(cause) ? 'The disk is full.' : 'Run briefed doctor.',
  ];
  if (isRefusing && isOverridable)
    sentences.push('In an emergency the user can run `briefed override REASON` in a terminal.');
  try {
    const note = [cause, override?.reason].filter(Boolean).join('; ').slice(0, 1000);
    if (occasion) recordGateAction(call, { action, occasion, files: [], note });
  } catch {
    if (action === 'overridden') sentences.push('This use of the override could not be recorded.');
  }
  return { isRefused: action === 'refused', message: sentences.join(' ') };
}
