import { countUngatedPrompts } from '../../observe/sessions/control-wording.js';
import type { GapKind, Session } from '../../observe/sessions/session.js';
import { addCounts } from '../../observe/sessions/summary.js';
import { type ApprovalContext, isAllowed, type Judgement, judgeFile, manifestScopesFor } from '../approval/judge.js';
import type { SignatureVerifier } from '../approval/manifests.js';
import type { Trust } from '../approval/trust.js';
import {
  type AuditedFile,
  areDefinitionsRecorded,
  auditedFilesOf,
  findMissedManagedUpdate,
  findMissingManagedFiles,
} from './audited-files.js';
import { emptyFindings, uniqueByJson } from './combine.js';
import { DELIVERY_DAYS } from './managed-delivery.js';
import type { CheckedManifest } from './manifest-checker.js';
import type { TurnTime } from './manifest-timeline.js';
import { prunedGap } from './pruned.js';
import { distinctTexts, TextSuppliers } from './sent-texts.js';
import { SessionApprovals } from './session-approvals.js';
import { type FileAuditor, TextAuditor } from './text-auditor.js';
import { comesFromApprovedSource, diffAgainstApproved, lacksTextToCompare } from './texts.js';
import { checkApprovalTiming, findLaterApproval, type JudgeWithManifests } from './timing.js';
import type { AuditEvidence, AuditFindings, AuditGap, SessionAudit, Violation } from './types.js';

class SessionAuditor implements FileAuditor {
  readonly findings = emptyFindings();
  private readonly usedManifests = new Set<CheckedManifest>();

  constructor(
    readonly session: Session,
    private readonly evidence: AuditEvidence,
    readonly approvals: SessionApprovals,
  ) {}

  /** A project's manifest must be valid, even if none of the project's files loaded. */
  checkManifest(when: TurnTime): void {
    const { approvals, policy, isBranch } = this.approvals.contextAt(when);
    const own = approvals.filter(({ scope }) => scope === 'project');
    const isPending = isBranch && policy.pending === 'allow' && own.some(({ standing }) => standing === 'unsigned');
    if (own[0] && !isPending && !own.some(this.approvals.authorises)) this.addInvalidManifest(own[0]);
  }

  checkLoad(file: AuditedFile): void {
    const { findings } = this;
    const approvals = this.approvalsFor(file);
    const context = approvals.contextAt(file);
    const judgeWith: JudgeWithManifests = (manifests) => this.judge(file, { ...context, approvals: manifests });
    const judgement = judgeWith(context.approvals);
    const { verdict, policy, entry } = judgement;
    const approval = judgement.approval as CheckedManifest | undefined;
    findings.judged++;
    if (approval) this.usedManifests.add(approval);
    if (approval && verdict !== 'pending' && !this.approvals.authorises(approval)) this.addInvalidManifest(approval);

    if (verdict === 'authorised') {
      this.checkTiming(file, approval as CheckedManifest, judgeWith, approvals);
    } else if (verdict === 'exempt') {
      addCounts(findings.exempt, { [policy ?? 'managed']: 1 });
      addCounts(findings.notJudged, { [policy ?? 'managed']: 1 });
    } else if (verdict === 'pending') {
      findings.pending.push(this.buildViolation(verdict, file, judgement));
    } else if (
      verdict === 'unknown' ||
      (verdict === 'changed' && entry && lacksTextToCompare(entry, file, this.evidence))
    ) {
      addCounts(findings.notJudged, { 'no-text': 1 });
      this.addGap('no-text', 'The file is listed, but a text that is needed to check it was not recorded.', file.path);
    } else if (this.lacksManifest(file, judgement, context.approvals)) {
      addCounts(findings.notJudged, { 'no-manifest': 1 });
      if (!approval && this.session.project !== undefined)
        this.addGap('no-manifest', 'The project has no manifest, so none of its files could be judged.');
    } else if (verdict !== 'unsigned') {
      const later = approval && !policy && findLaterApproval(approval.scope, file, approvals, judgeWith);
      const invalid = context.approvals.find((each) => each.fault && judgeWith([each]).verdict === 'unsigned');
      const listedBy = invalid?.fault ? { manifest: invalid.sha256, fault: invalid.fault } : undefined;
      if (later) this.addApprovedLater(file, later, judgement, approvals);
      else findings.violations.push({ ...this.buildViolation(verdict, file, judgement), listedBy });
    }
  }

