import { eastAsianWidth } from 'get-east-asian-width';

const SINGLE_WIDTH_TEXT = /^[ -~\u2026\u2190-\u2193\u2500-\u259f]*$/;

/** The columns that a text takes in a fixed-width font. A wide character takes two, and a combining mark none. */
export function displayWidth(text: string): number {
  if (SINGLE_WIDTH_TEXT.test(text)) return text.length;
  let width = 0;
  for (const character of text.replace(/[\p{Mn}\p{Me}\p{Cf}]/gu, ''))
    width += eastAsianWidth(character.codePointAt(0) ?? 0);
  return width;
}

/** As many of the leading characters as fit the width. */
export function takeWidth(characters: string[], width: number): string[] {
  let remaining = width;
  const end = characters.findIndex((character) => {
    remaining -= displayWidth(character);
    return remaining < 0;
  });
  return end < 0 ? characters : characters.slice(0, end);
}

/** Cuts the end of a text to fit a width, and marks the cut with "…". */
export function shortenEnd(text: string, width: number): string {
  return displayWidth(text) <= width ? text : `${takeWidth([...text], width - 1).join('')}…`;
}
