import { isSamePath, pathBelow } from '../../../base/paths.js';
import type { Scope } from '../../../loader/types.js';
import { nonEmptyString } from '../hook-event.js';
import type { TranscriptObservation } from '../observation.js';
import type { RecordedScope } from '../session.js';
import type { TextCollector } from '../texts.js';
import {
  additionalContextParts,
  addSentText,
  extractAgentsMdFiles,
  extractInjectedFiles,
  extractLaunchFiles,
  extractOnDemandFiles,
  extractSkills,
} from './attachments.js';
import { commitsInToolResult, extractToolCall } from './calls.js';
import type { ContextMemory } from './context/types.js';
import { checkUnknownRecord } from './launch-evidence.js';
import {
  asFields,
  asList,
  contentTexts,
  type RecordFields,
  requireString,
  sentBody,
  textOfReadResult,
  undefinedIfEmpty,
} from './record.js';

/** What earlier records imply for later ones. It is part of the stored cursor, so its fields must not change. */
export interface ExtractorMemory {
  promptId?: string;
  /** The id of the model's latest message. */
  message?: string;
  /** `recorded` after a launch record. Until then, what the transcript's copy of the first request showed. */
  launch?: 'recorded' | 'empty' | 'unrecorded';
  /** True between a compaction and the next prompt or answer. */
  restoring?: boolean;
  /** The records that the latest compaction kept. In a fork they follow the compaction, among the restored files. */
  preserved?: string[];
  /** The scope of each instruction file that has loaded. No other file's text is kept. */
  scopes: [path: string, scope: RecordedScope][];
  /** The ids of calls that make a commit and whose results have not appeared yet. */
  awaited: string[];
  /** The latest tool calls, each with its message. */
  calls?: [id: string, message: string][];
  context?: ContextMemory;
  /** The folder of the first record, as it is spelled there. Only set where a path has several spellings. */
  startFolder?: string;
}

type CommonField = 'session' | 'agent' | 'at' | 'offset' | 'extractor' | 'uuid';
/** An observation without the fields that all observations from a transcript have. */
export type ExtractedRecord<Each = TranscriptObservation> = Each extends unknown ? Omit<Each, CommonField> : never;

type ExtractionResult = ExtractedRecord | undefined;

export interface ExtractionContext {
  session: string;
  home: string;
  memory: ExtractorMemory;
  texts: TextCollector;
}

const INSTRUCTION_NAME = /[\\/]CLAUDE(?:\.local)?\.md$|[\\/]\.claude[\\/]rules[\\/].*\.md$/;
const MAX_CALLS = 20;
const HOOK_ERROR = /^(?:Error: )?PreToolUse:\w+ hook error: /;
/** How Claude Code reports a command that ran and failed, as opposed to one that was refused. */
const EXIT_CODE = /^Exit code \d+/;

function tokenCount(value: unknown): number {
  return Number.isSafeInteger(value) && (value as number) > 0 ? (value as number) : 0;
}

/** Undefined for a file whose name is not that of an instruction file. */
function scopeFromFileName(path: string, home: string): Scope | undefined {
  if (!INSTRUCTION_NAME.test(path)) return undefined;
  if (/[\\/]CLAUDE\.local\.md$/.test(path) && !/[\\/]\.claude[\\/]rules[\\/]/.test(path)) return 'Local';
  return pathBelow(home, path)?.startsWith('.claude/') ? 'User' : 'Project';
}

function isPreserved({ uuid }: RecordFields, { preserved }: ExtractorMemory): boolean {
  return preserved?.includes(uuid as string) ?? false;
}

