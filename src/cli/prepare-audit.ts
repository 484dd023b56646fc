import { existsSync } from 'node:fs';
import { identifyProject, type ProjectIdentity } from '../base/git/project-identity.js';
import { HostFiles } from '../loader/host-files.js';
import { diskHost } from '../loader/hosts/disk.js';
import { thisMachine } from '../loader/hosts/machine.js';
import type { LoaderNote } from '../loader/types.js';
import type { IngestFolders } from '../observe/ledger/ingest.js';
import type { Ledger } from '../observe/ledger/ledger.js';
import { listProjectRoots } from '../observe/ledger/queries.js';
import { sessionById } from '../observe/reports/find-session.js';
import { logProjectNames, projectHistories } from '../observe/reports/project-names.js';
import { enforcedManagedDir, readTrust, type Trust } from '../prove/approval/trust.js';
import { findDisabledTranscripts } from '../prove/audit/gaps.js';
import { logManifests } from '../prove/audit/log-manifests.js';
import { logTrust } from '../prove/audit/trust-log.js';
import type { Audit, AuditQuery } from '../prove/audit/types.js';
import { logInventories } from '../prove/inventory/log.js';
import { readAuditTrust } from '../server/sync/collector-trust.js';
import type { AuditScope, ScopeFlags } from './audit-scope.js';
import type { DatabaseFlag } from './open-ledger.js';

// What `audit`, `waive`, `ledger export` and the removals do before they audit.

/** Reads and logs the signers and policy. For this machine's own ledger, it also logs the checkouts' current manifests. */
export async function prepareAudit(
  ledger: Ledger,
  { database }: DatabaseFlag,
  userFolders: IngestFolders,
  checkouts: ProjectIdentity[],
  startFolders: string[],
): Promise<{ trust: Trust; judgedBy?: Audit['judgedBy']; unrecorded: LoaderNote[]; notes: LoaderNote[] }> {
  const files = new HostFiles(diskHost);
  const { managedDir, notes } = enforcedManagedDir(files);
  const places = { ...userFolders, managedDir };
  const { trust, judgedBy } = database ? { trust: readTrust(files, places) } : readAuditTrust(files, places);
  await logTrust(ledger, trust, 'audit');
  if (database) return { trust, unrecorded: [], notes };
  await logManifests(ledger, files, checkouts, places);
  const invalidPolicy = await logInventories(ledger, checkouts, places);
  if (invalidPolicy) throw invalidPolicy;
  return { trust, judgedBy, unrecorded: findDisabledTranscripts(thisMachine({ managedDir }), startFolders), notes };
}

/** The sessions to audit, and the folders whose checkouts may hold their manifests. */
async function selectSessions(
  ledger: Ledger,
  { session }: ScopeFlags,
  { filter, folders }: AuditScope,
): Promise<[AuditQuery, string[]]> {
  const cwd = process.cwd();
  if (session !== undefined) {
    const { id, root = cwd } = await sessionById(ledger, session);
    return [{ sessions: [id] }, existsSync(root) ? [root] : [root, cwd]];
  }
  return [filter, folders ?? [cwd, ...(await listProjectRoots(ledger)).map(({ root }) => root)]];
}

/** Prepares the audit of the sessions that the flags select. */
export async function prepareSelection(
  ledger: Ledger,
  flags: ScopeFlags,
  { notes: unread, ...places }: IngestFolders & { notes: LoaderNote[] },
  scope: AuditScope,
): Promise<{
  query: AuditQuery;
  trust: Trust;
  judgedBy?: Audit['judgedBy'];
  checkouts: ProjectIdentity[];
  notes: LoaderNote[];
}> {
  const [query, folders] = await selectSessions(ledger, flags, scope);
  const checkouts = folders.map(identifyProject);
  const startFolders = [...folders, ...checkouts.map(({ root }) => root)];
  const { trust, judgedBy, unrecorded, notes } = await prepareAudit(ledger, flags, places, checkouts, startFolders);
  const histories = await projectHistories(ledger, checkouts);
  if (!flags.database) await logProjectNames(ledger, histories);
  return { query: { ...query, histories, unread, unrecorded }, trust, judgedBy, checkouts, notes };
}
