import { sumBy } from '../../base/collections.js';
import { formatDollars } from '../../base/prices.js';
import type { Action } from '../../observe/reports/actions/types.js';
import { sampleSentence } from '../../observe/reports/actions/wording.js';
import type { ModelCost } from '../../observe/reports/money.js';
import type { Report } from '../../observe/reports/types.js';
import { limitList, paragraph, type Screen } from '../terminal/layout.js';
import { approx, plural, printable } from '../terminal/text.js';

const MAX_LISTED = 8;

function namesOf(models: ModelCost[]): string {
  return models.map(({ model }) => model).join(', ');
}

export function moneyLines({ money }: Report, screen: Screen): string[] {
  const { total, setUp, pricesDate, models } = money;
  const withPrice = (wanted: ModelCost['price']): ModelCost[] => models.filter(({ price }) => price === wanted);
  const unpriced = withPrice('unpriced');
  const basis = [
    withPrice('list').length > 0 && `the list prices of ${pricesDate}`,
    withPrice('configured').length > 0 && 'your configured prices',
  ].filter(Boolean);
  const unpricedRequests = sumBy(unpriced, ({ requests }) => requests);
  const sentences = [
    total !== null &&
      `At ${basis.join(' and ')}, the requests cost ${formatDollars(total)}, and the set-up's share is estimated at ${formatDollars(setUp ?? 0)}. A subscription is not billed in this way.`,
    unpriced.length > 0 &&
      `Unpriced: ${plural(unpricedRequests, 'request')} to ${namesOf(unpriced)}. Add "prices" to config.json in briefed's data folder.`,
  ];
  return paragraph(screen, sentences.filter(Boolean).join(' '));
}

function actionLines({ summary, command, saves, cost, usd }: Action, rank: number, screen: Screen): string[] {
  const price = usd === undefined ? '' : ` (${formatDollars(usd)})`;
  const saving = `Saves ${approx(saves)} tokens a session; ${approx(cost)}${price} over these sessions' requests.`;
  return [
    ...paragraph(screen, `${rank}. ${summary}`, 2),
    ...(saves > 0 ? paragraph(screen, saving, 4, 'dim') : []),
    // A command is never wrapped, so that it can be copied.
    `    ${screen.paint('cyan', printable(command))}`,
  ];
}

export function actionsSection({ project, sessions, sample, actions }: Report, screen: Screen): string[] {
  if (!sample) return project ? [] : paragraph(screen, 'For actions, run briefed report in one project.', 0, 'dim');
  const basis = sampleSentence(sample, sessions, actions.length);
  if (sample.sessions < sample.needed) return paragraph(screen, basis);
  const notes = sample.notJudged.flatMap((note) => paragraph(screen, note, 2, 'dim'));
  if (actions.length === 0) return [...paragraph(screen, basis), ...notes];
  const [shown, hidden] = limitList(screen, actions, MAX_LISTED);
  return [
    ...paragraph(screen, basis, 0, 'bold'),
    ...shown.flatMap((action, index) => actionLines(action, index + 1, screen)),
    ...paragraph(screen, hidden.length > 0 ? `${plural(hidden.length, 'more action')} (--verbose)` : '', 2, 'dim'),
    ...notes,
  ];
}
