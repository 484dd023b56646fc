import type { Route } from '../../manifest/format.js';
import type { AuditGap, Violation } from './types.js';

// What the command and the dashboard both say.

export const MEANINGS: Record<Violation['verdict'], string> = {
  unlisted: 'No manifest lists it.',
  changed: 'Its text is not the approved one.',
  'wrong-route': 'It is approved, but not to load in this way.',
  missing: 'The managed manifest lists it for every launch, and the model did not get it.',
  pending: "Only the branch's own, unsigned manifest has it.",
};

export const REMEDIES: Partial<Record<AuditGap['kind'], string>> = {
  'no-manifest': 'Run briefed approve --key KEY.',
  'no-valid-manifest': 'Check the list of signers, or approve anew with briefed approve --key KEY.',
  'no-evidence': 'Run Claude Code first, or widen the selection.',
};

export function routeOf({ scope, reason, parent, patterns }: Route): string {
  return `${scope} ${reason}${parent ? ` from ${parent}` : ''}${patterns ? ` for ${patterns.join(' ')}` : ''}`;
}
