// PowerShell accepts typographic dashes and quotes wherever it accepts the plain ones.
export const DASH = '[-\u2013-\u2015]';
export const SINGLE_QUOTE = "['\u2018-\u201b]";
export const DOUBLE_QUOTE = '["\u201c-\u201e]';
/** The letters, digits and underscore, for use in a character class. `\p{L}` would load Unicode tables on every call. */
export const NAME_CHARACTERS = '\\w\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3040-\ud7ff';
/** Matches where an unquoted word ends. */
export const WORD_END = '(?=[\\s&(),;{|}]|$)';

/** A pattern that matches only at the scanner's position. */
export function token(source: string): RegExp {
  return new RegExp(source, 'y');
}

/** A token in any letter case. With `NAME_CHARACTERS` in it, such a pattern takes milliseconds to compile. */
export function tokenInAnyCase(source: string): RegExp {
  return new RegExp(source, 'iy');
}

const SPACE = /(?:[^\S\r\n]+|`(?:\r\n|\s)|<#[\s\S]*?(?:#>|$)|#[^\r\n]*)*/y;
const LINE_BREAKS = /[\r\n]+/y;
const MAX_DEPTH = 400;

export class PowerShellSyntaxError extends Error {}

/** A position in the source. What a character means depends on the grammar around it, so there is no list of tokens. */
export class Scanner {
  protected at = 0;
  private depth = 0;

  constructor(protected readonly source: string) {}

  protected get next(): string {
    return this.source[this.at] ?? '';
  }

  /** The text that matches at this position. */
  protected peek(expected: RegExp | string): string | undefined {
    if (typeof expected === 'string') return this.source.startsWith(expected, this.at) ? expected : undefined;
    expected.lastIndex = this.at;
    return expected.exec(this.source)?.[0];
  }

  protected take(expected: RegExp | string): string | undefined {
    const text = this.peek(expected);
    this.at += text?.length ?? 0;
    return text;
  }

  protected expect(expected: RegExp | string): string {
    return this.take(expected) ?? this.fail();
  }

  protected fail(): never {
    throw new PowerShellSyntaxError(`Unexpected text at offset ${this.at}`);
  }

  /** Skips white space, comments and continued lines, up to the end of the line. */
  protected skipSpace(): void {
    this.take(SPACE);
  }

  protected skipLines(): void {
    do this.skipSpace();
    while (this.take(LINE_BREAKS));
  }

  /** Takes the text if it is next on this line, and otherwise stays where it was. */
  protected takeAfterSpace(expected: RegExp | string): string | undefined {
    const start = this.at;
    this.skipSpace();
    const text = this.take(expected);
    if (text === undefined) this.at = start;
    return text;
  }

  /** Takes the text if it is next, on this line or a later one, and otherwise stays where it was. */
  protected takeAfterLines(expected: RegExp | string): string | undefined {
    const start = this.at;
    this.skipLines();
    const text = this.take(expected);
    if (text === undefined) this.at = start;
    return text;
  }

  protected expectAfterLines(expected: RegExp | string): string {
    return this.takeAfterLines(expected) ?? this.fail();
  }

  /** @throws {RangeError} before the stack can overflow. */
  protected nested<Result>(parse: () => Result): Result {
    if (++this.depth > MAX_DEPTH) throw new RangeError('The source is nested too deeply');
    try {
      return parse();
    } finally {
      this.depth--;
    }
  }

  /** Takes brackets and all that is between them, and returns that text. */
  protected takeBalanced(open: string, close: string): string {
    const start = this.at;
    this.expect(open);
    for (let depth = 1; depth > 0; ) {
      const piece = this.expect(/'[^']*'|"(?:`[\s\S]|[^"`])*"|#[^\r\n]*|[\s\S]/y);
      if (piece === open) depth++;
      if (piece === close) depth--;
    }
    return this.source.slice(start + 1, this.at - 1);
  }
}
