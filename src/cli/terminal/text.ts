import { approx, formatNumber, plural, printable } from '../../base/format.js';

/** Like `printable`, but keeps the line breaks. */
export function printableLines(text: string): string {
  return text.replace(/[^\n]+/g, printable);
}

/** Like `printable`, but keeps the tabs, as a line of a diff needs. */
export function printableWithTabs(line: string): string {
  return line.replace(/[^\t]+/g, printable);
}

export { approx, formatNumber, plural, printable };
