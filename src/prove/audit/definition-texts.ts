import type { SourceKind } from '../../loader/context/source-kinds.js';
import { behavioursOf } from '../../loader/versions.js';
import { TEXT_SETTINGS } from '../approval/definitions/settings.js';
import { POSSIBLE_TEXTS, possibleNames, splitDefinition } from '../approval/definitions/texts.js';
import type { ManifestFile } from '../approval/format.js';
import { textHash } from '../approval/renderings.js';
import type { ComparedInvocation } from '../inventory/compare-invocations.js';
import { cached } from './cache.js';
import { redactedTextOf } from './recorded-texts.js';
import type { AuditEvidence } from './types.js';

/** A text that a definition supplied, as opposed to the whole file. */
export interface DefinitionText {
  kind: SourceKind;
  name: string;
  client?: string;
  invocation?: ComparedInvocation;
  /** The hash of the file on disk, if it has been unchanged since before the text was sent. */
  sourceInPlace?: string;
  /** True if the gate made the text from the signed source, in place of the file on disk. */
  replaced?: true;
}

interface SentDefinition {
  path: string;
  sha256?: string;
  sent: DefinitionText;
}

/** The audit knows the value of a variable only if it is a folder above the file, and the path is not abbreviated. */
const FOLDER_VARIABLE = /\$\{CLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)\}/;
const OTHER_VARIABLE = /\$\{(?:CLAUDE_PLUGIN_DATA|user_config\.)/;

export function namesOfApproved(entry: ManifestFile, evidence: AuditEvidence): string[] {
  const source = redactedTextOf(evidence, entry.sha256);
  if (entry.kind === 'settings') return TEXT_SETTINGS.filter((key) => source?.includes(`"${key.split('.').at(-1)}":`));
  if (source === undefined) return possibleNames({ ...entry, source: '' });
  return cached(`names ${entry.sha256} ${entry.plugin} ${entry.path}`, () => possibleNames({ ...entry, source }));
}

/** The texts that the approved source can be sent as, starting with the usual one. */
export function possibleTextsOf(entry: ManifestFile, source: string, { path, sent }: SentDefinition): Iterable<string> {
  const occasion = { name: sent.name, path, claudeCode: behavioursOf(sent.client) };
  return POSSIBLE_TEXTS[sent.kind]?.({ ...entry, source }, occasion) ?? [];
}

function compareWithSource(entry: ManifestFile, source: string, file: SentDefinition): boolean | undefined {
  const { path, sha256, sent } = file;
  if (sent.kind === 'skill') {
    const body = cached(`body ${entry.sha256}`, () => textHash(splitDefinition(source).body));
    if (sent.invocation?.matches.includes(body)) return true;
    return sent.invocation?.differs.includes(body) ? false : undefined;
  }
  const isPossible = cached(`sent ${entry.sha256} ${sha256} ${sent.name} ${sent.client} ${path}`, () => {
    for (const text of possibleTextsOf(entry, source, file)) if (textHash(text) === sha256) return true;
    return false;
  });
  const hasUnknownValue = OTHER_VARIABLE.test(source) || (path.startsWith('~') && FOLDER_VARIABLE.test(source));
  const isPrompt = sent.kind === 'agent' || sent.kind === 'output-style';
  return !isPossible && entry.plugin && isPrompt && hasUnknownValue ? undefined : isPossible;
}

/** Whether a text was made from the approved source. Undefined if the record cannot show that. */
export function isFromApprovedDefinition(
  entry: ManifestFile,
  file: SentDefinition,
  evidence: AuditEvidence,
): boolean | undefined {
  const { sourceInPlace } = file.sent;
  const source = redactedTextOf(evidence, entry.sha256);
  const byText = source === undefined ? undefined : compareWithSource(entry, source, file);
  // The ledger has no skill's text, and the inventory may not have had the signed source to compare it with.
  if (file.sent.replaced && file.sent.kind === 'skill') return true;
  if (file.sent.replaced) return byText;
  return byText ?? (sourceInPlace === undefined ? undefined : sourceInPlace === (entry.steering ?? entry.sha256));
}
