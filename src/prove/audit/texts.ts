import { createPatch, OMIT_HEADERS } from 'diff';
import { isWindowsPath } from '../../base/paths.js';
import { ON_DEMAND_FILE_LIMITS } from '../../loader/limits.js';
import { parseDocument } from '../../loader/text/document.js';
import { revealAllInvisible } from '../../loader/text/hidden.js';
import { behavioursOf } from '../../loader/versions.js';
import { changeNoteDifferences } from '../../observe/sessions/change-note.js';
import type { ManifestFile } from '../approval/format.js';
import type { JudgedFile } from '../approval/judge.js';
import { isRenderingOf } from '../approval/renderings.js';
import { cached } from './cache.js';
import { type DefinitionText, isFromApprovedDefinition, possibleTextsOf } from './definition-texts.js';
import { findTextInfo, redactedTextOf } from './recorded-texts.js';
import type { AuditEvidence } from './types.js';

const MAX_DIFF_CHARACTERS = 20_000;
/** A diff with more changed lines takes seconds. A time limit instead would make two audits differ. */
const MAX_EDITS = 2000;

/** Claude Code truncates a text at the end of a line, which can be well before the limit. */
const MIN_CUT_CHARACTERS = Math.min(...ON_DEMAND_FILE_LIMITS) / 2;
const ESCAPED_BY_CLAUDE_CODE =
  /&lt;\s*(?:\/\s*)?system-reminder|\[text of this file, not a heading from Claude Code\]/i;

export type ComparedFile = JudgedFile & { raw?: true; sent?: DefinitionText };

function formatDiff(diff: string): string {
  const text = revealAllInvisible(diff);
  if (text.length <= MAX_DIFF_CHARACTERS) return text;
  return `${text.slice(0, MAX_DIFF_CHARACTERS).toWellFormed()}\n… cut: ${text.length - MAX_DIFF_CHARACTERS} more characters`;
}

export function diffTexts(before: string, after: string): string {
  const withNewline = (text: string): string => text.replace(/\n?$/, '\n');
  const options = { context: 2, maxEditLength: MAX_EDITS, headerOptions: OMIT_HEADERS };
  const patch = createPatch('', withNewline(before), withNewline(after), undefined, undefined, options);
  return formatDiff(patch?.replace(/\n$/, '') ?? `@@ rewritten @@\n${after.replace(/^/gm, '+')}`);
}

/** Whether the delivered text was made from the approved source. False if the record cannot show that. */
export function comesFromApprovedSource(entry: ManifestFile, file: ComparedFile, evidence: AuditEvidence): boolean {
  const { path, scope, reason, sha256 = '', sourceSha256, sent } = file;
  if (sent) return isFromApprovedDefinition(entry, { ...file, sent }, evidence) === true;
  const source = evidence.textOf(entry.sha256);
  if (reason === 'change-note') {
    const note = evidence.textOf(sha256);
    if (note !== undefined && source !== undefined) return changeNoteDifferences(note, source).length === 0;
    return findTextInfo(evidence, sha256).some((info) => info.source === entry.sha256);
  }
  if (source !== undefined)
    return cached(`renders ${entry.sha256} ${sha256} ${path}`, () => isRenderingOf(source, path, sha256));
  // The hook saw the approved source. Its redacted copy is enough if no redacted value was in the delivered part.
  const copy = sourceSha256 === entry.sha256 ? redactedTextOf(evidence, entry.sha256) : undefined;
  if (copy !== undefined && isRenderingOf(copy, path, sha256)) return true;
  // Any sender can claim a rendering, so that claim counts only for personal files.
  const isPersonal = scope === 'User' || scope === 'Local' || /^~?\//.test(entry.path) || isWindowsPath(entry.path);
  if (scope === 'Managed' || !isPersonal) return false;
  return findTextInfo(evidence, entry.sha256).some(({ renderings }) => renderings?.includes(sha256));
}

/**
 * Whether an unusual delivered text could still come from an approved source that was not recorded. Claude Code may
 * have truncated the source, escaped it, marked a heading in it, or restored it with its frontmatter.
 */
export function lacksTextToCompare(entry: ManifestFile, file: ComparedFile, evidence: AuditEvidence): boolean {
  const { sha256, sourceSha256, raw, reason, sent } = file;
  const { textOf } = evidence;
  if (sent) return isFromApprovedDefinition(entry, { ...file, sent }, evidence) === undefined;
  if (reason === 'change-note') {
    // A change note is compared line by line, so both texts are needed, unless the sender has compared them.
    if (findTextInfo(evidence, sha256 ?? '').some(({ source }) => source)) return false;
    return textOf(sha256 ?? '') === undefined || textOf(entry.sha256) === undefined;
  }
  if (findTextInfo(evidence, entry.sha256).some(({ renderings }) => renderings)) return false;
  if (sourceSha256 !== undefined || sha256 === undefined || textOf(entry.sha256) !== undefined) return false;
  const text = textOf(sha256) ?? '';
  return raw === true || text.length >= MIN_CUT_CHARACTERS || ESCAPED_BY_CLAUDE_CODE.test(text);
}

/** Compares the delivered texts if they differ, and otherwise the sources. Undefined if a text was not recorded. */
export function diffAgainstApproved(
  entry: ManifestFile,
  file: ComparedFile,
  evidence: AuditEvidence,
): string | undefined {
  const { sha256, sourceSha256, raw, reason, sent } = file;
  const deliveryDiffers =
    sha256 !== undefined && sha256 !== entry.text && !comesFromApprovedSource(entry, file, evidence);
  const changed = deliveryDiffers ? sha256 : sourceSha256;
  const source = redactedTextOf(evidence, entry.sha256);
  const after = changed && redactedTextOf(evidence, changed);
  if (after === undefined) return undefined;
  if (source === undefined) {
    // An earlier session may have recorded the approved text, as it was delivered then.
    const usual =
      deliveryDiffers && reason !== 'change-note' && entry.text ? redactedTextOf(evidence, entry.text) : undefined;
    return usual && cached(`diff ${entry.text} ${changed}`, () => diffTexts(usual, after));
  }
  if (sent) {
    const [usual = ''] = possibleTextsOf(entry, source, { ...file, sent });
    return cached(`diff ${entry.sha256} ${changed} ${sent.kind}`, () => diffTexts(usual.trim(), after));
  }
  if (reason === 'change-note') return formatDiff(changeNoteDifferences(after, source).join('\n'));
  return cached(`diff ${entry.sha256} ${changed} ${deliveryDiffers} ${raw}`, () => {
    if (!deliveryDiffers) return diffTexts(source, after);
    const before = raw ? source : parseDocument(source, behavioursOf()).text;
    return diffTexts(before.trim(), after);
  });
}
