import { groupBy } from '../../base/collections.js';
import { shortenPaths } from '../../base/shorten-paths.js';
import { displayWidth } from '../../base/text-width.js';
import type { SessionReport } from '../../observe/reports/session.js';
import { localTime } from '../../observe/reports/time.js';
import type { Compaction, Load, PointerRead, SessionMoment, SessionPrompt } from '../../observe/sessions/session.js';
import { paragraph, type Screen, type Style } from '../terminal/layout.js';
import { dim, headingRow, NUMBER, PATH, REMARK, type Row, table } from '../terminal/table.js';
import { plural } from '../terminal/text.js';
import { loadTokens, reasonLabel, shortId } from './loads.js';
import { otherTexts, textReason, textRows } from './session-sources.js';

const REASON_MIN_SCREEN = 60;
/** A session with more prompts than this only counts the prompts in which nothing happened. */
const MAX_LISTED_PROMPTS = 12;
const SEEN_BY_MIN_SCREEN = 80;
const MIN_CAUSE_WIDTH = 12;

const COLUMNS = [PATH, { ...REMARK, minScreen: REASON_MIN_SCREEN }, NUMBER, { minScreen: SEEN_BY_MIN_SCREEN }];

interface TimelineEntry {
  moment: SessionMoment;
  rows: Row[];
}

export function seenBy({ witnesses }: Load): string {
  return witnesses.length > 1 ? 'both' : witnesses.join('');
}

export function agentName({ agents }: SessionReport, agentId: string): string {
  const type = agents.find(({ id }) => id === agentId)?.type;
  return `${type ? `${type} ` : ''}subagent ${agentId}`;
}

function indentFor({ agentId }: SessionMoment): number {
  return agentId ? 4 : 2;
}

/** The width that the other columns leave for a reason. On a narrow screen a reason has lines of its own. */
function roomForReasons({ loads }: SessionReport, screen: Screen): number {
  if (screen.columns < REASON_MIN_SCREEN) return Infinity;
  const nameWidth = (load: Load): number => indentFor(load) + displayWidth(`+ ${screen.showPath(load.path)}`);
  const widestName = loads.reduce((widest, load) => Math.max(widest, nameWidth(load)), 0);
  const fixedColumns = screen.columns < SEEN_BY_MIN_SCREEN ? '    ~tokens' : '    ~tokens  transcript';
  const room = screen.columns - fixedColumns.length;
  // The table always gives the reasons a third of this room, however long the names are.
  return Math.max(room - widestName, Math.floor(room / 3));
}

/** The paths of importers and triggers are shortened here, because the table would cut off their file names. */
function loadReasons(loads: Load[], room: number, screen: Screen): string[] {
  const labels = loads.map(({ reason }) => reasonLabel(reason));
  const causes = shortenPaths(
    loads.map(({ trigger, parent }) => trigger ?? parent).map((cause) => (cause ? screen.showPath(cause) : '')),
    (index) => Math.max(room - displayWidth(`${labels[index]}: `), MIN_CAUSE_WIDTH),
  );
  return loads.map(({ inherited }, index) =>
    inherited ? 'inherited' : [labels[index], causes[index]].filter(Boolean).join(': '),
  );
}

function readReason({ via, pointer, inherited }: PointerRead, screen: Screen): string {
  if (inherited) return 'inherited';
  return via === 'restored' ? via : `read, pointer in ${screen.showPath(pointer)}`;
}

/** A fork copies nothing from before its parent's last compaction, so the losses of that compaction are unknown. */
function compactionOutcome({ lost, inherited }: Compaction): string {
  if (lost?.length) return `lost ${plural(lost.length, 'file')}`;
  if (inherited) return 'before the fork';
  return lost ? 'lost nothing' : 'losses unknown';
}

