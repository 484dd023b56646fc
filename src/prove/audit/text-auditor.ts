import { isSamePath } from '../../base/paths.js';
import { SOURCE_KINDS } from '../../loader/context/source-kinds.js';
import type { Session, SessionText } from '../../observe/sessions/session.js';
import { addCounts } from '../../observe/sessions/summary.js';
import { pinnedPluginOf } from '../approval/definitions/pin-path.js';
import type { Judgement } from '../approval/judge.js';
import type { AuditedFile } from './audited-files.js';
import type { TurnTime } from './manifest-timeline.js';
import { mayBeFromPlugin, TEXT_TREATMENT, type TextSuppliers } from './sent-texts.js';
import type { SessionApprovals } from './session-approvals.js';
import type { AuditFindings, AuditGap, Violation } from './types.js';

/** The audit of a session's files, which collects the findings. */
export interface FileAuditor {
  readonly session: Session;
  readonly approvals: SessionApprovals;
  readonly findings: AuditFindings;
  /** Judges a file, and records the result. */
  checkLoad(file: AuditedFile): void;
  /** Judges a file, and records nothing. */
  verdictOf(file: AuditedFile): Judgement['verdict'];
  addGap(kind: AuditGap['kind'], message: string, path?: string): void;
}

function reachedTheModel({ kind, name }: SessionText): string {
  return `The ${SOURCE_KINDS[kind].noun}${name ? ` "${name}"` : ''} reached the model`;
}

/** Decides which file answers for each text that is not an instruction file, and has that file judged. */
export class TextAuditor {
  constructor(
    private readonly files: FileAuditor,
    private readonly suppliers: TextSuppliers,
  ) {}

  /** Judges a text other than an instruction file by the definition that supplied it. */
  check(text: SessionText): void {
    const treatment = TEXT_TREATMENT[text.kind];
    const onDisk = this.suppliers.onDisk(text);
    if (text.builtIn && !onDisk.some(({ scope }) => scope === 'Project')) return;
    if (treatment !== 'compared') {
      if (onDisk[0] && pinnedPluginOf(onDisk[0].path)) this.checkSupplier(onDisk[0]);
      else if (!onDisk[0] && text.commandSha256) this.addUnknownSource(text);
      else addCounts(this.files.findings.notJudged, { [treatment]: 1 });
      if (text.kind === 'hook-output') this.checkHook(text);
      return;
    }
    const file = this.chooseSupplier(text, onDisk);
    const verdict = file && this.files.verdictOf(file);
    if (!file || (text.rewritten && verdict === 'changed')) this.addUnknownSource(text);
    else if (verdict === 'changed' && text.kind === 'skill' && !this.suppliers.invocationOf(text.sha256))
      addCounts(this.files.findings.notJudged, { skill: 1 });
    else this.checkSupplier(file);
  }

  /** A file whose approved source gives the text, or else the one that Claude Code would have used. */
  private chooseSupplier(text: SessionText, onDisk: AuditedFile[]): AuditedFile | undefined {
    const isAuthorised = (file: AuditedFile): boolean => this.files.verdictOf(file) === 'authorised';
    const found = onDisk.find((file) => file.sent && isAuthorised(file));
    if (found) return found;
    const manifests = this.files.approvals.contextAt(text).approvals.filter(({ scope }) => scope === 'project');
    const approved = this.suppliers.approved(
      text,
      manifests.flatMap(({ files }) => files),
    );
    const named = text.name === undefined ? undefined : approved[0];
    return approved.find(isAuthorised) ?? this.suppliers.stated(text) ?? onDisk[0] ?? named;
  }

  /** A file that has already been reported in this version is not reported again for each of its texts. */
  private checkSupplier(file: AuditedFile): void {
    const { violations, pending } = this.files.findings;
    const version = file.sent?.sourceInPlace ?? file.sourceSha256;
    const isReported = ({ path, sourceSha256, verdict }: Violation): boolean =>
      isSamePath(path, file.path) && (verdict === 'unlisted' || (version !== undefined && sourceSha256 === version));
    if (!violations.some(isReported) && !pending.some(isReported)) this.files.checkLoad(file);
  }

  /** A hook's output cannot be approved, but its command must come from approved settings. */
  private checkHook(text: SessionText): void {
    // The gate records the settings at every prompt, and those records have been judged.
    if (this.files.session.governed.some(({ definitions }) => definitions)) return;
    const versions = this.suppliers.settingsWithHook(text);
    const isListed = (file: AuditedFile): boolean => !['changed', 'unlisted'].includes(this.files.verdictOf(file));
    if (!versions[0] || versions.some(isListed)) return;
    const inPlace = versions.find(({ wasInPlace }) => wasInPlace);
    if (inPlace) this.checkSupplier(inPlace);
    else if (this.hasProjectManifest(text)) {
      const message = `${reachedTheModel(text)}. No approved version of the settings is known to have it.`;
      this.files.addGap('unknown-source', message, versions[0].path);
    }
  }

  /** A flag or a file outside the project supplied the text, unless the project has changed since the session began. */
  private addUnknownSource(text: SessionText): void {
    addCounts(this.files.findings.notJudged, { 'unknown-source': 1 });
    const subject = reachedTheModel(text);
    const { policy } = this.files.approvals.contextAt(text);
    // Hooks and servers often come from a flag, so they are no reason to demand a manifest of a project that has none.
    const needsApproval = TEXT_TREATMENT[text.kind] === 'compared';
    if (policy.plugins === 'pin' && mayBeFromPlugin(text)) {
      this.files.addGap(
        'unknown-source',
        `${subject}, but neither a pinned plugin nor any other known file supplies it.`,
      );
    } else if (this.suppliers.hasProjectChanged(text) && (needsApproval || this.hasProjectManifest(text))) {
      const message = `${subject}. No known file supplies it, and the project's files have changed since.`;
      this.files.addGap('unknown-source', message);
    }
  }

  private hasProjectManifest(when: TurnTime): boolean {
    return this.files.approvals.contextAt(when).approvals.some(({ scope }) => scope === 'project');
  }
}
