import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeSessionState } from '../../../src/base/session-state.js';
import { readSpoolBatches } from '../../../src/observe/sessions/spool/reader.js';
import { appendToSpool } from '../../../src/observe/sessions/spool/writer.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { CREDENTIALS, markersUnder, PERSONAL, PROJECT, releasedMachine } from '../../released/support.js';
import { approved, failuresOf, prepareCollector, receiver } from '../../server/jobs/support.js';
import { ask, DATABASES, emptyDatabase, needsPostgres } from '../../support/database.js';
import { fixture } from '../../support/fixture.js';
import { uuidOf } from '../../support/transcript.js';
import { event, query, SOURCE, withLedger } from './support.js';

const PRIVATE = { ...PERSONAL, ...CREDENTIALS };
const SLOW = 120_000;

function json({ run }, ...args) {
  const { stdout, stderr } = run([...args, '--json']);
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}

/** Returns the markers that occur in the data folder's files, in its compressed queues, or in any PostgreSQL row. */
async function markersIn({ data, database }, markers) {
  const contents = ['spool', 'outbox', 'rejected'].map((queue) => [...readSpoolBatches(join(data, queue))]);
  const tables = database ? await ask(database, "select tablename from pg_tables where schemaname = 'public'") : [];
  for (const { tablename } of tables) contents.push(await ask(database, `select * from ${tablename}`));
  const inFiles = markersUnder(data, markers);
  const text = JSON.stringify(contents);
  return Object.values(markers).filter((marker) => inFiles.includes(marker) || text.includes(marker));
}

/** Runs a removal, and checks that the log still extends a checkpoint from before it. */
function removeAndVerify(machine, ...args) {
  machine.write({ '../checkpoint': machine.run(['ledger', 'checkpoint']).stdout });
  const result = json(machine, 'ledger', ...args, '--yes');
  expect(json(machine, 'ledger', 'verify', '--checkpoint', '../checkpoint')).toMatchObject({ intact: true });
  return result;
}

function readEverythingAgain({ run }) {
  for (const command of [
    ['ledger', 'rebuild'],
    ['audit', '--all'],
  ])
    expect(run(command).status).toBeLessThan(2);
}

function releasedCollector() {
  const machine = releasedMachine();
  machine.env.BRIEFED_HOME = machine.collector;
  return { ...machine, data: machine.collector };
}

