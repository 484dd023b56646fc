import { join, relative, resolve, sep } from 'node:path';
import { unique } from '../../base/collections.js';
import { isInside, withSlashes } from '../../base/paths.js';
import { FOREGROUND_SHELL_TOOLS } from '../../base/shell-tools.js';
import { HostFiles } from '../../loader/host-files.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import type { RunCopy } from './run-copy.js';
import { memoryIn, mirrored } from './snapshot.js';

// An `ask` rule outranks every `allow` rule, whether of the user, the project or a skill. So the runs ask about all that
// such a rule could widen, and briefed answers.

const READ_TOOLS = ['Read', 'Glob', 'Grep'];
const EDIT_TOOLS = ['Edit', 'Write', 'NotebookEdit'];
const DELEGATING_TOOLS = ['Skill', 'Agent'];
const OUTSIDE_TOOLS = [...FOREGROUND_SHELL_TOOLS, 'WebFetch', 'WebSearch'];
/** These files can name programs for git or Claude Code to run. */
const CONFIGURATION = /(?:^|\/)(?:\.git(?:\/|$)|\.claude\/settings[^/]*\.json$)/i;

export function offeredTools(allowed: string[]): string[] {
  return [...READ_TOOLS, ...EDIT_TOOLS, ...DELEGATING_TOOLS, ...allowed];
}

/** The `permissions` of a run's settings. */
export function permissionRules(context: LaunchContext): { ask: string[] } {
  const allowRules = context.settings.flatMap(({ data }) => (data.permissions as { allow?: unknown[] })?.allow ?? []);
  const readRules = allowRules.map(String).filter((rule) => READ_TOOLS.includes(rule.replace(/\(.*\)$/s, '')));
  const addedFolders = context.additionalDirectories.map((folder) => {
    const path = resolve(context.cwd, folder.replace(/^~(?=\/|$)/, context.home));
    return `Read(/${withSlashes(path)}/**)`;
  });
  return { ask: unique([...EDIT_TOOLS, ...OUTSIDE_TOOLS, ...readRules, ...addedFolders]) };
}

/** Whether a run may make a tool call. It may edit its copy, and also read the files of skills and plugins. */
export function isPermitted(
  context: LaunchContext,
  copy: RunCopy,
  allowed: string[],
  { tool, input }: { tool: string; input: Record<string, unknown> },
): boolean {
  if (allowed.includes(tool) || DELEGATING_TOOLS.includes(tool)) return true;
  const written = String(input.file_path ?? input.notebook_path ?? input.path ?? '.');
  // The files change during a run, so nothing that was read before may be reused.
  const files = new HostFiles(context.machine.host);
  const named = resolve(copy.cwd, written.replace(/^~(?=[\\/]|$)/, context.home));
  const path = files.realPathSoFar(named);
  const isBrokenLink = files.isLink(path);
  const isInCopy = [mirrored(copy.folder, sep), memoryIn(copy.folder)].some((folder) => isInside(path, folder));
  if (EDIT_TOOLS.includes(tool))
    return isInCopy && !isBrokenLink && !CONFIGURATION.test(withSlashes(relative(copy.folder, path)));
  const definitions = [join(context.configDir, 'skills'), ...context.plugins.map(({ root }) => root)];
  const isDefinition = !isInside(path, context.root) && definitions.some((folder) => isInside(named, folder));
  return READ_TOOLS.includes(tool) && (isInCopy || isDefinition);
}
