import { identifyProject, type ProjectIdentity } from '../../base/git/project-identity.js';
import type { HistoryFilter } from '../../observe/ledger/queries.js';
import { findMachine } from '../../observe/reports/find-names.js';
import { projectNames } from '../../observe/reports/project-names.js';
import { parseSince } from '../../observe/reports/time.js';
import { rethrowWithStatus, withErrorStatus } from '../access.js';
import type { ServerContext } from '../server-context.js';

export interface FilterQuery {
  project?: string;
  since?: string;
}

/**
 * If the query names a local dashboard's own project, by its current or an earlier name, the filter covers all of its
 * names and `localProject` is set.
 */
export async function resolveFilter(
  { local, ledger }: ServerContext,
  { project, since }: FilterQuery,
): Promise<HistoryFilter & { localProject?: ProjectIdentity }> {
  const start = since && withErrorStatus(400, () => parseSince(since, Date.now()));
  if (project === undefined) return { since: start };
  const localProject = local && identifyProject(local.cwd);
  const names = localProject ? await projectNames(ledger, localProject) : [];
  if (names.includes(project)) return { localProject, projects: names, since: start };
  return { projects: [project], since: start };
}

export async function resolveMachine({ ledger }: ServerContext, written?: string): Promise<string | undefined> {
  return written && (await findMachine(ledger, written).catch(rethrowWithStatus({ 'not-found': 404 })));
}
