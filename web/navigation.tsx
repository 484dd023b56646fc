import type { ComponentProps, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { restoreScroll, saveScroll } from './scroll.js';

// A view's whole state is in its URL, so that it can be bookmarked and shared.

/** The id of the history entry that the page shows. */
let shownEntry = '';

/** Returns the id of the current history entry, and gives it one if it has none. */
function currentEntry(): string {
  if (!history.state?.entry) history.replaceState({ entry: Math.random().toString(36).slice(2) }, '');
  return history.state.entry;
}

/** Makes Back, Forward and a reload return to where the page was scrolled. */
export function keepScrollPositions(): void {
  history.scrollRestoration = 'manual';
  shownEntry = currentEntry();
  restoreScroll(shownEntry);
  addEventListener('pagehide', () => saveScroll(shownEntry));
  addEventListener('popstate', () => {
    if (currentEntry() === shownEntry) return;
    saveScroll(shownEntry);
    shownEntry = currentEntry();
    restoreScroll(shownEntry);
  });
}

export function navigate(href: string, { replace = false } = {}): void {
  const target = new URL(href, location.href);
  const isOtherPage = target.pathname !== location.pathname;
  if (replace || target.href === location.href) history.replaceState(history.state, '', href);
  else history.pushState(null, '', href);
  dispatchEvent(new PopStateEvent('popstate'));
  if (isOtherPage && !replace) scrollTo(0, 0);
}

export function useLocation(): URL {
  const [href, setHref] = useState(location.href);
  useEffect(() => {
    const update = (): void => setHref(location.href);
    addEventListener('popstate', update);
    update();
    return () => removeEventListener('popstate', update);
  }, []);
  return new URL(href);
}

/** Builds a URL with these query parameters, leaving out those that are undefined or empty. */
export function buildHref(path: string, parameters: Record<string, string | undefined> = {}): string {
  const query = new URLSearchParams(
    Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  return query.size > 0 ? `${path}?${query}` : path;
}

/** The current URL with some query parameters changed. */
export function currentHrefWith(changes: Record<string, string | undefined>): string {
  return buildHref(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
}

/** The URL parameters that stay when the user goes to another view. */
export function currentFilters(): Record<string, string | undefined> {
  const parameters = new URLSearchParams(location.search);
  return Object.fromEntries(['project', 'since', 'machine'].map((name) => [name, parameters.get(name) ?? undefined]));
}

/** Handles an unmodified left click without reloading the page. */
export function followLink(event: MouseEvent, href: string): void {
  if (event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(href);
}

export function Link({ href, onClick, ...rest }: ComponentProps<'a'> & { href: string }): JSX.Element {
  return (
    <a
      {...rest}
      href={href}
      onClick={(event) => {
        onClick?.(event);
        followLink(event, href);
      }}
    />
  );
}
