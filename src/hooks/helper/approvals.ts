import { Enforcer } from '../../prove/gate/enforce/enforcer.js';
import type { Session } from './session.js';

export const approvalHandlers = {
  /** Records the manifests of a prompt. Returns whether the texts in the context must be judged again. */
  checkApprovals({ call, project }: Session): boolean {
    const enforcer = new Enforcer(call, project);
    enforcer.finish();
    return enforcer.takeApprovalChange();
  },
};
