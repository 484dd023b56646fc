import type { LaunchFile } from '../../prove/gate/enforce/instructions/launch-files.js';
import type { Input, MessageName, Output } from '../helper/messages.js';
import type { Engine, Next, On } from './engine.js';
import { features } from './features.js';
import { ask, reportFailure, tell } from './relay.js';

// Enforces instruction files: at launch, on demand, in notes of changed lines, and when a compaction restores them.

interface Host extends Engine {
  session: Engine['session'] & { model(): Promise<string> };
  ui: Engine['ui'] & { invalidate(event: string): void };
}

interface PromptContext {
  blocks: { name: string }[];
  /** Absent when another mod has rewritten the text that holds the files. */
  instructionFiles?: LaunchFile[];
}

interface Attachment {
  type: Input<'instructions.attachment'>['type'];
  text: string;
  origin: { kind: string };
  agentId?: string;
}

/** A call's input is spread among these fields. */
interface ToolCall {
  tool: string;
  tool_use_id: string;
  agentId?: string;
  file_path?: unknown;
  command?: unknown;
}

interface Mention {
  path: string;
  agentId?: string;
}

type AttachmentResult = { text: string | null };
type ContextResult = { context?: string[]; deny?: string };
type MentionResult = ContextResult & { type?: string | null };

const ATTACHMENT_TYPES = [
  'nested_memory',
  'hook_additional_context',
  'edited_text_file',
  'file',
  'compact_file_reference',
] satisfies Attachment['type'][];
const LOADING_TOOLS = ['Read', 'Write', 'Edit', 'MultiEdit', 'Bash'];
const FILE_HEADER = /(?:^|^\S+ hook additional context: )Contents of /m;
const MAX_CONTEXTS = 100;

/** The context of each recent call or mention that brought a nested AGENTS.md. */
let contexts: string[][] = [];
/** Until an on-demand file is affected, Claude Code offers every signed file, and a call needs no round trip. */
let mayMissFiles = false;
let isLaunchHeldBack = false;
/** True from holding a launch file back until a turn has sent them all untouched. */
let isLaunchUnsettled = false;

/** The second attempt starts a new helper if the first has ended. */
function askTwice<Name extends MessageName>($: Host, name: Name, input: Input<Name>, agentId?: string) {
  return ask($, name, input, { agentId }).catch((): Promise<Output<Name>> => ask($, name, input, { agentId }));
}

function withoutLaunchFiles({ blocks }: PromptContext): PromptContext {
  return { blocks: blocks.filter(({ name }) => name !== 'claudeMd'), instructionFiles: [] };
}

async function onContext($: Host, event: PromptContext, next: Next<PromptContext, PromptContext>) {
  const result = await next(event);
  if (!(await features($)).enforce) return result;
  // A rewritten text cannot be judged, so the files from before the rewrite take its place.
  const context = result.instructionFiles ? result : event;
  if (!context.instructionFiles) throw new Error('another mod has rewritten the launch files');
  const answer = await askTwice($, 'instructions.launch', {
    files: context.instructionFiles,
    model: await $.session.model(),
  });
  mayMissFiles ||= answer.mayMissFiles;
  isLaunchHeldBack = answer.files !== undefined;
  isLaunchUnsettled ||= isLaunchHeldBack;
  return answer.files ? { ...context, instructionFiles: answer.files } : context;
}

/**
 * Has the launch files judged again at the next prompt, when they may have been approved. Doing this at that prompt
 * would be too late, because Claude Code takes its stored answer first.
 */
function afterTurn($: Host, event: object, next: Next<object, unknown>) {
  isLaunchUnsettled = isLaunchHeldBack;
  if (isLaunchHeldBack) $.ui.invalidate('prompt.context');
  return next(event);
}

