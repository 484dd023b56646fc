import { getOrCreate, unique } from '../../base/collections.js';
import { canonicalProject } from '../../base/git/remote.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import type { Session } from '../../observe/sessions/session.js';
import type { TextLookup } from '../../observe/sessions/texts.js';
import { isOutsideRepositories } from '../approval/checkouts.js';
import type { SignatureVerifier } from '../approval/manifests.js';
import type { Trust } from '../approval/trust.js';
import { applyWaivers } from '../waiver/apply.js';
import { WaiverLog } from '../waiver/log.js';
import { type AuditLogEntry, isManifestEntry, isProjectNameEntry, type ManifestLogEntry } from './entries.js';
import { ManifestChecker } from './manifest-checker.js';
import { isOutOfScope, outOfScopeAudit, projectsBelow } from './out-of-scope.js';
import { auditSession } from './session.js';
import { projectNamesOf } from './session-approvals.js';
import type { SessionAudit } from './types.js';

// Chooses the logged manifests that apply to a session, for `briefed audit`, the dashboard and bundles alike.

type NameEntry = AuditLogEntry<ObservationOf<'project-name'>>;

/** A session, with the machine that sent it and access to the recorded texts. */
export interface SessionToAudit {
  session: Session;
  machine: string | undefined;
  /** The names that the session's repository has had on that machine, if it has had several. */
  sameProject: string[];
  textOf: TextLookup;
}

class MultiMap<T> {
  private readonly byKey = new Map<string, T[]>();

  add(key: unknown[], value: T): void {
    getOrCreate(this.byKey, JSON.stringify(key), () => []).push(value);
  }

  get(...key: unknown[]): T[] {
    return this.byKey.get(JSON.stringify(key)) ?? [];
  }
}

/** An index of the manifests, project names and waivers in a log. */
export class ManifestLog {
  readonly waivers = new WaiverLog();
  private readonly manifests = new MultiMap<ManifestLogEntry>();
  private readonly names = new MultiMap<NameEntry>();

  constructor(entries: AuditLogEntry[] = []) {
    for (const entry of entries) this.add(entry);
  }

  /** Entries of other kinds are ignored. */
  add(entry: AuditLogEntry): void {
    const { machine } = entry;
    this.waivers.add(entry);
    if (isProjectNameEntry(entry)) {
      this.names.add(['project', entry.observation.project], entry);
      this.names.add(['project', machine, entry.observation.project], entry);
      this.names.add(['repository', machine, entry.observation.repository], entry);
    } else if (isManifestEntry(entry)) {
      const { scope, project = '', sha256, signature } = entry.observation;
      const owner = { managed: [], project: [canonicalProject(project)], user: [machine] }[scope];
      this.manifests.add([scope, ...owner], entry);
      if (entry.observation.checkout) this.manifests.add(['checkout'], entry);
      this.manifests.add(['content', sha256, signature], entry);
    }
  }

  /** The entries that link a project to its other names. A machine's links apply only to that machine's sessions. */
  nameEntriesOf(project: string | undefined, machine: string | undefined): NameEntry[] {
    return this.names
      .get('project', machine, project)
      .flatMap(({ observation }) => this.names.get('repository', machine, observation.repository));
  }

  namesOf(project: string | undefined, machine: string | undefined): string[] {
    return unique(this.nameEntriesOf(project, machine).map(({ observation }) => observation.project));
  }

  /** Every name that any machine has linked to this project. The project's manifests may apply to those sessions. */
  linkedOnAnyMachine(project: string | undefined): string[] {
    return this.names.get('project', project).flatMap(({ machine }) => this.namesOf(project, machine));
  }

  /** `now` decides which waivers have expired. */
  audit(
    session: Session,
    machine: string | undefined,
    textOf: TextLookup,
    trust: Trust,
    now = new Date().toISOString(),
  ): SessionAudit {
    const prepared = this.prepareSession(session, machine, textOf);
    const manifests = this.candidatesFor(prepared, trust);
    const below = projectsBelow(session, manifests);
    if ([session.project, ...below].every((project) => isOutOfScope(project, trust.outOfScope)))
      return outOfScopeAudit(session);
    const audit = auditWithManifests(prepared, manifests, trust);
    if (below.length > 0) audit.projectsBelow = below;
    return applyWaivers(audit, session, this.waivers, { trust, now });
  }

  prepareSession(session: Session, machine: string | undefined, textOf: TextLookup): SessionToAudit {
    return { session, machine, sameProject: this.namesOf(session.project, machine), textOf };
  }

  /**
   * The manifests that could concern a session, in the log's order: managed ones, those of its user and project, those
   * of repositories that may be below its folder, and those that its hooks recorded.
   */
  relatedTo(session: Session, machine: string | undefined): ManifestLogEntry[] {
    const names = [...projectNamesOf(session), ...this.namesOf(session.project, machine)];
    const recorded = session.governed.flatMap(({ manifests }) => manifests);
    const entries = new Set([
      ...this.manifests.get('managed'),
      ...this.manifests.get('user', machine),
      ...names.flatMap((name) => this.manifests.get('project', canonicalProject(name))),
      ...(isOutsideRepositories(session.project, session) ? this.manifests.get('checkout') : []),
      ...recorded.flatMap(({ sha256, signature }) => this.manifests.get('content', sha256, signature)),
    ]);
    return [...entries].sort((a, b) => a.index - b.index);
  }

  /**
   * The manifests that may decide a session's verdicts. All manifests from the session's own machine count. One from
   * another machine counts if the session recorded it, or if it is not personal and a trusted key signed it. Such a
   * manifest is dated by its arrival, because its sender could claim any time.
   */
  candidatesFor(
    { session, machine, textOf }: SessionToAudit,
    trust: Trust,
    verify?: SignatureVerifier,
  ): ManifestLogEntry[] {
    const recorded = session.governed.flatMap(({ manifests }) => manifests);
    return this.relatedTo(session, machine).flatMap((entry) => {
      if (entry.machine === machine) return [entry];
      const { observation: manifest, receivedAt } = entry;
      const counts =
        recorded.some(({ sha256, signature }) => sha256 === manifest.sha256 && signature === manifest.signature) ||
        isSignedDuring(manifest, { session, textOf }, trust, verify);
      return counts ? [{ ...entry, observation: { ...manifest, at: receivedAt } }] : [];
    });
  }
}

/** Whether a key that was trusted at the session's start or end signed the manifest. */
export function isSignedDuring(
  manifest: ObservationOf<'manifest'>,
  { session, textOf }: Pick<SessionToAudit, 'session' | 'textOf'>,
  trust: Trust,
  verify?: SignatureVerifier,
): boolean {
  const withAliases = { ...manifest, aliases: projectNamesOf(session) };
  return ManifestChecker.forTrust(trust, verify).isSignedAtAny(withAliases, [session.started, session.ended], textOf);
}

/** Audits a session against the given manifests only. */
export function auditWithManifests(
  { session, machine, sameProject, textOf }: SessionToAudit,
  entries: ManifestLogEntry[],
  trust: Trust,
  verify?: SignatureVerifier,
): SessionAudit {
  const manifests = entries.map((entry) => ({ ...entry.observation, isFromOtherMachine: entry.machine !== machine }));
  return auditSession(session, { manifests, sameProject, textOf }, trust, verify);
}
