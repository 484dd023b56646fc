import { shortPath } from '../../../base/paths.js';
import { commandInFolder, quoteForUser } from '../../../base/shell/quote.js';
import type { Action, Evidence } from './types.js';

/** A command that runs in the project's root, wherever the user is. */
export function commandInRoot({ root, workingFolder }: Evidence, words: string[]): string {
  const command = words.map((word) => quoteForUser(word)).join(' ');
  return workingFolder === root ? command : commandInFolder(root, command);
}

/** A path that is right for someone in the working folder. */
export function pathForUser({ root, workingFolder, loader }: Evidence, path: string): string {
  return workingFolder === root ? shortPath(path, loader.context) : path;
}

export function settingsEdit(
  evidence: Evidence,
  path: string,
  merge: Record<string, unknown>,
): Pick<Action, 'command' | 'edit'> {
  return { command: `# Merge into ${pathForUser(evidence, path)}: ${JSON.stringify(merge)}`, edit: { path, merge } };
}
