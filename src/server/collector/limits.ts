import { isIP } from 'node:net';
import { invalidArgument } from '../../base/errors.js';

const MIB = 1 << 20;

export const COLLECTOR_LIMITS = {
  /** A PostToolUse payload holds the tool's whole output, which may be an image. */
  hookBytes: 8 * MIB,
  batchBytes: 16 * MIB,
  batchItems: 5000,
  nesting: 256,
  enrolBytes: 4096,
  /** For each enrolment token, whatever `--rate` is. */
  enrolmentsPerMinute: 120,
  /** How far ahead an item's time may be. A session with a time in the far future would never be pruned. */
  hoursAhead: 24,
  /** The capacity of the write queue, which all senders share. */
  queue: { items: 50_000, bytes: 128 * MIB },
};

function isAddressOrRange(text: string): boolean {
  const [, address = '', bits = '1'] = /^([^/]+)(?:\/([1-9]\d*))?$/.exec(text.trim()) ?? [];
  return isIP(address) > 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}

export function parseLimitFlags(flags: { rate: string; trustProxy?: string }): { rate: number; trustProxy?: string } {
  const { rate, trustProxy } = flags;
  if (!/^\d{1,9}$/.test(rate.trim()))
    throw invalidArgument(`Invalid --rate "${rate}". Expected a whole number of requests a minute, or 0 for no limit.`);
  if (trustProxy?.split(',').every(isAddressOrRange) === false)
    throw invalidArgument(
      `Invalid --trust-proxy "${trustProxy}". Expected IP addresses or ranges, such as 127.0.0.1,10.0.0.0/8.`,
    );
  return { rate: Number(rate), trustProxy };
}
