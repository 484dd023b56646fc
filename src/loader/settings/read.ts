import { join } from 'node:path';
import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { HostFiles } from '../host-files.js';
import { lineAt } from '../text/lines.js';
import type { Scope } from '../types.js';
import { fatalHookError } from './hook-schema.js';
import { isObject, SETTING_TYPES } from './keys.js';

export type SettingsLayer = 'managed' | 'local' | 'project' | 'user';

export const SCOPE_OF_LAYER: Record<SettingsLayer, Scope> = {
  managed: 'Managed',
  user: 'User',
  project: 'Project',
  local: 'Local',
};

/** The settings that briefed reads, with their types checked. */
export interface SettingsData {
  claudeMd?: string;
  claudeMdExcludes?: string[];
  autoMemoryEnabled?: boolean;
  autoMemoryDirectory?: string;
  model?: string;
  env?: Record<string, unknown>;
  permissions?: { deny?: unknown[]; additionalDirectories?: string[] };
  enabledPlugins?: Record<string, unknown>;
  pluginConfigs?: Record<string, { options?: Record<string, unknown> } | undefined>;
  hooks?: unknown;
  disableAllHooks?: boolean;
  allowManagedHooksOnly?: boolean;
  skillListingBudgetFraction?: number;
  skillListingMaxDescChars?: number;
  skillOverrides?: Record<string, 'on' | 'name-only' | 'user-invocable-only' | 'off'>;
  disableBundledSkills?: boolean;
  disableWorkflows?: boolean;
  enableWorkflows?: boolean;
  /** True, or a list of `skills`, `agents`, `hooks` and `mcp`. Read it with `pluginOnlySetting`. */
  strictPluginOnlyCustomization?: unknown;
  agent?: string;
  outputStyle?: string;
  language?: string;
  attribution?: { commit?: string; pr?: string };
  includeCoAuthoredBy?: boolean;
  includeGitInstructions?: boolean;
  sandbox?: { enabled?: boolean };
  allowManagedPermissionRulesOnly?: boolean;
  extraKnownMarketplaces?: unknown;
  strictKnownMarketplaces?: unknown;
  blockedMarketplaces?: unknown;
  enableAllProjectMcpServers?: boolean;
  enabledMcpjsonServers?: string[];
  disabledMcpjsonServers?: string[];
  allowedMcpServers?: unknown;
  deniedMcpServers?: unknown;
  allowManagedMcpServersOnly?: boolean;
  managedMcpServers?: unknown;
  managedSourcesBehavior?: unknown;
}

export interface SettingsFile {
  layer: SettingsLayer;
  path: string;
  text: string;
  /** Empty when Claude Code ignores the file. */
  data: SettingsData;
  /** The managed source that Claude Code uses instead. `data` then has only the few keys that it reads from every source. */
  outrankedBy?: string;
  /** The first error in the file. Except in managed settings, any error makes Claude Code ignore the whole file. */
  error?: { message: string; line: number; isSyntaxError: boolean; isTrailingComma?: boolean; key?: string };
}

/**
 * The tree is only used to find line numbers. The parser recurses, so text that could overflow the stack is not parsed.
 * @internal The library's declarations must not need the parser's types.
 */
export function parseJsonTree(text: string, errors: ParseError[] = []): Node | undefined {
  return (text.match(/[[{]/g)?.length ?? 0) > 2000 ? undefined : parseTree(text, errors, { disallowComments: true });
}

/** The line of a value in a JSON text, or 1 if it cannot be found. */
export function lineOfJsonKey(text: string, path: (string | number)[]): number {
  const tree = parseJsonTree(text);
  return lineAt(text, (tree && findNodeAtLocation(tree, path)?.offset) ?? 0);
}

/** Explains why a text is not strict JSON. */
export function jsonSyntaxError(text: string): { message: string; line: number; isTrailingComma?: boolean } {
  if (text.includes('\0')) return { message: 'it is not saved as UTF-8', line: 1 };
  const errors: ParseError[] = [];
  parseJsonTree(text, errors);
  const { error, offset = 0 } = errors[0] ?? {};
  const before = text.slice(0, offset).trimEnd();
  if (before.endsWith(',') && /[\]}]/.test(text.charAt(offset))) {
    return { message: 'JSON allows no trailing comma', line: lineAt(text, before.length), isTrailingComma: true };
  }
  const code = error === undefined ? 'SyntaxError' : printParseErrorCode(error);
  const words = code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  const message = code === 'InvalidCommentToken' ? 'JSON allows no comments' : `it is not valid JSON (${words})`;
  return { message, line: lineAt(text, offset) };
}

export function parseSettings(layer: SettingsLayer, path: string, source: string): SettingsFile {
  const text = source.replace(/^\uFEFF/, '');
  const file: SettingsFile = { layer, path, text, data: {} };
  let data: unknown;
  try {
    data = text.trim() ? JSON.parse(text) : {};
  } catch {
    return { ...file, error: { ...jsonSyntaxError(text), isSyntaxError: true } };
  }
  if (!isObject(data)) return { ...file, error: { message: 'it is not a JSON object', line: 1, isSyntaxError: true } };

  for (const { expected, isValid, keys } of SETTING_TYPES) {
    for (const key of keys.split(' ')) {
      const [outer = key, inner] = key.split('.');
      const holder = inner ? data[outer] : data;
      const name = inner ?? outer;
      if (!isObject(holder) || holder[name] === undefined || isValid(holder[name])) continue;
      file.error ??= {
        message: `"${key}" must be ${expected}`,
        line: lineOfJsonKey(text, key.split('.')),
        isSyntaxError: false,
        key,
      };
      delete holder[name];
    }
  }
  const hookError = fatalHookError(data);
  if (hookError) {
    const { message, location } = hookError;
    file.error ??= { message, line: lineOfJsonKey(text, location), isSyntaxError: false, key: location.join('.') };
  }
  // `false` switches all attribution off, and `true` is the default.
  if (typeof data.attribution === 'boolean') data.attribution = data.attribution ? {} : { commit: '', pr: '' };
  return file.error && layer !== 'managed' ? file : { ...file, data };
}

export function readSettings(files: HostFiles, layer: SettingsLayer, paths: string[]): SettingsFile[] {
  return [...new Set(paths)].flatMap((path) => {
    const text = files.read(path);
    return text === undefined ? [] : [parseSettings(layer, path, text)];
  });
}

/** Highest precedence first. A drop-in file overrides those that sort before it, and all of them override the main file. */
export function managedSettingsPaths(files: HostFiles, managedDir: string): string[] {
  const folder = join(managedDir, 'managed-settings.d');
  const names = files.list(folder).map(({ name }) => name);
  const dropIns = names.filter((name) => /^[^.].*\.json$/.test(name)).sort();
  return [...dropIns.reverse().map((name) => join(folder, name)), join(managedDir, 'managed-settings.json')];
}
