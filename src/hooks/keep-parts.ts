import { rmSync } from 'node:fs';
import { DELIVERY_HOOKS } from '../config/own-hook.js';
import { readState, type StateKey, statePath, writeState } from '../config/state.js';
import type { Delivery } from '../keep/configured.js';
import type { Setup } from '../keep/setup.js';
import { textIn } from '../witness/event.js';
import { transcriptsOfSession } from '../witness/transcripts/find.js';
import { Agent } from './agent.js';
import { clientVersion, type HookCall, sleep } from './call.js';
import type { HookProject } from './project.js';
import { type Reply, recordDelivery } from './reply.js';

// One hook may add only so much, so several run for one event. The first plans, and leaves each of the others its part.

/** Time for the client to write out what happened just before it compacted. */
const SETTLE_MS = 300;
const WAIT = { mostMs: 20_000, pollMs: 15, staleMs: 30_000 };

interface Part {
  at: number;
  promptId?: string;
  text?: string;
}

function keyOf({ data, payload, via }: HookCall, name: string): StateKey {
  return { data, session: String(payload.session_id), agent: textIn(payload.agent_id), owner: `${name}.${via}` };
}

/** For every hook but the first. */
export function takePart(call: HookCall, number: number): Reply {
  const key = keyOf(call, `part${number}`);
  for (; Date.now() - call.at.getTime() < WAIT.mostMs; sleep(WAIT.pollMs)) {
    const part = readState<Part>(key);
    if (!part) continue;
    rmSync(statePath(key), { force: true });
    if (part.promptId === call.payload.prompt_id && call.at.getTime() - part.at < WAIT.staleMs)
      return { context: part.text };
  }
  return {};
}

/** For the first hook. The others are released whatever happens. */
function lead(call: HookCall, hooks: number, plan: () => Delivery): Reply {
  let delivery: Delivery | undefined;
  try {
    delivery = plan();
    return { context: delivery.outputs[0], notices: delivery.problems };
  } finally {
    for (let number = 2; number <= hooks; number++) {
      const part: Part = {
        at: Date.now(),
        promptId: textIn(call.payload.prompt_id),
        text: delivery?.outputs[number - 1],
      };
      writeState(keyOf(call, `part${number}`), part);
    }
  }
}

/** Older clients do not say which agent compacts. It is the one that was last heard of. */
function compactingAgent({ payload }: HookCall): string | undefined {
  if (payload.agent_id || clientVersion() !== '2.1.300') return textIn(payload.agent_id);
  return transcriptsOfSession(textIn(payload.transcript_path) ?? '').sort((a, b) => b.mtimeMs - a.mtimeMs)[0]?.agent;
}

export function noteResume(call: HookCall): Reply {
  writeState(keyOf(call, 'resumed'), call.at.getTime());
  return {};
}

export function afterCompaction(call: HookCall, project: HookProject, setup: () => Setup): Reply {
  return lead(call, DELIVERY_HOOKS.compaction, () => {
    const model = project.model();
    sleep(SETTLE_MS - (Date.now() - call.at.getTime()));
    const agent = new Agent(call, compactingAgent(call));
    const { held, sent } = agent.state;
    // Without a transcript, all that is known to be in force is what keep has sent.
    if (!agent.catchUp())
      held.files = [...held.files, ...sent.map(({ path }) => ({ path, how: 'kept' as const, uuid: '', at: 0 }))];
    const agentType = agent.id && (textIn(call.payload.agent_type) ?? '');
    const resumed = readState<number>(keyOf(call, 'resumed')) ?? 0;
    const delivery = project.heavy.afterCompaction(model, setup(), { held, resumed, agentType });
    agent.forgetSent();
    agent.save();
    recordDelivery(call, agent.id, 'compaction', delivery.files);
    return delivery;
  });
}

export function atSubagentStart(call: HookCall, project: HookProject, setup: Setup): Reply {
  return lead(call, DELIVERY_HOOKS.subagent, () => {
    const delivery = project.heavy.forSubagent(project.model(), setup, textIn(call.payload.agent_type) ?? '');
    recordDelivery(call, textIn(call.payload.agent_id), 'subagent', delivery.files);
    return delivery;
  });
}
