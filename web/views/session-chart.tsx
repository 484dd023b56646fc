import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { shortenPaths } from '../../src/base/shorten-paths.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { FileTrack, LoadSpan } from '../../src/server/api/sessions-chart.js';
import { clickPosition, percent } from '../chart-position.js';
import { ScrollBox } from '../components.js';
import { displayPath, formatEstimate, formatNumber, formatTime } from '../format.js';
import { navigate } from '../navigation.js';
import { TruncationNote } from '../tables.js';
import { promptHref } from './session-links.js';

const ROW_HEIGHT_PX = 22;
const PICKER_HEIGHT_PX = 44;
/** Holding an arrow key must not send a request for every prompt that the slider passes. */
const DEBOUNCE_MS = 120;

/** Each kind has a shape as well as a colour. */
const MARKERS = {
  launch: ['■', 'At launch'],
  demand: ['●', 'On demand'],
  restored: ['◆', 'Restored by Claude Code'],
  reinjected: ['▲', 'Put back by keep'],
  lost: ['✕', 'Lost at compaction'],
  note: ['±', 'Change note'],
  compaction: ['┊', 'Compaction'],
  unsure: ['▭', 'Seen only by a hook'],
} as const;

type MarkerKind = keyof typeof MARKERS;

function markerKind({ reason, lazy }: LoadSpan): MarkerKind {
  if (reason === 'restored' || reason === 'reinjected') return reason as MarkerKind;
  return lazy ? 'demand' : 'launch';
}

