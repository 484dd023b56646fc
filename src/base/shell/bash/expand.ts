import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from 'unbash';
import { ShellLimitError } from '../errors.js';
import type { ShellWord } from '../types.js';
import { escapePattern, literalWord } from '../words.js';

const MAX_BRACES = { alternatives: 1000, parts: 100 };
const PLAIN_BRACES = /^\{[\w./-]*(?:,[\w./-]*)+\}$/;
/** Marks where a word splits. Unicode reserves this code point for internal use. */
const FIELD_SEPARATOR = '\uffff';

export interface Expander {
  variable(name: string): string | undefined;
  /** Called with the length of each expanded part. It throws before a repeated `a=$a$a` can fill the memory. */
  countCharacters?(length: number): void;
  /** Records the commands inside a part, and returns the part's value if it is known. */
  evaluate(part: SyntaxNode): string | undefined;
}

function expandParameter(part: ParameterExpansionPart, expander: Expander): string | undefined {
  const { operation, prefix, index } = part;
  const value = prefix || (index && index.text !== '0') ? undefined : expander.variable(part.parameter);
  if (!operation) return value;
  if (value && operation.type === 'Default' && !operation.operator.endsWith('+')) return value;
  return expander.evaluate(part);
}

function valueOfPart(part: WordPart, expander: Expander): string | undefined {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return part.value;
    case 'Glob':
      return part.text;
    case 'SimpleExpansion':
      return expander.variable(part.text.slice(1));
    case 'ParameterExpansion':
      return expandParameter(part, expander);
    default:
      return expander.evaluate(part);
  }
}

export function expandParts(parts: readonly WordPart[], expander: Expander, split = false): ShellWord {
  const word = literalWord('');
  let pattern = '';
  const add = (part: WordPart, quoted: boolean): void => {
    const value = valueOfPart(part, expander);
    const isKnown = value !== undefined;
    if (isKnown) expander.countCharacters?.(value.length);
    // A real value cannot contain a NUL. A value with one is a caller's placeholder, and is not split.
    const splits = split && isKnown && !quoted && part.type.endsWith('Expansion') && !value.includes('\0');
    const text = splits ? value.replace(/[ \t\n]+/g, FIELD_SEPARATOR) : (value ?? part.text);
    const isGlob = part.type === 'Glob' || (splits && /[*?]/.test(text));
    word.text += text;
    word.known &&= isKnown;
    word.glob ||= isGlob;
    pattern += isGlob ? text : escapePattern(text);
  };
  for (const part of parts) {
    if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') for (const each of part.parts) add(each, true);
    else add(part, false);
  }
  return word.glob ? { ...word, pattern } : word;
}

function expandTilde(expanded: ShellWord, written: string, expander: Expander): ShellWord {
  if (!written.startsWith('~')) return expanded;
  const home = /^~(?:\/|$)/.test(written) ? expander.variable('HOME') : undefined;
  if (home === undefined) return { ...expanded, known: false };
  const { text, pattern } = expanded;
  return {
    ...expanded,
    text: home + text.slice(1),
    ...(pattern && { pattern: escapePattern(home) + pattern.slice(1) }),
  };
}

/** Removes quotes and expands known values, for a position in which the shell does not split words. */
export function expandWord(word: Word, expander: Expander): ShellWord {
  return expandTilde(word.parts ? expandParts(word.parts, expander) : literalWord(word.value), word.text, expander);
}

/** One list of parts for each choice among plain braces such as `{a,b}`. Other braces stay, and count as unknown. */
function expandBraces(parts: readonly WordPart[]): (readonly WordPart[])[] {
  let all = [parts];
  for (const [at, part] of parts.entries()) {
    if (part.type !== 'BraceExpansion' || !PLAIN_BRACES.test(part.text)) continue;
    const values = part.text.slice(1, -1).split(',');
    if (all.length * values.length > MAX_BRACES.alternatives || parts.length > MAX_BRACES.parts)
      throw new ShellLimitError('has a word with too many braces to expand');
    all = all.flatMap((each) =>
      values.map((value) =>
        each.map((old, index): WordPart => (index === at ? { ...part, type: 'Literal', value } : old)),
      ),
    );
  }
  return all;
}

/** The arguments that a word becomes, after brace expansion and the splitting of unquoted values at white space. */
export function expandFields(word: Word, expander: Expander): ShellWord[] {
  if (!word.parts) return [expandWord(word, expander)];
  return expandBraces(word.parts).flatMap((parts) => {
    const whole = expandTilde(expandParts(parts, expander, true), word.text, expander);
    if (whole.text === '') return /['"]/.test(word.text) ? [whole] : [];
    if (!whole.text.includes(FIELD_SEPARATOR)) return [whole];
    const patterns = whole.pattern?.split(FIELD_SEPARATOR);
    return whole.text.split(FIELD_SEPARATOR).flatMap((text, at) => {
      const glob = whole.glob && /[*?[]/.test(text);
      return text ? [{ text, known: whole.known, glob, ...(glob && { pattern: patterns?.[at] }) }] : [];
    });
  });
}
