import { orUndefined } from '../base/or-undefined.js';
import { isSamePath } from '../base/paths.js';
import { escapeLabels } from '../loader/text/escape-labels.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { recordSuppressedCopy } from '../observe/sessions/record-rewrites.js';
import { TextCollector } from '../observe/sessions/texts.js';
import type { LiveAgent } from './live-agent.js';

// Notes the files that Claude Code itself is about to send, and removes those that keep has already delivered.

/** One attachment. `sent` is what remains after the gate and other mods, or null if they have withheld it. */
export interface Offer {
  offered: string;
  sent: string | null;
}

const CONTEXT_LABEL = /^\S+ hook additional context: /;
const HEADER = /^Contents of (.+):\n\n/;
/** One attachment can hold a nested AGENTS.md with its imports, or a signed file with those that only it has. */
const NEXT_FILE = /\n(?=Contents of (?:\/|[A-Za-z]:\\|\\\\).*:\n\n)/;
const READ_CALL = /^Called the Read tool with the following input: (.*)/;

function partsOf(attachment: string | null): { path: string | undefined; text: string }[] {
  const texts = attachment?.replace(CONTEXT_LABEL, '').split(NEXT_FILE) ?? [];
  return texts.map((text) => ({ path: HEADER.exec(text)?.[1], text }));
}

function deliveredHashOf(part: string): string {
  return new TextCollector().addDelivered(escapeLabels(part.replace(HEADER, '')));
}

/**
 * Returns an attachment of on-demand files without the second copies, or null if nothing remains. A part is removed only
 * if it has exactly the text that keep sent, so a line that merely looks like a header can cause no loss.
 * @param spell Gives a path the spelling that the loader has for it.
 */
export function withoutSecondCopies(
  call: HookCall,
  agent: LiveAgent,
  { offered, sent }: Offer,
  spell: (path: string) => string,
): string | null {
  const parts = partsOf(sent);
  const remaining = parts.filter(({ path, text }) => {
    if (path === undefined || !agent.hasKeptCopy(spell(path), deliveredHashOf(text))) return true;
    orUndefined(() => recordSuppressedCopy(call, path, text));
    return false;
  });
  const isUntouched = sent === offered && remaining.length === parts.length;
  for (const path of new Set([...partsOf(offered), ...parts].flatMap((part) => part.path ?? []))) {
    const rewrite = remaining.some((part) => part.path === path) ? 'replaced' : 'removed';
    agent.noteLoad(spell(path), isUntouched ? undefined : rewrite);
  }
  if (remaining.length === parts.length) return sent;
  const label = CONTEXT_LABEL.exec(sent ?? '')?.[0] ?? '';
  return remaining.length > 0 ? label + remaining.map(({ text }) => text).join('\n') : null;
}

/**
 * The same for a file in the form of a Read. Unless it was mentioned, a compaction has restored it. It was then read at
 * the same time as any copy that keep sent for that compaction.
 */
export function withoutSecondRestore(
  call: HookCall,
  agent: LiveAgent,
  { offered, sent }: Offer,
  spell: (path: string) => string,
): string | null {
  const written: unknown = orUndefined(() => JSON.parse(READ_CALL.exec(offered)?.[1] ?? '').file_path);
  if (typeof written !== 'string') return sent;
  const path = spell(written);
  if (agent.state.context.touches.some((touch) => isSamePath(touch.path, path) && touch.openedAt !== undefined))
    return sent;
  const isSecondCopy = sent !== null && agent.hasKeptCopy(path);
  if (isSecondCopy) orUndefined(() => recordSuppressedCopy(call, written, sent));
  const remaining = isSecondCopy ? null : sent;
  const rewrite = remaining === null ? 'removed' : 'replaced';
  agent.noteRestore(path, remaining === offered ? undefined : rewrite);
  return remaining;
}
