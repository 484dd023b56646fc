import type { Policy } from '../../base/config/policy.js';
import type { SourceKind } from '../../loader/context/source-kinds.js';
import type { LoaderNote } from '../../loader/types.js';
import type { SessionScope } from '../../observe/ledger/queries.js';
import type { ProjectHistory } from '../../observe/reports/project-names.js';
import type { ObservationOf, TextInfo } from '../../observe/sessions/observation.js';
import type { GapKind, LoadSource, RecordedScope, Session } from '../../observe/sessions/session.js';
import type { TextLookup } from '../../observe/sessions/texts.js';
import type { Route } from '../approval/format.js';
import type { Approval } from '../approval/judge.js';
import type { TrustDifference } from '../approval/trust-changes.js';

export interface AuditQuery extends SessionScope {
  /** Full session ids. When they are given, the other filters are ignored. */
  sessions?: string[];
  /** The histories of the selected projects, which name the removed worktrees that may have belonged to them. */
  histories?: ProjectHistory[];
  /** The files that ingestion could not read. Each may hold a session. */
  unread?: LoaderNote[];
  /** The settings files that switch transcripts off. */
  unrecorded?: LoaderNote[];
}

/** The recorded data that a session is audited against. */
export interface AuditEvidence {
  /** The logged manifests that may apply to the session. Manifests of other projects are ignored. */
  manifests: (ObservationOf<'manifest'> & { isFromOtherMachine?: boolean })[];
  /** Other names under which the session's repository has been recorded. */
  sameProject?: string[];
  textOf: TextLookup;
  /** What the session recorded about texts that the ledger does not hold. */
  textInfo?: TextInfo[];
}

// The types below are printed as JSON and stored in bundles, so a field may be added but never changed.

/** One load that was not authorised, or is pending review. */
export interface Violation {
  verdict: 'changed' | 'unlisted' | 'wrong-route' | 'missing' | 'approved-later' | 'pending';
  path: string;
  sessionId: string;
  promptId?: string;
  agentId?: string;
  at: string;
  project?: string;
  root?: string;
  scope: RecordedScope;
  /** A load's reason, or `change-note` or `definition`. */
  reason: string;
  /** The files that imported it, the outermost first. */
  lineage: string[];
  /** The file that the model touched to cause this load, or the load of the outermost importer. */
  trigger?: string;
  globs?: string[];
  /** For a definition: the text of it that the transcript shows. Absent when the whole file was compared. */
  text?: { kind: SourceKind; name: string };
  witnesses: LoadSource[];
  /** The hashes of the delivered text, of the file on disk, and of the approved source. */
  sha256?: string;
  sourceSha256?: string;
  approvedSha256?: string;
  /** The hash of the manifest that decided the verdict, and the policy setting that decided it, if any. */
  manifest?: string;
  policy?: keyof Policy;
  /** For `approved-later`: when the record first shows the signature that authorises it. */
  signatureSeenAt?: string;
  /** For `changed` and `approved-later`, if both texts are recorded: a unified diff that reveals hidden text. */
  diff?: string;
  /** A manifest that would have approved the load, and why it does not count. */
  listedBy?: { manifest: string; fault: string };
  /** For `wrong-route`: the routes that the manifest allows. */
  permitted?: Route[];
  /** The file's last commit when it was audited, and whether it had been edited since. Absent without the checkout. */
  lastCommit?: { sha: string; author: string; at: string; modified?: true } | 'untracked';
  /** Why a waiver that names it does not count. */
  waiverFault?: string;
}

export interface AuditGap {
  kind:
    | GapKind
    | 'no-manifest'
    | 'no-valid-manifest'
    | 'no-text'
    | 'no-evidence'
    | 'approval-time-unknown'
    | 'managed-outdated'
    | 'unknown-source';
  /** `-` for a gap that belongs to no session. */
  sessionId: string;
  agentId?: string;
  path?: string;
  message: string;
  fails: boolean;
  /** The time by which a waiver names the gap. Only waived gaps, and those about a removed checkout, have it. */
  at?: string;
  /** For `pruned`, if every finding in the removed records had been waived: the hashes of those waivers. */
  waivedBy?: string[];
  /** Why a waiver that names it does not count. */
  waiverFault?: string;
}

/** A signed acceptance of findings. `sha256` is the hash of its statement, and `at` is the time that it states. */
export interface Waiver {
  sha256: string;
  reason: string;
  signer: string;
  at: string;
  until?: string;
}

