import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { replaceFile } from '../../src/base/disk.js';
import { openLedger } from '../../src/observe/ledger/ledger.js';
import { fixture } from '../support/fixture.js';

// Only Windows refuses to replace or remove an open file, so these tests matter in `npm run test:windows`.

const READER = `
  const { openSync, closeSync } = require('node:fs');
  const { workerData, parentPort } = require('node:worker_threads');
  const file = openSync(workerData, 'r');
  parentPort.postMessage('open');
  setTimeout(() => closeSync(file), 200);`;

test('a file is replaced although a reader has it open for a moment', async () => {
  const { path, cwd } = fixture({ 'state.json': 'old' });
  const reader = new Worker(READER, { eval: true, workerData: path('state.json') });
  await once(reader, 'message');
  replaceFile(path('state.json'), 'new');
  await once(reader, 'exit');
  expect(readFileSync(path('state.json'), 'utf8')).toBe('new');
  expect(readdirSync(cwd)).toEqual(['state.json']);
});

test('the files of a closed ledger can be moved', async () => {
  const { cwd, path } = fixture();
  const ledger = await openLedger({ data: path('before') });
  await ledger.checkpoint();
  await ledger.close();
  renameSync(path('before/ledger.db'), path('ledger.db'));
  rmSync(path('before'), { recursive: true });
  expect(readdirSync(cwd)).toEqual(['ledger.db']);
});

test('a ledger that cannot be opened can be moved aside', async () => {
  const { cwd, path } = fixture({ 'ledger.db': 'This is not a database. '.repeat(100) });
  await expect(openLedger({ data: cwd })).rejects.toThrow('The ledger is damaged');
  renameSync(path('ledger.db'), path('damaged.db'));
  expect(readdirSync(cwd)).toEqual(['damaged.db']);
});
