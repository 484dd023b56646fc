import { readFileSync, statSync } from 'node:fs';
import { BriefedError, causeOf } from '../../config/errors.js';
import { parseCheckpoint } from '../../ledger/checkpoint.js';

const MAX_CHECKPOINT_BYTES = 1 << 20;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

function textOf(path: string): string {
  try {
    const stat = statSync(path);
    return stat.size > MAX_CHECKPOINT_BYTES || stat.isCharacterDevice() ? '' : readFileSync(path, 'utf8');
  } catch (error) {
    throw new BriefedError(`The checkpoint ${path} cannot be read (${causeOf(error)}).`);
  }
}

/** The signed note in a file, which mail or an editor may have given other line ends. */
export function checkpointIn(path: string): string {
  const note = `${textOf(path).trim().replaceAll('\r\n', '\n')}\n`;
  if (parseCheckpoint(note)) return note;
  throw new BriefedError(`${path} is no checkpoint. Give the whole output of \`briefed ledger checkpoint\`, as UTF-8.`);
}

/** Pruning cannot be undone, so nothing is guessed: `Date` alone would take `30` or the 31st of February. */
export function cutoffOf(written: string): string {
  const [, day, clock = '00:00', zone = 'Z'] = TIME.exec(written.trim().toUpperCase()) ?? [];
  const time = new Date(`${day}T${clock}${zone}`);
  if (!day || !time.toJSON()?.match(/^\d/) || !new Date(day).toJSON().startsWith(day))
    throw new BriefedError(`"${written}" is no date. Write one as 2026-03-14 or 2026-03-14T09:30+01:00.`);
  return time.toISOString();
}
