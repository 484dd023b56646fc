import { isDeepStrictEqual } from 'node:util';
import { FULL_SPEED } from '../../observe/ledger/store.js';
import type { Trust } from '../../prove/approval/trust.js';
import { listCoverage, type ProjectCoverage } from '../../prove/audit/coverage.js';
import { ManifestFollower } from '../../prove/audit/manifest-follower.js';
import { DatedTrust } from '../jobs/dated-trust.js';
import type { ServerContext } from '../server-context.js';

export interface ProjectList {
  projects: ProjectCoverage[];
}

/** Answers `GET /api/projects`. It reads each manifest once, and checks a signature again only if the trust changes. */
export class ProjectLister {
  private readonly manifests: ManifestFollower;
  private readonly dated = new DatedTrust();
  private trust?: Trust;
  private running?: Promise<ProjectList>;

  constructor(private readonly server: ServerContext) {
    this.manifests = new ManifestFollower(server.ledger.store);
  }

  /** Requests that overlap share one answer. */
  list(): Promise<ProjectList> {
    this.running ??= this.read().finally(() => {
      this.running = undefined;
    });
    return this.running;
  }

  private async read(): Promise<ProjectList> {
    const { manifests, server } = this;
    const current = server.trust();
    if (!this.trust || !isDeepStrictEqual(current, this.trust)) this.trust = current;
    await manifests.catchUp(FULL_SPEED);
    return { projects: await listCoverage(server.ledger, manifests, this.dated.of(this.trust, manifests.entries)) };
  }
}
