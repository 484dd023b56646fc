import { orUndefined } from '../../../base/or-undefined.js';

// The transcript format is undocumented, so the type of every field is checked before it is used.

export type RecordFields = Readonly<Record<string, unknown>>;

export function asFields(value: unknown): RecordFields {
  return typeof value === 'object' && value !== null ? (value as RecordFields) : {};
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Undefined for a line that is not JSON. */
export function parseRecord(bytes: Buffer): RecordFields | undefined {
  return orUndefined(() => asFields(JSON.parse(bytes.toString().trim() || '{}')));
}

/** Thrown for a record of a known type that lacks a field which that type has always had. */
export class MalformedRecordError extends Error {}

export function requireString(value: unknown, name: string): string {
  if (typeof value !== 'string') throw new MalformedRecordError(`it has no "${name}"`);
  return value;
}

/** The texts of a message's or a rendering's `content`, which is one string or a list of blocks. */
export function contentTexts(content: unknown): string[] {
  if (typeof content === 'string') return [content];
  return asList(content).flatMap((block) => {
    const { text } = asFields(block);
    return typeof text === 'string' ? [text] : [];
  });
}

/** The texts that a record put into the request, as the model got them. */
export function renderedTexts({ rendered }: RecordFields): string[] {
  return asList(rendered).flatMap((part) => contentTexts(asFields(part).content));
}

/** What a record put into the request, without the tags around it. Empty for a record that sent nothing. */
export function sentBody(record: RecordFields): string {
  const unwrap = (text: string): string =>
    text.replace(/^<system-reminder>\n/, '').replace(/\n<\/system-reminder>$/, '');
  return renderedTexts(record).map(unwrap).join('\n');
}

/** A file's text, from the form in which Claude Code sends a mentioned or restored file. */
export function textOfReadResult(sent: string): string {
  return sent.replace(/^[\s\S]*?Result of calling the Read tool:\n/, '').replace(/^ *\d+\t/gm, '');
}

/** An empty list is left out of an observation. */
export function undefinedIfEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
