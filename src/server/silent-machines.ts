import { compareText, groupBy } from '../base/collections.js';
import type { LedgerDb } from '../observe/ledger/store.js';
import { listTokens } from '../observe/ledger/tokens.js';

export const DEFAULT_SILENT_DAYS = 7;
export const SILENT_DAYS_SCHEMA = {
  type: 'integer',
  minimum: 1,
  maximum: 3650,
  default: DEFAULT_SILENT_DAYS,
  description: 'Days until a machine is silent',
};
const DAY_MS = 86_400_000;

/** A token name with a valid ingest token. A machine without `seen` has never sent anything. */
export interface KnownMachine {
  name: string;
  created: string;
  seen?: string;
}

/** Creating another token for a machine changes neither of its times. */
async function listMachines(db: LedgerDb): Promise<KnownMachine[]> {
  const tokens = (await listTokens(db)).filter(({ role }) => role === 'ingest');
  const machines: KnownMachine[] = [];
  for (const [name, sameName] of groupBy(tokens, (token) => token.name)) {
    if (sameName.every(({ revoked }) => revoked !== null)) continue;
    const createdTimes = sameName.map(({ created }) => created).sort();
    const seenTimes = sameName.flatMap(({ seen }) => seen ?? []).sort();
    machines.push({ name, created: createdTimes[0] as string, seen: seenTimes.at(-1) });
  }
  return machines;
}

/** The time from which a machine counts as silent, unless it sends something before. */
export function silentFrom({ created, seen = created }: KnownMachine, days: number): string {
  return new Date(Date.parse(seen) + days * DAY_MS).toISOString();
}

/** Returns the number of machines, and those that have sent nothing for `days`, most recently seen first. */
export async function listSilentMachines(
  db: LedgerDb,
  days: number,
): Promise<{ total: number; silent: KnownMachine[] }> {
  const machines = await listMachines(db);
  const now = new Date().toISOString();
  const silent = machines
    .filter((machine) => silentFrom(machine, days) < now)
    .sort((a, b) => compareText(b.seen ?? '', a.seen ?? '') || compareText(a.name, b.name));
  return { total: machines.length, silent };
}
