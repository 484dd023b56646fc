import type { LaunchContext } from './launch-context.js';
import { isTooCostlyToMatch } from './patterns/steps.js';
import { pluginNotes } from './plugins/notes.js';
import { outrankedMessage } from './settings/managed-sources.js';
import { MAX_PARSE_SECONDS } from './text/blocks.js';
import type { LoaderNote } from './types.js';
import { uncheckedVersionMessage } from './version-choice.js';
import { parseVersion } from './versions.js';
import { MAX_WALK_ENTRIES } from './walk.js';

const COSTLY_PATTERN = 'A pattern is too long or has too many wildcards, so briefed assumes that it matches nothing.';
const UNPARSED = `Its Markdown nests too deeply or takes over ${MAX_PARSE_SECONDS} seconds to parse, so its imports and comments are a guess.`;
const NOT_UTF8 = 'It is not plain UTF-8 text, so the model gets it garbled.';

/** What limits the prediction, and what Claude Code silently ignores apart from skipped files. */
export function* collectNotes(context: LaunchContext, scan: () => { complete: boolean }): Generator<LoaderNote> {
  const { options, settings, documents, files, addDirs } = context;
  const versionMessage = options.client && uncheckedVersionMessage(parseVersion(options.client));
  if (versionMessage) yield { message: versionMessage };
  for (const path of addDirs) if (!files.isDirectory(path)) yield { path, message: 'The added folder does not exist.' };
  for (const { path, layer, error, data, outrankedBy } of settings) {
    if (outrankedBy) yield { path, message: outrankedMessage(outrankedBy) };
    if (layer === 'managed' && !path.endsWith('.json')) yield { path, message: 'It supplies managed settings.' };
    if (data.claudeMdExcludes?.some(isTooCostlyToMatch)) yield { path, message: COSTLY_PATTERN };
    if (!error) continue;
    const managedEffect = error.isSyntaxError ? 'will not start' : 'ignores a key';
    const effect = layer === 'managed' ? managedEffect : 'ignores this whole file';
    yield { path, line: error.line, message: `Claude Code ${effect}: ${error.message}.` };
  }
  yield* pluginNotes(context);
  for (const [path, document] of documents) {
    const error = document?.frontmatter?.error;
    if (error) {
      const message = `The frontmatter is not valid YAML, so all of it is ignored: ${error.message}.`;
      yield { path, line: error.line, message };
    }
    if (document?.globs?.some(isTooCostlyToMatch)) yield { path, message: COSTLY_PATTERN };
    if (document?.unparsed) yield { path, message: UNPARSED };
    if (/[\0\uFFFD]/.test(document?.source ?? '')) yield { path, message: NOT_UTF8 };
  }
  for (const [path, cause] of files.unreadable)
    yield { path, message: `It cannot be read (${cause}), so its contents are left out.` };
  if (!scan().complete)
    yield { message: `The search for waiting files stopped after ${MAX_WALK_ENTRIES.toLocaleString('en')} entries.` };
}
