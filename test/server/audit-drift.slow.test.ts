import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { effectivePolicy } from '../../src/base/config/policy.js';
import { applyErasure, planErasure } from '../../src/observe/ledger/erase.js';
import { moveLedger } from '../../src/observe/ledger/move.js';
import { openPostgres } from '../../src/observe/ledger/postgres.js';
import { pruneLedger } from '../../src/observe/ledger/prune.js';
import { readRowCounts } from '../../src/observe/ledger/row-counts.js';
import { FULL_SPEED, insertAll } from '../../src/observe/ledger/store.js';
import { manifestItem } from '../../src/observe/sessions/manifest-item.js';
import { formatManifest } from '../../src/prove/approval/format.js';
import { auditBeforeRemoval } from '../../src/prove/audit/before-removal.js';
import { auditLedger } from '../../src/prove/audit/ledger.js';
import { readAuditTotals } from '../../src/server/api/audit.js';
import { summariseStoredAudits } from '../../src/server/api/audit-summary.js';
import { BackgroundAuditor } from '../../src/server/jobs/auditor.js';
import { opened, query, sessionItems, withLedger } from '../observe/ledger/support.js';
import { releasedMachine } from '../released/support.js';
import { DATABASES, emptyDatabase, needsPostgres } from '../support/database.js';

// Two collectors audit one ledger while sessions arrive, are pruned or erased, and are audited again. The Audit view
// must then give what `briefed audit` gives.

vi.stubGlobal('BRIEFED_BUILD', 'test');

const PROJECTS = ['example.com/one', 'example.com/two'];
const TIMES = ['01T10', '01T20', '02T09', '04T12'].map((time) => `2026-03-${time}:00:00.000Z`);
const FILTERS = [{}, { projects: [PROJECTS[0]] }, { since: TIMES[1] }, { machine: 'a' }];
const SESSIONS = 8;
/** An unsigned manifest counts only for its sender, so machine `a` gets violations and `b` gets gaps. */
const FROM_A = { via: 'batch', token: 'a#1' };

const session = fc.record({
  project: fc.constantFrom(PROJECTS[0], ...PROJECTS),
  at: fc.constantFrom(...TIMES),
  text: fc.constantFrom('Be brief.', 'Be long.'),
  machine: fc.constantFrom('a', 'b', 'a'),
  parent: fc.option(fc.nat(SESSIONS - 1), { freq: 2 }),
});
const disturbance = fc.constantFrom('manifest', 'prune', 'erase', 'policy', 'nothing');

function itemsOf(id, { project, at, text, parent }) {
  const items = sessionItems(id, at, { project, text });
  if (parent === null || `s${parent}` === id) return items;
  const copied = items.map(({ observation, ...item }) => ({
    ...item,
    observation: observation.kind === 'request' ? { ...observation, from: `s${parent}` } : observation,
  }));
  const own = [
    { kind: 'prompt', promptId: `own-${id}` },
    { ...items[3].observation, message: 'own' },
  ].map((line, n) => ({
    id: `${id}::own-${n}:1`,
    observation: { ...line, session: id, at, offset: 10 + n, uuid: `own-${n}`, extractor: 1 },
  }));
  return [...copied, ...own];
}

function manifestOf(project) {
  const text = formatManifest({ briefed: 1, scope: 'project', project, files: [] });
  return manifestItem({ scope: 'project', project, text }, [], '2026-02-01T00:00:00.000Z');
}

const trustWith = (outOfScope) => ({
  ...{ signers: '', revoked: '', retired: {}, signersPath: '' },
  policy: effectivePolicy(undefined, { unsigned: 'allow' }),
  outOfScope,
});

