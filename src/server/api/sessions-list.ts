import { listSessions, type SessionRow } from '../../observe/ledger/queries.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { ServerContext } from '../server-context.js';
import { type FilterQuery, resolveFilter, resolveMachine } from './filter.js';
import { type MarkedSection, readMarks, type SessionMarks, sessionsWithFindings } from './sessions-findings.js';

const SESSIONS_PER_PAGE = 50;

export interface SessionListQuery extends FilterQuery {
  id?: string;
  machine?: string;
  with?: MarkedSection;
  before?: string;
}

export type ListedSession = SessionRow & SessionMarks;

export interface SessionList {
  sessions: ListedSession[];
  /** The value of `before` that requests the next page, if there is one. */
  next?: string;
}

async function listFilter(server: ServerContext, { id, machine, with: section, project, since }: SessionListQuery) {
  if (id?.trim()) return { prefix: id.trim() };
  const among = section && sessionsWithFindings(server.ledger.store.db, section);
  const filter = await resolveFilter(server, { project, since });
  return { ...filter, machine: await resolveMachine(server, machine), among };
}

/** Pages by a cursor (end time and id) instead of an offset, so that new sessions do not shift a page. */
export async function listSessionPage(server: ServerContext, query: SessionListQuery): Promise<SessionList> {
  const [ended = '', ...rest] = query.before?.split('_') ?? [];
  const rows = await listSessions(server.ledger, {
    ...(await listFilter(server, query)),
    before: query.before === undefined ? undefined : { ended, id: rest.join('_') },
    // One extra row shows whether a next page exists. Another may be NO_SESSION, which is not listed.
    limit: SESSIONS_PER_PAGE + 2,
  });
  const sessions = rows.filter((row) => row.id !== NO_SESSION);
  const page = sessions.slice(0, SESSIONS_PER_PAGE);
  const last = sessions.length > page.length ? page.at(-1) : undefined;
  const ids = page.map(({ id }) => id);
  const marks = await server.ledger.store.read((db) => readMarks(db, ids));
  return { sessions: page.map((row) => ({ ...row, ...marks.get(row.id) })), next: last && `${last.ended}_${last.id}` };
}
