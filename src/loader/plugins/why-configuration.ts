import { basename, dirname, join, resolve } from 'node:path';
import { foldersDownTo } from '../../base/paths.js';
import type { LaunchContext } from '../launch-context.js';
import { readJsonFile } from '../settings/json-file.js';
import { asList, isString } from '../settings/keys.js';
import { outrankedMessage } from '../settings/managed-sources.js';
import type { SourceAnswer, SourceExplainer, WhyQuestion } from '../why/source-answer.js';
import { canAddText, hookEntry, timeOfOutput } from './hook-output.js';
import { type ConfiguredHook, configuredHooks } from './hooks.js';
import { pluginFolderOf } from './locate.js';
import { configurationParts } from './manifest.js';
import { type McpServer, mcpEntry, mcpServers } from './mcp-servers.js';
import type { OffReason } from './off-reason.js';
import { loadedPluginAnswer, skippedPluginAnswer } from './why-plugin.js';

// The answers of `why` for settings files, .mcp.json, a plugin's hooks, and the files that a hook's command names.

type Outcome = Pick<SourceAnswer, 'state' | 'explanation' | 'remedy' | 'by' | 'entries'>;

function isAsked({ loader, realPath }: WhyQuestion, path: string | undefined): boolean {
  return path !== undefined && loader.context.files.realPath(path) === realPath;
}

function offOutcome(question: WhyQuestion, statement: string, { cause, reason, remedy, by }: OffReason): Outcome {
  const place = by && !isAsked(question, by) ? ` See ${question.show(by)}.` : '';
  const state = cause === 'invalid' ? 'not-registered' : cause === 'hidden' ? 'hidden' : 'off';
  return { state, explanation: `${statement}, because ${reason}.${place}`, remedy, by, entries: [] };
}

function hookAnswers(question: WhyQuestion, hook: ConfiguredHook, subject: string): SourceAnswer[] {
  const identity = { kind: 'hook-output' as const, name: hook.event, plugin: hook.plugin };
  if (hook.off) return [{ ...identity, ...offOutcome(question, `${subject} does not run`, hook.off) }];
  const when = canAddText(hook) && timeOfOutput(hook);
  if (!when) return [];
  const explanation = `${subject} can add text ${when}. briefed does not run hooks, so that text is not counted. briefed report shows its size in recorded sessions.`;
  return [{ ...identity, state: 'run-time', explanation, entries: [hookEntry(hook)] }];
}

