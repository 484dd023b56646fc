import { invalidArgument } from '../../base/errors.js';

const HOUR_MS = 3_600_000;
const UNIT_MS: Record<string, number> = { h: HOUR_MS, d: 24 * HOUR_MS, w: 7 * 24 * HOUR_MS };
const DURATION = /^(\d{1,4}) ?(h|d|w)(?:(?<=h)ours?|(?<=d)ays?|(?<=w)eeks?)?$/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;
const TIME_OF_DAY = /^\d\d?:\d\d(?::\d\d(?:\.\d+)?)?$/;

/** A date or time without a zone is local. */
function parseDate(input: string): Date | undefined {
  const [, day, clock = '00:00', zone = ''] = DATE.exec(input) ?? [];
  const date = new Date(`${day}T${clock.replace(/^\d:/, '0$&')}${zone.toUpperCase()}`);
  // `Date` would accept 30 February as a day in March.
  const isValid = !Number.isNaN(date.getTime()) && new Date(`${day}`).toISOString().startsWith(`${day}`);
  return isValid ? date : undefined;
}

/** Returns the start of a period that is given as `12h`, `7d`, `2w`, or a date with or without a time. */
export function parseSince(input: string, now: number): string {
  const [, count, unit = ''] = DURATION.exec(input.trim()) ?? [];
  const date = count ? new Date(now - Number(count) * (UNIT_MS[unit.toLowerCase()] ?? 0)) : parseDate(input.trim());
  if (date) return date.toISOString();
  const examples = '12h, 7d, 2w, 2026-03-01 or 2026-03-01T14:30';
  throw invalidArgument(`Invalid period or date "${input}". Expected one such as ${examples}.`);
}

/** Returns the end of a period, written like its start. A date includes that day, and a time that minute or second. */
export function parseUntil(input: string, now: number): string {
  const end = new Date(parseSince(input, now));
  const [, day, clock] = DATE.exec(input.trim()) ?? [];
  if (day && !clock) end.setHours(23, 59, 59, 999);
  else if (clock?.split(':').length === 2) end.setUTCSeconds(59, 999);
  else if (clock && !clock.includes('.')) end.setUTCMilliseconds(999);
  return end.toISOString();
}

/** Tells a time from a prompt's id, which never contains a colon or starts like a date. */
export function looksLikeTime(input: string): boolean {
  return /:|^\d{4}-\d\d-/.test(input);
}

export function isTimeOfDay(input: string): boolean {
  return TIME_OF_DAY.test(input);
}

/** Formats a local date and time to the second, as in `2026-03-01 14:30:05`. */
export function localTime(time: string | Date): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}

/**
 * Parses a date and time, or a time of day on the local day of `sameDay`. Timelines show whole seconds, so a time
 * without a fraction means the end of that second.
 */
export function parseMoment(input: string, sameDay = new Date().toISOString()): string {
  const date = parseDate(isTimeOfDay(input) ? `${localTime(sameDay).slice(0, 10)} ${input}` : input);
  const examples = '14:30:05 or 2026-03-01T14:30:05';
  if (!date) throw invalidArgument(`Invalid time "${input}". Expected one such as ${examples}.`);
  if (!input.includes('.')) date.setMilliseconds(999);
  return date.toISOString();
}
