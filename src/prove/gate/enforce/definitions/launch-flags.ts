import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { orUndefined } from '../../../../base/or-undefined.js';

// No event tells a mod how Claude Code was started, so this asks the operating system.

export interface LaunchFlags {
  pluginDirs: string[];
  addDirs: string[];
  appendedPrompt?: string;
  hasAgents: boolean;
  /** True if a flag may supply hooks or MCP servers that no file shows, or if the flags cannot be read. */
  mayHideSuppliers: boolean;
}

export interface ClaudeCodeProcess {
  flags: LaunchFlags;
  /** No later than its first read of a definition, in milliseconds since 1970. */
  startedAtMs: number;
}

const MS_PER_CLOCK_TICK = 10;
/** Where the start of a process is unknown, it is taken to be this long before the mod was loaded. */
const MAX_STARTUP_MS = 10_000;

/** The values of every use of a flag. `takesSeveral` is for a flag whose values go on until the next flag. */
function valuesOf(args: string[], flag: string, takesSeveral = false): string[] {
  return args.flatMap((argument, index) => {
    if (argument.startsWith(`${flag}=`)) return [argument.slice(flag.length + 1)];
    if (argument !== flag) return [];
    const following = args.slice(index + 1);
    const count = takesSeveral ? following.findIndex((each) => each.startsWith('-')) : 1;
    return count < 0 ? following : following.slice(0, count);
  });
}

export function parseLaunchFlags(args: string[] | undefined): LaunchFlags {
  const has = (flag: string): boolean => !args || valuesOf(args, flag).length > 0;
  return {
    pluginDirs: valuesOf(args ?? [], '--plugin-dir'),
    addDirs: valuesOf(args ?? [], '--add-dir', true),
    appendedPrompt: valuesOf(args ?? [], '--append-system-prompt').at(-1),
    hasAgents: has('--agents'),
    mayHideSuppliers: ['--agents', '--mcp-config', '--plugin-dir', '--plugin-url'].some(has),
  };
}

/** `ps` joins the arguments with spaces, so a value that has a space is cut short. */
function argumentsOf(pid: number): string[] | undefined {
  if (process.platform === 'win32') return undefined;
  if (process.platform === 'linux') return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
  return execFileSync('/bin/ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' }).split(/\s+/);
}

function startOnLinux(pid: number): number {
  const now = Date.now();
  const uptimeMs = Number.parseFloat(readFileSync('/proc/uptime', 'utf8')) * 1000;
  const status = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const startTicks = Number(status.slice(status.lastIndexOf(')') + 2).split(' ')[19]);
  return now - uptimeMs + startTicks * MS_PER_CLOCK_TICK;
}

export function describeClaudeCode(pid: number, modLoadedAtMs: number): ClaudeCodeProcess {
  const exactStart = orUndefined(() => startOnLinux(pid));
  return {
    flags: parseLaunchFlags(orUndefined(() => argumentsOf(pid))),
    startedAtMs: exactStart && exactStart < modLoadedAtMs ? exactStart : modLoadedAtMs - MAX_STARTUP_MS,
  };
}
