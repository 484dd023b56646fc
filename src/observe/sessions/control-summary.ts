import { unique } from '../../base/collections.js';
import { relativeInside } from '../../base/paths.js';
import { controlLabel, gatedTextLabel } from './control-wording.js';
import type { Session } from './session.js';

type Counts = Record<string, number>;

/** What the gate and keep kept from the model. A text's key is its path, or else its kind and name. */
export interface ControlSummary {
  /** The number of sessions for each way in which a control ran, such as "enforce through the mod". */
  sessions: Counts;
  /** The number of sessions in which each text was replaced or withheld. */
  replaced: Counts;
  withheld: Counts;
  /** How often keep's budget left each file out. */
  leftOut: Counts;
  /** The second copies that keep suppressed, and their tokens. */
  suppressed: { copies: number; tokens: number };
}

const COUNTED = ['sessions', 'replaced', 'withheld', 'leftOut'] as const;

/** The counts have no prototype, because a key may be `__proto__`. */
export function emptyControlSummary(): ControlSummary {
  const counts = (): Counts => Object.create(null);
  const suppressed = { copies: 0, tokens: 0 };
  return { sessions: counts(), replaced: counts(), withheld: counts(), leftOut: counts(), suppressed };
}

function count(counts: Counts, key: string, more = 1): void {
  counts[key] = (counts[key] ?? 0) + more;
}

export function addControlSummary(sum: ControlSummary, more: ControlSummary): void {
  for (const field of COUNTED) for (const [key, each] of Object.entries(more[field])) count(sum[field], key, each);
  sum.suppressed.copies += more.suppressed.copies;
  sum.suppressed.tokens += more.suppressed.tokens;
}

export function summariseControl({ root, controls, gate, omissions }: Session): ControlSummary {
  const summary = emptyControlSummary();
  const relative = (path: string): string => relativeInside(root, path);
  for (const label of unique(controls.map(controlLabel))) count(summary.sessions, label);
  for (const action of ['replaced', 'withheld'] as const) {
    const texts = gate.flatMap((record) => (record.action === action ? record.files : []));
    for (const label of unique(texts.map((text) => gatedTextLabel(text, relative)))) count(summary[action], label);
  }
  for (const { cause, omitted } of omissions)
    for (const { path, tokens } of omitted) {
      if (cause === 'budget') count(summary.leftOut, relative(path));
      else summary.suppressed = { copies: summary.suppressed.copies + 1, tokens: summary.suppressed.tokens + tokens };
    }
  return summary;
}
