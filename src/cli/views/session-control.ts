import { uniqueBy } from '../../base/collections.js';
import { localTime } from '../../observe/reports/time.js';
import { controlSentence, countUngatedPrompts, gatedTextLabel } from '../../observe/sessions/control-wording.js';
import type { Session } from '../../observe/sessions/session.js';
import { paragraph, type Screen } from '../terminal/layout.js';
import { dim, indented, NUMBER, PATH, table } from '../terminal/table.js';
import { formatNumber, plural } from '../terminal/text.js';
import { firstRows } from './loads.js';

// The parts of `briefed session` that show the control that ran, and what it kept from the model.

const MAX_LISTED = 8;
const OMISSIONS = { duplicate: 'second copy', budget: 'over the budget' };

export function controlLines(session: Pick<Session, 'controls' | 'prompts'>, screen: Screen): string[] {
  const { controls } = session;
  const { prompts, ungated } = countUngatedPrompts(session);
  const isPartial = ungated > 0 && ungated < prompts;
  const partial = `No record shows that a gate ran during ${formatNumber(ungated)} of ${plural(prompts, 'prompt')}.`;
  return [
    ...controls.flatMap((control) => paragraph(screen, controlSentence(control), 0, 'dim')),
    ...(isPartial ? paragraph(screen, partial, 0, 'yellow') : []),
  ];
}

/** Each text once for each action, with the time at which that first happened. */
export function gateSection({ gate }: Pick<Session, 'gate'>, screen: Screen): string[] {
  const all = gate.flatMap(({ action, at, files }) =>
    files.map((file) => ({ action, at, verdict: file.verdict, label: gatedTextLabel(file, screen.showPath) })),
  );
  const actions = uniqueBy(all, ({ action, label }) => `${action} ${label}`);
  if (actions.length === 0) return [];
  const rows = firstRows(screen, actions, MAX_LISTED, ({ action, at, verdict, label }) => [
    [indented(label), action, dim(verdict), localTime(at).slice(11)],
  ]);
  return table(screen, [PATH, {}, { minScreen: 60 }, { minScreen: 70 }], [screen.paint('bold', 'The gate'), ...rows]);
}

export function omissionsSection({ omissions }: Pick<Session, 'omissions'>, screen: Screen): string[] {
  const all = omissions.flatMap(({ cause, omitted }) => omitted.map((file) => ({ ...file, cause })));
  const files = uniqueBy(all, ({ cause, path }) => `${cause} ${path}`);
  if (files.length === 0) return [];
  const rows = firstRows(screen, files, MAX_LISTED, ({ path, cause, tokens }) => [
    [indented(screen.showPath(path)), OMISSIONS[cause], formatNumber(tokens)],
  ]);
  return table(screen, [PATH, {}, NUMBER], [screen.paint('bold', 'Left out by keep'), ...rows]);
}
