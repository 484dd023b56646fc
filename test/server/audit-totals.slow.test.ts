import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compareText, groupBy, sumBy, unique } from '../../src/base/collections.js';
import { replaceAudits } from '../../src/observe/ledger/audit-tables.js';
import { rebuildAuditTotals } from '../../src/observe/ledger/audit-totals.js';
import { openLedger } from '../../src/observe/ledger/ledger.js';
import { readRowCounts } from '../../src/observe/ledger/row-counts.js';
import { insertAll } from '../../src/observe/ledger/store.js';
import { combineAudits, emptyFindings } from '../../src/prove/audit/combine.js';
import { summariseStoredAudits } from '../../src/server/api/audit-summary.js';
import { auditToRows, SECTION_PREFIXES } from '../../src/server/jobs/findings.js';
import { DATABASES } from '../support/database.js';
import { fixture } from '../support/fixture.js';

// Stores, replaces and deletes random audits. After each step the Audit view must equal `combineAudits`, which is how
// `briefed audit` adds up, and a plain sum of the stored rows.

const SESSIONS = ['s0', 's1', 's2', 's3', 's4', 's5'];
const MACHINE_OF = { s0: 'a', s1: 'a', s2: 'b', s3: 'b', s4: 'a' };
const PROJECTS = ['example.com/one', 'example.com/two'];
const TIMES = [
  '01T00:00:00.000',
  '01T12:00:00.000',
  '01T23:59:59.999',
  '02T00:00:00.000',
  '02T08:00:00.000',
  '05T10:00:00.000',
].map((time) => `2026-03-${time}Z`);
const WAIVER = { sha256: 'f'.repeat(64), reason: 'Reviewed.', signer: 'lead', at: TIMES[0] };

const load = fc.record({
  path: fc.nat(9).map((n) => `/work/app/rule-${n}.md`),
  sha256: fc.constantFrom('a', 'b', 'c'),
  reason: fc.constantFrom('session_start', 'session_start', 'nested_traversal'),
});
const part = fc.record({
  judged: fc.nat(30),
  authorised: fc.nat(9),
  exempt: fc.record({ user: fc.integer({ min: 1, max: 3 }) }, { requiredKeys: [] }),
  notJudged: fc.record({ user: fc.constantFrom(1, 2), launch: fc.constant(1) }, { requiredKeys: [] }),
  violations: fc.array(load, { maxLength: 16, size: 'max' }),
  waived: fc.array(load, { maxLength: 2 }),
  gaps: fc.subarray(['no-text', 'no-launch', 'approval-time-unknown']),
  loadsLeftOut: fc.constantFrom(0, 0, 0, 7),
});
const audit = fc.record({
  sessionId: fc.constantFrom(...SESSIONS),
  project: fc.constantFrom(PROJECTS[0], ...PROJECTS),
  ended: fc.constantFrom(...TIMES),
  isEvidence: fc.constantFrom(true, true, true, false),
  actions: fc.array(fc.constantFrom('warned', 'replaced'), { maxLength: 2 }),
  own: part,
  inherited: fc.option(fc.tuple(fc.constantFrom(undefined, ...SESSIONS), part), { freq: 2 }),
});
const step = fc.record({
  stored: fc.uniqueArray(audit, { selector: ({ sessionId }) => sessionId, maxLength: 4, size: 'max' }),
  deleted: fc.subarray(SESSIONS, { maxLength: 1 }),
  filters: fc.array(
    fc.record(
      {
        projects: fc.subarray(PROJECTS, { minLength: 1 }),
        since: fc.constantFrom(...TIMES, '2026-03-01T06:00:00.000Z', '2026-02-01T00:00:00.000Z'),
        machine: fc.constantFrom(undefined, undefined, 'a', 'b'),
      },
      { requiredKeys: [] },
    ),
    { minLength: 2, maxLength: 2 },
  ),
});

