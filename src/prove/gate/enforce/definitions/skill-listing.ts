import { dirname, join } from 'node:path';
import { pathBelow } from '../../../../base/paths.js';
import { isFrontmatterTrue, parseDefinition } from '../../../../loader/definitions.js';
import {
  aliasOf,
  cutDescription,
  descriptionOf,
  folderNote,
  scopedNote,
} from '../../../../loader/skills/description.js';
import { isListingLineOf } from '../../../../loader/skills/match-line.js';
import { parseWorkflow } from '../../../../loader/skills/workflows.js';
import { builtInSkillsAmong } from '../../../../observe/sessions/transcripts/context/built-in-skills.js';
import { NESTED_SKILL_NOTE } from '../../../approval/definitions/precedence.js';
import { enforceEntries, type Item, type ItemPlace, isLastOfItsName, type ListingRules } from './listing.js';
import type { Supplier, Suppliers } from './suppliers.js';

/** Claude Code's description of a skill or command that the user can type. */
export interface OfferedCommand {
  name: string;
  description: string;
  /** `builtin`, `plugin`, `mcp`, or `user` for any other file. */
  source: string;
  plugin?: string;
}

const INTRODUCTION = /^The following skills are available[^\n]*\n*/;
const DISCOVERY = /^New skills discovered in (.+), now available via the Skill tool:\n/;

/** The lines that passed as Claude Code's own while no description could have imitated them. */
const knownOwnLines = new Set<string>();

/** The starting folder's view of the folder that holds a nested skill. Undefined for any other file. */
function nestedFolderOf({ cwd }: Suppliers, { kind, path, pluginName }: Supplier): string | undefined {
  if (kind !== 'skill' || pluginName) return undefined;
  return /^(.+)\/\.claude\/skills\//s.exec(pathBelow(cwd, path) ?? '')?.[1];
}

/** A nested skill is listed as `FOLDER:NAME` when its name is taken. */
export function skillSuppliers(suppliers: Suppliers, name: string): Supplier[] {
  const colon = name.lastIndexOf(':');
  const scoped = colon < 0 ? [] : suppliers.named('skill', name.slice(colon + 1));
  const inFolder = scoped.filter((file) => nestedFolderOf(suppliers, file) === name.slice(0, colon));
  return inFolder.length > 0 ? inFolder : suppliers.namedOrSigned('skill', name);
}

class SkillListingRules implements ListingRules {
  readonly kind = 'skill-listing';
  private readonly areFoldersUnchanged: boolean;

  constructor(
    private readonly suppliers: Suppliers,
    private readonly commands: OfferedCommand[],
  ) {
    this.areFoldersUnchanged = suppliers.areFoldersUnchanged('skill', 'command', 'workflow');
  }

  suppliersOf(name: string): Supplier[] {
    return skillSuppliers(this.suppliers, name);
  }

  /** Claude Code does not describe the skills that the user cannot type, so any name without a space may be one. */
  isListedName(name: string): boolean {
    return /^\S+$/.test(name) || this.suppliers.named(this.kind, name).length > 0;
  }

  needsNoApproval(entry: Item, place: ItemPlace): boolean {
    const { suppliers } = this;
    const files = suppliers.named(this.kind, entry.name);
    if (files.length === 0) return isLastOfItsName(place) && this.hasNoFile(entry, place);
    return this.areFoldersUnchanged && !place.followsUnapproved && files.every((file) => suppliers.isExempt(file));
  }

  isLineOf({ text }: Item, { path }: Supplier, source: string): boolean {
    return isListingLineOf(text, { path, source }, this.suppliers.claudeCode);
  }

  render(name: string, file: Supplier, source: string): string | undefined {
    const { claudeCode, descriptionLimit } = this.suppliers;
    const form = file.kind as 'skill' | 'command' | 'workflow';
    const parsed = form === 'workflow' ? parseWorkflow(source) : parseDefinition(source, claudeCode);
    if (isFrontmatterTrue(parsed.data['disable-model-invocation'])) return undefined;
    const skill = { ...parsed, form, name, plugin: file.pluginName };
    const folder = nestedFolderOf(this.suppliers, file);
    const isScoped = folder !== undefined && name.startsWith(`${folder}:`);
    const note = folder && (isScoped ? scopedNote(folder, name.slice(folder.length + 1)) : folderNote(folder));
    const alias = isScoped ? undefined : aliasOf(skill);
    const label = alias && alias !== name ? `${name} (${alias})` : name;
    return `- ${label}: ${cutDescription(descriptionOf(skill, claudeCode, note), descriptionLimit)}`;
  }

