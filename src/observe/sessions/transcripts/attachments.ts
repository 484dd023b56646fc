import { pathModuleFor } from '../../../base/paths.js';
import { estimateTokens } from '../../../base/tokens/estimate.js';
import { HEADING_MARK, withoutCutNotice, withoutQuoting } from '../../../loader/text/notices.js';
import { parseInjectedContext } from '../injected-context.js';
import type { SentFile } from '../observation.js';
import type { TextCollector } from '../texts.js';
import {
  asFields,
  asList,
  MalformedRecordError,
  type RecordFields,
  renderedTexts,
  requireString,
  sentBody,
} from './record.js';

// Extracts each file of an attachment with the text that the model got, without Claude Code's headers and notices.

const REMINDER_END = '\n</system-reminder>';
const HOOK_CONTEXT = /^(?:<persisted-output>\n[\s\S]*?\n)??Contents of ([^\n]+):\n\n/;

/** Stores a file's text. It is stored with LF line ends, so a text that was sent with CRLF is counted here. */
export function addSentText(texts: TextCollector, text: string): Pick<SentFile, 'sha256' | 'crlfTokens'> {
  const sha256 = texts.addDelivered(text);
  const sent = text.trim();
  if (!sent.includes('\r\n')) return { sha256 };
  return { sha256, crlfTokens: { v47: estimateTokens(sent, 'v47'), v3: estimateTokens(sent, 'v3') } };
}

/** The text that follows a file's header, if the file is the last of its block. */
function renderedText(record: RecordFields, path: string): string | undefined {
  for (const block of renderedTexts(record)) {
    const header = block.lastIndexOf(`\nContents of ${path} (`);
    const start = block.indexOf('):\n\n', header + path.length);
    if (header >= 0 && start >= 0 && block.endsWith(REMINDER_END)) return block.slice(start + 4, -REMINDER_END.length);
  }
  return undefined;
}

/** Claude Code escapes auto memory, and newer versions also quote it. Only the rendered text shows that. */
function memoryText(record: RecordFields, path: string, content: string): string {
  return withoutCutNotice(withoutQuoting(renderedText(record, path) ?? content));
}

/** Claude Code marks lines that look like its own headings. Only the rendered text shows the marks. */
function markedText(record: RecordFields, path: string, content: string): string {
  const text = content.trim();
  for (const block of renderedTexts(record).filter((each) => each.includes(HEADING_MARK))) {
    const start = block.indexOf('):\n\n', block.indexOf(`\nContents of ${path} (`) + path.length) + 4;
    const sent = block.slice(start).split('\n', text.split('\n').length).join('\n');
    if (sent.replaceAll(HEADING_MARK, '') === text.replaceAll(HEADING_MARK, '')) return sent;
  }
  return text;
}

/** Splits a launch record that a mod has rewritten. A file whose header is gone was not sent. */
function rewrittenLaunchTexts(record: RecordFields, paths: string[]): (string | undefined)[] {
  const body = `\n${sentBody(record)}`;
  const starts = paths.map((path) => body.indexOf(`\nContents of ${path} (`));
  return starts.map((start) => {
    const end = Math.min(body.length, ...starts.filter((other) => other > start));
    return start < 0 ? undefined : body.slice(start, end).replace(/^\n.*\n\n?/, '');
  });
}

export function extractLaunchFiles(record: RecordFields, { files }: RecordFields, texts: TextCollector): SentFile[] {
  if (!Array.isArray(files)) throw new MalformedRecordError('it has no "files"');
  const paths = files.map((file) => requireString(asFields(file).path, 'path'));
  const rewritten = record.textRewritten ? rewrittenLaunchTexts(record, paths) : undefined;
  return files.map(asFields).flatMap((file, index) => {
    const path = paths[index] as string;
    const scope = requireString(file.type, 'type');
    const sent = rewritten?.[index];
    if (rewritten) return sent === undefined ? [] : { path, scope, ...addSentText(texts, sent) };
    const content = requireString(file.content, 'content');
    const text = (scope === 'AutoMem' ? memoryText : markedText)(record, path, content);
    return { path, scope, ...addSentText(texts, text) };
  });
}

/** Whether `file` can have loaded the file `name`. A file that was cut may import it in the part that is not shown. */
function mayImport(file: string, name: string): boolean {
  if (withoutCutNotice(file) !== file || file.endsWith('</persisted-output>')) return true;
  const mentions = file.match(/@(?:\\ |\S)+/g) ?? [];
  return mentions.some((mention) => mention.replaceAll('\\ ', ' ').includes(name));
}

