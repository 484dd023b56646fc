import { scaleLinear, scaleUtc } from 'd3-scale';
import type { JSX } from 'preact';
import type { LaunchDay } from '../../src/observe/reports/types.js';
import { clickPosition, percent } from '../chart-position.js';
import { formatCount, formatEstimate } from '../format.js';
import { currentHrefWith, navigate } from '../navigation.js';

const DAY_MS = 86_400_000;
const TOP = 10;
const BOTTOM = 190;
const MIN_DAYS_SHOWN = 14;
const MAX_DAY_LABELS = 5;

export function formatDay(day: string | Date, year?: 'numeric'): string {
  return new Date(day).toLocaleDateString(undefined, { year, month: 'short', day: 'numeric', timeZone: 'UTC' });
}

export const formatCompact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;

/** At most five evenly spaced days, from the last day back. d3's ticks can be many more, and uneven at a month's end. */
function labelledDays(start: number, end: number): number[] {
  const step = Math.ceil((end - start) / DAY_MS / MAX_DAY_LABELS) * DAY_MS;
  return Array.from({ length: Math.ceil((end - start) / step) }, (_, index) => end - DAY_MS - index * step);
}

/** Draws a bar for each day with a launch. `day` is the selected day, and defaults to the latest. */
export function LaunchChart({ launches, day }: { launches: LaunchDay[]; day?: string }): JSX.Element {
  const times = launches.map((each) => Date.parse(each.day));
  const end = Math.max(...times) + DAY_MS;
  const start = Math.min(...times, end - MIN_DAYS_SHOWN * DAY_MS);
  const x = scaleUtc([start, end], [0, 1]);
  const y = scaleLinear([0, Math.max(...launches.map(({ most }) => most), 4)], [BOTTOM, TOP]).nice(4);
  const slot = DAY_MS / (end - start);
  const hasYears = end - start > 400 * DAY_MS;
  const margin = slot > 0.01 ? slot * 0.12 : 0;

  const found = launches.findIndex((each) => each.day === day);
  const index = found < 0 ? launches.length - 1 : found;
  const selected = launches[index] as LaunchDay;
  const description = `${formatDay(selected.day, 'numeric')}: ${formatEstimate(selected.mean)} tokens on average, ${formatEstimate(selected.most)} at most, in ${formatCount(selected.sessions, 'session')}`;
  const select = (to: number): void =>
    navigate(currentHrefWith({ day: launches[to]?.day ?? selected.day }), { replace: true });
  const onKeyDown = (event: KeyboardEvent): void => {
    const to = {
      ArrowLeft: index - 1,
      ArrowDown: index - 1,
      ArrowRight: index + 1,
      ArrowUp: index + 1,
      Home: 0,
      End: launches.length - 1,
    }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    select(to);
  };
  const onClick = (event: MouseEvent): void => {
    const distances = times.map((time) => Math.abs(x(time + DAY_MS / 2) - clickPosition(event)));
    select(distances.indexOf(Math.min(...distances)));
  };
  const bar = (each: LaunchDay, tokens: number, kind: string): JSX.Element => (
    <rect
      class={kind}
      x={percent(x(Date.parse(each.day)) + margin)}
      width={percent(slot - 2 * margin)}
      y={y(tokens)}
      height={BOTTOM - y(tokens)}
    />
  );

  return (
    <>
      <div
        class="launches"
        role="slider"
        tabIndex={0}
        aria-label="Day"
        aria-valuemin={0}
        aria-valuemax={launches.length - 1}
        aria-valuenow={index}
        aria-valuetext={description}
        onKeyDown={onKeyDown}
        onClick={onClick}
      >
        <svg height={BOTTOM + 24} aria-hidden="true">
          {y.ticks(4).map((tick) => (
            <g key={tick}>
              <line x2="100%" y1={y(tick)} y2={y(tick)} />
              <text x={-8} y={y(tick) + 4} text-anchor="end">
                {formatCompact(tick)}
              </text>
            </g>
          ))}
          {launches.map((each) => (
            <g key={each.day} class={each === selected ? 'chosen' : undefined}>
              {bar(each, each.most, 'most')}
              {bar(each, each.mean, 'mean')}
            </g>
          ))}
          <g class={hasYears ? 'days with-years' : 'days'}>
            {labelledDays(start, end).map((time) => (
              <text key={time} x={percent(x(time) + slot / 2)} y={BOTTOM + 18} text-anchor="middle">
                {formatDay(new Date(time), hasYears ? 'numeric' : undefined)}
              </text>
            ))}
          </g>
        </svg>
      </div>
      <p>{description}</p>
    </>
  );
}
