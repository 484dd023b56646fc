import { join } from 'node:path';
import { createScanner, findNodeAtLocation, getNodeValue, type Node, parseTree } from 'jsonc-parser';
import { configuredMemoryFolder } from '../../loader/auto-memory.js';
import { mcpServers } from '../../loader/plugins/mcp-servers.js';
import { HOOK_EVENTS } from '../../loader/settings/hook-events.js';
import { asList, asObject } from '../../loader/settings/keys.js';
import { lineOfJsonKey, type SettingsFile } from '../../loader/settings/read.js';
import { AGENTS_PLUGIN_IDS } from '../../loader/settings/switches.js';
import { lineAt } from '../../loader/text/lines.js';
import { byteOrderMarkOf } from '../analysis/lines.js';
import type { FindingFacts } from '../facts.js';
import type { Problem } from '../finding.js';
import type { Project } from '../project.js';

type KeyCause = Extract<FindingFacts['settings-ignored'], { key: string }>['cause'];
type IgnoredKey = [keyPath: string[], cause: KeyCause, explanation: string, remedy: string];

/** The keys that affect loading, with what people write for each, in lower case and without punctuation. */
const MISSPELLINGS = Object.entries({
  claudeMdExcludes: /^(?:claudemds?(?:excludes?|exclusions?|ignores?)|(?:excluded?|ignored?)claudemds?(?:files)?)$/,
  autoMemoryEnabled: /^(?:automemory(?:enableds?)?|enableautomemory)$/,
  autoMemoryDirectory: /^automemory(?:directorys?|dir|path)$/,
});
const MANAGED_ONLY_KEYS = [
  'allowManagedHooksOnly',
  'allowManagedPermissionRulesOnly',
  'allowManagedMcpServersOnly',
  'strictPluginOnlyCustomization',
  'strictKnownMarketplaces',
  'blockedMarketplaces',
  'managedMcpServers',
];
/** Keys that people write at the top level for a list of `permissions`. */
const PERMISSION_LISTS = new Map([
  ['deny', 'deny'],
  ['disallowedTools', 'deny'],
]);
const MISNAMED_SETTINGS = /^settings?(?:[._-]local)?\.(?:json[c5]?|ya?ml|json\.txt)$/i;
const MAX_PARSED_LENGTH = 100_000;

function withoutTrailingCommas(text: string): string {
  const scanner = createScanner(text, true);
  const commas: number[] = [];
  let previous = -1;
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const offset = scanner.getTokenOffset();
    if (text[previous] === ',' && /[\]}]/.test(text.charAt(offset))) commas.push(previous);
    previous = offset;
  }
  return commas.reduceRight((rest, comma) => rest.slice(0, comma) + rest.slice(comma + 1), text);
}

/** Removes trailing commas, or turns a single exclude pattern into a list. */
function repairedText({ text, error }: SettingsFile): string | undefined {
  if (error?.isTrailingComma) return withoutTrailingCommas(text);
  const tree = error?.key === 'claudeMdExcludes' && text.length < MAX_PARSED_LENGTH && parseTree(text);
  const value = tree ? findNodeAtLocation(tree, ['claudeMdExcludes']) : undefined;
  if (value?.type !== 'string') return undefined;
  const end = value.offset + value.length;
  return `${text.slice(0, value.offset)}[${text.slice(value.offset, end)}]${text.slice(end)}`;
}

/** Keys that Claude Code reads only from another file, or only inside another key. */
function* misplacedKeys({ context }: Project, file: SettingsFile): Iterable<IgnoredKey> {
  const data = asObject(file.data);
  for (const key of MANAGED_ONLY_KEYS.filter((each) => data[each]))
    yield [
      [key],
      'wrong-file',
      'it counts only in managed settings',
      'Move it to managed-settings.json, or remove it.',
    ];
  const isConfigured = (name: string): boolean => mcpServers(context).some((server) => server.name === name);
  if (!Object.keys(asObject(data.mcpServers)).every(isConfigured)) {
    const remedy =
      file.layer === 'user' ? 'Add the servers with "claude mcp add --scope user".' : 'Move the servers to .mcp.json.';
    yield [['mcpServers'], 'wrong-file', 'Claude Code takes no MCP servers from a settings file', remedy];
  }
  for (const event of HOOK_EVENTS.filter((each) => asList(data[each]).length > 0))
    yield [[event], 'not-nested', 'it is outside "hooks"', 'Move it into "hooks".'];
  for (const [key, list] of PERMISSION_LISTS) {
    const inForce = asList(asObject(data.permissions)[list]);
    if (asList(data[key]).some((rule) => !inForce.includes(rule)))
      yield [[key], 'not-nested', 'it is outside "permissions"', `Move its rules to "${list}" in "permissions".`];
  }
}

