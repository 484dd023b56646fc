import type { Verify } from '../../manifest/approval.js';
import { type Judgement, judge } from '../../manifest/judge.js';
import { nameIn } from '../../manifest/names.js';
import type { Trust } from '../../manifest/trust.js';
import type { Session } from '../../witness/session.js';
import type { Weighed } from './approvals.js';
import { Authorities, type When } from './authority.js';
import { absencesIn } from './missing.js';
import { type Case, casesOf } from './subjects.js';
import { comesFrom, diffOf } from './texts.js';
import { distinct, noFindings } from './total.js';
import type { AuditGap, Evidence, Findings, SessionAudit, Violation } from './types.js';

class Examination {
  readonly findings = noFindings();
  private readonly used = new Set<Weighed>();

  constructor(
    private readonly session: Session,
    private readonly evidence: Evidence,
    private readonly authorities: Authorities,
  ) {}

  /** The project needs a manifest even if nothing of it loaded. */
  checkManifest(when: When): void {
    const { approvals, policy, isBranch } = this.authorities.at(when);
    const own = approvals.filter(({ scope }) => scope === 'project');
    const isDraft = isBranch && policy.pending === 'allow' && own.some(({ standing }) => standing === 'unsigned');
    if (!own[0]) this.gap('no-manifest', 'The project has no manifest, so none of its files could be judged.');
    else if (!isDraft && !own.some(this.authorities.authorises)) this.invalid(own[0]);
  }

  examine(subject: Case): void {
    const { findings } = this;
    const authority = this.authorities.at(subject);
    // A change note comes by no route, as a restored file does.
    const asked = subject.reason === 'change-note' ? { ...subject, reason: 'restored' } : subject;
    const judgedBy = (approvals: Weighed[]): Judgement =>
      judge(asked, { ...authority, approvals }, (entry) => comesFrom(entry, subject, this.evidence));
    const judgement = judgedBy(authority.approvals);
    const { verdict, policy } = judgement;
    const approval = judgement.approval as Weighed | undefined;
    findings.judged++;
    if (approval) this.used.add(approval);
    if (approval && verdict !== 'pending' && !this.authorities.authorises(approval)) this.invalid(approval);

    if (verdict === 'authorised') findings.authorised++;
    else if (verdict === 'exempt')
      findings.exempt[policy ?? 'managed'] = (findings.exempt[policy ?? 'managed'] ?? 0) + 1;
    else if (verdict === 'pending') findings.pending.push(this.violation(verdict, subject, judgement));
    else if (verdict === 'unknown' || (verdict === 'changed' && this.isUntold(subject, judgement)))
      this.gap('no-text', 'The file is listed, but the record lacks a text that is needed to judge it.', subject.path);
    else if (verdict !== 'unsigned' && !this.lacksList(subject, judgement, authority.approvals)) {
      const lister = authority.approvals.find((each) => each.fault && judgedBy([each]).verdict === 'unsigned');
      const listedBy = lister?.fault ? { manifest: lister.sha256, fault: lister.fault } : undefined;
      findings.violations.push({ ...this.violation(verdict, subject, judgement), listedBy });
    }
  }

  checkLaunches(): void {
    for (const { absent, approval, entry } of absencesIn(this.session, this.authorities)) {
      this.used.add(approval);
      this.findings.violations.push(this.violation('missing', absent, { approval, entry }));
    }
  }

  finish(): Findings {
    const manifests = [...this.used].map(({ files: _, ...manifest }) => manifest);
    return { ...this.findings, gaps: distinct(this.findings.gaps), manifests: distinct(manifests) };
  }

  /** A change note is compared line by line, so its hash tells nothing. */
  private isUntold({ reason, sha256 = '' }: Case, { entry }: Judgement): boolean {
    const hashes = reason === 'change-note' ? [sha256, entry?.sha256 ?? ''] : [];
    return hashes.some((hash) => this.evidence.textOf(hash) === undefined);
  }

  /** Where there is no list that could hold a file, one gap says so for all files. */
  private lacksList({ path, scope }: Case, { verdict, approval, policy }: Judgement, approvals: Weighed[]): boolean {
    if (verdict !== 'unlisted' || policy) return false;
    if (approval?.standing === 'void' && approval.files.length === 0) return true;
    if (scope === 'User' || scope === 'Managed') return false;
    const { bases } = this.authorities;
    if (bases.root === undefined) return true;
    return nameIn('project', path, bases) !== undefined && !approvals.some((each) => each.scope === 'project');
  }

  private violation(verdict: Violation['verdict'], subject: Case, by: Omit<Judgement, 'verdict'>): Violation {
    const { path, promptId, agentId, at, scope, reason, lineage, trigger, globs, witnesses } = subject;
    const { id: sessionId, project, root } = this.session;
    const { entry, approval, policy } = by;
    return {
      ...{ verdict, path, sessionId, promptId, agentId, at, project, root, scope, reason, lineage, trigger, globs },
      ...{ witnesses, sha256: subject.sha256, sourceSha256: subject.sourceSha256, approvedSha256: entry?.sha256 },
      ...{ manifest: approval?.sha256, policy },
      diff: verdict === 'changed' && entry ? diffOf(entry, subject, this.evidence) : undefined,
      permitted: verdict === 'wrong-route' ? entry?.routes : undefined,
    };
  }

  private invalid(approval: Weighed): void {
    this.used.add(approval);
    this.gap('no-valid-manifest', `The ${approval.scope} manifest authorises nothing: ${approval.fault}.`);
  }

  private gap(kind: AuditGap['kind'], message: string, path?: string): void {
    this.findings.gaps.push({ kind, sessionId: this.session.id, path, message, fails: true });
  }
}

/** A whole transcript shows every text that the model got, so it needs no hook. */
function ownGaps({ id, gaps }: Session, isEvidence: boolean): AuditGap[] {
  const holes = gaps.filter(({ kind }) => kind !== 'no-hook' && kind !== 'no-project');
  return (isEvidence ? gaps : holes).map(({ kind, agentId, message }) => ({
    ...{ kind, sessionId: id, agentId, message },
    fails: kind !== 'no-hook' || holes.length > 0,
  }));
}

/**
 * Judges one session, from its arguments alone.
 * @param trust Give the same object for every session: signature checks are remembered with it.
 * @param verify Replaces `ssh-keygen`.
 */
export function auditSession(session: Session, evidence: Evidence, trust: Trust, verify?: Verify): SessionAudit {
  const { id: sessionId, project, started, ended, requests, loads, fork } = session;
  const isEvidence = requests > 0 || loads.some(({ inherited }) => !inherited);
  const authorities = new Authorities(session, evidence, trust, verify);
  const [own, taken] = [0, 1].map(() => new Examination(session, evidence, authorities)) as [Examination, Examination];
  if (isEvidence) {
    if (project !== undefined) own.checkManifest(loads.find(({ inherited }) => !inherited) ?? { at: started });
    for (const subject of casesOf(session)) (subject.inherited ? taken : own).examine(subject);
    own.checkLaunches();
  }
  const findings = own.finish();
  return {
    ...{ sessionId, project, started, ended, isEvidence, ...findings },
    gaps: [...ownGaps(session, isEvidence), ...findings.gaps],
    gate: session.gate.map((record) => ({ sessionId, ...record })),
    inherited: fork && { parent: fork.parent, ...taken.finish() },
  };
}
