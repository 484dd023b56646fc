import { BriefedError } from '../../base/errors.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { listSessions, type SessionRow, type SessionScope } from '../../observe/ledger/queries.js';
import { parseCommitHash, sessionByCommit, sessionById } from '../../observe/reports/find-session.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';

export interface SessionSelection {
  /** Oldest first. */
  sessions: Pick<SessionRow, 'id' | 'project' | 'root' | 'started'>[];
  /** Gaps that belong to no session are relevant to the selection from this time on. */
  from: string;
}

/** Only a recorded commit counts as evidence, so the session is never inferred from the commit's time. */
async function sessionThatCommitted(ledger: Ledger, sha: string): Promise<SessionSelection['sessions'][0]> {
  const session = await sessionByCommit(ledger, parseCommitHash(sha));
  if (session) return session;
  const remedy = 'After a rebase or an amend, give the original hash (git reflog). Otherwise use --session.';
  throw new BriefedError('not-found', `No recorded session shows a commit ${sha}. ${remedy}`);
}

export async function selectSessionsToExport(
  ledger: Ledger,
  { session, commit, ...filter }: SessionScope & { session?: string; commit?: string },
): Promise<SessionSelection> {
  const named = session ? await sessionById(ledger, session) : commit && (await sessionThatCommitted(ledger, commit));
  const rows = named ? [named] : (await listSessions(ledger, filter)).reverse();
  const sessions = rows.filter(({ id }) => id !== NO_SESSION);
  if (sessions.length > 0) return { sessions, from: named ? named.started : (filter.since ?? '') };
  const { projects, machine, since, until } = filter;
  const subject = projects ? 'This project' : 'This machine';
  const where = `${projects && machine ? ' on that machine' : ''}${since || until ? ' in that period' : ''}`;
  const problem = `${subject} has no recorded session${where}`;
  const remedy = projects ? " Run this in the project's folder, or give --project or --all." : '';
  throw new BriefedError('not-found', `${problem}, so there is nothing to export.${remedy}`);
}
