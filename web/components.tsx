import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { revealHiddenText } from '../src/loader/text/hidden.js';
import type { ServerInfo } from '../src/server/api/routes.js';
import type { ApiState } from './api.js';
import { escapeControls, formatProject } from './format.js';
import { currentHrefWith, navigate } from './navigation.js';

// Components that several views share.

export interface ViewProps {
  about: ServerInfo;
  url: URL;
}

/** Renders the data of an API request, or its loading state, or its error. */
export function ApiResult<T>({
  request,
  children,
}: {
  request: ApiState<T>;
  children(data: T): ComponentChildren;
}): JSX.Element {
  const { data, error, isLoading, isStale } = request;
  // The frame explains why a live request fails, once for the whole page.
  if (error?.isOutage && isStale && data === undefined) return <p class="quiet">This could not be loaded yet.</p>;
  if (error && data === undefined)
    return (
      <p class="problem" role="alert">
        {error.message}
      </p>
    );
  if (data === undefined)
    return (
      <p class="loading quiet" role="status" aria-busy="true">
        Loading…
      </p>
    );
  return (
    <div class="result stack" aria-busy={isLoading || (isStale && !error)}>
      {children(data)}
    </div>
  );
}

export function Card({
  title,
  hint,
  children,
}: {
  title: string;
  hint?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {hint && <p class="quiet">{hint}</p>}
      {children}
    </section>
  );
}

/** Says why there is nothing to show, and what to do. */
export function EmptyState({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </section>
  );
}

export function KeyFigures({ figures }: { figures: [label: string, value: string, remark?: string][] }): JSX.Element {
  return (
    <dl class="figures">
      {figures.map(([label, value, remark]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            {value}
            {remark && <small>{remark}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/**
 * A box that scrolls, and so must be reachable by keyboard. Many systems hide scroll bars, so a shadow at its lower edge
 * shows that more follows.
 */
export function ScrollBox({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  const box = useRef<HTMLElement>(null);
  const [hasMore, setHasMore] = useState(false);
  const measure = (): void => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    setHasMore(scrollHeight - scrollTop - clientHeight > 2);
  };
  useEffect(() => {
    const observer = new ResizeObserver(measure);
    for (const child of box.current?.children ?? []) observer.observe(child);
    return () => observer.disconnect();
  }, [children]);
  return (
    <section
      class="scroll"
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      ref={box}
      onScroll={measure}
      data-more={hasMore || undefined}
    >
      {children}
    </section>
  );
}

/** Shows an instruction file's text, with invisible characters spelled out. */
export function FileText({ label, text }: { label: string; text: string }): JSX.Element {
  return (
    <ScrollBox label={label}>
      <pre>{revealHiddenText(text)}</pre>
    </ScrollBox>
  );
}

const PERIODS = { '': 'All time', '1d': 'Last day', '7d': 'Last 7 days', '30d': 'Last 30 days', '90d': 'Last 90 days' };

/** Reads the project and period from the URL. A local dashboard defaults to its own project, and `*` means all. */
export function filterFromUrl({ about, url }: ViewProps): { project?: string; since?: string } {
  const project = url.searchParams.get('project') ?? about.local?.project;
  return { project: project === '*' ? undefined : project, since: url.searchParams.get('since') ?? undefined };
}

export function Filters(props: ViewProps): JSX.Element {
  const { local, projects } = props.about;
  const { project = '*', since = '' } = filterFromUrl(props);
  const names = new Set([...(local ? [local.project] : []), ...projects, ...(project === '*' ? [] : [project])]);
  return (
    <div class="controls">
      <label>
        Project
        <select
          value={project}
          onChange={({ currentTarget }) => navigate(currentHrefWith({ project: currentTarget.value }))}
        >
          <option value="*">All projects</option>
          {[...names].map((name) => (
            <option key={name} value={name}>
              {escapeControls(formatProject(name))}
            </option>
          ))}
        </select>
      </label>
      <label>
        Period
        <select
          value={since}
          onChange={({ currentTarget }) => navigate(currentHrefWith({ since: currentTarget.value }))}
        >
          {Object.entries(since in PERIODS ? PERIODS : { ...PERIODS, [since]: `Since ${since}` }).map(
            ([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ),
          )}
        </select>
      </label>
    </div>
  );
}

/** Shows nothing on a local dashboard, which has one machine. */
export function MachineFilter({ about: { machines }, url }: ViewProps): JSX.Element | null {
  const machine = url.searchParams.get('machine') ?? '';
  if (!machines && !machine) return null;
  return (
    <label>
      Machine
      <select
        value={machine}
        onChange={({ currentTarget }) => navigate(currentHrefWith({ machine: currentTarget.value }))}
      >
        <option value="">All machines</option>
        {[...new Set([...(machines ?? []), ...(machine ? [machine] : [])])].map((name) => (
          <option key={name} value={name}>
            {escapeControls(name)}
          </option>
        ))}
      </select>
    </label>
  );
}

/** The steps from an empty collector to its first audited session. */
export function CollectorSetup(): JSX.Element {
  return (
    <Card title="Connect the first machine">
      <ol class="steps">
        <li>
          On the collector, trust the key that signs your manifests: <code>briefed trust org.pub</code>
        </li>
        <li>
          On the collector, make a token and save it in a file: <code>briefed token create laptops --role enrol</code>
        </li>
        <li>
          On each machine, trust the same key: <code>briefed trust --managed org.pub</code>
        </li>
        <li>
          On each machine, install the hooks:{' '}
          <code>briefed init --managed --collector {location.origin} --token-file FILE</code>
        </li>
        <li>Run Claude Code there. Its sessions appear here by themselves.</li>
      </ol>
    </Card>
  );
}
