import { groupBy, uniqueBy } from '../../../base/collections.js';
import { identifyProject } from '../../../base/git/project-identity.js';
import type { HookCall } from '../../../observe/sessions/hook-call.js';
import { HookProject } from '../../../observe/sessions/hook-project.js';
import { TextCollector } from '../../../observe/sessions/texts.js';
import type { ManifestFile } from '../../approval/format.js';
import {
  type ApprovalContext,
  authorises,
  isAllowed,
  type JudgedFile,
  type Judgement,
  judgeFile,
} from '../../approval/judge.js';
import { isRenderingOf, sourceHash, textHash } from '../../approval/renderings.js';
import { resolveManifestPath } from '../../approval/sources.js';
import { effectiveGateMode, MAX_RECORDED_FILES, recordGateAction } from '../decision.js';
import { fileVersionKey } from '../expected-loads.js';
import { markGated } from '../gate-marker.js';
import type { Governance } from '../governance.js';
import { activeOverride, type GateOverride } from '../override.js';
import { currentGovernance, recordGovernance } from '../record-governance.js';
import { SessionJudge } from '../session-judge.js';
import { HeldBackTexts } from './held-back.js';
import { type EnforcedAction, type Enforcement, formatEnforcementNotice } from './notice.js';
import { type SignedFile, SignedSources } from './signed-sources.js';

/** A text that Claude Code is about to send. It needs `text`, `source` or one of their hashes. */
export interface OfferedFile extends JudgedFile {
  /** The text as it would be sent, without a header. */
  text?: string;
  /** The whole file. */
  source?: string;
  trigger?: string;
}

export interface SignedVersion {
  entry: ManifestFile;
  /** The whole file, with LF line ends. */
  source: string;
}

export type Ruling = { judgement: Judgement } & (
  | { action: 'send' }
  | ({ action: 'replace' } & SignedVersion)
  | { action: 'withhold' }
);

type NotedEnforcement = Enforcement & { file: OfferedFile; signedFile?: SignedFile };

const RECORDED_ACTIONS: Record<Ruling['action'], EnforcedAction> = {
  send: 'overridden',
  replace: 'replaced',
  withhold: 'withheld',
};

function withHashes(file: OfferedFile): OfferedFile {
  const { text, source } = file;
  const sha256 = file.sha256 ?? (text === undefined ? undefined : textHash(text));
  const sourceSha256 = file.sourceSha256 ?? (source === undefined ? undefined : sourceHash(source));
  return { ...file, sha256, sourceSha256 };
}

/**
 * Decides what the model gets for each text of one event. Make a new one for every event, so that an approval or a
 * revocation takes effect at once, and call `finish` before the answer goes back.
 * @throws if the policy or the trust files cannot be read. The caller must then withhold the text.
 */
export class Enforcer {
  readonly governance: Governance;
  readonly context: ApprovalContext;
  /** `block` when a policy asks for it. The gate's command hooks must then refuse as usual. */
  readonly mode: 'enforce' | 'block';
  private readonly isManaged: boolean;
  private readonly sessionJudge: SessionJudge;
  private readonly sources: SignedSources;
  private noted: NotedEnforcement[] = [];
  private cachedOverride?: { value: GateOverride | undefined };

  constructor(
    private readonly call: HookCall,
    private readonly project = new HookProject(call),
  ) {
    const { isManaged } = markGated(call, 'enforce');
    this.isManaged = isManaged;
    this.governance = currentGovernance(call, project, isManaged);
    this.context = this.governance.context;
    this.mode = effectiveGateMode('enforce', this.context.policy) === 'block' ? 'block' : 'enforce';
    this.sessionJudge = new SessionJudge(call, project, this.context, isManaged);
    this.sources = new SignedSources(call.data);
  }

  get isOverridden(): boolean {
    return this.override !== undefined;
  }

  decide(file: OfferedFile): Ruling {
    return this.decideAll([file])[0] as Ruling;
  }

  /** Decides, and notes each text that is not authorised for the ledger and the user. */
  decideAll(files: OfferedFile[]): Ruling[] {
    return this.preview(files).map((ruling, index) => {
      const { action, judgement } = ruling;
      if (!isAllowed(judgement)) this.note(files[index] as OfferedFile, RECORDED_ACTIONS[action], judgement);
      return ruling;
    });
  }

  /** Decides without noting anything. */
  preview(offered: OfferedFile[]): Ruling[] {
    const files = offered.map(withHashes);
    const differing = files.filter((file) => !isAllowed(this.sessionJudge.judge(file)));
    this.sources.search(differing.flatMap((file) => this.signedFileFor(file) ?? []));
    return files.map((file) => this.rule(file));
  }

  /** Any form in which Claude Code can send the signed source counts as the signed text. */
  judge(file: OfferedFile): Judgement {
    return this.sessionJudge.judge(withHashes(file), (entry, { path, sha256 = '' }) => {
      const source = this.sources.sourceOf({ path, entry });
      return source !== undefined && isRenderingOf(source, path, sha256);
    });
  }

  /** The signed version of a file, whichever routes the manifest permits for it. */
  signedVersionOf({ path, scope }: Pick<JudgedFile, 'path' | 'scope'>): SignedVersion | undefined {
    return this.versionOf(this.signedFileFor({ path, scope, reason: 'restored', lazy: true }));
  }

