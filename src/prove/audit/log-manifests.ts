import { join } from 'node:path';
import { unique } from '../../base/collections.js';
import { identifyProject, type ProjectIdentity } from '../../base/git/project-identity.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import { isInside } from '../../base/paths.js';
import type { HostFiles } from '../../loader/host-files.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { listSessions, readSession } from '../../observe/ledger/queries.js';
import { queryInChunks } from '../../observe/ledger/store.js';
import { manifestId, manifestItem } from '../../observe/sessions/manifest-item.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { prepareForLocalLedger } from '../../observe/sessions/privacy/withhold.js';
import { checkoutsAround, isOutsideRepositories, portablePath } from '../approval/checkouts.js';
import { isHashOnly } from '../approval/definitions/kinds.js';
import { entriesInText } from '../approval/format.js';
import {
  asCheckoutManifest,
  type FoundManifest,
  type LockFolders,
  readManifests,
  verifyManifest,
} from '../approval/manifests.js';
import { committedSource, readApprovedSource, readApprovedSources } from '../approval/sources.js';
import { readTrust } from '../approval/trust.js';

/** For a project that is a plain folder: the repositories below it that have a manifest and whose files loaded. */
async function checkoutsBelow(
  ledger: Ledger,
  { project, root }: ProjectIdentity,
  home: string,
): Promise<ProjectIdentity[]> {
  if (!isOutsideRepositories(project, { root, home, ...resolveHomeLinks(home) })) return [];
  const paths = new Set<string>();
  for (const { id } of await listSessions(ledger, { projects: [project] }))
    for (const { path } of (await readSession(ledger, id))?.loads ?? []) paths.add(path);
  return [...new Set([...paths].flatMap((path) => checkoutsAround(path, root)))].map(identifyProject);
}

/** The approved sources of the definitions that have been edited in this checkout, as far as git has them. */
function editedSources(files: HostFiles, { scope, text }: FoundManifest, root: string, data: string): string[] {
  return (scope === 'project' ? entriesInText(text) : []).flatMap((entry) => {
    const path = join(root, entry.path);
    const isDefinition = entry.routes.some(({ reason }) => reason === 'definition');
    if (!isDefinition || isHashOnly(entry.kind) || !isInside(path, root)) return [];
    if (readApprovedSource(files, path, entry, data) !== undefined) return [];
    return committedSource(files, root, path, entry, data) ?? [];
  });
}

/**
 * Logs the manifests that are on disk now, so that sessions without hooks can be audited. An unsigned project manifest
 * is logged again after each new session, as evidence that a later signature came too late.
 */
export async function logManifests(
  ledger: Ledger,
  files: HostFiles,
  checkouts: ProjectIdentity[],
  { home, data, claudeDir, managedDir }: Omit<LockFolders, 'root'> & { home: string; data: string },
): Promise<void> {
  const at = new Date().toISOString();
  const loggedScopes = new Set<string>();
  const trust = readTrust(files, { data, managedDir });
  for (const identity of new Map(checkouts.map((each) => [each.root, each])).values()) {
    const { project, aliases, root } = identity;
    const [lastSession] = await listSessions(ledger, { projects: [project], used: true, limit: 1 });
    const items: ObservationItem[] = [];
    const add = (found: FoundManifest, item: ReturnType<typeof manifestItem>): void => {
      items.push(item);
      if (found.scope !== 'project' || !lastSession || verifyManifest(found, trust, at).standing !== 'unsigned') return;
      item.observation.afterSession = lastSession.ended;
      item.id = manifestId(item.observation);
    };
    for (const found of readManifests(files, { root, claudeDir, managedDir, aliases }, project)) {
      if (found.scope !== 'project' && loggedScopes.has(found.scope)) continue;
      loggedScopes.add(found.scope);
      const sources = readApprovedSources(files, found, { root, home, managed: managedDir }, data);
      const item = manifestItem(found, [...sources, ...editedSources(files, found, root, data)], at);
      if (found.scope === 'project') item.observation.root = root;
      add(found, item);
    }
    for (const inner of await checkoutsBelow(ledger, identity, home)) {
      const checkout = portablePath(inner.root, { home, ...resolveHomeLinks(home) });
      for (const found of readManifests(files, { ...inner, claudeDir, managedDir }, inner.project))
        if (found.scope === 'project') add(found, manifestItem(asCheckoutManifest(found, checkout), [], at));
    }
    if (items.length > 0) await ledger.append(prepareForLocalLedger(items, home), { via: 'audit' });
  }
  await ledger.refresh();
}

/** The checkouts in which these sessions ran. Those of a session that another machine sent are not on this disk. */
export async function checkoutsOfSessions(ledger: Ledger, ids: string[]): Promise<ProjectIdentity[]> {
  const wanted = new Set(ids);
  const sent = await queryInChunks(ids, (chunk) =>
    ledger.store.db.selectFrom('owners').select('session').where('session', 'in', chunk).execute(),
  );
  for (const { session } of sent) wanted.delete(session);
  const rows = wanted.size > 0 ? await listSessions(ledger) : [];
  return unique(rows.flatMap(({ id, root }) => (root && wanted.has(id) ? [root] : []))).map(identifyProject);
}
