import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { orUndefined } from '../../../base/or-undefined.js';
import { compareVersions } from '../../../base/versions.js';

const TAIL_BYTES = 64 * 1024;
/** These two keys come near the end of each record. In a string, their quotes would be escaped. */
const VERSION_OF_RECORD = /"sessionId":"[^"]+","version":"(\d+\.\d+\.\d+)/g;

function readTail(path: string): string {
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const tail = Buffer.alloc(TAIL_BYTES);
    const length = readSync(file, tail, 0, TAIL_BYTES, Math.max(0, fstatSync(file).size - TAIL_BYTES));
    return tail.toString('utf8', 0, length);
  } finally {
    closeSync(file);
  }
}

/** The version of Claude Code that last wrote to a transcript. Just after a resume, that may not be the one that runs. */
export function lastVersionInTranscript(path: string): string | undefined {
  const tail = orUndefined(() => readTail(path)) ?? '';
  return [...tail.matchAll(VERSION_OF_RECORD)].at(-1)?.[1];
}

/** Whether this version's transcript has a text as a mod left it. Earlier ones write the original, as if it had been sent. */
export function transcriptMarksRewrites(client: string): boolean {
  return compareVersions(client, '2.1.358') >= 0;
}
