import { closeSync, fsyncSync, openSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addIfNew } from '../../../base/collections.js';
import { removePath, renamePath } from '../../../base/disk.js';
import { DOCTOR_SESSION_PREFIX } from '../../../base/hook-entry.js';
import { orUndefined } from '../../../base/or-undefined.js';
import { randomId } from './writer.js';

// A pack holds the lines of many spool files, compressed with Brotli. Sessions repeat the same instruction texts, and
// Brotli's window covers a whole pack, so a pack stores each text once.

export const PACK_SUFFIX = '.jsonl.br';
/** A pack that still has room. The next run merges it with the new files. */
const OPEN_PACK_SUFFIX = `.open${PACK_SUFFIX}`;
/** A pack that is being written. Its lines are still in the original files, so deleting it only cancels the packing. */
export const PACKING_SUFFIX = '.packing';

/** Fewer files than this are left as they are, so most turns only list the folder. */
const MIN_FILES = 256;
/** A pack is full at this many characters. It also limits the work of one run. */
const PACK_CHARACTERS = 8 << 20;
/** A packer that has not finished after this long was killed. */
const ABANDONED_MS = 60_000;

/** Loaded on demand, because most runs of a hook do not need it. */
function zlib(): typeof import('node:zlib') {
  return process.getBuiltinModule('node:zlib');
}

function compress(text: string): Buffer {
  const { brotliCompressSync, constants } = zlib();
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return brotliCompressSync(text, { params });
}

/** Undefined for bytes that are not valid Brotli. Other errors, such as a lack of memory, say nothing about the bytes. */
function decompress(bytes: Buffer, { mayBeCut }: { mayBeCut: boolean }): string | undefined {
  const { brotliDecompressSync, constants } = zlib();
  try {
    return brotliDecompressSync(bytes, mayBeCut ? { finishFlush: constants.BROTLI_OPERATION_FLUSH } : {}).toString();
  } catch (error) {
    if (/FORMAT|Z_BUF_ERROR/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Decompresses a pack. For a damaged pack, a binary search finds the longest start that can be decoded. */
export function readPack(bytes: Buffer): { text: string; isDamaged: boolean } {
  const whole = decompress(bytes, { mayBeCut: false });
  if (whole !== undefined) return { text: whole, isDamaged: false };
  let text = '';
  for (let valid = 0, invalid = bytes.length + 1; invalid - valid > 1; ) {
    const length = Math.floor((valid + invalid) / 2);
    const start = decompress(bytes.subarray(0, length), { mayBeCut: true });
    if (start === undefined) invalid = length;
    else valid = length;
    text = start ?? text;
  }
  return { text, isDamaged: true };
}

/** Whether a file holds the test event of `briefed doctor`, which looks for that file and deletes it itself. */
export function isDoctorTrial(text: string): boolean {
  return text.startsWith(`{"v":1,"id":"${DOCTOR_SESSION_PREFIX}`);
}

/** Undefined for a file that is gone, unreadable or damaged. Such a file is left for the reader to report. */
function packableText(path: string): string | undefined {
  const text = orUndefined(() =>
    path.endsWith(PACK_SUFFIX) ? decompress(readFileSync(path), { mayBeCut: false }) : readFileSync(path, 'utf8'),
  );
  return text?.endsWith('\n') && !isDoctorTrial(text) ? text : undefined;
}

/** Reads files until a pack is full. A line occurs twice if a packer was killed before it deleted the packed files. */
function collectLines(folder: string, names: string[]): { members: string[]; text: string; isFull: boolean } {
  const members: string[] = [];
  const lines = new Set<string>();
  let characters = 0;
  for (const name of names) {
    if (characters >= PACK_CHARACTERS) break;
    const text = packableText(join(folder, name));
    if (text === undefined) continue;
    members.push(name);
    for (const line of text.slice(0, -1).split('\n')) {
      if (addIfNew(lines, line)) characters += line.length + 1;
    }
  }
  return { members, text: `${[...lines].join('\n')}\n`, isFull: characters >= PACK_CHARACTERS };
}

function isRecent(path: string): boolean {
  const stat = statSync(path, { throwIfNoEntry: false });
  return stat !== undefined && Math.abs(Date.now() - stat.mtimeMs) < ABANDONED_MS;
}

function withFile(path: string, flags: string, use: (descriptor: number) => void): void {
  const descriptor = openSync(path, flags, 0o600);
  try {
    use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Moves the oldest files of a spool into a pack, once there are many. A file is deleted only after the pack is on the
 * disk, so a kill, a full disk or a second packer can repeat a line but never lose one. It leaves the work to a packer
 * that has already started, unless `takeOver` is set.
 */
export function packSpool(folder: string, { takeOver = false } = {}): void {
  const names = readdirSync(folder).sort();
  const files = names.filter((name) => name.endsWith('.jsonl'));
  if (files.length < MIN_FILES) return;
  const unfinished = names.filter((name) => name.endsWith(PACKING_SUFFIX)).map((name) => join(folder, name));
  if (!takeOver && unfinished.some(isRecent)) return;
  for (const path of unfinished) removePath(path, { force: true });

  // This file is created before any other is read, so that a reader that deletes those files can also cancel this run.
  const temporary = join(folder, randomId() + PACKING_SUFFIX);
  writeFileSync(temporary, '', { mode: 0o600 });
  try {
    const openPacks = names.filter((name) => name.endsWith(OPEN_PACK_SUFFIX));
    const { members, text, isFull } = collectLines(folder, [...openPacks, ...files]);
    if (members.length === 0) return;
    withFile(temporary, 'r+', (descriptor) => {
      writeFileSync(descriptor, compress(text));
      fsyncSync(descriptor);
    });
    // The pack is named after its oldest file, so that it sorts in that file's position.
    const time = Number.parseInt(members[0] as string, 10) || Date.now();
    renamePath(temporary, join(folder, `${time}-${randomId()}${isFull ? PACK_SUFFIX : OPEN_PACK_SUFFIX}`));
    // Windows cannot flush a folder.
    if (process.platform !== 'win32') withFile(folder, 'r', fsyncSync);
    for (const name of members) removePath(join(folder, name), { force: true });
  } finally {
    removePath(temporary, { force: true });
  }
}
