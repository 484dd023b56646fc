import { sumBy } from '../../base/collections.js';
import type { MoveRow, PlanReport } from '../../predict/trim/plan-report.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { NUMBER, PATH, table } from '../terminal/table.js';
import { approx, plural } from '../terminal/text.js';
import { manualView, stayingView } from './trim.js';

const DETAIL_INDENT = 8;
const OVERRULE =
  'If you know that few sessions need a part, name it with --move. "briefed experiment" tests whether a part can go altogether.';

/** One line for each move. */
function moveLines(moves: MoveRow[], screen: Screen, ticked?: Set<number>): string[] {
  const rows = moves.map(({ saves, to, target }, index) => [
    `[${ticked?.has(index) === false ? ' ' : 'x'}] ${index + 1}`,
    approx(saves),
    { text: to, style: 'cyan' as const },
    target,
  ]);
  return table(screen, [{}, NUMBER, {}, PATH], rows);
}

function moveDetails(
  { path, destination, patterns, matches = 0, evidence, stopsApplying }: MoveRow,
  screen: Screen,
): string[] {
  const goesTo = destination && destination !== path ? `Goes to ${screen.showPath(destination)}.` : '';
  const scope = patterns.length > 0 ? `Loads with ${plural(matches, 'file')}: ${patterns.join(', ')}` : '';
  return [
    ...paragraph(screen, `${goesTo} ${scope}`.trim(), DETAIL_INDENT),
    ...paragraph(screen, evidence, DETAIL_INDENT, 'dim'),
    ...paragraph(screen, stopsApplying, DETAIL_INDENT, 'yellow'),
  ];
}

export function planTotalView({ launch: { before, after }, target, reached }: PlanReport, screen: Screen): string[] {
  const percent = Math.round((100 * (before - after)) / Math.max(before, 1));
  const change =
    before === after ? `${approx(before)} tokens` : `${approx(before)} → ${approx(after)} tokens (${percent}% less)`;
  const verdict = reached
    ? `within the target of ${approx(target)}`
    : `${approx(after - target)} above the target of ${approx(target)}`;
  return paragraph(screen, `Launch: ${change}, ${verdict}.`, 0, 'bold');
}

export function planView(report: PlanReport, screen: Screen): string[] {
  const { moves, reached, staying, manual, notes, launch } = report;
  const lines = moveLines(moves, screen);
  const shortfall = moves.length > 0 ? 'so the plan stops short' : 'and briefed finds no safe move';
  const otherTokens = launch.after - sumBy(staying, ({ tokens }) => tokens);
  const other = `The other ${approx(otherTokens)} tokens are listings, pointers and small parts; "briefed explain" shows them.`;
  const whatStays = sections(
    paragraph(screen, `The target cannot be reached safely, ${shortfall}.`),
    stayingView(staying, screen),
    paragraph(screen, staying.length > 0 && otherTokens > 0 ? other : '', 0, 'dim'),
    manualView(manual, screen),
    paragraph(screen, staying.length > 0 && moves.length === 0 ? OVERRULE : ''),
  );
  return sections(
    reached ? [] : whatStays,
    paragraph(
      screen,
      moves.length > 0 ? 'The plan, safest move first, with the tokens that each saves:' : '',
      0,
      'bold',
    ),
    moves.flatMap((move, index) => [lines[index] ?? '', ...moveDetails(move, screen)]),
    notes.flatMap((note) => paragraph(screen, `Note: ${note}`, 0, 'yellow')),
    planTotalView(report, screen),
  );
}

/** The moves after the user has changed the ticks. */
export function checklistView({ moves, launch }: PlanReport, ticked: Set<number>, screen: Screen): string[] {
  const saved = sumBy(
    moves.filter((_, index) => ticked.has(index)),
    ({ saves }) => saves,
  );
  const total = `Launch: ${approx(launch.before)} → ${approx(launch.before - saved)} tokens`;
  return sections(moveLines(moves, screen, ticked), paragraph(screen, total, 0, 'bold'));
}
