import './context-treemap.css';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { groupBy } from '../../src/base/collections.js';
import { displayWidth } from '../../src/base/text-width.js';
import type { Finding } from '../../src/predict/finding.js';
import type { ContextFile } from '../../src/server/api/context-overview.js';
import { ScrollBox } from '../components.js';
import { escapeControls, formatCount, formatEstimate } from '../format.js';
import { currentHrefWith, followLink } from '../navigation.js';
import { countBySeverity, severityClass } from './context-findings.js';
import { CHARACTER_WIDTH_PX, LINE_HEIGHT_PX, layOutTreemap, type Tile, type TileGroup } from './context-layout.js';
import { FileLink, fileHref } from './context-links.js';

const TITLES = { launch: 'At launch', waiting: 'Waiting' };
const STEP_BY_KEY: Record<string, number> = {
  ArrowRight: 1,
  ArrowDown: 1,
  ArrowLeft: -1,
  ArrowUp: -1,
  Home: -Infinity,
  End: Infinity,
};

function describeTile({ files, tokens }: Tile, findings: Finding[]): string {
  const [{ name, awaits }] = files;
  const subject = files.length > 1 ? formatCount(files.length, 'smaller file') : escapeControls(name);
  const cost = `${formatEstimate(tokens)} tokens ${awaits ? 'waiting' : 'at launch'}`;
  return [`${subject}: ${cost}`, countBySeverity(findings)].filter(Boolean).join(', ');
}

function TileContent({ tile, findings }: { tile: Tile; findings: Finding[] }): JSX.Element {
  const { x, y, width, height, tokens, label: lines } = tile;
  const rows = Math.floor((height - 4) / LINE_HEIGHT_PX);
  const fits = (text: string): boolean => text.length * CHARACTER_WIDTH_PX <= width - 6;
  const radius = Math.min(width, height) >= 30 && width >= 64 ? 8 : Math.min(4, width / 2, height / 2);
  const inset = Math.min(radius + 3, width / 2, height / 2);
  return (
    <svg x={x} y={y} width={width} height={height} aria-hidden="true">
      <rect width={width} height={height} rx={3} />
      {lines.map((text, index) => (
        <text key={`${index} ${text}`} x={4} y={LINE_HEIGHT_PX * (index + 1)}>
          {text}
        </text>
      ))}
      {lines.length > 0 && lines.length < rows && fits(formatEstimate(tokens)) && (
        <text class="cost" x={4} y={LINE_HEIGHT_PX * (lines.length + 1)}>
          {formatEstimate(tokens)}
        </text>
      )}
      {findings.length > 0 && (
        <g class={`badge ${severityClass(findings)}`} transform={`translate(${width - inset} ${height - inset})`}>
          <circle r={radius} />
          {radius === 8 && <text y={3.5}>{findings.length > 99 ? '+' : findings.length}</text>}
        </g>
      )}
    </svg>
  );
}

function GroupLabel({ x, y, width, label, tokens }: TileGroup): JSX.Element | null {
  if (!label) return null;
  const withTokens = `${label} ${formatEstimate(tokens)}`;
  return (
    <text class="group" x={x + 1} y={y + 13}>
      {displayWidth(withTokens) * CHARACTER_WIDTH_PX <= width ? withTokens : label}
    </text>
  );
}

function SmallerFiles({ tile, byFile }: { tile: Tile; byFile: Map<string, Finding[]> }): JSX.Element {
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    if (document.activeElement?.closest('svg')) list.current?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, []);
  return (
    <ScrollBox label="The smaller files">
      <ul class="context-list context-loaded" ref={list}>
        {tile.files.map(({ name, tokens }) => (
          <li key={name}>
            <span>
              <FileLink name={name} /> {countBySeverity(byFile.get(name) ?? [])}
            </span>
            <span class="number">{formatEstimate(tokens)}</span>
          </li>
        ))}
      </ul>
    </ScrollBox>
  );
}

/** `listed` names a file in the shared tile whose files are listed below the treemap. */
export function Treemap({
  files,
  findings,
  selected,
  listed,
}: {
  files: ContextFile[];
  findings: Finding[];
  selected?: string;
  listed?: string;
}): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [focused, setFocused] = useState<string>();
  const [highlighted, setHighlighted] = useState<string>();
  useLayoutEffect(() => {
    const measure = (): void => setWidth(frame.current?.clientWidth ?? 0);
    measure();
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  const { sides, height, toScale } = useMemo(() => layOutTreemap(files, width), [files, width]);
  const byFile = useMemo(() => groupBy(findings, ({ path }) => path), [findings]);
  const tiles = sides.flatMap(({ groups }) => groups.flatMap((group) => group.tiles));
  const tileWith = (name?: string): Tile | undefined =>
    name === undefined ? undefined : tiles.find((tile) => tile.files.some((file) => file.name === name));
  const findingsIn = (tile: Tile): Finding[] => tile.files.flatMap(({ name }) => byFile.get(name) ?? []);
  const selectedTile = tileWith(selected);
  const listedTile = tileWith(listed);
  const highlightedTile = tileWith(highlighted);
  const tabStop = tileWith(focused) ?? selectedTile ?? tiles[0];

  const move = (event: KeyboardEvent, tile: Tile): void => {
    const step = STEP_BY_KEY[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = Math.min(Math.max(tiles.indexOf(tile) + step, 0), tiles.length - 1);
    frame.current?.querySelectorAll('a')[index]?.focus();
  };
  const renderTile = (tile: Tile): JSX.Element => {
    const [{ name }] = tile.files;
    const isShared = tile.files.length > 1;
    const href = isShared ? currentHrefWith({ smaller: tile === listedTile ? undefined : name }) : fileHref(name);
    return (
      <a
        key={name}
        href={href}
        class={isShared ? 'shared' : undefined}
        data-selects-file={isShared ? undefined : name}
        tabindex={tile === tabStop ? 0 : -1}
        aria-current={tile === selectedTile || undefined}
        aria-expanded={isShared ? tile === listedTile : undefined}
        onClick={(event) => followLink(event, href)}
        onKeyDown={(event) => move(event, tile)}
        onFocus={() => {
          setFocused(name);
          setHighlighted(name);
        }}
        onBlur={() => setHighlighted(undefined)}
        onPointerEnter={() => setHighlighted(name)}
        onPointerLeave={() => setHighlighted(undefined)}
      >
        <title>{describeTile(tile, findingsIn(tile))}</title>
        <TileContent tile={tile} findings={findingsIn(tile)} />
      </a>
    );
  };
  return (
    <div class="context-treemap" ref={frame}>
      <svg width="100%" height={height} aria-label="Treemap of cost. The arrow keys move between files.">
        {width > 0 &&
          sides.map(({ when, x, y, tokens, groups }) => (
            <g key={when} class={when}>
              <text class="side" x={x} y={y + 15}>
                {TITLES[when]} {formatEstimate(tokens)}
              </text>
              {groups.map((group) => (
                <g key={group.folder ?? 'smallest'}>
                  <GroupLabel {...group} />
                  {group.tiles.map(renderTile)}
                </g>
              ))}
            </g>
          ))}
      </svg>
      <p class="quiet">
        {highlightedTile
          ? describeTile(highlightedTile, findingsIn(highlightedTile))
          : `Area shows tokens${toScale ? '' : ', on a separate scale for each side'}. The smallest tiles are enlarged or shared. Dots mark findings.`}
      </p>
      {listedTile && listedTile.files.length > 1 && <SmallerFiles key={listed} tile={listedTile} byFile={byFile} />}
    </div>
  );
}