  verdictOf(file: AuditedFile): Judgement['verdict'] {
    return this.judge(file, this.approvalsFor(file).contextAt(file)).verdict;
  }

  private judge(file: AuditedFile, context: ApprovalContext): Judgement {
    // Like a restored file, a change note has no route, so only its text is checked.
    const judged = file.reason === 'change-note' ? { ...file, reason: 'restored' } : file;
    return judgeFile(judged, context, (entry) => comesFromApprovedSource(entry, file, this.evidence));
  }

  /** The session's own approvals, unless they reject a file that is in a repository below the session's folder. */
  private approvalsFor(file: AuditedFile): SessionApprovals {
    const checkouts = this.approvals.forCheckoutsAround(file);
    if (!checkouts[0]) return this.approvals;
    const allows = (each: SessionApprovals): boolean => isAllowed(this.judge(file, each.contextAt(file)));
    return [this.approvals, ...checkouts].find(allows) ?? checkouts[0];
  }

  private checkTiming(
    file: AuditedFile,
    approval: CheckedManifest,
    judgeWith: JudgeWithManifests,
    approvals: SessionApprovals,
  ): void {
    const timing = checkApprovalTiming(approval, file, approvals, judgeWith);
    for (const each of timing.evidence) this.usedManifests.add(each);
    if (timing.approval === 'later') this.addApprovedLater(file, approval, timing.atTheTime, approvals);
    else this.findings.authorised++;
    if (timing.approval === 'unknown') {
      const message = 'A signature was first seen after the session, and the record cannot tell when it was made.';
      this.findings.gaps.push({ kind: 'approval-time-unknown', sessionId: this.session.id, message, fails: false });
    }
  }

  private addApprovedLater(
    file: AuditedFile,
    approval: CheckedManifest,
    atTheTime: Judgement,
    { timeline }: SessionApprovals,
  ): void {
    const entry = atTheTime.verdict === 'changed' ? atTheTime.entry : undefined;
    this.usedManifests.add(approval);
    this.findings.violations.push({
      ...this.buildViolation('approved-later', file, { approval, entry }),
      signatureSeenAt: timeline.firstSeen(approval),
    });
  }

  checkLaunches(): void {
    for (const { load, approval, entry } of findMissingManagedFiles(this.session, this.approvals)) {
      this.usedManifests.add(approval);
      this.findings.violations.push(this.buildViolation('missing', load, { approval, entry }));
    }
    const update = findMissedManagedUpdate(this.session, this.approvals);
    if (!update) return;
    this.usedManifests.add(update);
    const message = `The machine lacks the newer managed manifest ${update.sha256.slice(0, 12)}, which others have had for over ${DELIVERY_DAYS} days.`;
    this.findings.gaps.push({ kind: 'managed-outdated', sessionId: this.session.id, message, fails: false });
  }

  finish(): AuditFindings {
    const manifests = [...this.usedManifests].map(({ files: _, ...manifest }) => manifest);
    return { ...this.findings, gaps: uniqueByJson(this.findings.gaps), manifests: uniqueByJson(manifests) };
  }

  /** Whether no readable manifest could list the file. That is reported as one gap, not as a violation per file. */
  private lacksManifest(file: AuditedFile, judgement: Judgement, approvals: CheckedManifest[]): boolean {
    const { verdict, approval, policy } = judgement;
    if (verdict !== 'unlisted' || policy) return false;
    if (approval?.standing === 'void' && approval.files.length === 0) return true;
    if (file.scope === 'User' || file.scope === 'Managed') return false;
    const { bases } = this.approvals;
    if (bases.root === undefined) return true;
    return manifestScopesFor(file, bases).includes('project') && !approvals.some((each) => each.scope === 'project');
  }

  private buildViolation(verdict: Violation['verdict'], file: AuditedFile, by: Omit<Judgement, 'verdict'>): Violation {
    const { entry, approval, policy } = by;
    const hasDiff = entry && (verdict === 'changed' || verdict === 'approved-later');
    return {
      verdict,
      path: file.path,
      sessionId: this.session.id,
      promptId: file.promptId,
      agentId: file.agentId,
      at: file.at,
      project: this.session.project,
      root: this.session.root,
      scope: file.scope,
      reason: file.reason,
      lineage: file.lineage,
      trigger: file.trigger,
      globs: file.globs,
      text: file.sent && { kind: file.sent.kind, name: file.sent.name },
      witnesses: file.witnesses,
      sha256: file.sha256,
      sourceSha256: file.sourceSha256,
      approvedSha256: entry?.sha256,
      manifest: approval?.sha256,
      policy,
      diff: hasDiff ? diffAgainstApproved(entry, file, this.evidence) : undefined,
      permitted: verdict === 'wrong-route' ? entry?.routes : undefined,
    };
  }

