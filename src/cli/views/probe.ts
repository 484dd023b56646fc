import { groupBy } from '../../base/collections.js';
import { shortenEnd } from '../../base/text-width.js';
import { SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import type { Comparison } from '../../observe/probe/compare.js';
import type { ProbeResult } from '../../observe/probe/probe.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { type Cell, type Column, dim, indented, NUMBER, PATH, type Row, table } from '../terminal/table.js';
import { approx, plural, printable } from '../terminal/text.js';

const LONG_LIST = 20;
const COLUMNS: Column[] = [PATH, NUMBER, { ...NUMBER, minScreen: 60 }, { ...NUMBER, minScreen: 60 }, {}];
const DIFFERENCE_LABELS: Record<Comparison['differences'][0], string> = {
  'not-predicted': 'not predicted',
  'not-sent': 'not sent',
  order: 'other order',
  text: 'other text',
};

const differs = ({ differences }: Comparison): boolean => differences.length > 0;

/** The sent line and the predicted line, each from shortly before their first differing character. */
function differenceExcerpts({ firstDifference }: Comparison, screen: Screen): string[] {
  if (!firstDifference) return [];
  const { line, sent, predicted } = firstDifference;
  let same = 0;
  while (sent?.[same] !== undefined && sent[same] === predicted?.[same]) same++;
  const excerpt = (text: string): string => (same > 20 ? `…${text.slice(same - 10)}` : text).slice(0, screen.columns);
  return Object.entries({ 'sent:     ': sent, 'predicted:': predicted }).map(([label, text]) => {
    const shown = text === undefined ? '(the text has ended)' : printable(excerpt(text));
    return shortenEnd(`    line ${line} ${label} ${shown}`, screen.columns);
  });
}

function comparisonRows(item: Comparison & { label: string }, screen: Screen): Row[] {
  const { label, sent, predicted, tokens, differences } = item;
  const verdict: Cell = differs(item)
    ? { text: differences.map((difference) => DIFFERENCE_LABELS[difference]).join(', '), style: 'red' }
    : { text: sent ? 'same' : 'was uncertain', style: sent ? 'green' : 'dim' };
  const positions = [sent, predicted].map((position) => String(position ?? '-'));
  return [[indented(label), ...positions, tokens ? approx(tokens) : '', verdict], ...differenceExcerpts(item, screen)];
}

function stepRows({ step, path = '', files, texts }: ProbeResult['steps'][0], screen: Screen): Row[] {
  const titles = { launch: 'At launch', touch: `After reading ${screen.showPath(path)}`, compact: 'After compaction' };
  const items = [
    ...files.map((file) => ({ ...file, label: screen.showPath(file.path) })),
    ...texts.map((text) => ({ ...text, label: printable(`${SOURCE_KINDS[text.kind].noun} ${text.name}`) })),
  ];
  const shown = screen.verbose || items.length <= LONG_LIST ? items : items.filter(differs);
  const hidden = items.length - shown.length;
  const remark = items.length ? `${plural(hidden, 'text')} as predicted; --all lists them.` : 'Nothing, as predicted.';
  return [
    ...paragraph(screen, titles[step], 0, 'bold'),
    ...shown.flatMap((item) => comparisonRows(item, screen)),
    ...(hidden || !items.length ? paragraph(screen, remark, 2, 'dim') : []),
  ];
}

function notProbedRemark(notProbed: ProbeResult['notProbed'], screen: Screen): string[] {
  if (notProbed.length === 0) return [];
  const counts = [...groupBy(notProbed, ({ kind }) => kind)].map(([kind, { length }]) =>
    plural(length, SOURCE_KINDS[kind].noun),
  );
  const needsTrust = notProbed.some(
    ({ kind, plugin }) => !SOURCE_KINDS[kind].isRunTime && (plugin || kind === 'agent'),
  );
  const advice = needsTrust ? ' --trust also loads plugins and the agent setting, which can run programs.' : '';
  return paragraph(screen, `Not probed: ${counts.join(', ')}.${advice}`, 0, 'dim');
}

export function probeView({ version, client, steps, agrees, notProbed }: ProbeResult, screen: Screen): string[] {
  const heading = ['', 'Sent', 'Predicted', 'Tokens'].map(dim);
  const count = steps.flatMap(({ files, texts }) => [...files, ...texts].filter(differs)).length;
  const prediction = client === version ? 'the prediction' : `the prediction for ${client}`;
  const verdict = agrees
    ? `What Claude Code ${version} sent matches ${prediction}.`
    : `What Claude Code ${version} sent differs from ${prediction} in ${plural(count, 'place')}. Trust what was sent.`;
  return sections(
    table(screen, COLUMNS, [heading, ...steps.flatMap((step) => stepRows(step, screen))]),
    notProbedRemark(notProbed, screen),
    paragraph(screen, verdict, 0, agrees ? 'green' : 'red'),
  );
}