/** The words of a hook's command, as paths. */
function pathsInCommand(
  { cwd, pluginSet }: LaunchContext,
  { command = '', handler, plugin }: ConfiguredHook,
): string[] {
  const root = pluginSet.enabled.find(({ id }) => id === plugin)?.root ?? '';
  const words = [...command.replace(/["']/g, '').split(/[\s;|&<>()]+/), ...asList(handler.args).filter(isString)];
  return words
    .filter((word) => /[\w}][./\\]\w/.test(word))
    .map((word) =>
      resolve(
        cwd,
        word.replace(/\$\{?CLAUDE_(PROJECT_DIR|PLUGIN_ROOT)\}?/, (_, name) => (name === 'PROJECT_DIR' ? cwd : root)),
      ),
    );
}

function answersOfHooks(question: WhyQuestion): SourceAnswer[] {
  const { context } = question.loader;
  return configuredHooks(context).flatMap((hook) => {
    if (isAsked(question, hook.path)) return hookAnswers(question, hook, `The ${hook.event} hook on line ${hook.line}`);
    if (!pathsInCommand(context, hook).some((path) => isAsked(question, path))) return [];
    const place = `${question.show(hook.path)}:${hook.line}`;
    return hookAnswers(question, hook, `The ${hook.event} hook at ${place}, whose command names this file,`);
  });
}

/** For a plugin's hooks file that is not a JSON object. */
function brokenHooksFile(question: WhyQuestion): SourceAnswer[] {
  const { files, plugins } = question.loader.context;
  const parts = plugins.flatMap((plugin) => configurationParts(files, plugin, 'hooks', plugin.manifest));
  const error = parts.find(({ file }) => isAsked(question, file.path))?.file.error;
  if (!error) return [];
  const explanation = `None of its hooks runs, because ${error.message}. The rest of the plugin loads.`;
  return notPickedUp('hook-output', explanation, `Correct line ${error.line}.`);
}

function serverAnswer(question: WhyQuestion, server: McpServer): SourceAnswer {
  const { name, plugin, off, needsApproval } = server;
  const identity = { kind: 'mcp-instructions' as const, name, plugin };
  if (off) return { ...identity, ...offOutcome(question, `The MCP server "${name}" does not start`, off) };
  const approval = needsApproval
    ? ' No setting approves it yet: claude -p starts it, and an interactive session asks first.'
    : '';
  const explanation = `The MCP server "${name}" starts, and can send instructions. briefed does not start servers, so they are not counted.${approval}`;
  return { ...identity, state: 'run-time', explanation, entries: [mcpEntry(server)] };
}

function notPickedUp(kind: SourceAnswer['kind'], explanation: string, remedy: string): SourceAnswer[] {
  return [{ kind, state: 'not-registered', explanation, remedy, entries: [] }];
}

/** For a file that is named like `.mcp.json` and supplies no server. */
function unusedMcpFile({ loader, path, realPath, show }: WhyQuestion): SourceAnswer[] {
  const { context } = loader;
  const file = /^\.?mcp\.json$/.test(basename(path)) ? readJsonFile(context.files, path) : undefined;
  if (!file) return [];
  const folder = context.files.realPathSoFar(dirname(path));
  const isRead = basename(path) === '.mcp.json' && foldersDownTo(context.cwd).includes(folder);
  const plugin = isRead ? undefined : pluginFolderOf(context, realPath);
  if (plugin && !(file.error && plugin.folder === folder)) return [];
  if (file.error)
    return notPickedUp(
      'mcp-instructions',
      `Claude Code ignores this whole file: ${file.error.message}.`,
      `Correct line ${file.error.line}.`,
    );
  if (isRead)
    return notPickedUp(
      'mcp-instructions',
      'It has no server under the key "mcpServers".',
      'Put the servers inside "mcpServers".',
    );
  const explanation = 'Claude Code reads a file named .mcp.json only in the starting folder and the folders above it.';
  return notPickedUp('mcp-instructions', explanation, `Move its servers to ${show(join(context.cwd, '.mcp.json'))}.`);
}

/** For a `.claude/settings.json` or `settings.local.json` that is not one of this launch's. */
function unreadSettingsFile({ loader, path, show }: WhyQuestion): SourceAnswer[] {
  const { files, cwd, configDir, home, addDirs, localSettingsFolders } = loader.context;
  const isLocal = basename(path) === 'settings.local.json';
  const folder = files.realPathSoFar(dirname(path));
  const isUsers = folder === files.realPath(configDir);
  const isSettings =
    (isLocal || basename(path) === 'settings.json') && (isUsers || basename(dirname(path)) === '.claude');
  if (!isSettings || !files.isFile(path)) return [];
  const owner = files.realPathSoFar(dirname(dirname(path)));
  const isInPlace = isLocal ? localSettingsFolders.includes(owner) : isUsers || owner === cwd;
  if (isInPlace) {
    const source = isLocal ? 'local' : isUsers ? 'user' : 'project';
    const explanation = `--setting-sources leaves out "${source}", so Claude Code does not read this file.`;
    return [{ kind: 'setting', state: 'off', explanation, remedy: `Add "${source}" to that flag.`, entries: [] }];
  }
  const userSettings = `Move its keys to ${show(join(configDir, 'settings.json'))}.`;
  if (isUsers)
    return notPickedUp(
      'setting',
      'The user has no local settings: this file counts only for a session that starts in the folder above it.',
      userSettings,
    );
  if (owner === files.realPath(home))
    return notPickedUp('setting', `CLAUDE_CONFIG_DIR moves the user's settings to ${show(configDir)}.`, userSettings);
  const explanation = addDirs.includes(owner)
    ? 'From the settings of an added folder, Claude Code takes only "enabledPlugins" and "extraKnownMarketplaces".'
    : `Claude Code reads the project's settings from the starting folder, not from folders above or below it.`;
  const remedy = `Start Claude Code in ${show(owner)}, or copy the keys to ${show(join(cwd, '.claude', basename(path)))}.`;
  return notPickedUp('setting', explanation, remedy);
}

function answersOfSettingsFile(question: WhyQuestion): SourceAnswer[] {
  const { settings, pluginSet } = question.loader.context;
  const file = settings.find(({ path }) => isAsked(question, path));
  if (!file) return unreadSettingsFile(question);
  const { error, layer, data, path, outrankedBy } = file;
  if (error && (layer !== 'managed' || error.isSyntaxError)) {
    const effect =
      layer === 'managed' ? 'does not start' : 'ignores this whole file, with its hooks, permissions and plugins';
    return notPickedUp('setting', `Claude Code ${effect}, because ${error.message}.`, `Correct line ${error.line}.`);
  }
  if (outrankedBy) {
    const remedy = 'An administrator can set "managedSourcesBehavior" to "merge" there, or move the keys there.';
    return notPickedUp('setting', outrankedMessage(outrankedBy), remedy);
  }
  const misplacedServers =
    'mcpServers' in data
      ? notPickedUp(
          'mcp-instructions',
          'Claude Code ignores "mcpServers" in a settings file.',
          'Move the servers to .mcp.json.',
        )
      : [];
  return [
    ...pluginSet.loaded
      .filter(({ enabledBy }) => enabledBy === path)
      .map((plugin) => loadedPluginAnswer(plugin, question)),
    ...pluginSet.skipped
      .filter(({ id }) => Object.hasOwn(data.enabledPlugins ?? {}, id))
      .map((plugin) => skippedPluginAnswer(plugin, question, 'skill-listing')),
    ...misplacedServers,
  ];
}

/** What a file supplies comes first, and what it fails to supply after it. */
export const explainConfiguration: SourceExplainer = (question) => {
  const servers = mcpServers(question.loader.context).filter(({ path }) => isAsked(question, path));
  const answers = [
    ...answersOfHooks(question),
    ...brokenHooksFile(question),
    ...(servers.length > 0 ? servers.map((server) => serverAnswer(question, server)) : unusedMcpFile(question)),
    ...answersOfSettingsFile(question),
  ];
  return answers.sort((a, b) => Number(a.remedy !== undefined) - Number(b.remedy !== undefined));
};
