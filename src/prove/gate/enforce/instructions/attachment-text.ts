import { unique } from '../../../../base/collections.js';
import { orUndefined } from '../../../../base/or-undefined.js';

// The forms in which Claude Code attaches a file. An attachment has no field for the path, so it is read from the text.

export interface FileText {
  path: string;
  body: string;
}

const HEADER_START = 'Contents of ';
const HEADER_END = ':\n\n';
const MAX_PATH_LENGTH = 4096;
const READ_CALL = /^Called the Read tool with the following input: (\{[^\n]*\})(?:\n|$)/;
const READ_RESULT = 'Result of calling the Read tool:\n';
const NOTE_HEADER = /^Note: ([^\n]+) changed on disk since you last read it\. [^\n]*(?:\n|$)/;
const FILE_REFERENCE = /^Note: (?:the file "([^\n]+)" was read or changed|([^\n]+) was read) before /;
const NUMBERED_LINE = /^ *(\d+)(?:[\t→](.*))?$/s;
/** The lines that stand between the parts of a change note, and at the end of a long one. */
const OMISSION_LINE = /^(?:|\.\.\.|\.\.\. \[\d+ lines truncated\] \.\.\.)$/;
const NAMED_ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"' };

export function withHeader({ path, body }: FileText): string {
  return HEADER_START + path + HEADER_END + body;
}

export function hasHeader(text: string): boolean {
  return text.startsWith(HEADER_START);
}

/** Claude Code does not escape the path, and a folder's name can contain the header's end. So a text can have several readings. */
export function headerReadings(text: string): FileText[] {
  const readings: FileText[] = [];
  let end = hasHeader(text) ? text.indexOf(HEADER_END) : -1;
  while (end >= 0 && end <= MAX_PATH_LENGTH) {
    readings.push({ path: text.slice(HEADER_START.length, end), body: text.slice(end + HEADER_END.length) });
    end = text.indexOf(HEADER_END, end + 1);
  }
  return readings;
}

export function cutNotice(path: string, line: number): string {
  return `\n\n> Only the start of this file is shown. For the rest, call Read on ${path} with offset=${line} and a limit.`;
}

/** Removes only the exact notice, so that a file cannot hide a sentence of its own in a line that looks like it. */
export function withoutExactCutNotice({ path, body }: FileText): string {
  const line = / with offset=(\d{1,9}) and a limit\.$/.exec(body.slice(-50))?.[1];
  const notice = line && cutNotice(path, Number(line));
  return notice && body.endsWith(notice) ? body.slice(0, -notice.length) : body;
}

/** Parses a mentioned or restored file, which is sent as the result of a Read. The body starts after the call. */
export function parseReadResult(text: string): FileText | undefined {
  const [call, input = ''] = READ_CALL.exec(text) ?? [];
  const path: unknown = orUndefined(() => JSON.parse(input).file_path);
  return call && typeof path === 'string' ? { path, body: text.slice(call.length) } : undefined;
}

function linesOf(source: string): string[] {
  return source.replace(/^\uFEFF/, '').split(/\r?\n/);
}

export function formatReadResult(path: string, source: string): string {
  const lines = linesOf(source).map((line, index) => `${index + 1}\t${line}`);
  const call = `Called the Read tool with the following input: ${JSON.stringify({ file_path: path })}`;
  return `${call}\n${READ_RESULT}${lines.join('\n')}`;
}

export function isReadResultOf({ body }: FileText, source: string): boolean {
  if (!body.startsWith(READ_RESULT)) return false;
  const numbered = body.slice(READ_RESULT.length);
  return showsOnlyLinesOf(numbered, source) && numbered.trimEnd().split('\n').length >= linesOf(source).length;
}

/** A note escapes some characters of the path, but not `&`. So paths are compared with all entities decoded. */
export function decodeEntities(text: string): string {
  return text.replace(/&(?:(lt|gt|amp|quot)|#(\d{1,6}|x[\da-fA-F]{1,5}));/g, (_, name?: string, code?: string) =>
    name ? (NAMED_ENTITIES[name] as string) : String.fromCodePoint(Number(`0${code}`)),
  );
}

/** Parses a note of changed lines. `paths` has the path as it is written, and decoded if that differs. */
export function parseChangeNote(text: string): { paths: string[]; lines: string } | undefined {
  const [header, written] = NOTE_HEADER.exec(text) ?? [];
  if (!header || !written) return undefined;
  return { paths: unique([written, decodeEntities(written)]), lines: text.slice(header.length) };
}

/** Parses the name of a file that a compaction did not restore, in the same way. */
export function parseFileReference(text: string): string[] | undefined {
  const [, quoted, written = quoted] = FILE_REFERENCE.exec(text) ?? [];
  return written ? unique([written, decodeEntities(written)]) : undefined;
}

/** Whether every line is the source's line of that number, or one of Claude Code's marks for lines that it left out. */
export function showsOnlyLinesOf(numbered: string, source: string): boolean {
  const lines = linesOf(source);
  return numbered.split('\n').every((line) => {
    const [, number, text = ''] = NUMBERED_LINE.exec(line) ?? [];
    return number ? text.trimEnd() === (lines[Number(number) - 1] ?? '').trimEnd() : OMISSION_LINE.test(line);
  });
}
