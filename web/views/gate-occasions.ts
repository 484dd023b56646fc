import type { RewriteOccasion } from '../../src/observe/sessions/record-rewrites.js';
import type { GateOccasion } from '../../src/prove/gate/message.js';
import { escapeControls } from '../format.js';

const PHRASES: Record<GateOccasion | RewriteOccasion, string> = {
  prompt: 'at a prompt',
  tool: 'at a tool call',
  compaction: 'at a compaction',
  keep: 'in keep',
  transcript: 'after it was sent',
  launch: 'at launch',
  'on-demand': 'on demand',
  mention: 'at a mention',
  restore: 'when restored',
  'change-note': 'in a change note',
  definition: 'in a definition',
};

/** Says when the gate acted. An occasion from a newer release is shown as it was recorded. */
export function formatOccasion(occasion: string): string {
  return Object.hasOwn(PHRASES, occasion) ? PHRASES[occasion as keyof typeof PHRASES] : escapeControls(occasion);
}
