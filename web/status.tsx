import type { JSX } from 'preact';
import type { ReadingProgress } from '../src/server/server-context.js';
import { refreshAll, usePageFreshness } from './api.js';
import { formatMoment } from './format.js';

// What the frame says about how current the page is.

/** This is not a live region, because a screen reader would then announce every refresh. */
export function AsOf(): JSX.Element | null {
  const { asOf } = usePageFreshness();
  if (asOf === undefined) return null;
  return (
    <p class="as-of quiet">
      As of <time dateTime={new Date(asOf).toISOString()}>{formatMoment(asOf)}</time>
    </p>
  );
}

export function OutageNotice(): JSX.Element | null {
  const { outage } = usePageFreshness();
  if (!outage) return null;
  return (
    <div class="notice">
      <p role="alert">
        <strong>This page is not current.</strong> {outage.message} The page keeps trying.
      </p>
      <button type="button" onClick={refreshAll}>
        Try now
      </button>
    </div>
  );
}

export function IngestNotice({ problem }: { problem: string }): JSX.Element {
  return (
    <div class="notice">
      <p role="alert">
        <strong>New sessions cannot be read.</strong> {problem}
      </p>
    </div>
  );
}

/** Takes the place of a view whose figures would cover only a part of the sessions. */
export function Progress({ reading: { task, done, total } }: { reading: ReadingProgress }): JSX.Element {
  return (
    <section class="card empty" aria-busy="true">
      <h2>Reading the sessions</h2>
      <progress aria-label={task} {...(total > 0 && { value: done, max: total })} />
      <p>
        {task}
        {total > 0 && `: ${Math.floor((100 * done) / total)}%`}. The figures appear when every session is counted.
      </p>
    </section>
  );
}
