import { statSync } from 'node:fs';
import { orUndefined } from '../../base/or-undefined.js';
import type { HookPayload } from '../../observe/sessions/hook-event.js';
import { localDisk } from '../../observe/sessions/privacy/disk.js';
import { type ControlFacts, recordControl } from '../../observe/sessions/record-control.js';
import { recordEvents, recordPlace } from '../../observe/sessions/record-event.js';
import { Enforcer } from '../../prove/gate/enforce/enforcer.js';
import type { Session } from './session.js';

/** An InstructionsLoaded event, and when the mod got it. */
export interface ReportedLoad {
  payload: HookPayload;
  atMs: number;
}

/** Several events of one prompt report the control. */
let lastRecordedPrompt: unknown;
let lastPlacedSession: string | undefined;

/** A batch arrives some time after its events, and the model may have edited a file since. */
function readIfUnchanged(path: string, at: Date): string | undefined {
  const source = localDisk.readFile(path);
  const changedAtMs = orUndefined(() => statSync(path).ctimeMs) ?? Infinity;
  return changedAtMs <= at.getTime() ? source : undefined;
}

/** Returns the mode and policy that apply with those manifests. */
function recordManifests({ call, project }: Session): Pick<ControlFacts, 'acted' | 'policy'> {
  const enforcer = new Enforcer(call, project);
  enforcer.finish();
  return { acted: enforcer.mode, policy: enforcer.context.policy };
}

export const recordHandlers = {
  recordLoads({ call, features }: Session, loads: ReportedLoad[]): void {
    const events = loads.map(({ payload, atMs }) => ({ payload, at: new Date(atMs) }));
    // Under `enforce`, the file on disk is not the source of what the model gets.
    recordEvents(call, events, features.enforce ? () => undefined : readIfUnchanged);
  },

  recordControl(session: Session, { startedAtMs }: { startedAtMs: number }): void {
    const { call, features } = session;
    if (call.payload.prompt_id === lastRecordedPrompt) return;
    // Claude Code may report no load, and by the end of the turn the session may have removed its worktree.
    if (call.session !== lastPlacedSession) {
      recordPlace(call);
      if (features.enforce) session.project.saveWorktree();
      lastPlacedSession = call.session;
    }
    const installed = features.enforce ? 'enforce' : 'off';
    const effective = features.enforce ? orUndefined(() => recordManifests(session)) : undefined;
    const modStartedAt = new Date(startedAtMs).toISOString();
    recordControl(call, { route: 'mod', installed, acted: installed, ...effective, modStartedAt });
    lastRecordedPrompt = call.payload.prompt_id;
  },
};
