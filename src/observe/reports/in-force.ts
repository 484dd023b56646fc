import { groupBy, sumBy, unique } from '../../base/collections.js';
import { approx, formatNumber, plural, printable } from '../../base/format.js';
import type { ShowPath } from '../../base/show-path.js';
import { totalTokens } from '../../loader/context/entry.js';
import { SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import { controlSentence, gatedTextLabel } from '../sessions/control-wording.js';
import { costOf, loadsInContext, type Session, textsInContext } from '../sessions/session.js';

// The text of `/briefed`. Every list is cut short, so that it fits a screen however many rules there are.

const MAX_FILES = 10;
const MAX_NAMED = 5;
const NOW = Number.MAX_SAFE_INTEGER;

const byName = new Intl.Collator('en', { numeric: true }).compare;

function namedList(title: string, names: string[]): string[] {
  const all = unique(names).sort(byName);
  if (all.length === 0) return [];
  const more = all.length > MAX_NAMED ? ` and ${formatNumber(all.length - MAX_NAMED)} more` : '';
  return [`${title}: ${all.slice(0, MAX_NAMED).join(', ')}${more}.`];
}

/** The largest files, and one row for each kind of other text. */
function sourceRows(session: Session, showPath: ShowPath): string[] {
  const loads = loadsInContext(session, NOW).sort((a, b) => b.tokens - a.tokens || byName(a.path, b.path));
  const rest = loads.slice(MAX_FILES);
  const rows = loads.slice(0, MAX_FILES).map(({ path, tokens, replaced, reason }): [number, string] => {
    const notes = [replaced && 'signed version', reason === 'reinjected' && 'sent by briefed'].filter(Boolean);
    return [tokens, showPath(path) + (notes.length > 0 ? ` (${notes.join(', ')})` : '')];
  });
  if (rest.length > 0) rows.push([totalTokens(rest), `… ${plural(rest.length, 'more file')}`]);
  for (const [kind, texts] of groupBy(textsInContext(session, NOW), (text) => text.kind))
    rows.push([totalTokens(texts), `${SOURCE_KINDS[kind].title} (${formatNumber(texts.length)})`]);
  const width = Math.max(0, ...rows.map(([tokens]) => formatNumber(tokens).length));
  return rows.map(([tokens, label]) => `  ${formatNumber(tokens).padStart(width)}  ${label}`);
}

function inForceLines(session: Session, showPath: ShowPath): string[] {
  if (session.requests === 0 && session.loads.length === 0)
    return ['Nothing has been sent to the model yet. briefed explain predicts what will load.'];
  const loads = loadsInContext(session, NOW);
  const texts = textsInContext(session, NOW);
  const others = texts.length > 0 ? ` and ${plural(texts.length, 'other text')}` : '';
  const cost = sumBy([...session.loads, ...session.texts], costOf);
  const awaitsLaunch = loads.every(({ lazy }) => lazy) && session.loads.some(({ lazy }) => !lazy);
  return [
    `In force: ${plural(loads.length, 'file')}${others}, ${approx(totalTokens([...loads, ...texts]))} tokens in each request.`,
    ...sourceRows(session, showPath),
    ...(awaitsLaunch ? ['The launch files are sent again with the next prompt.'] : []),
    `So far the set-up took ${approx(cost)} tokens in ${plural(session.requests, 'request')}, without subagents.`,
  ];
}

function keptBackLines(session: Session, showPath: ShowPath): string[] {
  const loads = loadsInContext(session, NOW);
  const present = new Set(loads.map(({ path }) => path));
  const untouched = new Set(loads.flatMap(({ path, replaced }) => (replaced ? [] : path)));
  const absent = (paths: string[]): string[] => paths.filter((path) => !present.has(path)).map(showPath);
  const gated = session.gate.flatMap(({ action, occasion, files }) =>
    files.flatMap((file) => {
      const isHeldBack = action === 'replaced' || action === 'withheld';
      const label = gatedTextLabel(file, showPath);
      if (isHeldBack && occasion === 'change-note') return { outcome: 'edit', label };
      // A file that has been approved since is listed as in force.
      return isHeldBack && untouched.has(file.path) ? [] : { outcome: action, label };
    }),
  );
  const labels = (outcome: string): string[] => gated.flatMap((each) => (each.outcome === outcome ? each.label : []));
  const leftOut = session.omissions.flatMap(({ cause, agent, omitted }) =>
    cause === 'budget' && !agent ? omitted : [],
  );
  return [
    ...namedList('Lost at compaction', absent(session.compactions.flatMap(({ lost = [] }) => lost))),
    ...namedList("Left out by keep's budget", absent(leftOut.map(({ path }) => path))),
    ...namedList('Replaced by the signed text', labels('replaced')),
    ...namedList('Withheld by the gate', labels('withheld')),
    ...namedList('Edits that the gate did not send', labels('edit')),
    ...namedList('Not approved, but allowed by an override', labels('overridden')),
  ];
}

/** What the main agent has in its context now, what that costs, and what it has lost or was not given. */
export function describeInForce(session: Session, showPath: ShowPath): string {
  const gaps = session.gaps.filter(({ kind }) => kind === 'no-launch' || kind === 'unreadable-record');
  const lines = [
    ...inForceLines(session, showPath),
    ...keptBackLines(session, showPath),
    ...gaps.map(({ message }) => `Gap: ${message}`),
    ...session.controls.slice(-1).map(controlSentence),
    ...(session.requests > 0 ? [`briefed session ${session.id.slice(0, 8)} --verbose shows everything.`] : []),
  ];
  return lines.map(printable).join('\n');
}
