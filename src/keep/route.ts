import { DELIVERY_HOOK_COUNTS } from '../base/hook-entry.js';
import type { AgentContext } from '../observe/sessions/agent-context.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { OUTPUT_LIMITS, type PackedFiles } from './pack.js';
import type { AgentRead } from './pointer-targets.js';
import type { HookReply } from './reply.js';
import type { DeliverableFile } from './rule.js';

// keep runs as command hooks or in the mod. Its decisions are the same, and this file lists all that differs.

export interface DeliveryLimits {
  /** The longest context and the longest reason for a refusal, in UTF-16 units. */
  context: number;
  reason: number;
  /** How many outputs share one delivery. */
  outputs: { compaction: number; subagent: number };
}

export const HOOK_LIMITS: DeliveryLimits = { ...OUTPUT_LIMITS, outputs: DELIVERY_HOOK_COUNTS };

/** A file that keep has sent since the last compaction. */
export interface SentInstruction {
  path: string;
  digest?: string;
  /** True when its text was sent, and not only its name. */
  includedText?: boolean;
  /** True when it was sent as the reason for a refusal, which another hook's refusal can replace. */
  inRefusal?: boolean;
  tries: number;
  /** The tool call that triggered the delivery, and the model's message that held the call. */
  call: string;
  message?: string;
}

export interface AgentState {
  context: AgentContext;
  sent: SentInstruction[];
  /** The checksums of the paths that were refused since the last delivery, so that none is refused twice. */
  refused: string[];
  /** True once git was too slow to list what a script changed. */
  isGitSlow?: boolean;
}

export interface AgentHistory {
  agentContext: AgentContext;
  /** Whether to add the rules of opened files that never arrived, because they were withheld or are still on their way. */
  includesUnsent?: boolean;
  listReads(): AgentRead[];
}

export interface KeepDelivery extends PackedFiles {
  /** What the user should know, such as a configured file that cannot be sent. */
  problems: string[];
  /** In tokens. */
  budget: number;
}

/** What keep knows about one agent: what is in its context, and what keep has sent to it. */
export interface AgentTracker {
  readonly id: string | undefined;
  readonly state: AgentState;
  /** Updates the state as far as that is possible without waiting. */
  catchUp(): void;
  /** Updates the state with everything before a call. Returns the id of the call's message. */
  catchUpTo(callId: string): string | undefined;
  /** Notes a delivery for a change or to a new subagent. */
  noteDelivery(files: DeliverableFile[]): void;
  /** What the agent had before the compaction that has just happened. */
  beforeCompaction(): AgentHistory;
  noteCompaction(delivery: PackedFiles): void;
  save(): void;
  saveIfNeeded(): void;
}

export interface KeepRoute {
  limits: DeliveryLimits;
  agentOf(call: HookCall): AgentTracker;
  compactingAgentOf(call: HookCall): AgentTracker;
  /** Returns this run's share of a delivery. `isFirst` is true in the one run that must record it. */
  share(call: HookCall, outputs: number, plan: (isFirst: boolean) => KeepDelivery): HookReply;
}
