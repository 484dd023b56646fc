import { dirname, join, relative } from 'node:path';
import { isSamePath, withSlashes } from '../../base/paths.js';
import { configurationParts } from '../../loader/plugins/manifest.js';
import { mcpServers } from '../../loader/plugins/mcp-servers.js';
import type { Plugin } from '../../loader/plugins/plugin.js';
import { HOOK_EVENTS } from '../../loader/settings/hook-events.js';
import { writtenHooks } from '../../loader/settings/hook-schema.js';
import { type JsonFile, readJsonFile } from '../../loader/settings/json-file.js';
import { asList, asObject, asString, isString, jsonOf } from '../../loader/settings/keys.js';
import { lineOfJsonKey } from '../../loader/settings/read.js';
import { unreadSettings } from '../../loader/why/unread-settings.js';
import { pluginsInRepository } from '../definitions/shipped-plugins.js';
import type { Problem } from '../finding.js';
import { hookSources } from '../hooks/sources.js';
import type { Project } from '../project.js';

type Data = Record<string, unknown>;

/** Names in `.claude` that people expect Claude Code to read. */
const IN_DOT_CLAUDE = [
  'mcp.json',
  '.mcp.json',
  'mcp-servers.json',
  'mcp_servers.json',
  'hooks.json',
  'hooks/hooks.json',
  'config.json',
];
/** Other tools use these names too, so they get only a warning. */
const IN_STARTING_FOLDER = ['settings.json', 'settings.local.json', 'mcp.json', '.claude.json'];
const IN_PLUGIN = ['hooks.json', '.claude-plugin/hooks.json', '.claude-plugin/hooks/hooks.json'];
/** The folders whose files may pass a file to Claude Code with a flag, or install it. */
const SCRIPT_FOLDERS = ['.', '.claude', '.github/workflows', 'scripts', 'bin'];
const SCRIPT_FILE = /^(?:package\.json|Makefile|[jJ]ustfile|[^.]+|.*\.(?:sh|ps1|ya?ml|toml|[cm]?[jt]s|py))$/;
const MAX_SCRIPT_BYTES = 256 * 1024;

/** Whether the data has a hook that is not also in a place that Claude Code reads. */
function hasOwnHooks(project: Project, data: Data): boolean {
  const written = writtenHooks(data.hooks ?? data).filter(({ event }) => HOOK_EVENTS.includes(event));
  if (written.length === 0) return false;
  // A copy may differ in the folder of its script, so only the last part of the command is compared.
  const identity = ({ event, handler }: (typeof written)[number]): string =>
    `${event} ${asString(handler.command ?? handler.type).replace(/^.*\/|["']/gs, '')}`;
  const inForce = new Set(hookSources(project).flatMap(({ hooks }) => hooks.map(identity)));
  return written.some((hook) => !inForce.has(identity(hook)));
}

function hasOwnServers({ context }: Project, data: Data): boolean {
  return Object.keys(asObject(data.mcpServers)).some(
    (name) => !mcpServers(context).some((server) => server.name === name),
  );
}

function hasOwnPermissions({ context }: Project, data: Data, kinds = ['allow', 'ask', 'deny']): boolean {
  const rulesOf = (holder: { permissions?: unknown }): unknown[] =>
    kinds.flatMap((kind) => asList(asObject(holder.permissions)[kind]));
  const inForce = context.settings.flatMap((file) => rulesOf(file.data));
  return rulesOf(data).some((rule) => !inForce.includes(rule));
}

function isNamedByScript(project: Project, path: string): boolean {
  const { files, cwd } = project.context;
  const name = withSlashes(relative(cwd, path));
  const mention = new RegExp(`(?<![\\w.-]|\\.\\w+/)${name.replaceAll('.', '\\.')}`);
  return SCRIPT_FOLDERS.some((folder) =>
    files.list(join(cwd, folder)).some((entry) => {
      const script = join(cwd, folder, entry.name);
      if (!SCRIPT_FILE.test(entry.name) || (files.stat(script)?.size ?? 0) > MAX_SCRIPT_BYTES) return false;
      return mention.test(project.read(script));
    }),
  );
}

function unreadFile(
  project: Project,
  { path, data }: JsonFile,
): Pick<Problem, 'path' | 'message' | 'remedy'> | undefined {
  const lost = [
    hasOwnHooks(project, data) && ['hooks', 'the hooks to "hooks" in .claude/settings.json'],
    hasOwnPermissions(project, data) && ['permissions', 'the permissions to .claude/settings.json'],
    hasOwnServers(project, data) && ['MCP servers', 'the servers to .mcp.json, beside the .claude folder'],
  ].filter((each) => each !== false);
  if (lost.length === 0 || project.isGitIgnored(path) || isNamedByScript(project, path)) return undefined;
  return {
    path,
    message: `Claude Code does not read this file, so its ${lost.map(([what]) => what).join(' and ')} have no effect.`,
    remedy: `Move ${lost.map(([, move]) => move).join(', and ')}.`,
  };
}

