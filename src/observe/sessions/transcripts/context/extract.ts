import { estimateTokens } from '../../../../base/tokens/estimate.js';
import { nonEmptyString } from '../../hook-event.js';
import type { SentText } from '../../observation.js';
import { isStoredText, sha256Of, type TextCollector } from '../../texts.js';
import { FILE_ATTACHMENTS, OWN_ATTACHMENTS } from '../attachment-types.js';
import type { ContextExtractor } from '../read.js';
import { asFields, asList, contentTexts, type RecordFields, sentBody, undefinedIfEmpty } from '../record.js';
import { findAdditionalContext, findHookFeedback, findHookOutput, findHookRefusal } from './hook-output.js';
import { findAgentListing, findMcpInstructions, findSkillListing, rememberNestedSkills } from './listings.js';
import { findAttribution, findLanguage, findOutputStyle } from './settings.js';
import { findInvokedSkill, findRestoredSkills, noteSkillCalls } from './skills.js';
import { findSystemPromptTexts } from './system-prompt.js';
import type { FoundText, RecordSurroundings, TextFinder } from './types.js';

// Accounts for every record that sends text other than instruction files, prompts and tool results.

export type TextOrigin = Pick<SentText, 'path' | 'scope' | 'plugin'>;
/**
 * Finds the file that gives exactly this text to a session in `cwd`. `client` is the version of Claude Code. An origin
 * without a path means that the text is the user's, but its file cannot be confirmed.
 */
export type OriginLookup = (found: FoundText, cwd: string, client?: string) => TextOrigin | undefined;

const MAX_NAME_LENGTH = 256;

const FINDERS = new Map<unknown, TextFinder>([
  ['skill_listing', findSkillListing],
  ['dynamic_skill', rememberNestedSkills],
  ['invoked_skills', findRestoredSkills],
  ['agent_listing_delta', findAgentListing],
  ['mcp_instructions_delta', findMcpInstructions],
  ['output_style_instructions', findOutputStyle],
  ['language', findLanguage],
  ['remote_session_change', findAttribution],
  ['hook_additional_context', findAdditionalContext],
]);

function findUnknown(type: unknown, record: RecordFields): FoundText[] {
  return [{ kind: 'unknown', name: nonEmptyString(type), text: sentBody(record) }];
}

function findInAttachment(record: RecordFields, surroundings: RecordSurroundings): FoundText[] {
  const attachment = asFields(record.attachment);
  const type = String(attachment.type);
  if (type === 'prompt_snapshot') return findSystemPromptTexts(attachment, surroundings);
  const finder = FINDERS.get(type) ?? (/^(?:async_)?hook_/.test(type) ? findHookOutput : undefined);
  if (finder) return finder(attachment, record, surroundings);
  // Once a mod has rewritten one of Claude Code's own reminders, its text is no longer Claude Code's.
  const isAccounted = FILE_ATTACHMENTS.includes(type) || (OWN_ATTACHMENTS.includes(type) && !record.textRewritten);
  return isAccounted ? [] : findUnknown(type, record);
}

function findInMessage(record: RecordFields, surroundings: RecordSurroundings): FoundText[] {
  const { content } = asFields(record.message);
  const blocks = asList(content).map(asFields);
  const results = blocks.filter(({ type }) => type === 'tool_result');
  if (results.length > 0)
    return results.flatMap((result) => (result.is_error ? contentTexts(result.content).flatMap(findHookRefusal) : []));
  const feedback = record.isMeta ? findHookFeedback(contentTexts(content)[0] ?? '') : [];
  return feedback.length > 0 ? feedback : findInvokedSkill(record, surroundings);
}

function findTexts(record: RecordFields, surroundings: RecordSurroundings): FoundText[] {
  if (record.type === 'attachment') return findInAttachment(record, surroundings);
  if (record.type === 'user') return findInMessage(record, surroundings);
  return findUnknown(record.type, record);
}

/** Looking for an origin loads the loader, which a hook should do only when it can help. */
function canHaveOrigin({ kind, scope, path, commandSha256 }: FoundText): boolean {
  if (kind === 'hook-output') return commandSha256 !== undefined;
  return kind !== 'unknown' && kind !== 'system-prompt' && !(scope && path);
}

function toSentText({ text, sentAs = text, ...source }: FoundText, texts: TextCollector, agentId?: string): SentText {
  const plain = text.trim().replaceAll('\r\n', '\n').toWellFormed();
  const sent = sentAs.trim();
  const size = {
    bytes: Buffer.byteLength(sent),
    tokens: estimateTokens(sent, 'v47'),
    tokensV3: estimateTokens(sent, 'v3'),
  };
  const entry = { ...source, name: source.name?.slice(0, MAX_NAME_LENGTH), sha256: sha256Of(plain), ...size };
  if (isStoredText(entry, agentId)) texts.addDelivered(plain);
  return entry;
}

/** Without `originOf`, a text has a path only where the transcript states one. */
export function createContextExtractor(originOf?: OriginLookup): ContextExtractor {
  return (record, surroundings, texts, agentId) => {
    const { memory } = surroundings;
    memory.cwd ??= nonEmptyString(record.cwd);
    const calledSkills = undefinedIfEmpty(noteSkillCalls(record, memory));
    const found = findTexts(record, surroundings).filter(({ text }) => text.trim() !== '');
    const entries = found.map((each) => {
      const origin =
        memory.cwd && canHaveOrigin(each) ? originOf?.(each, memory.cwd, nonEmptyString(record.version)) : undefined;
      const attributed = origin ? { ...each, ...origin, builtIn: undefined } : each;
      return toSentText({ ...attributed, rewritten: record.textRewritten ? true : undefined }, texts, agentId);
    });
    if (asFields(record.attachment).type !== 'prompt_snapshot')
      return entries.length > 0 || calledSkills ? { kind: 'context', entries, calledSkills } : undefined;
    // Claude Code records the same system prompt several times.
    const hashes = entries.map(({ sha256 }) => sha256).join(' ');
    if (hashes === (memory.systemPrompt ?? '')) return undefined;
    memory.systemPrompt = hashes;
    return { kind: 'context', entries, systemPrompt: true };
  };
}
