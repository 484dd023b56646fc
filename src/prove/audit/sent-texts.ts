import { groupBy, uniqueBy } from '../../base/collections.js';
import { AGENT_COPY_PREFIX } from '../../base/own-mod.js';
import { isSamePath, pathBelow, pathModuleFor } from '../../base/paths.js';
import type { SourceKind } from '../../loader/context/source-kinds.js';
import { type Session, type SessionText, sentPrompts } from '../../observe/sessions/session.js';
import { type DefinitionKind, SUPPLIED_BY } from '../approval/definitions/kinds.js';
import { pinPathOf } from '../approval/definitions/pin-path.js';
import { NESTED_SKILL_NOTE, precedenceOf } from '../approval/definitions/precedence.js';
import type { ManifestFile } from '../approval/format.js';
import { belongsToRepository, isHomeFile, isSkillBelowHome } from '../approval/ownership.js';
import { textHash } from '../approval/renderings.js';
import { AGENT_COPY_DESCRIPTION, WITHHELD_AGENT_PROMPT } from '../gate/enforce/definitions/withheld-agent.js';
import type { InventoryDefinition } from '../inventory/definitions.js';
import type { AuditedFile } from './audited-files.js';
import { namesOfApproved } from './definition-texts.js';
import type { AuditEvidence, NotJudgedKind } from './types.js';

// A transcript gives only the name of most texts. This finds the files that can have supplied each of them.

type Inventory = Session['inventories'][number];
type Supplier = Pick<InventoryDefinition, 'path' | 'scope'> & Partial<InventoryDefinition>;

/** `compared` if the audit compares the text with its approved source, or else what it is counted as. */
export const TEXT_TREATMENT: Record<SourceKind, 'compared' | NotJudgedKind> = {
  'claude-md': 'compared',
  'agents-md': 'compared',
  rule: 'compared',
  import: 'compared',
  'auto-memory': 'compared',
  'managed-setting': 'compared',
  'skill-listing': 'compared',
  'agent-listing': 'compared',
  skill: 'compared',
  agent: 'compared',
  'output-style': 'compared',
  'hook-output': 'hook-output',
  'mcp-instructions': 'mcp-instructions',
  setting: 'compared',
  'system-prompt': 'system-prompt',
  unknown: 'unknown',
};

/** Any agent can take a copy's name, so the line must have a copy's words too. An erased line cannot be told apart. */
function isLineOfCopy({ name, sha256 }: SessionText, { textInfo }: Session, { textOf }: AuditEvidence): boolean {
  const redacted = textInfo?.find((info) => info.sha256 === sha256)?.redacted;
  const line = textOf(sha256) ?? (redacted && textOf(redacted));
  if (line === undefined) return true;
  const start = `- ${name}: ${AGENT_COPY_DESCRIPTION} (Tools: `;
  return line.startsWith(start) && /^[^\n]*\)$/.test(line.slice(start.length));
}

/**
 * With an older Claude Code, the mod registers a signed copy of each agent. It removes their lines from the listing, which
 * the transcript does not show. A copy's prompt loses its name here, and is then compared with every approved agent.
 */
function withoutAgentCopies(session: Session, evidence: AuditEvidence): SessionText[] {
  return session.texts.flatMap((text) => {
    if (!text.name?.startsWith(AGENT_COPY_PREFIX)) return [text];
    if (text.kind === 'agent-listing') return isLineOfCopy(text, session, evidence) ? [] : [text];
    if (text.kind !== 'agent') return [text];
    return text.sha256 === textHash(WITHHELD_AGENT_PROMPT) ? [] : [{ ...text, name: undefined }];
  });
}

/** Each version of a text once. A restored skill is a copy of one that was invoked earlier. */
export function distinctTexts(session: Session, evidence: AuditEvidence): SessionText[] {
  const { builtInTexts } = session;
  const texts = sentPrompts(session).some(({ enforced }) => enforced)
    ? withoutAgentCopies(session, evidence)
    : session.texts;
  const sent = [...texts, ...builtInTexts].filter(
    ({ agentId, inherited, reason }) => !(agentId && inherited) && reason !== 'restored',
  );
  return uniqueBy(sent, ({ kind, name, path, sha256, commandSha256 }) =>
    [kind, name, path, sha256, commandSha256].join(),
  );
}

/** A plugin's definitions have its name as a prefix. Its hooks look like any others. */
export function mayBeFromPlugin({ kind, name = '' }: SessionText): boolean {
  return kind === 'hook-output' || name.includes(':');
}

export class TextSuppliers {
  private readonly byName = new Map<Inventory, Map<string, { definition: InventoryDefinition }[]>>();

  constructor(
    private readonly session: Session,
    private readonly evidence: AuditEvidence,
  ) {
    for (const inventory of session.inventories) {
      const named = inventory.definitions.flatMap((definition) =>
        (definition.names ?? []).map((name) => ({ name, definition })),
      );
      this.byName.set(
        inventory,
        groupBy(named, ({ name }) => name),
      );
    }
  }

  /** Hooks take a new inventory only after a change, so the last one also holds for later texts. */
  inventoryFor({ at }: SessionText): Inventory | undefined {
    const { inventories } = this.session;
    return inventories.find((each) => each.at >= at) ?? inventories.at(-1);
  }

  /** Whether the project may have had a definition that was removed or changed before the inventory was taken. */
  hasProjectChanged(text: SessionText): boolean {
    const inventory = this.inventoryFor(text);
    return inventory !== undefined && !(inventory.unchangedSince && inventory.unchangedSince <= this.session.started);
  }

