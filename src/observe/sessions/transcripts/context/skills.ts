import { pathModuleFor } from '../../../../base/paths.js';
import { isDefaultBuiltInName } from '../../../../loader/skills/built-in.js';
import type { Scope } from '../../../../loader/types.js';
import { asFields, asList, contentTexts, type RecordFields, sentBody } from '../record.js';
import type { ContextMemory, FoundText, RecordSurroundings } from './types.js';

const MAX_REMEMBERED_CALLS = 20;
const FOLDER_LINE = /^Base directory for this skill: (.+)/;
const COMMAND_NAME = /^<command-(?:message|name)>/;
/** The model or the user can write anything in place of a name, and that must not be stored. */
const PLAUSIBLE_NAME = /^\/?([\p{L}\p{N}_.:@/ -]{1,128})$/u;
/** Claude Code unpacks a built-in skill that has files of its own into such a folder. */
const BUILT_IN_FOLDER = /[\\/]bundled-skills[\\/]/;
/** The prefixes with which a restored skill's record names its origin. */
const SCOPES = new Map<string, Scope>([
  ['projectSettings', 'Project'],
  ['userSettings', 'User'],
  ['policySettings', 'Managed'],
]);

function plausibleName(value: unknown): string | undefined {
  return typeof value === 'string' ? PLAUSIBLE_NAME.exec(value.trim())?.[1] : undefined;
}

function commandNameIn(text: string): string | undefined {
  return COMMAND_NAME.test(text) ? plausibleName(/<command-name>(.*?)<\/command-name>/.exec(text)?.[1]) : undefined;
}

function skillText(text: string, given: string | undefined): FoundText {
  const folder = FOLDER_LINE.exec(text)?.[1];
  const paths = pathModuleFor(folder ?? '');
  const name = given ?? (folder && paths.basename(folder));
  const isBuiltIn = folder ? BUILT_IN_FOLDER.test(folder) : isDefaultBuiltInName(name ?? '');
  const path = folder && !isBuiltIn ? paths.join(folder, 'SKILL.md') : undefined;
  return { kind: 'skill', name, path, text, builtIn: isBuiltIn || undefined };
}

/** The names of the skills that a record calls. A typed command that runs in a subagent is recorded as plain text. */
export function noteSkillCalls(record: RecordFields, memory: ContextMemory): string[] {
  const { content } = asFields(record.message);
  if (record.type === 'user') {
    const text = typeof content === 'string' ? content : '';
    const typed = memory.followsCaveat && plausibleName(/^\/\S+/.exec(text)?.[0]);
    memory.followsCaveat = text.startsWith('<local-command-caveat>') || undefined;
    return typed ? [typed] : [];
  }
  if (record.type !== 'assistant') return [];
  memory.typedCommand = undefined;
  const calls = asList(content)
    .map(asFields)
    .flatMap(({ type, name, id, input }): [string, string][] => {
      const skill = type === 'tool_use' && name === 'Skill' && plausibleName(asFields(input).skill);
      return skill ? [[String(id), skill]] : [];
    });
  if (calls.length > 0) memory.skillCalls = [...(memory.skillCalls ?? []), ...calls].slice(-MAX_REMEMBERED_CALLS);
  return calls.map(([, skill]) => skill);
}

/** Finds a skill or command that the model called, the user typed, an agent preloads, or a subagent was started for. */
export function findInvokedSkill(record: RecordFields, { memory, subagent, isFirst }: RecordSurroundings): FoundText[] {
  const [first = '', ...others] = contentTexts(asFields(record.message).content);
  const { typedCommand } = memory;
  memory.typedCommand = record.isMeta ? undefined : commandNameIn(first);
  if (!record.isMeta || first.startsWith('<local-command-')) return [];
  const preloaded = commandNameIn(first);
  if (preloaded && others.length > 0) return [{ ...skillText(others.join('\n'), preloaded), reason: 'preloaded' }];
  const name = memory.skillCalls?.find(([id]) => id === record.sourceToolUseID)?.[1] ?? typedCommand;
  const isSkill = name !== undefined || FOLDER_LINE.test(first) || (subagent !== undefined && isFirst);
  return isSkill ? [skillText([first, ...others].join('\n'), name)] : [];
}

export function findRestoredSkills(attachment: RecordFields, record: RecordFields): FoundText[] {
  if (record.textRewritten) return [{ kind: 'skill', text: sentBody(record), reason: 'restored' }];
  return asList(attachment.skills)
    .map(asFields)
    .map(({ name, path, content }) => {
      const [origin = ''] = String(path).split(':');
      const builtIn = origin === 'bundled' || origin === 'builtin' || undefined;
      return {
        ...skillText(String(content ?? ''), plausibleName(name)),
        scope: SCOPES.get(origin),
        builtIn,
        reason: 'restored',
      };
    });
}