function sessionAudit({ sessionId, project, ended, isEvidence, actions, own, inherited }) {
  const findings = ({ violations, waived, gaps, loadsLeftOut, notJudged, ...counts }, whose) => {
    const loadOf = (each) => ({ ...each, verdict: 'changed', sessionId, at: ended, scope: 'Project', lineage: [] });
    return {
      ...emptyFindings(),
      ...counts,
      notJudged: loadsLeftOut ? { ...notJudged, 'out-of-scope': 1 } : notJudged,
      outOfScope: loadsLeftOut ? { [project]: { sessions: 1, loads: loadsLeftOut } } : {},
      violations: violations.map(loadOf),
      waived: waived.map((each) => ({ ...loadOf(each), waiver: WAIVER })),
      gaps: gaps.map((kind) => ({ kind, sessionId, message: whose, fails: kind !== 'approval-time-unknown' })),
    };
  };
  return {
    ...findings(own, 'own'),
    ...{ sessionId, project, started: ended, ended, isEvidence },
    gate: actions.map((action) => ({ sessionId, action, occasion: 'prompt', files: [], at: ended })),
    controls: { sessionId, controls: [], prompts: 1, ungated: 1 },
    inherited: inherited &&
      inherited[0] !== sessionId && { parent: inherited[0], ...findings(inherited[1], 'inherited') },
  };
}

const rowsOf = (each) => auditToRows(each, { project: each.project, root: '/work/app' });

/** Every page of a section, from the rows of the selected sessions alone. */
function plainPages(selected, prefix) {
  const parents = selected.filter(({ isEvidence }) => isEvidence).map(({ sessionId }) => sessionId);
  const rows = selected
    .flatMap((each) => rowsOf(each).findings)
    .filter(({ finding, parent }) => finding.startsWith(prefix) && !parents.includes(parent));
  const findings = [...groupBy(rows, ({ finding }) => finding)].map(([id, same]) => ({
    id,
    count: sumBy(same, ({ count }) => count),
    sessions: same.length,
    latest: same
      .map(({ ended }) => ended)
      .sort()
      .reverse()
      .slice(0, 5),
  }));
  const field = ({ id }, index) => id.split('.')[index];
  findings.sort(
    (a, b) => compareText(field(a, 2), field(b, 2)) || compareText(b.latest[0], a.latest[0]) || compareText(b.id, a.id),
  );
  const pages = Math.ceil(findings.length / 20);
  return Array.from({ length: pages || 1 }, (_, index) => ({
    count: sumBy(findings, ({ count }) => count),
    subjects: unique(findings.map((each) => field(each, 1))).length,
    page: index + 1,
    pages,
    items: [...groupBy(findings.slice(index * 20, index * 20 + 20), (each) => field(each, 1)).values()].flat(),
  }));
}

/** Returns the number of pages of violations. */
async function expectView(store, audits, filter) {
  const { projects = PROJECTS, since = '', machine } = filter;
  const selected = audits.filter(
    (each) =>
      projects.includes(each.project) && each.ended >= since && (!machine || MACHINE_OF[each.sessionId] === machine),
  );
  const view = (page) => store.read((db) => summariseStoredAudits(db, filter, { violations: page }));
  const { sections, ...totals } = await view(1);
  const combined = combineAudits(selected);
  expect(totals).toEqual({
    sessions: combined.sessions,
    judged: combined.judged,
    authorised: combined.authorised,
    exempt: combined.exempt.user ?? 0,
    notJudged: combined.notJudged,
    outOfScope: {
      sessions: sumBy(Object.values(combined.outOfScope), ({ sessions }) => sessions),
      loads: sumBy(Object.values(combined.outOfScope), ({ loads }) => loads),
    },
    unread: [],
  });
  for (const name of ['violations', 'waived', 'gate']) expect(sections[name].count).toBe(combined[name].length);
  expect(sections.gaps.count).toBe(combined.gaps.filter(({ kind, fails }) => fails && kind !== 'no-evidence').length);
  for (const [name, prefix] of Object.entries(SECTION_PREFIXES))
    for (const expected of plainPages(selected, prefix).slice(0, name === 'violations' ? undefined : 1)) {
      const { items, ...counts } = expected.page === 1 ? sections[name] : (await view(expected.page)).sections[name];
      const listed = items.map(({ id, count, sessions, latest }) => ({
        id,
        count,
        sessions,
        latest: latest.map(({ ended }) => ended),
      }));
      expect({ ...counts, items: listed }).toEqual(expected);
    }
  return sections.violations.pages;
}

