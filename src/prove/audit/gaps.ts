import type { Machine } from '../../loader/host.js';
import { HostFiles } from '../../loader/host-files.js';
import { LaunchContext } from '../../loader/launch-context.js';
import { effectiveVariable, isSwitchOn, NO_TRANSCRIPT_VARIABLE } from '../../loader/settings/switches.js';
import type { LoaderNote } from '../../loader/types.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { listSessions } from '../../observe/ledger/queries.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Observation } from '../../observe/sessions/observation.js';
import { prunedGap } from './pruned.js';
import type { AuditGap, AuditQuery } from './types.js';

// Gaps for sessions that an audit cannot see. `auditSession` finds the gaps within a recorded session.

export type DatedGap = [at: string, gap: AuditGap];

export function sessionlessGap(kind: AuditGap['kind'], { message, path }: LoaderNote): AuditGap {
  return { kind, sessionId: NO_SESSION, message, fails: true, path };
}

/** A lost or pruned line of the spool may belong to any session that had started by the gap's time. */
export function spoolLossGaps(observations: Observation[], since = ''): DatedGap[] {
  const lost = observations.filter((each) => each.kind === 'lost');
  const prunings = observations.filter((each) => each.kind === 'pruned');
  const gaps = [
    ...lost.map(({ at, cause }): DatedGap => {
      const message = `A line of the spool from ${at.slice(0, 10)} could not be read: ${cause}.`;
      return [at, sessionlessGap('unreadable-record', { message })];
    }),
    ...prunings.map((each): DatedGap => [each.ended, prunedGap(NO_SESSION, 'Unread lines of the spool', each)]),
  ];
  // A pruning with no findings removed only project names.
  return gaps.filter(([at, { fails }]) => fails && at >= since);
}

/** The gaps that have a time, by which a waiver can name them. The others describe today's disk. */
export function datedGapsIn(gaps: AuditGap[]): DatedGap[] {
  return gaps.flatMap((gap): DatedGap[] => (gap.at ? [[gap.at, gap]] : []));
}

export async function missedSessionGaps(ledger: Ledger, query: AuditQuery): Promise<AuditGap[]> {
  const { sessions, projects, since, until, machine, histories = [], unread = [], unrecorded = [] } = query;
  const uncertain = projects && !sessions ? histories.flatMap((each) => each.uncertain) : [];
  const inRemovedCheckouts = await listSessions(ledger, { projects: uncertain, since, until, machine, used: true });
  const message =
    "A session ran in a checkout that has been removed, and no known commit shows whether that was this project's. If it was another repository's, run briefed audit there first.";
  // Files on this machine can hide no session of another.
  const isOwn = machine === undefined;
  // A transcript's path contains the id of its session.
  const unreadable = unread.filter(({ path }) => (sessions ? sessions.some((id) => path?.includes(id)) : isOwn));
  return [
    ...inRemovedCheckouts.map(({ id, root, ended }) => ({
      ...sessionlessGap('no-project', { message, path: root }),
      sessionId: id,
      at: ended,
    })),
    ...unreadable.map((note) => sessionlessGap('unreadable-record', note)),
    ...(sessions || !isOwn ? [] : unrecorded.map((note) => sessionlessGap('no-transcript', note))),
  ];
}

/** Finds settings files that switch transcripts off. If hooks are off too, nothing else shows that a session ran. */
export function findDisabledTranscripts(machine: Machine, folders: string[]): LoaderNote[] {
  const files = new HostFiles(machine.host);
  const paths = [...new Set(folders)]
    .filter((cwd) => files.isDirectory(cwd))
    .map((cwd) => effectiveVariable(new LaunchContext(machine, { cwd }).settings, {}, NO_TRANSCRIPT_VARIABLE))
    .flatMap((variable) => (isSwitchOn(variable) && variable?.source ? [variable.source] : []));
  const message = `${NO_TRANSCRIPT_VARIABLE} in its "env" switches transcripts off, so sessions may be missing from the record.`;
  return [...new Set(paths)].map((path) => ({ path, message }));
}
