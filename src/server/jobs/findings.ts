import { hash } from 'node:crypto';
import { groupBy, sumBy, uniqueBy } from '../../base/collections.js';
import type { AuditRows } from '../../observe/ledger/audit-tables.js';
import type { LedgerTables } from '../../observe/ledger/schema.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Session, SessionControl } from '../../observe/sessions/session.js';
import { manifestPathOf } from '../../prove/approval/manifest-paths.js';
import { isClean, urgencyOf } from '../../prove/audit/combine.js';
import type { AuditFindings, AuditGap, GateRecord, SessionAudit, Violation, Waiver } from '../../prove/audit/types.js';

// Converts a session's audit to database rows. Paths are made relative to the checkout or the home folder, so that
// copies of one file on many machines make one finding.

const MAX_ROUTES = 3;
const MAX_GATE_FILES = 20;

/** Stored in place of a project for a gap that could belong to any session, so that every filter includes it. */
export const ANY_PROJECT = '*';

/** The letter that starts the finding ids of each section. `remarks` are the gaps that do not fail the audit. */
export const SECTION_PREFIXES = {
  violations: 'v',
  gaps: 'g',
  pending: 'p',
  gate: 't',
  control: 'c',
  remarks: 'r',
  waived: 'w',
} as const;
export type AuditSection = keyof typeof SECTION_PREFIXES;

/** A finding in the section `waived` has a `waiver`. An open one has a `waiverFault` if its waiver no longer counts. */
export type StoredFinding = { project?: string; waiver?: Waiver; waiverFault?: string } & (
  | ({ of: 'load' } & Pick<Violation, 'verdict' | 'path' | 'sha256' | 'policy' | 'permitted' | 'diff' | 'text'>)
  | ({ of: 'gap' } & Pick<AuditGap, 'kind' | 'path' | 'message'>)
  | ({ of: 'gate' } & Pick<GateRecord, 'action' | 'occasion' | 'files' | 'note'> & { more: number })
  /** Without `control`, it stands for prompts that no gate is known to have seen. */
  | { of: 'control'; control?: Omit<SessionControl, 'at'> }
);

/** Where a finding first occurs in a session. For a load, it also has the routes by which the file loaded. */
export interface Occurrence {
  at?: string;
  promptId?: string;
  agentId?: string;
  signatureSeenAt?: string;
  routes?: Pick<Violation, 'scope' | 'reason' | 'trigger' | 'lineage' | 'globs'>[];
}

type IdentifiedFinding = { id: string; finding: StoredFinding; occurrence: Occurrence };
type RowKey = Pick<LedgerTables['findings'], 'session' | 'parent' | 'project' | 'ended'>;
type SessionPlace = Pick<Session, 'project' | 'root' | 'home'>;

function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value), 'base64url').slice(0, 16);
}

/** Projects are stored by hash, because a name can be too long for a database index. */
export function projectKey(project: string): string {
  return digest(project);
}

/** Findings are grouped by `subject`, such as their file, and sorted by `urgency`. The id holds both for that purpose. */
function findingId(section: AuditSection, subject: unknown[], finding: StoredFinding, urgency = 2): string {
  return `${subjectId(section, subject)}.${urgency}.${digest(finding)}`;
}

export function subjectId(section: AuditSection, subject: unknown[]): string {
  return `${SECTION_PREFIXES[section]}.${digest(subject)}`;
}

function portablePath(path: string, place: SessionPlace): string {
  return manifestPathOf('project', path, place) ?? manifestPathOf('user', path, place) ?? path;
}

function loadFinding(violation: Violation & { waiver?: Waiver }, place: SessionPlace): IdentifiedFinding {
  const { verdict, policy, permitted, diff, text, at, promptId, agentId, scope, reason, globs, waiver, waiverFault } =
    violation;
  const { project } = place;
  const path = portablePath(violation.path, place);
  const sha256 = violation.sha256 ?? violation.sourceSha256;
  const finding: StoredFinding = {
    of: 'load',
    project,
    verdict,
    path,
    sha256,
    policy,
    permitted,
    diff,
    text,
    waiver,
    waiverFault,
  };
  const trigger = violation.trigger && portablePath(violation.trigger, place);
  const route = { scope, reason, trigger, lineage: violation.lineage.map((each) => portablePath(each, place)), globs };
  const open = verdict === 'pending' ? 'pending' : 'violations';
  const occurrence = { at, promptId, agentId, signatureSeenAt: violation.signatureSeenAt, routes: [route] };
  return {
    id: findingId(waiver ? 'waived' : open, [project, path], finding, urgencyOf(violation)),
    finding,
    occurrence,
  };
}

