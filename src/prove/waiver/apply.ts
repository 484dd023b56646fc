import { compareText, getOrCreate } from '../../base/collections.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Session } from '../../observe/sessions/session.js';
import { type DatedGap, datedGapsIn } from '../audit/gaps.js';
import type { AuditFindings, AuditGap, SessionAudit, Waived, Waiver } from '../audit/types.js';
import type { CollectorWaiver } from './collector-waiver.js';
import type { WaiverContext, WaiverLog } from './log.js';
import { type FindingName, findingKey, nameOfGap, nameOfOutsideGap, nameOfViolation, namesIn } from './statement.js';

/** `waivedBy` clears that field of a gap which has a waiver of its own, and so no longer depends on the earlier ones. */
type Decision = { waiver?: Waiver; waiverFault?: string; waivedBy?: undefined };

function collectorWaiversNaming(id: string, { trust, now }: WaiverContext): CollectorWaiver[] {
  return (trust.collectorWaivers ?? []).filter(
    ({ waiver: { until }, accepts }) =>
      (until === undefined || until > now) && accepts.some(({ session }) => session === id),
  );
}

/** What the waivers accept in one session. Each listed time accepts one finding, and is then used up. */
class Acceptances {
  private readonly unused = new Map<string, Waiver[]>();
  private readonly faults = new Map<string, string>();
  private readonly byHash = new Map<string, Decision>();

  constructor(log: WaiverLog, { id, project }: Pick<Session, 'id' | 'project'>, context: WaiverContext) {
    const counted = new Set<string>();
    for (const logged of log.naming(id)) {
      // The signature is checked for the statement's project, so the statement says nothing about any other.
      if (logged.statement.project !== project || counted.has(logged.sha256)) continue;
      const status = log.statusOf(logged, context);
      this.byHash.set(logged.sha256, status.waiver ? { waiver: status.waiver } : { waiverFault: status.fault });
      if (status.waiver) counted.add(logged.sha256);
      for (const name of namesIn(logged.statement)) {
        if (name.session !== id) continue;
        if (status.waiver) getOrCreate(this.unused, findingKey(name), () => []).push(status.waiver);
        else getOrCreate(this.faults, findingKey(name), () => status.fault);
      }
    }
    for (const { waiver, ...statement } of collectorWaiversNaming(id, context)) {
      if (statement.project !== project || counted.has(waiver.sha256)) continue;
      this.byHash.set(waiver.sha256, { waiver });
      for (const name of namesIn(statement)) getOrCreate(this.unused, findingKey(name), () => []).push(waiver);
    }
  }

  take(name: FindingName): Decision {
    const waiver = this.unused.get(findingKey(name))?.shift();
    return waiver ? { waiver } : { waiverFault: this.faults.get(findingKey(name)) };
  }

  /** A pruned record whose findings were all waived stays waived until the first of those waivers ends. */
  takeForGap({ fails, waivedBy }: AuditGap, name: FindingName): Decision {
    if (!fails) return {};
    const own = this.take(name);
    if (!waivedBy) return own;
    if (own.waiver) return { ...own, waivedBy: undefined };
    const earlier = waivedBy.map((sha256) => this.byHash.get(sha256) ?? { waiverFault: 'it is not in the record' });
    const endOf = ({ waiver }: Decision): string => (waiver ? (waiver.until ?? 'never') : '');
    return earlier.sort((a, b) => compareText(endOf(a), endOf(b)))[0] ?? own;
  }
}

function decide<T>(findings: T[], decisionFor: (finding: T) => Decision): { open: T[]; waived: Waived<T>[] } {
  const open: T[] = [];
  const waived: Waived<T>[] = [];
  for (const finding of findings) {
    const { waiver, waiverFault, ...cleared } = decisionFor(finding);
    if (waiver) waived.push({ ...finding, ...cleared, waiver });
    else open.push(waiverFault ? { ...finding, waiverFault } : finding);
  }
  return { open, waived };
}

/** Moves the findings that a valid waiver accepts to `waived` and `waivedGaps`. */
export function applyWaivers(
  audit: SessionAudit,
  session: Session,
  log: WaiverLog,
  context: WaiverContext,
): SessionAudit {
  if (log.naming(session.id).length + collectorWaiversNaming(session.id, context).length === 0) return audit;
  const acceptances = new Acceptances(log, session, context);
  const apply = <T extends AuditFindings>(findings: T): T => {
    const violations = decide(findings.violations, (each) => acceptances.take(nameOfViolation(each, session)));
    const gaps = decide(findings.gaps, (each) => acceptances.takeForGap(each, nameOfGap(each, session)));
    const waivedGaps = gaps.waived.map((gap) => ({ ...gap, at: session.ended }));
    return { ...findings, violations: violations.open, waived: violations.waived, gaps: gaps.open, waivedGaps };
  };
  return { ...apply(audit), inherited: audit.inherited && apply(audit.inherited) };
}

/** Gives its `waiver` to each gap outside the audited sessions that a valid waiver accepts. */
export function waiveOutsideGaps(
  dated: DatedGap[],
  log: WaiverLog,
  context: WaiverContext,
): [at: string, gap: AuditGap | Waived<AuditGap>][] {
  const acceptances = new Acceptances(log, { id: NO_SESSION }, context);
  return dated.map(([at, gap]) => {
    const { open, waived } = decide([gap], () => acceptances.takeForGap(gap, nameOfOutsideGap(gap, at)));
    return [at, waived[0] ? { ...waived[0], at } : (open[0] as AuditGap)];
  });
}

/** The findings outside the audited sessions. A gap without a time describes today's disk, and cannot be waived. */
export function outsideFindings(
  losses: DatedGap[],
  missed: AuditGap[],
  log: WaiverLog,
  context: WaiverContext,
): Pick<AuditFindings, 'gaps' | 'waivedGaps'> {
  const decided = waiveOutsideGaps([...losses, ...datedGapsIn(missed)], log, context).map(([, gap]) => gap);
  return {
    gaps: [...decided.filter((gap) => !('waiver' in gap)), ...missed.filter(({ at }) => !at)],
    waivedGaps: decided.filter((gap) => 'waiver' in gap),
  };
}
