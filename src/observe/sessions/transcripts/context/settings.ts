import { nonEmptyString } from '../../hook-event.js';
import { asFields, type RecordFields, sentBody } from '../record.js';
import type { FoundText } from './types.js';

export const DEFAULT_ATTRIBUTION = {
  commit: /^Co-Authored-By: Claude(?: [A-Z][a-z]+ [\d.]+)?(?: \(1M context\))? <noreply@anthropic\.com>$/,
  pr: /^🤖 Generated with \[Claude Code\]\(https:\/\/claude\.com\/claude-code\)$/,
};

export function findOutputStyle({ style }: RecordFields, record: RecordFields): FoundText[] {
  const sentAs = sentBody(record);
  const text = sentAs.replace(/^# Output Style: .*\n/, '');
  return [{ kind: 'output-style', name: nonEmptyString(asFields(style).name), text, sentAs }];
}

export function findLanguage({ language }: RecordFields, record: RecordFields): FoundText[] {
  const sentAs = sentBody(record);
  const text = record.textRewritten ? sentAs : String(language ?? '');
  return sentAs ? [{ kind: 'setting', name: 'language', text, sentAs }] : [];
}

/** Claude Code always sends this reminder, so only a value other than its default comes from the set-up. */
export function findAttribution(attachment: RecordFields, record: RecordFields): FoundText[] {
  const sent = sentBody(record);
  if (record.textRewritten) return [{ kind: 'setting', name: 'attribution', text: sent }];
  return Object.entries(DEFAULT_ATTRIBUTION).flatMap(([key, isDefault]): FoundText[] => {
    const text = nonEmptyString(attachment[key]);
    return text && sent && !isDefault.test(text) ? [{ kind: 'setting', name: `attribution.${key}`, text }] : [];
  });
}
