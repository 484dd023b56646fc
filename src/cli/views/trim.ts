import { sumBy } from '../../base/collections.js';
import { shortenPaths } from '../../base/shorten-paths.js';
import type { ContextBreakdown } from '../../loader/context/breakdown.js';
import type { EditPlan } from '../../predict/edits/plan.js';
import type { ManualSaving, MoveSuggestion } from '../../predict/trim/advice/types.js';
import type { LaunchCost, TrimOutcome } from '../../predict/trim/outcome.js';
import type { StayingRow } from '../../predict/trim/plan-report.js';
import { limitList, paragraph, type Screen, sections } from '../terminal/layout.js';
import { dim, NUMBER, PATH, type Row, table } from '../terminal/table.js';
import { approx, plural, printable } from '../terminal/text.js';
import { compositionSentences, windowShare } from './launch-total.js';

export interface RankedPart extends Omit<MoveSuggestion, 'part'> {
  rank: number;
  /** The argument for `--move`. Unlike the rank, it stays valid after other parts have moved. */
  target: string;
  path: string;
  heading?: string;
  line?: number;
}

const MAX_LISTED = 15;
const MAX_LISTED_REMARKS = 6;
/** The width of the columns before a part's name. */
const FIXED_COLUMNS_WIDTH = 24;

/** A section's file gets half the room, and its heading the rest. */
function fileLabels(parts: RankedPart[], screen: Screen): string[] {
  const room = screen.columns - FIXED_COLUMNS_WIDTH;
  const paths = parts.map(({ path }) => screen.showPath(path));
  return shortenPaths(paths, (index) => (parts[index]?.heading === undefined ? room : Math.floor(room / 2)));
}

function partRows(part: RankedPart, file: string, screen: Screen): Row[] {
  const { rank, saves, to, heading, patterns, matches, evidence } = part;
  const name = heading === undefined ? file : `${file}#${heading}`;
  const scope = dim(`  ${plural(matches, 'file')}: ${patterns.join(', ')}`);
  return [
    [String(rank), approx(saves), { text: to, style: 'cyan' }, name],
    ...(to === 'rule' ? [['', '', '', scope]] : []),
    ...paragraph(screen, evidence, FIXED_COLUMNS_WIDTH - 4, 'dim'),
  ];
}

/** `totalHere` is the launch on this machine, which `explain` shows. */
export function launchView(total: number, breakdown: ContextBreakdown, totalHere: number, screen: Screen): string[] {
  const personal = `With your own files and plugins, which trim leaves alone, it costs ${approx(totalHere)} here.`;
  return [
    ...paragraph(screen, `The launch costs ${approx(total)} tokens, ${windowShare(total, breakdown)}.`, 0, 'bold'),
    ...paragraph(screen, compositionSentences(breakdown)),
    ...paragraph(screen, totalHere === total ? '' : personal),
  ];
}

export function rankingView(parts: RankedPart[], screen: Screen): string[] {
  if (parts.length === 0) return paragraph(screen, 'briefed finds no file or section that is safe to move.');
  const [shown, rest] = limitList(screen, parts, MAX_LISTED, ({ saves }) => saves);
  const head = ['#', 'Saves', 'Move to', 'File or section'].map(dim);
  const files = fileLabels(shown, screen);
  const rows = [head, ...shown.flatMap((part, index) => partRows(part, files[index] ?? '', screen))];
  const more = rest.length > 0 ? `… and ${plural(rest.length, 'smaller part')}; --all shows them.` : '';
  return sections(
    [...table(screen, [NUMBER, NUMBER, {}, { shrink: 'end' }], rows), ...paragraph(screen, more, 0, 'dim')],
    [
      ...paragraph(
        screen,
        `These parts do not overlap. Together they save ${approx(sumBy(parts, ({ saves }) => saves))} tokens.`,
      ),
      ...paragraph(screen, 'To plan several moves: briefed trim --target 50%'),
      ...paragraph(screen, 'To see a move: briefed trim --move 1 --dry-run'),
    ],
  );
}

/** A titled list of the largest items, each with its tokens, its name and a remark below. */
function remarkList(
  title: string,
  items: { tokens: number; name: string; remark: string; command?: string }[],
  screen: Screen,
): string[] {
  if (items.length === 0) return [];
  const [shown, rest] = limitList(screen, items, MAX_LISTED_REMARKS, ({ tokens }) => tokens);
  const indent = Math.max(...shown.map(({ tokens }) => approx(tokens).length)) + 2;
  const rows = shown.flatMap(({ tokens, name, remark, command }): Row[] => [
    [approx(tokens), name],
    ...paragraph(screen, remark, indent, 'dim'),
    // A wrapped command could not be pasted.
    ...(command ? [' '.repeat(indent) + printable(command)] : []),
  ]);
  const more = `… and ${rest.length} more, with ${approx(sumBy(rest, ({ tokens }) => tokens))} tokens; --all shows them.`;
  return [
    ...paragraph(screen, title, 0, 'bold'),
    ...table(screen, [NUMBER, PATH], rows),
    ...paragraph(screen, rest.length > 0 ? more : '', 0, 'dim'),
  ];
}

export function stayingView(staying: StayingRow[], screen: Screen): string[] {
  const items = staying.map(({ tokens, target, reason }) => ({ tokens, name: target, remark: reason }));
  return remarkList('What stays in the launch', items, screen);
}

export function manualView(manual: ManualSaving[], screen: Screen): string[] {
  const items = manual.map(({ saves, path, summary, command }) => ({
    tokens: saves,
    name: screen.showPath(path),
    remark: summary,
    command,
  }));
  return remarkList('What you could save by hand', items, screen);
}

/** The files that an edit changes, for JSON. */
export function changeList({ changes }: EditPlan): { path: string; change: string }[] {
  return changes.map(({ path, before, after }) => {
    if (before === undefined) return { path, change: 'created' };
    return { path, change: after === undefined ? 'removed' : 'edited' };
  });
}

export function outcomeView(
  { plan, summary, patterns, matches = 0, notes }: TrimOutcome,
  { before, after }: { before: LaunchCost; after: LaunchCost },
  dryRun: boolean,
  screen: Screen,
): string[] {
  const changed = plan.changes.length > 0;
  const statusIfChanged = dryRun ? 'Nothing was written. With this change:' : 'Done.';
  const status = changed ? statusIfChanged : 'Nothing to change.';
  const saved = before.total - after.total;
  const difference = saved === 0 ? '' : ` (${approx(Math.abs(saved))} ${saved > 0 ? 'less' : 'more'})`;
  const cost = changed ? `${approx(before.total)} → ${approx(after.total)}` : approx(before.total);
  return sections(
    [
      ...paragraph(screen, `${status} ${summary}`),
      ...(patterns ? paragraph(screen, `Its patterns match ${plural(matches, 'file')}: ${patterns.join(', ')}`) : []),
      ...paragraph(screen, `Launch: ${cost} tokens${difference}`, 0, 'bold'),
    ],
    notes.flatMap((note) => paragraph(screen, `Note: ${note}`, 0, 'yellow')),
  );
}
