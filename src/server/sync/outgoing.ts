import { unique, uniqueBy } from '../../base/collections.js';
import { identifyProject } from '../../base/git/project-identity.js';
import { orUndefined } from '../../base/or-undefined.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../../base/session-state.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import type { ObservationItem, ObservationOf } from '../../observe/sessions/observation.js';
import { deliveredFiles, type ShownFile } from '../../observe/sessions/privacy/classify.js';
import { localDisk } from '../../observe/sessions/privacy/disk.js';
import { forCollector } from '../../observe/sessions/privacy/withhold.js';
import { gitDirCreatedAt, projectNameItems, repositoryId } from '../../observe/sessions/project-name.js';
import type { RecordedScope } from '../../observe/sessions/session.js';
import { ApprovedCopies } from '../../prove/approval/approved-copies.js';
import { managedTrustDir, readMachineConfig } from '../../prove/approval/trust.js';
import { type GateFacts, mayBeKeptBack, updateGateFacts } from './enforced-texts.js';

/** A full disk must not stop the sync, because sending the outbox frees space. */
function saveIfPossible(key: SessionStateKey, state: unknown): void {
  orUndefined(() => writeSessionState(key, state));
}

function repositoryNameItems({ root, project, at }: ObservationOf<'place'>, data: string): ObservationItem[] {
  const { commonDir } = identifyProject(root);
  // The folder may have held another repository when the session ran.
  if (!commonDir || gitDirCreatedAt(commonDir) > Date.parse(at)) return [];
  const repository = repositoryId(commonDir);
  const key = { data, session: repository, owner: 'project-names' };
  const names = unique([...(readSessionState<string[]>(key) ?? []), project]);
  saveIfPossible(key, names);
  return projectNameItems(repository, names);
}

/** Builds the items that tell the collector which project names belong to the same repository. */
function projectNameItemsToSend(items: ObservationItem[], data: string): ObservationItem[] {
  const places = items.flatMap(({ observation }) => (observation.kind === 'place' ? [observation] : []));
  const latest = new Map(places.map((place) => [JSON.stringify([place.root, place.project]), place]));
  const names = [...latest.values()].flatMap((place) => repositoryNameItems(place, data));
  return uniqueBy(names, ({ id }) => id);
}

/** What earlier batches showed about a session, which is needed to tell which of its texts may be sent. */
interface SessionFiles {
  place?: ObservationOf<'place'>;
  scopes: [path: string, scope: RecordedScope][];
  gate?: GateFacts;
}

export function senderStateKey(data: string, session: string): SessionStateKey {
  return { data, session, owner: 'sender' };
}

function updateSessionFiles(data: string, session: string, items: ObservationItem[]): SessionFiles {
  const key = senderStateKey(data, session);
  const before = readSessionState<SessionFiles>(key) ?? { scopes: [] };
  const scopes = new Map(before.scopes);
  let { place, gate = {} } = before;
  for (const { observation } of items) {
    if (observation.session !== session) continue;
    if (observation.kind === 'place') place ??= observation;
    gate = updateGateFacts(gate, observation);
    for (const { path, scope } of deliveredFiles([observation])) scopes.set(path, scope);
  }
  const after = { place, scopes: [...scopes], gate };
  // If this state cannot be saved, later batches withhold more.
  if (JSON.stringify(after) !== JSON.stringify(before)) saveIfPossible(key, after);
  return after;
}

/** Only the managed configuration can ask for personal text. The user's and the repository's cannot. */
export function collectsPersonalText(managedDir: string): boolean {
  return readMachineConfig(new HostFiles(diskHost), managedTrustDir(managedDir))?.collectPersonalText === true;
}

/** Removes from a batch the texts that must stay on this machine, and adds the project's names. */
export function prepareForCollector(
  items: ObservationItem[],
  data: string,
  includesPersonal: boolean,
): ObservationItem[] {
  const ids = new Set(items.map(({ observation }) => observation.session));
  const bySession = new Map([...ids].map((session) => [session, updateSessionFiles(data, session, items)]));
  const sessions = [...bySession.values()];
  const places = sessions.flatMap(({ place }) => place ?? []);
  const scopes = new Map(sessions.flatMap((session) => session.scopes));
  const home = places[0]?.home ?? process.getBuiltinModule('node:os').homedir();
  const copies = new ApprovedCopies(data);
  const sendable = forCollector(items, {
    ...{ places, scopes, home, disk: localDisk, includesPersonal },
    mayBeKeptBack: (file: ShownFile) => mayBeKeptBack(file, bySession.get(file.record.session)?.gate ?? {}, copies),
  });
  return [...sendable, ...projectNameItemsToSend(items, data)];
}
