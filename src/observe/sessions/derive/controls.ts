import { groupBy } from '../../../base/collections.js';
import type { ObservationOf } from '../observation.js';
import type { Session, SessionControl } from '../session.js';

type ControlRecord = ObservationOf<'control'>;

/** Merges the records of single prompts into one control for each way in which it ran. They must be in order of time. */
function mergeControls(records: ControlRecord[]): SessionControl[] {
  const groups = groupBy(records, ({ via, route, installed, acted, policy, version }) =>
    JSON.stringify([via, route, installed, acted, policy, version]),
  );
  return [...groups.values()].map((group) => {
    const { at, via, route, installed, acted, policy, version } = group[0] as ControlRecord;
    return { at, via, route, installed, acted, policy, version };
  });
}

/** Adds the controls that ran, and marks the prompts that the mod enforced. */
export function addControls(session: Session, records: ControlRecord[]): void {
  session.controls = mergeControls(records);
  const promptsOf = (some: ControlRecord[]) => new Set(some.map(({ promptId }) => promptId));
  const gated = promptsOf(records.filter(({ acted }) => acted !== 'off'));
  const enforced = promptsOf(records.filter(({ route, installed }) => route === 'mod' && installed === 'enforce'));
  for (const prompt of session.prompts) {
    if (gated.has(prompt.promptId)) prompt.gated = true;
    if (enforced.has(prompt.promptId)) prompt.enforced = true;
  }
}

/** For each prompt during which the mod ran, the time at which that process of Claude Code loaded it. */
export function modStartTimes(records: ControlRecord[]): Map<string | undefined, string> {
  return new Map(
    records.flatMap(({ promptId, modStartedAt }) => (promptId && modStartedAt ? [[promptId, modStartedAt]] : [])),
  );
}
