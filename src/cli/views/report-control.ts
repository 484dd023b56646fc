import { compareText } from '../../base/collections.js';
import type { Report } from '../../observe/reports/types.js';
import { paragraph, type Screen } from '../terminal/layout.js';
import { headingRow, indented, NUMBER, PATH, table } from '../terminal/table.js';
import { approx, formatNumber, plural } from '../terminal/text.js';
import { firstRows } from './loads.js';

const MAX_LISTED = 6;

function countsTable(title: string, unit: string, counts: Record<string, number>, screen: Screen): string[] {
  const entries = Object.entries(counts).sort(([a, x], [b, y]) => y - x || compareText(a, b));
  if (entries.length === 0) return [];
  const rows = firstRows(screen, entries, MAX_LISTED, ([label, count]) => [[indented(label), formatNumber(count)]]);
  return table(screen, [PATH, NUMBER], [headingRow(title, unit), ...rows]);
}

export function controlSections({ control }: Report, screen: Screen): string[][] {
  const { sessions, replaced, withheld, leftOut, suppressed } = control;
  const overBudget = countsTable("Left out by keep's budget", 'times', leftOut, screen);
  const advice = 'Raise the budget under "keep" in .claude/briefed.json, or shorten these files.';
  const saved = `keep stopped ${plural(suppressed.copies, 'file')} from being sent twice, ${approx(suppressed.tokens)} tokens.`;
  return [
    countsTable('The control', 'sessions', sessions, screen),
    countsTable('Replaced by the signed text', 'sessions', replaced, screen),
    countsTable('Withheld by the gate', 'sessions', withheld, screen),
    overBudget.length > 0 ? [...overBudget, ...paragraph(screen, advice, 2, 'dim')] : [],
    suppressed.copies > 0 ? paragraph(screen, saved) : [],
  ];
}
