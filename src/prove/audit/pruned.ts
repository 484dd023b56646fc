import type { Pruning } from '../../observe/sessions/observation.js';
import type { AuditGap } from './types.js';

function counted(count: number, noun: string): string[] {
  return count > 0 ? [`${count} ${noun}${count === 1 ? '' : 's'}`] : [];
}

/**
 * The gap that a pruning or an erasure leaves. It fails unless the removed records had passed an audit, so removing a
 * record never closes a finding. `subject` names the records, as in "The session's records".
 */
export function prunedGap(sessionId: string, subject: string, pruning: Pick<Pruning, 'at' | 'audited'>): AuditGap {
  const gap = (ending: string, fails: boolean): AuditGap => {
    return {
      kind: 'pruned',
      sessionId,
      message: `${subject} were pruned on ${pruning.at.slice(0, 10)}${ending}.`,
      fails,
    };
  };
  if (!pruning.audited) return gap(', without an audit', true);
  const { violations, gaps, waived, waivers } = pruning.audited;
  const open = [...counted(violations, 'open violation'), ...counted(gaps, 'open gap')];
  const findings = [...open, ...counted(waived, 'waived finding')];
  if (findings.length === 0) return gap(', after they had passed the audit', false);
  return { ...gap(`, with ${findings.join(' and ')}`, true), ...(open.length === 0 && { waivedBy: waivers }) };
}