export type Waived<Finding> = Finding & { waiver: Waiver };

/** What the policy's `outOfScope` left out of an audit, by project. */
export type OutOfScope = Record<string, { sessions: number; loads: number }>;

/** A manifest that decided a verdict. `signature` is the hash of its signature file. */
export type UsedManifest = Omit<Approval, 'files'> & { project?: string; signature?: string };

export type GateRecord = Session['gate'][number] & { sessionId: string };

/** The controls that ran in one session. `ungated` counts the prompts, of all `prompts`, that no gate is known to have seen. */
export interface SessionControls extends Pick<Session, 'controls'> {
  sessionId: string;
  prompts: number;
  ungated: number;
}

/** The reasons why something was not compared with a manifest, each with what it counts and the words after that. */
export const NOT_JUDGED = {
  user: ['load', "of the user's own files"],
  local: ['load', 'of local files'],
  memory: ['load', 'of auto memory'],
  managed: ['load', 'of managed files without a manifest'],
  plugins: ['load', 'of installed plugins'],
  'hook-output': ['text', 'that hooks printed'],
  'mcp-instructions': ['text', 'from MCP servers'],
  'system-prompt': ['text', 'added to the system prompt'],
  unknown: ['text', 'of an unknown kind'],
  'unknown-source': ['text', 'that no known file supplies, or that a mod rewrote'],
  skill: ['invoked skill', 'whose transcript was gone before the first audit'],
  'no-manifest': ['load', 'without a readable manifest'],
  'no-text': ['load', 'without a text to compare'],
  launch: ['session', 'without a record of the launch'],
  'incomplete-record': ['session', 'with an incomplete record'],
  definitions: ['session', 'whose scripts, settings and unused definitions are not all known as they were then'],
  'run-time-text': ['session', 'of which only the instruction files are recorded'],
  pruned: ['session', 'removed by pruning or erasure'],
  'out-of-scope': ['session', 'in projects that the policy puts out of scope'],
} as const;

export type NotJudgedKind = keyof typeof NOT_JUDGED;

export interface AuditFindings {
  /** The loads, change notes and definitions that were judged, and how many of them a manifest authorised. */
  judged: number;
  authorised: number;
  /** Exempt loads, by the policy setting that exempted them. `managed` counts managed files without a manifest. */
  exempt: Partial<Record<keyof Policy | 'managed', number>>;
  notJudged: Partial<Record<NotJudgedKind, number>>;
  violations: Violation[];
  pending: Violation[];
  gaps: AuditGap[];
  /** The violations and failing gaps that a waiver accepts. They are not in `violations` or `gaps`. */
  waived: Waived<Violation>[];
  waivedGaps: Waived<AuditGap>[];
  outOfScope: OutOfScope;
  manifests: UsedManifest[];
}

export interface SessionAudit extends AuditFindings, Pick<Session, 'project' | 'started' | 'ended'> {
  sessionId: string;
  /** False when the record does not show that the session sent anything to the model. */
  isEvidence: boolean;
  gate: GateRecord[];
  controls: SessionControls;
  /** The projects below the session's folder whose files it loaded. Any of them keeps the session in scope. */
  projectsBelow?: string[];
  /** The findings for loads that a fork inherited. They count only in an audit that does not include the parent. */
  inherited?: AuditFindings & { parent?: string };
}

/** A change of the signers or policy. `at` is when the log got it, which may be after the files were edited. */
export interface TrustChange extends TrustDifference {
  at: string;
}

/** What an audit or a bundle was narrowed to. `machine` is the name of a token, and the times are in UTC. */
export type AuditSelection = Partial<Record<'project' | 'machine' | 'since' | 'until' | 'session' | 'commit', string>>;

export interface Audit extends AuditFindings {
  /** Present if the command was given `--project`, `--machine` or `--until`. */
  selection?: AuditSelection;
  schema: 1;
  passed: boolean;
  /** The number of sessions that sent something to the model. */
  sessions: number;
  gate: GateRecord[];
  /** One item for each of those sessions. */
  controls: SessionControls[];
  /** The changes that were logged since the start of the audit's period, oldest first. */
  trustChanges?: TrustChange[];
  /** Set when a copy of a collector's signers and policy was used. `at` is when the collector last confirmed it. */
  judgedBy?: { collector: string; at: string };
}
