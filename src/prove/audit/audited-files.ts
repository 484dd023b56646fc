import { uniqueBy } from '../../base/collections.js';
import { managedDir } from '../../base/folders.js';
import { pathModuleFor } from '../../base/paths.js';
import {
  type LoadSource,
  type Session,
  type SessionMoment,
  type SessionPrompt,
  sentPrompts,
} from '../../observe/sessions/session.js';
import type { ManifestFile } from '../approval/format.js';
import { manifestPathOf, nameKeyFor, type ResolvedBases } from '../approval/manifest-paths.js';
import type { LaunchMoment } from './managed-delivery.js';
import type { CheckedManifest } from './manifest-checker.js';
import type { SessionApprovals } from './session-approvals.js';
import type { ComparedFile } from './texts.js';

/** A load, change note or definition that needs a verdict, with how it came about. */
export interface AuditedFile extends ComparedFile, Pick<SessionMoment, 'at' | 'promptId' | 'agentId' | 'inherited'> {
  lineage: string[];
  trigger?: string;
  witnesses: LoadSource[];
}

/** Whether the mod judged every text of the session as it was sent. What was on disk then does not matter. */
export function isEnforcedThroughout(session: Session): boolean {
  const sent = sentPrompts(session);
  return sent.length > 0 && sent.every(({ enforced }) => enforced);
}

function auditedLoads(session: Session): AuditedFile[] {
  const { loads } = session;
  const isEnforced = isEnforcedThroughout(session);
  const latest = new Map<string, AuditedFile>();
  // A forked subagent repeats the main agent's loads, which are audited only once.
  return loads
    .filter(({ agentId, inherited }) => !(agentId && inherited))
    .map((load) => {
      const { agentId, path, parent, witnesses } = load;
      const importer = latest.get(`${agentId}\0${parent}`);
      const lineage = parent ? [...(importer?.lineage ?? []), parent] : [];
      const trigger = load.trigger ?? (load.lazy ? importer?.trigger : undefined);
      const traced: AuditedFile = { ...load, lineage, trigger, inferred: !witnesses.includes('hook') };
      if (isEnforced && load.sha256) traced.sourceSha256 = undefined;
      // Claude Code reports the patterns of the file on disk, and not those of the signed file that was sent.
      if (load.replaced) traced.globs = undefined;
      latest.set(`${agentId}\0${path}`, traced);
      return traced;
    });
}

function auditedChangeNotes({ changeNotes, loads }: Session): AuditedFile[] {
  if (changeNotes.length === 0) return [];
  const scopes = new Map(loads.map(({ path, scope }) => [path, scope]));
  const lazy = new Set(loads.filter((load) => load.lazy).map(({ path }) => path));
  return changeNotes.map((note) => ({
    ...note,
    scope: scopes.get(note.path) ?? 'Project',
    lazy: lazy.has(note.path),
    reason: 'change-note',
    lineage: [],
    witnesses: ['transcript'],
  }));
}

/**
 * The project's definitions and the plugins of each inventory, with the first prompt at which each was in place. A
 * developer's own `settings.local.json` is left out: it is judged only by the texts that it sent.
 */
function inventoriedDefinitions({ inventories }: Session, sent: SessionPrompt[]) {
  return inventories.flatMap((inventory) =>
    inventory.definitions
      .filter(({ untracked }) => !untracked)
      .filter(({ kind, scope, plugin }) => (plugin ? kind === 'plugin' : scope === 'Project' || scope === 'Local'))
      .map((each) => ({
        ...each,
        prompt: sent.find(({ at }) => each.since && each.since <= at && at <= inventory.at),
      })),
  );
}

/** False if, without the gate, the project's definitions may have changed between the session and its inventories. */
export function areDefinitionsRecorded(session: Session): boolean {
  if (session.governed.some(({ definitions }) => definitions) || isEnforcedThroughout(session)) return true;
  const { inventories, started } = session;
  const isUnchanged = inventories.every(({ unchangedSince }) => unchangedSince && unchangedSince <= started);
  return (
    inventories.length > 0 &&
    isUnchanged &&
    inventoriedDefinitions(session, sentPrompts(session)).every(({ prompt }) => prompt)
  );
}

/**
 * The gate and the inventories record a definition many times, so each version is audited only the first time. Under
 * `enforce`, a definition is judged only by the texts of it that were sent.
 */
