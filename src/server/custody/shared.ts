import { parseLeaf } from '../../ledger/log.js';
import { sessionEntries } from '../../ledger/read.js';
import type { Pace, Store } from '../../ledger/store.js';
import type { Trust } from '../../manifest/trust.js';
import { Approvals } from '../../reports/audit/approvals.js';
import type { Shelf } from '../../reports/audit/ledger.js';
import { NO_SESSION } from '../../witness/manifest-item.js';
import type { Seen } from '../../witness/observation.js';
import type { Session } from '../../witness/session.js';

const PAGE = 500;

export interface SentManifest {
  idx: number;
  manifest: Seen<'manifest'>;
  /** The name of the token that first sent it. Absent if it was found on this machine. */
  machine?: string;
  receivedAt: string;
}

export interface Judge {
  trust: Trust;
  shelf: Shelf;
  pace: Pace;
}

/** Whether a key that was trusted at one of the times signed it. */
export async function isSigned(manifest: Seen<'manifest'>, times: string[], by: Judge): Promise<boolean> {
  const approvals = Approvals.under(by.trust, undefined);
  const answer = await by.shelf.serve((textOf) =>
    times.some((at) => approvals.weigh(manifest, at, { manifests: [], textOf }).standing === 'signed'),
  );
  if (by.pace.isSpent()) await by.pace.rest();
  return answer;
}

/** The manifests in the log, and whose sessions each may judge. Manifests are never pruned, so each is read once. */
export class SharedManifests {
  readonly all: SentManifest[] = [];
  private readonly byReach = new Map<string, SentManifest[]>();
  private next = 0;

  constructor(private readonly store: Store) {}

  async catchUp(pace: Pace): Promise<void> {
    const { store } = this;
    for (; ; await pace.rest()) {
      const unowned = sessionEntries(store, store.db, NO_SESSION).where('idx', '>=', this.next);
      const rows = await unowned.limit(PAGE).execute();
      for (const row of rows) {
        const { observation: manifest, source, receivedAt } = parseLeaf(row);
        const machine = source.token?.replace(/#[^#]*$/, '');
        if (manifest.kind === 'manifest') this.add({ idx: row.idx, manifest, machine, receivedAt });
        this.next = row.idx + 1;
      }
      if (rows.length < PAGE) return;
    }
  }

  /**
   * A machine's own manifests all count. Another's counts only if it is the project's or a managed one and a trusted key
   * signed it, and it dates from its arrival, since the sender could give it any time.
   */
  async judging(
    { project, started, ended }: Session,
    machine: string | undefined,
    by: Judge,
  ): Promise<Seen<'manifest'>[]> {
    const found: Seen<'manifest'>[] = [];
    for (const reach of ['managed', `project ${project ?? ''}`, `user ${machine ?? ''}`])
      for (const { manifest, machine: sender, receivedAt } of this.byReach.get(reach) ?? []) {
        // This also checks each signature ahead of the audit, which cannot rest between two.
        const counts = await isSigned(manifest, [started, ended], by);
        if (sender === machine) found.push(manifest);
        else if (counts) found.push({ ...manifest, at: receivedAt });
      }
    return found;
  }

  private add(sent: SentManifest): void {
    const { scope, project = '' } = sent.manifest;
    const reach = { managed: 'managed', project: `project ${project}`, user: `user ${sent.machine ?? ''}` }[scope];
    if (!this.byReach.get(reach)?.push(sent)) this.byReach.set(reach, [sent]);
    this.all.push(sent);
  }
}
