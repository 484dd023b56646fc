import type { Disagreement, MissedRule, Report } from '../../observe/reports/types.js';
import type { GapKind } from '../../observe/sessions/session.js';
import { paragraph, type Screen } from '../terminal/layout.js';
import { type Column, dim, headingRow, indented, NUMBER, PATH, type Row, table } from '../terminal/table.js';
import { formatNumber, plural } from '../terminal/text.js';
import { firstRows, shortId } from './loads.js';
import { pointersSection } from './pointers.js';
import { controlSections } from './report-control.js';

const MAX_LISTED = 6;
const DISAGREEMENT_COLUMNS: Column[] = [PATH, { minScreen: 60, wraps: true }, { shrink: 'end' }];

const DISAGREEMENTS: Record<Disagreement['kind'], string> = {
  missing: 'predicted, but not sent',
  unexpected: 'sent, but not predicted',
  text: 'sent with another text',
  unsent: 'reported, but not sent',
};

const GAPS: Record<GapKind, string> = {
  'no-hook': 'ran without hooks, so reasons are inferred (briefed init)',
  'no-transcript': 'without a whole transcript: some loads and costs are unknown',
  'no-launch': 'whose transcript does not show the launch files: their costs are unknown',
  'no-project': 'of no known project',
  'unreadable-record': 'with a record that cannot be read',
  pruned: 'pruned from the ledger',
};

function neverLoadedSections({ neverLoaded }: Report, screen: Screen): string[][] {
  if (!neverLoaded) return [];
  const { sessions, cannot, untouched, atLaunch } = neverLoaded;
  const sample = plural(sessions, 'session');
  const unloadable = firstRows(screen, cannot, MAX_LISTED, ({ path, cause, message = cause }) => [
    [indented(screen.showPath(path), 'yellow')],
    ...paragraph(screen, message, 4, 'dim'),
  ]);
  const waiting = firstRows(screen, untouched, MAX_LISTED, ({ path, tokens, matches }) => [
    [indented(screen.showPath(path)), formatNumber(tokens), formatNumber(matches)],
  ]);
  const launchFiles = firstRows(screen, atLaunch, MAX_LISTED, ({ path, tokens }) => [
    [indented(screen.showPath(path)), formatNumber(tokens)],
  ]);
  const list = (title: string, labels: string[], rows: Row[]): string[] => {
    if (rows.length === 0) return [];
    // The title ends with the number of sessions, so it gets a line of its own rather than being cut.
    const fits = [title, ...labels].join('  ').length < screen.columns;
    const head = fits
      ? [headingRow(title, ...labels)]
      : [...paragraph(screen, title, 0, 'bold'), headingRow('', ...labels)];
    return table(screen, [PATH, ...labels.map(() => NUMBER)], [...head, ...rows]);
  };
  return [
    list('Never loaded, and cannot load', [], unloadable),
    list(`Not touched yet in ${sample}`, ['~tokens', 'files'], waiting),
    list(`Due at launch, unseen in ${sample}`, ['~tokens'], launchFiles),
  ];
}

function lostSection({ files, compactions }: Report, screen: Screen): string[] {
  const lost = files.filter((file) => file.lost > 0).sort((a, b) => b.lost - a.lost);
  if (lost.length === 0) return [];
  const rows = firstRows(screen, lost, MAX_LISTED, (file) => [
    [indented(screen.showPath(file.path)), `${formatNumber(file.lost)} of ${formatNumber(compactions)}`],
  ]);
  return table(screen, [PATH, NUMBER], [headingRow('Lost at compaction', 'times'), ...rows]);
}

function missedRulesTable(rules: MissedRule[], heading: Row, screen: Screen): string[] {
  if (rules.length === 0) return [];
  const rows = firstRows(screen, rules, MAX_LISTED, ({ rule, edits, files, sessionId }) => {
    const others = files.length > 1 ? ` and ${plural(files.length - 1, 'other file')}` : '';
    const detail = `${screen.showPath(files[0]?.path ?? '')}${others}; last in session ${shortId(sessionId)}`;
    return [[indented(screen.showPath(rule), 'yellow'), formatNumber(edits)], ...paragraph(screen, detail, 4, 'dim')];
  });
  return table(screen, [PATH, NUMBER], [heading, ...rows]);
}

function editsSection({ editsWithoutRule = [] }: Report, screen: Screen): string[] {
  return missedRulesTable(editsWithoutRule, headingRow('Edits made without their rule', 'edits'), screen);
}

function readsSection({ readsWithoutRule = [] }: Report, screen: Screen): string[] {
  if (readsWithoutRule.length === 0) return [];
  const advice =
    "Claude Code loads no rule for git show, git diff or a pipe. Ask Claude to use Read, or remove the rule's paths.";
  return [
    ...missedRulesTable(readsWithoutRule, headingRow('Read through the shell without their rule', 'reads'), screen),
    ...paragraph(screen, advice, 2, 'dim'),
  ];
}

function disagreementsSection({ disagreements, compared, unsent }: Report, screen: Screen): string[] {
  const sample = compared === 1 ? 'the latest session' : `the latest ${compared} sessions`;
  const events = unsent > 0 ? `Transcripts contradict ${plural(unsent, 'hook event')}, not counted as loads.` : '';
  if (disagreements.length === 0) {
    const agrees = compared > 0 ? `Nothing in ${sample} disagrees with today's prediction.` : '';
    return [agrees, events].flatMap((text) => paragraph(screen, text));
  }
  const rows = firstRows(screen, disagreements, MAX_LISTED, ({ path, kind, sessionId }) => [
    [indented(screen.showPath(path), 'yellow'), DISAGREEMENTS[kind], dim(shortId(sessionId))],
  ]);
  const heading = headingRow('Disagreements', '', 'session');
  return [...table(screen, DISAGREEMENT_COLUMNS, [heading, ...rows]), ...paragraph(screen, events, 2, 'dim')];
}

function gapsSection({ gaps, filesOnly }: Report, screen: Screen): string[] {
  const partial = `Gap: ${plural(filesOnly, 'session')} with only instruction files on record: the figures and the budget leave out their other sources.`;
  const lines = gaps.flatMap(({ kind, sessions }) =>
    kind === 'no-hook'
      ? paragraph(screen, `${plural(sessions, 'session')} ${GAPS[kind]}.`, 0, 'dim')
      : paragraph(screen, `Gap: ${plural(sessions, 'session')} ${GAPS[kind]}.`, 0, 'yellow'),
  );
  return filesOnly > 0 ? [...lines, ...paragraph(screen, partial, 0, 'yellow')] : lines;
}

export function problemSections(report: Report, screen: Screen): string[][] {
  return [
    ...neverLoadedSections(report, screen),
    ...controlSections(report, screen),
    ...[pointersSection, lostSection, editsSection, readsSection, disagreementsSection, gapsSection].map((section) =>
      section(report, screen),
    ),
  ];
}