describe('the data of the last release', () => {
  test('erase --personal removes every private text, and keeps costs and verdicts', { timeout: SLOW }, async () => {
    const machine = releasedMachine();
    const results = () => ({
      files: json(machine, 'report', '--all').files,
      violations: json(machine, 'audit', '--all').violations.map(({ path, verdict }) => [path, verdict]),
    });
    const before = results();
    expect(before.files).not.toHaveLength(0);
    const planned = json(machine, 'ledger', 'erase', '--personal', '--dry-run');
    expect(await markersIn(machine, PRIVATE)).toEqual(Object.values(PRIVATE));
    const waiting = () => [...readSpoolBatches(join(machine.data, 'outbox'))].flatMap(({ items }) => items).length;
    const unsent = waiting();

    expect(removeAndVerify(machine, 'erase', '--personal')).toMatchObject({ texts: planned.texts, erased: true });
    expect(await markersIn(machine, PRIVATE)).toEqual([]);
    expect(waiting()).toBe(unsent);
    readEverythingAgain(machine);
    expect(await markersIn(machine, PRIVATE)).toEqual([]);
    expect(results()).toEqual(before);

    expect(machine.run(['ledger', 'export', '--all', '../bundle']).status).toBe(0);
    const trust = ['--key', json(machine, 'ledger', 'key').key, '--signers', join(machine.data, 'allowed_signers')];
    expect(json(machine, 'ledger', 'verify', '../bundle', ...trust).intact).toBe(true);
  });

  test('prune removes private text from manifests and from every folder', { timeout: SLOW }, async () => {
    const machine = releasedMachine();
    machine.run(['audit', '--all']);
    expect(removeAndVerify(machine, 'prune', '--before', new Date().toISOString()).sessions).toBe(3);
    expect(await markersIn(machine, PRIVATE)).toEqual([]);
    readEverythingAgain(machine);
    expect(await markersIn(machine, PRIVATE)).toEqual([]);
  });

  test.each([
    ['prune', '--before', '2020-01-01'],
    ['erase', '--personal'],
  ])('%s deletes the reports that the last release cached', { timeout: SLOW }, (...args) => {
    const machine = releasedMachine();
    const folder = join(machine.data, 'reports');
    mkdirSync(join(folder, 'kind'), { recursive: true });
    writeFileSync(join(folder, 'kind', 'report.answer'), Object.values(PERSONAL).join());
    json(machine, 'ledger', ...args, '--yes');
    expect(existsSync(folder)).toBe(false);
  });

  const targets = [['--personal'], ['--machine', 'laptop']];

  test.each(targets)('erase %s cleans a collector on SQLite', { timeout: SLOW }, async (...target) => {
    const collector = releasedCollector();
    expect(await markersIn(collector, PRIVATE)).not.toEqual([]);
    removeAndVerify(collector, 'erase', ...target);
    expect(await markersIn(collector, PRIVATE)).toEqual([]);
  });

  describe('on PostgreSQL', () => {
    needsPostgres();

    test.each(targets)('erase %s cleans a collector', { timeout: SLOW }, async (...target) => {
      const collector = releasedCollector();
      const database = await emptyDatabase();
      expect(collector.run(['ledger', 'move', database]).status).toBe(0);
      collector.env.BRIEFED_DATABASE = database;
      removeAndVerify(collector, 'erase', ...target);
      expect(await markersIn({ database, data: fixture().cwd }, PRIVATE)).toEqual([]);
      expect(existsSync(join(collector.data, 'ledger.db'))).toBe(false);
      expect(json(collector, 'ledger', 'erase', '--project', PROJECT, '--dry-run').dryRun).toBe(true);
    });
  });
});

