import type { OfferedCommand } from '../../../prove/gate/enforce/definitions/skill-listing.js';
import type { Input, MessageName, Output } from '../../helper/messages.js';
import type { Engine } from '../engine.js';
import { features } from '../features.js';
import { ask } from '../relay.js';

export interface Host extends Engine {
  agent: { register(spec: object): Promise<{ agent: string }> };
  command: { list(): Promise<OfferedCommand[]> };
  prompt: { submit(args: { text: string }): Promise<unknown> };
}

const loadedAtMs = Date.now();

export async function isEnforcing($: Engine): Promise<boolean> {
  return (await features($)).enforce;
}

/** A restarted helper learns from the payload how long Claude Code has been running. */
export function judge<Name extends MessageName>(
  $: Engine,
  name: Name,
  input: Input<Name>,
  agentId?: string,
): Promise<Output<Name>> {
  return ask($, name, input, { agentId, payload: { mod_loaded_at: loadedAtMs } });
}
