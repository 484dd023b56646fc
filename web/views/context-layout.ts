import { type HierarchyRectangularNode, hierarchy, treemap, treemapSquarify } from 'd3-hierarchy';
import { groupBy, sumBy } from '../../src/base/collections.js';
import type { ContextFile } from '../../src/server/api/context-overview.js';
import { escapeControls, formatCount } from '../format.js';
import { fitLabels } from './context-labels.js';

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Tile extends Box {
  /** One file, or several that are each too small for a tile, the largest first. */
  files: [ContextFile, ...ContextFile[]];
  tokens: number;
  /** The lines of the label. Empty when the tile is too small for one. */
  label: string[];
}

export interface TileGroup extends Box {
  /** Absent when the group is too small to show a label. */
  label?: string;
  /** Absent for the group that gathers the smallest folders. */
  folder?: string;
  tokens: number;
  tiles: Tile[];
}

/** One half of the treemap: the launch files, or the waiting files. */
export interface TreemapSide extends Box {
  when: 'launch' | 'waiting';
  tokens: number;
  groups: TileGroup[];
}

interface Folder {
  folder?: string;
  files: ContextFile[];
}

interface TreeNode {
  folder?: string;
  files?: Tile['files'];
  /** What the tile's area stands for: its tokens, or more if it would be too small to select. */
  weight?: number;
  children?: TreeNode[];
}

/** The width of one column of a label's font. */
export const CHARACTER_WIDTH_PX = 6.7;
export const LINE_HEIGHT_PX = 14;
/** Files with less area than this share a tile. */
const MIN_TILE_AREA_PX = 30 * 30;
const MIN_TILE_SIDE_PX = 12;
/** Bounds the search for a layout in a frame that is too small for any. */
const MAX_LAYOUT_ROUNDS = 40;
const HEADING_PX = { side: 24, group: 18 };
const GAP_PX = 12;
/** Each side gets at least this share of the area, so that it stays readable beside a much larger one. */
const MIN_SIDE_SHARE = 0.25;
/** A folder with more files than this is grouped by its subfolders. */
const MAX_FILES_PER_GROUP = 24;

/** The first `depth` folders of a path. A leading `.claude`, `~` or `/` does not count towards the depth. */
function leadingFolders(path: string, depth: number): string {
  const folders = path.split('/').slice(0, -1);
  const length = ['.claude', '~', ''].includes(folders[0] as string) ? depth + 1 : depth;
  return folders
    .slice(0, length)
    .map((name) => `${name}/`)
    .join('');
}

/** Groups files by top-level folder. A crowded folder is split if its subfolders average three files or more. */
function groupByFolder(files: ContextFile[], depth = 1): Folder[] {
  const folders = groupBy(files, ({ name }) => leadingFolders(name, depth));
  return [...folders].flatMap(([name, inside]) => {
    const deeper = inside.length > MAX_FILES_PER_GROUP && depth < 4 ? groupByFolder(inside, depth + 1) : [];
    if (deeper.length > 0 && deeper.length * 3 <= inside.length) return deeper;
    return [{ folder: name, files: inside }];
  });
}

function tokensOf(files: ContextFile[]): number {
  return sumBy(files, ({ tokens }) => tokens);
}

/** Gathers a folder's files below `minTokens` in one tile, and the folders that are too small in one group. */
function gatherSmallFiles(folders: Folder[], minTokens: number): TreeNode[] {
  const tileOf = (files: ContextFile[]): TreeNode => ({
    files: files.toSorted((a, b) => b.tokens - a.tokens) as Tile['files'],
    weight: Math.max(tokensOf(files), minTokens),
  });
  const small = folders.filter(({ files }) => tokensOf(files) < minTokens);
  const gathered = new Set(small.length > 1 ? small : []);
  const rest: Folder[] = gathered.size > 0 ? [{ files: small.flatMap(({ files }) => files) }] : [];
  return [...folders.filter((folder) => !gathered.has(folder)), ...rest].map(({ folder, files }) => ({
    folder,
    children: [...groupBy(files, (file) => file.tokens >= minTokens && file).values()].map(tileOf),
  }));
}

type PlacedNode = HierarchyRectangularNode<TreeNode>;

function hasHeading({ x0, x1, y0, y1, data }: PlacedNode): boolean {
  return data.folder !== undefined && x1 - x0 > 48 && y1 - y0 > 2.2 * HEADING_PX.group;
}