function gapFinding(gap: AuditGap & { waiver?: Waiver }, place: SessionPlace): IdentifiedFinding {
  const { kind, message, fails, waiver, waiverFault } = gap;
  const path = gap.path && portablePath(gap.path, place);
  const { project } = place;
  const finding: StoredFinding = { of: 'gap', project, kind, path, message, waiver, waiverFault };
  // The totals count each finding, and each waived subject, under one project.
  const owner = gap.sessionId === NO_SESSION ? ANY_PROJECT : project;
  const id = waiver
    ? findingId('waived', [owner, path, kind], finding)
    : findingId(fails ? 'gaps' : 'remarks', [kind], { ...finding, project: owner });
  return { id, finding, occurrence: {} };
}

function gateFinding(
  { action, occasion, note, at, promptId, ...record }: GateRecord,
  place: SessionPlace,
): IdentifiedFinding {
  const files = record.files
    .slice(0, MAX_GATE_FILES)
    .map(({ path, verdict, kind, name }) => ({ path: path && portablePath(path, place), verdict, kind, name }));
  const more = record.files.length - files.length;
  const finding: StoredFinding = { of: 'gate', project: place.project, action, occasion, files, more, note };
  return { id: findingId('gate', [action], finding), finding, occurrence: { at, promptId } };
}

function controlFindings(
  { isEvidence, controls: { controls, ungated } }: SessionAudit,
  { project }: SessionPlace,
): IdentifiedFinding[] {
  if (!isEvidence) return [];
  const ran = controls.map(({ at, ...control }): IdentifiedFinding => {
    const finding: StoredFinding = { of: 'control', project, control };
    return { id: findingId('control', [control.acted, control.route], finding), finding, occurrence: { at } };
  });
  if (ungated === 0 && controls.length > 0) return ran;
  const finding: StoredFinding = { of: 'control', project };
  return [...ran, { id: findingId('control', [], finding), finding, occurrence: {} }];
}

function addFindingRows(rows: AuditRows, key: RowKey, all: IdentifiedFinding[]): void {
  for (const [id, same] of groupBy(all, (each) => each.id)) {
    const { finding, occurrence } = same[0] as IdentifiedFinding;
    const allRoutes = same.flatMap((each) => each.occurrence.routes ?? []);
    const routes = uniqueBy(allRoutes, (route) => JSON.stringify(route)).slice(0, MAX_ROUTES);
    const json = JSON.stringify({ ...occurrence, routes });
    rows.findings.push({ ...key, finding: id, count: same.length, json });
    rows.texts.push({ finding: id, json: JSON.stringify(finding) });
  }
}

export function auditToRows(audit: SessionAudit, place: SessionPlace): AuditRows {
  const { sessionId: session, project = '', ended, inherited } = audit;
  const rows: AuditRows = { audits: [], findings: [], texts: [] };
  // What a forked session inherited gets rows of its own, marked with the parent session.
  const parts: [parent: string, AuditFindings, GateRecord[]][] = [['', audit, audit.gate]];
  if (inherited) parts.push([inherited.parent || NO_SESSION, inherited, []]);
  const clean = Number(parts.every(([, each]) => isClean(each)));
  for (const [parent, part, gate] of parts) {
    const { judged, authorised, exempt, notJudged, outOfScope, violations, pending, gaps, waived, waivedGaps } = part;
    const key = { session, parent, project: projectKey(project), ended };
    rows.audits.push({
      ...key,
      evidence: Number(audit.isEvidence && !parent),
      clean,
      judged,
      authorised,
      exempt: sumBy(Object.values(exempt), (count) => count),
      violations: violations.length,
      loads_left_out: sumBy(Object.values(outOfScope), ({ loads }) => loads),
      not_judged: JSON.stringify(notJudged),
    });
    addFindingRows(rows, key, [
      ...[...violations, ...pending, ...waived].map((each) => loadFinding(each, place)),
      ...[...gaps, ...waivedGaps].map((each) => gapFinding(each, place)),
      ...gate.map((each) => gateFinding(each, place)),
      ...(parent ? [] : controlFindings(audit, place)),
    ]);
  }
  return rows;
}

/** Converts gaps that belong to no session. Equal gaps make one finding, with the time of the latest. */
export function unownedGapsToRows(dated: [at: string, AuditGap][]): AuditRows {
  const rows: AuditRows = { audits: [], findings: [], texts: [] };
  for (const same of groupBy(dated, ([, gap]) => gapFinding(gap, {}).id).values()) {
    const times = same.map(([at]) => at).sort();
    const findings = same.map(([, gap]) => gapFinding(gap, {}));
    const key = { session: NO_SESSION, parent: '', project: ANY_PROJECT, ended: times.at(-1) as string };
    addFindingRows(rows, key, findings);
  }
  return rows;
}