/** A slider that selects a prompt, drawn over a chart of the tokens in context across the whole session. */
export function PromptPicker({ detail }: { detail: SessionDetail }): JSX.Element {
  const { prompts, compactions, chosen, page } = detail;
  const [draft, setDraft] = useState<number>();
  const index = draft ?? chosen?.index ?? 0;
  const id = prompts[draft ?? -1]?.id;
  useEffect(() => {
    const timer = id && setTimeout(() => navigate(promptHref(detail, id), { replace: true }), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [id]);
  useEffect(() => {
    if (draft === chosen?.index) setDraft(undefined);
  }, [draft, chosen]);

  const maxTokens = prompts.reduce((top, { tokens }) => Math.max(top, tokens), 1);
  const outline = prompts.map(({ tokens }) => `V${PICKER_HEIGHT_PX * (1 - (0.9 * tokens) / maxTokens)}h1`).join('');
  const prompt = prompts[index];
  const description = `Prompt ${formatNumber(index + 1)} of ${formatNumber(prompts.length)}${prompt ? `, ${formatTime(prompt.at)}` : ''}${prompt?.inherited ? ', before the fork' : ''}`;
  return (
    <div class="picker" aria-busy={draft !== undefined}>
      <p>
        <strong>{description}</strong>{' '}
        <span class="quiet">
          The outline shows each prompt's peak of tokens in context, up to {formatEstimate(maxTokens)}.
        </span>
      </p>
      <div>
        <svg
          viewBox={`0 0 ${prompts.length} ${PICKER_HEIGHT_PX}`}
          height={PICKER_HEIGHT_PX}
          preserveAspectRatio="none"
          aria-hidden="true"
        >
          <path d={`M0 ${PICKER_HEIGHT_PX}${outline}V${PICKER_HEIGHT_PX}Z`} />
          {compactions.map(({ position }) => (
            <line key={position} class="compaction" x1={position} x2={position} y2={PICKER_HEIGHT_PX} />
          ))}
          <rect class="page" x={page[0]} width={page[1] - page[0]} height={PICKER_HEIGHT_PX} />
          <rect class="chosen" x={index} width={1} height={PICKER_HEIGHT_PX} />
        </svg>
        <input
          type="range"
          aria-label="Prompt"
          aria-valuetext={description}
          min={0}
          max={prompts.length - 1}
          value={index}
          style={{ '--slot': percent(1 / prompts.length) }}
          onInput={({ currentTarget }) => setDraft(currentTarget.valueAsNumber)}
        />
      </div>
    </div>
  );
}

function Track({ track, page: [first, end] }: { track: FileTrack; page: SessionDetail['page'] }): JSX.Element {
  const share = (position: number): number => Math.min(Math.max((position - first) / (end - first), 0), 1);
  const mark = (kind: MarkerKind, position: number): JSX.Element => (
    <text key={`${kind} ${position}`} class={kind} x={percent(share(position))} y={ROW_HEIGHT_PX / 2}>
      {MARKERS[kind][0]}
    </text>
  );
  return (
    <>
      {track.stays.map((span, index) => (
        <rect
          key={index}
          class={`${markerKind(span)}${span.hookOnly ? ' unsure' : ''}`}
          x={percent(share(span.from))}
          width={percent(share(span.to) - share(span.from))}
          y={5}
          height={ROW_HEIGHT_PX - 10}
          rx={2}
        />
      ))}
      {track.stays.map((span) => span.from >= first && mark(markerKind(span), span.from))}
      {track.losses.map((position) => mark('lost', position))}
      {track.notes.map((position) => mark('note', position))}
    </>
  );
}

function tickInterval(promptCount: number): number {
  if (promptCount > 25) return 10;
  return promptCount > 10 ? 5 : 1;
}

/** The files' names, shortened to the number of characters that fit beside the chart. */
function TrackLabels({ detail }: { detail: SessionDetail }): JSX.Element {
  const list = useRef<HTMLUListElement>(null);
  const [width, setWidth] = useState(Infinity);
  useLayoutEffect(() => {
    const element = list.current as HTMLUListElement;
    // The list's right padding is one character wide.
    const measure = (): void =>
      setWidth(Math.floor(element.clientWidth / Number.parseFloat(getComputedStyle(element).paddingRight)) - 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  const { lanes, file } = detail;
  const names = lanes.items.map(({ path }) => displayPath(path, detail));
  const labels = useMemo(() => shortenPaths(names, width), [names.join('\n'), width]);
  return (
    <ul class="path" ref={list}>
      {lanes.items.map(({ path }, index) => (
        <li key={path} title={names[index]} aria-current={path === file?.path}>
          {labels[index]}
        </li>
      ))}
    </ul>
  );
}

/** The chart is not focusable. Keyboard users get the same through the slider and the tables below. */
export function FileTracks({ detail }: { detail: SessionDetail }): JSX.Element {
  const { lanes, page, prompts, compactions, chosen } = detail;
  const [first, end] = page;
  const x = (position: number): string => percent((position - first) / (end - first));
  const interval = tickInterval(end - first);
  const ticks = prompts
    .map((_, index) => index)
    .filter((index) => index >= first && index < end && (index === first || (index + 1) % interval === 0));
  const choose = (event: MouseEvent): void => {
    const row = Math.floor(
      (event.clientY - (event.currentTarget as Element).getBoundingClientRect().top) / ROW_HEIGHT_PX,
    );
    navigate(
      promptHref(detail, prompts[first + Math.floor(clickPosition(event) * (end - first))]?.id, {
        file: lanes.items[row]?.path,
      }),
      { replace: true },
    );
  };
  return (
    <>
      <ScrollBox label="Chart of files">
        <div class="lanes">
          <div class="axis quiet">Prompt</div>
          <svg class="axis" height={ROW_HEIGHT_PX} aria-hidden="true">
            {ticks.map((index) => (
              <text key={index} x={x(index + 0.5)} y={ROW_HEIGHT_PX / 2}>
                {index + 1}
              </text>
            ))}
          </svg>
          <TrackLabels detail={detail} />
          <svg class="tracks" height={lanes.items.length * ROW_HEIGHT_PX} aria-hidden="true" onClick={choose}>
            {chosen && <rect class="chosen" x={x(chosen.index)} width={x(first + 1)} height="100%" />}
            {prompts.slice(first, end).map(({ id }, index) => (
              <line key={id} x1={x(first + index)} x2={x(first + index)} y2="100%" />
            ))}
            {compactions.map(
              ({ position }) =>
                position >= first &&
                position < end && (
                  <line key={position} class="compaction" x1={x(position)} x2={x(position)} y2="100%" />
                ),
            )}
            {lanes.items.map((track, row) => (
              <g key={track.path} transform={`translate(0 ${row * ROW_HEIGHT_PX})`}>
                <Track track={track} page={page} />
              </g>
            ))}
          </svg>
        </div>
      </ScrollBox>
      <TruncationNote list={lanes} />
      <ul class="lane-key">
        {Object.entries(MARKERS).map(([kind, [sign, words]]) => (
          <li key={kind}>
            <span class={kind} aria-hidden="true">
              {sign}
            </span>{' '}
            {words}
          </li>
        ))}
      </ul>
    </>
  );
}
