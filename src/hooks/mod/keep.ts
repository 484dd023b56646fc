import { SHELL_TOOLS } from '../../base/shell-tools.js';
import type { Engine, Next, On } from './engine.js';
import { features } from './features.js';
import { hasGivenProof } from './lifecycle.js';
import { ask, reportFailure, tell } from './relay.js';

// keep and `forbid`. A call that can change files makes one round trip, and other calls are only queued.

interface KeepEngine extends Engine {
  session: Engine['session'] & { messages(args: { as: 'api' }): Promise<unknown> };
}

/** A call's input is spread among these fields. */
interface FlatCall {
  tool: string;
  tool_use_id: string;
  agentId?: string;
  file_path?: unknown;
  notebook_path?: unknown;
  command?: unknown;
}

interface ClassicEvent {
  session_id: string;
  cwd: string;
  agent_id?: string;
  agent_type?: string;
  source?: string;
  tool_name?: string;
  tool_use_id?: string;
  tool_input?: unknown;
  tool_response?: unknown;
}

interface ClassicResult {
  deny?: string;
  additionalContext?: string[];
}

interface Attachment {
  type: string;
  text: string;
  agentId?: string;
}

interface Mention {
  path: string;
  agentId?: string;
}

type AttachmentResult = { text: string | null };

const CHANGING_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit', ...SHELL_TOOLS.keys()];
const AGENTS_MD_CONTEXT = /^(?:tool\.call|prompt\.mention) hook additional context: Contents of /;
const LABEL_START = /<briefed-file path=\\".{1,8192}?\\" /g;
const UNCHECKED_REFUSAL =
  'Nothing was run or changed: "forbid" cannot be checked, as briefed failed. Tell the user to run briefed doctor.';

/** The texts that keep has added. The helper has already judged them. */
const keepTexts = new Set<string>();
/** The running commands that may change files which they do not name. */
const scripts = new Set<string>();
/** Who makes each running call of a subagent, and in which folder. `classic.PreToolUse` does not say. */
const callers = new Map<string, { agentId?: string; cwd: string }>();
const agentTypes = new Map<string, string | undefined>();
/** The agents that are compacting, oldest first. The main agent is undefined. */
const compacting: (string | undefined)[] = [];
let mayHaveDelivered = false;
/** Undefined until the helper has looked at the configuration. */
let mayForbid: boolean | undefined;

export function isKeepText(text: string): boolean {
  return keepTexts.has(text);
}

function withContext(result: ClassicResult | undefined, context: string | undefined): ClassicResult {
  if (!context) return result ?? {};
  keepTexts.add(context);
  mayHaveDelivered = true;
  return { ...result, additionalContext: [...(result?.additionalContext ?? []), context] };
}

/** A conversation can be rewound between two prompts, so the helper is told which of keep's files it still holds. */
async function onPrompt($: KeepEngine, event: ClassicEvent, next: Next<ClassicEvent, ClassicResult>) {
  if (!(await features($)).keep || event.agent_id) return next(event);
  const messages = mayHaveDelivered ? await $.session.messages({ as: 'api' }).catch(() => []) : undefined;
  const labels = messages === undefined ? undefined : (JSON.stringify(messages).match(LABEL_START) ?? []);
  mayForbid = await ask($, 'keepPrompt', { labels }).catch(() => mayForbid);
  return next(event);
}

async function aroundCall($: Engine, event: FlatCall, next: Next<FlatCall, unknown>): Promise<unknown> {
  const { tool_use_id, agentId } = event;
  if (agentId && (await features($)).keep) callers.set(tool_use_id, { agentId, cwd: await $.session.cwd() });
  try {
    return await next(event);
  } finally {
    callers.delete(tool_use_id);
  }
}

async function beforeCall($: Engine, event: FlatCall, next: Next<FlatCall, ClassicResult>): Promise<ClassicResult> {
  if (!(await features($)).keep) return next(event);
  const { tool, tool_use_id, file_path, notebook_path, command } = event;
  const { agentId, cwd } = callers.get(tool_use_id) ?? {};
  // The agent that writes a compaction's summary has no type.
  const isSummariser = agentId !== undefined && !agentTypes.has(agentId) && compacting.length > 0;
  const payload = {
    hook_event_name: 'PreToolUse',
    tool_name: tool,
    tool_input: { file_path, notebook_path, command },
    tool_use_id,
    ...(cwd && { cwd }),
    agent_type: isSummariser ? '' : undefined,
  };
  // The second attempt starts a new helper if the first has ended.
  const { refusal, context, mayChangeMore } = await ask($, 'keepBeforeCall', {}, { agentId, payload }).catch(() =>
    ask($, 'keepBeforeCall', {}, { agentId, payload }),
  );
  if (mayChangeMore) scripts.add(tool_use_id);
  return withContext(refusal ? { deny: refusal } : await next(event), context);
}

