import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseUtcTime } from '../../../src/cli/input.js';
import { consistencyProof, inclusionProof, rootAt } from '../../../src/observe/ledger/proofs.js';
import { appendToSpool } from '../../../src/observe/sessions/spool/writer.js';
import { PACKAGE } from '../../support/fixture.js';
import { GOPATH, needsSumdb } from '../../support/needs.js';
import { event, machine, opened, query, SOURCE, withLedger } from './support.js';

function recorded() {
  const made = machine();
  appendToSpool(made.spool, [event('old', 'a', '2025-01-01T00:00:00.000Z'), event('new', 'b')]);
  const ledger = (...args) => {
    const { status, stdout, stderr } = made.run(['ledger', ...args], { env: { COLUMNS: '120' } });
    return [status, (stdout + stderr).replaceAll(made.data, 'DATA').replaceAll('\\', '/')];
  };
  return { ...made, ledger, note: ledger('checkpoint')[1] };
}

function replaceIn(path, text, bytes) {
  const content = readFileSync(path);
  content.set(bytes, content.indexOf(text));
  writeFileSync(path, content);
}

test('a ledger that was pruned and rebuilt still extends an earlier checkpoint', () => {
  const { ledger, note, write, spool, data } = recorded();
  write({ 'kept.txt': `\uFEFF${note.replaceAll('\n', '\r\n')}\r\n` });
  expect(ledger('prune', '--before', '2026-01-01', '--yes')).toEqual([
    0,
    expect.stringMatching(
      /^Pruned 1 session that ended before 2026-01-01T00:00:00.000Z: 1 entry and 1 text.\n1 session did not pass the audit/,
    ),
  ]);
  expect(ledger('rebuild')[0]).toBe(0);
  appendToSpool(spool, [event('new', 'waiting')]);
  expect(ledger('verify', '--checkpoint', 'kept.txt')).toEqual([
    0,
    'The ledger is intact: 3 entries (1 pruned), 1 text and 1 kept checkpoint.\nIt extends the given checkpoint of 2 entries.\n',
  ]);
  if (process.platform !== 'win32')
    expect(['', 'ledger.key', 'ledger.db'].map((name) => statSync(join(data, name)).mode & 0o777)).toEqual([
      0o700, 0o600, 0o600,
    ]);
}, 30_000);

test.each([[0x58], [0xff], [0]])(
  'the byte %i written into the file fails verify, and stops a rebuild',
  (byte) => {
    const { ledger, data } = recorded();
    replaceIn(join(data, 'ledger.db'), '{"id":"new:event:b"', [byte]);
    expect(ledger('verify')).toEqual([1, 'The ledger is not intact. Entry 1 was altered.\n']);
    expect(JSON.parse(ledger('verify', '--json')[1])).toMatchObject({ schema: 1, intact: false, fault: { entry: 1 } });
    expect(ledger('rebuild')).toEqual([
      2,
      expect.stringMatching(/^briefed: The ledger is damaged: entry 1 cannot be read/),
    ]);
  },
  30_000,
);

const file = (name, change) => (data) => change(join(data, name));

test.each([
  [file('ledger.key', rmSync), "The ledger's key, DATA/ledger.key, is missing."],
  [file('ledger.key', (path) => replaceIn(path, 'briefed/', [0x58])), "The ledger's key, DATA/ledger.key, is damaged."],
  [file('ledger.db', rmSync), 'DATA/ledger.db is missing or empty'],
  [
    file('ledger.db', (path) => writeFileSync(path, 'x'.repeat(5000))),
    'The ledger is damaged: DATA/ledger.db cannot be read',
  ],
  [
    file('ledger.db', (path) => writeFileSync(path, readFileSync(path).fill(7, 32_768))),
    'The ledger is damaged: DATA/ledger.db cannot be read',
  ],
  [
    async (data) => query(await opened(data), "update meta set value = '99' where name = 'schema'"),
    'The ledger was written by a newer briefed',
  ],
])('a ledger that cannot be used is an error (%#)', async (damage, message) => {
  const { ledger, data } = recorded();
  await damage(data);
  expect(ledger('verify')).toEqual([2, expect.stringContaining(`briefed: ${message}`)]);
});

test('a checkpoint file that is invalid or missing is an error', () => {
  const { ledger, note, write } = recorded();
  write({ 'cut.txt': note.split('\n\n')[0] });
  expect(ledger('verify', '--checkpoint', 'cut.txt')).toEqual([
    2,
    expect.stringContaining('cut.txt is not a checkpoint'),
  ]);
  expect(ledger('verify', '--checkpoint', 'none')).toEqual([
    2,
    'briefed: The checkpoint none cannot be read (ENOENT).\n',
  ]);
});

test('a cutoff date is parsed exactly or rejected', () => {
  expect(['2026-03-14', ' 2026-03-14 09:30', '2026-03-14t09:30:15+01:00'].map(parseUtcTime)).toEqual([
    '2026-03-14T00:00:00.000Z',
    '2026-03-14T09:30:00.000Z',
    '2026-03-14T08:30:15.000Z',
  ]);
  for (const written of [
    '',
    '30',
    '2026-02-31',
    '2026-13-01',
    '03/04/2026',
    '2026-03-14T25:00',
    '9999-12-31T23:00-05:00',
  ])
    expect(() => parseUtcTime(written), written).toThrow('Invalid date');
});

describe("Go's sumdb", () => {
  needsSumdb();

  test('accepts the keys, the checkpoint and the proofs, and signs the same note', async () => {
    const { ledger, run, data, env, top } = await withLedger();
    await ledger.append(
      [...'abcdefghijk'].map((name) => event('s', name)),
      SOURCE,
    );
    const { db } = ledger.store;
    const base64 = (hex) => Buffer.from(hex, 'hex').toString('base64');
    const note = run(['ledger', 'checkpoint']).stdout;
    const log = {
      note,
      root: note.split('\n')[2],
      index: 5,
      size: 11,
      oldSize: 6,
      oldRoot: base64(await rootAt(db, 6)),
      verifier: run(['ledger', 'key']).stdout.trim(),
      signer: readFileSync(join(data, 'ledger.key'), 'utf8').trim(),
      leaf: (await query(ledger, 'select leaf from entries where idx = 5'))[0].leaf,
      inclusion: (await inclusionProof(db, 5, 11)).map(base64),
      consistency: (await consistencyProof(db, 6, 11)).map(base64),
    };
    const signed = execFileSync('go', ['run', join(PACKAGE, 'test', 'observe', 'ledger', 'check-with-sumdb.go')], {
      input: JSON.stringify(log),
      encoding: 'utf8',
      env: { ...env, GOPATH, GO111MODULE: 'off', GOCACHE: join(top, 'go'), CGO_ENABLED: '0' },
    });
    expect(signed).toBe(note);
  }, 180_000);
});
