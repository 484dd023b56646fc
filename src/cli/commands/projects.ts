import { identifyProject } from '../../base/git/project-identity.js';
import { HostFiles } from '../../loader/host-files.js';
import { diskHost } from '../../loader/hosts/disk.js';
import { listProjectRoots } from '../../observe/ledger/queries.js';
import { FULL_SPEED } from '../../observe/ledger/store.js';
import { enforcedManagedDir, readTrust } from '../../prove/approval/trust.js';
import { listCoverage } from '../../prove/audit/coverage.js';
import { logManifests } from '../../prove/audit/log-manifests.js';
import { ManifestFollower } from '../../prove/audit/manifest-follower.js';
import { withSignatureDates } from '../../prove/audit/trust-log.js';
import { readAuditTrust } from '../../server/sync/collector-trust.js';
import type { ProjectsFlags } from '../declare/prove.js';
import { withUpdatedLedger } from '../open-ledger.js';
import { printAllNotes, printJson, printLines, screenFor } from '../terminal/output.js';
import { projectsView } from '../views/projects.js';

export function run(flags: ProjectsFlags): Promise<void> {
  return withUpdatedLedger({ ...flags, recorded: true }, async (ledger, { notes: unread, ...folders }) => {
    const files = new HostFiles(diskHost);
    const { managedDir, notes } = enforcedManagedDir(files);
    const places = { ...folders, managedDir };
    const trust = flags.database ? readTrust(files, places) : readAuditTrust(files, places).trust;
    if (!flags.database) {
      const roots = (await listProjectRoots(ledger)).map(({ root }) => root);
      await logManifests(ledger, files, [process.cwd(), ...roots].map(identifyProject), places);
    }
    const manifests = new ManifestFollower(ledger.store);
    await manifests.catchUp(FULL_SPEED);
    const projects = await listCoverage(ledger, manifests, withSignatureDates(trust, manifests.entries));

    const screen = screenFor({ home: places.home });
    if (flags.json) printJson({ schema: 1, projects });
    else printLines(projectsView(projects, screen));
    printAllNotes([...unread, ...notes], screen);
  });
}
