import { isInside } from '../base/paths.js';
import { estimateTokens } from '../base/tokens/estimate.js';
import type { LaunchContext } from './launch-context.js';
import { ON_DEMAND_FILE_LIMITS } from './limits.js';
import { type InstructionNode, importRootOf } from './load-pass.js';
import { parseDocument } from './text/document.js';
import { escapeLabels } from './text/escape-labels.js';
import { markHeadings } from './text/headings.js';
import { countLines, sourceLine } from './text/lines.js';
import type { LoadedFile, PredictedLoadReason, TextCut } from './types.js';
import { type ClaudeCodeVersion, versionsDifferingIn } from './versions.js';

// How Claude Code cuts and escapes a file's text before it sends the text to the model.

export const MEMORY_LIMITS = { lines: 200, characters: 25_000 };
/** A nested AGENTS.md is sent as hook output. Output over `limit` characters is replaced by a preview. */
const HOOK_OUTPUT = { limit: 100_000, preview: 2000, ending: '\n...\n</persisted-output>' };
const REMINDER_TAG = /<(?=\s*(?:\/\s*)?system[-_]reminder(?![\w-]))/gi;
const REMINDER_TAG_IN_HOOK_OUTPUT = /<(?=\s*(?:\/\s*)?system-reminder\b)/gi;

/** `whole` is the text before the cut, and `kept` is how many of its characters arrive. */
type CutText = { whole: string; kept: number } & Pick<TextCut, 'limit' | 'unit'>;
export type DeliveredFile = LoadedFile & { text: string };
type DeliveredText = { text: string; cut?: CutText };

/** The whole lines that fit. A first line that is too long is cut at the limit. */
function linesWithin(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const end = text.lastIndexOf('\n', limit);
  return text.slice(0, end > 0 ? end : limit);
}

/** How any MEMORY.md is cut and escaped, an agent's too. */
export function cutMemory(text: string): DeliveredText {
  const whole = text.trim();
  const lines = whole.split('\n', MEMORY_LIMITS.lines).join('\n');
  const kept = linesWithin(lines, MEMORY_LIMITS.characters);
  const unit = kept === lines ? 'lines' : 'characters';
  const cut = kept === whole ? undefined : ({ whole, kept: kept.length, limit: MEMORY_LIMITS[unit], unit } as const);
  return { text: kept.replace(/\r\n?|[\u2028\u2029]/g, '\n').replace(REMINDER_TAG, '<\\'), cut };
}

function asMemory({ claudeCode }: LaunchContext, text: string): DeliveredText {
  const { text: sent, cut } = cutMemory(text);
  if (claudeCode.marksHeadingsInMemory) return { text: markHeadings(sent), cut };
  // Claude Code puts "> " before each line, in place of any such marks that the line already has.
  return { text: claudeCode.quotesMemory ? sent.replace(/^(?:> )+/gm, '') : sent, cut };
}

export function escapeHookOutput(text: string): string {
  return text.replace(REMINDER_TAG_IN_HOOK_OUTPUT, '&lt;');
}

function asHookOutput(claudeCode: ClaudeCodeVersion, path: string, text: string): DeliveredText {
  const { limit, preview, ending } = HOOK_OUTPUT;
  const header = `Contents of ${path}:\n\n`;
  const escaped = (part: string): string => (claudeCode.escapesTagsInNestedAgentsMd ? escapeHookOutput(part) : part);
  if (header.length + text.length <= limit) return { text: escaped(text) };
  const start = (header + text).slice(0, preview);
  const lineEnd = start.lastIndexOf('\n');
  const kept = start.slice(header.length, lineEnd > preview / 2 ? lineEnd : preview);
  return { text: escaped(kept) + ending, cut: { whole: text, kept: kept.length, limit, unit: 'characters' } };
}

function asOnDemandFile(claudeCode: ClaudeCodeVersion, limit: number, text: string): DeliveredText {
  const whole = text.trim();
  const tooLong = claudeCode.cutsOnDemandFiles && whole.length > limit;
  const kept = tooLong ? linesWithin(whole, limit) : text;
  return {
    text: claudeCode.escapesTagsInOnDemandFiles ? kept.replace(REMINDER_TAG, '<\\') : kept,
    cut: tooLong ? { whole, kept: kept.length, limit, unit: 'characters' } : undefined,
  };
}

function deliver(context: LaunchContext, node: InstructionNode, onDemand: boolean): DeliveredText {
  const { text } = node.document;
  if (node.kind === 'auto-memory') return asMemory(context, text);
  if (!onDemand) return { text: context.claudeCode.marksHeadings ? markHeadings(text.trim()) : text.trim() };
  if (importRootOf(node).kind === 'agents-md') return asHookOutput(context.claudeCode, node.path, text);
  return asOnDemandFile(context.claudeCode, context.limits.onDemandFile, text);
}

/** Every form in which Claude Code or briefed may deliver the file at `path`, for any supported version and any model. */
export function* possibleDeliveredTexts(source: string, path: string): Generator<string> {
  const versions = versionsDifferingIn(
    'rewritesCommentedFiles',
    'cutsOnDemandFiles',
    'escapesTagsInOnDemandFiles',
    'escapesTagsInNestedAgentsMd',
  );
  // CRLF line endings move the position of a cut, and change how older versions of Claude Code parse frontmatter.
  for (const file of [source, source.replaceAll('\n', '\r\n')])
    for (const claudeCode of versions) {
      const { text, frontmatter } = parseDocument(file, claudeCode);
      yield* [file, escapeLabels(text), escapeLabels(file.slice(frontmatter?.end ?? 0))];
      yield* [text, markHeadings(text.trim()), asHookOutput(claudeCode, path, text).text];
      yield* ON_DEMAND_FILE_LIMITS.map((limit) => asOnDemandFile(claudeCode, limit, text).text);
    }
}

function loadReason({ document, parent }: InstructionNode, onDemand: boolean): PredictedLoadReason {
  if (onDemand && document.globs) return 'path_glob_match';
  if (parent) return 'include';
  return onDemand ? 'nested_traversal' : 'session_start';
}

function locateCut({ limits }: LaunchContext, { document }: InstructionNode, cut: CutText): TextCut {
  const { whole, kept, limit, unit } = cut;
  const firstLost = whole[kept] === '\n' ? kept + 1 : kept;
  const trimmedStart = document.text.indexOf(whole);
  const line = sourceLine(document.source, document.firstLine, document.text, trimmedStart + firstLost);
  return { limit, unit, line, lostTokens: estimateTokens(whole.slice(kept), limits.tokenizer) };
}

/** A file as the model gets it, at launch or on demand. */
export function toLoadedFile(context: LaunchContext, node: InstructionNode, onDemand: boolean): DeliveredFile {
  const { path, realPath, kind, scope, parent, line, document } = node;
  const { text, cut } = deliver(context, node, onDemand);
  return {
    path,
    kind,
    scope,
    reason: loadReason(node, onDemand),
    parent: parent?.path,
    line,
    globs: document.globs,
    realPath: realPath === path ? undefined : realPath,
    outside: !isInside(realPath, context.root),
    lines: countLines(text.trim()),
    // A recorded load is counted without the blank space around it too, so that one file has one size.
    tokens: estimateTokens(text.trim(), context.limits.tokenizer),
    cut: cut && locateCut(context, node, cut),
    text,
  };
}
