import { focusManager, type Query, QueryClient, type QueryFilters, useQuery } from '@tanstack/preact-query';
import { useEffect, useState } from 'preact/hooks';
import type { ServerInfo } from '../src/server/api/routes.js';
import { ABOUT_ROUTE, pollIntervalMs, scheduleOf } from './polling.js';
import { type ApiError, fetchJson, IncompleteAnswer } from './request.js';
import { currentToken, onTokenChange } from './token.js';

/** An answer counts as out of date when its successor is this late. */
const GRACE_MS = 10_000;
const INCOMPLETE_RETRY_MS = 500;

/**
 * The query parameters that move within one subject, such as to another prompt or page. While such a request loads, the
 * previous answer stays, dimmed, so that the control in use keeps the focus. Any other change removes it at once.
 */
const POSITION_PARAMETERS = ['at', 'agent', 'file', 'line', 'finding', 'path', 'read', 'before'];

/**
 * What the cache holds for a URL. A failure is part of the value, because the library clears a query's own error at each
 * new attempt, and a notice would then flicker.
 */
interface Answer<T = unknown> {
  data?: T;
  /** When `data` was asked for. */
  asOf?: number;
  error?: ApiError;
  tookMs: number;
}

const LIVE_QUERIES: QueryFilters = { type: 'active', predicate: ({ meta }) => meta?.isLive === true };

export const queryClient = new QueryClient({
  // A server on this machine is reachable even when the browser is offline.
  defaultOptions: { queries: { networkMode: 'always', retry: false, refetchOnMount: 'always' } },
});

let cachedFor = currentToken();
onTokenChange(() => {
  if (currentToken() !== cachedFor) queryClient.clear();
  cachedFor = currentToken();
});

// A window beside an editor is never hidden, so regaining the focus also counts as coming back.
focusManager.setEventListener((onFocus) => {
  const events = ['visibilitychange', 'focus'];
  const listener = (): void => onFocus();
  for (const name of events) addEventListener(name, listener);
  return () => {
    for (const name of events) removeEventListener(name, listener);
  };
});

/** Asks again for everything on the page. */
export function refreshAll(): void {
  queryClient.refetchQueries(LIVE_QUERIES, { cancelRefetch: false });
}

async function ask<T>(href: string, signal: AbortSignal): Promise<Answer<T>> {
  const previous = queryClient.getQueryData<Answer<T>>([href]);
  const asOf = Date.now();
  try {
    const data = await fetchJson<T>(href, signal, scheduleOf(href).timeoutMs);
    if (href === ABOUT_ROUTE && previous?.error) refreshAll();
    return { data, asOf, tookMs: Date.now() - asOf };
  } catch (caught) {
    if (caught instanceof IncompleteAnswer) {
      // If the server is still reading, the frame replaces the view with its progress, which aborts this request.
      await queryClient.refetchQueries({ queryKey: [ABOUT_ROUTE] }, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, INCOMPLETE_RETRY_MS));
      return ask(href, signal);
    }
    const error = caught as ApiError;
    return error.isOutage ? { tookMs: 0, ...previous, error } : { error, asOf, tookMs: Date.now() - asOf };
  }
}

function nextRequestInMs(href: string, answer?: Answer): number {
  const about = queryClient.getQueryData<Answer<ServerInfo>>([ABOUT_ROUTE])?.data;
  return Math.max(pollIntervalMs(href, answer?.tookMs ?? 0, about), answer?.error?.retryAfterMs ?? 0);
}

function subjectOf(href: string, positionParameters: string[]): string {
  const url = new URL(href, location.origin);
  for (const name of positionParameters) url.searchParams.delete(name);
  return url.href;
}

export interface ApiState<T> {
  data?: T;
  error?: ApiError;
  /** True until this URL has an answer. A refresh in the background does not count. */
  isLoading: boolean;
  /** When `data` was asked for. */
  asOf?: number;
  /** True if `data` may no longer hold, because its refresh failed or is overdue. */
  isStale?: boolean;
}

export interface ApiOptions {
  /** False for a costly answer that the user asked for once. It is then fetched again only by `refetch`. */
  isLive?: boolean;
  positionParameters?: string[];
}

/** Fetches `href` and keeps it current while the tab is visible. If `href` is undefined, nothing is fetched. */
export function useApi<T>(
  href: string | undefined,
  { isLive = true, positionParameters = POSITION_PARAMETERS }: ApiOptions = {},
): ApiState<T> & { refetch(): void } {
  const key = href ?? '';
  const query = useQuery<Answer<T>>({
    queryKey: [key],
    enabled: href !== undefined,
    queryFn: ({ signal }) => ask<T>(key, signal),
    meta: { isLive },
    gcTime: isLive ? scheduleOf(key).keepMs : 0,
    refetchInterval: ({ state }) => isLive && nextRequestInMs(key, state.data),
    staleTime: ({ state }) => nextRequestInMs(key, state.data) + 2 * (state.data?.tookMs ?? 0) + GRACE_MS,
    refetchOnWindowFocus: ({ state }) =>
      isLive && Date.now() - state.dataUpdatedAt >= (state.data?.error?.retryAfterMs ?? 0) && 'always',
    placeholderData: (previous, previousQuery) =>
      subjectOf(String(previousQuery?.queryKey[0]), positionParameters) === subjectOf(key, positionParameters)
        ? previous
        : undefined,
  });
  const refetch = (): void => void query.refetch();
  if (href === undefined) return { isLoading: false, refetch };
  const { data, error, asOf } = query.data ?? {};
  if (query.isPending || query.isPlaceholderData || (!isLive && query.isFetching))
    return { data, asOf, isLoading: true, refetch };
  if (!isLive) return { data: error ? undefined : data, error, asOf, isLoading: false, refetch };
  return { data, error, asOf, isLoading: false, isStale: error !== undefined || query.isStale, refetch };
}

export interface PageFreshness {
  /** The time of the oldest answer on the page. */
  asOf?: number;
  /** Why some part of the page cannot be brought up to date. */
  outage?: ApiError;
}

function readFreshness(): PageFreshness {
  const active = queryClient.getQueryCache().findAll(LIVE_QUERIES) as Query<Answer>[];
  const times = active.flatMap(({ state }) => state.data?.asOf ?? []);
  const outage = active.map(({ state }) => state.data?.error).find((error) => error?.isOutage);
  return { asOf: times.length > 0 ? Math.min(...times) : undefined, outage };
}

export function usePageFreshness(): PageFreshness {
  const [freshness, setFreshness] = useState(readFreshness);
  useEffect(() => {
    const update = (): void => {
      const next = readFreshness();
      setFreshness((last) => (last.asOf === next.asOf && last.outage === next.outage ? last : next));
    };
    update();
    return queryClient.getQueryCache().subscribe(update);
  }, []);
  return freshness;
}
