import { relative } from 'node:path';
import { unique } from '../../base/collections.js';
import { withSlashes } from '../../base/paths.js';
import { shortenEnd } from '../../base/text-width.js';
import { totalTokens } from '../../loader/context/entry.js';
import { MEMORY_LIMITS } from '../../loader/delivery.js';
import type { SkipCause } from '../../loader/types.js';
import type { Memory, MemoryIndex, MemoryNote } from '../../predict/memory/notes.js';
import { limitList, paragraph, type Screen, sections } from '../terminal/layout.js';
import { type Column, dim, indented, NUMBER, PATH, table } from '../terminal/table.js';
import { approx, formatNumber, plural } from '../terminal/text.js';
import { adviceLines } from './why-sources.js';

const MAX_LISTED = 10;

const AGES = [
  { heading: 'This week', underDays: 7 },
  { heading: 'This month', underDays: 30 },
  { heading: 'Older', underDays: Number.POSITIVE_INFINITY },
];
const SKIP_CAUSES: Partial<Record<SkipCause, string>> = {
  disabled: 'auto memory is off',
  blank: 'it has no text',
  'too-large': 'it is too large',
  'not-a-file': 'it is not a file',
  unreadable: 'it cannot be read',
};
const LOST_CAUSES = { unlinked: 'not linked from the index', 'past-cut': 'linked only past the cut' };

function memoryHeading({ folder, off }: Memory, screen: Screen): string[] {
  const where = off?.source ? ` in ${screen.showPath(off.source)}` : '';
  return [
    screen.paint('bold', 'Auto memory'),
    ...paragraph(screen, screen.showPath(folder), 2),
    ...(off ? paragraph(screen, `Switched off by ${off.by}${where}.`, 2, 'yellow') : []),
  ];
}

function indexLines(index: MemoryIndex, screen: Screen): string[] {
  const { loads, generated, cause, lines, characters, tokens, cut } = index;
  if (!loads) {
    const why = cause && SKIP_CAUSES[cause];
    return paragraph(screen, `MEMORY.md does not load${why ? `: ${why}` : ''}.`, 0, 'yellow');
  }
  const size = `${plural(lines, 'line')}, ${plural(characters, 'character')}, ${approx(tokens)} tokens`;
  const limits = `${formatNumber(MEMORY_LIMITS.lines)} lines or ${formatNumber(MEMORY_LIMITS.characters)} characters`;
  const subject = generated ? 'There is no MEMORY.md yet. Claude Code writes one from the notes, which' : 'MEMORY.md';
  const loaded = paragraph(screen, `${subject} loads at launch: ${size}.`, 0, 'bold');
  if (!cut) return [...loaded, ...paragraph(screen, `Nothing is cut. Auto memory is cut past ${limits}.`, 2, 'dim')];
  const loss = `Cut at ${formatNumber(cut.limit)} ${cut.unit}: ${approx(cut.lostTokens)} tokens are lost, from line ${cut.line} on.`;
  return [
    ...loaded,
    ...paragraph(screen, loss, 2, 'yellow'),
    ...paragraph(screen, shortenEnd(cut.text, screen.columns - 4), 4, 'dim'),
  ];
}

function notesByType(notes: MemoryNote[], screen: Screen): string[] {
  if (notes.length === 0) return [];
  const types = unique(notes.map(({ type }) => type)).sort();
  const rows = types.map((type) => {
    const ofType = notes.filter((note) => note.type === type);
    const ages = ofType.map(({ ageDays }) => AGES.find(({ underDays }) => ageDays < underDays));
    const counts = AGES.map((age) => formatNumber(ages.filter((each) => each === age).length));
    return [indented(type ?? '(none)'), ...counts, approx(totalTokens(ofType))];
  });
  const header = [indented('Type', 'dim'), ...AGES.map((age) => dim(age.heading)), dim('Tokens')];
  const columns: Column[] = [{ shrink: 'end' }, NUMBER, NUMBER, NUMBER, { ...NUMBER, minScreen: 50 }];
  return [
    screen.paint('bold', `${plural(notes.length, 'note')}, read on demand`),
    ...table(screen, columns, [header, ...rows]),
  ];
}

function listSection(screen: Screen, title: string, columns: Column[], rows: string[][], advice = ''): string[] {
  if (rows.length === 0) return [];
  const [shown, rest] = limitList(screen, rows, MAX_LISTED);
  const cells = shown.map(([text = '', ...others]) => [indented(text), ...others]);
  const more = rest.length > 0 ? `… and ${formatNumber(rest.length)} more; --all shows them.` : '';
  const footnotes = [more, advice].flatMap((text) => paragraph(screen, text, 2, 'dim'));
  return [screen.paint('bold', title), ...table(screen, columns, cells), ...footnotes];
}

function emptyState({ off, elsewhere }: Memory, screen: Screen): string[] {
  if (elsewhere.length > 0) return paragraph(screen, 'This folder has no notes, so no auto memory loads.');
  const next = off
    ? 'Claude saves nothing while auto memory is off.'
    : 'Ask Claude to remember something, and it writes a note here and a line in MEMORY.md, which loads at every launch.';
  return paragraph(screen, `Nothing is saved for this project yet. ${next}`);
}

export function memoryView(memory: Memory, screen: Screen): string[] {
  const { folder, index, notes } = memory;
  const elsewhere = memory.elsewhere.map((advice) => adviceLines(advice, screen));
  if (!index && notes.length === 0)
    return sections(memoryHeading(memory, screen), emptyState(memory, screen), ...elsewhere);
  const name = (path: string): string => withSlashes(relative(folder, path));
  const age = (days: number): string => (days === 0 ? 'today' : plural(days, 'day'));
  const noteRows = notes.map((note) => [name(note.path), note.type ?? '', age(note.ageDays), approx(note.tokens)]);
  const lost = notes.flatMap(({ path, lost }) => (lost ? [[name(path), LOST_CAUSES[lost]]] : []));
  const stale = [...(index ? [index] : []), ...notes].flatMap(({ path, gone }) =>
    gone.map(({ written, line }) => [`${name(path)}:${line}`, written]),
  );
  const linkAdvice = 'Link each from the part of MEMORY.md that loads, or delete it.';
  const missing = (index?.missing ?? []).map(({ path, line }) => [`MEMORY.md:${line}`, name(path)]);
  return sections(
    memoryHeading(memory, screen),
    index ? indexLines(index, screen) : paragraph(screen, 'There is no MEMORY.md, so nothing loads.', 0, 'yellow'),
    ...elsewhere,
    notesByType(notes, screen),
    listSection(screen, 'Newest first', [PATH, { shrink: 'end' }, NUMBER, NUMBER], noteRows),
    listSection(screen, 'Not reachable from MEMORY.md', [PATH, {}], lost, linkAdvice),
    listSection(screen, 'Stale: the file named is gone', [PATH, PATH], stale, 'Correct the path, or delete the note.'),
    listSection(screen, 'Links to missing notes', [{}, PATH], missing, 'Remove these links from MEMORY.md.'),
  );
}
