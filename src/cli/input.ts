import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { diskSpelling } from '../base/disk-spelling.js';
import { invalidArgument } from '../base/errors.js';
import { isInside } from '../base/paths.js';
import type { LoaderOptions } from '../loader/hosts/machine.js';
import type { SettingSource } from '../loader/launch-context.js';
import type { LaunchFlags } from './flags.js';

// Validates and converts the arguments and flags that commander has parsed.

const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?$/;

/** Trims a value and refuses an empty one, so that an unset shell variable is not mistaken for a missing flag. */
export function nonEmpty(name: string, value: string | undefined): string | undefined {
  if (value?.trim() === '') throw invalidArgument(`${name} is empty. If it comes from a variable, set that variable.`);
  return value?.trim();
}

/**
 * Resolves a file argument from Claude Code's starting folder. The shell completes paths from its own folder, so a path
 * that does not exist there is resolved from the shell's folder instead, if that leads into the starting folder.
 */
export function resolveFileArgument(written: string, startDir: string): string {
  return diskSpelling(locateFile(written, startDir));
}

/** Resolves a `--touch`. On Windows it keeps its spelling, because what a Read loads there depends on it. */
export function resolveTouchArgument(written: string, startDir: string): string {
  if (process.platform !== 'win32') return resolveFileArgument(written, startDir);
  return isAbsolute(written) || written.startsWith('~/') ? written : locateFile(written, startDir);
}

function locateFile(written: string, startDir: string): string {
  const fromShell = resolve(written);
  const fromStart = resolve(startDir, written);
  return !existsSync(fromStart) && isInside(fromShell, resolve(startDir)) ? fromShell : fromStart;
}

/** Parses a date or time, in UTC unless it has a zone. `Date` alone would accept `30` or the 31st of February. */
export function parseUtcTime(written: string, flag: string): string {
  const [, day, clock = '00:00', zone = 'Z'] = DATE_TIME.exec(written.trim().toUpperCase()) ?? [];
  const time = new Date(`${day}T${clock}${zone}`).toJSON();
  if (day && time?.match(/^\d/) && new Date(day).toJSON().startsWith(day)) return time;
  throw invalidArgument(`Invalid date "${written}". ${flag} takes a date such as 2026-03-14 or 2026-03-14T09:30Z.`);
}

export function launchOptions(cwd: string, flags: LaunchFlags): LoaderOptions {
  const { addDir: addDirs, pluginDir: pluginDirs, model, bare, safeMode, client } = flags;
  const sources = flags.settingSources?.split(',').map((source) => source.trim().toLowerCase());
  // The loader rejects a name that is not a source.
  const settingSources = sources?.filter(Boolean) as SettingSource[] | undefined;
  return { cwd, addDirs, pluginDirs, settingSources, model, bare, safeMode, client };
}
