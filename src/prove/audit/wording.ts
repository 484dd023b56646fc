import { SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import type { Route } from '../approval/format.js';
import {
  type AuditFindings,
  type AuditGap,
  NOT_JUDGED,
  type NotJudgedKind,
  type Violation,
  type Waiver,
} from './types.js';

// Wording that the command line and the dashboard share.

export const VERDICT_MEANINGS: Record<Violation['verdict'], string> = {
  unlisted: 'No manifest lists it.',
  changed: 'Its text is not the approved one.',
  'wrong-route': 'It is approved, but not to load in this way.',
  missing: 'The managed manifest lists it for every launch, and the model did not get it.',
  'approved-later': 'It was not authorised when it loaded. Its signature came later.',
  pending: "Only the branch's own unsigned manifest lists it.",
};

/** Says which text of a definition the transcript shows. */
export function sentAsSentence({ kind, name }: NonNullable<Violation['text']>): string {
  return `Sent as the ${SOURCE_KINDS[kind].noun} "${name}".`;
}

export function waiverSentence({ signer, at, until, reason }: Waiver): string {
  return `Waived by ${signer} on ${at.slice(0, 10)}${until ? `, until ${until.slice(0, 16)}Z` : ''}: ${reason}`;
}

export function waiverFaultSentence(fault: string): string {
  return `A waiver names it, but does not count: ${fault}.`;
}

/** One phrase for each kind that has a count. `counted` formats a number with its noun. */
export function notJudgedPhrases(
  counts: AuditFindings['notJudged'],
  counted: (count: number, noun: string) => string,
): string[] {
  return Object.entries(NOT_JUDGED).flatMap(([kind, [noun, rest]]) => {
    const count = counts[kind as NotJudgedKind];
    return count ? [`${counted(count, noun)} ${rest}`] : [];
  });
}

export const GAP_REMEDIES: Partial<Record<AuditGap['kind'], string>> = {
  'no-manifest': 'Run briefed approve --key KEY.',
  'no-valid-manifest': 'Check the list of signers, or approve again with briefed approve --key KEY.',
  'no-launch': 'Update Claude Code and briefed. --since leaves older sessions out.',
  'approval-time-unknown':
    'A session records the signature that it ran under if it has hooks (briefed init) and its project is signed.',
  'managed-outdated':
    "Deploy the organisation's files to it. To fail such sessions, retire the old manifest with briefed trust --managed --retire.",
  'unknown-source':
    'Check whether it came from a flag or a file of your own. Hooks (briefed init) record the files of each session.',
  'no-evidence': 'Run Claude Code first, or widen the selection.',
};

export function routeOf({ scope, reason, parent, patterns }: Omit<Route, 'scope'> & Pick<Violation, 'scope'>): string {
  return `${scope} ${reason}${parent ? ` from ${parent}` : ''}${patterns ? ` for ${patterns.join(' ')}` : ''}`;
}
