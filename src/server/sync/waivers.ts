import { join } from 'node:path';
import { readCollectorConfig } from '../../base/config/collector.js';
import { readSessionState } from '../../base/session-state.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { listSessions } from '../../observe/ledger/queries.js';
import type { ObservationItem } from '../../observe/sessions/observation.js';
import { appendToSpool } from '../../observe/sessions/spool/writer.js';
import { managedTrustDir } from '../../prove/approval/trust.js';
import { parseStatement } from '../../prove/waiver/statement.js';
import { senderStateKey } from './outgoing.js';

/** Whether this machine has sent a session of the waiver's project. A waiver without a project concerns every one. */
async function concernsSentProject(ledger: Ledger, { observation }: ObservationItem, data: string): Promise<boolean> {
  const project = observation.kind === 'waiver' ? parseStatement(observation.statement)?.project : undefined;
  if (project === undefined) return true;
  const sessions = await listSessions(ledger, { projects: [project] });
  return sessions.some(({ id }) => readSessionState(senderStateKey(data, id)) !== undefined);
}

/**
 * Puts waivers in the outbox, and returns the collector's URL if it queued any. A collector that the user chose may get
 * only some projects, and must not learn of the others.
 */
export async function queueWaivers(
  ledger: Ledger,
  items: ObservationItem[],
  places: { data: string; managedData?: string; managedDir: string },
): Promise<string | undefined> {
  const managed = readCollectorConfig(managedTrustDir(places.managedDir));
  const data = managed ? (places.managedData ?? places.data) : places.data;
  const collector = managed ?? readCollectorConfig(data);
  if (!collector) return undefined;
  const queued: ObservationItem[] = [];
  for (const item of items) if (managed || (await concernsSentProject(ledger, item, data))) queued.push(item);
  for (const item of queued) appendToSpool(join(data, 'outbox'), [item]);
  return queued.length > 0 ? collector.url : undefined;
}