  private addInvalidManifest(approval: CheckedManifest): void {
    this.usedManifests.add(approval);
    this.addGap('no-valid-manifest', `The ${approval.scope} manifest authorises nothing: ${approval.fault}.`);
  }

  addGap(kind: AuditGap['kind'], message: string, path?: string): void {
    this.findings.gaps.push({ kind, sessionId: this.session.id, path, message, fails: true });
  }
}

/** A missing hook does not fail the audit if the transcript is complete, since that shows every text that was sent. */
function gapsInRecord({ id, prunings = [], ...session }: Session, isEvidence: boolean): AuditGap[] {
  const gaps = session.gaps.filter(({ kind }) => kind !== 'pruned');
  const transcriptGaps = gaps.filter(({ kind }) => kind !== 'no-hook' && kind !== 'no-project');
  const inRecord = (isEvidence ? gaps : transcriptGaps).map(({ kind, agentId, message }) => {
    return { kind, sessionId: id, agentId, message, fails: kind !== 'no-hook' || transcriptGaps.length > 0 };
  });
  return [...inRecord, ...prunings.map((pruning) => prunedGap(id, "The session's records", pruning))];
}

/** Marks each kind of data that the session's record lacks. `combineAudits` adds these up to counts of sessions. */
function countUnrecorded(session: Session, isEvidence: boolean): AuditFindings['notJudged'] {
  const { gaps, filesOnly } = session;
  const has = (...kinds: GapKind[]): boolean => gaps.some(({ kind }) => kinds.includes(kind));
  return {
    ...(has('no-launch') && { launch: 1 }),
    ...(has('no-transcript', 'unreadable-record') && { 'incomplete-record': 1 }),
    ...(has('pruned') && { pruned: 1 }),
    ...(isEvidence && !areDefinitionsRecorded(session) && { definitions: 1 }),
    ...(isEvidence && filesOnly && { 'run-time-text': 1 }),
  };
}

/**
 * Audits one session, using nothing but the arguments.
 * @param trust Pass the same object for every session, because signature checks are cached with it.
 * @param verify Replaces `ssh-keygen`.
 */
export function auditSession(
  session: Session,
  evidence: AuditEvidence,
  trust: Trust,
  verify?: SignatureVerifier,
): SessionAudit {
  const { id: sessionId, project, started, ended, requests, loads, fork } = session;
  const isEvidence = requests > 0 || loads.some(({ inherited }) => !inherited);
  const createAuditor = (part: 'own' | 'inherited'): SessionAuditor => {
    const approvals = new SessionApprovals(session, evidence, trust, verify, part);
    return new SessionAuditor(session, { ...evidence, textInfo: session.textInfo }, approvals);
  };
  const own = createAuditor('own');
  const inheritedAuditor = fork && createAuditor('inherited');
  if (isEvidence) {
    if (project !== undefined) own.checkManifest(loads.find(({ inherited }) => !inherited) ?? { at: started });
    for (const file of auditedFilesOf(session)) (file.inherited ? inheritedAuditor : own)?.checkLoad(file);
    const suppliers = new TextSuppliers(session, { ...evidence, textInfo: session.textInfo });
    for (const text of distinctTexts(session, evidence)) {
      const auditor = text.inherited ? inheritedAuditor : own;
      if (auditor) new TextAuditor(auditor, suppliers).check(text);
    }
    own.checkLaunches();
  }
  const findings = own.finish();
  return {
    sessionId,
    project,
    started,
    ended,
    isEvidence,
    ...findings,
    notJudged: { ...findings.notJudged, ...countUnrecorded(session, isEvidence) },
    gaps: [...gapsInRecord(session, isEvidence), ...findings.gaps],
    gate: session.gate.map((record) => ({ sessionId, ...record })),
    controls: { sessionId, controls: session.controls, ...countUngatedPrompts(session) },
    inherited: inheritedAuditor && { parent: fork?.parent, ...inheritedAuditor.finish() },
  };
}