  /** Whether an entry is Claude Code's own, or comes from a plugin's manifest or a server that may supply it. */
  private hasNoFile({ name, text }: Item, { items, followsUnapproved }: ItemPlace): boolean {
    const commands = this.commands.filter((command) => command.name === name);
    if (!commands.every((command) => this.mayDescribe(command)) || NESTED_SKILL_NOTE.test(text)) return false;
    const [command] = commands;
    const described = `- ${name}: ${command?.description}`;
    if (knownOwnLines.has(text) || (command && described.startsWith(text.replace(/…$/, '')))) return true;
    if (followsUnapproved && this.canImitateEntries()) return false;
    const names = items.map((item) => (this.suppliers.named(this.kind, item.name).length > 0 ? '' : item.name));
    const isOwn = command
      ? text.startsWith(`${described} - `)
      : this.areFoldersUnchanged && builtInSkillsAmong(names).has(name);
    if (isOwn) knownOwnLines.add(text);
    return isOwn;
  }

  /** Whether an unapproved description may have several lines. Recent versions join the lines of all but a workflow's. */
  private canImitateEntries(): boolean {
    const { suppliers } = this;
    const kinds = suppliers.claudeCode.cleansSkillDescriptions
      ? (['workflow'] as const)
      : (['workflow', 'skill', 'command'] as const);
    const mayHaveLines = (file: Supplier): boolean =>
      !suppliers.isUnchanged(file) || !/^.*$/.test(this.render('', file, suppliers.sourceOnDisk(file) ?? '') ?? '');
    const files = suppliers.files.filter((file) => kinds.some((kind) => kind === file.kind));
    const hasLines = this.commands.some(
      ({ source, description }) => source !== 'builtin' && description.includes('\n'),
    );
    return hasLines || files.some((file) => !suppliers.isTrusted(file) && mayHaveLines(file));
  }

  private mayDescribe({ source, plugin }: OfferedCommand): boolean {
    const { suppliers } = this;
    if (source === 'plugin') return suppliers.isPluginApproved(plugin);
    if (source !== 'mcp') return source === 'builtin';
    const paths = suppliers.programs('server').flatMap((server) => server.paths);
    return !suppliers.flags.mayHideSuppliers && suppliers.unapprovedAmong(paths).length === 0;
  }
}

/** Returns null if no entry is left. */
export function enforceSkillListing(suppliers: Suppliers, text: string, commands: OfferedCommand[]): string | null {
  for (const [, from, scopedTo] of text.matchAll(new RegExp(NESTED_SKILL_NOTE, 'g'))) {
    const folder = join(suppliers.cwd, from ?? scopedTo ?? '', '.claude');
    if (pathBelow(suppliers.cwd, folder)) suppliers.addNestedFolder(folder);
  }
  const [introduction = ''] = INTRODUCTION.exec(text) ?? [];
  const entries = enforceEntries(
    suppliers,
    new SkillListingRules(suppliers, commands),
    text.slice(introduction.length),
  );
  return entries.length > 0 ? introduction + entries.join('\n') : null;
}

/** The announcement of a folder's skills has only their names. The listing that follows it is what gets reported. */
export function enforceSkillDiscovery(suppliers: Suppliers, text: string): string | null {
  const [introduction, skillsFolder] = DISCOVERY.exec(text) ?? [];
  if (!introduction || !skillsFolder) return null;
  const folder = dirname(join(suppliers.cwd, skillsFolder));
  if (pathBelow(suppliers.cwd, folder)) suppliers.addNestedFolder(folder);
  const isApproved = (line: string): boolean =>
    skillSuppliers(suppliers, line.slice('- '.length)).some((file) => !suppliers.approvedSources(file).next().done);
  const lines = text.slice(introduction.length).split('\n').filter(isApproved);
  return lines.length > 0 ? introduction + lines.join('\n') : null;
}