function auditedDefinitions(session: Session): AuditedFile[] {
  const common = { reason: 'definition', lineage: [] };
  if (isEnforcedThroughout(session)) return [];
  const unenforced = sentPrompts(session).filter(({ enforced }) => !enforced);
  const byGate = session.governed.flatMap(({ definitions = [], at, promptId }) =>
    definitions.map((each): AuditedFile => ({ ...each, ...common, at, promptId, witnesses: ['hook'] })),
  );
  const onDisk = inventoriedDefinitions(session, unenforced).flatMap(
    ({ path, scope, sourceSha256, prompt }): AuditedFile[] =>
      prompt ? [{ ...common, path, scope, sourceSha256, at: prompt.at, promptId: prompt.promptId, witnesses: [] }] : [],
  );
  return uniqueBy([...byGate, ...onDisk], ({ path, sourceSha256 }) => `${sourceSha256} ${path}`);
}

export function auditedFilesOf(session: Session): AuditedFile[] {
  return [...auditedLoads(session), ...auditedChangeNotes(session), ...auditedDefinitions(session)];
}

interface MissingFile {
  load: AuditedFile;
  approval: CheckedManifest;
  entry: ManifestFile;
}

/** The files that load at launch, with their imports at any depth. */
function launchFilesOf(files: ManifestFile[]): Set<ManifestFile> {
  const found = new Set(files.filter(({ routes }) => routes.some(({ reason }) => reason === 'session_start')));
  for (const { path } of found)
    for (const entry of files)
      if (entry.routes.some(({ reason, parent }) => reason === 'include' && parent === path)) found.add(entry);
  return found;
}

/** If no hook recorded the managed folder, the platform is inferred from the home folder's path. */
function managedPathOf(name: string, { managed, home = '', isWindows }: ResolvedBases): string {
  const unixPlatform = home.startsWith('/Users/') ? 'darwin' : 'linux';
  const platform = isWindows ? 'win32' : unixPlatform;
  const folder = managed ?? managedDir({}, platform);
  return name.startsWith('<') ? name : pathModuleFor(folder).resolve(folder, name);
}

function startOf({ started }: Session, firstPrompt: SessionPrompt | undefined): LaunchMoment {
  return { at: started, firstPrompt };
}

/** The newer managed manifest that the session's machine should have had, if its launch files differ from those there. */
export function findMissedManagedUpdate(session: Session, approvals: SessionApprovals): CheckedManifest | undefined {
  const firstPrompt = sentPrompts(session).find(({ agentId, inherited }) => !agentId && !inherited);
  const current = approvals.managedManifestAt(startOf(session, firstPrompt));
  const update = current && approvals.managedUpdateAfter(current, session.started);
  if (!current || !update) return undefined;
  const launchTexts = ({ files }: CheckedManifest): string =>
    [...launchFilesOf(files)]
      .map(({ text }) => text)
      .sort()
      .join();
  return launchTexts(update) === launchTexts(current) ? undefined : update;
}

/** Finds the managed launch files that the main agent lacked, at the start or after a compaction. */
export function findMissingManagedFiles(session: Session, approvals: SessionApprovals): MissingFile[] {
  // Only a complete transcript can show that a file was not sent.
  if (session.gaps.some(({ kind, agentId }) => !agentId && kind !== 'no-hook' && kind !== 'no-project')) return [];
  const prompts = session.prompts.filter(({ agentId, inherited }) => !agentId && !inherited);
  const starts = [{ step: -1, at: '' }, ...session.compactions.filter(({ agentId }) => !agentId)];
  return starts.flatMap((start, index) => {
    const end = starts[index + 1]?.step ?? Infinity;
    const prompt = prompts.find(({ requested }) => requested && requested[0] < end && requested[1] > start.step);
    const at = prompt && [prompt.at, start.at].sort().at(-1);
    const approval = at && approvals.managedManifestAt(index === 0 ? startOf(session, prompt) : start);
    if (!prompt || !approval) return [];
    const keyOf = nameKeyFor(approvals.bases);
    const present = session.loads
      .filter(({ agentId, step, until = Infinity }) => !agentId && step < end && until > start.step)
      .map(({ path }) => keyOf(manifestPathOf('managed', path, approvals.bases) ?? path));
    const reason = index === 0 ? 'session_start' : 'compact';
    const launch = { at, promptId: prompt.promptId, scope: 'Managed', reason } as const;
    return [...launchFilesOf(approval.files)]
      .filter((entry) => !present.includes(keyOf(entry.path)))
      .map((entry): MissingFile => {
        const path = managedPathOf(entry.path, approvals.bases);
        return { approval, entry, load: { ...launch, path, lineage: [], witnesses: ['transcript'] } };
      });
  });
}
