import { groupBy } from '../../base/collections.js';
import { estimateTokens } from '../../base/tokens/estimate.js';
import type { SourceKind } from '../../loader/context/source-kinds.js';
import { withoutCutNotice } from '../../loader/text/notices.js';
import { spoolAndJournal } from './control-journal.js';
import type { HookCall } from './hook-call.js';
import { nonEmptyString } from './hook-event.js';
import type { GatedText, ObservationItem, ObservationOf } from './observation.js';
import { mayHoldCredentials } from './privacy/credentials.js';
import { randomId } from './spool/writer.js';
import { storedTextsOfRewrite, TextCollector } from './texts.js';
import { textOfReadResult } from './transcripts/record.js';

// Records the texts that briefed kept from the model. Some versions of Claude Code write such a text to the transcript
// as if it had been sent, so these records also correct the transcript. Each must be written before the request is made.

/** How Claude Code was about to send a text. `definition` is any text other than an instruction file. */
export type RewriteOccasion = 'launch' | 'on-demand' | 'mention' | 'restore' | 'change-note' | 'definition';

/** One file, one entry of a listing, or one other text that the gate replaced or withheld. */
export interface Rewrite {
  occasion: RewriteOccasion;
  /** Only for the occasion `definition`. */
  kind?: SourceKind;
  /** The name of the skill, agent, style, server or setting, or the event of a hook. */
  name?: string;
  path?: string;
  scope?: string;
  verdict: string;
  /** The text that Claude Code was about to send, with or without its header. For a setting, only the value. */
  offered: string;
  /** The text that took its place, in the same form. Absent when it was withheld. */
  sent?: string;
  /** For a setting: the whole reminder that was sent. */
  reminder?: string;
}

const TEXTS_PER_RECORD = 200;
const MAX_NAME_LENGTH = 256;
const FILE_HEADER = /^(?:\S+ hook additional context: )?Contents of [^\n]+:\n\n/;
const READ_HEADER = /^Called the Read tool with the following input: /;
const NOTE_HEADER = /^Note: [\s\S]*?\(shown with line numbers\):\n/;
const HEADERS: Partial<Record<SourceKind, RegExp>> = {
  'output-style': /^# Output Style: .*\n/,
  'hook-output': /^\S+ hook (?:success|additional context|blocking error from command|stopped continuation): /,
};

/** Reduces a text to the part that is hashed when a transcript is read, so that the two hashes can be compared. */
function withoutHeader(text: string, { occasion, kind }: Pick<Rewrite, 'occasion' | 'kind'>): string {
  if (occasion === 'definition') return text.replace((kind && HEADERS[kind]) ?? '', '');
  if (occasion === 'change-note') return text.replace(NOTE_HEADER, '');
  if (occasion === 'launch') return text;
  return READ_HEADER.test(text) ? textOfReadResult(text) : withoutCutNotice(text.replace(FILE_HEADER, ''));
}

function describeRewrite(rewrite: Rewrite, texts: Record<string, string>): GatedText {
  const { occasion, path = '', name, scope, verdict, reminder } = rewrite;
  const fileKind = occasion === 'change-note' ? occasion : 'file';
  const sent = rewrite.sent === undefined ? undefined : withoutHeader(rewrite.sent, rewrite).trim();
  const hashed = new TextCollector();
  const whole = reminder ?? sent ?? '';
  const described: GatedText = {
    path,
    verdict,
    kind: occasion === 'definition' ? (rewrite.kind ?? 'unknown') : fileKind,
    name: name?.slice(0, MAX_NAME_LENGTH),
    scope,
    offeredSha256: hashed.addDelivered(withoutHeader(rewrite.offered, rewrite)),
    sentSha256: sent === undefined ? undefined : hashed.addDelivered(sent),
    reminderSha256: reminder === undefined ? undefined : hashed.addDelivered(reminder),
  };
  if (sent !== undefined) {
    const bytes = Buffer.byteLength(whole);
    described.sentSize = { bytes, tokens: estimateTokens(whole, 'v47'), tokensV3: estimateTokens(whole, 'v3') };
  }
  if (occasion === 'change-note' && mayHoldCredentials(path, sent ?? '')) return described;
  for (const sha256 of storedTextsOfRewrite(described)) texts[sha256] = hashed.byHash[sha256] as string;
  return described;
}

function commonFields({ session, agent, via, payload }: HookCall) {
  return { session, agent, at: new Date().toISOString(), via, promptId: nonEmptyString(payload.prompt_id) };
}

/**
 * Records texts that the gate replaced or withheld in the context of `call.agent`. Call it each time that Claude Code
 * offers such a text, even if the same text has been recorded before.
 */
export function recordRewrites(call: HookCall, rewrites: Rewrite[]): void {
  const actionOf = ({ sent }: Rewrite) => (sent === undefined ? 'withheld' : 'replaced');
  const items: ObservationItem[] = [];
  for (const group of groupBy(rewrites, (each) => `${actionOf(each)} ${each.occasion}`).values()) {
    const first = group[0] as Rewrite;
    const facts = { kind: 'gate', ...commonFields(call), action: actionOf(first), occasion: first.occasion } as const;
    for (let from = 0; from < group.length; from += TEXTS_PER_RECORD) {
      const texts: Record<string, string> = {};
      const files = group.slice(from, from + TEXTS_PER_RECORD).map((each) => describeRewrite(each, texts));
      items.push({ id: `${call.session}:gate:${randomId()}`, observation: { ...facts, files }, texts });
    }
  }
  spoolAndJournal(call, items);
}

function recordOmission(
  call: HookCall,
  facts: Pick<ObservationOf<'omission'>, 'cause' | 'occasion' | 'omitted' | 'budget'>,
): void {
  const observation = { kind: 'omission', ...commonFields(call), ...facts } as const;
  if (facts.omitted.length > 0) spoolAndJournal(call, [{ id: `${call.session}:omission:${randomId()}`, observation }]);
}

/** Records that keep stopped Claude Code from sending a file that `call.agent` already has. */
export function recordSuppressedCopy(call: HookCall, path: string, offered: string): void {
  const occasion = READ_HEADER.test(offered) ? 'restore' : 'on-demand';
  const text = withoutHeader(offered, { occasion });
  const omitted = [{ path, sha256: new TextCollector().addDelivered(text), tokens: estimateTokens(text, 'v47') }];
  recordOmission(call, { cause: 'duplicate', occasion, omitted });
}

/** Records the files that keep would have sent to `call.agent`, had they fitted into its budget of tokens. */
export function recordLeftOut(
  call: HookCall,
  occasion: 'compaction' | 'change' | 'subagent',
  files: { path: string; tokens: number }[],
  budget: number,
): void {
  const omitted = files.map(({ path, tokens }) => ({ path, tokens }));
  recordOmission(call, { cause: 'budget', occasion, omitted, budget });
}
