import type { CaughtNext, Next, On } from '../engine.js';
import { isKeepText } from '../keep.js';
import { reportFailure } from '../relay.js';
import { type Host, isEnforcing, judge } from './host.js';

// The output of hooks, and other plugins' mods.

type HookAttachment = { text: string; origin: { event: string }; agentId?: string };
type HookEvent = { agent_id?: string; agentId?: string; tool_response?: unknown };
/** The fields of a hook's answer that reach the model without an attachment. */
type HookAnswer = {
  deny?: string;
  block?: string;
  initialUserMessage?: string;
  updatedToolOutput?: unknown;
  updatedMCPToolOutput?: unknown;
};
type Plugin = { root: string; provenance: string; provides?: { modules?: unknown[] } };

const LABEL = /^\S+ hook additional context: /;
const REASON_WITHHELD = 'A hook objected. Its reason was withheld, because the hook is not approved.';
const RESULT_WITHHELD = 'A hook replaced this result. Its text was withheld, because the hook is not approved.';

async function maySend($: Host, event: string, text: string, agentId?: string): Promise<boolean> {
  if (!(await isEnforcing($))) return true;
  const flagHooks = (await $.settings.read({ source: 'flag' }))?.hooks as Record<string, unknown> | undefined;
  return judge($, 'maySendHookOutput', { event, text, hasFlagHook: flagHooks?.[event] !== undefined }, agentId);
}

/** keep's delivery comes last among an event's texts, and has already been judged. */
async function enforceOutput($: Host, { text, origin, agentId }: HookAttachment): Promise<string | null> {
  const [label = ''] = LABEL.exec(text) ?? [];
  const starts = [...text.matchAll(/briefed: /g)].map(({ index }) => index);
  const keepStart = starts.find((index) => isKeepText(text.slice(index))) ?? text.length;
  if (keepStart === label.length || (await maySend($, origin.event, text.slice(0, keepStart), agentId))) return text;
  return keepStart < text.length ? label + text.slice(keepStart) : null;
}

/** A tool's result without the texts that a hook changed. The originals are not sent either, as the hook may hide secrets. */
function withoutChanges(original: unknown, changed: unknown): unknown {
  if (typeof original === 'string') return original === changed ? original : RESULT_WITHHELD;
  if (original === null || typeof original !== 'object') return original;
  const inside = (key: string | number, value: unknown) => withoutChanges(value, Object(changed)[key]);
  if (Array.isArray(original)) return original.map((value, index) => inside(index, value));
  return Object.fromEntries(Object.entries(original).map(([key, value]) => [key, inside(key, value)]));
}

/** The hook's decision stands. */
function withoutText(answer: HookAnswer, { tool_response: result }: HookEvent): HookAnswer {
  const { deny, block, initialUserMessage: _, updatedToolOutput, updatedMCPToolOutput, ...rest } = answer;
  return {
    ...rest,
    ...(updatedToolOutput !== undefined && { updatedToolOutput: withoutChanges(result, updatedToolOutput) }),
    ...(updatedMCPToolOutput !== undefined && { updatedMCPToolOutput: withoutChanges(result, updatedMCPToolOutput) }),
    ...(deny !== undefined && { deny: REASON_WITHHELD }),
    ...(block !== undefined && { block: REASON_WITHHELD }),
  };
}

async function enforceAnswer($: Host, event: HookEvent, next: Next<HookEvent, HookAnswer>): Promise<HookAnswer> {
  const answer = await next(event);
  const result = JSON.stringify(answer.updatedToolOutput ?? answer.updatedMCPToolOutput);
  const text = answer.deny ?? answer.block ?? answer.initialUserMessage ?? result;
  if (text === undefined) return answer;
  const name = next.event.slice('classic.'.length);
  return (await maySend($, name, text, event.agent_id ?? event.agentId)) ? answer : withoutText(answer, event);
}

async function withholdAnswer($: Host, event: HookEvent, next: CaughtNext<HookEvent, HookAnswer>): Promise<HookAnswer> {
  reportFailure($, "a hook's output was withheld", next.error);
  return withoutText(await next(event), event);
}

/** 2.1.300 asks only about plugins that have a mod. A later version can load the rest of the plugin without it. */
function withoutMod(plugin: Plugin, next: Next<Plugin, unknown>) {
  if (!plugin.provides) return { refuse: 'briefed: the plugin is not approved.' };
  return next({ ...plugin, provides: { ...plugin.provides, modules: [] } });
}

export function registerPrograms(on: On): void {
  on<HookAttachment, { text: string | null }, Host>(
    'prompt.attachment',
    { origin: { kind: 'hook' } },
    async ($, event, next) => {
      const { text } = await next(event);
      return { text: text === null ? null : await enforceOutput($, { ...event, text }) };
    },
  ).catch(($, _, next) => {
    reportFailure($, "a hook's output was withheld", next.error);
    return { text: null };
  });
  on<HookEvent, HookAnswer, Host>('classic.PreToolUse', {}, enforceAnswer).catch(withholdAnswer);
  on<HookEvent, HookAnswer, Host>('classic.PostToolUse', {}, enforceAnswer).catch(withholdAnswer);
  on<HookEvent, HookAnswer, Host>('classic.Stop', {}, enforceAnswer).catch(withholdAnswer);
  on<HookEvent, HookAnswer, Host>('classic.SubagentStop', {}, enforceAnswer).catch(withholdAnswer);
  on<HookEvent, HookAnswer, Host>('classic.SessionStart', {}, enforceAnswer).catch(withholdAnswer);
  on<Plugin, unknown, Host>('plugin.register', { tier: 'user' }, async ($, plugin, next) => {
    const { root, provenance, provides } = plugin;
    if (provides?.modules?.length === 0 || !(await isEnforcing($))) return next(plugin);
    return (await judge($, 'mayLoadMod', { root, provenance })) ? next(plugin) : withoutMod(plugin, next);
  }).catch(($, plugin, next) => {
    reportFailure($, 'another mod was not loaded', next.error);
    return withoutMod(plugin, next);
  });
}
