import type { JSX } from 'preact';
import type { SessionList } from '../../src/server/api/sessions-list.js';
import { useApi } from '../api.js';
import { ApiResult, Card, EmptyState, Filters, filterFromUrl, MachineFilter, type ViewProps } from '../components.js';
import { buildHref, currentHrefWith, Link, navigate } from '../navigation.js';
import { NoSessions } from './history.js';
import { SessionView } from './session.js';
import { sessionHref } from './session-links.js';
import { listParameters, SessionTable } from './session-list.js';

const SHOWN = {
  '': 'All sessions',
  violations: 'With violations',
  pending: 'With pending edits',
  waived: 'With waived findings',
};

function FindingFilter({ section = '' }: { section?: string }): JSX.Element {
  return (
    <label>
      Show
      <select
        value={section}
        onChange={({ currentTarget }) => navigate(currentHrefWith({ with: currentTarget.value }))}
      >
        {Object.entries(SHOWN).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
}

function EmptyList(props: ViewProps): JSX.Element {
  const { machine, with: section } = listParameters(props.url);
  if (props.url.searchParams.get('id'))
    return (
      <EmptyState title="No session matches that id">
        In Claude Code, <code>/status</code> shows a session's id.
      </EmptyState>
    );
  if (!machine && !section) return <NoSessions {...props} />;
  return (
    <EmptyState title="No session matches these filters">
      {section && 'Only audited sessions can match. '}
      <Link href={currentHrefWith({ machine: undefined, with: undefined, before: undefined })}>Show all sessions.</Link>
    </EmptyState>
  );
}

function Search({ id = '' }: { id?: string }): JSX.Element {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    navigate(
      currentHrefWith({
        id: String(new FormData(event.target as HTMLFormElement).get('id')).trim(),
        before: undefined,
      }),
    );
  };
  return (
    <form class="controls" onSubmit={submit}>
      <label>
        Id
        <input key={id} name="id" type="search" defaultValue={id} placeholder="The start of an id" autocomplete="off" />
      </label>
      <button type="submit">Search</button>
    </form>
  );
}

function SessionListPage(props: ViewProps): JSX.Element {
  const [id, before] = ['id', 'before'].map((name) => props.url.searchParams.get(name) || undefined);
  const parameters = listParameters(props.url);
  const request = useApi<SessionList>(
    buildHref('/api/sessions', { ...parameters, ...filterFromUrl(props), id, before }),
  );
  return (
    <>
      {/* Choosing another filter returns to the first page. */}
      <div
        class="controls"
        onChange={({ target }) =>
          target instanceof HTMLSelectElement &&
          navigate(currentHrefWith({ before: undefined, id: undefined }), { replace: true })
        }
      >
        <Filters {...props} />
        <MachineFilter {...props} />
        <FindingFilter section={parameters.with} />
        <Search id={id} />
      </div>
      <ApiResult request={request}>
        {({ sessions, next }) => (
          <div class="session-list stack">
            {sessions.length === 0 ? (
              <EmptyList {...props} />
            ) : (
              <Card title={id ? 'Found in all projects and periods' : 'Newest first'}>
                <SessionTable
                  sessions={sessions}
                  about={props.about}
                  hrefOf={(sessionId) => sessionHref({ sessionId }, parameters)}
                />
              </Card>
            )}
            <nav class="controls" aria-label="Pages">
              {(before || id) && (
                <Link href={currentHrefWith(before ? { before: undefined } : { id: undefined })}>
                  {before ? 'Newest' : 'End the search'}
                </Link>
              )}
              {next && <Link href={currentHrefWith({ before: next })}>Older</Link>}
            </nav>
          </div>
        )}
      </ApiResult>
    </>
  );
}

export function SessionsView(props: ViewProps): JSX.Element {
  const id = props.url.pathname.split('/')[2];
  return id ? <SessionView key={id} id={decodeURIComponent(id)} {...props} /> : <SessionListPage {...props} />;
}
