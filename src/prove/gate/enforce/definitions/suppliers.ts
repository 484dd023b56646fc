import { getOrCreate } from '../../../../base/collections.js';
import { isSamePath } from '../../../../base/paths.js';
import { readSessionState, writeSessionState } from '../../../../base/session-state.js';
import { SOURCE_KINDS, type SourceKind } from '../../../../loader/context/source-kinds.js';
import { behavioursOf, type ClaudeCodeVersion } from '../../../../loader/versions.js';
import type { HookCall } from '../../../../observe/sessions/hook-call.js';
import type { HookProject } from '../../../../observe/sessions/hook-project.js';
import type { Rewrite } from '../../../../observe/sessions/record-rewrites.js';
import { type DefinitionKind, SUPPLIED_BY } from '../../../approval/definitions/kinds.js';
import { pinPathOf } from '../../../approval/definitions/pin-path.js';
import { precedenceOf } from '../../../approval/definitions/precedence.js';
import { possibleNames } from '../../../approval/definitions/texts.js';
import { isAllowed, type JudgedFile, type Judgement } from '../../../approval/judge.js';
import type { Enforcer } from '../enforcer.js';
import { type Catalogue, type CatalogueFile, type Program, takeCatalogue } from './catalogue.js';
import type { ClaudeCodeProcess, LaunchFlags } from './launch-flags.js';

export type Supplier = CatalogueFile;
export type RewrittenText = Pick<Rewrite, 'offered' | 'sent' | 'reminder'> & { kind: SourceKind; name: string };

export interface SupplierSetting {
  call: HookCall;
  /** The project that the session started in, and any worktree that it has entered. */
  projects: [HookProject, ...HookProject[]];
  enforcer: Enforcer;
  process: ClaudeCodeProcess;
}

/** The files that can have supplied the texts of one event, and what may be sent for each. */
export class Suppliers {
  /** What was replaced or withheld, for the ledger. */
  readonly rewrites: Rewrite[] = [];
  readonly claudeCode: ClaudeCodeVersion;
  readonly cwd: string;
  readonly root: string;
  readonly session: string;
  readonly flags: LaunchFlags;
  private readonly judgements = new Map<Supplier, Judgement>();
  private taken?: { head: Catalogue; body(): Record<string, string> }[];

  constructor(private readonly setting: SupplierSetting) {
    const [project] = setting.projects;
    this.claudeCode = behavioursOf(project.options.client);
    this.cwd = project.cwd;
    this.root = setting.enforcer.context.bases.root ?? project.cwd;
    this.session = setting.call.session;
    this.flags = setting.process.flags;
  }

  get files(): Supplier[] {
    return this.catalogues.flatMap(({ head }) => head.files);
  }

  get descriptionLimit(): number {
    return Math.min(...this.catalogues.map(({ head }) => head.descriptionLimit));
  }

  programs(kind: Program['kind']): Program[] {
    return this.catalogues.flatMap(({ head }) => head.programs.filter((program) => program.kind === kind));
  }

  /** Makes the skills of a `.claude` folder below the starting folder known for the rest of the session. */
  addNestedFolder(folder: string): void {
    const known = this.nestedFolders;
    if (known.includes(folder)) return;
    writeSessionState(this.nestedKey, [...known, folder]);
    this.taken = undefined;
  }

  at(path: string): Supplier | undefined {
    return this.files.find((file) => isSamePath(file.path, path));
  }

  /** The files that have this name, starting with the one that Claude Code would use. */
  named(kind: SourceKind, name: string): Supplier[] {
    const rank = ({ scope, pluginName }: Supplier): number => precedenceOf(kind, { scope, plugin: pluginName });
    return this.files
      .filter((file) => SUPPLIED_BY[kind].includes(file.kind) && file.names?.includes(name))
      .sort((a, b) => rank(a) - rank(b));
  }

  /** The files that have this name or, failing that, the signed ones that had it and have since been removed or renamed. */
  namedOrSigned(kind: SourceKind, name: string): Supplier[] {
    const onDisk = this.named(kind, name);
    if (onDisk.length > 0) return onDisk;
    return this.signed(kind).filter((file) => {
      const [source] = this.approvedSources(file);
      return source !== undefined && possibleNames({ ...file, plugin: file.pluginName, source }).includes(name);
    });
  }

  /** The signed files that can supply a kind of text, whether or not they are on disk. */
  signed(kind: SourceKind): Supplier[] {
    return this.setting.enforcer.signedFiles().flatMap(({ path, entry }) => {
      const definitionKind = entry.kind as DefinitionKind;
      if (!SUPPLIED_BY[kind].includes(definitionKind)) return [];
      const scope = entry.routes[0]?.scope ?? 'Project';
      const removed = { path, kind: definitionKind, scope, pluginName: entry.plugin, scripts: [] };
      return [this.at(path) ?? { ...removed, changedAtMs: Date.now() }];
    });
  }

  sourceOnDisk({ sourceSha256 = '' }: Supplier): string | undefined {
    return this.catalogues.map(({ body }) => body()[sourceSha256]).find((source) => source !== undefined);
  }

