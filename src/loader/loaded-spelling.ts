import { isSamePath, isWindowsPath } from '../base/paths.js';
import type { Loader } from './loader.js';
import { spelledFrom } from './windows-paths.js';

/**
 * The spelling under which the loader knows a path. On Windows that may not be the disk's, because the loader keeps the
 * spelling of the starting folder and of each import, as Claude Code does.
 */
export function spelledAsLoaded(loader: Loader, path: string): string {
  if (!isWindowsPath(path)) return path;
  const { cwd, root } = loader.context;
  const known = [...loader.atLaunch(), ...loader.scan().waiting].flatMap(({ node }) => [node.path, node.realPath]);
  return known.find((each) => isSamePath(each, path)) ?? spelledFrom(cwd, spelledFrom(root, path));
}
