import { describe, expect, test } from 'vitest';
import { pruneLedger } from '../../../src/observe/ledger/prune.js';
import { listLatestInEachRoot } from '../../../src/observe/ledger/queries.js';
import { DATABASES } from '../../support/database.js';
import { SOURCE, sessionItems, withLedger } from './support.js';

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('the latest unpruned session is found for each project in each root', async () => {
    const { ledger } = await withLedger({}, database);
    expect(await listLatestInEachRoot(ledger)).toEqual([]);
    const sessions = ['a /x 2', 'a /x 4', 'a /x 3', 'a /y 2', 'b /x 3', 'b /z 1', 'c /z 2'];
    for (const [index, text] of sessions.entries()) {
      const [project, root, day] = text.split(' ');
      const [place, ...rest] = sessionItems(`s${index}`, `2026-03-0${day}T10:00:00.000Z`, { project });
      await ledger.append([{ ...place, observation: { ...place.observation, root } }, ...rest], SOURCE);
    }
    await ledger.refresh();
    await pruneLedger(ledger, { before: '2026-03-02T00:00:00.000Z' });
    await ledger.refresh();
    const found = await listLatestInEachRoot(ledger);
    expect(found.map(({ id, root }) => `${id} ${root}`)).toEqual(['s1 /x', 's3 /y', 's4 /x', 's6 /z']);
  });
});
