import { type HierarchyRectangularNode, hierarchy, treemap, treemapSquarify } from 'd3-hierarchy';
import type { ContextFile } from '../../src/server/api/context-overview.js';

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Tile extends Box {
  file: ContextFile;
  /** Its name within its group. */
  label: string;
}

export interface Group extends Box {
  /** Absent when there is no room for it. */
  label?: string;
  folder: string;
  tokens: number;
  tiles: Tile[];
}

/** The launch, or what waits. */
export interface Side extends Box {
  when: 'launch' | 'waiting';
  tokens: number;
  groups: Group[];
}

interface Datum {
  name: string;
  file?: ContextFile;
  children?: Datum[];
}

const HEADING = { side: 24, group: 18 };
const GAP = 12;
/** The launch stays readable beside a hundred times as much that waits, and the reverse. */
const LEAST_SHARE = 0.25;
/** A folder with more files than this is grouped by its subfolders. */
const CROWDED = 24;

/** Files by folder: the top one, or a deeper one where that is crowded and its subfolders hold several files each. */
function grouped(files: ContextFile[], depth = 1): Datum[] {
  const folders = new Map<string, ContextFile[]>();
  for (const file of files) {
    const names = file.name.split('/').slice(0, -1);
    const folder = names.slice(0, depth + (names[0] === '.claude' || names[0] === '~' || names[0] === '' ? 1 : 0));
    const key = folder.map((name) => `${name}/`).join('');
    if (!folders.get(key)?.push(file)) folders.set(key, [file]);
  }
  return [...folders].flatMap(([name, inside]) => {
    const deeper = inside.length > CROWDED && depth < 4 ? grouped(inside, depth + 1) : [];
    if (deeper.length > 0 && deeper.length * 3 <= inside.length) return deeper;
    return [{ name, children: inside.map((file) => ({ name: file.name.slice(name.length), file })) }];
  });
}

function sideOf(when: Side['when'], files: ContextFile[], box: Box): Side {
  type Node = HierarchyRectangularNode<Datum>;
  const hasRoom = ({ x0, x1, y0, y1 }: Node): boolean => x1 - x0 > 48 && y1 - y0 > 2.2 * HEADING.group;
  const root = treemap<Datum>()
    .tile(treemapSquarify.ratio(1))
    .size([box.width, box.height])
    .round(true)
    .paddingInner(({ depth }) => (depth === 0 ? 4 : 1))
    .paddingTop((node) => (node.depth === 0 ? HEADING.side : hasRoom(node) ? HEADING.group : 0))(
    hierarchy<Datum>({ name: '', children: grouped(files) })
      .sum(({ file }) => file?.tokens ?? 0)
      .sort((a, b) => (b.value ?? 0) - (a.value ?? 0)),
  );
  const boxOf = ({ x0, x1, y0, y1 }: Node): Box => ({ x: box.x + x0, y: box.y + y0, width: x1 - x0, height: y1 - y0 });
  const groups = (root.children ?? []).map((group) => ({
    ...boxOf(group),
    folder: group.data.name,
    label: hasRoom(group) ? group.data.name || './' : undefined,
    tokens: group.value ?? 0,
    tiles: group.leaves().flatMap((leaf) => {
      const { file, name } = leaf.data;
      return file ? [{ ...boxOf(leaf), file, label: hasRoom(group) ? name : file.name }] : [];
    }),
  }));
  return { ...box, when, tokens: root.value ?? 0, groups };
}

/** `toScale` is false when the smaller side is drawn larger than its share. */
export function layout(files: ContextFile[], width: number): { sides: Side[]; height: number; toScale: boolean } {
  const launch = files.filter(({ awaits }) => !awaits);
  const waiting = files.filter(({ awaits }) => awaits);
  const isNarrow = width < 560;
  const height = (files.length > 100 ? 600 : files.length > 20 ? 400 : 230) + (isNarrow ? 160 : 0);
  const whole = { x: 0, y: 0, width, height };
  if (launch.length === 0 || waiting.length === 0)
    return { sides: [sideOf(launch.length > 0 ? 'launch' : 'waiting', files, whole)], height, toScale: true };

  const total = (some: ContextFile[]): number => some.reduce((sum, { tokens }) => sum + tokens, 0);
  const exact = total(launch) / total(files);
  const share = Math.min(Math.max(exact, LEAST_SHARE), 1 - LEAST_SHARE);
  const [start, length] = isNarrow ? (['y', 'height'] as const) : (['x', 'width'] as const);
  const first = Math.round((whole[length] - GAP) * share);
  const sides = [
    sideOf('launch', launch, { ...whole, [length]: first }),
    sideOf('waiting', waiting, { ...whole, [start]: first + GAP, [length]: whole[length] - first - GAP }),
  ];
  return { sides, height, toScale: share === exact };
}
