import { compareText, getOrCreate } from '../../base/collections.js';
import { type Policy, tightenPolicy } from '../../base/config/policy.js';
import { canonicalProject } from '../../base/git/remote.js';
import { pathBelow } from '../../base/paths.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import type { Session } from '../../observe/sessions/session.js';
import { isOutsideRepositories, mayBelongToCheckout, rootOfCheckout } from '../approval/checkouts.js';
import { MANIFEST_SCOPES } from '../approval/format.js';
import { type Approval, type ApprovalContext, authorises, type JudgedFile } from '../approval/judge.js';
import type { ManifestScope, ResolvedBases } from '../approval/manifest-paths.js';
import type { SignatureVerifier } from '../approval/manifests.js';
import type { Trust } from '../approval/trust.js';
import {
  type DatedManifest,
  isDueEverywhere,
  isExpectedOnMachine,
  type LaunchMoment,
  lastRecordTimeFor,
} from './managed-delivery.js';
import { type CheckedManifest, ManifestChecker, type ManifestRef, manifestKey } from './manifest-checker.js';
import { ManifestTimeline, type TurnTime } from './manifest-timeline.js';
import type { AuditEvidence } from './types.js';

export function projectNamesOf({ project, aliases = [] }: Session): string[] {
  return project === undefined ? aliases : [project, ...aliases];
}

/** Lists each manifest once, with the time at which it was first seen. The newest comes first. */
function newestFirst(all: DatedManifest[]): DatedManifest[] {
  const sorted = all.toSorted((a, b) => compareText(b.at, a.at) || compareText(manifestKey(a), manifestKey(b)));
  const firstSeen = new Map(sorted.map((each) => [manifestKey(each), each]));
  return [...firstSeen.values()].sort((a, b) => compareText(b.at, a.at));
}

/** The manifests and policy that apply to one session, at each point in time. */
export class SessionApprovals {
  readonly policy: Policy;
  readonly bases: ResolvedBases;
  readonly timeline: ManifestTimeline;
  private readonly checker: ManifestChecker;
  private readonly recorded: DatedManifest[];
  private readonly logged: DatedManifest[];
  private readonly cache = new Map<string, CheckedManifest[]>();
  private readonly checkouts = new Map<string, SessionApprovals>();

  constructor(
    private readonly session: Session,
    private readonly evidence: AuditEvidence,
    private readonly trust: Trust,
    private readonly verify?: SignatureVerifier,
    private readonly part: 'own' | 'inherited' = 'own',
    private readonly startsAbove = false,
  ) {
    const { governed, project, root, home, realHome, realClaudeDir, isWindows } = session;
    const withPolicy = governed.length > 0 ? governed : session.inventories;
    this.policy = withPolicy.reduce((policy, each) => tightenPolicy(policy, each.policy), trust.policy);
    this.bases = { root, home, realHome, realClaudeDir, isWindows, managed: governed[0]?.managedDir };
    this.checker = ManifestChecker.forTrust(trust, verify);
    const recorded = governed.flatMap(({ manifests, at }) =>
      manifests.map((each) => ({ ...each, at, project: each.scope === 'project' ? project : undefined })),
    );
    // A fork's inherited loads happened before the fork, so the manifests in its checkout get no precedence.
    const isOwn = part === 'own';
    const logged = [...this.loggedManifestsFor(session), ...(isOwn ? [] : recorded)];
    this.recorded = newestFirst(isOwn ? recorded : []);
    this.logged = newestFirst(logged);
    this.timeline = new ManifestTimeline(isOwn ? governed : [], logged);
  }

  /** Every manifest of a scope that the session recorded or that the ledger has for it. */
  allManifests(scope: ManifestScope, at: string): CheckedManifest[] {
    return getOrCreate(this.cache, `${this.checker.trustStateAt(at)} ${scope}`, () =>
      this.checkScope([...this.recorded, ...this.logged], scope, at),
    );
  }

  /**
   * Manifests that were logged under another name of the same repository count too, since its `origin` may have
   * changed. They do not count if every manifest under the session's own name is void.
   */
  private loggedManifestsFor(session: Session): ObservationOf<'manifest'>[] {
    const { manifests, sameProject = [] } = this.evidence;
    const names = new Set(projectNamesOf(session).map(canonicalProject));
    const isOwn = (each: ObservationOf<'manifest'>): boolean =>
      each.project !== undefined && names.has(canonicalProject(each.project));
    const isRenamed = (each: ObservationOf<'manifest'>): boolean =>
      each.project !== undefined && sameProject.includes(each.project);
    const own = manifests.filter(isOwn);
    const renamed = manifests.filter((each) => !isOwn(each) && isRenamed(each));
    const mayCount =
      renamed.length === 0 ||
      own.length === 0 ||
      own.some((each) => this.check(each, session.started).standing !== 'void');
    return [...manifests.filter(({ scope }) => scope !== 'project'), ...own, ...(mayCount ? renamed : [])];
  }

