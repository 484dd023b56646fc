import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { postgresPrograms, startCluster } from '../test/support/cluster.mjs';
import { CLI, confirm, inform, report } from './measure.mjs';

const RUNS = 5;
const LONGEST_CATCH_UP_MS = 30 * 60_000;

/** Gives `work` a function that asks a new server. A collector needs `token`; a dashboard prints its own. */
async function withServer({ cwd, env, token }, work) {
  const server = spawn(process.execPath, [CLI, 'serve', '--port', '0'], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  try {
    const [line] = await Promise.race([once(createInterface({ input: server.stdout }), 'line'), exited]);
    const [, origin, secret = token] = /(http:\/\/[^/\s]+)(?:\/#token=(\S+))?/.exec(line) ?? [];
    if (!origin) throw new Error('briefed serve did not start.');
    return await work(async (path) => {
      const response = await fetch(origin + path, { headers: { authorization: `Bearer ${secret}` } });
      confirm(`the status of ${path}`, response.status, 200);
      return response.json();
    });
  } finally {
    server.kill();
    await exited;
  }
}

/** Gives the size of the log. */
async function auditCaughtUp(ask) {
  for (const end = Date.now() + LONGEST_CATCH_UP_MS; Date.now() < end; await sleep(2000)) {
    const { lag, size } = (await ask('/api/audit')).ledger;
    if (lag.entries + lag.sessions === 0) return size;
  }
  throw new Error('The audit did not catch up.');
}

async function bytesOf(url) {
  const client = new pg.Client(url);
  await client.connect();
  const { rows } = await client.query('select pg_database_size(current_database()) as bytes');
  await client.end();
  return Number(rows[0].bytes);
}

/** Each view's name and address, a figure of its answer, and what that must be. */
function viewsOf({ cwd, sessions, loads, projects, violations, sessionId }) {
  const project = `project=${encodeURIComponent(join(cwd, '.git'))}`;
  const [own, ownLoads] = [sessions / projects, loads / projects];
  const loadsIn = ({ costliest }) => costliest.items.reduce((sum, file) => sum + file.loads, 0);
  const judged = (audit) => `${audit.sessions} ${audit.sections.violations.count}`;
  return [
    ['about', '/api/about', (about) => about.projects.length, projects],
    ['History, all projects', '/api/history', (history) => history.sessions, sessions],
    ['History, one project', `/api/history?${project}`, loadsIn, ownLoads],
    ['Sessions, all projects', '/api/sessions', (list) => list.sessions.length, 50],
    ['Sessions, a late page', `/api/sessions?${project}&before=2025-09`, (list) => list.sessions.length, 50],
    ['Sessions, a search', `/api/sessions?id=${sessionId.slice(0, 13)}`, (list) => list.sessions[0].id, sessionId],
    ['one session', `/api/session?id=${sessionId}`, ({ lanes }) => lanes.count, 60],
    ['Audit, all projects', '/api/audit', judged, `${sessions} ${violations}`],
    ['Audit, one project', `/api/audit?${project}`, judged, `${own} ${violations / projects}`],
  ];
}

/** Each view has a server of its own, so that its first request finds nothing warm. The slowest request counts. */
async function timeViews(database, options, list) {
  for (const [name, path, figureOf, expected] of list)
    await withServer(options, async (ask) => {
      const times = [];
      for (let run = 0; run < RUNS; run++) {
        const start = performance.now();
        const answer = await ask(path);
        times.push(performance.now() - start);
        confirm(name, figureOf(answer), expected);
      }
      const remark = `first ${times[0].toFixed(0)} ms, fastest ${Math.min(...times).toFixed(0)} ms`;
      report(`${database}: ${name}`, Math.max(...times), 'ms', 1000, remark);
    });
}

/** The dashboard over a filled ledger, and then a collector over the same ledger in PostgreSQL. */
export async function views({ cwd, env }, filled) {
  if (!postgresPrograms()) throw new Error('The views are measured in PostgreSQL too, whose programs are missing.');
  const list = viewsOf({ cwd, ...filled });
  const context = ['Context', '/api/context', (answer) => JSON.stringify(answer).includes('area-59.md'), true];
  const start = performance.now();
  const entries = await withServer({ cwd, env }, auditCaughtUp);
  inform('SQLite: auditing sessions', (filled.sessions * 1000) / (performance.now() - start), 'a second');
  inform('SQLite: disk', statSync(join(env.BRIEFED_HOME, 'ledger.db')).size / entries, 'bytes an entry');
  await timeViews('SQLite', { cwd, env }, [context, ...list]);

  const cluster = await startCluster();
  try {
    const moved = { cwd, env: { ...env, BRIEFED_DATABASE: cluster.url } };
    const briefed = (...args) => execFileSync(process.execPath, [CLI, ...args], { ...moved, encoding: 'utf8' });
    briefed('ledger', 'move');
    const collector = { ...moved, token: briefed('token', 'create', 'bench', '--role', 'read').trim() };
    await withServer(collector, auditCaughtUp);
    inform('PostgreSQL: disk', (await bytesOf(cluster.url)) / entries, 'bytes an entry');
    await timeViews('PostgreSQL', collector, list);
  } finally {
    await cluster.remove();
  }
}
