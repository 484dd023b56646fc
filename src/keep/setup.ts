import { join } from 'node:path';
import * as v from 'valibot';
import { FORBID, type Forbid } from '../config/forbid.js';
import { KEEP, type KeepConfig } from '../config/keep.js';
import { parseConfig } from '../config/parse.js';
import { PROJECT_CONFIG } from '../config/schema.js';
import type { Files } from '../loader/files.js';

/** What a project's `.claude/briefed.json` asks of the hooks. */
export interface Setup {
  /** Where the file is, or would be, and the folder that its paths start at. */
  path: string;
  root: string;
  keep: KeepConfig;
  /** Undefined when the file has a `forbid` that cannot be read. */
  forbid: Forbid[] | undefined;
  problem?: string;
}

function attempt<T>(schema: v.GenericSchema<unknown, T>, text: string, path: string): T | Error {
  try {
    return parseConfig(schema, text, path);
  } catch (error) {
    return error as Error;
  }
}

/** A fault in one section leaves the others working. */
export function setupOf(files: Files, cwd: string, repositoryRoot: string): Setup {
  const pathIn = (folder: string): string => join(folder, '.claude', 'briefed.json');
  const root = files.stat(pathIn(cwd)) ? cwd : repositoryRoot;
  const path = pathIn(root);
  const text = files.stat(path) || files.isLink(path) ? files.read(path) : '';
  if (text === undefined)
    return { path, root, keep: { beforeChange: 'off' }, forbid: undefined, problem: `${path} cannot be read.` };
  const whole = attempt(PROJECT_CONFIG, text, path);
  if (!(whole instanceof Error)) return { path, root, keep: whole.keep ?? {}, forbid: whole.forbid ?? [] };

  const keep = attempt(v.looseObject({ keep: v.optional(KEEP, {}) }), text, path);
  const forbid = attempt(v.looseObject({ forbid: FORBID }), text, path);
  const meansToForbid = /forbid/i.test(text.replaceAll('\0', ''));
  return {
    path,
    root,
    keep: keep instanceof Error ? { beforeChange: 'off' } : keep.keep,
    forbid: forbid instanceof Error ? (meansToForbid ? undefined : []) : forbid.forbid,
    problem: whole.message,
  };
}
