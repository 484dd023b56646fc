import { join, resolve } from 'node:path';
import { getOrCreate } from '../base/collections.js';
import { BriefedError, invalidArgument } from '../base/errors.js';
import { isWindowsPath } from '../base/paths.js';
import { lacksGitBash } from './git-bash.js';
import type { Machine } from './host.js';
import { HostFiles } from './host-files.js';
import { configuredModelLimits, type ModelLimits } from './limits.js';
import type { Plugin, PluginSet } from './plugins/plugin.js';
import { resolvePlugins } from './plugins/resolve.js';
import { findRepository, type Repository } from './repository.js';
import { excludeFilters, type PathFilter, readDenyFilters } from './settings/filters.js';
import { readManagedSettings } from './settings/managed-sources.js';
import { readSettings, type SettingsFile } from './settings/read.js';
import {
  agentsMdMode,
  effectiveSetting,
  effectiveVariable,
  isSwitchOn,
  type SettingValue,
  type Switch,
} from './settings/switches.js';
import { readUserState, type UserState } from './state-file.js';
import { type ParsedDocument, parseDocument } from './text/document.js';
import type { DocumentRoute } from './types.js';
import { behavioursOf, type ClaudeCodeVersion } from './versions.js';

const LOCAL_SETTINGS = '.claude/settings.local.json';
/** The variables that switch off more than instruction files come first. */
const DISABLING_VARIABLES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE', 'CLAUDE_CODE_DISABLE_CLAUDE_MDS'];
const SETTING_SOURCES = ['user', 'project', 'local'] as const;
export type SettingSource = (typeof SETTING_SOURCES)[number];

/** How Claude Code is started. */
export interface LaunchOptions {
  /** The folder that Claude Code starts in, as an absolute path. */
  cwd: string;
  addDirs?: string[];
  /** The values of `--plugin-dir`. */
  pluginDirs?: string[];
  /** The value of `--setting-sources`. The default is all three. */
  settingSources?: SettingSource[];
  /** The value of `--model`, which chooses the tokenizer and the size limits. */
  model?: string;
  bare?: boolean;
  safeMode?: boolean;
  /** The version of Claude Code. The default is the installed one if that is known, and otherwise the newest that was checked. */
  client?: string;
  /** The installed program that `client` was learnt from. */
  clientProgram?: string;
  /** The repository that Claude Code found at launch. Needed only if the starting folder has since been removed. */
  repository?: Repository;
  /** @internal Settings that outrank all others. */
  overrides?: SettingsFile;
}

/** The folders, settings and limits that Claude Code determines before it reads the first instruction file. */
export class LaunchContext {
  readonly files: HostFiles;
  readonly claudeCode: ClaudeCodeVersion;
  /** The real path of the starting folder. */
  readonly cwd: string;
  readonly home: string;
  readonly managedDir: string;
  readonly configDir: string;
  readonly repository: Repository | undefined;
  /** The repository's root, or the starting folder where there is none. */
  readonly root: string;
  /** The folders whose `.claude/settings.local.json` is read. */
  readonly localSettingsFolders: string[];
  readonly addDirs: string[];
  readonly sources: ReadonlySet<SettingSource>;
  /** Highest precedence first. */
  readonly settings: SettingsFile[];
  readonly excludes: PathFilter[];
  readonly denials: PathFilter[];
  readonly agentsMode: ReturnType<typeof agentsMdMode>;
  /** The flag or variable that switches every instruction file off. */
  readonly disabled: Switch | undefined;
  /** The files parsed so far, by real path. */
  readonly documents = new Map<string, ParsedDocument | undefined>();
  private readonly computed = new Map<unknown, unknown>();

  constructor(
    readonly machine: Machine,
    readonly options: LaunchOptions,
    private readonly mainAgentModel: (context: LaunchContext) => string | undefined = () => undefined,
    files = new HostFiles(machine.host),
  ) {
    this.files = files;
    this.claudeCode = behavioursOf(options.client);
    this.cwd = startingFolder(files, options.cwd);
    this.home = machine.home;
    this.managedDir = machine.managedDir;
    this.repository = options.repository ?? findRepository(files, this.cwd);
    this.root = this.repository?.root ?? this.cwd;
    this.localSettingsFolders = this.findLocalSettingsFolders();
    this.addDirs = (options.addDirs ?? []).map((folder) => resolve(this.cwd, folder));
    this.sources = validateSources(options.settingSources ?? SETTING_SOURCES);
    // Settings can set CLAUDE_CONFIG_DIR, and the user's settings are then read again from the new folder.
    const firstConfigDir = this.configDirFrom(machine.env.CLAUDE_CONFIG_DIR);
    this.settings = this.readLayers(firstConfigDir);
    this.configDir = this.configDirFrom(this.variable('CLAUDE_CONFIG_DIR')?.value);
    if (this.configDir !== firstConfigDir) this.settings = this.readLayers(this.configDir);
    this.excludes = excludeFilters(this.settings, files);
    this.denials = readDenyFilters(this.settings, this);
    this.agentsMode = agentsMdMode(this.settings);
    this.disabled = this.findDisablingSwitch();
  }

  variable(name: string): SettingValue<string> | undefined {
    return effectiveVariable(this.settings, this.machine.env, name);
  }

  /** The result of `compute` for this launch, which is computed on first use. Callers share it, and must not change it. */
  once<T>(compute: (context: LaunchContext) => T): T {
    return getOrCreate(this.computed, compute, () => compute(this)) as T;
  }

  /** The model that a flag, the main agent, a variable or a setting chooses. Finding the main agent reads the plugins. */
  get model(): string | undefined {
    return this.options.model ?? this.once(this.mainAgentModel) ?? this.defaultModel;
  }

