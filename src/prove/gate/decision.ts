import { type Policy, tightenPolicy } from '../../base/config/policy.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { spoolAndJournal } from '../../observe/sessions/control-journal.js';
import type { HookCall } from '../../observe/sessions/hook-call.js';
import { nonEmptyString } from '../../observe/sessions/hook-event.js';
import type { HookProject } from '../../observe/sessions/hook-project.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import { randomId } from '../../observe/sessions/spool/writer.js';
import type { Governance } from './governance.js';
import { formatGateMessage, type GateOccasion, type Objection } from './message.js';
import { activeOverride } from './override.js';

export type GateMode = Policy['gate'];

export interface GateDecision {
  isRefused: boolean;
  message?: string;
  /** Set when an unapproved text has already reached the model, so the turn must end. */
  stops?: boolean;
}

interface DecisionContext {
  call: HookCall;
  project: HookProject;
  governance: Governance;
  mode: GateMode;
  /** Returns a file's source, if it is known, so that the ledger can record what was refused. */
  sourceOf(sha256: string): string | undefined;
}

export const MAX_RECORDED_FILES = 200;

/** A policy can make a gate stricter than it was installed, but never looser. */
export function effectiveGateMode(mode: GateMode, policy: Policy): GateMode {
  return tightenPolicy(policy, { gate: mode }).gate;
}

/** A command hook cannot replace a text, so under `enforce` it refuses too. */
export function isBlockingGate(mode: GateMode, policy: Policy): boolean {
  return effectiveGateMode(mode, policy) !== 'warn';
}

export function recordGateAction(
  call: HookCall,
  facts: Pick<ObservationOf<'gate'>, 'action' | 'occasion' | 'files' | 'note'>,
  texts?: Record<string, string>,
): void {
  const { payload, session, agent, via } = call;
  const common = { session, agent, at: call.at.toISOString(), via, promptId: nonEmptyString(payload.prompt_id) };
  const observation = { kind: 'gate', ...common, ...facts } as const;
  spoolAndJournal(call, [{ id: `${session}:gate:${randomId()}`, observation, texts }]);
}

/** Decides whether to refuse, warn or apply an override. The decision is recorded before it takes effect. */
export function decideOnObjections(
  { call, project, governance, mode, sourceOf }: DecisionContext,
  occasion: GateOccasion,
  objections: Objection[],
): GateDecision {
  if (objections.length === 0) return { isRefused: false };
  const { context, approvalHelp } = governance;
  const { policy, bases } = context;
  const mayOverride = policy.override === 'allow';
  const isBlocking = isBlockingGate(mode, policy);
  const override =
    isBlocking && mayOverride ? activeOverride(call.data, identifyProject(project.cwd).project) : undefined;
  const usualOutcome = isBlocking ? 'refused' : 'warned';
  const outcome = override ? 'overridden' : usualOutcome;
  const files = objections.slice(0, MAX_RECORDED_FILES).map(({ file: { path, sourceSha256 }, judgement, trigger }) => ({
    path,
    verdict: judgement.verdict,
    trigger,
    sourceSha256,
  }));
  const sources: Record<string, string> = {};
  for (const { sourceSha256 = '' } of files) {
    const source = sourceOf(sourceSha256);
    if (source !== undefined) sources[sourceSha256] = source;
  }
  const action = outcome === 'refused' && occasion === 'transcript' ? 'stopped' : outcome;
  recordGateAction(call, { action, occasion, files, note: override?.reason.slice(0, 1000) }, sources);
  return {
    isRefused: outcome === 'refused',
    message: formatGateMessage(objections, { occasion, outcome, bases, mayOverride, approvalHelp }),
  };
}