  /** The files on disk that have the text's name, starting with the one that Claude Code would use. */
  onDisk(text: SessionText): AuditedFile[] {
    return this.definitionsOf(text).map((each) => this.auditedFile(text, each));
  }

  /** The known versions of the settings files that have a hook. Empty if another kind of file has it too. */
  settingsWithHook(text: SessionText): (AuditedFile & { wasInPlace: boolean })[] {
    const { at, promptId, agentId, inherited } = text;
    const definitions = this.definitionsOf(text);
    if (definitions.some(({ kind }) => kind !== 'settings')) return [];
    return definitions.map(({ path, scope, sourceSha256, since }) => ({
      ...{ at, promptId, agentId, inherited, path, scope, sourceSha256 },
      reason: 'definition',
      lineage: [],
      witnesses: ['transcript'],
      wasInPlace: since !== undefined && since <= at,
    }));
  }

  private definitionsOf(text: SessionText): InventoryDefinition[] {
    const { kind, path, name, commandSha256 } = text;
    const inventory = this.inventoryFor(text);
    const key = kind === 'hook-output' ? commandSha256 : name;
    const named =
      (inventory &&
        this.byName
          .get(inventory)
          ?.get(key ?? '')
          ?.map((each) => each.definition)) ??
      [];
    const atPath =
      path && kind !== 'hook-output' ? inventory?.definitions.filter((each) => isSamePath(each.path, path)) : [];
    const rank = (supplier: Supplier): number => precedenceOf(kind, supplier);
    return [...(atPath ?? []), ...named.toSorted((a, b) => rank(a) - rank(b))].filter((each) =>
      SUPPLIED_BY[kind].includes(each.kind as DefinitionKind),
    );
  }

  /** The files of the project's manifests that can have the text's name. */
  approved(text: SessionText, entries: ManifestFile[]): AuditedFile[] {
    const { root } = this.session;
    const { kind, name } = text;
    const canSupply = (entry: ManifestFile): boolean =>
      SUPPLIED_BY[kind].includes(entry.kind as DefinitionKind) &&
      (name === undefined || namesOfApproved(entry, this.evidence).includes(name));
    if (root === undefined) return [];
    return uniqueBy(entries.filter(canSupply), ({ path }) => path).map(({ path, routes }) => {
      const supplier = { path: pathModuleFor(root).join(root, path), scope: routes[0]?.scope ?? 'Project' };
      return this.auditedFile(text, supplier);
    });
  }

  /** The file that the transcript itself points to, if that is the repository's or the user's. */
  stated(text: SessionText): AuditedFile | undefined {
    const { session } = this;
    const path = text.kind === 'hook-output' ? undefined : (text.path ?? this.nestedSkillPath(text));
    if (path === undefined) return undefined;
    const isMemory = text.kind === 'auto-memory';
    if (belongsToRepository(path, session) || isSkillBelowHome(path, session)) {
      const known = this.inventoryFor(text)?.definitions.find((each) => isSamePath(each.path, path));
      return this.auditedFile(text, known ?? { path, scope: 'Project' });
    }
    if (isMemory) return this.auditedFile(text, { path, scope: 'AutoMem' });
    const isInHome = isHomeFile(path, true, session) && pathBelow(session.home, path) !== undefined;
    return isInHome && !text.name?.includes(':') ? this.auditedFile(text, { path, scope: 'User' }) : undefined;
  }

  private nestedSkillPath({ kind, name = '', sha256 }: SessionText): string | undefined {
    const { cwd } = this.session;
    const note = kind === 'skill-listing' ? NESTED_SKILL_NOTE.exec(this.evidence.textOf(sha256) ?? '') : undefined;
    const folder = note?.[1] ?? note?.[2];
    if (!cwd || !folder) return undefined;
    return pathModuleFor(cwd).join(cwd, folder, '.claude', 'skills', name.split(':').at(-1) ?? '', 'SKILL.md');
  }

  /** A text of an installed plugin is judged by the plugin's pin. */
  private auditedFile(text: SessionText, supplier: Supplier): AuditedFile {
    const { at, promptId, agentId, inherited, kind, name = '', sha256 } = text;
    const common = { at, promptId, agentId, inherited, reason: 'definition', lineage: [] };
    const hashInPlace = (file: Supplier | undefined): string | undefined =>
      file?.since && file.since <= at ? file.sourceSha256 : undefined;
    if (supplier.plugin) {
      const path = pinPathOf(supplier.plugin);
      const pin = this.inventoryFor(text)?.definitions.find((each) => isSamePath(each.path, path));
      return { ...common, path, scope: 'User', sourceSha256: hashInPlace(pin), witnesses: ['transcript'] };
    }
    const invocation = kind === 'skill' ? this.invocationOf(sha256) : undefined;
    const sent = {
      kind,
      name,
      client: this.session.client,
      invocation,
      sourceInPlace: hashInPlace(supplier),
      replaced: text.replaced,
    };
    return { ...common, path: supplier.path, scope: supplier.scope, sha256, sent, witnesses: ['transcript'] };
  }

  /** What the inventories found when they compared an invoked skill with its files. */
  invocationOf(sha256: string): Inventory['invocations'][number] | undefined {
    const found = this.session.inventories.flatMap(({ invocations }) =>
      invocations.filter((each) => each.sha256 === sha256),
    );
    if (found.length === 0) return undefined;
    return { sha256, matches: found.flatMap((each) => each.matches), differs: found.flatMap((each) => each.differs) };
  }
}
