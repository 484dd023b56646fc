import { groupBy } from '../../base/collections.js';
import type { Policy } from '../../base/config/policy.js';
import { foldCase, pathBelow } from '../../base/paths.js';
import type { RecordedScope } from '../../observe/sessions/session.js';
import { pinnedPluginOf } from './definitions/pin-path.js';
import { MANIFEST_SCOPES, type ManifestFile, type Route } from './format.js';
import { type ManifestScope, manifestPathOf, nameKeyFor, type ResolvedBases } from './manifest-paths.js';
import { belongsToRepository, isHomeFile, isRootedInHome } from './ownership.js';

/** A verified manifest. An unsigned one only detects drift. A void one is damaged, retired or another project's. */
export interface Approval {
  scope: ManifestScope;
  sha256: string;
  files: ManifestFile[];
  standing: 'signed' | 'unsigned' | 'void';
  signer?: string;
  /** Why the manifest is not `signed`, as a clause such as "it is not signed". */
  fault?: string;
  /** Set when `enforce` uses this manifest in place of the one on disk: a clause that says what is wrong with that one. */
  faultOnDisk?: string;
}

/** The manifests and policy that decide whether a load is authorised. */
export interface ApprovalContext {
  approvals: Approval[];
  policy: Policy;
  bases: ResolvedBases;
  /** True on a branch other than the project's default one. */
  isBranch?: boolean;
  /** True when the session started above `bases.root`, so that the project's launch files load on demand. */
  startsAbove?: boolean;
}

/** A file that has loaded or is about to load, or a definition. */
export interface JudgedFile {
  path: string;
  scope: RecordedScope;
  reason: string;
  lazy?: boolean;
  parent?: string;
  /** The files that import it, from the top of the chain down to `parent`. */
  lineage?: string[];
  globs?: string[];
  /** The hashes of the delivered text and of the file on disk. Either may be unknown. */
  sha256?: string;
  sourceSha256?: string;
  /** True when the reason and the parent were inferred from a transcript, because no hook reported them. */
  inferred?: boolean;
}

/**
 * `exempt`: the policy requires no approval. `pending`: only a branch's unsigned manifest lists the file. `unsigned`:
 * only a manifest that does not authorise lists it. `unknown`: it is listed, but its text was not recorded.
 */
export type LoadVerdict =
  'authorised' | 'exempt' | 'pending' | 'unsigned' | 'unknown' | 'changed' | 'wrong-route' | 'unlisted';

export interface Judgement {
  verdict: LoadVerdict;
  /** The manifest that decided. Absent when there is none that could list the file. */
  approval?: Approval;
  entry?: ManifestFile;
  /** The policy setting that decided, if any. */
  policy?: keyof Policy;
}

/** Whether Claude Code could have made an unusual delivered text from the approved source, as by truncating it. */
export type RenderingCheck = (entry: ManifestFile, file: JudgedFile) => boolean;

/** When manifests disagree, the verdict that comes first in this list wins. */
const VERDICT_PRECEDENCE: LoadVerdict[] = ['authorised', 'unknown', 'wrong-route', 'changed', 'unlisted'];

export function isAllowed({ verdict }: Judgement): boolean {
  return verdict === 'authorised' || verdict === 'exempt' || verdict === 'pending';
}

export function authorises({ standing }: Approval, policy: Policy): boolean {
  return standing === 'signed' || (standing === 'unsigned' && policy.unsigned === 'allow');
}

const entryIndexes = new WeakMap<Approval, Map<string, ManifestFile[]>>();

/** A manifest from another platform can list names that differ only in case, so the exact name is preferred. */
function findEntry(approval: Approval, name: string, bases: ResolvedBases): ManifestFile | undefined {
  if (!entryIndexes.has(approval))
    entryIndexes.set(
      approval,
      groupBy(approval.files, ({ path }) => foldCase(path)),
    );
  const alike = entryIndexes.get(approval)?.get(foldCase(name)) ?? [];
  const keyOf = nameKeyFor(bases);
  return alike.findLast(({ path }) => path === name) ?? alike.find(({ path }) => keyOf(path) === keyOf(name));
}

function routePermits(route: Route, file: JudgedFile, isImporter: (name: string) => boolean): boolean {
  const { reason, globs, inferred, lazy } = file;
  if (reason === 'restored' || reason === 'reinjected') return true;
  if (route.scope !== file.scope || (route.parent && file.parent && !isImporter(route.parent))) return false;
  if (reason === 'path_glob_match')
    return route.reason === reason && (!globs || globs.join('\n') === route.patterns?.join('\n'));
  // In a transcript, an import looks the same as a file that was reached through a symlink.
  if (inferred && !file.parent)
    return route.reason === 'include' || route.reason === (lazy ? 'nested_traversal' : 'session_start');
  return route.reason === (reason === 'compact' ? 'session_start' : reason);
}

/** Older manifests list a file in a symlinked home folder by its real path, and their signatures are still valid. */
function possibleManifestPaths(scope: ManifestScope, path: string, bases: ResolvedBases): string[] {
  if (pinnedPluginOf(path)) return [path];
  const { root, home, managed } = bases;
  return [manifestPathOf(scope, path, { root, home, managed }), manifestPathOf(scope, path, bases)].flatMap(
    (name) => name ?? [],
  );
}

