import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from 'unbash';
import type { ShellWord } from './types.js';

/** A longer value counts as unknown, so that `a=$a$a` cannot fill the memory. */
const MAX_VALUE = 100_000;

export interface Expander {
  variable(name: string): string | undefined;
  /** Records the commands inside a part, and gives its value if that is known. */
  run(part: SyntaxNode): string | undefined;
}

export function literal(text: string): ShellWord {
  return { text, known: true, glob: false };
}

function parameter(part: ParameterExpansionPart, expander: Expander): string | undefined {
  const { operation, prefix, index } = part;
  const value = prefix || (index && index.text !== '0') ? undefined : expander.variable(part.parameter);
  if (!operation) return value;
  if (value && operation.type === 'Default' && !operation.operator.endsWith('+')) return value;
  return expander.run(part);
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
      return parameter(part, expander);
    default:
      return expander.run(part);
  }
}

export function expandParts(parts: readonly WordPart[], expander: Expander): ShellWord {
  const word = literal('');
  for (const part of parts.flatMap((each): readonly WordPart[] =>
    each.type === 'DoubleQuoted' || each.type === 'LocaleString' ? each.parts : [each],
  )) {
    const value = valueOfPart(part, expander);
    const fits = value !== undefined && (part.type === 'Literal' || word.text.length + value.length <= MAX_VALUE);
    word.text += fits ? value : part.text;
    word.known &&= fits;
    word.glob ||= part.type === 'Glob';
  }
  return word;
}

/** Removes quotes and fills in what is known. A value is never split into several words. */
export function expandWord(word: Word, expander: Expander): ShellWord {
  const expanded = word.parts ? expandParts(word.parts, expander) : literal(word.value);
  if (!word.text.startsWith('~')) return expanded;
  const home = /^~(?:\/|$)/.test(word.text) ? expander.variable('HOME') : undefined;
  return home === undefined ? { ...expanded, known: false } : { ...expanded, text: home + expanded.text.slice(1) };
}
