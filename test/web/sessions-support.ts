import { expect } from 'vitest';
import { serve } from '../support/server.js';

/** Starts a dashboard whose ledger already has the machine's history. `at` returns a view's URL. */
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

/** The labels of the tables that have to be scrolled sideways. */
export function tablesThatOverflow(page) {
  return page
    .locator('.scroll:has(table)')
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.ariaLabel));
}
