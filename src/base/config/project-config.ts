import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { isBriefedError, orBriefedError } from '../errors.js';
import { projectConfigPath } from '../folders.js';
import type { ShowPath } from '../show-path.js';
import { parseConfig } from './parse.js';
import { type ProjectConfig, projectConfigSchema } from './project-schema.js';

// This is the only reader of `.claude/briefed.json`, so that every command and hook interprets the file the same way.

const MAX_BYTES = 1 << 20;

/** The sections that hooks use. Each keeps working when there is an error elsewhere in the file. */
const HOOK_SECTIONS = ['keep', 'forbid', 'policy'] as const;

type HookSection = (typeof HOOK_SECTIONS)[number];

/** The part of the loader's `HostFiles` that this module needs. */
export interface ConfigFiles {
  /** The system's reason for each real path that could not be read. */
  readonly unreadable: ReadonlyMap<string, string>;
  realPath(path: string): string | undefined;
  stat(path: string): { kind: string; size: number } | undefined;
  isDirectory(path: string): boolean;
  isLink(path: string): boolean;
  read(path: string): string | undefined;
}

export interface ProjectConfigFile {
  /** Where the file is, or would be. */
  path: string;
  /** The folder that holds `.claude`. Paths in the file are relative to this folder. */
  folder: string;
  /** True when anything is at `path`, even a broken link. */
  exists: boolean;
  /** If there is a `problem`, this holds only those `HOOK_SECTIONS` that are valid by themselves. */
  config: ProjectConfig;
  /** Why the file is invalid, as a sentence that starts with its path. */
  problem?: string;
  /** The sections that the file seems to have, but that cannot be read because of the problem. */
  damaged: HookSection[];
}

/** Reads the configuration of one folder, and never throws. `show` shortens the path in a `problem`. */
export function readProjectConfig(files: ConfigFiles, folder: string, show?: ShowPath): ProjectConfigFile {
  const path = projectConfigPath(folder);
  const shown = show?.(path) ?? path;
  const content = readConfigText(files, path);
  if (content === undefined) return { path, folder, exists: false, config: {}, damaged: [] };
  const found = { path, folder, exists: true };
  if (typeof content !== 'string') {
    const problem = `${shown} cannot be read: ${content.reason}.`;
    return { ...found, config: {}, problem, damaged: [...HOOK_SECTIONS] };
  }
  const parsed = orBriefedError(() => parseConfig(projectConfigSchema, content, shown));
  if (isBriefedError(parsed)) return { ...found, ...recoverValidSections(content), problem: parsed.message };
  return { ...found, config: parsed, damaged: [] };
}

/** The configuration of a session that starts in `cwd`: that folder's own, or else the one at the repository's root. */
export function findProjectConfig(files: ConfigFiles, cwd: string, root: string, show?: ShowPath): ProjectConfigFile {
  const own = readProjectConfig(files, cwd, show);
  return own.exists ? own : readProjectConfig(files, root, show);
}

/** The file's text, or why it cannot be read. Undefined when there is no such file. */
function readConfigText(files: ConfigFiles, path: string): string | { reason: string } | undefined {
  const stat = files.stat(path);
  if (!stat) {
    if (files.isLink(path)) return { reason: 'it is a broken link' };
    const parent = files.realPath(dirname(path));
    const cause = parent && files.isDirectory(parent) && files.unreadable.get(join(parent, basename(path)));
    return cause ? { reason: `the system reports ${cause}` } : undefined;
  }
  if (stat.kind === 'directory') return { reason: 'it is a folder' };
  if (stat.kind !== 'file') return { reason: 'it is not a regular file' };
  if (stat.size > MAX_BYTES) return { reason: 'it is larger than 1 MiB' };
  return files.read(path) ?? { reason: `the system reports ${files.unreadable.get(files.realPath(path) ?? path)}` };
}

function recoverValidSections(text: string): Pick<ProjectConfigFile, 'config' | 'damaged'> {
  const json = orBriefedError(() => parseConfig(v.record(v.string(), v.unknown()), text, ''));
  if (isBriefedError(json)) {
    // A file saved as UTF-16 has a NUL beside each letter.
    const letters = text.replaceAll('\0', '').toLowerCase();
    return { config: {}, damaged: HOOK_SECTIONS.filter((name) => letters.includes(name)) };
  }
  const config: ProjectConfig = {};
  const damaged: HookSection[] = [];
  const keys = keysIn(json).map((key) => key.toLowerCase());
  for (const name of HOOK_SECTIONS) {
    const section = v.safeParse(projectConfigSchema, { [name]: json[name] });
    // A section that is misspelt, or nested in another, is still meant to apply.
    const mentions = keys.filter((key) => key.includes(name)).length;
    if (section.success && mentions === (name in json ? 1 : 0)) Object.assign(config, section.output);
    else damaged.push(name);
  }
  return { config, damaged };
}

/** The keys of every object in a JSON value, except the names of subagents, which users choose. */
function keysIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => (key === 'subagents' ? [] : [key, ...keysIn(inner)]));
}
