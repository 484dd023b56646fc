import { escapeHookOutput } from '../../../../loader/delivery.js';
import { INJECTED_PREFIX } from '../../../../observe/sessions/injected-context.js';

// A built-in mod adds a nested AGENTS.md and its imports to the context of a call or a mention. Claude Code joins all the
// entries of that context into one attachment, with nothing but a line end between them.

export interface ContextPart {
  /** The part as it is in the attachment. */
  shown: string;
  /** The whole entry, of which a large one shows only a preview. */
  text: string;
  /** False when the part's end was guessed, so that it may lie inside another file's text. */
  isExact: boolean;
}

const LABEL = /^\S+ hook additional context: /;
const PREVIEW_START = /^<persisted-output>\nOutput too large [^\n]*\n\nPreview [^\n]*:\n/;
const PREVIEW_END = '\n...\n</persisted-output>';
const NEXT_FILE =
  /\n(?=(?:<persisted-output>\n[^\n]*\n\n[^\n]*\n)?Contents of (?:\/|[A-Za-z]:\\|\\\\))(?<!Preview [^\n]{0,40}:\n)/;

/** How `entry` is shown at the start of `rest`, if it is. */
function shownForm(rest: string, entry: string): string | undefined {
  const forms = [escapeHookOutput(entry), entry];
  const whole = forms.find((form) => rest.startsWith(form));
  if (whole !== undefined) return whole;
  const start = PREVIEW_START.exec(rest)?.[0];
  const end = start ? rest.indexOf(PREVIEW_END, start.length) : -1;
  const isPreview = start && end >= 0 && forms.some((form) => form.startsWith(rest.slice(start.length, end)));
  return isPreview ? rest.slice(0, end + PREVIEW_END.length) : undefined;
}

/** Undefined unless these entries make up the whole text. */
function splitByEntries(text: string, entries: string[]): ContextPart[] | undefined {
  const parts: ContextPart[] = [];
  let rest = `\n${text}`;
  for (const entry of entries) {
    const shown = rest.startsWith('\n') ? shownForm(rest.slice(1), entry) : undefined;
    if (shown === undefined) return undefined;
    parts.push({ shown, text: entry, isExact: true });
    rest = rest.slice(shown.length + 1);
  }
  return rest === '' ? parts : undefined;
}

/**
 * Splits an attachment by the `contexts` of recent calls if one of them fits. After a resume
 * none does, and all that follows a header then counts as that file's text. Undefined for briefed's own text.
 */
export function splitAgentsMdContext(
  attachment: string,
  contexts: string[][],
): { label: string; parts: ContextPart[] } | undefined {
  const label = LABEL.exec(attachment)?.[0] ?? '';
  const text = attachment.slice(label.length);
  for (const entries of contexts.toReversed()) {
    const parts = splitByEntries(text, entries);
    if (parts) return { label, parts };
  }
  if (text.startsWith(INJECTED_PREFIX)) return undefined;
  const parts = text
    .split(NEXT_FILE)
    .map((shown) => ({ shown, text: shown.replace(PREVIEW_START, ''), isExact: false }));
  return { label, parts };
}

/** Opens the preview of a large signed file. The loader's text closes it. The whole text is not saved anywhere. */
export function asPreview(text: string): string {
  return `<persisted-output>\nOutput too large to show.\n\nPreview (first 2KB):\n${text}`;
}