describe('on a developer machine', () => {
  function developer() {
    const machine = approved({ 'CLAUDE.md': 'APPROVED-TEXT\n' });
    machine.record('a', (session) => session.launch({ 'CLAUDE.md': 'APPROVED-TEXT' }).lazy('a/CLAUDE.md', 'ONLY-IN-A'));
    machine.record('b', (session) => session.launch({ 'CLAUDE.md': 'APPROVED-TEXT' }).lazy('b/CLAUDE.md', 'ONLY-IN-B'));
    machine.run(['report']);
    return machine;
  }
  const MARKERS = ['APPROVED-TEXT', 'ONLY-IN-A', 'ONLY-IN-B'];

  test('erase --session removes what only that session has, from every folder', { timeout: SLOW }, async () => {
    const machine = developer();
    const { data } = machine;
    const session = uuidOf('a');
    for (const queue of ['spool', 'outbox', 'rejected'])
      appendToSpool(join(data, queue), [event(session, 'rule', undefined, 'ONLY-IN-A'), event('other', 'rule')]);
    writeSessionState({ data, session, owner: 'part2.user' }, { text: 'ONLY-IN-A' });
    writeSessionState({ data, session, owner: 'journal' }, { kind: 'gate', files: [{ path: '/repo/ONLY-IN-A.md' }] });

    const result = removeAndVerify(machine, 'erase', '--session', session.slice(0, 8));
    expect(result).toMatchObject({ sessions: 1, texts: 1, shared: 1 });
    readEverythingAgain(machine);
    expect(await markersIn(machine, MARKERS)).toEqual(['APPROVED-TEXT', 'ONLY-IN-B']);
    const [{ items }] = readSpoolBatches(join(data, 'outbox'));
    expect(items).toEqual([event('other', 'rule')]);
  });

  test('after erase --project, a text is not stored again until a new session loads it', {
    timeout: SLOW,
  }, async () => {
    const machine = developer();
    expect(removeAndVerify(machine, 'erase', '--project', '.').sessions).toBe(2);
    readEverythingAgain(machine);
    expect(await markersIn(machine, MARKERS)).toEqual([]);

    const start = new Date().toISOString();
    machine.record('c', (session) => session.launch({ 'CLAUDE.md': 'APPROVED-TEXT' }), { start });
    expect(json(machine, 'audit', '--session', uuidOf('c')).passed).toBe(true);
    expect(await markersIn(machine, MARKERS)).toEqual(['APPROVED-TEXT']);
    expect(json(machine, 'ledger', 'verify').intact).toBe(true);
  });

  test('nothing is removed by a dry run, without consent, or for bad input', { timeout: SLOW }, async () => {
    const machine = developer();
    const said = (...args) => {
      const { status, stdout, stderr } = machine.run(['ledger', ...args], { env: { COLUMNS: '200' } });
      return `${status} ${stdout}${stderr}`;
    };
    const before = ['--before', '2026-04-01'];
    expect(said('prune', ...before, '--dry-run')).toMatch(
      /^0 Would prune 2 sessions that ended before 2026-04-01T00:00:00.000Z.\n2 sessions did not pass the audit/,
    );
    expect(said('prune', ...before)).toMatch(/^2 .*Nothing was pruned.*--yes/);
    expect(said('prune', '--before', '9000-01-01', '--yes')).toMatch(/^2 .*is in the future/);
    expect(said('erase', '--project', '.', '--dry-run')).toMatch(/^0 Would erase 2 sessions/);
    expect(said('erase', '--project', '.')).toMatch(/^2 .*Nothing was erased.*--yes/);
    expect(said('erase', '--yes')).toMatch(/^2 .*exactly one/);
    expect(said('erase', '--personal', '--project', '.', '--yes')).toMatch(/^2 .*exactly one/);
    expect(said('erase', '--project', 'mistyped', '--yes')).toMatch(/^2 .*neither a folder nor a recorded project/);
    expect(said('erase', '--machine', 'nobody', '--yes')).toMatch(/^2 .*No token is named/);
    expect(json(machine, 'ledger', 'verify').checked.pruned).toBe(0);
    expect(await markersIn(machine, MARKERS)).toEqual(MARKERS);
    expect(readdirSync(join(machine.data, 'approved'))).not.toEqual([]);
  });
});

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('erasing a machine removes its diffs and queued records, and no others', { timeout: SLOW }, async () => {
    const config = { outputs: { diffs: true } };
    const a = approved();
    const b = approved();
    const { start, send, audit, machine } = await prepareCollector(database, { trusts: a, config });
    await start('--otlp', (await receiver(...Array(50).fill([503]))).url);
    for (const [name, dev] of Object.entries({ a, b })) {
      dev.record(name, (session) => session.launch({ 'CLAUDE.md': `EDIT-BY-${name}` }));
      await send(await dev.items(), name);
    }
    await audit();
    expect(removeAndVerify(machine, 'erase', '--machine', 'a').sessions).toBe(1);
    expect(failuresOf(await audit())).toEqual(['changed CLAUDE.md: b', 'pruned: a']);
    await send(await a.items(), 'a');
    await audit();
    expect(await markersIn(machine, ['EDIT-BY-a', 'EDIT-BY-b'])).toEqual(['EDIT-BY-b']);
  });

  test('an erasure accounts for a missing text only in earlier entries', { timeout: SLOW }, async () => {
    const machine = await withLedger({}, database);
    const loading = (name, at) => {
      const item = event('s', name, at, 'MY-OWN-TEXT');
      return { ...item, observation: { ...item.observation, scope: 'User' } };
    };
    await machine.ledger.append([loading('first')], SOURCE);
    expect(removeAndVerify(machine, 'erase', '--personal').texts).toBe(1);
    const { ledger } = machine;
    await ledger.append([loading('late')], SOURCE);
    expect(await query(ledger, 'select sha256 from texts')).toEqual([]);

    await ledger.append([loading('new', new Date().toISOString())], SOURCE);
    expect(json(machine, 'ledger', 'verify')).toMatchObject({ intact: true, checked: { texts: 1 } });
    await query(ledger, 'delete from texts');
    expect(json(machine, 'ledger', 'verify').fault).toMatchObject({
      kind: 'text-removed',
      sha256: sha256Of('MY-OWN-TEXT'),
    });
  });
});
