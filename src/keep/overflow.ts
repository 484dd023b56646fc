import { checksum } from '../base/checksum.js';
import { sumBy } from '../base/collections.js';
import type { KeepOverflow } from '../base/config/keep.js';
import { readSessionState, type SessionStateKey, writeSessionState } from '../base/session-state.js';
import type { KeepDelivery } from './route.js';

// Remembers a project's latest delivery that exceeded the budget, for `doctor`, which does not open the ledger.

const MAX_AGE_MS = 14 * 86_400_000;

function keyOf(data: string, configPath: string): SessionStateKey {
  return { data, session: `project.${checksum(configPath)}`, owner: 'overflow' };
}

export function saveOverflow(data: string, configPath: string, { files, overBudget }: KeepDelivery): void {
  if (overBudget.length === 0) return;
  const neededTokens = sumBy([...files, ...overBudget], ({ tokens }) => tokens);
  const overflow: KeepOverflow = { at: new Date().toISOString(), leftOut: overBudget.length, neededTokens };
  writeSessionState(keyOf(data, configPath), overflow);
}

/** Undefined if there is none from the last two weeks, or if it would fit in the present budget. */
export function recentOverflow(data: string, configPath: string, budget: number): KeepOverflow | undefined {
  const overflow = readSessionState<KeepOverflow>(keyOf(data, configPath));
  const isCurrent = overflow && overflow.neededTokens > budget && Date.now() - Date.parse(overflow.at) < MAX_AGE_MS;
  return isCurrent ? overflow : undefined;
}