  /** The model that is used unless a flag or the main agent names another. Finding it reads no plugin. */
  get defaultModel(): string | undefined {
    return this.variable('ANTHROPIC_MODEL')?.value ?? effectiveSetting(this.settings, ({ data }) => data.model)?.value;
  }

  get limits(): ModelLimits {
    return this.once(limitsOfModel);
  }

  /** Whether the user has allowed this project's imports from outside the starting folder. */
  get externalImportsApproved(): boolean {
    return this.hasAcceptedDialog('hasClaudeMdExternalIncludesApproved');
  }

  /** The `permissions.additionalDirectories` that take effect, as written. Finding them may run git. */
  get additionalDirectories(): string[] {
    return this.once(LaunchContext.trustedDirectories);
  }

  get userState(): UserState {
    return this.once(readUserState);
  }

  /** The plugins that load, in load order. */
  get plugins(): Plugin[] {
    return this.pluginSet.loaded;
  }

  /** The plugins that load and those that do not. They are read when first needed. */
  get pluginSet(): PluginSet {
    return this.once(resolvePlugins);
  }

  /** Undefined when the file cannot be read. The route lets the gate's subclass put the signed version in its place. */
  document(realPath: string, _route?: DocumentRoute): ParsedDocument | undefined {
    return getOrCreate(this.documents, realPath, () => {
      const source = this.files.read(realPath);
      if (source === undefined) return undefined;
      const parse = (): ParsedDocument => parseDocument(source, this.claudeCode);
      const key = `document ${this.options.client} ${realPath}`;
      return this.machine.cache?.reuse(key, (last: ParsedDocument) => last.source === source, parse) ?? parse();
    });
  }

  private static trustedDirectories(context: LaunchContext): string[] {
    return context.settings.flatMap(({ layer, data }) => {
      const folders = data.permissions?.additionalDirectories ?? [];
      return folders.length > 0 && context.isTrusted(layer) ? folders : [];
    });
  }

  /** Settings that may have come with the repository can add folders only if the user trusts the project. */
  private isTrusted(layer: SettingsFile['layer']): boolean {
    if (layer === 'managed' || layer === 'user' || this.hasAcceptedDialog('hasTrustDialogAccepted')) return true;
    return layer === 'local' && !this.localSettingsFolders.some((folder) => this.mayHaveClonedLocalSettings(folder));
  }

  private mayHaveClonedLocalSettings(folder: string): boolean {
    const { files, machine, repository, home } = this;
    if (folder === files.realPath(home)) return false;
    if (files.isLink(join(folder, '.claude')) || files.isLink(join(folder, LOCAL_SETTINGS))) return true;
    if (files.stat(join(folder, '.claude', '.git'))) return true;
    return repository !== undefined && machine.tracks?.(folder, LOCAL_SETTINGS) === true;
  }

  private configDirFrom(value: string | undefined): string {
    return value ? resolve(this.cwd, value) : join(this.home, '.claude');
  }

  /**
   * The main checkout's local settings also apply in its subfolders and worktrees, unless it is bare or is the home folder.
   * On Windows they do not.
   */
  private findLocalSettingsFolders(): string[] {
    const { files, cwd, repository, home } = this;
    if (isWindowsPath(cwd)) return [cwd];
    if (!repository || [repository.commonDir, files.realPath(home), cwd].includes(repository.main)) return [cwd];
    return [repository.main, cwd];
  }

  private readLayers(configDir: string): SettingsFile[] {
    const { files, cwd, localSettingsFolders } = this;
    const paths: Record<SettingSource, string[]> = {
      local: localSettingsFolders.map((folder) => join(folder, LOCAL_SETTINGS)),
      project: [join(cwd, '.claude', 'settings.json')],
      user: [join(configDir, 'settings.json')],
    };
    const layers = SETTING_SOURCES.toReversed().filter((layer) => this.sources.has(layer));
    return [
      ...(this.options.overrides ? [this.options.overrides] : []),
      ...readManagedSettings(files, this.machine),
      ...layers.flatMap((layer) => readSettings(files, layer, paths[layer])),
    ];
  }

  private findDisablingSwitch(): LaunchContext['disabled'] {
    if (this.options.bare) return { by: '--bare' };
    if (this.options.safeMode) return { by: '--safe-mode' };
    const by = DISABLING_VARIABLES.find((name) => isSwitchOn(this.variable(name)));
    return by ? { by, source: this.variable(by)?.source } : undefined;
  }

  /** Whether the user has accepted one of Claude Code's dialogs for this project. */
  hasAcceptedDialog(answer: 'hasClaudeMdExternalIncludesApproved' | 'hasTrustDialogAccepted'): boolean {
    return this.userState.project[answer] === true;
  }
}

function limitsOfModel(context: LaunchContext): ModelLimits {
  const shellTool = context.once(lacksGitBash) ? 'PowerShell' : 'Bash';
  return configuredModelLimits(context.model, (name) => context.variable(name), shellTool);
}

/** The real path of the folder that a session starts in. */
export function startingFolder(files: HostFiles, cwd: string): string {
  const real = files.realPath(cwd);
  if (real !== undefined && files.isDirectory(real)) return real;
  const remedy = 'Give the folder that Claude Code starts in.';
  const [cause] = files.unreadable.values();
  if (cause) throw new BriefedError('file-access', `${cwd} cannot be read (${cause}). ${remedy}`);
  throw new BriefedError('not-found', `${cwd} ${real ? 'is not a folder' : 'does not exist'}. ${remedy}`);
}

function validateSources(sources: readonly SettingSource[]): Set<SettingSource> {
  const unknown = sources.find((source) => !SETTING_SOURCES.includes(source));
  if (unknown !== undefined) throw invalidArgument(`Invalid setting source "${unknown}". Use user, project or local.`);
  return new Set(sources);
}
