import { pathModuleFor } from '../../../../base/paths.js';
import { BUILT_IN_AGENT_NAMES } from '../../../../loader/agents/built-in.js';
import { withoutCutNotice } from '../../../../loader/text/notices.js';
import type { Scope } from '../../../../loader/types.js';
import { asList, type RecordFields } from '../record.js';
import type { FoundText, RecordSurroundings } from './types.js';

// A snapshot lists the parts of the system prompt without labels. An agent's body or `--system-prompt` replaces the
// first part, and `--append-system-prompt` adds the last.

/** Claude Code's own prompt has ten parts or more. An agent's prompt, or a replaced one, has at most five. */
const MIN_OWN_PARTS = 7;
/** The parts with which Claude Code's own prompt has been seen to end. */
const OWN_LAST_PART =
  /^(?:<total_tokens>\d+ tokens left<\/total_tokens>$|When you have enough information to act, act\. |# Context management\nWhen the conversation|The reasoning effort setting changes |Notes:\n- Agent threads always )/;

export const MEMORY_SECTION =
  /\n\n# Persistent Agent Memory\n\nYou have a persistent, file-based memory system at `(.+?)`\. /g;
export const MEMORY_HEADING = '\n\n## MEMORY.md\n\n';
export const EMPTY_MEMORY = /^Your MEMORY\.md is currently empty\.[^\n]*$/;

function scopeOfMemory(section: string): Scope {
  const stated = /^- Since this memory is (project|local)-scope/m.exec(section)?.[1];
  if (stated === undefined) return 'User';
  return stated === 'project' ? 'Project' : 'Local';
}

/** Splits an agent's prompt into its body and its memory. The instructions between the two are Claude Code's own. */
function agentTexts(prompt: string, name: string | undefined, isBuiltIn: boolean): FoundText[] {
  const sections = [...prompt.matchAll(MEMORY_SECTION)];
  const [section] = sections;
  const notesAt = section ? prompt.indexOf(MEMORY_HEADING, section.index) : -1;
  // With a second section, the body or the memory imitates one, and no split can be trusted.
  if (!section?.[1] || notesAt < 0 || sections.length > 1)
    return [{ kind: 'agent', name, text: prompt, builtIn: isBuiltIn || undefined }];
  const body: FoundText = { kind: 'agent', name, text: prompt.slice(0, section.index) };
  const text = withoutCutNotice(prompt.slice(notesAt + MEMORY_HEADING.length));
  if (EMPTY_MEMORY.test(text.trim())) return [body];
  const path = pathModuleFor(section[1]).join(section[1], 'MEMORY.md');
  return [body, { kind: 'auto-memory', name, path, scope: scopeOfMemory(prompt.slice(section.index, notesAt)), text }];
}

function firstPartTexts(text: string, { memory, subagent }: RecordSurroundings): FoundText[] {
  if (subagent)
    return agentTexts(text, subagent.type, subagent.isBuiltIn ?? BUILT_IN_AGENT_NAMES.has(subagent.type ?? ''));
  return memory.mainAgent
    ? agentTexts(text, memory.mainAgent, false)
    : [{ kind: 'system-prompt', name: 'replaced', text }];
}

export function findSystemPromptTexts({ systemPrompt }: RecordFields, surroundings: RecordSurroundings): FoundText[] {
  const [first = '', ...others] = asList(systemPrompt).map(String);
  const last = others.at(-1);
  const appended: FoundText[] =
    last && !OWN_LAST_PART.test(last) ? [{ kind: 'system-prompt', name: 'appended', text: last }] : [];
  const isOwnPrompt = others.length + 1 >= MIN_OWN_PARTS;
  return isOwnPrompt ? appended : [...firstPartTexts(first, surroundings), ...appended];
}