/** A command such as `/briefed` has the launch files judged and starts no turn. Its answer must not outlast an approval or override. */
export function forgetUnsentLaunchAnswer($: Pick<Host, 'ui'>): void {
  if (isLaunchHeldBack || isLaunchUnsettled) $.ui.invalidate('prompt.context');
}

function mayHoldInstructions({ type, origin, text }: Attachment): boolean {
  return type !== 'hook_additional_context' || (origin.kind === 'plugin' && FILE_HEADER.test(text));
}

async function onAttachment($: Host, event: Attachment, next: Next<Attachment, AttachmentResult>) {
  const result = await next(event);
  const { text } = result;
  if (text === null || !mayHoldInstructions(event) || !(await features($)).enforce) return result;
  const { type, agentId } = event;
  const known = type === 'hook_additional_context' ? contexts.filter((entries) => startsLike(text, entries)) : [];
  const input = { type, text, contexts: known, model: await $.session.model() };
  const answer = await askTwice($, 'instructions.attachment', input, agentId);
  if (answer.text === undefined) return result;
  mayMissFiles ||= type === 'nested_memory' || type === 'hook_additional_context';
  return { text: answer.text };
}

/** Saves sending the helper every earlier context. */
function startsLike(text: string, [first = '']: string[]): boolean {
  return text.includes(first.split(/[\n<]/, 1).join(''));
}

function rememberContext({ context }: ContextResult): void {
  if (context?.some((entry) => FILE_HEADER.test(entry))) contexts = [...contexts, context].slice(-MAX_CONTEXTS);
}

async function onCall($: Host, event: ToolCall, next: Next<ToolCall, ContextResult>): Promise<ContextResult> {
  if (!(await features($)).enforce) return next(event);
  const { tool, tool_use_id, agentId, file_path, command } = event;
  const call = { tool, input: { file_path, command } };
  tell($, 'instructions.call', call, { agentId, payload: { tool_use_id } });
  const result = await next(event);
  const missing = mayMissFiles && result.deny === undefined ? await findMissing($, call, agentId) : [];
  const answer = missing.length > 0 ? { ...result, context: [...(result.context ?? []), ...missing] } : result;
  rememberContext(answer);
  return answer;
}

async function findMissing($: Host, call: Input<'instructions.call'>, agentId?: string): Promise<string[]> {
  try {
    return await askTwice($, 'instructions.missing', { ...call, model: await $.session.model() }, agentId);
  } catch (error) {
    reportFailure($, 'signed instructions may be missing', error as Error);
    return [];
  }
}

async function onMention($: Host, event: Mention, next: Next<Mention, MentionResult>): Promise<MentionResult> {
  const result = await next(event);
  if (!(await features($)).enforce) return result;
  rememberContext(result);
  const mention = { path: event.path, isAttached: result.type === 'file' };
  await askTwice($, 'instructions.mention', mention, event.agentId).catch(() => {});
  return result;
}

async function onCompaction($: Host, event: { agentId?: string }, next: Next<object, { skip?: unknown }>) {
  const result = await next(event);
  if (result.skip === undefined && (await features($)).enforce)
    tell($, 'instructions.compacted', {}, { agentId: event.agentId });
  return result;
}

export function registerInstructions(on: On): void {
  on('prompt.context', {}, onContext).catch(async ($, event, next) => {
    if (!(await features($)).enforce) return next(event);
    reportFailure($, 'the launch files were withheld', next.error);
    isLaunchHeldBack = true;
    return withoutLaunchFiles(event);
  });
  on('prompt.attachment', { type: ATTACHMENT_TYPES }, onAttachment).catch(async ($, event, next) => {
    if (!mayHoldInstructions(event) || !(await features($)).enforce) return next(event);
    reportFailure($, 'a file was withheld', next.error);
    return { text: null };
  });
  on('turn.complete', {}, afterTurn);
  on('prompt.mention', {}, onMention);
  on('tool.call', { tool: LOADING_TOOLS }, onCall);
  on('session.compact', {}, onCompaction);
}