  /** Every file that the manifests in force list, whether or not it is on disk. */
  signedFiles(): SignedFile[] {
    const { approvals, policy, bases } = this.context;
    const { root = '', home = '', managed = '' } = bases;
    return approvals
      .filter((approval) => authorises(approval, policy))
      .flatMap(({ scope, files }) =>
        files.map((entry) => ({ path: resolveManifestPath(scope, entry.path, { root, home, managed }), entry })),
      );
  }

  /** Notes what the caller did with a text, if it did not use `decide`. */
  note(offered: OfferedFile, action: EnforcedAction, judgement = this.judge(offered)): void {
    const file = withHashes(offered);
    const signedFile = this.signedFileFor(file);
    const lacksSource = action === 'withheld' && signedFile !== undefined && !this.versionOf(signedFile);
    const drafts = this.context.approvals.filter(({ standing }) => standing === 'unsigned');
    const awaitsSignature = judgeFile(file, { ...this.context, approvals: drafts }).verdict === 'unsigned';
    this.noted.push({ file, judgement, action, signedFile, lacksSource, awaitsSignature });
  }

  /**
   * Records the manifests, the uses of an override, and what was done with keep's files. The caller records any other
   * text with `recordRewrites`, since only it knows what was sent. Returns a notice about the texts that are new to the user.
   */
  finish(occasion = 'prompt'): string | undefined {
    const noted = uniqueBy(this.noted, enforcementKey);
    this.noted = [];
    recordGovernance(this.call, this.governance);
    if (noted.length === 0) return undefined;
    // If a source has just been found in the history, this spools its manifest again with that source.
    currentGovernance(this.call, this.project, this.isManaged);
    const recorded = noted.filter(({ action, file }) => action === 'overridden' || file.reason === 'reinjected');
    for (const [action, group] of groupBy(recorded, (each) => each.action)) this.record(action, occasion, group);
    const unreported = this.takeUnreported(noted);
    if (unreported.length === 0) return undefined;
    return formatEnforcementNotice(unreported, this.context.bases, this.governance.approvalHelp);
  }

  /** Whether a manifest, the policy or an override has changed since a text was held back. True once for each change. */
  takeApprovalChange(): boolean {
    return new HeldBackTexts(this.call).takeOutdated(this.approvalsKey());
  }

  /**
   * After an approval, Claude Code can offer the gate's own earlier answer again. If the file on disk is the signed one
   * by then, the user has nothing to do and is not told.
   */
  private takeUnreported(noted: NotedEnforcement[]): NotedEnforcement[] {
    const answers = noted.flatMap(({ action, file, signedFile }) =>
      action === 'replaced' && signedFile?.entry.text ? answerKey(file.path, signedFile.entry.text) : [],
    );
    const known = new HeldBackTexts(this.call).add([...noted.map(enforcementKey), ...answers], this.approvalsKey());
    const isUpdatedAnswer = ({ file, signedFile }: NotedEnforcement): boolean =>
      known.has(answerKey(file.path, file.sha256)) && signedFile !== undefined && this.sources.isOnDisk(signedFile);
    return noted.filter((each) => !known.has(enforcementKey(each)) && !isUpdatedAnswer(each));
  }

  private approvalsKey(): string {
    const { approvals, policy, isBranch } = this.context;
    const manifests = approvals.map(({ sha256, standing }) => [sha256, standing]);
    return sourceHash(JSON.stringify([manifests, policy, isBranch, this.isOverridden]));
  }

  private rule(file: OfferedFile): Ruling {
    const judgement = this.judge(file);
    if (isAllowed(judgement) || this.isOverridden) return { action: 'send', judgement };
    const signed = this.versionOf(this.signedFileFor(file));
    return signed ? { action: 'replace', judgement, ...signed } : { action: 'withhold', judgement };
  }

  /** The entry that would authorise the file on this route, if the file had the signed text. */
  private signedFileFor(file: JudgedFile): SignedFile | undefined {
    // The hash is a placeholder, since the check below accepts any text as a form of the signed source.
    const asSigned = { ...file, sha256: 'signed', sourceSha256: undefined };
    const { verdict, entry } = this.sessionJudge.judge(asSigned, () => true);
    return verdict === 'authorised' && entry ? { path: file.path, entry } : undefined;
  }

  private versionOf(file: SignedFile | undefined): SignedVersion | undefined {
    const source = file && this.sources.sourceOf(file);
    return file && source !== undefined ? { entry: file.entry, source } : undefined;
  }

  private get override(): GateOverride | undefined {
    const { call, project, context } = this;
    if (context.policy.override !== 'allow') return undefined;
    this.cachedOverride ??= { value: activeOverride(call.data, identifyProject(project.cwd).project) };
    return this.cachedOverride.value;
  }

  private record(action: EnforcedAction, occasion: string, noted: NotedEnforcement[]): void {
    const texts = new TextCollector();
    const files = noted.slice(0, MAX_RECORDED_FILES).map(({ file, judgement }) => {
      const { path, trigger, source, sourceSha256 } = file;
      if (source !== undefined && file.reason !== 'definition') texts.addSource(source);
      return { path, verdict: judgement.verdict, trigger, sourceSha256 };
    });
    const note = action === 'overridden' ? this.override?.reason.slice(0, 1000) : undefined;
    recordGateAction(this.call, { action, occasion, files, note }, texts.byHash);
  }
}

function answerKey(path: string, sha256: string | undefined): string {
  return `sent ${sha256} ${path}`;
}

function enforcementKey({ action, file }: Enforcement): string {
  return `${action} ${fileVersionKey(file)}`;
}