function* unreadFiles(project: Project): Iterable<Problem> {
  const { files, cwd, configDir, home } = project.context;
  if (isSamePath(cwd, home) || isSamePath(cwd, configDir)) return;
  const read = (folder: string, names: string[]): JsonFile[] =>
    names.flatMap((name) => readJsonFile(files, join(folder, name)) ?? []);
  const isPlugin = (folder: string): boolean => files.isDirectory(join(folder, '.claude-plugin'));
  const dotClaude = join(cwd, '.claude');
  // In a plugin, or in a copy of a user's configuration folder, these names have another meaning.
  const isOtherKind =
    isPlugin(cwd) ||
    ['agents', 'commands', 'skills', 'rules', 'output-styles'].some((name) => files.isDirectory(join(cwd, name)));
  for (const file of isPlugin(dotClaude) ? [] : read(dotClaude, IN_DOT_CLAUDE)) {
    const unread = unreadFile(project, file);
    const isPluginFile = pluginsInRepository(project).some(({ manifest }) =>
      jsonOf(manifest?.data)?.includes(withSlashes(relative(cwd, file.path))),
    );
    if (unread && !isPluginFile) yield { code: 'settings-ignored', facts: { cause: 'wrong-place' }, ...unread };
  }
  for (const file of isOtherKind ? [] : read(cwd, IN_STARTING_FOLDER)) {
    const isForOtherTool =
      file.path === join(cwd, 'mcp.json') && (files.isFile(join(cwd, '.mcp.json')) || !files.isDirectory(dotClaude));
    const unread = isForOtherTool ? undefined : unreadFile(project, file);
    if (unread) yield { code: 'settings-not-read', facts: { cause: 'wrong-place' }, ...unread };
  }
}

/** Hooks, deny rules and excludes of a folder above, which a session in this folder goes without. */
function* settingsAbove(project: Project): Iterable<Problem> {
  const { context } = project;
  if (context.cwd === context.root) return;
  const excludes = context.settings.flatMap(({ data }) => data.claudeMdExcludes ?? []);
  for (const { path, data, explanation, remedy } of unreadSettings(context, [], project.show)) {
    if (
      isSamePath(dirname(path), context.configDir) ||
      dirname(dirname(path)) === context.cwd ||
      context.settings.some((file) => file.path === path)
    )
      continue;
    const lost = [
      hasOwnHooks(project, { hooks: asObject(data.hooks) }) && 'hooks',
      hasOwnPermissions(project, data, ['ask', 'deny']) && 'permissions',
      asList(data.claudeMdExcludes).some((pattern) => isString(pattern) && !excludes.includes(pattern)) &&
        'claudeMdExcludes',
    ].filter((each) => each !== false);
    if (lost.length === 0) continue;
    const message = `${project.show(path)} sets ${lost.join(' and ')}, but ${explanation}`;
    yield { code: 'settings-not-read', facts: { cause: 'other-folder' }, path, message, remedy };
  }
}

function* pluginHookFiles({ files }: Project, plugin: Plugin): Iterable<Problem> {
  const parts = configurationParts(files, plugin, 'hooks', plugin.manifest);
  const code = 'hook-never-runs';
  for (const { path, text, data, error } of parts
    .filter(({ location }) => location.length === 0)
    .map(({ file }) => file)) {
    const event = data.hooks === undefined ? HOOK_EVENTS.find((name) => name in data) : undefined;
    if (error && text.trim()) {
      const message = `None of these hooks runs: ${error.message}.`;
      yield { code, facts: { cause: 'malformed' }, path, line: error.line, message, remedy: 'Make it strict JSON.' };
    } else if (event) {
      const message = 'None of these hooks runs: a hooks file needs the key "hooks" around its events.';
      const line = lineOfJsonKey(text, [event]);
      yield { code, facts: { cause: 'malformed' }, path, line, message, remedy: 'Put the events inside "hooks".' };
    }
  }
  if (parts.length > 0) return;
  for (const name of IN_PLUGIN) {
    const file = readJsonFile(files, join(plugin.root, name));
    if (!file || !HOOK_EVENTS.some((event) => event in asObject(file.data.hooks))) continue;
    // At the root of a plugin that serves several tools, the file may be another tool's.
    if (
      name === 'hooks.json' &&
      files.list(plugin.root).some((entry) => /^(?:\.(?!claude)\w+-plugin|plugin\.json)$/.test(entry.name))
    )
      continue;
    yield {
      code: 'settings-ignored',
      facts: { cause: 'wrong-place' },
      path: file.path,
      message: "Claude Code does not read this file, so the plugin's hooks never run.",
      remedy: 'Move it to hooks/hooks.json in the folder of the plugin.',
    };
  }
}

/** Finds hooks, permissions and MCP servers in files that Claude Code does not read for them. */
export function* misplacedSettings(project: Project): Iterable<Problem> {
  yield* unreadFiles(project);
  yield* settingsAbove(project);
  for (const plugin of pluginsInRepository(project)) yield* pluginHookFiles(project, plugin);
}