/**
 * A mod can put further files into a record that it rewrites, each under a header of Claude Code's form. A file's own
 * text can have such a line too, so it starts a file only if that is an AGENTS.md or an import of an earlier one.
 */
function splitAddedFiles(text: string): string[] {
  const [first = '', ...parts] = text.split(/\n(?=Contents of (?:\/|[A-Za-z]:\\|\\\\)[^\n]*:\n\n)/);
  const files = [first];
  for (const part of parts) {
    const path = HOOK_CONTEXT.exec(part)?.[1] ?? '';
    const name = pathModuleFor(path).basename(path);
    const startsFile = name.toLowerCase() === 'agents.md' || files.some((file) => mayImport(file, name));
    files.push(startsFile ? part : `${files.pop()}\n${part}`);
  }
  return files;
}

/** Returns no file when Claude Code only referred the model to a copy that it already has under another path. */
export function extractOnDemandFiles(record: RecordFields, attachment: RecordFields, texts: TextCollector): SentFile[] {
  const file = asFields(attachment.content);
  const path = requireString(attachment.path, 'path');
  const content = requireString(file.content, 'content');
  const header = `<system-reminder>\nContents of ${path}:\n\n`;
  const [block] = renderedTexts(record);
  const isWhole = block?.startsWith(header) && block.endsWith(REMINDER_END);
  if (block !== undefined && !isWhole && !block.includes(content.trim().slice(0, 200))) return [];
  const withoutHeader = record.textRewritten ? sentBody(record) : content;
  const text = block && isWhole ? block.slice(header.length, -REMINDER_END.length) : withoutHeader;
  const scope = requireString(file.type, 'type');
  const parent = typeof file.parent === 'string' ? file.parent : undefined;
  const globs = Array.isArray(file.globs) ? file.globs.map(String) : undefined;
  const [own = '', ...added] = record.textRewritten ? splitAddedFiles(text) : [text];
  const addedFiles = added.map((part) => {
    const [heading = '', addedPath = ''] = HOOK_CONTEXT.exec(part) ?? [];
    return { path: addedPath, scope, ...addSentText(texts, withoutCutNotice(part.slice(heading.length))) };
  });
  return [{ path, scope, ...addSentText(texts, withoutCutNotice(own)), parent, globs }, ...addedFiles];
}

/** The texts of a `hook_additional_context` record. After a mod has rewritten it, only files can be told apart. */
export function additionalContextParts(record: RecordFields): string[] {
  if (!record.textRewritten) return asList(asFields(record.attachment).content).map(String);
  const text = sentBody(record).replace(/^\S+ hook additional context: /, '');
  return isAgentsMdPart(asFields(record.attachment), text) ? splitAddedFiles(text) : [text];
}

/** Claude Code sends a nested AGENTS.md and its imports as the output of a built-in hook. */
export function isAgentsMdPart({ hookName }: RecordFields, part: string): boolean {
  return (hookName === 'tool.call' || hookName === 'prompt.mention') && HOOK_CONTEXT.test(part);
}

export function extractAgentsMdFiles(attachment: RecordFields, parts: string[], texts: TextCollector): SentFile[] {
  return parts.flatMap((part) => {
    const [header, path] = (isAgentsMdPart(attachment, part) && HOOK_CONTEXT.exec(part)) || [];
    if (!header || !path) return [];
    const text = part.slice(header.length).replace(/<(?=\s*(?:\/\s*)?system-reminder\b)/gi, '&lt;');
    return [{ path, scope: 'Project', ...addSentText(texts, text) }];
  });
}

/** What briefed's own hooks delivered, as context or as the reason for a refusal. */
export function extractInjectedFiles(outputs: string[], texts: TextCollector): { files: SentFile[]; named: string[] } {
  const { files, named } = parseInjectedContext(outputs);
  return { files: files.map(({ path, scope, text }) => ({ path, scope, ...addSentText(texts, text) })), named };
}

/** An invoked skill's text starts by naming its folder. */
export function extractSkills(contents: unknown[]): { path: string; length: number }[] {
  return contents.flatMap((content) => {
    const folder = typeof content === 'string' && /^Base directory for this skill: (.+)/.exec(content)?.[1];
    return folder ? [{ path: pathModuleFor(folder).join(folder, 'SKILL.md'), length: (content as string).length }] : [];
  });
}
