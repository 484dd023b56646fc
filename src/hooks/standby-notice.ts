import { hookArgument } from '../base/hook-argument.js';
import { POLICY_BLOCKS, type StandbyHook } from '../base/mod-proof.js';
import { orUndefined } from '../base/or-undefined.js';
import { readSessionState, writeSessionState } from '../base/session-state.js';
import { claudeCodeVersionFromEnv, type HookCall } from '../observe/sessions/hook-call.js';
import { proofsFor } from './standby.js';

const EFFECTS: Record<StandbyHook, string> = {
  gate: 'the gate refuses unapproved instructions, as it cannot replace them',
  keep: 'keep works through its slower command hooks',
};

/** A session starts before the mod can give its proof, so only later events show that the mod is absent. */
const TELLING_EVENTS: Record<StandbyHook, unknown[]> = {
  gate: ['UserPromptSubmit', 'PreToolUse'],
  keep: ['UserPromptSubmit'],
};

/**
 * What a standby hook that has to do the work tells the user, once in a session. Each hook has its own notice, because
 * Claude Code drops keep's message when the gate refuses the prompt. The state shows `briefed doctor` which sessions ran
 * without the mod.
 */
export function standbyNotice(call: HookCall, hook: StandbyHook): string | undefined {
  const { data, session, payload } = call;
  if (!hookArgument('standby') || !TELLING_EVENTS[hook].includes(payload.hook_event_name)) return undefined;
  if (proofsFor(hook).some(({ helper }) => helper === POLICY_BLOCKS)) return undefined;
  const key = { data, session, owner: `standby-${hook}` };
  if (readSessionState(key)) return undefined;
  orUndefined(() => writeSessionState(key, { at: call.at, hook, claudeCodeVersion: claudeCodeVersionFromEnv() }));
  return `The mod is not running in this session, so ${EFFECTS[hook]}. Run briefed doctor to see why.`;
}
