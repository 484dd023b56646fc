import { mkdirSync, writeFileSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { checksum } from '../base/checksum.js';
import { orUndefined } from '../base/or-undefined.js';
import { sessionStatePath } from '../base/session-state.js';
import { shellEffectsOf } from '../base/shell/effects.js';
import { shellCallOf } from '../base/shell-tools.js';
import { type HookCall, sleepSync, spoolItems } from '../observe/sessions/hook-call.js';
import { nonEmptyString } from '../observe/sessions/hook-event.js';
import { randomId } from '../observe/sessions/spool/writer.js';
import type { DeliverableFile } from './rule.js';

export interface HookReply {
  /** The reason for refusing a tool call. */
  refusal?: string;
  context?: string;
  /** Messages for the user, not the model. Each is shown once in a session. */
  notices?: (string | undefined)[];
}

/** Returns true only the first time that it is called with this notice in a session. */
function claimNotice({ data, session }: HookCall, notice: string): boolean {
  const path = sessionStatePath({ data, session, owner: `told.${checksum(notice)}` });
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, '', { flag: 'wx' });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EEXIST';
  }
}

/** Avoids `process.stdout`, which takes longer to initialise than the rest of a short hook takes to run. */
export function printHookJson(value: unknown): void {
  for (let rest = Buffer.from(JSON.stringify(value)); rest.length > 0; ) {
    try {
      rest = rest.subarray(writeSync(1, rest));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      sleepSync(1);
    }
  }
}

/** The notices that the user has not yet seen in this session, as one message. */
export function newNoticesOf(
  call: HookCall,
  notices: HookReply['notices'] = [],
  prefix = 'briefed: ',
): string | undefined {
  const newNotices = notices.flatMap((notice) => (notice && claimNotice(call, notice) ? [prefix + notice] : []));
  return newNotices.map((notice) => notice.replace(/[^\P{Cc}\n]/gu, '\uFFFD')).join('\n') || undefined;
}

export function sendHookReply(call: HookCall, { refusal, context, notices }: HookReply): void {
  const hookOutput = {
    hookEventName: call.payload.hook_event_name,
    permissionDecision: refusal && 'deny',
    permissionDecisionReason: refusal,
    additionalContext: context,
  };
  const systemMessage = newNoticesOf(call, notices);
  if (systemMessage || refusal || context)
    printHookJson({ systemMessage, hookSpecificOutput: refusal || context ? hookOutput : undefined });
}

/** Whether a shell command names a file through a variable, whose value may be a secret. */
function namesFileByVariable({ payload, home }: HookCall): boolean {
  const { line = '', shell } = shellCallOf(payload.tool_name, payload.tool_input) ?? {};
  const options = { shell, cwd: nonEmptyString(payload.cwd) ?? home, variables: { HOME: home } };
  const effects = (hidesValues: boolean): string => JSON.stringify(shellEffectsOf(line, { ...options, hidesValues }));
  return effects(true) !== effects(false);
}

export function recordDelivery(
  call: HookCall,
  agent: string | undefined,
  occasion: 'compaction' | 'change' | 'subagent',
  sent: DeliverableFile[],
  trigger?: string,
): void {
  if (sent.length === 0) return;
  const { payload, session, via } = call;
  const files = sent.map(({ text, tokens, source, ...file }) => file);
  const texts = sent.flatMap((file) => [
    [file.sha256, file.text.replaceAll('\r\n', '\n')],
    [file.sourceSha256, file.source],
  ]);
  const storedTrigger = trigger && namesFileByVariable(call) ? undefined : trigger;
  const common = { session, agent, at: new Date().toISOString(), via, promptId: nonEmptyString(payload.prompt_id) };
  const observation = { kind: 'delivery', ...common, occasion, trigger: storedTrigger, files } as const;
  const item = { id: `${session}:delivery:${randomId()}`, observation, texts: Object.fromEntries(texts) };
  // The delivery goes ahead even if the disk is full. The transcript will show it too.
  orUndefined(() => spoolItems(call, [item]));
}
