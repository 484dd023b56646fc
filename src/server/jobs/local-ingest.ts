import { hash } from 'node:crypto';
import { identifyProject, type ProjectIdentity } from '../../base/git/project-identity.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import type { LoaderNote } from '../../loader/types.js';
import { ingestNewRecords } from '../../observe/ledger/ingest.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { listProjectRoots } from '../../observe/ledger/queries.js';
import { readLogSize } from '../../observe/ledger/read.js';
import { readMeta, writeMeta } from '../../observe/ledger/schema.js';
import type { OnProgress } from '../../observe/ledger/store.js';
import { scopeOfProject } from '../../observe/ledger/transcript-scope.js';
import { logProjectNames, projectHistories } from '../../observe/reports/project-names.js';
import { isOutsideRepositories } from '../../prove/approval/checkouts.js';
import { readManifests } from '../../prove/approval/manifests.js';
import { findDisabledTranscripts, missedSessionGaps } from '../../prove/audit/gaps.js';
import { logManifests } from '../../prove/audit/log-manifests.js';
import { logInventories } from '../../prove/inventory/log.js';
import type { LocalMachine } from '../server-context.js';

/** Adds this machine's new records and manifests to the ledger, as `briefed audit` does before it audits. */
export class LocalIngest {
  /** For each checkout, the hash of the manifests that were last logged from it. */
  private readonly loggedManifestHashes = new Map<string, string>();
  /** The last result of `linkProjectNames`, and the log size and checkouts that it was computed for. */
  private removedWorktrees: { state: string; notes: LoaderNote[] } = { state: '', notes: [] };

  constructor(
    private readonly ledger: Ledger,
    private readonly local: LocalMachine,
    private readonly signal: AbortSignal,
  ) {}

  async run(onProgress: OnProgress): Promise<void> {
    const { ledger, local } = this;
    const scope = local.all ? { all: true } : scopeOfProject(identifyProject(local.cwd));
    const { added, notes } = await ingestNewRecords(ledger, local, scope, (progress) => {
      this.signal.throwIfAborted();
      onProgress(progress);
    });
    const otherProjects = local.all ? await listProjectRoots(ledger) : [];
    const folders = [local.cwd, ...otherProjects.map(({ root }) => root)];
    const files = new HostFiles(diskHost);
    const isFirstRun = this.loggedManifestHashes.size === 0;
    for (const folder of new Set(folders)) {
      const identity = identifyProject(folder);
      const state = hash('sha256', JSON.stringify(readManifests(files, { ...local, ...identity }, identity.project)));
      // A new load may come from a repository below the folder, whose manifest is not logged yet.
      const mayHaveCheckouts = added > 0 && isOutsideRepositories(identity.project, { ...identity, home: local.home });
      if (this.loggedManifestHashes.get(identity.root) !== state || mayHaveCheckouts)
        await logManifests(ledger, files, [identity], local);
      this.loggedManifestHashes.set(identity.root, state);
    }
    if (added > 0 || isFirstRun) await logInventories(ledger, folders.map(identifyProject), local);

    const unread = JSON.stringify([
      ...notes,
      ...(await this.linkProjectNames(folders.map(identifyProject))),
      ...findDisabledTranscripts(thisMachine({ managedDir: local.managedDir }), folders),
    ]);
    if (unread !== ((await readMeta(ledger.store.db, 'unread')) ?? '[]'))
      await ledger.store.write((db) => writeMeta(db, 'unread', unread));
  }

  /** Logs the checkouts' earlier project names. Returns a note for each removed worktree of the first one. */
  private async linkProjectNames(checkouts: ProjectIdentity[]): Promise<LoaderNote[]> {
    const { ledger } = this;
    const state = JSON.stringify([await readLogSize(ledger.store.db), checkouts]);
    if (state === this.removedWorktrees.state) return this.removedWorktrees.notes;
    const histories = await projectHistories(ledger, checkouts);
    await logProjectNames(ledger, histories);
    const gaps = await missedSessionGaps(ledger, { projects: histories[0]?.names, histories: histories.slice(0, 1) });
    this.removedWorktrees = { state, notes: gaps.map(({ path, message }) => ({ path, message })) };
    return this.removedWorktrees.notes;
  }
}
