import { readFileSync } from 'node:fs';
import { defaultDataDir } from '../config/places.js';
import type { Payload } from '../witness/event.js';

/** One run of a hook. Its places come from the arguments that `briefed init` wrote, as a repository can set variables. */
export interface HookCall {
  payload: Payload;
  /** When the process started, which keeps events in the client's order better than any later moment. */
  at: Date;
  /** Which entry this is: `user`, `project` or `managed`. */
  via: string;
  home: string;
  data: string;
}

export function argument(name: string): string | undefined {
  const index = process.argv.indexOf(`--${name}`, 2);
  return index < 0 ? undefined : process.argv[index + 1];
}

export function hookCall(): HookCall {
  const at = new Date(Date.now() - process.uptime() * 1000);
  // A committed entry serves many users, so it names no places. The client lets no project set these variables.
  const home = argument('home') ?? (process.platform === 'win32' ? process.env.USERPROFILE : process.env.HOME);
  if (!home) throw new Error('There is no home folder.');
  return {
    payload: JSON.parse(readFileSync(0, 'utf8')),
    at,
    via: argument('via') ?? 'user',
    home,
    data: argument('data') ?? defaultDataDir(home, process.env),
  };
}

/** The client's version, which only this variable tells. */
export function clientVersion(): string | undefined {
  return /^claude-code_(\d+-\d+-\d+)/.exec(process.env.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.');
}

/** A hook does one thing and then exits, so it has nothing else to do meanwhile. */
export function sleep(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.max(ms, 0));
}
