import type { ShellWord } from './types.js';

export function literalWord(text: string): ShellWord {
  return { text, known: true, glob: false };
}

/** A pattern that matches only this text. */
export function escapePattern(text: string): string {
  return text.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');
}

/** The words as one text, with a space between them. */
export function joinWords(words: ShellWord[]): ShellWord {
  return { text: words.map(({ text }) => text).join(' '), known: words.every(({ known }) => known), glob: false };
}
