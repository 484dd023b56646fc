// Starts a private PostgreSQL cluster in a temporary folder. By default it listens only on a socket in that folder.
import { execFile, execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const DEBIAN = '/usr/lib/postgresql';

/** The folder of PostgreSQL's programs, if there is one. */
export function postgresPrograms() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [...versions.map((version) => join(DEBIAN, version, 'bin')), ...process.env.PATH.split(delimiter)];
  return folders.find((folder) => ['initdb', 'postgres'].every((name) => existsSync(join(folder, name))));
}

/** PostgreSQL refuses to run as root. */
export function unprivileged() {
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
}

/** `url` points to the database `postgres`. `stop` simulates a crash unless it is given pg_ctl's mode `fast`. */
export async function startCluster(settings = {}) {
  const top = mkdtempSync(join(tmpdir(), 'briefed-pg-'));
  const user = unprivileged();
  if (user) chownSync(top, user.uid, user.gid);
  const options = { ...user, cwd: top, env: { PATH: process.env.PATH, PGDATA: join(top, 'data'), LC_ALL: 'C' } };
  const run = (program, ...args) => promisify(execFile)(join(postgresPrograms(), program), args, options);
  const all = { listen_addresses: '', unix_socket_directories: top, shared_buffers: '128MB', ...settings };
  const flags = Object.entries(all).map(([name, value]) => `-c ${name}='${value}'`);
  const start = () => run('pg_ctl', 'start', '--wait', '--log', join(top, 'log'), '-o', flags.join(' '));
  const stop = (mode = 'immediate') => run('pg_ctl', 'stop', '--wait', '--mode', mode);
  const remove = async () => {
    if (existsSync(join(top, 'data', 'postmaster.pid'))) await stop();
    rmSync(top, { recursive: true, force: true });
  };
  try {
    await run('initdb', '--username=briefed', '--auth=trust', '--encoding=UTF8', '--no-sync');
    await start();
  } catch (error) {
    await remove();
    throw error;
  }
  return { url: `postgres://briefed@localhost/postgres?host=${encodeURIComponent(top)}`, top, start, stop, remove };
}
