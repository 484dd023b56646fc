import { orUndefined } from '../../base/or-undefined.js';
import type { GatedFiles, KeepGate } from '../../keep/gate.js';
import type { DeliverableFile } from '../../keep/rule.js';
import type { HookCall } from '../../observe/sessions/hook-call.js';
import type { HookProject } from '../../observe/sessions/hook-project.js';
import { isAllowed } from '../approval/judge.js';
import { decideOnObjections } from './decision.js';
import { sessionGate } from './gate-marker.js';
import { currentGovernance } from './record-governance.js';
import { SessionJudge } from './session-judge.js';

/**
 * Whether a manifest covers a file's scope but does not list it with this text, so that an audit would report its
 * delivery. This holds without a gate too. A file that cannot be checked counts as unapproved.
 */
function lacksApproval(call: HookCall, project: HookProject, { path, scope, sourceSha256 }: DeliverableFile): boolean {
  const isManaged = sessionGate(call)?.isManaged;
  const judgement = orUndefined(() => {
    const { context } = currentGovernance(call, project, isManaged);
    const file = { path, scope, reason: 'reinjected', lazy: true, sourceSha256 };
    return new SessionJudge(call, project, context, isManaged).judge(file);
  });
  if (!judgement) return true;
  if (isAllowed(judgement) || judgement.verdict === 'unsigned') return false;
  return judgement.approval !== undefined;
}

/** Removes the files that the session's gate refuses from a delivery by keep, and returns a notice for the user. */
function filterThroughGate(call: HookCall, project: HookProject, files: DeliverableFile[]): GatedFiles {
  const gate = sessionGate(call);
  if (!gate || files.length === 0) return { files };
  const { mode, isManaged } = gate;
  const governance = currentGovernance(call, project, isManaged);
  const objections = new SessionJudge(call, project, governance.context, isManaged).findObjections(
    files.map(({ path, scope, sourceSha256 }) => ({ path, scope, reason: 'reinjected', lazy: true, sourceSha256 })),
  );
  const sourceOf = (sha256: string): string | undefined => files.find((file) => file.sourceSha256 === sha256)?.source;
  const { isRefused, message } = decideOnObjections({ call, project, governance, mode, sourceOf }, 'keep', objections);
  const refusedPaths = isRefused ? objections.map(({ file }) => file.path) : [];
  return { files: files.filter(({ path }) => !refusedPaths.includes(path)), notice: message };
}

/** What `warn` and `block` do with keep's files. Without a gate, every file passes. */
export const KEEP_GATE: KeepGate = { filter: filterThroughGate, lacksApproval };