function fromAssistant(record: RecordFields, { session, home, memory }: ExtractionContext): ExtractionResult {
  const { id, model, usage, content } = asFields(record.message);
  // A message that Claude Code wrote itself, such as an error, is not a request.
  if (model === '<synthetic>') return undefined;
  const message = requireString(id, 'message.id');
  const cwd = nonEmptyString(record.cwd) ?? home;
  const blocks = asList(content).map(asFields);
  const calls = blocks.flatMap((block) => (block.type === 'tool_use' && extractToolCall(block, cwd, home)) || []);
  memory.restoring &&= isPreserved(record, memory);
  memory.awaited = [...memory.awaited, ...calls.flatMap((call) => (call.commits ? [call.id] : []))].slice(-MAX_CALLS);
  for (const { type, id: call } of blocks)
    if (type === 'tool_use') memory.calls = [...(memory.calls?.slice(1 - MAX_CALLS) ?? []), [String(call), message]];
  if (message === memory.message && calls.length === 0) return undefined;
  memory.message = message;
  const tokens = asFields(usage);
  const origin = nonEmptyString(record.requestSessionId) ?? nonEmptyString(record.sessionId) ?? session;
  return {
    kind: 'request',
    message,
    model: nonEmptyString(model) ?? 'unknown',
    usage: {
      input: tokenCount(tokens.input_tokens),
      cacheWrite: tokenCount(tokens.cache_creation_input_tokens),
      cacheRead: tokenCount(tokens.cache_read_input_tokens),
      output: tokenCount(tokens.output_tokens),
    },
    cacheWrite1h: tokenCount(asFields(tokens.cache_creation).ephemeral_1h_input_tokens) || undefined,
    calls: calls.length > 0 ? calls.map(({ commits: _, ...call }) => call) : undefined,
    from: origin === session ? undefined : origin,
    launch: memory.launch === 'recorded' ? undefined : memory.launch,
  };
}

function fromResults(record: RecordFields, results: RecordFields[], extraction: ExtractionContext): ExtractionResult {
  const { memory, texts } = extraction;
  const errors = results.filter(({ is_error }) => is_error === true);
  const callIdOf = ({ tool_use_id }: RecordFields): string | [] => nonEmptyString(tool_use_id) ?? [];
  const failed = errors.flatMap(callIdOf);
  const isAwaited = ({ tool_use_id }: RecordFields): boolean => memory.awaited.includes(tool_use_id as string);
  const commits = results.filter(isAwaited).flatMap((result) => commitsInToolResult(record, result));
  memory.awaited = memory.awaited.filter((id) => !results.some(({ tool_use_id }) => tool_use_id === id));
  if (failed.length + commits.length === 0) return undefined;
  const errorTexts = errors.flatMap(({ content }) => contentTexts(content));
  const hookErrors = errorTexts.flatMap((text) => (HOOK_ERROR.test(text) ? text.replace(HOOK_ERROR, '') : []));
  const { files } = extractInjectedFiles(hookErrors, texts);
  const ran = errors.filter(({ content }) => EXIT_CODE.test(contentTexts(content)[0] ?? '')).flatMap(callIdOf);
  return {
    kind: 'result',
    failed: undefinedIfEmpty(failed),
    ran: undefinedIfEmpty(ran),
    commits: undefinedIfEmpty(commits),
    files: undefinedIfEmpty(files),
  };
}

function fromUser(record: RecordFields, extraction: ExtractionContext): ExtractionResult {
  const { memory } = extraction;
  const { content } = asFields(record.message);
  const results = asList(content)
    .map(asFields)
    .filter(({ type }) => type === 'tool_result');
  if (results.length > 0) return fromResults(record, results, extraction);
  const skills = record.isMeta ? extractSkills(contentTexts(content)) : [];
  if (skills.length > 0) return { kind: 'skills', skills };
  const isFromUser =
    !record.isMeta && !record.isCompactSummary && !/^<(?:command-|local-command-)/.test(contentTexts(content)[0] ?? '');
  // A fork gives every copied record the id of its own first prompt. Newer versions also keep the original id.
  const promptId = nonEmptyString(record.turnPromptId) ?? nonEmptyString(record.promptId);
  const isNew = promptId !== memory.promptId;
  if (isFromUser || (isNew && !record.isCompactSummary)) memory.restoring &&= isPreserved(record, memory);
  if (!promptId || (!isNew && record.isMeta)) return undefined;
  memory.promptId = promptId;
  const summary = record.isCompactSummary ? true : undefined;
  return { kind: 'prompt', promptId, client: nonEmptyString(record.version), summary };
}

/**
 * An older Claude Code restores an instruction file like any file that was read. A fork's transcript does not show what
 * had loaded before, so the file's name is checked too.
 */
