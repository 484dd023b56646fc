import { isBriefedHook, parseHookEntry } from '../../base/hook-entry.js';
import type { ContextEntry } from '../context/entry.js';
import type { LaunchContext } from '../launch-context.js';
import { ruleCoversRead } from '../settings/filters.js';
import { isString } from '../settings/keys.js';
import { type ConfiguredHook, configuredHooks, hooksForEvent } from './hooks.js';

// The hooks whose output can reach the model. briefed never runs them, so their size is unknown.

/** briefed's hooks that never print anything for the model. */
const SILENT_BUNDLES = ['record.cjs', 'capture.cjs', 'gate.cjs'];

/** A prompt or agent hook only decides. At the start of a session, only a command can run. */
export function canAddText({ type, event, handler, layer }: ConfiguredHook): boolean {
  const own = parseHookEntry(handler);
  // At a prompt, keep's standby entry only checks that the mod runs.
  const printsNothing = SILENT_BUNDLES.includes(own?.bundle ?? '') || (own?.isStandby && event === 'UserPromptSubmit');
  const isSilent = printsNothing && isBriefedHook(handler, undefined, layer);
  if (isSilent) return false;
  return type === 'command' || (event !== 'SessionStart' && (type === 'http' || type === 'mcp_tool'));
}

const TIMES_OF_OUTPUT = new Map([
  ['UserPromptSubmit', 'with each prompt'],
  ['SubagentStart', 'when a subagent starts'],
  ['PreToolUse', 'before each tool call that it matches'],
  ['PostToolUse', 'after each tool call that it matches'],
  ['PostToolUseFailure', 'after each failed tool call that it matches'],
  ['PostToolBatch', 'after each batch of tool calls'],
]);

/** Completes "It can add text". Undefined for the events that the prediction does not cover. */
export function timeOfOutput(hook: ConfiguredHook): string | undefined {
  if (hook.event !== 'SessionStart') return TIMES_OF_OUTPUT.get(hook.event);
  const occasions = ['startup', 'resume', 'clear', 'compact'].filter(
    (occasion) => hooksForEvent([hook], hook.event, occasion).length > 0,
  );
  if (occasions.includes('startup')) return 'at the start of each session';
  return occasions.length > 0 ? `after a ${occasions.join(' or ')}, but not at launch` : undefined;
}

/** The name is the event, as in a transcript. */
export function hookEntry({ event, path, line, scope, plugin }: ConfiguredHook): ContextEntry {
  return { kind: 'hook-output', name: event, path, line, scope, plugin, tokens: null };
}

/** A hook with `if` runs only for a tool call. */
function entriesWithoutTool(hooks: ConfiguredHook[], event: string, subject?: string): ContextEntry[] {
  const started = hooksForEvent(hooks, event, subject);
  return started.filter((hook) => canAddText(hook) && !hook.handler.if).map(hookEntry);
}

/** The events before the first request: the start of the session, and its first prompt. */
export type LaunchEvent = 'SessionStart' | 'UserPromptSubmit';

export function hookEntriesAtLaunch(
  context: LaunchContext,
  event: LaunchEvent,
  hooks: ConfiguredHook[] = configuredHooks(context),
): ContextEntry[] {
  return entriesWithoutTool(hooks, event, event === 'SessionStart' ? 'startup' : undefined);
}

export function hookEntriesForSubagent(context: LaunchContext, agentName: string): ContextEntry[] {
  return entriesWithoutTool(configuredHooks(context), 'SubagentStart', agentName);
}

/** The hooks that run around a Read of `path`. */
export function hookEntriesForRead(context: LaunchContext, path: string, succeeds: boolean): ContextEntry[] {
  const hooks = configuredHooks(context);
  const coversPath = (hook: ConfiguredHook): boolean => {
    const rule = hook.handler.if;
    return !isString(rule) || !rule || ruleCoversRead(rule, path, hook, context);
  };
  const aroundRead = ['PreToolUse', succeeds ? 'PostToolUse' : 'PostToolUseFailure']
    .flatMap((event) => hooksForEvent(hooks, event, 'Read'))
    .filter((hook) => canAddText(hook) && coversPath(hook));
  const entries = [...aroundRead.map(hookEntry), ...entriesWithoutTool(hooks, 'PostToolBatch')];
  return entries.map((entry) => ({ ...entry, trigger: path }));
}
