import { resolve } from 'node:path';
import { diskSpelling } from '../base/disk-spelling.js';
import { isListed } from '../base/shell/arguments.js';
import { nonEmptyString } from '../observe/sessions/hook-event.js';
import { asFields } from '../observe/sessions/transcripts/record.js';

export interface ToolCall {
  tool: string;
  input: unknown;
  /** The absolute path of the folder that the call starts in. */
  cwd: string;
}

const FILE_TOOLS = 'Write Edit MultiEdit NotebookEdit';

/** The absolute path of the file that a call of Write, Edit or a similar tool changes. */
export function editedFileOf({ tool, input, cwd }: ToolCall, home: string): string | undefined {
  const path = nonEmptyString(asFields(input).file_path) ?? nonEmptyString(asFields(input).notebook_path);
  if (path === undefined || !isListed(FILE_TOOLS, tool)) return undefined;
  const expanded = path.trim().replace(/^~(?=[\\/])/, () => home);
  return diskSpelling(resolve(cwd, expanded));
}
