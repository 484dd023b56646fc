import { DOUBLE_QUOTE, NAME_CHARACTERS, Scanner, SINGLE_QUOTE, token, WORD_END } from './scanner.js';
import { type Node, plainText, type Text } from './tree.js';

const VARIABLE_SOURCE = `\\$(?:\\{(?:\`[^]|[^{}\`])+\\}|[$^?]|[${NAME_CHARACTERS}](?:[${NAME_CHARACTERS}?]|:(?!:))*)`;
export const VARIABLE = token(VARIABLE_SOURCE);
export const STRING_START = token(`@?(?:${SINGLE_QUOTE}|${DOUBLE_QUOTE})`);
export const END_OF_WORD = token(WORD_END);

const SINGLE = token(SINGLE_QUOTE);
const DOUBLE = token(DOUBLE_QUOTE);
const NOT_SINGLE = token(`[^${SINGLE_QUOTE.slice(1)}*`);
const HERE_STRING_START = token(`@(?:${SINGLE_QUOTE}|${DOUBLE_QUOTE})[^\\S\\r\\n]*(?=[\\r\\n])`);
const LINE_BREAK = /\r\n?|\n/y;
const SINGLE_HERE_END = token(`(?:\\r\\n?|\\n)${SINGLE_QUOTE}@`);
const DOUBLE_HERE_END = token(`(?:\\r\\n?|\\n)${DOUBLE_QUOTE}@`);
/** A run of characters that mean nothing special in any kind of string, or else one character. */
const ORDINARY = /[\w./\\:=-]+|[\s\S]/y;
const ESCAPES: Record<string, string> = {
  0: '\0',
  a: '\x07',
  b: '\b',
  e: '\x1b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

function append(parts: Text['parts'], part: string | Node): void {
  const last = parts.at(-1);
  if (typeof part === 'string' && typeof last === 'string') parts[parts.length - 1] = last + part;
  else parts.push(part);
}

/** Parses strings, here-strings, unquoted words and variables. */
export abstract class StringParser extends Scanner {
  /** Parses statements up to and including the closing bracket. */
  protected abstract statementsUntil(close: string): Node[];

  protected variable(): Node {
    const text = this.expect(VARIABLE).slice(1);
    return { type: 'variable', name: text.startsWith('{') ? text.slice(1, -1).replace(/`(.)/g, '$1') : text };
  }

  protected quotedString(): Text {
    const header = this.take(HERE_STRING_START);
    if (header) return this.hereString(new RegExp(DOUBLE_QUOTE).test(header));
    if (this.take(SINGLE)) return plainText(this.restOfSingleQuoted(), 'quoted');
    this.expect(DOUBLE);
    const parts: Text['parts'] = [];
    this.restOfDoubleQuoted(parts);
    return { type: 'text', parts, kind: 'quoted' };
  }

  /** An unquoted word, which may have quoted parts and variables inside it. */
  protected bareWord(expands = true): Text {
    const parts: Text['parts'] = [];
    if (this.peek(END_OF_WORD) !== undefined) this.fail();
    while (this.peek(END_OF_WORD) === undefined) {
      if (this.take(SINGLE)) append(parts, this.restOfSingleQuoted());
      else if (this.take(DOUBLE)) this.restOfDoubleQuoted(parts, expands);
      else append(parts, this.part(expands));
    }
    return { type: 'text', parts, kind: 'bare' };
  }

  private restOfSingleQuoted(): string {
    let text = '';
    for (;;) {
      text += this.expect(NOT_SINGLE);
      this.expect(SINGLE);
      const doubled = this.take(SINGLE);
      if (!doubled) return text;
      text += doubled;
    }
  }

  private restOfDoubleQuoted(parts: Text['parts'], expands = true): void {
    for (;;) {
      const part = this.take(DOUBLE) ? this.take(DOUBLE) : this.part(expands);
      if (part === undefined) return;
      append(parts, part);
    }
  }

  private hereString(expands: boolean): Text {
    const end = expands ? DOUBLE_HERE_END : SINGLE_HERE_END;
    const parts: Text['parts'] = [];
    if (!this.peek(end)) this.expect(LINE_BREAK);
    while (!this.take(end)) append(parts, expands ? this.expandablePart() : this.expect(ORDINARY));
    return { type: 'text', parts, kind: 'quoted' };
  }

  /** Without `expands`, a variable or a subexpression stays as it is written. */
  private part(expands: boolean): string | Node {
    const start = this.at;
    const part = this.expandablePart();
    return expands || typeof part === 'string' ? part : this.source.slice(start, this.at);
  }

  private expandablePart(): string | Node {
    if (this.take('$(')) return { type: 'group', body: this.statementsUntil(')') };
    if (this.peek(VARIABLE)) return this.variable();
    const codePoint = this.take(/`u\{(?:10|[\da-fA-F])?[\da-fA-F]{1,4}\}/y);
    if (codePoint) return String.fromCodePoint(Number.parseInt(codePoint.slice(3, -1), 16));
    const escaped = this.take(/`[\s\S]/y)?.slice(1);
    return escaped === undefined ? this.expect(ORDINARY) : (ESCAPES[escaped] ?? escaped);
  }
}