function judgeByManifest(
  file: JudgedFile,
  approval: Approval,
  { bases, startsAbove }: ApprovalContext,
  isRendering: RenderingCheck,
): Judgement {
  const { path, parent, sha256, sourceSha256 } = file;
  const [entry] = possibleManifestPaths(approval.scope, path, bases).flatMap(
    (name) => findEntry(approval, name, bases) ?? [],
  );
  const result = (verdict: LoadVerdict): Judgement => ({ verdict, approval, entry });
  if (!entry) return result('unlisted');
  if (sha256 && sha256 !== entry.text && !isRendering(entry, file)) return result('changed');
  const approved = file.reason === 'definition' ? (entry.steering ?? entry.sha256) : entry.sha256;
  const importers = parent ? possibleManifestPaths(approval.scope, parent, bases) : [];
  const keyOf = nameKeyFor(bases);
  const isImporter = (name: string): boolean => importers.some((each) => keyOf(each) === keyOf(name));
  const adjustForStart = (route: Route): Route =>
    startsAbove && route.reason === 'session_start' ? { ...route, reason: 'nested_traversal' } : route;
  if (!entry.routes.some((route) => routePermits(adjustForStart(route), file, isImporter)))
    return result('wrong-route');
  if (sourceSha256 !== undefined && sourceSha256 !== approved) return result('changed');
  return result((sha256 ?? sourceSha256) ? 'authorised' : 'unknown');
}

/** The scopes whose manifests may list a file. The user can approve a project's file only if it is personal. */
export function manifestScopesFor({ path, scope }: JudgedFile, bases: ResolvedBases): ManifestScope[] {
  if (pinnedPluginOf(path)) return [...MANIFEST_SCOPES];
  if (scope === 'Managed') return ['managed'];
  if (scope === 'User' || isRootedInHome(bases) || manifestPathOf('project', path, bases) === undefined)
    return ['user'];
  const isAroundWorktree = pathBelow(bases.root, path) === undefined;
  return scope === 'Local' || isAroundWorktree ? ['project', 'user'] : ['project'];
}

/** Whether a file is one of the user's own, or is imported by one. */
function belongsToUser({ path, scope, reason, parent, lineage }: JudgedFile, bases: ResolvedBases): boolean {
  if (scope === 'User') return true;
  const top = lineage?.[0] ?? parent ?? path;
  return (scope === 'Project' || scope === 'Local') && isHomeFile(top, reason === 'definition', bases);
}

/** The verdict that follows from the policy alone, if there is one. */
function judgeByPolicy(file: JudgedFile, { policy, bases, approvals }: ApprovalContext): Judgement | undefined {
  const { path, scope, reason, lazy } = file;
  if (pinnedPluginOf(path)) return policy.plugins === 'pin' ? undefined : { verdict: 'exempt', policy: 'plugins' };
  if (policy.nested === 'alarm' && reason === 'nested_traversal') return undefined;
  if (scope === 'Managed')
    return approvals.some((each) => each.scope === 'managed') ? undefined : { verdict: 'exempt' };
  // An import, a symlink or a setting can load a repository's file as the user's or as memory. It still needs approval.
  if (policy.user === 'allow' && belongsToUser(file, bases) && !belongsToRepository(path, bases))
    return { verdict: 'exempt', policy: 'user' };
  if (scope === 'Local' && !lazy && policy.local === 'allow') return { verdict: 'exempt', policy: 'local' };
  if (scope !== 'AutoMem') return undefined;
  if (policy.memory === 'refuse') return { verdict: 'unlisted', policy: 'memory' };
  // An agent's local memory lies in the project's folder. It has this scope only if git does not track it.
  const needsApproval = belongsToRepository(path, bases) && reason !== 'definition';
  return needsApproval ? undefined : { verdict: 'exempt', policy: 'memory' };
}

export function judgeFile(
  file: JudgedFile,
  context: ApprovalContext,
  isRendering: RenderingCheck = () => false,
): Judgement {
  const { approvals, policy, bases, isBranch } = context;
  const byPolicy = judgeByPolicy(file, context);
  if (byPolicy) return byPolicy;
  const scopes = manifestScopesFor(file, bases);
  const results = approvals
    .filter(({ scope }) => scopes.includes(scope))
    .map((approval) => judgeByManifest(file, approval, context, isRendering))
    .sort((a, b) => VERDICT_PRECEDENCE.indexOf(a.verdict) - VERDICT_PRECEDENCE.indexOf(b.verdict));
  const valid = results.find(({ approval }) => approval && authorises(approval, policy));
  const draft = results.find(({ approval, verdict }) => approval?.standing === 'unsigned' && verdict === 'authorised');

  if (valid?.verdict === 'authorised') {
    const isAlarm = policy.nested === 'alarm' && file.reason === 'nested_traversal';
    return isAlarm ? { ...valid, verdict: 'wrong-route', policy: 'nested' } : valid;
  }
  const allowsPending = isBranch && policy.pending === 'allow';
  if (allowsPending && draft?.approval?.scope === 'project') return { ...draft, verdict: 'pending', policy: 'pending' };
  const best = valid ?? results[0] ?? { verdict: 'unlisted' };
  return best.verdict === 'authorised' ? { ...best, verdict: 'unsigned' } : best;
}
