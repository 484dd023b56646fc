import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getOrCreate, groupBy, uniqueBy } from '../../base/collections.js';
import { type BriefedError, isBriefedError, isSystemError } from '../../base/errors.js';
import type { ProjectIdentity } from '../../base/git/project-identity.js';
import { isInside, isSamePath } from '../../base/paths.js';
import type { Machine } from '../../loader/host.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import type { IngestFolders } from '../../observe/ledger/ingest.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { parseLeaf } from '../../observe/ledger/log.js';
import { listSessions, readSession, type SessionRow } from '../../observe/ledger/queries.js';
import { selectSessionEntries } from '../../observe/ledger/read.js';
import { projectHistories } from '../../observe/reports/project-names.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { prepareForLocalLedger } from '../../observe/sessions/privacy/withhold.js';
import { sha256Of } from '../../observe/sessions/texts.js';
import { findAllTranscripts, type TranscriptFile } from '../../observe/sessions/transcripts/find.js';
import { readSessionSender } from '../audit/ledger.js';
import { projectPolicy } from '../gate/governance.js';
import { committedSettings } from './committed-settings.js';
import { compareInvocations } from './compare-invocations.js';
import { type DefinitionInventory, definitionInventory, type InventoryDefinition } from './definitions.js';
import { readInvokedSkills } from './invoked-skills.js';
import { hookInventoryPrefix } from './record.js';

type MachineFolders = IngestFolders & { managedDir: string };

const SESSIONS_PER_WRITE = 100;

async function hasInventory({ store }: Ledger, { id, ended }: SessionRow): Promise<boolean> {
  const rows = await selectSessionEntries(store, store.db, id).where('id', 'like', `${id}:inventory:%`).execute();
  return rows
    .map((row) => parseLeaf(row))
    .some((leaf) => leaf.id.startsWith(hookInventoryPrefix(id)) || leaf.observation.at >= ended);
}

/** Takes the inventories of a checkout's sessions. Those that started in the same folder share the work. */
class InventoryTaker {
  private readonly machine: Machine;
  private readonly byFolder = new Map<string, DefinitionInventory>();
  private readonly settingsInGit = new Map<string, InventoryDefinition[]>();

  constructor(
    private readonly ledger: Ledger,
    private readonly folders: MachineFolders,
    private readonly checkout: string,
  ) {
    const { home, claudeDir, managedDir } = folders;
    const env = isSamePath(claudeDir, join(home, '.claude')) ? {} : { CLAUDE_CONFIG_DIR: claudeDir };
    this.machine = { host: diskHost, env, home, managedDir };
  }

  /** If the session's folder is gone, the checkout still shows the user's files, plugins and the skills' bodies. */
  async take(
    { id: session, cwd: folder = '', root = '', started, ended }: SessionRow,
    transcripts: TranscriptFile[],
  ): Promise<ObservationItem[]> {
    const { machine, checkout } = this;
    const isPresent = existsSync(folder);
    const cwd = isPresent ? folder : checkout;
    const policy = projectPolicy(new HostFiles(diskHost), { cwd, root: existsSync(root) ? root : checkout });
    const isFirst = !this.byFolder.has(cwd);
    const { head, body } = getOrCreate(this.byFolder, cwd, () =>
      definitionInventory(machine, { cwd }, this.folders.data, true),
    );
    const hasNoDefinitions = head.definitions.length === 0 && !policy && !existsSync(join(checkout, '.claude'));
    // If the session got a definition's text all the same, its file has been removed since.
    if (hasNoDefinitions && !(await readSession(this.ledger, session))?.texts.length) return [];
    const invocations = compareInvocations(machine, { cwd }, head.definitions, readInvokedSkills(transcripts));
    const hasChanged = !head.unchangedSince || head.unchangedSince > started;
    const earlier =
      isPresent && hasChanged
        ? getOrCreate(this.settingsInGit, cwd, () => committedSettings(machine, { cwd }, this.folders.data))
        : [];
    const outside = head.definitions.filter(({ path }) => !isInside(path, checkout));
    const found = isPresent
      ? { ...head, definitions: [...head.definitions, ...earlier], policy }
      : { definitions: outside, policy };
    const inPlace = found.definitions.filter(({ since = '' }) => since <= ended).length;
    const id = `${session}:inventory:${sha256Of(JSON.stringify([found, invocations, inPlace]))}`;
    const observation = { kind: 'inventory', session, at: new Date().toISOString(), ...found, invocations } as const;
    return [{ id, observation, texts: isFirst ? body : {} }];
  }
}

/**
 * Logs an inventory for each of the checkouts' sessions that ran on this machine and has none from a hook. Returns the
 * error of a project's policy that cannot be read, if there is one. That project's sessions then get no inventory.
 */
export async function logInventories(
  ledger: Ledger,
  checkouts: ProjectIdentity[],
  folders: MachineFolders,
): Promise<BriefedError | undefined> {
  const transcripts = groupBy(
    findAllTranscripts(folders.claudeDir, () => {}),
    ({ session }) => session,
  );
  const items: ObservationItem[] = [];
  const write = async (): Promise<void> => {
    if (items.length > 0) await ledger.append(prepareForLocalLedger(items.splice(0), folders.home), { via: 'audit' });
  };
  const distinct = uniqueBy(checkouts, ({ root }) => root);
  const histories = await projectHistories(ledger, distinct);
  let invalidPolicy: BriefedError | undefined;
  for (const [index, { root }] of distinct.entries()) {
    const taker = new InventoryTaker(ledger, folders, root);
    for (const session of await listSessions(ledger, { projects: histories[index]?.names ?? [], used: true })) {
      const own = transcripts.get(session.id);
      if ((await hasInventory(ledger, session)) || (!own && (await readSessionSender(ledger, session.id)))) continue;
      try {
        items.push(...(await taker.take(session, own ?? [])));
      } catch (error) {
        // The audit counts a session without an inventory as not judged.
        if (!isSystemError(error) && !isBriefedError(error)) throw error;
        if (isBriefedError(error) && error.code === 'invalid-config') invalidPolicy ??= error;
      }
      if (items.length >= SESSIONS_PER_WRITE) await write();
    }
    await write();
  }
  await ledger.refresh();
  return invalidPolicy;
}