function* ignoredKeys({ context }: Project, { data, layer }: SettingsFile): Iterable<IgnoredKey> {
  if (data.claudeMd !== undefined)
    yield [['claudeMd'], 'wrong-file', 'it counts only in managed settings', 'Put the text in a CLAUDE.md.'];
  if (layer !== 'user' && AGENTS_PLUGIN_IDS.some((id) => data.pluginConfigs?.[id]?.options?.instructionFiles)) {
    const explanation = 'instructionFiles counts only in user and managed settings';
    yield [['pluginConfigs'], 'wrong-file', explanation, 'Import AGENTS.md from CLAUDE.md instead.'];
  }
  if (data.autoMemoryDirectory !== undefined && !configuredMemoryFolder(data.autoMemoryDirectory, context.home))
    yield [['autoMemoryDirectory'], 'invalid-path', 'it must be absolute or start with ~/', 'Correct the path.'];
  for (const [outer, value] of Object.entries(data)) {
    if (!value || typeof value !== 'object') continue;
    for (const [key] of MISSPELLINGS.filter(([key]) => Object.hasOwn(value, key)))
      yield [[outer, key], 'nested', `it is inside "${outer}"`, 'Move it to the top level.'];
  }
  for (const key of Object.keys(data)) {
    const [intended] = MISSPELLINGS.find(([, pattern]) => pattern.test(key.toLowerCase().replace(/[^a-z]/g, ''))) ?? [];
    if (intended && intended !== key) yield [[key], 'misspelt', 'Claude Code has no such key', `Write "${intended}".`];
    if (key.startsWith('CLAUDE_CODE_')) yield [[key], 'variable', 'it is a variable, not a key', 'Move it into "env".'];
  }
}

/** JSON keeps only the last of two equal keys. */
function* repeatedKeys({ path, text, error }: SettingsFile): Iterable<Problem> {
  const properties = !error && text.length < MAX_PARSED_LENGTH ? (parseTree(text)?.children ?? []) : [];
  const last = new Map(properties.map((property) => [property.children?.[0]?.value, property]));
  const valueIn = ({ children }: Node): string => JSON.stringify(children?.[1] && getNodeValue(children[1]));
  for (const property of properties) {
    const key = String(property.children?.[0]?.value);
    // JSON has no comments, so people repeat keys such as "//" and "_comment".
    if (!/^[a-z]/.test(key) || key === 'comment' || valueIn(property) === valueIn(last.get(key) ?? property)) continue;
    yield {
      code: 'settings-ignored',
      facts: { cause: 'repeated', key },
      path,
      line: lineAt(text, property.offset),
      subject: `${key} twice`,
      message: `This "${key}" has no effect: the key is given again, and only the last counts.`,
      remedy: 'Merge the two.',
    };
  }
}

export function* settingsIgnored(project: Project): Iterable<Problem> {
  const { settings, files, cwd } = project.context;
  for (const file of settings.filter(({ layer }) => layer !== 'managed')) {
    const { path, error } = file;
    for (const [keyPath, cause, explanation, remedy] of [
      ...ignoredKeys(project, file),
      ...misplacedKeys(project, file),
    ]) {
      const key = keyPath.at(-1) ?? '';
      const line = lineOfJsonKey(file.text, keyPath);
      const message = `"${key}" has no effect: ${explanation}.`;
      yield { code: 'settings-ignored', facts: { cause, key }, path, line, subject: key, message, remedy };
    }
    yield* repeatedKeys(file);
    if (!error) continue;
    const repaired = repairedText(file);
    yield {
      code: 'settings-ignored',
      facts: { cause: error.isSyntaxError ? 'invalid-json' : 'invalid-value' },
      path,
      line: error.line,
      message: `Claude Code ignores this whole file, its permissions and hooks included: ${error.message}.`,
      remedy: error.isSyntaxError ? 'Make it strict JSON.' : 'Correct that value.',
      fix: repaired ? { change: { path, text: byteOrderMarkOf(project.read(path)) + repaired } } : undefined,
    };
  }
  const names = files.list(join(cwd, '.claude')).map(({ name }) => name);
  for (const name of names.filter((each) => MISNAMED_SETTINGS.test(each))) {
    const intended = /local/i.test(name) ? 'settings.local.json' : 'settings.json';
    if (names.includes(intended)) continue;
    yield {
      code: 'settings-ignored',
      facts: { cause: 'wrong-name' },
      path: join(cwd, '.claude', name),
      message: files.isFile(join(cwd, '.claude', intended))
        ? 'Claude Code reads it here, where letter case is ignored, but not on a system such as Linux.'
        : 'Claude Code does not look for this name.',
      remedy: `Rename it to ${intended}, and make it strict JSON.`,
    };
  }
}
