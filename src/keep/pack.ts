import { uniqueBy } from '../base/collections.js';
import { INJECTED_PREFIX, labelFile, labelUnsentFile } from '../observe/sessions/injected-context.js';
import type { DeliverableFile } from './rule.js';

/** The longest texts that Claude Code accepts from a hook as context and as the reason for a refusal, in UTF-16 units. */
export const OUTPUT_LIMITS = { context: 10_000, reason: 49_000 };

const READ_THESE = 'These did not fit here. Read each before you work on what it covers:';
/** A file is not split to fill a space that is smaller than this. */
const MIN_PART_LENGTH = 400;
const OVERFLOW_NOTE_LENGTH = 80;

export interface PackedFiles {
  /** One text for each hook that has something to send. */
  outputs: string[];
  files: DeliverableFile[];
  /** The files that the model is told to read. */
  named: DeliverableFile[];
  /** Those of `named` that the budget left out. */
  overBudget: DeliverableFile[];
}

export interface PackOptions {
  /** One sentence that starts each output. */
  introduction: string;
  hooks: number;
  maxLength?: number;
  /** In tokens. */
  budget?: number;
  /** The paths of the files that must be named, and not sent. */
  nameOnly?: string[];
}

/** Tells the model which files to read, in at most `room` units. */
export function listFilesToRead(files: { path: string }[], room: number, introduction = READ_THESE): string {
  const lines = [introduction];
  let used = introduction.length + OVERFLOW_NOTE_LENGTH;
  for (const [index, { path }] of files.entries()) {
    used += labelUnsentFile(path).length + 1;
    if (used > room)
      return [...lines, `… and ${files.length - index} more. Reading a file that they cover loads them.`].join('\n');
    lines.push(labelUnsentFile(path));
  }
  return files.length > 0 ? lines.join('\n') : '';
}

/** Cuts after a line if that wastes little, and never within a character. */
function cutPosition(text: string, maxRoom: number): number {
  if (text.length <= maxRoom) return text.length;
  const lineEnd = text.lastIndexOf('\n', maxRoom - 1) + 1;
  if (lineEnd > maxRoom - MIN_PART_LENGTH / 2) return lineEnd;
  return /[\ud800-\udbff]/.test(text.charAt(maxRoom - 1)) ? maxRoom - 1 : maxRoom;
}

/** The labelled pieces of a file, each with the output that has room for it. Undefined when it does not fit. */
function splitAcrossOutputs(file: DeliverableFile, rooms: number[]): [output: number, piece: string][] | undefined {
  const whole = labelFile(file);
  const first = rooms.findIndex((room) => room >= whole.length + 2);
  if (first >= 0) return [[first, whole]];
  const label = labelFile({ ...file, text: '' }, rooms.length, rooms.length + 1).length + 2;
  const pieces: [number, string][] = [];
  let rest = file.text;
  for (const [output, room] of rooms.entries()) {
    if (rest === '' || room - label < MIN_PART_LENGTH) continue;
    const end = cutPosition(rest, room - label);
    pieces.push([output, rest.slice(0, end)]);
    rest = rest.slice(end);
  }
  if (rest !== '') return undefined;
  return pieces.map(([output, text], index) => [output, labelFile({ ...file, text }, index + 1, pieces.length)]);
}

function fillOutputs(
  wanted: DeliverableFile[],
  { introduction, hooks, maxLength = OUTPUT_LIMITS.context, budget = Infinity, nameOnly = [] }: PackOptions,
  reserved: number,
): PackedFiles {
  const start = INJECTED_PREFIX + introduction;
  const outputs: string[][] = Array.from({ length: hooks }, () => []);
  const rooms = outputs.map((_, index) => maxLength - start.length - (index === hooks - 1 ? reserved + 2 : 0));
  const files: DeliverableFile[] = [];
  const named: DeliverableFile[] = [];
  const overBudget: DeliverableFile[] = [];
  let budgetLeft = budget;
  for (const file of wanted) {
    const maySend = file.tokens <= budgetLeft && !nameOnly.includes(file.path);
    if (!maySend && !nameOnly.includes(file.path)) overBudget.push(file);
    const pieces = maySend ? splitAcrossOutputs(file, rooms) : undefined;
    if (pieces) {
      files.push(file);
      budgetLeft -= file.tokens;
    } else named.push(file);
    for (const [output, piece] of pieces ?? []) {
      outputs[output]?.push(piece);
      rooms[output] = (rooms[output] ?? 0) - piece.length - 2;
    }
  }
  if (named.length > 0) outputs.at(-1)?.push(listFilesToRead(named, reserved));
  const texts = outputs.filter((pieces) => pieces.length > 0).map((pieces) => [start, ...pieces].join('\n\n'));
  return { outputs: texts, files, named, overBudget };
}

/** Spreads files over the outputs of several hooks, in order of priority. A file is either sent whole or only named. */
export function packFiles(files: DeliverableFile[], options: PackOptions): PackedFiles {
  const wanted = uniqueBy(files, ({ path }) => path);
  const all = fillOutputs(wanted, options, 0);
  if (all.named.length === 0) return all;
  const maxRoom = (options.maxLength ?? OUTPUT_LIMITS.context) - 1000;
  // Some files will only be named, so the second attempt reserves room for their list.
  const listLength = listFilesToRead(wanted, maxRoom).length + OVERFLOW_NOTE_LENGTH;
  return fillOutputs(wanted, options, Math.min(maxRoom, listLength));
}
