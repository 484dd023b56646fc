import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { orUndefined } from '../../base/or-undefined.js';
import { sessionStatePath } from '../../base/session-state.js';
import { type HookCall, spoolItems } from './hook-call.js';
import type { Observation, ObservationItem } from './observation.js';

// `/briefed` needs the records of the gate and of keep, which the spool holds only until they are ingested. So each
// session also keeps them, without their texts, in a file of JSON lines among its state.

function journalPath({ data, session }: HookCall): string {
  return sessionStatePath({ data, session, owner: 'journal' });
}

export function spoolAndJournal(call: HookCall, items: ObservationItem[]): void {
  if (items.length === 0) return;
  spoolItems(call, items);
  const path = journalPath(call);
  orUndefined(() => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    appendFileSync(path, items.map(({ observation }) => `${JSON.stringify(observation)}\n`).join(''), { mode: 0o600 });
  });
}

export function readJournal(call: HookCall): Observation[] {
  const lines = orUndefined(() => readFileSync(journalPath(call), 'utf8'))?.split('\n') ?? [];
  return lines.flatMap((line) => orUndefined((): Observation => JSON.parse(line)) ?? []);
}