async function expectSameAsCommand(ledger, trust) {
  await ledger.refresh();
  for (const filter of FILTERS) {
    const { sections, ...stored } = await ledger.store.read((db) => summariseStoredAudits(db, filter, {}));
    const { sessions, judged, authorised, notJudged, violations, gaps } = await auditLedger(ledger, filter, trust);
    expect(stored).toMatchObject({ sessions, judged, authorised });
    expect([stored.notJudged, sections.violations.count, sections.gaps.count]).toEqual([
      notJudged,
      violations.length,
      gaps.filter(({ kind, fails }) => fails && kind !== 'no-evidence').length,
    ]);
  }
}

/** Returns the ledger after a random history, and its last trust. */
async function replay(database, seed) {
  const { ledger, data, database: url } = await withLedger({}, database);
  let trust = trustWith(undefined);
  const auditors = [ledger, await opened(data, url)].map(
    (each) => new BackgroundAuditor({ ledger: each, trust: () => trust }, { destinations: [] }),
  );
  const sessions = fc.sample(session, { seed, numRuns: SESSIONS });
  const disturbances = fc.sample(disturbance, { seed, numRuns: SESSIONS });
  await ledger.append([manifestOf(PROJECTS[0])], FROM_A);
  for (const [index, each] of sessions.entries()) {
    const id = `s${index}`;
    await ledger.store.write((db) => insertAll(db, 'owners', [{ session: id, name: each.machine }]));
    await ledger.append(itemsOf(id, each), { via: 'transcript' });
    await ledger.refresh();
    const audit = await auditBeforeRemoval(ledger, trust);
    await {
      manifest: () => ledger.append([manifestOf(PROJECTS[1])], FROM_A),
      prune: () => pruneLedger(ledger, { before: TIMES[1], audit, pace: FULL_SPEED }),
      erase: async () => applyErasure(ledger, await planErasure(ledger, { session: `s${index >> 1}` }), audit),
      policy: () => {
        trust = trustWith(trust.outOfScope ? undefined : [PROJECTS[1]]);
      },
      nothing() {},
    }[disturbances[index]]();
    for (let round = 0; round < 2; round++) await Promise.all(auditors.map((auditor) => auditor.run(FULL_SPEED)));
    expect((await readRowCounts(ledger.store.db)).stale_audits).toBe(0);
    await expectSameAsCommand(ledger, trust);
  }
  return { ledger, data, trust };
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test.each([1, 2, 3])('the stored totals equal those of the command through history %i', async (seed) => {
    const { ledger } = await replay(database, seed);
    const [{ forks, violations }] = await query(
      ledger,
      "select count(*) filter (where parent <> '') as forks, sum(violations) as violations from audits",
    );
    expect(Math.min(forks, violations)).toBeGreaterThan(0);
  });
});

describe('after a move to PostgreSQL', () => {
  needsPostgres();

  test('the totals and the length of the queue are the same', async () => {
    const { ledger, data, trust } = await replay(DATABASES[0], 4);
    await ledger.store.write((db) => insertAll(db, 'stale_audits', [{ session: 's0', mark: 0, rank: 1, since: '' }]));
    const url = await emptyDatabase();
    const target = await openPostgres(url);
    onTestFinished(() => target.close());
    await moveLedger(ledger, target);
    const moved = await opened(data, url);
    expect(await readRowCounts(moved.store.db)).toEqual({ stale_audits: 1 });
    await expectSameAsCommand(moved, trust);
  });
});

test('the audits that 853f18a stored are counted as soon as its ledger is opened', async () => {
  const ledger = await opened(releasedMachine().collector);
  const [plain] = await query(ledger, 'select sum(evidence) as sessions, sum(judged) as judged from audits');
  const totals = await readAuditTotals({ ledger, trust: () => trustWith(undefined) });
  expect(totals).toMatchObject({ ...plain, sessions: 2, outcome: 'failed', counts: { violations: 1 } });
  const [{ name }] = await query(ledger, 'select name from owners');
  const ofMachine = await ledger.store.read((db) => summariseStoredAudits(db, { machine: name }, {}));
  expect(ofMachine.sections.violations.items).toMatchObject([{ count: 1, latest: [{ machine: name }] }]);
});
