import { unique } from '../../base/collections.js';
import { totalTokens } from '../../loader/context/entry.js';
import type { SessionReport } from '../../observe/reports/session.js';
import { localTime } from '../../observe/reports/time.js';
import type { Load } from '../../observe/sessions/session.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { type Column, dim, headingRow, indented, NUMBER, PATH, type Row, table } from '../terminal/table.js';
import { approx, plural } from '../terminal/text.js';
import { firstRows, loadTokens, reasonLabel, shortId, sourceLabel } from './loads.js';
import { controlLines, gateSection, omissionsSection } from './session-control.js';
import {
  filesOnlyNote,
  invocationsSection,
  launchSection,
  otherTexts,
  recentSection,
  textReason,
  textRows,
} from './session-sources.js';
import { agentName, seenBy, timelineView } from './timeline.js';

const IN_FORCE_COLUMNS: Column[] = [PATH, { shrink: 'end' }, { minScreen: 60 }, NUMBER, { minScreen: 70 }];

function sessionHeading(report: SessionReport, screen: Screen): string[] {
  const { id, cwd, started, client, model, fork, requests } = report;
  const facts = [localTime(started), client && `Claude Code ${client}`, model, requests && plural(requests, 'request')];
  const origin = fork ? `A fork of ${fork.parent ? `session ${shortId(fork.parent)}` : 'another session'}.` : '';
  return [
    ...paragraph(screen, `Session ${id}${cwd ? ` in ${cwd}` : ''}`, 0, 'bold'),
    ...paragraph(screen, facts.filter(Boolean).join(', '), 0, 'dim'),
    ...paragraph(screen, origin),
    ...controlLines(report, screen),
  ];
}

/** Names the moment that `--at` or `--commit` chose. */
function momentName(report: SessionReport, at: NonNullable<SessionReport['at']>): string {
  const parts = [
    at.commit && `commit ${at.commit.slice(0, 12)}${at.inferred ? ' (inferred)' : ''}`,
    localTime(at.time),
    at.promptId && `prompt ${shortId(at.promptId)}`,
    at.agentId && agentName(report, at.agentId),
  ];
  return parts.filter(Boolean).join(', ');
}

function whyNotTogether({ compactions }: SessionReport, at: NonNullable<SessionReport['at']>): string {
  const times = compactions
    .filter(({ agentId, promptId }) => agentId === at.agentId && promptId === at.promptId)
    .map((compaction) => localTime(compaction.at).slice(11));
  return times.length > 0
    ? `The list has what came before and after the compaction at ${times.join(' and ')}.`
    : 'Some of them took the place of others.';
}

function inForceSection(report: SessionReport, at: NonNullable<SessionReport['at']>, screen: Screen): string[] {
  const { loads, changeNotes, ended, tokensInForce = 0 } = report;
  const rowOf = (load: Load): Row => {
    const since = load.inherited ? 'inherited' : localTime(load.at).slice(11);
    return [indented(screen.showPath(load.path)), reasonLabel(load.reason), since, loadTokens(load), dim(seenBy(load))];
  };
  const texts = otherTexts(report);
  const rowsOfTexts = textRows(texts, screen).map(({ first, label, tokens }): Row => {
    return [indented(label), textReason(first, screen), localTime(first.at).slice(11), tokens, dim('transcript')];
  });
  const heading = headingRow(texts.length > 0 ? 'Sources' : 'Files', 'reason', 'since', '~tokens', 'seen by');
  const rows = [heading, ...loads.map(rowOf), ...rowsOfTexts];
  const others = texts.length > 0 ? ` and ${plural(texts.length, 'other text')}` : '';
  const files = plural(unique(loads.map(({ path }) => path)).length, 'file');
  const isSplit = tokensInForce < totalTokens(report.context);
  const total = isSplit
    ? `${files}${others}, at most ${approx(tokensInForce)} tokens at once. ${whyNotTogether(report, at)}`
    : `${files}${others}, ${approx(tokensInForce)} tokens`;
  const late =
    localTime(at.time) > localTime(ended) ? `The session's record ends earlier, at ${localTime(ended)}.` : '';
  const amended = unique(changeNotes.map(({ path }) => screen.showPath(path)));
  const read = unique(report.pointerReads.map(({ path }) => screen.showPath(path)));
  return [
    ...paragraph(screen, `In force at ${momentName(report, at)}`, 0, 'bold'),
    ...paragraph(screen, late, 0, 'yellow'),
    ...paragraph(screen, rows.length > 1 ? total : 'No load is on record for that moment.'),
    ...(rows.length > 1 ? ['', ...table(screen, IN_FORCE_COLUMNS, rows)] : []),
    ...read.flatMap((path) => paragraph(screen, `Claude had also read ${path}, which a pointer names.`, 2)),
    ...amended.flatMap((path) => paragraph(screen, `A change note had amended ${path}.`, 2, 'yellow')),
  ];
}

function unsentSection({ unsent }: SessionReport, screen: Screen): string[] {
  if (unsent.length === 0) return [];
  const rows = firstRows(screen, unsent, 6, ({ path, at }) => [
    [indented(screen.showPath(path)), localTime(at).slice(11)],
  ]);
  return table(screen, [PATH, {}], [screen.paint('bold', 'Reported by a hook, but not sent'), ...rows]);
}

function gapsSection(report: SessionReport, screen: Screen): string[] {
  return report.gaps.flatMap(({ kind, agentId, message }) =>
    kind === 'no-hook'
      ? paragraph(screen, message, 0, 'dim')
      : paragraph(screen, `Gap${agentId ? ` in ${agentName(report, agentId)}` : ''}: ${message}`, 0, 'yellow'),
  );
}

export function sessionView(report: SessionReport, screen: Screen): string[] {
  const body = report.at
    ? [inForceSection(report, report.at, screen)]
    : [launchSection, timelineView, invocationsSection, gateSection, omissionsSection, unsentSection].map((section) =>
        section(report, screen),
      );
  const gaps = [...gapsSection(report, screen), ...paragraph(screen, filesOnlyNote(report), 0, 'yellow')];
  return sections(sessionHeading(report, screen), ...body, gaps, recentSection(report, screen));
}

/** A text that a hook read from disk is labelled so, because the model may have received a different one. */
function loadText({ path, text, sourceText }: SessionReport['loads'][0]): string {
  if (text !== undefined) return `Contents of ${path}:\n\n${text}\n`;
  if (sourceText === undefined) return `The text of ${path} was not recorded.\n`;
  return `${path} as it was on disk; the model may have got another text:\n\n${sourceText.trimEnd()}\n`;
}

/** For `--text`: each distinct text once, in context order. */
export function sessionText(report: SessionReport, screen: Screen): string {
  const { loads, changeNotes } = report;
  const texts = otherTexts(report).map((entry) => {
    const label = sourceLabel(entry, screen);
    const missing = `The text of ${label} is not stored (${plural(entry.bytes ?? 0, 'byte')}).\n`;
    return { step: entry.step, text: entry.text === undefined ? missing : `Text of ${label}:\n\n${entry.text}\n` };
  });
  const blocks = [
    ...texts,
    ...loads.map((load) => ({ step: load.step, text: loadText(load) })),
    ...changeNotes.map(({ step, path, text = '' }) => ({ step, text: `Changed lines of ${path}:\n\n${text}\n` })),
  ];
  return unique(blocks.sort((a, b) => a.step - b.step).map(({ text }) => text)).join('\n');
}