/** Adds what keep delivers for a classic event. */
async function deliver($: Engine, event: ClassicEvent, result: ClassicResult): Promise<ClassicResult> {
  try {
    const payload = { ...event, tool_response: undefined };
    return withContext(result, (await ask($, 'keepEvent', {}, { agentId: event.agent_id, payload })).context);
  } catch (error) {
    reportFailure($, 'rules may be missing from this session', error as Error);
    return result;
  }
}

async function afterCall($: Engine, event: ClassicEvent, next: Next<ClassicEvent, ClassicResult>) {
  if (!(await features($)).keep) return next(event);
  const { agent_id: agentId, tool_name, tool_use_id = '', tool_input } = event;
  if (next.event === 'classic.PostToolUseFailure') tell($, 'keepCallFailed', { id: tool_use_id }, { agentId });
  else if (tool_name === 'Read') tell($, 'keepRead', {}, { agentId, payload: { tool_name, tool_use_id, tool_input } });
  return scripts.delete(tool_use_id) ? deliver($, event, await next(event)) : next(event);
}

async function afterMessage($: Engine, event: ClassicEvent, next: Next<ClassicEvent, ClassicResult>) {
  const isAnswer = next.event !== 'classic.PostToolBatch';
  const { agent_id: agentId, session_id, cwd } = event;
  if ((await features($)).keep) tell($, 'keepMessageEnded', { isAnswer }, { agentId, payload: { session_id, cwd } });
  return next(event);
}

async function onSessionStart($: Engine, event: ClassicEvent, next: Next<ClassicEvent, ClassicResult>) {
  // The standby hooks can have delivered too.
  mayHaveDelivered = true;
  if (!(await features($)).keep) return next(event);
  // 2.1.300 does not say which agent has compacted.
  const agent = event.agent_id ?? (compacting.includes(undefined) ? undefined : compacting.at(-1));
  const agentType = event.agent_type ?? (agent && agentTypes.get(agent));
  return deliver($, { ...event, agent_id: agent, agent_type: agentType }, await next(event));
}

async function onSubagentStart($: Engine, event: ClassicEvent, next: Next<ClassicEvent, ClassicResult>) {
  if (!(await features($)).keep) return next(event);
  if (event.agent_id) agentTypes.set(event.agent_id, event.agent_type);
  return deliver($, event, await next(event));
}

/** This looks at the gate's result. If the helper fails, that result stands. */
async function onAttachment($: Engine, event: Attachment, next: Next<Attachment, AttachmentResult>) {
  const result = await next(event);
  const { type, text: offered, agentId } = event;
  if (type === 'hook_additional_context' && !AGENTS_MD_CONTEXT.test(offered)) return result;
  if (!(await features($)).keep) return result;
  const offer = { offered, sent: result.text, isRead: type === 'file' };
  const text = await ask($, 'keepOffer', offer, { agentId }).catch(() => result.text);
  return text === result.text ? result : { text };
}

async function onMention($: Engine, event: Mention, next: Next<Mention, unknown>) {
  if ((await features($)).keep) tell($, 'keepMention', { path: event.path }, { agentId: event.agentId });
  return next(event);
}

export function registerKeep(on: On): void {
  on('tool.call', { tool: CHANGING_TOOLS, agentId: /./ }, aroundCall);
  on('classic.PreToolUse', { tool: CHANGING_TOOLS }, beforeCall).catch(($, event, next) => {
    if (next.called) return next(event);
    reportFailure($, 'a call was not checked', next.error);
    // Without a proof, keep's standby hook checks the call next.
    return (mayForbid ?? hasGivenProof()) ? { deny: UNCHECKED_REFUSAL } : next(event);
  });
  on('classic.PostToolUse', { tool_name: ['Read', ...SHELL_TOOLS.keys()] }, afterCall);
  on('classic.PostToolUseFailure', { tool_name: CHANGING_TOOLS }, afterCall);
  on('classic.PostToolBatch', {}, afterMessage);
  on('classic.Stop', {}, afterMessage);
  on('classic.UserPromptSubmit', {}, onPrompt);
  on('classic.SessionStart', { source: ['compact', 'resume', 'fork'] }, onSessionStart);
  on('classic.SubagentStart', {}, onSubagentStart);
  on('prompt.attachment', { type: ['nested_memory', 'file', 'hook_additional_context'] }, onAttachment);
  on('prompt.mention', {}, onMention);
  on<{ agentId?: string }, unknown>('session.compact', {}, async (_, event, next) => {
    compacting.push(event.agentId);
    try {
      return await next(event);
    } finally {
      compacting.splice(compacting.indexOf(event.agentId), 1);
    }
  });
}
