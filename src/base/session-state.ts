import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath, replaceFile } from './disk.js';
import { orUndefined } from './or-undefined.js';

// The state that a hook stores between calls, for one agent of one session. It can be rebuilt from the transcript.

export interface SessionStateKey {
  data: string;
  session: string;
  agent?: string;
  /** The name of the hook that owns the state. */
  owner: string;
}

const DAY_MS = 86_400_000;
/** Longer than Claude Code keeps transcripts by default. */
const RETENTION_DAYS = 45;

function toFileName(id: string): string {
  return encodeURIComponent(id.toWellFormed()).replace(/[.*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
}

export function sessionStatePath({ data, session, agent, owner }: SessionStateKey): string {
  return join(data, 'state', toFileName(session), `${owner}${agent ? `-${toFileName(agent)}` : ''}.json`);
}

export function readSessionState<T>(key: SessionStateKey): T | undefined {
  return orUndefined(() => JSON.parse(readFileSync(sessionStatePath(key), 'utf8')));
}

export function writeSessionState(key: SessionStateKey, value: unknown): void {
  const path = sessionStatePath(key);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  replaceFile(path, JSON.stringify(value), 0o600, { flush: false });
}

export function removeIdleSessionStates(data: string): void {
  const folder = join(data, 'state');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const { mtimeMs = Date.now() } = statSync(join(folder, name), { throwIfNoEntry: false }) ?? {};
    if (Date.now() - mtimeMs > RETENTION_DAYS * DAY_MS)
      removePath(join(folder, name), { recursive: true, force: true });
  }
}
