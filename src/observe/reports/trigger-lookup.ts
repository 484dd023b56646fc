import { basename, dirname } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { isSamePath, pathKey } from '../../base/paths.js';
import type { InstructionNode } from '../../loader/load-pass.js';
import type { Loader } from '../../loader/loader.js';
import { TreeMatcher } from '../../loader/patterns/tree-matcher.js';

export type TriggerLookup = (path: string) => InstructionNode[];

interface FolderRules {
  always: InstructionNode[];
  scoped: TreeMatcher<InstructionNode>;
}

/**
 * Returns a function that lists the waiting files which a path triggers, whether or not the path exists or may be read.
 * A history can name thousands of paths, so the work is done once for each folder.
 */
export function createTriggerLookup(loader: Loader): TriggerLookup {
  const byBase = groupBy(loader.scan().waiting, ({ file }) => pathKey(file.base));
  const folders = new Map<string, FolderRules>();

  function folderAt(path: string): FolderRules {
    const cached = folders.get(path);
    if (cached) return cached;
    const parent = dirname(path) === path ? undefined : folderAt(dirname(path));
    const byScoped = groupBy(byBase.get(pathKey(path)) ?? [], ({ file }) => file.scoped);
    const matcher = parent?.scoped.enter(basename(path)) ?? new TreeMatcher<InstructionNode>();
    const patterns = byScoped.get(true)?.map(({ node }) => [node, node.document.globs ?? []] as const);
    const folder = {
      always: [...(parent?.always ?? []), ...(byScoped.get(false) ?? []).map(({ node }) => node)],
      scoped: patterns ? matcher.with(patterns) : matcher,
    };
    folders.set(path, folder);
    return folder;
  }

  return (path) => {
    const { always, scoped } = folderAt(dirname(path));
    return [...new Set([...always, ...scoped.matchFile(basename(path))])].filter(
      (node) => !isSamePath(node.path, path),
    );
  };
}
