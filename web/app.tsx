import './app.css';
import { QueryClientProvider } from '@tanstack/preact-query';
import { type ComponentChildren, type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { orUndefined } from '../src/base/or-undefined.js';
import type { ServerInfo } from '../src/server/api/routes.js';
import { queryClient, refreshAll, useApi } from './api.js';
import { ApiResult, EmptyState, type ViewProps } from './components.js';
import { buildHref, currentFilters, keepScrollPositions, Link, useLocation } from './navigation.js';
import { ABOUT_ROUTE } from './polling.js';
import { SignIn } from './sign-in.js';
import { AsOf, IngestNotice, OutageNotice, Progress } from './status.js';
import { signOut, useCredentials, watchForTokens } from './token.js';
import { AuditView } from './views/audit.js';
import { ContextView } from './views/context.js';
import { HistoryView } from './views/history.js';
import { SessionsView } from './views/sessions.js';

const VIEWS = new Map<string, [title: string, View: (props: ViewProps) => JSX.Element]>(
  Object.entries({
    context: ['Context', ContextView],
    history: ['History', HistoryView],
    sessions: ['Sessions', SessionsView],
    audit: ['Audit', AuditView],
  }),
);

const THEMES = ['System', 'Light', 'Dark'];

function ThemePicker(): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem('briefed-theme') ?? 'System');
  useEffect(() => {
    localStorage.setItem('briefed-theme', theme);
    document.documentElement.dataset.theme = theme.toLowerCase();
  }, [theme]);
  return (
    <label>
      Theme
      <select value={theme} onChange={({ currentTarget }) => setTheme(currentTarget.value)}>
        {THEMES.map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
    </label>
  );
}

function viewName({ pathname }: URL, about?: ServerInfo): string {
  const [name = about && !about.local ? 'audit' : 'context', ...rest] = pathname.split('/').filter(Boolean);
  const view = name.toLowerCase();
  if (orUndefined(() => decodeURIComponent(pathname)) === undefined) return '';
  // Only a session has a path below its view.
  return rest.length > (view === 'sessions' ? 1 : 0) ? '' : view;
}

interface FrameProps {
  name: string;
  isSignedIn?: boolean;
  children: ComponentChildren;
}

function Frame({ name, isSignedIn, children }: FrameProps): JSX.Element {
  const [title = 'Not found'] = VIEWS.get(name) ?? [];
  useEffect(() => {
    document.title = `${title} · briefed`;
  }, [title]);
  return (
    <>
      <header>
        <a class="skip" href="#main">
          Skip to the content
        </a>
        <strong>briefed</strong>
        <nav aria-label="Views">
          {[...VIEWS].map(([key, [label]]) => (
            <Link
              key={key}
              href={buildHref(`/${key}`, currentFilters())}
              aria-current={key === name ? 'page' : undefined}
              onClick={key === name ? refreshAll : undefined}
            >
              {label}
            </Link>
          ))}
        </nav>
        <div class="controls">
          <ThemePicker />
          {isSignedIn && (
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <main id="main" class="stack" tabIndex={-1}>
        <div class="title">
          <h1>{title}</h1>
          {isSignedIn && <AsOf />}
        </div>
        {isSignedIn && <OutageNotice />}
        {children}
      </main>
    </>
  );
}

function CurrentView({ name, about, url }: ViewProps & { name: string }): JSX.Element {
  const [, View] = VIEWS.get(name) ?? [];
  if (!View) return <EmptyState title="There is no page at this address">Choose a view above.</EmptyState>;
  if (name === 'context') return <View about={about} url={url} />;
  // A collector's audit says by itself how far behind it is, and its violations must never be hidden.
  const reading = name === 'audit' && !about.local ? undefined : about.reading;
  return (
    <>
      {about.ingestProblem && <IngestNotice problem={about.ingestProblem} />}
      {reading ? <Progress reading={reading} /> : <View about={about} url={url} />}
    </>
  );
}

function Dashboard({ url }: { url: URL }): JSX.Element {
  const request = useApi<ServerInfo>(ABOUT_ROUTE);
  const name = viewName(url, request.data);
  return (
    <Frame name={name} isSignedIn>
      <ApiResult request={{ ...request, isStale: request.error !== undefined }}>
        {(about) => <CurrentView name={name} about={about} url={url} />}
      </ApiResult>
    </Frame>
  );
}

function App(): JSX.Element {
  const url = useLocation();
  const { token, refusal } = useCredentials();
  if (!token)
    return (
      <Frame name={viewName(url)}>
        <SignIn refusal={refusal} />
      </Frame>
    );
  return (
    <QueryClientProvider client={queryClient}>
      <Dashboard key={token} url={url} />
    </QueryClientProvider>
  );
}

watchForTokens();
keepScrollPositions();
render(<App />, document.body);
