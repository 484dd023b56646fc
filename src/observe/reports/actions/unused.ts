import { join } from 'node:path';
import { groupBy, sumBy } from '../../../base/collections.js';
import { absoluteFrom, isSamePath } from '../../../base/paths.js';
import { agentSetting } from '../../../loader/agents/main-agent.js';
import { preloadedSkills } from '../../../loader/agents/preloaded-skills.js';
import { agentFiles, registeredAgents } from '../../../loader/agents/registry.js';
import { type ContextEntry, totalTokens } from '../../../loader/context/entry.js';
import type { Definition } from '../../../loader/definitions.js';
import type { LaunchContext } from '../../../loader/launch-context.js';
import { pluginDefinitions } from '../../../loader/plugins/components.js';
import { type Plugin, splitPluginId } from '../../../loader/plugins/plugin.js';
import { asList, asObject, isString } from '../../../loader/settings/keys.js';
import { launchRecords } from '../../../loader/skills/inventory.js';
import { invocableSkills } from '../../../loader/skills/listing.js';
import { PIN } from '../../../predict/analysis/sections.js';
import type { SourceSummary } from '../../sessions/source-summary.js';
import { commandInRoot, settingsEdit } from './commands.js';
import type { Action, Evidence, UnusedSource } from './types.js';

/** A line of today's listings. */
type ListedEntry = ContextEntry & { name: string; path: string };

export interface UnusedListing extends UnusedSource {
  entries: ListedEntry[];
}

/** The ways in which a plugin can work without being invoked: the keys of its manifest, and its default files. */
const BACKGROUND_KEYS = ['hooks', 'mcpServers', 'lspServers', 'monitors', 'settings', 'channels', 'experimental'];
const BACKGROUND_FILES = ['hooks', '.mcp.json', '.lsp.json', 'monitors', 'bin', 'settings.json', 'themes'];

function isListing({ kind }: { kind: string }): boolean {
  return kind === 'skill-listing' || kind === 'agent-listing';
}

function kindOf({ kind }: { kind: string }): 'skill' | 'agent' {
  return kind.startsWith('skill') ? 'skill' : 'agent';
}

function keyOf(source: { kind: string; name?: string }): string {
  return `${kindOf(source)} ${source.name}`;
}

/** For each skill and agent that every session of the sample listed, the tokens that its line cost in them. */
function costsOfAlwaysListed({ sample }: Evidence): Map<string, number> {
  const lines = sample.flatMap(({ sources }) => Object.values(sources).filter(isListing));
  const costs = new Map<string, number>();
  for (const [key, inSessions] of groupBy(lines, keyOf)) {
    const cost = sumBy(inSessions, (line) => line.cost);
    if (inSessions.length === sample.length) costs.set(key, cost);
  }
  return costs;
}

function isUse(source: SourceSummary): boolean {
  return source.kind === 'skill' || source.kind === 'agent' || (isListing(source) && source.invocations > 0);
}

/** Returns a test for whether the record shows a use of a definition, or the set-up depends on it. */
function createUseTest({ root, loader, sample, sources }: Evidence): (entry: ListedEntry) => boolean {
  const { context } = loader;
  const uses = sources.filter(isUse);
  const skills = invocableSkills(context);
  const preloaded = registeredAgents(agentFiles(context)).flatMap((agent) => preloadedSkills(context, agent).entries);
  const neededAgents = [agentSetting(context)?.value, ...skills.map(({ data }) => data.agent)].filter(isString);
  const keys = new Set([...uses.map(keyOf), ...neededAgents.map((name) => keyOf({ kind: 'agent', name }))]);
  // The model can also read a skill's file instead of invoking it.
  const paths = new Set([
    ...[...uses, ...preloaded].map(({ path }) => path),
    ...[...new Set(sample.flatMap(({ touched }) => touched))].map((path) => absoluteFrom(root, path)),
  ]);
  // The record does not always name a skill that ran in a subagent.
  if (uses.some(({ kind, name }) => kind === 'skill' && name === undefined))
    for (const { path, data } of skills) if (data.context === 'fork') paths.add(path);
  return (entry) => {
    // A plugin's skill can be typed without the plugin's prefix.
    const shortName = entry.plugin ? entry.name.slice(entry.name.indexOf(':') + 1) : entry.name;
    return paths.has(entry.path) || keys.has(keyOf(entry)) || keys.has(keyOf({ ...entry, name: shortName }));
  };
}

function worksInBackground(context: LaunchContext, plugin: Plugin): boolean {
  const isDependency = context.plugins.some(({ manifest }) =>
    asList(manifest?.data.dependencies).some(
      (each) => (isString(each) ? splitPluginId(each) : asObject(each)).name === plugin.name,
    ),
  );
  return (
    isDependency ||
    BACKGROUND_KEYS.some((key) => (plugin.manifest?.data[key] ?? plugin.entry?.data[key]) !== undefined) ||
    BACKGROUND_FILES.some((name) => context.files.stat(join(plugin.root, name)) !== undefined) ||
    pluginDefinitions(context, 'output-styles', [plugin]).length > 0
  );
}

