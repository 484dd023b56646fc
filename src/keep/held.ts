import type { Line, Seen } from '../witness/observation.js';

/** An instruction file in the context. `named` is one that briefed only told the model to read. */
export interface HeldFile {
  path: string;
  how: 'launch' | 'lazy' | 'kept' | 'named';
  /** Its record, and that record's time. */
  uuid: string;
  at: number;
  /** The answer that it followed. What follows the last answer survives a compaction. */
  after?: string;
}

/** A file that the model read or changed. */
export interface Touch {
  path: string;
  at: number;
  /** When a call last opened it since the last compaction, which makes it compete for the client's five places. */
  opened?: number;
}

export interface InvokedSkill {
  path: string;
  length: number;
  at: number;
  /** When the client first restored it. */
  restored?: number;
}

/** One agent's context, as far as its transcript has been read. It is plain JSON. */
export interface Held {
  files: HeldFile[];
  /** Oldest first, as are the skills. */
  touches: Touch[];
  skills: InvokedSkill[];
  /** The other files that had one of the five places at the last compaction. They compete again. */
  placed: { path: string; at: number }[];
  /** The latest answer since the last compaction. */
  message?: string;
  /** The latest calls that failed or were refused. */
  failed: string[];
  /** The latest compaction's record. */
  compaction?: string;
}

const KEPT = { touches: 400, failed: 20 };

export function nothingHeld(): Held {
  return { files: [], touches: [], skills: [], placed: [], failed: [] };
}

function hold(held: Held, line: Line & { uuid: string }, paths: string[], how: HeldFile['how']): void {
  const { uuid } = line;
  held.files = held.files.filter((file) => file.how !== how || !paths.includes(file.path));
  for (const path of paths) held.files.push({ path, how, uuid, at: Date.parse(line.at), after: held.message });
}

function touch(held: Held, { at }: Line, path: string, opens: boolean): void {
  const index = held.touches.findLastIndex((each) => each.path === path);
  const [earlier] = index < 0 ? [] : held.touches.splice(index, 1);
  held.touches.push({ path, at: Date.parse(at), opened: opens ? Date.parse(at) : earlier?.opened });
  if (held.touches.length > KEPT.touches) held.touches.shift();
}

function invoke(held: Held, { skills, restored, at }: Seen<'skills'>): void {
  const time = Date.parse(at);
  // The client restores the newest first.
  for (const { path, length } of restored ? skills.toReversed() : skills) {
    const known = held.skills.find((skill) => skill.path === path);
    if (restored && known) known.restored ??= time;
    else
      held.skills = [
        ...held.skills.filter((skill) => skill !== known),
        { path, length, at: time, restored: restored && time },
      ];
  }
}

/** Brings `held` up to date with the next line of the transcript. */
export function follow(held: Held, line: Line): void {
  const paths = 'files' in line ? (line.files?.map(({ path }) => path) ?? []) : [];
  if (line.kind === 'launch' || line.kind === 'lazy') hold(held, line, paths, line.kind);
  else if (line.kind === 'mention' && line.restored) held.placed.push({ path: line.path, at: Date.parse(line.at) });
  else if (line.kind === 'mention') touch(held, line, line.path, true);
  else if (line.kind === 'skills') invoke(held, line);
  else if (line.kind === 'parcel' || line.kind === 'result') {
    hold(held, line, paths, 'kept');
    if (line.kind === 'parcel') hold(held, line, line.named ?? [], 'named');
    else held.failed = [...held.failed, ...(line.failed ?? [])].slice(-KEPT.failed);
  } else if (line.kind === 'request') {
    held.message = line.message;
    for (const { tool, reads = [], changes = [] } of line.calls ?? []) {
      for (const path of reads) touch(held, line, path, true);
      for (const path of changes) touch(held, line, path, tool !== 'Bash');
    }
  } else if (line.kind === 'compaction' && line.uuid !== held.compaction) {
    held.files = held.files.filter(({ uuid }) => line.preserved.includes(uuid));
    for (const each of held.touches) each.opened = undefined;
    held.placed = [];
    held.message = undefined;
    held.compaction = line.uuid;
  }
}

/** Whether the model has a file's text: it was sent, or the model opened the file itself. */
export function has({ files, touches }: Held, path: string): boolean {
  return (
    files.some((file) => file.path === path && file.how !== 'named') ||
    touches.some((each) => each.path === path && each.opened !== undefined)
  );
}
