import { basename, dirname, join, relative, sep } from 'node:path';
import { isInside } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import type { SourceKind } from '../context/source-kinds.js';
import { SKILL_MD_IN_ANY_CASE } from '../definitions.js';
import type { LaunchContext } from '../launch-context.js';
import type { SourceAnswer, SourceExplainer, SourceState, WhyQuestion } from '../why/source-answer.js';
import { COMPONENT_KEYS, type ComponentKind, pluginDefinitions, readsDefaultFolder } from './components.js';
import { pluginFolderOf } from './locate.js';
import { MANIFEST_PATH } from './manifest.js';
import { whyNotLoaded } from './notes.js';
import { isSkipped, type Plugin, type PluginSkipCause, type SkippedPlugin } from './plugin.js';

const STATE_OF_CAUSE: Record<PluginSkipCause, SourceState> = {
  disabled: 'off',
  'not-enabled': 'off',
  blocked: 'off',
  mode: 'off',
  untrusted: 'off',
  hidden: 'hidden',
  'not-installed': 'not-registered',
  'unknown-marketplace': 'not-registered',
  invalid: 'not-registered',
  dependency: 'not-registered',
  archive: 'run-time',
};

/** What each name at the top of a plugin supplies. The empty name is the plugin's folder itself. */
const KIND_OF_NAME = new Map<string, SourceKind>([
  ['', 'skill-listing'],
  ['.claude-plugin', 'skill-listing'],
  ['SKILL.md', 'skill-listing'],
  ['skills', 'skill-listing'],
  ['commands', 'skill-listing'],
  ['workflows', 'skill-listing'],
  ['agents', 'agent-listing'],
  ['output-styles', 'output-style'],
  ['hooks', 'hook-output'],
  ['.mcp.json', 'mcp-instructions'],
  ['settings.json', 'setting'],
]);

const COMPONENT_KINDS = Object.keys(COMPONENT_KEYS) as ComponentKind[];

export function skippedPluginAnswer(plugin: SkippedPlugin, { show }: WhyQuestion, kind: SourceKind): SourceAnswer {
  const { cause, remedy, by, line } = plugin.problem;
  const place = by ? ` See ${show(by)}${line ? `:${line}` : ''}.` : '';
  const explanation = whyNotLoaded(plugin) + place;
  return { kind, plugin: plugin.id, state: STATE_OF_CAUSE[cause], explanation, remedy, by, entries: [] };
}

/** Everything that a plugin adds to the first request. */
export function loadedPluginAnswer(
  { id, root, enabledBy, origin }: Plugin,
  { loader, show }: WhyQuestion,
): SourceAnswer {
  const entries = loader.contextAtLaunch().filter(({ plugin }) => plugin === id);
  const unlisted = origin === 'flag' ? 'it is given at launch' : 'it is in a skills folder';
  const explanation = `The plugin ${id} loads from ${show(root)}, because ${enabledBy ? `${show(enabledBy)} enables it` : unlisted}.`;
  const state = entries.some(({ tokens }) => tokens) ? 'sent' : entries.length > 0 ? 'run-time' : 'on-request';
  return { kind: entries[0]?.kind ?? 'skill-listing', plugin: id, state, explanation, by: enabledBy, entries };
}

function instructionKindOf(names: string[]): SourceKind | undefined {
  const [top] = names;
  if (top === 'CLAUDE.md' || top === 'AGENTS.md') return top === 'CLAUDE.md' ? 'claude-md' : 'agents-md';
  return top === 'rules' && (names.length === 1 || names.at(-1)?.endsWith('.md')) ? 'rule' : undefined;
}

/** A plugin's instruction file can still load in the project that develops the plugin. That is answered elsewhere. */
function instructionAnswers(
  { loader, realPath }: WhyQuestion,
  kind: SourceKind,
  plugin: string | undefined,
): SourceAnswer[] {
  if ([...loader.atLaunch(), ...loader.scan().waiting].some(({ node }) => node.realPath === realPath)) return [];
  const explanation =
    "It is part of a plugin. Claude Code never loads a plugin's CLAUDE.md, AGENTS.md or rules folder, so it does not reach those who install the plugin.";
  const remedy = 'Move the text into a skill of the plugin, or print it from a SessionStart hook.';
  return [{ kind, plugin, state: 'not-registered', explanation, remedy, entries: [] }];
}