/** Finds the skills, agents and plugins that are listed today, were listed in every session of the sample, and were never used. */
export function findUnused(evidence: Evidence): UnusedListing[] {
  const alwaysListed = costsOfAlwaysListed(evidence);
  if (alwaysListed.size === 0) return [];
  const { loader, sources } = evidence;
  const { context } = loader;
  const isUsed = createUseTest(evidence);
  const isUnused = (entry: ListedEntry): boolean => alwaysListed.has(keyOf(entry)) && !isUsed(entry);
  const listed = loader
    .contextAtLaunch()
    .filter((entry): entry is ListedEntry => isListing(entry) && !!entry.name && !!entry.path);

  const own = listed
    .filter((entry) => !entry.plugin && isUnused(entry))
    .map((entry) => ({ kind: kindOf(entry), name: entry.name, path: entry.path, entries: [entry] }));
  const plugins = context.plugins.flatMap((plugin) => {
    const entries = listed.filter((entry) => entry.plugin === plugin.id);
    if (entries.length === 0 || !entries.every(isUnused) || worksInBackground(context, plugin)) return [];
    // A skill that only the user can invoke has no line in the listing.
    const unlisted = invocableSkills(context).filter((skill) => skill.plugin === plugin.id);
    const hasOtherUse =
      unlisted.some(({ name, path }) => isUsed({ kind: 'skill', name, path, plugin: plugin.id, tokens: 0 })) ||
      sources.some((each) => isUse(each) && (each.plugin === plugin.id || each.name?.startsWith(`${plugin.name}:`)));
    return hasOtherUse ? [] : [{ kind: 'plugin' as const, name: plugin.id, path: plugin.root, entries }];
  });
  return [...own, ...plugins]
    .map((each) => ({ ...each, tokens: totalTokens(each.entries) }))
    .sort((a, b) => b.tokens - a.tokens);
}

/** Whether a text tells the model to use a skill or agent. Hiding that one would break the instruction. */
function namesDefinition(text: string, name: string): boolean {
  if (!text.includes(name)) return false;
  const escaped = name.replace(/[^\p{L}\p{N}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  const before = '(?:[`"\'*]|(?<![\\w./])/|@(?:agent-)?|(?:skill|agent|command):? )';
  const after = '(?![\\w-])';
  return new RegExp(`${before}${escaped}${after}|(?<![\\w-])${escaped} (?:skill|(?:sub)?agent|command)`, 'u').test(
    text,
  );
}

function remedyFor(evidence: Evidence, { kind, name }: UnusedListing): Pick<Action, 'summary' | 'command' | 'edit'> {
  const { root, sample, loader } = evidence;
  const settings = join(root, '.claude', 'settings.local.json');
  const finding = `It was listed in all ${sample.length} sessions and never used.`;
  if (kind === 'skill')
    return {
      summary: `Hide the skill ${name} from the model in this project. ${finding} You can still type /${name}.`,
      ...settingsEdit(evidence, settings, { skillOverrides: { [name]: 'user-invocable-only' } }),
    };
  if (kind === 'agent')
    return {
      summary: `Switch off the agent ${name} in this project. ${finding}`,
      ...settingsEdit(evidence, settings, { permissions: { deny: [`Agent(${name})`] } }),
    };
  const summary = `Switch off the plugin ${name} in this project. Its skills and agents were listed in all ${sample.length} sessions and never used.`;
  const isInstalled = loader.context.plugins.some(({ id, origin }) => id === name && origin === 'marketplace');
  return isInstalled
    ? { summary, command: commandInRoot(evidence, ['claude', 'plugin', 'disable', name, '--scope', 'local']) }
    : { summary, ...settingsEdit(evidence, settings, { enabledPlugins: { [name]: false } }) };
}

/** Each action changes only the user's own settings for this project, because others may use what these sessions did not. */
export function actionsForUnused(evidence: Evidence, unused: UnusedListing[]): Action[] {
  if (unused.length === 0) return [];
  const { loader } = evidence;
  const { context } = loader;
  const costs = costsOfAlwaysListed(evidence);
  const unusedPaths = new Set(unused.flatMap(({ entries }) => entries.map(({ path }) => path)));
  const definitions: Definition[] = [...invocableSkills(context), ...registeredAgents(agentFiles(context))];
  const instructions = [
    ...[...loader.launch.nodes, ...loader.scan().waiting.map(({ node }) => node)].map(({ document }) => document.text),
    ...definitions.flatMap(({ path, body }) => (unusedPaths.has(path) ? [] : body)),
  ].join('\n');
  const mustStay = ({ name, path, scope }: ListedEntry): boolean =>
    scope === 'Managed' ||
    namesDefinition(instructions, name) ||
    definitions.some((each) => isSamePath(each.path, path) && PIN.test(each.source));
  const removable = unused.filter(({ entries }) => !entries.some(mustStay));
  // In a full listing, the room that one skill frees goes to the descriptions of others.
  const isListingFull = launchRecords(context).some(
    ({ status }) => status.state === 'name-only' && status.cause === 'budget',
  );
  return removable.map((each): Action => {
    const freed = each.entries.filter(({ kind }) => !isListingFull || kind === 'agent-listing');
    const remedy = remedyFor(evidence, each);
    const caveat = ' The skill listing is full, so the room goes to the descriptions of other skills.';
    return {
      kind: each.kind,
      path: each.path,
      ...remedy,
      summary: remedy.summary + (freed.length < each.entries.length ? caveat : ''),
      saves: totalTokens(freed),
      cost: sumBy(freed, (entry) => costs.get(keyOf(entry)) ?? 0),
    };
  });
}