  /** The sources whose texts may be sent: the one on disk if that is allowed, and then the signed one. */
  *approvedSources(file: Supplier): Generator<string> {
    const onDisk = this.isAllowed(file) ? this.sourceOnDisk(file) : undefined;
    if (onDisk !== undefined) yield onDisk;
    const signed = file.installedPlugin ? undefined : this.setting.enforcer.signedVersionOf(file);
    if (signed && signed.source !== onDisk) yield signed.source;
  }

  isAllowed(file: Supplier): boolean {
    return isAllowed(this.judge(file));
  }

  isExempt(file: Supplier): boolean {
    return this.judge(file).verdict === 'exempt';
  }

  /** Whether the file is unchanged since Claude Code started, so that Claude Code can hold no other version of it. */
  isUnchanged({ changedAtMs }: Pick<Supplier, 'changedAtMs'>): boolean {
    return changedAtMs <= this.setting.process.startedAtMs;
  }

  /** Whether no file of these kinds can have been added to the project and removed again since Claude Code started. */
  areFoldersUnchanged(...kinds: (keyof Catalogue['changedAtMs'])[]): boolean {
    return this.catalogues.every(({ head }) =>
      kinds.every((kind) => this.isUnchanged({ changedAtMs: head.changedAtMs[kind] })),
    );
  }

  /** Whether whatever Claude Code has read from this file may be sent. For a text that cannot be compared. */
  isTrusted(file: Supplier): boolean {
    return this.isExempt(file) || (this.isAllowed(file) && this.isUnchanged(file));
  }

  /** The files at these paths that need approval and lack it. */
  unapprovedAmong(paths: string[]): Supplier[] {
    const wanted = new Set(paths);
    return this.files.filter((file) => wanted.has(file.path) && !this.isAllowed(file));
  }

  pluginRootOf({ pluginName }: Supplier): string | undefined {
    return this.programs('plugin').find(({ name }) => name === pluginName)?.root;
  }

  isPluginApproved(name: string | undefined): boolean {
    const plugins = this.programs('plugin').filter((plugin) => plugin.name === name);
    return plugins.length > 0 && plugins.every(({ paths }) => this.unapprovedAmong(paths).length === 0);
  }

  /** Notes a text that was replaced or withheld, for the user and the ledger. `file` is absent if none supplies it. */
  report(text: RewrittenText, file: Supplier | undefined): void {
    const action = text.sent === undefined ? 'withheld' : 'replaced';
    const verdict = this.notify(action, file ?? `the ${SOURCE_KINDS[text.kind].noun} of ${text.name.slice(0, 100)}`);
    if (this.setting.enforcer.isOverridden) return;
    const place = file && { path: this.toJudgedFile(file).path, scope: file.scope };
    this.rewrites.push({ occasion: 'definition', ...text, ...place, verdict });
  }

  /** Tells the user about a file, or about a text that has only a label. Returns the verdict. */
  notify(action: 'replaced' | 'withheld', subject: Supplier | string): Judgement['verdict'] {
    const { enforcer } = this.setting;
    const isLabel = typeof subject === 'string';
    const file = isLabel
      ? ({ path: subject, scope: 'Project', reason: 'definition' } as const)
      : this.toJudgedFile(subject);
    const onDisk: Judgement = isLabel ? { verdict: 'unlisted' } : this.judge(subject);
    // The file may have been restored or removed after Claude Code read it.
    const isStale = isAllowed(onDisk) || onDisk.verdict === 'unknown';
    const judgement: Judgement = isStale ? { ...onDisk, verdict: 'changed' } : onDisk;
    enforcer.note(file, enforcer.isOverridden ? 'overridden' : action, judgement);
    return judgement.verdict;
  }

  private judge(file: Supplier): Judgement {
    return getOrCreate(this.judgements, file, () => this.setting.enforcer.judge(this.toJudgedFile(file)));
  }

  /** A file of an installed plugin is judged by the plugin's pin. */
  private toJudgedFile(file: Supplier): JudgedFile {
    const pin = file.installedPlugin ? this.at(pinPathOf(file.installedPlugin)) : undefined;
    const { path, scope, sourceSha256 } = pin ?? file;
    return { path, scope, reason: 'definition', sourceSha256 };
  }

  private get nestedKey() {
    const { data, session } = this.setting.call;
    return { data, session, owner: 'nested-skills' };
  }

  private get nestedFolders(): string[] {
    return readSessionState<string[]>(this.nestedKey) ?? [];
  }

  private get catalogues() {
    this.taken ??= this.setting.projects.map((project) => {
      const { call, enforcer } = this.setting;
      const { pluginDirs, addDirs } = this.flags;
      const options = { ...project.options, pluginDirs, addDirs };
      const wanted = {
        data: call.data,
        hasPins: enforcer.context.policy.plugins === 'pin',
        nestedFolders: this.nestedFolders,
      };
      const key = ['catalogue', JSON.stringify([pluginDirs, addDirs, wanted])];
      const { head, body } = project.cached(key, (machine) => takeCatalogue(machine, options, wanted));
      let sources: Record<string, string> | undefined;
      return { head, body: () => (sources ??= body()) };
    });
    return this.taken;
  }
}
