import { expect } from 'vitest';
import { serve } from '../support/server.js';

/** A dashboard whose ledger has already taken in the machine's history. `at` gives a view's address. */
export async function served(machine) {
  expect(machine.run(['report', '--all']).status).toBe(0);
  const server = await serve(machine);
  return { ...server, at: (path) => `${server.origin}${path}#token=${server.secret}` };
}

export function rowsOf(page, label) {
  return page
    .getByRole('region', { name: `${label}, table` })
    .locator('tbody tr')
    .evaluateAll((rows) =>
      rows.map((row) => [...row.cells].map((cell) => cell.textContent.replace(/ +/g, ' ').trim())),
    );
}