/** A small tile beside a large one can be a sliver whatever its area, so slivers are enlarged until none is left. */
function placeTiles(groups: TreeNode[], { width, height }: Box): PlacedNode {
  const layOut = treemap<TreeNode>()
    .tile(treemapSquarify.ratio(1))
    .size([width, height])
    .round(true)
    .paddingInner(({ depth }) => (depth === 0 ? 4 : 1))
    .paddingTop((node) => (node.depth === 0 ? HEADING_PX.side : Number(hasHeading(node)) * HEADING_PX.group));
  for (let round = 1; ; round++) {
    const root = layOut(
      hierarchy<TreeNode>({ children: groups })
        .sum(({ weight = 0 }) => weight)
        .sort((a, b) => (b.value ?? 0) - (a.value ?? 0)),
    );
    const slivers = root.leaves().filter(({ x0, x1, y0, y1 }) => Math.min(x1 - x0, y1 - y0) < MIN_TILE_SIDE_PX);
    if (slivers.length === 0 || round === MAX_LAYOUT_ROUNDS) return root;
    for (const { data } of slivers) data.weight = (data.weight ?? 0) * 1.3;
  }
}

function columnsIn(width: number): number {
  return Math.floor(width / CHARACTER_WIDTH_PX);
}

/** Sets the labels. A tile's name is relative to its group's folder, if the group shows that. */
function addLabels(groups: TileGroup[]): void {
  const headed = groups.filter(({ label }) => label);
  const rooms = groups.flatMap(({ label, folder = '', tiles }) =>
    tiles.map(({ files, width, height }) => {
      const rows = Math.floor((height - 4) / LINE_HEIGHT_PX);
      const text = files.length > 1 ? '' : escapeControls(files[0].name.slice(label ? folder.length : 0));
      // The last row is left for the tokens.
      return { text, columns: columnsIn(width - 6), lines: Math.min(3, rows > 2 ? rows - 1 : rows) };
    }),
  );
  const labels = fitLabels(rooms);
  for (const [index, tile] of groups.flatMap(({ tiles }) => tiles).entries()) {
    const { columns = 0, lines = 0 } = rooms[index] ?? {};
    const counts = [
      formatCount(tile.files.length, 'smaller file'),
      `${tile.files.length} more`,
      `+${tile.files.length}`,
    ];
    const count = counts.filter(({ length }) => lines > 0 && length <= columns).slice(0, 1);
    tile.label = tile.files.length > 1 ? count : (labels[index] ?? []);
  }
  const headings = fitLabels(
    headed.map(({ label = '', width }) => {
      const columns = columnsIn(width);
      return { text: label.length > columns ? label.slice(0, -1) : label, columns, lines: 1 };
    }),
  );
  for (const [index, group] of headed.entries()) group.label = headings[index]?.[0];
}

function layOutSide(when: TreemapSide['when'], files: ContextFile[], box: Box): TreemapSide {
  const tokens = tokensOf(files);
  const minTokens = (Math.max(tokens, 1) * MIN_TILE_AREA_PX) / Math.max(box.width * box.height, 1);
  const root = placeTiles(gatherSmallFiles(groupByFolder(files), minTokens), box);
  const boxOf = ({ x0, x1, y0, y1 }: PlacedNode): Box => ({
    x: box.x + x0,
    y: box.y + y0,
    width: x1 - x0,
    height: y1 - y0,
  });
  const groups = (root.children ?? []).map((group): TileGroup => {
    const { folder } = group.data;
    const tiles = group.leaves().flatMap((leaf): Tile[] => {
      const inside = leaf.data.files;
      return inside ? [{ ...boxOf(leaf), files: inside, tokens: tokensOf(inside), label: [] }] : [];
    });
    const label = hasHeading(group) ? escapeControls(folder || './') : undefined;
    return { ...boxOf(group), folder, label, tokens: sumBy(tiles, (tile) => tile.tokens), tiles };
  });
  addLabels(groups);
  return { ...box, when, tokens, groups };
}

function treemapHeight(fileCount: number): number {
  if (fileCount > 100) return 600;
  return fileCount > 20 ? 400 : 230;
}

/** `toScale` is false when the smaller side is drawn larger than its share. */
export function layOutTreemap(
  files: ContextFile[],
  width: number,
): { sides: TreemapSide[]; height: number; toScale: boolean } {
  const launch = files.filter(({ awaits }) => !awaits);
  const waiting = files.filter(({ awaits }) => awaits);
  const isNarrow = width < 560;
  const height = treemapHeight(files.length) + (isNarrow ? 160 : 0);
  const whole = { x: 0, y: 0, width, height };
  if (launch.length === 0 || waiting.length === 0)
    return { sides: [layOutSide(launch.length > 0 ? 'launch' : 'waiting', files, whole)], height, toScale: true };

  const exact = tokensOf(launch) / Math.max(tokensOf(files), 1);
  const share = Math.min(Math.max(exact, MIN_SIDE_SHARE), 1 - MIN_SIDE_SHARE);
  const [start, length] = isNarrow ? (['y', 'height'] as const) : (['x', 'width'] as const);
  const first = Math.round((whole[length] - GAP_PX) * share);
  const sides = [
    layOutSide('launch', launch, { ...whole, [length]: first }),
    layOutSide('waiting', waiting, { ...whole, [start]: first + GAP_PX, [length]: whole[length] - first - GAP_PX }),
  ];
  return { sides, height, toScale: share === exact };
}
