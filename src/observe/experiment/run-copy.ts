import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { removePath } from '../../base/disk.js';
import type { Env } from '../../base/folders.js';
import { isInside, withSlashes } from '../../base/paths.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { type InstructionNode, importRootOf } from '../../loader/load-pass.js';
import { Loader } from '../../loader/loader.js';
import { isOwnMod } from '../../loader/plugins/own-mod.js';
import { copyTree } from './copy-tree.js';
import { commitCopy } from './git-copy.js';
import { mirrored, type Snapshot } from './snapshot.js';
import type { ExperimentTarget } from './target.js';

export type Side = 'with' | 'without';

/** Variables that would lead git or a shell back to the user's checkout. */
const LOCATION_VARIABLES =
  /^(?:GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|OBJECT_DIRECTORY)|OLDPWD|CLAUDE_PROJECT_DIR)$/i;

/** One run's copy of the project. */
export interface RunCopy {
  /** Holds the copy, its auto memory and the run's own files. */
  folder: string;
  root: string;
  cwd: string;
  env: Env;
  /** The values of `claudeMdExcludes` and `--plugin-dir` with which the copy loads what the project does. */
  excludes: string[];
  pluginDirs: string[];
}

/** Replaces the project's path with the copy's in a task or a command. */
export function withCopyPaths(text: string, root: string, copy: RunCopy): string {
  const escaped = root.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return text.replace(new RegExp(`(?<![\\w./-])${escaped}(?![\\w-]|\\.\\w)`, 'g'), () => copy.root);
}

function environmentFor({ machine, root, cwd }: LaunchContext, folder: string): Env {
  const inCopy = (path: string): string => (isInside(path, root) ? mirrored(folder, path) : path);
  const variables = Object.entries(machine.env)
    .filter(([name]) => !LOCATION_VARIABLES.test(name))
    .map(([name, value = '']) => [name, value.split(delimiter).map(inCopy).join(delimiter)]);
  return { ...Object.fromEntries(variables), PWD: inCopy(cwd), GIT_CEILING_DIRECTORIES: folder };
}

function removeTarget({ paths, remainder }: ExperimentTarget, folder: string): void {
  for (const path of paths.map((each) => mirrored(folder, each))) {
    removePath(path, { recursive: true, force: true });
    if (remainder !== undefined) writeFileSync(path, remainder);
  }
}

/**
 * A copy can load other files than the project: an import that the user approved there is not approved here, and an
 * AGENTS.md appears once CLAUDE.md is gone. This adds what is missing as rules of a parent folder, and returns the
 * files to exclude.
 */
function matchLaunchFiles(nodes: InstructionNode[], wanted: string[], folder: string): string[] {
  const missing = wanted.map((text) => text.trim()).filter(Boolean);
  const extra: InstructionNode[] = [];
  for (const node of nodes) {
    const text = node.document.text.trim();
    if (node.kind === 'auto-memory' || !text || extra.includes(importRootOf(node))) continue;
    if (missing.includes(text)) missing.splice(missing.indexOf(text), 1);
    else extra.push(node);
  }
  const rules = join(folder, '.claude', 'rules');
  for (const [index, text] of missing.entries()) {
    mkdirSync(rules, { recursive: true });
    writeFileSync(join(rules, `${String(index + 1).padStart(3, '0')}.md`), `${text}\n`);
  }
  return extra.map(({ path }) => withSlashes(path).replace(/[*?()[\]{}!]/g, '\\$&'));
}

/** Makes a copy of the snapshot in `folder`, with or without the target. */
export async function makeRunCopy(
  context: LaunchContext,
  { snapshot, target, side }: { snapshot: Snapshot; target: ExperimentTarget; side: Side },
  folder: string,
  signal: AbortSignal,
): Promise<RunCopy> {
  await copyTree(snapshot.folder, folder, { signal });
  if (side === 'without') removeTarget(target, folder);
  const commits = new Map<string, string>();
  // A skill's folder can be a repository of its own, which is then gone with the target.
  const repositories = snapshot.repositories.filter(({ root }) => existsSync(mirrored(folder, root)));
  for (const state of repositories) commitCopy(state, mirrored(folder, state.root), commits);

  const cwd = mirrored(folder, context.cwd);
  const inCopy = new Loader(context.machine, { ...context.options, cwd });
  const absoluteExcludes = context.excludes.map(({ by }) => by).filter((pattern) => isAbsolute(pattern));
  const excludes = [
    ...matchLaunchFiles(inCopy.launch.nodes, target.launch[side], folder),
    ...absoluteExcludes.map((pattern) => withSlashes(mirrored(folder, pattern))),
  ];
  // A plugin that is installed for one project does not load in another folder. briefed's mod goes with its hook entries.
  const pluginDirs = context.plugins
    .filter((plugin) => !isOwnMod(context, plugin))
    .filter(({ id }) => !inCopy.context.plugins.some((plugin) => plugin.id === id))
    .map(({ root }) => (isInside(root, context.root) ? mirrored(folder, root) : root));
  const root = mirrored(folder, context.root);
  return { folder, root, cwd, env: environmentFor(context, folder), excludes, pluginDirs };
}
