import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { diskSpelling } from '../../base/disk-spelling.js';
import { defaultDataDir, type Env } from '../../base/folders.js';
import { hookArgument, readHookInput } from '../../base/hook-argument.js';
import { DOCTOR_SESSION_PREFIX, SEND_FLAG } from '../../base/hook-entry.js';
import type { SessionStateKey } from '../../base/session-state.js';
import { isExperimentRun } from '../experiment/run-marker.js';
import { type HookPayload, nonEmptyString } from './hook-event.js';
import { localDisk } from './privacy/disk.js';
import { redactItem } from './privacy/redact.js';
import { appendToSpool, type SpoolItem } from './spool/writer.js';

/** One run of a hook, or one message to the mod's helper. Its folders come from `briefed init`'s arguments, as a repository can set variables. */
export interface HookCall {
  payload: HookPayload;
  session: string;
  /** Undefined for the main agent. */
  agent: string | undefined;
  /** The main agent's transcript, even in a subagent. Empty if the payload names none. */
  transcriptPath: string;
  /** When the hook's process started, or the mod got the event. This orders events better than any later time would. */
  at: Date;
  /** Which hook entry is running: `user`, `project` or `managed`. */
  via: string;
  /** Whether records also go to a collector. Its address is never an argument, as a repository can write arguments. */
  sends: boolean;
  /** Claude Code's environment variables, as far as they are known. */
  env: Env;
  home: string;
  data: string;
}

/**
 * A managed hook starts with an empty environment and serves every user. The transcript's path shows where Claude Code
 * keeps its configuration, which is usually in the home folder.
 */
function managedHomeAndEnv({ transcript_path }: HookPayload): { home: string; env: Env } {
  const config = dirname(dirname(dirname(String(transcript_path))));
  const folder = dirname(config);
  const accountHome = (): string => process.getBuiltinModule('node:os').userInfo().homedir;
  // CLAUDE_CONFIG_DIR can name a repository's `.claude`, and that repository's files must not count as the user's.
  const isRepository = (): boolean =>
    existsSync(join(folder, '.git')) && realpathSync.native(folder) !== realpathSync.native(accountHome());
  if (basename(config) === '.claude' && !isRepository()) return { home: folder, env: {} };
  return { home: accountHome(), env: { CLAUDE_CONFIG_DIR: config } };
}

export function readHookCall(): HookCall {
  const at = new Date(Date.now() - process.uptime() * 1000);
  return toHookCall(JSON.parse(readHookInput()), at, process.env);
}

/** @param variables Claude Code's environment variables, which the mod's helper does not inherit. */
export function toHookCall(payload: HookPayload, at: Date, variables: Env): HookCall {
  const via = hookArgument('via') ?? 'user';
  // A committed entry serves many users, so it names no folders. A project cannot set these variables.
  const own = { home: process.platform === 'win32' ? variables.USERPROFILE : variables.HOME, env: variables };
  const { home: defaultHome, env } = via === 'managed' ? managedHomeAndEnv(payload) : own;
  const home = hookArgument('home') ?? defaultHome;
  if (!home) throw new Error('The home folder is unknown. Set HOME, or run briefed init again.');
  const session = String(payload.session_id);
  const agent = nonEmptyString(payload.agent_id);
  const transcriptPath = nonEmptyString(payload.transcript_path) ?? '';
  const sends = process.argv.includes(SEND_FLAG) && !session.startsWith(DOCTOR_SESSION_PREFIX);
  const data = hookArgument('data') ?? defaultDataDir(home, env);
  return { payload, session, agent, transcriptPath, at, via, sends, home: diskSpelling(home), env, data };
}

/** Where this hook entry stores the state called `name` for the agent that the event is about. */
export function agentStateKey({ data, session, agent, via }: HookCall, name: string): SessionStateKey {
  return { data, session, agent, owner: `${name}.${via}` };
}

/** Queues observations for this machine's ledger, and for the collector if the hook was installed with one. */
export function spoolItems(call: HookCall, unredacted: SpoolItem[]): void {
  if (isExperimentRun(call, hookArgument('cwd') ?? nonEmptyString(process.env.CLAUDE_PROJECT_DIR))) return;
  const { data, sends } = call;
  const items = unredacted.map((item) => redactItem(item, localDisk.readFile));
  try {
    if (sends) appendToSpool(join(data, 'outbox'), items);
  } finally {
    appendToSpool(join(data, 'spool'), items);
  }
}

/** Names the state that tracks what a hook has spooled. A hook that starts sending to a collector starts afresh. */
export function spoolStateName({ sends }: HookCall, name: string): string {
  return sends ? `${name}-sent` : name;
}

/** The payload's `cwd` is the second choice, because it changes with the shell's `cd`. */
export function projectFolderFromEnv({ payload }: HookCall): string | undefined {
  return nonEmptyString(process.env.CLAUDE_PROJECT_DIR) ?? nonEmptyString(payload.cwd);
}

/** Only this variable tells a hook which version of Claude Code runs it. */
export function claudeCodeVersionFromEnv(): string | undefined {
  return /^claude-code_(\d+-\d+-\d+)/.exec(process.env.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.');
}

/** Blocks the process, which is harmless because a hook does one thing and exits. */
export function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.max(ms, 0));
}
