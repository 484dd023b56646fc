import { uniqueBy } from '../../../../base/collections.js';
import { orUndefined } from '../../../../base/or-undefined.js';
import { attributionText, languageText } from '../../../../loader/setting-texts/text.js';
import { BUILT_IN_STYLES, styleName, styleText } from '../../../../loader/styles/text.js';
import { DEFAULT_ATTRIBUTION } from '../../../../observe/sessions/transcripts/context/settings.js';
import { precedenceOf } from '../../../approval/definitions/precedence.js';
import { settingText } from '../../../approval/definitions/settings.js';
import { splitDefinition } from '../../../approval/definitions/texts.js';
import { isApprovedPrompt, renderAgentBody } from './agents.js';
import type { Supplier, Suppliers } from './suppliers.js';

// The output style, and the settings whose values are sent. Each function returns null for a text that is withheld.

const STYLE_HEADING = /^# Output Style: (.*)\n?/;
const STYLE_REMINDER = /^(.*) output style is active\. /;
const LANGUAGE_VALUE = /^# Language\nAlways respond in (.*?)\. Use \1 for all/s;
/** Claude Code's own commit line also names the model, which a mod cannot know when a setting has replaced it. */
const USUAL_ATTRIBUTION = {
  commit: 'Co-Authored-By: Claude <noreply@anthropic.com>',
  pr: '🤖 Generated with [Claude Code](https://claude.com/claude-code)',
};

function isBuiltInStyle(suppliers: Suppliers, name: string): boolean {
  const hasFile = suppliers.named('output-style', name).length > 0;
  return BUILT_IN_STYLES.has(name) && !hasFile && suppliers.areFoldersUnchanged('output-style');
}

function approvedStyle(suppliers: Suppliers, name: string): { file?: Supplier; name?: string; body?: string } {
  const [file] = suppliers.namedOrSigned('output-style', name);
  const [source] = file ? suppliers.approvedSources(file) : [];
  if (!file || source === undefined) return { file };
  const prefix = file.pluginName ? `${file.pluginName}:` : '';
  const approvedName = prefix + styleName(file.path, splitDefinition(source).data);
  return { file, name: approvedName, body: renderAgentBody(suppliers, file, source) };
}

export function enforceStyle(suppliers: Suppliers, text: string): string | null {
  const [heading = '', name = ''] = STYLE_HEADING.exec(text) ?? [];
  if (isBuiltInStyle(suppliers, name)) return text;
  const style = approvedStyle(suppliers, name);
  const isApproved = (file: Supplier): boolean => isApprovedPrompt(suppliers, file, name, text.slice(heading.length));
  if (style.name === name && suppliers.namedOrSigned('output-style', name).some(isApproved)) return text;
  const sent = style.name === undefined ? undefined : styleText(style.name, style.body ?? '');
  suppliers.report({ kind: 'output-style', name, offered: text, sent }, style.file);
  return sent ?? null;
}

/** The reminder has only the style's name. */
export function enforceStyleReminder(suppliers: Suppliers, text: string): string | null {
  const [, name = ''] = STYLE_REMINDER.exec(text) ?? [];
  if (BUILT_IN_STYLES.has(name)) return text;
  const approvedName = approvedStyle(suppliers, name).name;
  return approvedName === undefined ? null : approvedName + text.slice(name.length);
}

/** The values that a setting may have, starting with the one that Claude Code would use, and the file to report. */
function approvedValues(suppliers: Suppliers, key: string): { values: string[]; file?: Supplier } {
  const all = [...suppliers.files.filter(({ kind }) => kind === 'settings'), ...suppliers.signed('setting')];
  const files = uniqueBy(all, ({ path }) => path).sort(
    (a, b) => precedenceOf('setting', a) - precedenceOf('setting', b),
  );
  const valuesOf = (file: Supplier): string[] =>
    [...suppliers.approvedSources(file)].flatMap(
      (source) =>
        settingText(
          orUndefined(() => JSON.parse(source)),
          key,
        ) ?? [],
    );
  const file = files.find(({ names }) => names?.includes(key)) ?? files.find((each) => valuesOf(each).length > 0);
  return { values: files.flatMap(valuesOf), file };
}

export function enforceLanguage(suppliers: Suppliers, text: string): string | null {
  const { values, file } = approvedValues(suppliers, 'language');
  if (values.some((value) => languageText(value) === text)) return text;
  const offered = LANGUAGE_VALUE.exec(text)?.[1] ?? text;
  // Another version of Claude Code may word the rest differently, which needs no approval.
  const hasApprovedValue = file && suppliers.isTrusted(file) && values[0] && text.includes(values[0]);
  if (hasApprovedValue && offered === text) return text;
  const sent = values[0] || undefined;
  const reminder = sent && languageText(sent);
  suppliers.report({ kind: 'setting', name: 'language', offered, sent, reminder }, file);
  return reminder ?? null;
}

/** @param isSet Whether any of the settings that Claude Code holds has the key. If none has, the text is its own. */
export function enforceAttribution(suppliers: Suppliers, kind: 'commit' | 'pr', text: string, isSet: boolean): string {
  const name = `attribution.${kind}`;
  const { values, file } = approvedValues(suppliers, name);
  if (values.some((value) => value === text || attributionText(value) === text)) return text;
  if (DEFAULT_ATTRIBUTION[kind].test(text) || (!isSet && !file && suppliers.areFoldersUnchanged('settings')))
    return text;
  suppliers.report({ kind: 'setting', name, offered: text, sent: values[0] }, file);
  return values[0] ?? USUAL_ATTRIBUTION[kind];
}