/** Why a loaded plugin does not use a file in one of its default folders. */
export function unusedComponent(
  context: LaunchContext,
  plugin: Plugin,
  names: string[],
): Pick<SourceAnswer, 'explanation' | 'remedy'> | undefined {
  const [top, second] = names;
  if (top === '.claude-plugin' && COMPONENT_KINDS.some((kind) => kind === second)) {
    const explanation = 'Claude Code reads only plugin.json from the .claude-plugin folder of a plugin.';
    return { explanation, remedy: `Move ${second} to the top of the plugin.` };
  }
  if (top === 'SKILL.md' && plugin.origin !== 'skills-folder') {
    const explanation = 'The SKILL.md at the top of a plugin counts only if the plugin has no other skills.';
    return { explanation, remedy: 'Move it to skills/NAME/SKILL.md.' };
  }
  const kind = COMPONENT_KINDS.find((each) => each === top);
  const fileName = names.at(-1) ?? '';
  if (!kind || !/\.(?:md|[cm]?[jt]s)$/i.test(fileName)) return undefined;
  if (!readsDefaultFolder(plugin, kind)) {
    const key = `"${COMPONENT_KEYS[kind]}" in ${kind === 'skills' ? 'the marketplace entry' : 'plugin.json'}`;
    return {
      explanation: `${key} replaces the plugin's ${kind} folder, and does not name this file.`,
      remedy: 'Add its path to that key.',
    };
  }
  if (kind === 'skills') {
    const isBesideSkill = context.files.isFile(join(plugin.root, kind, second ?? '', 'SKILL.md'));
    if (isBesideSkill || (names.length > 2 && !SKILL_MD_IN_ANY_CASE.test(fileName))) return undefined;
    const explanation = "A plugin's skill must be a file named SKILL.md, in a folder directly inside skills.";
    return { explanation, remedy: 'Move it to skills/NAME/SKILL.md, or add its folder to "skills" in plugin.json.' };
  }
  if (names.some((_, index) => index > 0 && context.files.isLink(join(plugin.root, ...names.slice(0, index + 1)))))
    return {
      explanation: `Claude Code follows no symlink in a plugin's ${kind} folder.`,
      remedy: 'Replace the link with the file.',
    };
  if (kind !== 'workflows') return undefined;
  return {
    explanation: "A plugin's workflow must be a .js file directly inside workflows.",
    remedy: 'Move or rename it.',
  };
}

function answersInLoadedPlugin(question: WhyQuestion, plugin: Plugin, folder: string, names: string[]): SourceAnswer[] {
  const { loader, show } = question;
  const { context } = loader;
  const inPlugin = join(...names);
  const kind = KIND_OF_NAME.get(names[0] ?? '') ?? 'skill-listing';
  if (inPlugin === '.' || inPlugin === MANIFEST_PATH) return [loadedPluginAnswer(plugin, question)];
  const used = join(plugin.root, inPlugin);
  if (context.files.realPath(plugin.root) !== folder) {
    const explanation = `This is the marketplace's copy. Claude Code reads the plugin ${plugin.id} from its cache, where the file would be ${show(used)}.`;
    const remedy = `After a change, raise the plugin's version and run claude plugin update ${quoteForUser(plugin.id)}.`;
    return [{ kind, plugin: plugin.id, state: 'hidden', explanation, remedy, by: used, entries: [] }];
  }
  const isUsed = COMPONENT_KINDS.some((each) =>
    pluginDefinitions(context, each, [plugin]).some(({ path }) => path === used),
  );
  const unused = isUsed ? undefined : unusedComponent(context, plugin, names);
  return unused ? [{ kind, plugin: plugin.id, state: 'not-registered', ...unused, entries: [] }] : [];
}

/** Answers for a plugin as a whole, and for the files of a plugin that Claude Code does not use. */
export const explainPluginFile: SourceExplainer = (question) => {
  const { loader, path, show } = question;
  const { context } = loader;
  // The last segment stays as written, so that a symlink in a plugin counts as the plugin's file.
  const located = context.files.isDirectory(path)
    ? question.realPath
    : join(context.files.realPathSoFar(dirname(path)), basename(path));
  const { folder, plugins = [] } = pluginFolderOf(context, located) ?? {};
  if (folder === undefined) return [];
  const names = relative(folder, located).split(sep);
  const instructionKind = instructionKindOf(names);
  if (instructionKind) return instructionAnswers(question, instructionKind, plugins[0]?.id);

  const kind = KIND_OF_NAME.get(names[0] ?? '');
  // These belong to the project or the user too, and load without the plugin.
  const isShared = (names[0] === '.mcp.json' || names[0] === '') && isInside(context.cwd, folder);
  const isOrdinarySkill = names[0] === 'SKILL.md' && plugins.some(({ origin }) => origin === 'skills-folder');
  if (kind === undefined || isShared || isOrdinarySkill) return [];
  const loaded = plugins.filter((plugin): plugin is Plugin => !isSkipped(plugin));
  if (loaded.length > 0) {
    const answers = loaded.map((plugin) => answersInLoadedPlugin(question, plugin, folder, names));
    // Plugins can share a folder. A file is in use if any of them uses it.
    return answers.some((each) => each.length === 0) ? [] : answers.flat();
  }
  if (plugins.length > 0) return plugins.filter(isSkipped).map((plugin) => skippedPluginAnswer(plugin, question, kind));
  const explanation = `It belongs to the plugin in ${show(folder)}, which is neither installed from that folder nor enabled here.`;
  const remedy = `Install the plugin from a marketplace, or start Claude Code with --plugin-dir ${quoteForUser(show(folder))}.`;
  return [{ kind, state: 'not-registered', explanation, remedy, entries: [] }];
};
