import { join } from 'node:path';
import { postgresPrograms, startCluster } from '../test/support/cluster.mjs';
import { confirm, inform, median, report } from './measure.mjs';
import { bundleInternals, observedProject, projectNames } from './observe-history.mjs';

const LOADS = Number(process.env.BRIEFED_BENCH_LOADS ?? 1_000_000);
const LOADS_PER_SESSION = 100;
const SESSIONS_PER_DAY = 25;
const VIOLATIONS = 12;
const PROJECTS = 10;
const RUNS = 51;
const DAY = 86_400_000;
const END = Date.parse('2026-01-01T00:00:00Z');

const SOURCES = `
  export { sql } from 'kysely';
  export { openLedger } from './src/observe/ledger/ledger.ts';
  export { replaceAudits } from './src/observe/ledger/audit-tables.ts';
  export { emptyFindings } from './src/prove/audit/combine.ts';
  export { auditToRows } from './src/server/jobs/findings.ts';
  export { readAuditTotals, readStoredAudit } from './src/server/api/audit.ts';`;

/** Ten violations recur in the project, one is a new text of CLAUDE.md with a diff, and one is a new file. */
function auditOf({ emptyFindings }, { id: sessionId, project, root, ended }) {
  const load = (name, more) => ({
    ...{ verdict: 'unlisted', path: join(root, name), sessionId, at: ended },
    ...{ scope: 'Project', reason: 'session_start', lineage: [], ...more },
  });
  const violations = [
    ...Array.from({ length: VIOLATIONS - 2 }, (_, n) => load(`.claude/rules/always-${n}.md`)),
    load('CLAUDE.md', { verdict: 'changed', sha256: sessionId, diff: `@@ -1 +1 @@\n-Use tabs.\n+${sessionId}` }),
    load(`.claude/rules/${sessionId}.md`),
  ];
  return {
    ...{ ...emptyFindings(), sessionId, project, started: ended, ended, isEvidence: true, violations },
    ...{ judged: LOADS_PER_SESSION, authorised: LOADS_PER_SESSION - VIOLATIONS },
    gate: [{ sessionId, action: 'warned', occasion: 'prompt', at: ended, files: [] }],
    controls: { sessionId, controls: [], prompts: 10, ungated: 10 },
  };
}

/** Stores what the background jobs would. Every session also waits for a second audit, and has a refused export. */
async function fill(internals, { store }, cwd, count) {
  const projects = projectNames(cwd, PROJECTS);
  for (let first = 0; first < count; first += 100) {
    const sessions = Array.from({ length: Math.min(100, count - first) }, (_, n) => {
      const age = count - first - n;
      const ended = new Date(END - (age * DAY) / SESSIONS_PER_DAY).toISOString();
      return {
        ...{ id: `session-${age}`, project: projects[age % PROJECTS], root: cwd, cwd, started: ended, ended },
        ...{ requests: 20, prompts: 10, loads: LOADS_PER_SESSION, compactions: 0, gaps: 0, used: 1, pruned: 0 },
        summary: ' '.repeat(2000),
      };
    });
    const rows = (table, rowOf) => ({
      table,
      rows: sessions.map(({ id, ended }, n) => ({ session: id, ...rowOf(ended, n) })),
    });
    await store.write(async (db) => {
      await store.insert(db, [
        { table: 'sessions', rows: sessions },
        rows('owners', (_, n) => ({ name: `machine-${n % 20}` })),
        rows('stale_audits', (since) => ({ mark: 0, rank: 1, since })),
        rows('outputs', (due) => ({ output: 'otlp', id: 'record', state: 'refused', due, attempts: 1 })),
      ]);
      const audits = sessions.map((session) => internals.auditToRows(auditOf(internals, session), session));
      await internals.replaceAudits(
        db,
        sessions.map(({ id }) => id),
        audits,
      );
    });
    // The driver frees memory only between turns of the event loop.
    await new Promise(setImmediate);
  }
}

/** Each request's name, its function, and the number of sessions that it selects from a ledger of `count`. */
function requestsOf({ readStoredAudit, readAuditTotals }, cwd, isEmbedded) {
  const [own, project] = projectNames(cwd, PROJECTS);
  const since = new Date(END - 3.2 * DAY).toISOString();
  const recent = 3.2 * SESSIONS_PER_DAY;
  const view = (query, local) => async (server) => {
    const audit = await readStoredAudit({ ...server, local }, { silent: 7, ...query });
    confirm('violations', audit.sections.violations.count, audit.sessions * VIOLATIONS);
    return audit;
  };
  return [
    ['all projects', view({}), (count) => count],
    ['one project', view({ project }), (count) => count / PROJECTS],
    ['a period', view({ since }), () => recent],
    ['one project in a period', view({ project, since }), () => recent / PROJECTS],
    ['totals for metrics', readAuditTotals, (count) => count],
    ...(isEmbedded ? [['a local dashboard', view({ project: own }, { cwd }), (count) => count / PROJECTS]] : []),
  ];
}

async function compare(name, internals, cwd, places) {
  const ledgers = [];
  try {
    for (const [index, place] of places.entries()) {
      const count = LOADS / LOADS_PER_SESSION / (index === 0 ? 10 : 1);
      const server = { ledger: await internals.openLedger(place), trust: () => ({}) };
      ledgers.push({ server, count });
      const start = performance.now();
      await fill(internals, server.ledger, cwd, count);
      // Autovacuum would have done this during a real history.
      if (place.database) await internals.sql`vacuum analyze`.execute(server.ledger.store.db);
      if (index > 0) inform(`${name}: storing audits`, (count * 1000) / (performance.now() - start), 'a second');
    }
    for (const [request, ask, sessionsOf] of requestsOf(internals, cwd, !places[0].database)) {
      const times = [[], []];
      for (let run = 0; run < RUNS; run++)
        for (const [index, { server, count }] of ledgers.entries()) {
          const start = performance.now();
          const { sessions } = await ask(server);
          times[index].push(performance.now() - start);
          confirm(`sessions in ${request}`, sessions, sessionsOf(count));
        }
      const [small, large] = times.map(median);
      const remark = `${small.toFixed(1)} ms, then ${large.toFixed(1)} ms`;
      report(`${name}: ${request}`, large / small, `x ${(LOADS / 10).toLocaleString('en')}`, 1.5, remark);
    }
  } finally {
    for (const { server } of ledgers) await server.ledger.close();
  }
}

/** The Audit view over a history, and over one that is ten times as long. */
export async function auditView(scratch) {
  if (!postgresPrograms()) throw new Error('The view is measured in PostgreSQL too, whose programs are missing.');
  const internals = await import(await bundleInternals(scratch, SOURCES));
  const cwd = observedProject(join(scratch, 'project'));
  const sizes = ['short', 'long'];
  await compare(
    'SQLite',
    internals,
    cwd,
    sizes.map((size) => ({ data: join(scratch, size) })),
  );
  const clusters = [];
  try {
    for (const _ of sizes) clusters.push(await startCluster());
    const places = clusters.map(({ url }, index) => ({ data: join(scratch, `key-${index}`), database: url }));
    await compare('PostgreSQL', internals, cwd, places);
  } finally {
    for (const cluster of clusters) await cluster.remove();
  }
}