async function totalsTables(db) {
  const tables = [];
  for (const table of ['audit_totals', 'finding_totals', 'finding_days'])
    tables.push((await db.selectFrom(table).selectAll().execute()).map((row) => JSON.stringify(row)).sort());
  return tables;
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();
  const emptyStore = async () => {
    const ledger = await openLedger(await database.create(fixture({})));
    onTestFinished(() => ledger.close());
    return ledger.store;
  };

  test('the running totals equal the plain sum after any changes, for any filter', async () => {
    const store = await emptyStore();
    const owners = Object.entries(MACHINE_OF).map(([session, name]) => ({ session, name }));
    await store.write((db) => insertAll(db, 'owners', owners));
    let mostPages = 0;
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 4 }), async (steps) => {
      await store.write((db) => replaceAudits(db, SESSIONS, []));
      expect(await totalsTables(store.db)).toEqual([[], [], []]);
      const current = new Map();
      for (const { stored, deleted, filters } of steps) {
        const audits = stored.map(sessionAudit);
        const ids = unique(['-', ...deleted, ...audits.map(({ sessionId }) => sessionId)]);
        await store.write((db) => replaceAudits(db, ids, audits.map(rowsOf)));
        for (const id of deleted) current.delete(id);
        for (const each of audits) current.set(each.sessionId, each);
        for (const filter of filters)
          mostPages = Math.max(mostPages, await expectView(store, [...current.values()], filter));
      }
      const kept = await totalsTables(store.db);
      await store.write(rebuildAuditTotals);
      expect(await totalsTables(store.db)).toEqual(kept);
    });
    await fc.assert(property, { seed: 17, numRuns: database.name === 'SQLite' ? 25 : 6, endOnFailure: true });
    expect(mostPages).toBeGreaterThan(1);
  }, 240_000);

  test('the queues are counted through inserts, conflicts, updates, deletions and a rollback', async () => {
    const store = await emptyStore();
    const stale = (session) => ({ session, mark: 0, rank: 0, since: TIMES[0] });
    const record = (id) => ({ session: 's0', output: 'otlp', id, state: 'waiting', due: TIMES[0], attempts: 0 });
    await store.write(async (db) => {
      await insertAll(db, 'stale_audits', SESSIONS.map(stale));
      const again = db.insertInto('stale_audits').values([stale('s0'), stale('new')]);
      await again.onConflict((conflict) => conflict.column('session').doUpdateSet({ mark: 1 })).execute();
      await again.onConflict((conflict) => conflict.doNothing()).execute();
      await db.deleteFrom('stale_audits').where('session', 'in', ['s1', 's2']).execute();
      await store.insert(db, [{ table: 'outputs', rows: ['1', '2', '3', '4'].map(record) }]);
      await db.updateTable('outputs').set({ state: 'refused' }).where('id', '<', '3').execute();
      await db.deleteFrom('outputs').where('id', '=', '1').execute();
    });
    const undone = store.write(async (db) => {
      await db.deleteFrom('stale_audits').execute();
      throw new Error('undone');
    });
    await expect(undone).rejects.toThrow('undone');
    expect(await readRowCounts(store.db)).toEqual({
      stale_audits: 5,
      'outputs otlp waiting': 2,
      'outputs otlp refused': 1,
    });
  });
});
