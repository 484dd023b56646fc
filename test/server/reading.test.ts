import { expect, test } from 'vitest';
import { BriefedError } from '../../src/base/errors.js';
import { readReadingStatus, trackReading } from '../../src/server/api/reading.js';
import { fixture } from '../support/fixture.js';
import { item, withLedger } from './collector/support.js';

const PROGRESS = { task: 'Reading transcripts', done: 1, total: 2 };
const fail = () => Promise.reject(new BriefedError('file-access', '/home/me/spool is not accessible.'));

test('a local dashboard reports the progress of its first read only, and a failure until it works again', async () => {
  const server = { local: {} };
  const seen = [];
  const read = async (onProgress) => {
    onProgress(PROGRESS);
    seen.push((await readReadingStatus(server)).reading);
  };
  expect((await readReadingStatus(server)).reading).toMatchObject({ total: 0 });
  await trackReading(server, read);
  await expect(trackReading(server, fail)).rejects.toThrow();
  expect(await readReadingStatus(server)).toEqual({ ingestProblem: '/home/me/spool is not accessible.' });
  await trackReading(server, read);
  expect([seen, await readReadingStatus(server)]).toEqual([[PROGRESS, undefined], {}]);
});

test('a collector reports a large backlog until its round ends, and names no file to its readers', () =>
  withLedger(fixture(), async (ledger) => {
    const server = { ledger };
    const receive = (from, count) =>
      ledger.append(
        Array.from({ length: count }, (_, n) => item(`s${from + n}`, 'stop')),
        { via: 'spool' },
      );
    await receive(0, 49);
    await trackReading(server, async () => {
      expect(await readReadingStatus(server)).toEqual({});
      await receive(49, 1);
      expect((await readReadingStatus(server)).reading).toMatchObject({ total: 50 });
      await ledger.refresh();
      expect((await readReadingStatus(server)).reading).toBeDefined();
    });
    await expect(trackReading(server, fail)).rejects.toThrow();
    expect(await readReadingStatus(server)).toEqual({ ingestProblem: "The server's log says why." });
  }));