function fromFile(record: RecordFields, { memory, texts, home }: ExtractionContext): ExtractionResult {
  const { filename, content } = asFields(record.attachment);
  if (typeof filename !== 'string') return undefined;
  if (!memory.restoring) return { kind: 'mention', path: filename };
  const scope = memory.scopes.find(([path]) => isSamePath(path, filename))?.[1] ?? scopeFromFileName(filename, home);
  if (!scope) return { kind: 'mention', path: filename, restored: true, hasText: true };
  const text = record.textRewritten ? textOfReadResult(sentBody(record)) : asFields(asFields(content).file).content;
  const sent = addSentText(texts, requireString(text, 'content'));
  return { kind: 'lazy', files: [{ path: filename, scope, ...sent }], restored: true, raw: true };
}

function fromAttachment(record: RecordFields, extraction: ExtractionContext): ExtractionResult {
  const { memory, texts } = extraction;
  const attachment = asFields(record.attachment);
  const isWithheld = asFields(record.textRewritten).leftOut === true;
  if (isWithheld && attachment.type !== 'instructions') return { kind: 'lazy', files: [] };
  switch (attachment.type) {
    case 'instructions': {
      const removed = undefinedIfEmpty(asList(attachment.removed).map(String));
      const files = extractLaunchFiles(record, attachment, texts);
      memory.launch = 'recorded';
      return { kind: 'launch', files, changed: attachment.changed ? true : undefined, removed };
    }
    case 'nested_memory':
      return {
        kind: 'lazy',
        files: extractOnDemandFiles(record, attachment, texts),
        restored: (memory.restoring && !isPreserved(record, memory)) || undefined,
      };
    case 'hook_additional_context': {
      const parts = additionalContextParts(record);
      const files = extractAgentsMdFiles(attachment, parts, texts);
      if (files.length > 0) return { kind: 'lazy', files };
      const { files: kept, named } = extractInjectedFiles(parts, texts);
      if (kept.length + named.length === 0) return undefined;
      return { kind: 'parcel', files: kept, named: undefinedIfEmpty(named) };
    }
    case 'invoked_skills':
      return {
        kind: 'skills',
        skills: extractSkills(asList(attachment.skills).map((skill) => asFields(skill).content)),
        restored: true,
      };
    case 'compact_file_reference':
      return { kind: 'mention', path: requireString(attachment.filename, 'filename'), restored: true, hasText: false };
    case 'file':
      return fromFile(record, extraction);
    case 'edited_text_file': {
      const [path] = memory.scopes.find(([each]) => isSamePath(each, nonEmptyString(attachment.filename))) ?? [];
      if (!path) return undefined;
      const lines = record.textRewritten ? sentBody(record) : requireString(attachment.snippet, 'snippet');
      return { kind: 'change-note', path, sha256: texts.addDelivered(lines) };
    }
    default:
      return checkUnknownRecord(record);
  }
}

function fromBoundary({ compactMetadata }: RecordFields, { memory }: ExtractionContext): ExtractedRecord {
  const { trigger, preservedMessages } = asFields(compactMetadata);
  memory.restoring = true;
  const preserved = asList(asFields(preservedMessages).uuids).map(String);
  memory.preserved = preserved;
  return { kind: 'compaction', trigger: nonEmptyString(trigger) ?? 'unknown', preserved };
}

/** Reduces a transcript record to what briefed stores. Most records give nothing. */
export function extractRecord(record: RecordFields, extraction: ExtractionContext): ExtractionResult {
  if (record.type === 'assistant') return fromAssistant(record, extraction);
  if (record.type === 'user') return fromUser(record, extraction);
  if (record.subtype === 'compact_boundary') return fromBoundary(record, extraction);
  const extracted = record.type === 'attachment' ? fromAttachment(record, extraction) : checkUnknownRecord(record);
  const { scopes } = extraction.memory;
  for (const { path, scope } of extracted?.kind === 'launch' || extracted?.kind === 'lazy' ? extracted.files : [])
    if (!scopes.some(([known]) => isSamePath(known, path))) scopes.push([path, scope]);
  return extracted;
}
