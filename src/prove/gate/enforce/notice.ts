import { unique } from '../../../base/collections.js';
import type { ResolvedBases } from '../../approval/manifest-paths.js';
import { describeCause, describeRemedy, displayName, limitFileLines, type Objection } from '../message.js';

export type EnforcedAction = 'replaced' | 'withheld' | 'overridden';

/** What the gate did with a text that is not authorised. */
export interface Enforcement extends Objection {
  action: EnforcedAction;
  /** True when the manifest on disk lists the text, but has no valid signature. */
  awaitsSignature?: boolean;
  /** True when there is a signed version, but its text could not be found. */
  lacksSource?: boolean;
}

const ACTION_PHRASES: Record<EnforcedAction, string> = {
  replaced: 'replaced by its signed version',
  withheld: 'withheld',
  overridden: 'sent under an override',
};

function causeOf({ judgement, awaitsSignature, lacksSource }: Enforcement): string {
  const { verdict, approval } = judgement;
  if (verdict === 'unsigned' && approval) return `the ${approval.scope} manifest does not count: ${approval.fault}`;
  const cause = awaitsSignature ? 'the manifest that lists it has no valid signature yet' : describeCause(judgement);
  return lacksSource ? `${cause}, and its signed version was not found` : cause;
}

/** On an old branch, a file can differ from the manifest in force although nobody has edited it. */
function fallbackLines(enforcements: Enforcement[]): string[] {
  const lines = enforcements.flatMap(({ judgement: { approval }, awaitsSignature }) =>
    approval?.faultOnDisk && !awaitsSignature
      ? `The last signed ${approval.scope} manifest applies. The one on disk does not, since ${approval.faultOnDisk}.`
      : [],
  );
  return unique(lines);
}

/** Tells the user what the model did not get as it is on disk, and how to get it approved. */
export function formatEnforcementNotice(
  enforcements: Enforcement[],
  bases: ResolvedBases,
  approvalHelp: string | undefined,
): string {
  const files = enforcements.map(
    (each) => `  ${displayName(each.file.path, bases)}: ${ACTION_PHRASES[each.action]}, because ${causeOf(each)}`,
  );
  const remedy = approvalHelp ?? `You can ${describeRemedy(enforcements, bases, '')}.`;
  const details = [...limitFileLines(unique(files)), ...fallbackLines(enforcements)];
  return ['Some instructions are not authorised:', ...details, remedy].join('\n');
}

/**
 * For the model, in place of a note of changed lines. Without it the model would take the signed text for the file's
 * content, and could not undo an edit. It quotes nothing from the file.
 */
export function notInForceLine(action: 'replace' | 'withhold'): string {
  const inForce = action === 'replace' ? 'its approved version still applies' : 'it does not apply';
  return `This instruction file is not approved as it is on disk, so ${inForce}. Read the file before you edit it.`;
}
