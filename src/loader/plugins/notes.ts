import { groupBy } from '../../base/collections.js';
import type { LaunchContext } from '../launch-context.js';
import type { JsonFile } from '../settings/json-file.js';
import { asList } from '../settings/keys.js';
import { lineOfJsonKey } from '../settings/read.js';
import type { LoaderNote } from '../types.js';
import { hooksSwitchedOff } from './hooks.js';
import { configurationParts } from './manifest.js';
import { projectMcpFiles } from './mcp-servers.js';
import { isOwnMod } from './own-mod.js';
import type { PluginSkipCause, SkippedPlugin } from './plugin.js';

/** The user chose these states, so they are no gap in the prediction. */
const INTENDED: PluginSkipCause[] = ['disabled', 'not-enabled', 'mode'];

export function whyNotLoaded({ id, problem }: SkippedPlugin): string {
  if (problem.cause === 'archive') return `The plugin ${id} is not counted, because ${problem.reason}.`;
  return `The plugin ${id} does not load, because ${problem.reason}.`;
}

function ignoredFileNote({ path, error }: JsonFile): LoaderNote[] {
  return error ? [{ path, line: error.line, message: `Claude Code ignores this whole file: ${error.message}.` }] : [];
}

/** The plugins whose text is missing from the prediction, and the mods that can change it. */
export function* pluginNotes(context: LaunchContext): Generator<LoaderNote> {
  const { skipped, enabled } = context.pluginSet;
  const unintended = skipped.filter((plugin) => !INTENDED.includes(plugin.problem.cause) && !isOwnMod(context, plugin));
  // The plugins of one missing marketplace share a note.
  const sharedCause = (plugin: SkippedPlugin) => {
    const { cause, by, reason } = plugin.problem;
    return cause === 'unknown-marketplace' ? `${by}\0${reason}` : plugin;
  };
  for (const [plugin, ...others] of groupBy(unintended, sharedCause).values()) {
    if (!plugin) continue;
    const { cause, by, line, remedy } = plugin.problem;
    const isOutsideClone =
      context.machine.isFreshClone && (cause === 'unknown-marketplace' || cause === 'not-installed');
    const message = isOutsideClone
      ? `The plugin ${plugin.id} is enabled, but its files are not in the repository, so its text is not counted.`
      : `${whyNotLoaded(plugin)} ${remedy}`;
    const same = others.length > 0 ? ` The same goes for ${others.map(({ id }) => id).join(', ')}.` : '';
    yield { path: by ?? plugin.root, line, message: message + same };
  }
  for (const plugin of enabled) {
    if (hooksSwitchedOff(context, { scope: plugin.scope, plugin: plugin.id }) || isOwnMod(context, plugin)) continue;
    const parts = configurationParts(context.files, plugin, 'hooks', plugin.manifest);
    yield* parts.flatMap((part) => ignoredFileNote(part.file));
    const file = parts.find(({ data }) => asList(data.modules).length > 0)?.file;
    if (!file) continue;
    const message = `The plugin ${plugin.id} has a mod, which can add, rewrite or withhold any text. briefed does not run it, so the prediction leaves out its changes.`;
    yield { path: file.path, line: lineOfJsonKey(file.text, ['modules']), message };
  }
  yield* projectMcpFiles(context).flatMap(ignoredFileNote);
}
