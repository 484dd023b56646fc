import { resolve } from 'node:path';
import { diskSpelling } from '../../base/disk-spelling.js';
import { resolveHomeLinks } from '../../base/home-links.js';
import type { OnProgress } from '../../observe/ledger/store.js';
import { localDisk } from '../../observe/sessions/privacy/disk.js';
import { observationsInEntries } from '../audit/entries.js';
import { datedGapsIn, missedSessionGaps, spoolLossGaps } from '../audit/gaps.js';
import type { LedgerAuditor } from '../audit/ledger.js';
import type { AuditGap, AuditQuery } from '../audit/types.js';
import { waiveOutsideGaps } from './apply.js';
import { type WaivableFinding, waivableIn } from './propose.js';
import { nameOfOutsideGap, waiverPathOf } from './statement.js';

/** The other kinds never fail an audit, or concern no record. */
export const WAIVABLE_GAPS: Record<
  Exclude<AuditGap['kind'], 'no-evidence' | 'approval-time-unknown' | 'managed-outdated'>,
  true
> = {
  'no-hook': true,
  'no-transcript': true,
  'no-launch': true,
  'no-project': true,
  'unreadable-record': true,
  pruned: true,
  'no-manifest': true,
  'no-valid-manifest': true,
  'no-text': true,
  'unknown-source': true,
};

/** A `path` alone selects violations. Anything else selects failing gaps. */
export interface WaiverSubject {
  /** As the user wrote it. */
  path?: string;
  gap?: string;
  /** The start of a text's hash. */
  sha256?: string;
  /** The checkout that the command runs in, and the recorded names of its project. */
  checkout: { root: string; projects: string[] };
  home: string;
}

/**
 * In a checkout, a path is resolved as a shell would, and names that file in every checkout of the project. For another
 * project, it is relative to that project's root. A path as the audit prints it always matches.
 */
function pathMatcher(written: string, { checkout, home }: WaiverSubject): (each: WaivableFinding) => boolean {
  const plain = (path: string): string =>
    path
      .replaceAll('\\', '/')
      .replace(/^(?:\.\/)+/, '')
      .normalize();
  const place = { home, ...resolveHomeLinks(home) };
  const absolute = diskSpelling(resolve(written));
  const onDisk = [absolute, localDisk.realPath(absolute)];
  const whole = onDisk.flatMap((path) => [path, waiverPathOf(path, place)]);
  const here = onDisk.map((path) => plain(waiverPathOf(path, { ...place, root: checkout.root })));
  const wholePaths = new Set([written, ...whole].map(plain));
  return ({ project = '', name, finding }) => {
    if (finding.path === undefined) return false;
    if (wholePaths.has(plain(finding.path))) return true;
    return (checkout.projects.includes(project) ? here : [plain(written)]).includes(plain(name.path ?? ''));
  };
}

/** The subject's findings in the sessions that a query selects, including those that are waived already. */
export async function findWaivable(
  auditor: LedgerAuditor,
  query: AuditQuery,
  subject: WaiverSubject,
  onProgress?: OnProgress,
): Promise<WaivableFinding[]> {
  const { path, gap, sha256 = '' } = subject;
  const matchesPath = path === undefined ? () => true : pathMatcher(path, subject);
  const wantsViolations = path !== undefined && gap === undefined;
  const isWanted = (each: WaivableFinding): boolean => {
    const { name } = each;
    const isKind = name.gap === undefined ? wantsViolations : !wantsViolations && name.gap === (gap ?? name.gap);
    return isKind && (name.sha256 ?? '').startsWith(sha256) && matchesPath(each);
  };
  const found: WaivableFinding[] = [];
  for await (const { audit, session } of auditor.auditEach(query, onProgress))
    for (const each of waivableIn(audit, session)) if (isWanted(each)) found.push(each);
  // A gap outside the sessions concerns every session, so naming one session does not select it.
  if (gap === undefined || query.sessions) return found;

  const missed = await missedSessionGaps(auditor.ledger, query);
  const dated = [...spoolLossGaps(observationsInEntries(auditor.sessionless), query.since), ...datedGapsIn(missed)];
  const outside = waiveOutsideGaps(dated, auditor.log.waivers, auditor);
  return [
    ...found,
    ...outside.map(([at, finding]) => ({ name: nameOfOutsideGap(finding, at), finding })).filter(isWanted),
  ];
}
