import { removePath } from '../base/disk.js';
import { hookArgument } from '../base/hook-argument.js';
import { orUndefined } from '../base/or-undefined.js';
import { readSessionState, type SessionStateKey, sessionStatePath, writeSessionState } from '../base/session-state.js';
import { hasBehaviour } from '../loader/versions.js';
import { agentStateKey, claudeCodeVersionFromEnv, type HookCall, sleepSync } from '../observe/sessions/hook-call.js';
import { nonEmptyString } from '../observe/sessions/hook-event.js';
import { transcriptsOfSession } from '../observe/sessions/transcripts/find.js';
import { lastVersionInTranscript } from '../observe/sessions/transcripts/version.js';
import type { HookReply } from './reply.js';
import { HOOK_LIMITS, type KeepDelivery, type KeepRoute } from './route.js';
import { decryptSharedText, encryptIfSecret, type SharedText } from './shared-text.js';
import { TranscriptAgent } from './transcript-agent.js';

// One hook can add only limited context, so several hooks run for one event. The first plans the delivery, and leaves a
// part in the data folder for each of the others.

/** How long Claude Code needs to write the records from just before a compaction. */
const TRANSCRIPT_DELAY_MS = 300;
const WAIT = { maxMs: 20_000, withoutFirstHookMs: 3000, pollMs: 15, staleMs: 30_000 };

interface SharedPart extends SharedText {
  at: number;
  promptId?: string;
}

/** False when the data folder is full or read-only. */
function tryWriteState(key: SessionStateKey, value: unknown): boolean {
  try {
    writeSessionState(key, value);
    return true;
  } catch {
    return false;
  }
}

function isFirstHookRunning(call: HookCall): boolean {
  const pid = readSessionState<number>(agentStateKey(call, 'hook1'));
  return pid !== undefined && orUndefined(() => process.kill(pid, 0)) === true;
}

/** Waits for the part that the first hook leaves. Returns undefined if the part cannot be decrypted. */
function waitForPart(call: HookCall, number: number): HookReply | undefined {
  const key = agentStateKey(call, `part${number}`);
  for (let isLast = false; !isLast; sleepSync(WAIT.pollMs)) {
    const waited = Date.now() - call.at.getTime();
    isLast = waited > WAIT.maxMs || (waited > WAIT.withoutFirstHookMs && !isFirstHookRunning(call));
    const part = readSessionState<SharedPart>(key);
    if (!part) continue;
    removePath(sessionStatePath(key), { force: true });
    if (part.promptId !== call.payload.prompt_id || call.at.getTime() - part.at >= WAIT.staleMs) continue;
    const context = decryptSharedText(part);
    return context === false ? undefined : { context };
  }
  return {};
}

/** Runs in the first hook. It leaves a part for each other hook even if planning fails, so that they stop waiting. */
function planAndShare(call: HookCall, hooks: number, plan: () => KeepDelivery): KeepDelivery {
  let delivery: KeepDelivery | undefined;
  try {
    delivery = plan();
    return delivery;
  } finally {
    for (let number = 2; number <= hooks; number++) {
      const part: SharedPart = {
        at: Date.now(),
        promptId: nonEmptyString(call.payload.prompt_id),
        ...encryptIfSecret(delivery?.outputs[number - 1], delivery?.files ?? []),
      };
      tryWriteState(agentStateKey(call, `part${number}`), part);
    }
  }
}

/** Returns this hook's part of a delivery. If the data folder cannot be written, each hook plans for itself. */
function deliverPart(call: HookCall, hooks: number, plan: (isFirst: boolean) => KeepDelivery): HookReply {
  const number = Number(hookArgument('part') ?? 1);
  const own = agentStateKey(call, `hook${number}`);
  const canWrite = tryWriteState(own, process.pid);
  try {
    if (number > 1) return (canWrite && waitForPart(call, number)) || { context: plan(false).outputs[number - 1] };
    const { outputs, problems } = planAndShare(call, hooks, () => plan(true));
    return { context: outputs[0], notices: problems };
  } finally {
    if (canWrite) removePath(sessionStatePath(own), { force: true });
  }
}

/** Older versions of Claude Code do not say which agent compacts, so this takes the one whose transcript changed last. */
function compactingAgent({ agent, transcriptPath }: HookCall): string | undefined {
  if (agent) return agent;
  // A managed hook runs with an empty environment.
  const version = claudeCodeVersionFromEnv() ?? lastVersionInTranscript(transcriptPath);
  if (hasBehaviour(version, 'namesCompactingAgent')) return undefined;
  return transcriptsOfSession(transcriptPath).sort((a, b) => b.mtimeMs - a.mtimeMs)[0]?.agent;
}

/** keep as command hooks. */
export const HOOK_ROUTE: KeepRoute = {
  limits: HOOK_LIMITS,
  agentOf: (call) => new TranscriptAgent(call),
  compactingAgentOf(call) {
    sleepSync(TRANSCRIPT_DELAY_MS - (Date.now() - call.at.getTime()));
    return new TranscriptAgent(call, compactingAgent(call));
  },
  share: deliverPart,
};
