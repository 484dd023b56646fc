import { resolve } from 'node:path';
import { unique } from '../../../base/collections.js';
import { shellEffectsOf } from '../../../base/shell/effects.js';
import { shellCallOf } from '../../../base/shell-tools.js';
import { nonEmptyString } from '../hook-event.js';
import type { RecordedToolCall } from '../observation.js';
import { asFields, contentTexts, type RecordFields, undefinedIfEmpty } from './record.js';
import { filesPrintedBy } from './shown-files.js';

const WRITING_TOOLS = new Set(['Write', 'Edit', 'MultiEdit', 'NotebookEdit']);
/** What `git commit` prints first: `[main 02fb5bf] subject`, or `[main (root-commit) 02fb5bf] subject`. */
const COMMIT_LINE = /^\[(?:detached HEAD|\S+)(?: \([^)\n]*\))? ([0-9a-f]{7,64})\] /gm;

/** The files that a tool call reads or changes, if any. A shell command's text is never kept. */
export function extractToolCall(
  { id, name: tool, input }: RecordFields,
  cwd: string,
  home: string,
): (RecordedToolCall & { commits?: boolean }) | undefined {
  if (typeof id !== 'string' || typeof tool !== 'string') return undefined;
  const { file_path, notebook_path } = asFields(input);
  const call = shellCallOf(tool, input);
  if (call) {
    const options = { shell: call.shell, cwd, variables: { HOME: home }, hidesValues: true };
    const effects = shellEffectsOf(call.line, options);
    const reads = call.loadsOnRead ? undefinedIfEmpty(effects.reads) : undefined;
    const changes = undefinedIfEmpty([...effects.changes, ...effects.patterns]);
    const shows = reads ? undefined : undefinedIfEmpty(filesPrintedBy(call.line, options));
    if (!reads && !shows && !changes && !effects.commits) return undefined;
    return { id, tool, reads, shows, changes, unclear: effects.unclear || undefined, commits: effects.commits };
  }
  const named = nonEmptyString(file_path ?? notebook_path)?.replace(/^~(?=\/)/, () => home);
  if (!named || (tool !== 'Read' && !WRITING_TOOLS.has(tool))) return undefined;
  const paths = [resolve(cwd, named)];
  return tool === 'Read' ? { id, tool, reads: paths } : { id, tool, changes: paths };
}

/** The commits that the result of a committing command shows. `git commit --quiet` shows none. */
export function commitsInToolResult({ toolUseResult }: RecordFields, result: RecordFields): string[] {
  const noted = asFields(asFields(asFields(toolUseResult).gitOperation).commit).sha;
  const printed = contentTexts(result.content).flatMap((text) => [...text.matchAll(COMMIT_LINE)].map(([, sha]) => sha));
  const hashes = [...printed, noted].filter((sha) => typeof sha === 'string');
  return unique(hashes.filter((sha) => /^[0-9a-f]{7,64}$/.test(sha)));
}