function timelineEntries(report: SessionReport, screen: Screen): TimelineEntry[] {
  const reasons = loadReasons(report.loads, roomForReasons(report, screen), screen);
  const remark = (moment: SessionMoment, text: string, style: Style): TimelineEntry => ({
    moment,
    rows: paragraph(screen, text, indentFor(moment), style),
  });
  const loadEntry = (load: Load, index: number): TimelineEntry => {
    const why = reasons[index] ?? '';
    const name = { prefix: `${' '.repeat(indentFor(load))}+ `, text: screen.showPath(load.path) };
    return { moment: load, rows: [[name, why, loadTokens(load), dim(seenBy(load))]] };
  };
  const readEntry = (read: PointerRead): TimelineEntry => {
    const name = { prefix: `${' '.repeat(indentFor(read))}+ `, text: screen.showPath(read.path) };
    return { moment: read, rows: [[name, readReason(read, screen), '?', dim('transcript')]] };
  };
  const compactionEntry = (compaction: Compaction): TimelineEntry => {
    const { trigger, at, lost } = compaction;
    const outcome = compactionOutcome(compaction);
    const { rows } = remark(compaction, `Compaction (${trigger}) at ${localTime(at).slice(11)}: ${outcome}`, 'cyan');
    const prefix = `${' '.repeat(indentFor(compaction))}- `;
    for (const path of lost ?? []) rows.push([{ prefix, text: screen.showPath(path), style: 'yellow' }, 'lost']);
    return { moment: compaction, rows };
  };
  const textEntries = textRows(otherTexts(report), screen).map(({ first, label, tokens }): TimelineEntry => {
    const name = { prefix: `${' '.repeat(indentFor(first))}+ `, text: label };
    return { moment: first, rows: [[name, textReason(first, screen), tokens, dim('transcript')]] };
  });
  return [
    // A subagent's prompt has no row. It makes a subagent appear even if it loaded nothing.
    ...report.prompts.flatMap((prompt) => (prompt.agentId ? [{ moment: prompt, rows: [] }] : [])),
    ...report.compactions.map(compactionEntry),
    ...report.loads.map(loadEntry),
    ...report.pointerReads.map(readEntry),
    ...textEntries,
    ...report.changeNotes.map((note) => remark(note, `Told of a change to ${screen.showPath(note.path)}`, 'yellow')),
    ...report.commits.map((commit) => remark(commit, `Commit ${commit.sha}`, 'green')),
  ].sort((a, b) => a.moment.step - b.moment.step);
}

/** Subagents run in parallel, so each subagent's entries are listed together, at the point where it started. */
function entryRows(entries: TimelineEntry[], report: SessionReport, screen: Screen): Row[] {
  const groups = groupBy(entries, (entry) => entry.moment.agentId ?? entry);
  return [...groups].flatMap(([key, group]) => [
    ...(typeof key === 'string' ? paragraph(screen, `In ${agentName(report, key)}`, 2, 'cyan') : []),
    ...group.flatMap(({ rows }) => rows),
  ]);
}

/** Lists each load, read of a pointer's target, other text, compaction, change note and commit under the prompt during which it happened. */
export function timelineView(report: SessionReport, screen: Screen): string[] {
  const prompts = report.prompts.filter(({ agentId }) => !agentId);
  const promptOf = ({ moment }: TimelineEntry): SessionPrompt | undefined =>
    prompts.findLast(({ step }) => step <= moment.step);
  const byPrompt = groupBy(timelineEntries(report, screen), promptOf);
  const rows = entryRows(byPrompt.get(undefined) ?? [], report, screen);
  let day = localTime(report.started).slice(0, 10);
  let quiet = 0;
  const flushQuietPrompts = (): void => {
    if (quiet > 0) rows.push(...paragraph(screen, `… ${plural(quiet, 'prompt')} with no load (--verbose)`, 0, 'dim'));
    quiet = 0;
  };
  for (const prompt of prompts) {
    const entries = byPrompt.get(prompt) ?? [];
    if (entries.length === 0 && !screen.verbose && prompts.length > MAX_LISTED_PROMPTS) {
      quiet++;
      continue;
    }
    flushQuietPrompts();
    const time = localTime(prompt.at);
    const when = time.startsWith(day) ? time.slice(11) : time;
    day = time.slice(0, 10);
    const title = `Prompt ${shortId(prompt.promptId)} at ${when}${prompt.inherited ? ', before the fork' : ''}`;
    rows.push(...paragraph(screen, title, 0, 'bold'), ...entryRows(entries, report, screen));
  }
  flushQuietPrompts();
  if (rows.length === 0) return paragraph(screen, 'No load of this session is on record.');
  return table(screen, COLUMNS, [headingRow('', 'reason', '~tokens', 'seen by'), ...rows]);
}