  /** For a session outside any repository: the approvals of each repository around the file, innermost first. */
  forCheckoutsAround(file: JudgedFile): SessionApprovals[] {
    if (!mayBelongToCheckout(file) || !isOutsideRepositories(this.session.project, this.bases)) return [];
    const found = this.evidence.manifests.flatMap(({ checkout, project }) => {
      const root = checkout && rootOfCheckout(checkout, file.path, this.bases);
      return root && project && pathBelow(this.bases.root, root) ? [{ root, project }] : [];
    });
    found.sort((a, b) => b.root.length - a.root.length || compareText(a.project, b.project));
    return [...new Set(found.map(({ root, project }) => this.forCheckout(root, project)))];
  }

  private forCheckout(root: string, project: string): SessionApprovals {
    return getOrCreate(this.checkouts, `${root}\0${project}`, () => {
      const governed = this.session.governed.map((each) => ({
        ...each,
        manifests: each.manifests.filter(({ scope }) => scope !== 'project'),
        isBranch: undefined,
      }));
      const session = { ...this.session, project, aliases: [], root, governed };
      const evidence = { ...this.evidence, sameProject: [] };
      return new SessionApprovals(session, evidence, this.trust, this.verify, this.part, true);
    });
  }

  authorises = (approval: Approval): boolean => authorises(approval, this.policy);

  contextAt({ at, promptId }: TurnTime): ApprovalContext & { approvals: CheckedManifest[] } {
    const isBranch = this.isBranchAt({ at, promptId });
    const approvals = getOrCreate(this.cache, this.checker.trustStateAt(at), () =>
      MANIFEST_SCOPES.flatMap((scope) => this.manifestsInForce(scope, at)),
    );
    return { approvals, policy: this.policy, bases: this.bases, isBranch, startsAbove: this.startsAbove };
  }

  /** The managed manifest whose launch files were required: the machine's own, or else the latest that was due on it. */
  managedManifestAt(launch: LaunchMoment): CheckedManifest | undefined {
    const { at } = launch;
    const recordedBy = lastRecordTimeFor(launch, this.session.governed);
    const [required] = [
      ...this.validManaged(this.recorded, at).filter((each) => each.at <= recordedBy),
      ...this.validManaged(this.logged, at).filter((each) => isExpectedOnMachine(each, at)),
    ];
    return required && this.check(required, at);
  }

  /** The latest managed manifest that every machine should have had, if it was first seen after the given one. */
  managedUpdateAfter(current: CheckedManifest, at: string): CheckedManifest | undefined {
    const firstSeen = (manifest: ManifestRef): string => this.timeline.firstSeen(manifest) ?? '';
    const update = this.validManaged(this.logged, at).find((each) => isDueEverywhere(each, at));
    return update && firstSeen(update) > firstSeen(current) ? this.check(update, at) : undefined;
  }

  private validManaged(manifests: DatedManifest[], at: string): DatedManifest[] {
    return manifests.filter((each) => each.scope === 'managed' && this.authorises(this.check(each, at)));
  }

  /** Whether only other machines have a managed manifest, and none is due on this one yet. Its gate knows of none. */
  private awaitsManagedManifest(): boolean {
    return this.logged.every(
      (each) => each.scope !== 'managed' || (each.isFromOtherMachine && !isDueEverywhere(each, this.session.started)),
    );
  }

  /**
   * Hooks record only changes: the recording hook at the end of a turn, and the gate, which also lists definitions, at
   * its start. So a record from a later turn says nothing about this turn.
   */
  private isBranchAt({ at, promptId }: TurnTime): boolean | undefined {
    const { governed } = this.session;
    const earlier = governed.findLast((each) => each.at <= at) ?? governed[0];
    const later = governed.find((each) => each.at > at);
    if (!later || later.promptId !== promptId) return earlier?.isBranch;
    return later.isBranch || (governed.some(({ definitions }) => definitions) && earlier?.isBranch);
  }

  private manifestsInForce(scope: ManifestScope, at: string): CheckedManifest[] {
    const own = this.checkScope(this.recorded, scope, at);
    if (own.some(({ standing }) => standing === 'signed')) return own;
    if (scope === 'managed' && own.length === 0 && this.awaitsManagedManifest()) return [];
    const logged = this.checkScope(this.logged, scope, at);
    // If the session recorded no manifest, even invalid logged ones are used: they show drift, and why they fail.
    return own.length === 0 ? logged : [...own, ...logged.filter(({ standing }) => standing === 'signed')];
  }

  private checkScope(manifests: DatedManifest[], scope: ManifestScope, at: string): CheckedManifest[] {
    return manifests.filter((each) => each.scope === scope).map((each) => this.check(each, at));
  }

  private check(manifest: ManifestRef, at: string): CheckedManifest {
    return this.checker.check({ ...manifest, aliases: projectNamesOf(this.session) }, at, this.evidence);
  }
}
